"""Resolving and doubting against sqlglot's parsing and qualifying, on the gold queries.

Times are CPU time, and leave out any look at the data."""

import json
import os
import statistics
import subprocess
import sys
import time
from contextlib import suppress

import sqlglot
from sqlglot.optimizer.qualify import qualify
from sqlglot.schema import MappingSchema

from harness import BUILD, SHARED_DATA

SETS = [
    ("spider/dev.json", "spider/tables.json", "sqlite"),
    ("bird/mini_dev_sqlite.json", "bird/dev_tables.json", "sqlite"),
    ("bird/mini_dev_postgresql.json", "bird/dev_tables.json", "postgres"),
]
STAGES = ["resolve", "resolve and doubt", "try to mend"]
TARGET_US = 1000


def askq_us(*arguments: str) -> list[tuple[float, ...]]:
    """Each stage's times."""
    done = subprocess.run(
        [BUILD / "sql/bench_resolve", *arguments],
        env={**os.environ, "ASKQ_TEST_DATA": str(SHARED_DATA)},
        capture_output=True,
        text=True,
        check=True,
    )
    return list(zip(*(map(float, line.split()) for line in done.stdout.splitlines()), strict=True))


def as_mapping(schema: dict, dialect: str) -> MappingSchema:
    tables: dict[str, dict[str, str]] = {name: {} for name in schema["table_names_original"]}
    for owner, name in schema["column_names_original"][1:]:
        tables[schema["table_names_original"][owner]][name] = "text"
    return MappingSchema(tables, dialect=dialect)


def sqlglot_mean_us(questions_file: str, schemas_file: str, dialect: str) -> float:
    questions = json.loads((SHARED_DATA / questions_file).read_text())
    schemas = json.loads((SHARED_DATA / schemas_file).read_text())
    mappings = {schema["db_id"]: as_mapping(schema, dialect) for schema in schemas}
    started = time.process_time()
    for question in questions:
        with suppress(sqlglot.errors.SqlglotError):
            tree = sqlglot.parse_one(question.get("SQL") or question["query"], read=dialect)
            qualify(tree, schema=mappings[question["db_id"]], dialect=dialect)
    return (time.process_time() - started) / len(questions) * 1e6


def main() -> int:
    if not all((SHARED_DATA / questions).exists() for questions, _, _ in SETS):
        print("skipped: the data sets are absent: tests/fetch_data.py spider bird")
        return 0
    build = ["cmake", "--build", str(BUILD), "--target", "bench_resolve"]
    subprocess.run(build, stdout=subprocess.DEVNULL, check=True)
    for one in SETS:
        print(one[0])
        stages = askq_us(*one)
        for name, times in zip(STAGES, stages, strict=True):
            print(f"  {name}: mean {statistics.mean(times):.0f} us, slowest {max(times):.0f} us")
        theirs = sqlglot_mean_us(*one)
        ratio = theirs / statistics.mean(stages[0])
        print(f"  sqlglot {sqlglot.__version__}: mean {theirs:.0f} us, {ratio:.0f} times as long")
    print(f"target: resolve and doubt in under {TARGET_US} us")
    return 0


if __name__ == "__main__":
    sys.exit(main())
