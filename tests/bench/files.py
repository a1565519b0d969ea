"""Files through askq against the same DuckDB with no guard, jail or broker.

A group-by over Parquet is timed through HTTP, in turns with DuckDB in this process; each figure is
the median of 15. Memory is the reader's peak resident size over ten times the rows, for that query
and for one with a group for each fifth row, which cannot fit.

ROWS is 10 million, and MEMORY_MB 1024, unless they are set.
"""

import json
import os
import re
import statistics
import time
import urllib.request
from collections.abc import Callable
from pathlib import Path
from typing import Any

from harness import System
from harness.duckdb import DuckDB, duckdb

ROWS = int(os.environ.get("ROWS", "10000000"))
REPEATS = 15
TARGET = 1.3
MEMORY_MB = os.environ.get("MEMORY_MB", "1024")
GROUPED = (
    "SELECT region, year(day), count(*), sum(amount), avg(units) FROM sales"
    " GROUP BY ALL ORDER BY ALL"
)
SPILLED = "SELECT max(n) FROM (SELECT sum(amount) AS n FROM sales GROUP BY id // 5 * 7919)"


def write_sales(path: Path, rows: int) -> None:
    path.parent.mkdir()
    duckdb(
        "COPY (SELECT range AS id, 'region ' || hash(range) % 50 AS region,"
        " DATE '2020-01-01' + (range % 2000)::INT AS day, (range % 17)::INT AS units,"
        f" (range % 99991 / 100)::DECIMAL(12, 2) AS amount FROM range({rows})) TO '{path}'"
    )


def seconds(work: Callable[[], object]) -> float:
    started = time.perf_counter()
    work()
    return time.perf_counter() - started


def query(system: System, db: str, sql: str) -> list[list[Any]]:
    body = json.dumps({"db": db, "sql": sql, "timeout": 120}).encode()
    request = urllib.request.Request(f"{system.url}/ask", body, {"X-API-Key": system.owner_key})
    with urllib.request.urlopen(request) as response:
        run = json.load(response)
    assert run["state"] == "success", run["error"]
    rows: list[list[Any]] = run["answer"]["rows"]
    return rows


def children(pid: int) -> list[int]:
    return [int(child) for child in Path(f"/proc/{pid}/task/{pid}/children").read_text().split()]


def peak_mb(system: System) -> int:
    [executor] = [each["pid"] for each in system.status()["workers"] if each["role"] == "executor"]
    readers = [pid for nursery in children(executor) for pid in children(nursery)]
    statuses = "".join(Path(f"/proc/{pid}/status").read_text() for pid in readers)
    return max(int(kib) for kib in re.findall(r"VmHWM:\s+(\d+)", statuses)) >> 10


def compare_speed(system: System) -> None:
    path = system.folder / "speed/sales.parquet"
    write_sales(path, ROWS)
    system.add("speed", path)
    first = seconds(lambda: query(system, "speed", GROUPED))
    with DuckDB() as peer:
        peer.run(f"CREATE VIEW sales AS FROM '{path}'")
        assert peer.run(GROUPED) == [row[0] for row in query(system, "speed", GROUPED)]
        turns = [
            (seconds(lambda: query(system, "speed", GROUPED)), seconds(lambda: peer.run(GROUPED)))
            for _ in range(REPEATS)
        ]
    ours, theirs = map(statistics.median, zip(*turns, strict=True))
    print(f"{ROWS:,} Parquet rows: askq {ours * 1000:.0f} ms, DuckDB {theirs * 1000:.0f} ms")
    print(f"{ours / theirs:.2f} times DuckDB's time (target: at most {TARGET})")
    print(f"the first query, which starts a reader: {first * 1000:.0f} ms")


def measure_memory(system: System) -> None:
    path = system.folder / "memory/sales.parquet"
    write_sales(path, 10 * ROWS)
    system.add("memory", path)
    for name, sql in [("the group-by", GROUPED), (f"{2 * ROWS:,} groups", SPILLED)]:
        query(system, "memory", sql)
        print(f"{10 * ROWS:,} rows, {name}: peak {peak_mb(system)} MiB (limit: {MEMORY_MB})")


def measure_parsing(system: System) -> None:
    path = system.folder / "csv/sales.csv"
    write_sales(path, ROWS // 10)
    ours = seconds(lambda: system.add("csv", path))
    theirs = seconds(lambda: duckdb(f"COPY (FROM '{path}') TO '{path}.parquet'"))
    later = min(seconds(lambda: query(system, "csv", GROUPED)) for _ in range(3))
    print(
        f"a CSV file of {path.stat().st_size >> 20} MiB: added in {ours:.1f} s, where DuckDB alone "
        f"converts it in {theirs:.1f} s; then {later * 1000:.0f} ms for the group-by"
    )


def main() -> None:
    settings = {"ASKQ_REQUESTS_PER_MINUTE": "100000", "ASKQ_QUERY_MEMORY_MB": MEMORY_MB}
    with System(planners=0, http=True, env=settings) as system:
        compare_speed(system)
        measure_parsing(system)
        measure_memory(system)


if __name__ == "__main__":
    main()
