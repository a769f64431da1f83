"""Reads its arguments as JSON on standard input, and prints its result as JSON."""

import json
import sys

WORDS_A_MINUTE: dict[str, int] = {"slow": 120, "usual": 150, "fast": 180}


def main() -> None:
    arguments = json.load(sys.stdin)
    words = len(arguments["text"].split())
    seconds = round(words * 60 / WORDS_A_MINUTE[arguments["pace"]], 1)
    json.dump({"words": words, "seconds": seconds}, sys.stdout)


main()
