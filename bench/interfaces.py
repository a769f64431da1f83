#!/usr/bin/env python3
"""How long Krawl takes through the command line, the pages and the API, on libraries of some sizes.

Usage: interfaces.py KRAWL SET.json.gz SIZE...

Each item is 300 characters from the set's documents, taken in order. They are imported as an export
is, with no language model. `krawl serve` runs throughout. Repeated requests give their median.
"""
import gzip
import hashlib
import json
import os
import subprocess
import sys
import tempfile
import time
import urllib.request
import zipfile
from collections.abc import Callable
from pathlib import Path
from statistics import median
from urllib.parse import quote

ROUNDS: int = 11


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


def milliseconds(work: Callable[[int], object], rounds: int = ROUNDS) -> str:
    def once(turn: int) -> float:
        began = time.perf_counter()
        work(turn)
        return time.perf_counter() - began

    return f"{median(once(turn) for turn in range(rounds)) * 1000:.0f} ms"


def measure(krawl: str, text: str, questions: list[str], size: int, scratch: Path) -> None:
    settings = os.environ | {"KRAWL_DATA_DIR": f"{scratch}/{size}", "KRAWL_CONFIG": os.devnull, "KRAWL_LISTEN": "127.0.0.1:0"}

    def run(*arguments: str) -> dict[str, str]:
        return dict(json.loads(subprocess.check_output([krawl, *arguments, "--json"], env=settings).splitlines()[0]))

    write_export(scratch / "in.zip", text, size)
    with subprocess.Popen([krawl, "serve", "--json"], env=settings, stdout=subprocess.PIPE) as server:
        assert server.stdout
        origin = "http://" + json.loads(server.stdout.readline())["listen"]
        browser = urllib.request.build_opener(urllib.request.HTTPCookieProcessor())
        browser.addheaders = [("Origin", origin), ("Authorization", "Bearer " + run("tokens", "new", "bench")["token"])]
        browser.open(f"{origin}/sign-in", run("web")["link"].split("?")[1].encode())

        def fetch(path: str, form: str = "") -> bytes:
            return bytes(browser.open(origin + path, form.encode() or None).read())

        times = {
            "krawl import": milliseconds(lambda _: run("import", f"{scratch}/in.zip"), 1),
            "krawl export": milliseconds(lambda _: run("export", f"{scratch}/out.zip"), 3),
            "krawl list": milliseconds(lambda _: run("list"), 3),
            "library page": milliseconds(lambda _: fetch("/l/1")),
            "search as you type": milliseconds(lambda turn: fetch(f"/l/1?partial=true&q={quote(questions[turn])}")),
            "item page": milliseconds(lambda turn: fetch(f"/l/1/items/{turn + 1}")),
            "ask page": milliseconds(lambda turn: fetch("/l/1/answer", f"question={quote(questions[turn + ROUNDS])}")),
            "API list": milliseconds(lambda _: fetch("/api/v1/items")),
            "API search": milliseconds(lambda turn: fetch(f"/api/v1/search?q={quote(questions[turn + 2 * ROUNDS])}")),
        }
        server.terminate()
    print(f"{size} items:", ", ".join(f"{name} {took}" for name, took in times.items()), flush=True)


def main(krawl: str, source: str, *sizes: str) -> None:
    data = json.loads(gzip.decompress(Path(source).read_bytes()))
    text = " ".join(document["text"] for document in data["docs"])
    questions = [question["question"] for question in data["questions"]]
    with tempfile.TemporaryDirectory() as scratch:
        os.chmod(scratch, 0o755)
        for size in sizes:
            measure(krawl, text, questions, int(size), Path(scratch))


main(*sys.argv[1:])
