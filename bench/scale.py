#!/usr/bin/env python3
"""Search at 20,000 passages and at 200,000, and the vector index's recall.

Usage: scale.py KRAWL EVAL_FOLDER FOLDER_OF_HTML

The first 20,000 are real: the scorer's documents, then pages of the folder. The rest are nine copies of
them, each vector mixed with another's, so every word is in ten times as many passages. Linux only.
"""
import random
import sys
import time
from collections.abc import Callable
from pathlib import Path
from urllib.parse import quote

from harness import Krawl, fresh, load_set, percentile, seconds

PASSAGES: int = 20_000
SETS: tuple[str, ...] = ("tutorial-videos", "cmrc", "xquad-ask-en-saved-en", "xquad-ask-zh-saved-zh")
COPY: str = """
CREATE TEMP TABLE copies AS SELECT id AS original, nextval(pg_get_serial_sequence('items', 'id')) AS copy, n
    FROM items, generate_series(1, 9) AS n WHERE deleted_at IS NULL;
INSERT INTO items OVERRIDING SYSTEM VALUE
    SELECT (jsonb_populate_record(items, jsonb_build_object('id', copy))).* FROM items JOIN copies ON id = original;
CREATE TEMP TABLE mates AS SELECT row_number() OVER () - 1 AS place, vector FROM vectors;
CREATE TEMP TABLE made AS SELECT id, copy, nextval(pg_get_serial_sequence('passages', 'id')) AS new,
    floor(random() * (SELECT count(*) FROM mates)) AS place FROM passages JOIN copies ON item_id = original;
INSERT INTO passages OVERRIDING SYSTEM VALUE SELECT new, copy, part, position, text, sentences, terms FROM made JOIN passages USING (id);
INSERT INTO vectors SELECT new, copy, shelf_id, space_id, l2_normalize(vectors.vector + mates.vector)
    FROM made JOIN vectors ON passage_id = id JOIN mates USING (place);
"""
# The expression with the cast is the one that the index serves.
NEAREST: str = "SELECT passage_id FROM vectors WHERE shelf_id = 1 AND space_id = 1 ORDER BY vector{} <#> probe LIMIT 40"
RECALL: str = f"""
SET ivfflat.probes = 100;
SELECT avg((SELECT count(*) FROM (({NEAREST.format("")}) INTERSECT ({NEAREST.format("::halfvec(384)")})) AS both_ways)) / 40 FROM probes;
"""


def save_texts(krawl: Krawl, name: str, texts: list[str]) -> None:
    files = [krawl.folder / f"{name}{number}.txt" for number in range(len(texts))]
    for file, text in zip(files, texts):
        file.write_text(text)
    krawl.run("save", *map(str, files))


def wait_for_indexes(krawl: Krawl) -> None:
    is_built = "SELECT FROM pg_index WHERE indexrelid = to_regclass('vectors_near_1_1') AND indisvalid"
    while krawl.sql(f"SELECT EXISTS ({is_built}) AND NOT EXISTS (SELECT FROM index_changes)") != "t":
        time.sleep(2)


def search(krawl: Krawl, fetch: Callable[[str, str], bytes], questions: list[str]) -> float:
    def once(question: str) -> float:
        return seconds(lambda: fetch(f"/api/v1/search?q={quote(question)}", ""))

    krawl.sql("VACUUM ANALYZE")
    times = [once(question) for question in questions][20:]
    median, slow = percentile(50, times), percentile(95, times)
    print(krawl.sql("SELECT count(*) FROM passages"), f"passages: median {median * 1000:.0f} ms, p95 {slow * 1000:.0f} ms", flush=True)
    return slow


def main(program: str, eval_folder: str, pages_folder: str) -> None:
    sets, chance = [load_set(eval_folder, name) for name in SETS], random.Random(0)
    questions = [question for _, some in sets for question in chance.sample(some, 80)]
    chance.shuffle(questions)
    pages = sorted(page for page in Path(pages_folder).rglob("*.html") if 25_000 < page.stat().st_size < 150_000)
    with fresh(program) as krawl, krawl.serving() as (_, fetch):
        save_texts(krawl, "question", questions)
        krawl.sql("CREATE TABLE probes AS SELECT vector AS probe FROM vectors; DELETE FROM items")
        save_texts(krawl, "document", [document for documents, _ in sets for document in documents])

        def fill_to(count: int) -> None:
            while (lacking := count - int(krawl.sql("SELECT count(*) FROM passages"))) > 0:
                krawl.run("save", *(str(pages.pop()) for _ in range(lacking // 150 + 1)))

        fill_to(PASSAGES - 200)
        small = search(krawl, fetch, questions)
        fill_to(PASSAGES + 1)
        wait_for_indexes(krawl)
        print(f"recall of the nearest 40: {float(krawl.sql(RECALL)):.3f}")
        small = min(small, search(krawl, fetch, questions))
        # The index is made again in one go, which is quicker than adding to it.
        krawl.sql("BEGIN; DROP INDEX vectors_near_1_1;" + COPY + "COMMIT")
        print(f"indexing the copies: {seconds(lambda: wait_for_indexes(krawl)):.0f} s")
        print(f"p95 is {search(krawl, fetch, questions) / small:.2f} times the better at 20,000")


main(*sys.argv[1:])
