"""SQLite: its values, its files and its catalog."""

import os
import shutil
import sqlite3
from contextlib import closing

import pytest

from executor.querying import failures, not_refused, rows, rows_of, run_one, tables
from harness import wait_until

SETUP = """
CREATE TABLE bins (id INTEGER PRIMARY KEY, label TEXT, qty INT);
INSERT INTO bins VALUES (1, 'bolts', 40), (2, 'nuts', 15), (3, 'nuts', NULL);
CREATE VIEW old AS SELECT id FROM bins WHERE label = "nuts";
"""
ENDLESS = "WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n) "
# One call of instr, which nothing inside SQLite interrupts, and which would take hours.
ONE_LONG_STEP = "SELECT instr(printf('%.30000000c', 'a'), printf('%.9000000c', 'a') || 'b')"


@pytest.fixture(scope="module")
def system_options():
    return {"env": {"ASKQ_RESULT_MB": 1, "ASKQ_QUERY_MEMORY_MB": 100, "ASKQ_LOCK_TIMEOUT": 0.2}}


@pytest.fixture(scope="module")
def bins(system):
    return system.add_sqlite("bins", SETUP)


def change(path, script):
    with closing(sqlite3.connect(path)) as database:
        database.executescript(script)


def test_a_refused_query_changes_nothing(system, bins):
    before = bins.read_bytes()
    copy = bins.parent / "copy.sqlite"
    cases = {"UPDATE bins SET qty = 1": "one SELECT", f"VACUUM INTO '{copy}'": "one SELECT"}
    assert not_refused(system, "bins", cases) == {}
    assert bins.read_bytes() == before
    assert not copy.exists()


def test_a_users_quoted_string_runs_with_a_warning(system, bins):
    for query in ['SELECT id FROM bins WHERE label = "nuts"', "SELECT id FROM old"]:
        run = run_one(system, "bins", query)
        assert rows_of(run) == [[2], [3]]
        assert [warning["kind"] for warning in run["warnings"]] == ["quoted_string"]
    assert run_one(system, "bins", 'SELECT "label" FROM bins')["warnings"] == []


def test_a_models_misspelt_column_is_repaired_even_beside_an_old_view(system, model, bins):
    model.script(['SELECT "idd" FROM old', 'SELECT "id" FROM old'])
    run = system.json("ask", "-d", "bins", "which hold nuts?", "--no-caption")
    assert rows_of(run) == [[2], [3]]
    assert "no such column: idd" in model.requests[1].text


def test_values_keep_their_own_types(system, bins):
    answer = run_one(
        system,
        "bins",
        "VALUES (1, 0.1 + 0.2, 1e999, x'', CAST(x'61ff' AS TEXT), 'a' || char(0) || 'b'),"
        " ('one', 2.0, -1e999, x'00FF', NULL, '')",
    )["answer"]
    assert answer["types"] == ["mixed", "float", "float", "binary", "text", "text"]
    assert answer["rows"] == [
        [1, 0.30000000000000004, "Infinity", "\\x", "a\ufffd", "a\0b"],
        ["one", 2.0, "-Infinity", "\\x00ff", None, ""],
    ]
    empty = run_one(system, "bins", "SELECT qty, label FROM bins WHERE false")["answer"]
    assert empty["types"] == ["integer", "text"]


def test_size_limits(system, bins):
    run = run_one(system, "bins", ENDLESS + "SELECT printf('%.100000c', 'x') FROM n")
    assert (run["answer"]["row_count"], run["answer"]["truncated"]) == (11, True)
    assert any("result_mb" in warning["message"] for warning in run["warnings"])
    errors = failures(
        system,
        "bins",
        [
            "SELECT zeroblob(3000000)",
            "SELECT zeroblob(900000000)",
            ENDLESS + "SELECT printf('%.1000000c', 'x') || i FROM n ORDER BY 1",
        ],
    )
    for error, words in zip(errors.values(), ["one row", "too big", "memory"], strict=True):
        assert words in error["message"]


@pytest.mark.parametrize("query", [ENDLESS + "SELECT count(*) FROM n", ONE_LONG_STEP])
def test_a_timeout_or_cancel_stops_the_work(system, bins, query):
    assert run_one(system, "bins", query, timeout=0.1)["error"]["kind"] == "execution_timeout"

    def running():
        return system.status()["queues"]["executor"]["running"]

    run = system.json("sql", "-d", "bins", query, "--timeout", 600, "--detach")
    wait_until(running)
    system.run("cancel", run["id"])
    wait_until(lambda: not any(worker["running"] for worker in system.status()["workers"]))
    assert rows(system, "bins", "SELECT count(*) FROM bins") == [[3]]


def test_a_writers_lock_is_waited_for_only_so_long(system):
    path = system.add_sqlite("locked", "CREATE TABLE t (a)")
    with closing(sqlite3.connect(path, isolation_level=None)) as writer:
        writer.execute("BEGIN EXCLUSIVE")
        assert "locked" in run_one(system, "locked", "SELECT * FROM t")["error"]["message"]
    assert rows(system, "locked", "SELECT * FROM t") == []


def test_a_changed_or_replaced_file_is_followed(system):
    path = system.add_sqlite("moving", "CREATE TABLE t (a); INSERT INTO t VALUES (1)")
    assert rows(system, "moving", "SELECT * FROM t") == [[1]]
    change(path, "ALTER TABLE t ADD COLUMN b DEFAULT 2")
    assert rows(system, "moving", "SELECT * FROM t") == [[1, 2]]
    wait_until(lambda: "b" in tables(system, "moving")["t"]["columns"])

    change(path.with_suffix(".new"), "CREATE TABLE t (a); INSERT INTO t VALUES (7)")
    path.with_suffix(".new").replace(path)
    assert rows(system, "moving", "SELECT * FROM t") == [[7]]


def test_the_sources_zone_is_local_time(system, bins):
    system.add("india", bins, "--timezone", "Asia/Kolkata")
    query = "SELECT datetime('2024-01-01 00:00', 'localtime')"
    assert rows(system, "india", query) == [["2024-01-01 05:30:00"]]
    assert rows(system, "bins", query) == [["2024-01-01 00:00:00"]]


def test_what_is_no_database_is_refused(system, bins):
    (system.folder / "notes.txt").write_text("not a database, " * 20)
    os.mkfifo(system.folder / "pipe")
    for arguments, words in [
        (["absent.sqlite"], "No such file"),
        (["notes.txt"], "not a SQLite database"),
        (["pipe"], "not a SQLite database"),
        (["oracle://user:hunter2@127.0.0.1/db"], "postgres://"),
        ([bins, "--timezone", "Mars/Olympus"], "not a time zone"),
        ([bins, "--deny", "a.b.c.d"], "pattern"),
        ([bins, "--function", "f"], "no functions"),
    ]:
        result = system.run("db", "add", "bad", *arguments)
        assert result.status == 1
        assert words in result.stderr
        assert "hunter2" not in result.stderr
    assert not (system.folder / "absent.sqlite").exists()
    odd = shutil.copy(bins, system.folder / "what? 100% #1.sqlite")
    system.add("odd", odd)
    assert rows(system, "odd", "SELECT count(*) FROM bins") == [[3]]


def test_a_tenant_stays_in_its_folders(system, bins):
    folder = system.folder / "theirs"
    folder.mkdir()
    own = shutil.copy(bins, folder / "own.sqlite")
    (folder / "link.sqlite").symlink_to(bins)
    (system.folder / "theirs-not").mkdir()
    beside = shutil.copy(bins, system.folder / "theirs-not")
    system.run("tenant", "create", "acme", "--folder", folder).check()
    key = system.json("key", "create", "boss", "--tenant", "acme", "--admin")["key"]

    outside = [bins, beside, folder / "link.sqlite", folder / ".." / "absent"]
    results = [system.run("db", "add", "x", path, key=key) for path in outside]
    assert {result.status for result in results} == {1}
    assert len({result.stderr for result in results}) == 1

    system.add("own", own, key=key)
    (folder / "link.sqlite").replace(own)
    run = system.json("sql", "-d", "own", "SELECT * FROM bins", key=key)
    assert "symbolic link" in run["error"]["message"]


def test_the_catalog(system):
    system.add_sqlite(
        "shape",
        """
        CREATE TABLE seats (hall INT, num INT, PRIMARY KEY (num, hall)) WITHOUT ROWID;
        CREATE TABLE "order" (id INTEGER PRIMARY KEY AUTOINCREMENT, "seat no" INT, hall INT,
            state TEXT, twice AS (hall * 2), gone REFERENCES absent,
            FOREIGN KEY ("seat no", hall) REFERENCES SEATS,
            FOREIGN KEY ("seat no", hall) REFERENCES seats (num, hall));
        INSERT INTO "order" (state) VALUES ('new'), ('paid'), ('paid'), (NULL);
        CREATE VIRTUAL TABLE notes USING fts5(body);
        CREATE VIEW unresolved AS SELECT * FROM absent;
        CREATE VIEW failing AS SELECT json('{') AS j;
        CREATE TABLE big AS WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n)
            SELECT i, i % 5 AS few FROM n LIMIT 30000;
        """,
    )
    catalog = tables(system, "shape")
    assert list(catalog) == ["big", "notes", "order", "seats"]
    assert catalog["seats"]["primary_key"] == ["num", "hall"]
    assert catalog["order"]["sql_name"] == '"order"'
    assert catalog["order"]["foreign_keys"] == [
        {"columns": ["seat no", "hall"], "table": "seats", "references": ["num", "hall"]}
    ]
    assert "twice" in catalog["order"]["columns"]
    state = catalog["order"]["columns"]["state"]
    assert (state["null_count"], state["distinct_count"]) == (1, 2)
    assert state["samples"] == ["paid", "new"]
    assert catalog["big"]["row_count"] == 30000
    assert [column["distinct_count"] for column in catalog["big"]["columns"].values()] == [30000, 5]

    system.run("db", "set", "shape", "--privacy", "schema").check()
    assert "paid" not in system.run("db", "show", "shape", "--json").stdout
