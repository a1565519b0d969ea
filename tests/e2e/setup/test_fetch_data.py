"""tests/fetch_data.py, against a loopback server with small files in the sources' shapes."""

import io
import json
import os
import runpy
import shutil
import sqlite3
import subprocess
import threading
import zipfile
from contextlib import closing
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

from harness import ROOT

SCRIPT = ROOT / "tests/fetch_data.py"
RUNS = runpy.run_path(str(SCRIPT))["RECORDED_RUNS"]
# Stands before the real curl on the PATH, and turns every address into one on loopback.
CURL = """#!/bin/bash
exec {curl} --noproxy '*' "${{@/#https:\\/\\//http://127.0.0.1:{port}/}}"
"""
TRACK = r"""{% for n in sizes %}
{"operation-type": "esql", "query": "FROM logs | LIMIT {{ n }}"},
{% endfor %}
{"operation-type": "search", "body": {"query": {"query_string": {"query": "error"}}}},
{"operation-type": "esql", "query" : "{{ prefix }}FROM logs | WHERE a == \"b\""}
"""


def zipped(files):
    data = io.BytesIO()
    with zipfile.ZipFile(data, "w") as archive:
        for name, content in files.items():
            archive.writestr(name, json.dumps(content) if isinstance(content, list) else content)
    return data.getvalue()


def report(sql):
    records = [{"question_id": number, "pred_sql": sql} for number in (1, 3)]
    return json.dumps({"sql_model": "a model", "records": records}).encode()


def sources():
    """What the server gives for the first of these texts that an address holds."""
    with closing(sqlite3.connect(":memory:")) as database:
        database.executescript("CREATE TABLE hero (n); INSERT INTO hero VALUES (7)")
        heroes = database.serialize()
    question = {"question": "Which?", "evidence": "", "SQL": "SELECT n FROM hero"}
    databases = {1: "superhero", 2: "superhero", 3: "financial"}
    bird = [{"question_id": number, "db_id": db, **question} for number, db in databases.items()]
    spider = [{"db_id": name} for name in ("pets_1", "wta_1", "academic")]
    return {
        "drive.usercontent.google.com": zipped(
            {"spider_data/dev.json": spider[:2], "spider_data/tables.json": spider}
            | {f"spider_data/database/{each['db_id']}/db.sqlite": "" for each in spider}
        ),
        "minidev.zip": zipped(
            {"minidev/mini_dev_sqlite.json": bird}
            | {f"minidev/dev_databases/{db}/{db}.sqlite": heroes for db in databases.values()}
        ),
        "train.zip": zipped({"train/train.json": []}),
        "AzureMonitorCommunity/archive": zipped(
            {"top/a b.kql": "\ufeffT\r\n| count", "top/same.kql": "T\n| count\n", "top/c.txt": "U"}
        ),
        "rally-tracks": TRACK.encode(),
        RUNS[0]: report("SELECT 8"),
        RUNS[1]: report("SELECT nothing"),
        RUNS[2]: report(""),
        "NL_SQL": report("SELECT 7"),
    }


class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        body = next((body for text, body in self.server.files.items() if text in self.path), b"")
        self.send_response(200 if body else 404)
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, *_):
        pass


@pytest.fixture
def server():
    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as serving:
        serving.files = sources()
        threading.Thread(target=serving.serve_forever, args=(0.05,), daemon=True).start()
        yield serving
        serving.shutdown()


@pytest.fixture
def data(tmp_path):
    return tmp_path / "my data"


@pytest.fixture
def fetch(server, tmp_path, data):
    curl = tmp_path / "curl"
    curl.write_text(CURL.format(curl=shutil.which("curl"), port=server.server_port))
    curl.chmod(0o755)
    env = {"PATH": f"{tmp_path}:{os.environ['PATH']}", "ASKQ_TEST_DATA": data}
    return lambda *sets: subprocess.run([SCRIPT, *sets], env=env, capture_output=True, text=True)


def test_every_set_is_laid_out_as_the_tests_expect(fetch, data):
    done = fetch()
    assert done.returncode == 0, done.stderr
    files = {str(path.relative_to(data)): path for path in data.rglob("*") if path.is_file()}
    assert sorted(files) == [
        "bird/dev_databases/superhero/superhero.sqlite",
        "bird/mini_dev_sqlite.json",
        "bird/train.json",
        "esql/queries.json",
        "kql/queries.json",
        "recorded/candidates.json",
        "spider/database/pets_1/db.sqlite",
        "spider/dev.json",
        "spider/tables.json",
    ]

    def read(name):
        return json.loads(files[name].read_text())

    assert read("spider/tables.json") == read("spider/dev.json")
    assert read("kql/queries.json") == [{"source": "a b.kql", "query": "T\n| count"}]
    assert [each["query"] for each in read("esql/queries.json")] == ['FROM logs | WHERE a == "b"']
    (question,) = read("recorded/candidates.json")
    verdicts = [(each["executes"], each["matches_gold"]) for each in question["candidates"]]
    assert verdicts == [(True, False), (False, False), (False, False), *[(True, True)] * 3]


def test_a_failed_set_stays_absent_and_spares_the_others(fetch, server, data):
    train = server.files.pop("train.zip")
    failed = fetch("bird", "kql")
    assert (failed.returncode, "bird could not be fetched" in failed.stderr) == (1, True)
    assert [path.name for path in data.glob("[a-z]*")] == ["kql"]

    server.files = {"train.zip": train}
    assert fetch("bird", "kql").returncode == 0
    assert sorted(path.name for path in data.iterdir()) == ["bird", "kql"]
    assert fetch("wiki").returncode == 2
