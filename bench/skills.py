#!/usr/bin/env python3
"""The size of the prompt, and the time to start, with 20 installed skills and with 500.

Usage: skills.py KRAWL

Start-up is a whole `krawl skills prompt`, which reads every header. It is timed with the local servers
stopped, and with them kept up by another process. The two sizes take turns, and medians are given.
"""
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from statistics import median

SIZES: tuple[int, int] = (20, 500)
ROUNDS: int = 15


def write_skills(folder: Path, count: int) -> None:
    for number in range(count):
        skill = folder / f"kind{number % 40}-task{number}"
        skill.mkdir(parents=True)
        description = f"Handle task {number} of kind {number % 40}, with its usual steps and checks. Use when asked for it."
        header = f"name: {skill.name}\ndescription: {description}\nmetadata:\n  version: '1.0'"
        (skill / "SKILL.md").write_text(f"---\n{header}\n---\n" + "Do the next step.\n" * 200)


def main(krawl: str) -> None:
    with tempfile.TemporaryDirectory() as name:
        scratch = Path(name)
        scratch.chmod(0o755)
        settings = os.environ | {"KRAWL_DATA_DIR": f"{scratch}/data", "KRAWL_CONFIG": os.devnull}

        def start(size: int) -> tuple[float, int]:
            began = time.perf_counter()
            prompt = subprocess.check_output([krawl, "skills", "prompt", "--json"], env=settings | {"KRAWL_SKILLS_DIR": f"{scratch}/{size}"})
            return time.perf_counter() - began, len(prompt)

        def compare(label: str) -> None:
            few, many = (median(times) for times in zip(*([start(size)[0] for size in SIZES] for _ in range(ROUNDS))))
            print(f"{label}: {few * 1000:.0f} ms and {many * 1000:.0f} ms, {many / few:.2f} times")

        for size in SIZES:
            write_skills(scratch / str(size), size)
        print("prompt:", " and ".join(f"{start(size)[1]} bytes" for size in SIZES))
        compare("servers stopped")
        with subprocess.Popen([krawl, "search", "-"], env=settings, stdin=subprocess.PIPE):
            start(SIZES[0])
            compare("servers running")


main(*sys.argv[1:])
