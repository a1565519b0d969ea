"""The structured logs and the audit log."""

import json

from harness import wait_until

QUERY = 'SELECT n -- "two\nFROM t -- lines\x1b[2J'


def lines_about(text, run):
    entries = [json.loads(line) for line in text.split("\n") if line]
    return [entry for entry in entries if entry.get("run") == run["id"]]


def audited(system, run):
    path = system.home / "audit.log"
    (entry,) = wait_until(lambda: path.exists() and lines_about(path.read_text(), run))
    return entry


def test_the_audit_log_says_who_ran_which_query_and_can_be_rotated(system, model):
    system.add_sqlite("db", "CREATE TABLE t (n);")
    key = system.json("key", "create", "laptop", "--user", "analyst")["key"]
    entry = audited(system, system.json("sql", "-d", "db", QUERY, key=key))
    expected = {"tenant": "default", "user": "analyst", "db": "db", "sql": QUERY, "by_model": False}
    assert {name: entry[name] for name in expected} == expected
    assert (system.home / "audit.log").stat().st_mode & 0o077 == 0

    (system.home / "audit.log").rename(system.home / "audit.log.1")
    model.script("SELECT count(*) FROM t")
    entry = audited(system, system.json("ask", "-d", "db", "How many?", "--no-caption", key=key))
    assert (entry["sql"], entry["by_model"]) == ("SELECT count(*) FROM t", True)


def test_logs_are_json_and_carry_the_runs_id(system):
    system.add_sqlite("other", "CREATE TABLE t (n);")
    run = system.json("sql", "-d", "other", "DELETE FROM t")
    entries = wait_until(lambda: lines_about(system.logs("broker"), run))
    assert (entries[-1]["program"], entries[-1]["level"]) == ("askq-broker", "info")
    assert entries[-1]["message"] == "failed: invalid_sql"
