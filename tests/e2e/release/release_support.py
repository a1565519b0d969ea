"""The release that tests/tools.sh builds, and what the tests against it share."""

import json
import os
import urllib.request
from pathlib import Path

import pytest

from harness import wait_until

RELEASE = Path(os.environ.get("ASKQ_RELEASE", "/absent"))
RELEASE_BIN = RELEASE / "build/bin"
needs_release = pytest.mark.skipif(
    not (RELEASE / "installed").exists(),
    reason="the release is not built: tests/run builds it where git has its commit",
)

SHOP = """
CREATE TABLE orders (id INTEGER PRIMARY KEY, region TEXT, total INTEGER);
INSERT INTO orders VALUES (1, 'north', 5), (2, 'north', 7), (3, 'south', 7);
"""
BY_REGION = "SELECT region, sum(total) AS total FROM orders GROUP BY 1 ORDER BY 1"
TOTALS = [["north", 12], ["south", 7]]
NO_SUCH_COLUMN = "SELECT turnover FROM orders"
CAPTION = "north sold the most."
# Several chunks, on the wire and in the store.
LARGE = (
    "WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n LIMIT 3000) "
    "SELECT i, printf('%.200c', 'x') AS padding FROM n"
)
LARGE_ROWS = [[i, "x" * 200] for i in range(1, 3001)]
WRITE_FILE = "open('numbers.json', 'w').write(str(list(range(90000))))\nresult = totals"
FILE_TEXT = str(list(range(90000)))


def plan_of(code, **queries):
    """Runs `code` on the result of each query, which it knows by the query's keyword."""
    blocks = [
        {"type": "sql", "id": name, "sql": sql, "output_var": name} for name, sql in queries.items()
    ]
    python = {"type": "sandbox", "id": "python", "inputs": [*queries], "outputs": ["result"]}
    return {"version": "1", "blocks": [*blocks, {**python, "code": code}]}


def rows_of(run):
    assert run["state"] == "success", run["error"]
    return run["answer"]["rows"]


def known_to(old, new):
    """`new` without the fields that `old` lacks, since a later version may add some."""
    if isinstance(old, dict) and isinstance(new, dict):
        return {name: known_to(old[name], new[name]) for name in old if name in new}
    if isinstance(old, list) and isinstance(new, list) and len(old) == len(new):
        return [known_to(*pair) for pair in zip(old, new, strict=True)]
    return new


def start_worker(system, role, **env):
    """Starts one of the release's workers beside `askq up`, and waits until it has joined."""
    keys = {"ASKQ_FERNET_KEYS_FILE": system.home / "fernet.key"}
    process = system.spawn(RELEASE_BIN / f"askq-{role}", env={**keys, **env})
    wait_until(
        lambda: process.pid in [worker["pid"] for worker in system.status()["workers"]],
        what=f"the release's {role}",
    )
    return process


def http(url, key=None, body=None):
    """The body of a GET, or of a POST when there is something to send."""
    data = body and json.dumps(body).encode()
    request = urllib.request.Request(url, data, {"X-API-Key": key} if key else {})
    direct = urllib.request.build_opener(urllib.request.ProxyHandler({}))
    with direct.open(request, timeout=90) as response:
        return response.read().decode()
