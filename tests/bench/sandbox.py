"""Whole runs of `askq run` with a Python block, beside a cold python3 that does the same work.

    sandbox.py [groupby] [chart] [million]

The two take turns, and each figure is a median. Both sides count a whole process, from its start to
the answer on its standard output. "Back to back" gives the sandbox no pause to replace its spares.
"""

import json
import sqlite3
import statistics
import subprocess
import sys
import time
from contextlib import closing
from dataclasses import dataclass

import pandas as pd

from harness import BIN, System

SETUP = """
CREATE TABLE sales (id INTEGER PRIMARY KEY, region TEXT, units INTEGER, price REAL);
WITH RECURSIVE n(n) AS (SELECT 1 UNION ALL SELECT n + 1 FROM n WHERE n < 1000000)
INSERT INTO sales SELECT n, 'region ' || (n % 8), n % 17, (n % 400) / 4.0 FROM n;
"""
SMALL = "SELECT region, units, price FROM sales WHERE id <= 1000"
GROUP_BY = "result = df.groupby('region')['units'].sum()\n"
CHART = "plt.bar(result.index, result.values)\nplt.savefig('chart.png')\n"
PYPLOT = "import matplotlib\nmatplotlib.use('agg')\nimport matplotlib.pyplot as plt\n"
COLD = """import json, sqlite3, pandas as pd
{imports}
df = pd.read_sql({sql!r}, sqlite3.connect({path!r}))
{code}
print(json.dumps(list(result.items())))
"""


@dataclass
class Work:
    sql: str
    code: str
    rounds: int
    target: int
    imports: str = ""


WORK = {
    "groupby": Work(SMALL, GROUP_BY, rounds=15, target=12),
    "chart": Work(SMALL, GROUP_BY + CHART, rounds=11, target=4, imports=PYPLOT),
    "million": Work(
        "SELECT region, units, price FROM sales",
        "result = df[['units', 'price']].sum()\n",
        rounds=5,
        target=2,
    ),
}


def timed(system, command):
    started = time.perf_counter()
    done = subprocess.run(
        command, env=system.environment(), cwd=system.folder, stdout=subprocess.PIPE, check=True
    )
    return (time.perf_counter() - started) * 1000, json.loads(done.stdout)


def read_sql_alone_ms(path, work):
    """In this process, where pandas is already imported."""
    with closing(sqlite3.connect(path)) as database:
        started = time.perf_counter()
        exec(work.code, {"df": pd.read_sql(work.sql, database)})
        return (time.perf_counter() - started) * 1000


def measure(system, path, name, work):
    blocks = [
        {"type": "sql", "id": "q", "sql": work.sql, "output_var": "df"},
        {"type": "sandbox", "id": "p", "code": work.code, "inputs": ["df"], "outputs": ["result"]},
    ]
    (system.folder / "plan.json").write_text(json.dumps({"version": "1", "blocks": blocks}))
    askq = [BIN / "askq", "run", "-d", "sales", "plan.json", "--json"]
    cold = [sys.executable, "-c", COLD.format(path=str(path), **vars(work))]
    pairs = []
    for _ in range(work.rounds + 1):
        (cold_ms, expected), (askq_ms, run) = timed(system, cold), timed(system, askq)
        assert run["answer"]["rows"] == expected and not run["answer"]["truncated"]
        assert len(run["artifacts"]) == ("savefig" in work.code)
        pairs.append((cold_ms, askq_ms))
    cold_ms, askq_ms = map(statistics.median, zip(*pairs[1:], strict=True))
    busy_ms = statistics.median(timed(system, askq)[0] for _ in range(work.rounds))
    steps = ", ".join(f"{step['type']} {step['ms']:.1f}" for step in run["steps"])
    print(
        f"{name}: askq {askq_ms:.1f} ms ({steps}), cold python3 {cold_ms:.0f} ms; "
        f"{cold_ms / askq_ms:.1f}x (target: at least {work.target}); "
        f"back to back {busy_ms:.1f} ms, {cold_ms / busy_ms:.1f}x",
        flush=True,
    )
    if name == "million":
        warm_ms = statistics.median(read_sql_alone_ms(path, work) for _ in range(work.rounds))
        print(f"{name}: read_sql with pandas imported {warm_ms:.0f} ms; {warm_ms / askq_ms:.1f}x")


def main():
    with System(planners=0, sandboxes=1) as system:
        path = system.add_sqlite("sales", SETUP)
        for name in sys.argv[1:] or WORK:
            measure(system, path, name, WORK[name])


if __name__ == "__main__":
    main()
