#!/usr/bin/env python3
"""The bot's own time from an update to an article's card, idle and under load; and its memory.

Usage: load.py KRAWL EVAL_FOLDER [SECONDS_BETWEEN_A_CHAT'S_MESSAGES]

An article has 5,000 bytes, in English or Chinese. Under load an hour's recording is being transcribed, and 50
chats each send an article and a question in turn, at random moments. Linux only; it needs ffmpeg on the path.
"""
import random
import re
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from harness import Krawl, fresh, load_set, percentile, repeat_recording
from outside import Outside

CHATS: int = 50
LOAD_SECONDS: int = 100
IDLE_SECONDS: int = 10


def megabytes(process: int) -> float:
    """The proportional set size of a process and all that it started."""
    try:
        own = re.search(r"Pss: +(\d+)", Path(f"/proc/{process}/smaps_rollup").read_text())
        children = [int(child) for file in Path(f"/proc/{process}/task").glob("*/children") for child in file.read_text().split()]
    except OSError:
        return 0
    return (int(own[1]) if own else 0) / 1000 + sum(map(megabytes, children))


def memory(krawl: Krawl, bot: int) -> str:
    whole, postgres, search = map(megabytes, (bot, krawl.server("postgres")[0], krawl.server("meilisearch")[0]))
    return f"{whole:.0f} MB (Krawl {whole - postgres - search:.0f}, Postgres {postgres:.0f}, Meilisearch {search:.0f})"


def spread(times: list[float]) -> str:
    return f"median {percentile(50, times) * 1000:.0f} ms, p95 {percentile(95, times) * 1000:.0f} ms, of {len(times)}"


def main(program: str, eval_folder: str, gap: str = "30") -> None:
    outside, sets = Outside(), [load_set(eval_folder, name) for name in ("xquad-ask-en-saved-en", "cmrc")]
    texts, questions = [" ".join(documents).encode() for documents, _ in sets], sets[0][1] + sets[1][1]

    def save_article(person: int, chance: random.Random) -> float:
        text = chance.choice(texts)
        start = chance.randrange(len(text) - 5000)
        took, card = outside.say(person, outside.article(text[start : start + 5000].decode(errors="ignore")))
        assert "It is about editing." in card, card
        return took

    def chat(person: int) -> tuple[list[float], list[float]]:
        chance, cards, answers = random.Random(person), [], []
        end, wants_card = time.monotonic() + LOAD_SECONDS, person % 2 == 0
        while time.monotonic() + (wait := chance.expovariate(1 / float(gap))) < end:
            time.sleep(wait)
            if wants_card:
                cards.append(save_article(person, chance))
            else:
                answers.append(outside.say(person, chance.choice(questions))[0])
            wants_card = not wants_card
        return cards, answers

    settings = outside.bot_settings(CHATS + 2) | outside.model_settings() | {"KRAWL_IDLE_SECONDS": str(IDLE_SECONDS)}
    with fresh(program, **settings) as krawl, krawl.serving() as (bot, _), ThreadPoolExecutor(CHATS + 2) as pool:
        time.sleep(3)
        print("memory at the start:", memory(krawl, bot), flush=True)
        chance, idle = random.Random(0), []
        for _ in range(43):
            idle.append(save_article(CHATS + 2, chance))
            time.sleep(0.5)
        print("card, idle:", spread(idle[3:]), flush=True)

        hour = repeat_recording(eval_folder, 60, krawl.folder / "hour.m4a")
        transcribed = pool.submit(outside.say, 1, outside.publish("audio/mp4", hour.read_bytes()))
        time.sleep(5)
        chats, peak = [pool.submit(chat, person) for person in range(2, CHATS + 2)], 0.0
        while not all(each.done() for each in chats):
            peak = max(peak, megabytes(bot))
            time.sleep(5)
        cards, answers = ([took for each in chats for took in each.result()[kind]] for kind in (0, 1))
        print("card, under load:", spread(cards), f"which is {percentile(95, cards) / percentile(95, idle[3:]):.2f} times")
        print("answer, under load:", spread(answers))
        print(f"memory under load: {peak:.0f} MB")
        clip = outside.publish("audio/ogg", (Path(__file__).parent.parent / "tests/it/fixtures/lighting.ogg").read_bytes())
        print(f"a short clip meanwhile: {outside.say(2, clip)[0]:.1f} s", flush=True)
        assert not transcribed.done(), "the transcription did not last"
        # Deleting what there is of it stops it.
        krawl.run("delete", str(krawl.run("list")["id"]))
        transcribed.result()
        time.sleep(70)
        print("memory, idle again:", memory(krawl, bot))


main(*sys.argv[1:])
