"""Results of several row groups, and a look into the store."""

import json
import urllib.error
import urllib.request

# About 3.3 MB, so four groups.
COUNT = 6000
PADDING = "x" * 500
ROWS = [[i, f"{PADDING}{i}", i / 4 if i % 3 else None] for i in range(1, COUNT + 1)]
TABLE = "CREATE TABLE t (n); INSERT INTO t VALUES (1);"


def numbers(count=COUNT):
    return (
        f"WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n LIMIT {count}) "
        "SELECT i, printf('%.500c', 'x') || i AS label, iif(i % 3, i / 4.0, NULL) AS part FROM n"
    )


LARGE = numbers()


def csv_of(rows):
    lines = (",".join("" if cell is None else str(cell) for cell in row) for row in rows)
    return "".join(f"{line}\n" for line in ["i,label,part", *lines])


def rows_of(run):
    assert run["state"] == "success", run["error"]
    return run["answer"]["rows"]


def folders_in(store):
    return sorted(path.name for path in store.glob("*"))


def open_url(system, path, key=None, method="GET", body=None):
    headers = {"X-API-Key": key or system.owner_key}
    data = body and json.dumps(body).encode()
    request = urllib.request.Request(system.url + path, data, headers, method=method)
    direct = urllib.request.build_opener(urllib.request.ProxyHandler({}))
    try:
        return direct.open(request, timeout=90)
    except urllib.error.HTTPError as refusal:
        return refusal


def fetch(system, path, **options):
    with open_url(system, path, **options) as response:
        return response.status, response.read().decode()


def fetch_json(system, path, **options):
    return json.loads(fetch(system, path, **options)[1])
