#!/usr/bin/env python3
"""How often Krawl finds no answer when a question's item is withheld, and when it is not.

Usage: abstention.py KRAWL SET.json.gz...

Every fifth document of a set is withheld. Without a model, `krawl ask` says that it found nothing
exactly when no result of `krawl search` is relevant, and that is what is counted.
"""
import gzip
import json
import os
import subprocess
import sys
import tempfile
from pathlib import Path
from statistics import mean


def measure(krawl: str, path: Path, scratch: Path) -> str:
    data = json.loads(gzip.decompress(path.read_bytes()))
    env = os.environ | {"KRAWL_DATA_DIR": str(scratch / "data")}
    files = {n: scratch / f"{n}.md" for n in range(len(data["docs"])) if n % 5}
    for n, file in files.items():
        doc = data["docs"][n]
        file.write_text((f"# {doc['title']}\n\n" if doc["title"] else "") + doc["text"], encoding="utf-8")
    subprocess.run([krawl, "save", *files.values()], env=env, check=True, stdout=subprocess.DEVNULL)
    asked = "".join(question["question"] + "\n" for question in data["questions"])
    printed = subprocess.check_output([krawl, "search", "-", "--json"], input=asked, env=env, encoding="utf-8")

    abstained: dict[bool, list[bool]] = {True: [], False: []}
    for question, line in zip(data["questions"], printed.split("\n")):
        is_saved = any(n in files for n in question["docs"])
        abstained[is_saved].append(not any(result["relevant"] for result in json.loads(line)["results"]))
    return f"rightly={mean(abstained[False]):.3f} wrongly={mean(abstained[True]):.3f}"


if __name__ == "__main__":
    for name in sys.argv[2:]:
        with tempfile.TemporaryDirectory() as folder:
            os.chmod(folder, 0o755)  # Under root, the servers run as another account.
            print(Path(name).name.split(".")[0], measure(sys.argv[1], Path(name), Path(folder)), flush=True)
