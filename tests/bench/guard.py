"""The PostgreSQL guard against sqlglot's parser, on BIRD's 500 PostgreSQL queries.

The guard's time is that of a whole `askq check --lines` process, start-up and JSON included.
sqlglot's is that of its parse calls alone. Each is the best of three.
"""

import json
import subprocess
import time
from collections.abc import Callable
from contextlib import suppress

import sqlglot

from harness import BIN, SHARED_DATA

REPEATS = 4
TARGET = 4


def best_seconds(work: Callable[[], None]) -> float:
    times = []
    for _ in range(3):
        started = time.perf_counter()
        work()
        times.append(time.perf_counter() - started)
    return min(times)


def guard_all(queries: list[str]) -> None:
    done = subprocess.run(
        [BIN / "askq", "check", "--dialect", "postgres", "--lines"],
        input="".join(json.dumps({"query": query}) + "\n" for query in queries),
        capture_output=True,
        text=True,
        check=True,
    )
    assert sum(json.loads(line)["ok"] for line in done.stdout.splitlines()) == len(queries)


def parse_all(queries: list[str]) -> None:
    for query in queries:
        with suppress(sqlglot.errors.SqlglotError):
            sqlglot.parse(query, read="postgres")


def main() -> None:
    path = SHARED_DATA / "bird/mini_dev_postgresql.json"
    if not path.exists():
        print("skipped: the data set is absent: tests/fetch_data.py bird")
        return
    queries = [entry["SQL"] for entry in json.loads(path.read_text())] * REPEATS
    ours = best_seconds(lambda: guard_all(queries)) / len(queries)
    theirs = best_seconds(lambda: parse_all(queries)) / len(queries)
    print(f"askq check: {ours * 1e6:.0f} us a query")
    print(f"sqlglot {sqlglot.__version__}: {theirs * 1e6:.0f} us a query")
    print(f"{theirs / ours:.1f} times as fast (target: at least {TARGET})")


if __name__ == "__main__":
    main()
