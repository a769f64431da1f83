#!/usr/bin/env python3
"""Speech under noise, music, pauses and changes of language, made from the scorer's clean recordings.

Usage: hard_speech.py EVAL_FOLDER MUSIC_FILE WORK_FOLDER COMMAND [PART_OF_NAME]

It needs ffmpeg on the path. A segment is timed if its first four words are in exactly one utterance.
It is off by its distance from that utterance's start if they open it, or else from its span.
"""
import importlib
import json
import re
import shlex
import subprocess
import sys
import time
from array import array
from collections.abc import Iterator
from pathlib import Path
from typing import Any, TypeAlias

RATE: int = 16_000
Sound: TypeAlias = "array[float]"
Part: TypeAlias = tuple[Sound, str]


def decode(*source: str) -> Sound:
    command = ["ffmpeg", "-v", "error", *source, "-ac", "1", "-ar", str(RATE), "-f", "f32le", "-"]
    return array("f", subprocess.check_output(command))


def level(sound: Sound) -> float:
    return float((sum(sample * sample for sample in sound) / len(sound)) ** 0.5)


def scaled(sound: Sound, gain: float) -> Sound:
    return array("f", (sample * gain for sample in sound))


def utterances(path: Path) -> list[Part]:
    sound = decode("-i", str(path))
    sound = scaled(sound, 0.05 / level(sound))
    truth = json.loads(path.with_suffix(".json").read_text())
    return [(sound[int(each["start"] * RATE) : int(each["end"] * RATE)], each["text"]) for each in truth]


def over(parts: list[Part], background: Sound, decibels_below: float) -> list[Part]:
    gain = 0.05 / level(background) * 10 ** (-decibels_below / 20)
    behind = iter(background * 20)
    return [(array("f", (a + b * gain for a, b in zip(sound, behind))), text) for sound, text in parts]


def cases(folder: Path, music_file: str) -> Iterator[tuple[str, list[Part]]]:
    english, other, mandarin = map(utterances, sorted((folder / "data/speech").glob("*.m4a")))
    music, noise = decode("-i", music_file), decode("-f", "lavfi", "-i", "anoisesrc=d=60:c=pink:seed=1")

    def apart(parts: list[Part], seconds: int) -> list[Part]:
        return [each for part in parts for each in (part, (array("f", bytes(4 * RATE * seconds)), ""))]

    for name, parts in (("en", other[:22]), ("zh", mandarin[:26])):
        yield f"{name}-clean", parts
        yield f"{name}-noise", over(parts, noise, 10)
        yield f"{name}-music", over(parts, music, 10)
        yield f"{name}-pauses", apart(parts, 12)
        yield f"{name}-interludes", over(apart(parts[:12], 12), music, 10)
    yield "soft-speaker", [each for pair in zip(other, ((scaled(s, 0.04), t) for s, t in english[:12])) for each in pair]
    yield "languages-by-minute", english[:7] + mandarin[:9] + english[7:13] + mandarin[9:16]
    yield "languages-by-sentence", [each for pair in zip(other[:14], mandarin[30:]) for each in pair]
    yield "short-clip", other[2:4]
    yield "only-music", [(music[: 120 * RATE], "")]
    yield "only-noise", [(noise, "")]


def write(path: Path, parts: list[Part]) -> None:
    whole, truth = array("f"), []
    for sound, text in parts:
        truth.append({"start": len(whole) / RATE, "end": (len(whole) + len(sound)) / RATE, "text": text})
        whole.extend(sound)
    encode = ["ffmpeg", "-v", "error", "-f", "f32le", "-ar", str(RATE), "-i", "-", str(path)]
    subprocess.run(encode, input=whole.tobytes(), check=True)
    path.with_suffix(".json").write_text(json.dumps(truth))


def judge(scorer: Any, command: str, path: Path) -> str:
    def words(text: str) -> list[str]:
        return list(scorer.tokens(re.sub("['’]", "", text.lower())))

    truth, began = json.loads(path.with_suffix(".json").read_text()), time.monotonic()
    [row] = scorer.run(shlex.split(command), "extract", path, expect=1)
    seconds, offs = time.monotonic() - began, []
    for segment in row["segments"]:
        opening, at = words(segment["text"])[:4], segment["start"]
        holders = [each for each in truth if " ".join(opening) in " ".join(words(each["text"]))]
        if len(opening) == 4 and len(holders) == 1:
            start, end = holders[0]["start"], holders[0]["end"]
            offs.append(abs(at - start) if words(holders[0]["text"])[:4] == opening else max(start - at, at - end, 0))
    want, got = words(" ".join(each["text"] for each in truth)), words(row["text"])
    errors = f"{scorer.edit_distance(want, got) / len(want):.1%} errors" if want else f"{len(got)} invented words"
    late = sum(off > 1 for off in offs)
    return f"{errors}, {late} of {len(offs)} segments over 1 s off, worst {max(offs, default=0):.1f} s, in {seconds:.1f} s"


def main(folder: str, music: str, work: str, command: str, only: str = "") -> None:
    sys.path.append(folder)
    if not Path(work).exists():
        Path(work).mkdir()
        for name, parts in cases(Path(folder), music):
            write(Path(work) / f"{name}.flac", parts)
    for path in sorted(each for each in Path(work).glob("*.flac") if only in each.stem):
        print(f"{path.stem:22}", judge(importlib.import_module("score"), command, path), flush=True)


main(*sys.argv[1:])
