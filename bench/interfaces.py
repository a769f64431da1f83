#!/usr/bin/env python3
"""How long Krawl takes through the command line, the bot, the pages and the API, on libraries of some sizes.

Usage: interfaces.py KRAWL EVAL_FOLDER SIZE...

Each item is 300 characters of TutorialVQA, taken in order. They are imported as an export is, with no
language model. Repeated requests give their median.
"""
import hashlib
import json
import sys
import zipfile
from collections.abc import Callable
from pathlib import Path
from statistics import median
from urllib.parse import quote

from harness import fresh, load_set, seconds
from outside import Outside


def write_export(path: Path, text: str, size: int) -> None:
    with zipfile.ZipFile(path, "w") as export:
        export.writestr("data/library.json", json.dumps({"format": 1, "settings": {}, "glossary": []}))
        for number in range(size):
            words = text[number * 300 % (len(text) - 300) :][:300]
            item = {
                "title": words[:30], "url": f"https://site{number % 50}.example/{number}", "text": words, "words": 50,
                "origin": "article", "summary": words[:80], "tags": [f"tag{number % 200}"], "saved_at": "2026-01-01T00:00:00Z",
                "keys": [hashlib.sha256(str(number).encode()).hexdigest()], "details": {},
                **dict.fromkeys(["segments", "pages", "notes", "key_points"], ()),
                **dict.fromkeys(["direct_media", "summarised_by_model", "tagged_by_person", "is_private"], False),
            }
            export.writestr(f"data/items/{number}.json", json.dumps(item))


def measure(program: str, text: str, questions: list[str], size: int) -> None:
    def time(name: str, work: Callable[[], object], rounds: int = 9) -> None:
        print(f"{size} items, {name}: {median(seconds(work) for _ in range(rounds)) * 1000:.0f} ms", flush=True)

    outside, question, item = Outside(), iter(questions).__next__, map(str, range(1, size)).__next__
    with fresh(program, **outside.bot_settings(1)) as krawl:
        write_export(krawl.folder / "in.zip", text, size)
        krawl.run("list")
        time("krawl import", lambda: krawl.run("import", f"{krawl.folder}/in.zip"), 1)
        time("krawl search, starting the servers", lambda: krawl.run("search", question()), 3)
        time("start-up, from a stop", lambda: krawl.run("glossary"), 3)
        with krawl.serving() as (_, fetch):
            time("start-up", lambda: krawl.run("glossary"))
            time("krawl search", lambda: krawl.run("search", question()))
            time("krawl ask", lambda: krawl.run("ask", question()))
            time("krawl list", lambda: krawl.run("list"), 3)
            time("krawl export", lambda: krawl.run("export", f"{krawl.folder}/out.zip"), 3)
            time("krawl delete", lambda: krawl.run("delete", item()), 3)
            time("bot /recent", lambda: outside.say(1, "/recent"))
            time("bot /search", lambda: outside.say(1, f"/search {question()}"))
            time("bot question", lambda: outside.say(1, f"/ask {question()}"))
            time("bot article", lambda: outside.say(1, outside.article(text[500 * int(item()) :][:5000])), 5)
            time("library page", lambda: fetch("/l/1", ""))
            time("search as you type", lambda: fetch(f"/l/1?partial=true&q={quote(question())}", ""))
            time("item page", lambda: fetch(f"/l/1/items/{item()}", ""))
            time("ask page", lambda: fetch("/l/1/answer", f"question={quote(question())}"))
            time("API list", lambda: fetch("/api/v1/items", ""))
            time("API search", lambda: fetch(f"/api/v1/search?q={quote(question())}", ""))
            time("API export", lambda: fetch("/api/v1/export", ""), 3)
            time("krawl reindex", lambda: krawl.run("reindex"), 1)


def main(program: str, eval_folder: str, *sizes: str) -> None:
    documents, questions = load_set(eval_folder, "tutorial-videos")
    for size in sizes:
        measure(program, " ".join(documents), questions, int(size))


main(*sys.argv[1:])
