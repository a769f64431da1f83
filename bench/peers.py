#!/usr/bin/env python3
"""Krawl beside the scorer's peers: speech, saving, and the memory for a long recording.

Usage: peers.py KRAWL EVAL_FOLDER PEER_PYTHON speech|saving|memory...

The scorer's README says what PEER_PYTHON and PEER_WHISPER need. Both sides use Whisper base. They take turns on
each file, so that a machine whose speed drifts is the same for both.
"""
import importlib
import os
import subprocess
import sys
from pathlib import Path
from typing import Any

from harness import fresh, repeat_recording


def speech(scorer: Any, krawl: list[str], peer: list[str], data: Path) -> None:
    for recording in sorted(data.glob("speech/*.m4a")):
        commands = ([*peer, "whisper-tuned"], krawl, [*peer, "whisper-default"])
        tuned, own, default = (scorer.score("speech", each, data, recording.stem)[recording.stem] for each in commands)
        ratios = [own["times_real_time"] / each["times_real_time"] for each in (default, tuned)]
        points = 100 * (own["error_rate"] - min(default["error_rate"], tuned["error_rate"]))
        print(f"= {ratios[0]:.2f} times the default, {ratios[1]:.2f} times the tuned, {points:+.1f} points of errors")


def saving(scorer: Any, krawl: list[str], peer: list[str], data: Path) -> None:
    own, hybrid = (scorer.score("retrieval", each, data, "cmrc")["cmrc"] for each in (krawl, [*peer, "hybrid"]))
    print(f"= {hybrid['save_seconds'] / own['save_seconds']:.2f} times the hybrid")


def peak(command: list[str], recording: Path) -> str:
    process = subprocess.Popen([*command, "extract", str(recording), "--json"], stdout=subprocess.DEVNULL)
    _, status, usage = os.wait4(process.pid, 0)
    assert status == 0
    return f"{usage.ru_maxrss / 1000:.0f} MB"


def memory(_: Any, krawl: list[str], peer: list[str], data: Path) -> None:
    with fresh(krawl[0]) as scratch:
        short, long = (repeat_recording(str(data.parent), minutes, scratch.folder / f"{minutes}.m4a") for minutes in (5, 180))
        print("5 minutes:", peak(krawl, short), "and the tuned peer", peak([*peer, "whisper-tuned"], short), flush=True)
        print("3 hours:", peak(krawl, long))


def main(program: str, eval_folder: str, python: str, *kinds: str) -> None:
    sys.path.append(eval_folder)
    os.environ["KRAWL_SPEECH_MODEL"] = "base"
    for kind in kinds:
        measure = {"speech": speech, "saving": saving, "memory": memory}[kind]
        measure(importlib.import_module("score"), [program], [python, f"{eval_folder}/peer.py"], Path(eval_folder, "data"))


main(*sys.argv[1:])
