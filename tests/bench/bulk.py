"""Large results: speed beside psql, each process's memory, stalled readers, and listing by state.

Usage: bulk.py [export] [memory] [stalled] [listing] [ten_million]; by default all but the last.
"""

import json
import socket
import statistics
import subprocess
import sys
import time
import urllib.request
from collections.abc import Callable
from contextlib import ExitStack, suppress
from pathlib import Path
from urllib.parse import urlsplit

import redis

from harness import BIN, Postgres, System
from harness.postgres import program

MILLION = 1_000_000
ROUNDS = 5
STALLED_READERS = 20
LISTED_RUNS = 200_000
MOST_TIMES_PSQL, MOST_MB, MOST_HEALTH_MS = 2, 100, 50
SALES = f"""CREATE TABLE sales AS SELECT n AS id, 'customer ' || n % 50000 AS customer,
    (n % 100000 / 100.0)::numeric(10, 2) AS amount, date '2024-01-01' + n % 365 AS day,
    (n % 1000 / 8.0)::float8 AS weight FROM generate_series(1, {MILLION}) n;
VACUUM ANALYZE sales;"""
ALL_SALES = "SELECT * FROM sales"
DIRECT = urllib.request.build_opener(urllib.request.ProxyHandler({}))


def timed(command: list[str | Path], env: dict[str, str], output: Path) -> float:
    with output.open("wb") as file:
        start = time.monotonic()
        subprocess.run(command, env=env, stdout=file, check=True)
        return time.monotonic() - start


def export_command(sql: str, rows: int) -> list[str | Path]:
    return [BIN / "askq", "sql", "-d", "shop", sql, "--csv", f"--row-cap={rows}", "--timeout=600"]


def line_count(path: Path) -> int:
    with path.open("rb") as file:
        return sum(block.count(b"\n") for block in iter(lambda: file.read(1 << 20), b""))


def export(system: System, url: str) -> bool:
    ours, theirs = system.folder / "askq.csv", system.folder / "psql.csv"
    copy = [program("psql"), "-Xq", url, "-c", f"\\copy ({ALL_SALES}) TO STDOUT CSV HEADER"]
    ask = export_command(ALL_SALES, MILLION)
    pairs = [
        (timed(ask, system.environment(), ours), timed(copy, {}, theirs)) for _ in range(ROUNDS)
    ]
    assert line_count(ours) == line_count(theirs) == MILLION + 1
    ratios = [askq / psql for askq, psql in pairs]
    askq_s, psql_s = (statistics.median(times) for times in zip(*pairs, strict=True))
    ratio = statistics.median(ratios)
    print(f"a million rows to CSV: askq {askq_s:.2f} s, psql {psql_s:.2f} s (medians of {ROUNDS})")
    print(f"ratio {ratio:.2f} ({min(ratios):.2f} to {max(ratios):.2f}); target {MOST_TIMES_PSQL}")
    return ratio <= MOST_TIMES_PSQL


def peaks_mb(system: System) -> dict[str, float]:
    """The highest resident size that each of the system's programs has had."""
    children: dict[int, list[tuple[int, dict[str, str]]]] = {}
    for path in Path("/proc").glob("[0-9]*/status"):
        with suppress(OSError):
            facts = dict(line.split(":", 1) for line in path.read_text().splitlines())
            children.setdefault(int(facts["PPid"]), []).append((int(path.parent.name), facts))
    members = json.loads((system.home / "run/processes.json").read_text())
    own = {member["pid"] for member in members}
    family = [entry for entries in children.values() for entry in entries if entry[0] in own]
    peaks: dict[str, float] = {}
    for pid, facts in family:
        family += children.get(pid, [])
        name, peak = facts["Name"].strip(), int(facts.get("VmHWM", "0").split()[0]) * 1024 / 1e6
        peaks[name] = max(peaks.get(name, 0), peak)
    return peaks


def command_peak_mb(system: System, sql: str, rows: int) -> float:
    """Sampled, since the kernel's figure for a child begins at that of this Python."""
    output, peak = system.folder / "askq.csv", 0.0
    with output.open("wb") as file:
        command = subprocess.Popen(export_command(sql, rows), env=system.environment(), stdout=file)
        while command.poll() is None:
            with suppress(OSError, IndexError):
                status = Path(f"/proc/{command.pid}/status").read_text()
                peak = int(status.split("VmHWM:")[1].split()[0]) * 1024 / 1e6
            time.sleep(0.01)
    assert command.returncode == 0 and line_count(output) == rows + 1
    return peak


def pass_on(system: System, sql: str, rows: int) -> bool:
    with redis.Redis(unix_socket_path=str(system.redis_socket)) as store:
        size_before = sum(store.memory_usage(key, 0) or 0 for key in store.scan_iter())
        peaks = {"askq (the command)": command_peak_mb(system, sql, rows), **peaks_mb(system)}
        growth = sum(store.memory_usage(key, 0) or 0 for key in store.scan_iter()) - size_before
    print(f"{rows:,} rows, peak MB:", ", ".join(f"{name} {mb:.0f}" for name, mb in peaks.items()))
    print(f"Redis's keys grew by {growth:,} bytes; the target is {MOST_MB} MB for each process")
    return max(peaks.values()) <= MOST_MB


def memory(system: System, _: str) -> bool:
    return pass_on(system, ALL_SALES, MILLION)


def ten_million(system: System, _: str) -> bool:
    return pass_on(system, "SELECT sales.* FROM generate_series(1, 10), sales", 10 * MILLION)


def health_ms(system: System) -> float:
    start = time.monotonic()
    DIRECT.open(f"{system.url}/healthz").read()
    return (time.monotonic() - start) * 1000


def stalled(system: System, _: str) -> bool:
    body = json.dumps({"db": "shop", "sql": ALL_SALES, "row_cap": MILLION}).encode()
    ask = urllib.request.Request(f"{system.url}/ask?limit=0", body, {"X-API-Key": system.owner_key})
    link = json.load(DIRECT.open(ask))["answer"]["csv_url"]
    address = urlsplit(system.url)
    with ExitStack() as stack:
        for _reader in range(STALLED_READERS):
            reader = stack.enter_context(socket.create_connection((address.hostname, address.port)))
            reader.sendall(f"GET {link} HTTP/1.1\r\nHost: askq\r\n\r\n".encode())
        waits, end = [], time.monotonic() + 5
        while time.monotonic() < end:
            waits.append(health_ms(system))
            time.sleep(0.01)
        peak = peaks_mb(system)["askq-gateway"]
    print(f"{STALLED_READERS} stalled readers: the gateway's peak is {peak:.0f} MB")
    print(f"/healthz: median {statistics.median(waits):.1f} ms, slowest {max(waits):.1f} ms")
    return peak <= MOST_MB and max(waits) <= MOST_HEALTH_MS


def listing(system: System, _: str) -> bool:
    system.add_sqlite("tiny", "CREATE TABLE t (n)")
    system.batch([{"db": "tiny", "sql": "SELECT wrong"}] * 10)
    lines = (json.dumps({"db": "tiny", "sql": "SELECT 1"}) + "\n").encode() * LISTED_RUNS
    fill: list[str | Path] = [BIN / "askq", "batch"]
    subprocess.run(fill, input=lines, env=system.environment(), stdout=subprocess.DEVNULL)
    start = time.monotonic()
    assert len(system.json("runs", "--state", "failed")["runs"]) == 10
    print(f"runs --state failed among {LISTED_RUNS:,}: {time.monotonic() - start:.3f} s")
    return True


MEASURES: dict[str, Callable[[System, str], bool]] = {
    measure.__name__: measure for measure in (export, memory, stalled, listing, ten_million)
}


def main() -> int:
    met = True
    with Postgres() as cluster:
        url = cluster.url(cluster.create_database(SALES))
        for name in sys.argv[1:] or [*MEASURES][:-1]:
            with System(env={"ASKQ_MAX_ROW_CAP": 10 * MILLION}, planners=0, http=True) as system:
                system.add("shop", url)
                met &= MEASURES[name](system, url)
    return int(not met)


if __name__ == "__main__":
    sys.exit(main())
