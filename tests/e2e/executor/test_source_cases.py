"""The field cases, and the gold queries of Spider and BIRD."""

import json
import sqlite3
from contextlib import closing

import pytest

from executor.querying import DIALECTS, add, failures, rows_of, run_one
from harness import case_id, cases


@pytest.mark.parametrize("case", cases("sql"), ids=case_id)
def test_sql_case(system, postgres, case):
    if "connect_as" in case:
        database = postgres.create_database(case["setup"])
        system.add(case["id"], postgres.url(database, case["connect_as"]))
    else:
        add(system, postgres, case["dialect"], case["id"], case["setup"])
    cap = {"row_cap": case["row_cap"]} if "row_cap" in case else {}
    run = run_one(system, case["id"], case["sql"], **cap)
    if case["expect"].get("refused"):
        assert run["error"]["kind"] == "invalid_sql"
    else:
        assert rows_of(run) is not None
        expected = {key: value for key, value in case["expect"].items() if key != "or_flagged"}
        if formats := expected.pop("format_in", None):
            assert run["answer"]["format"] in formats
        assert {key: run["answer"][key] for key in expected} == expected


@pytest.mark.parametrize("case", cases("schema"), ids=case_id)
def test_schema_case(system, postgres, case):
    name, expected = case["id"], case["expect"]
    if case["dialect"] == "sqlite":
        system.add_sqlite(name, case["setup"])
    else:
        database = postgres.create_database(case["setup"])
        system.add(name, postgres.url(database, case.get("connect_as", "postgres")))
    tables = system.json("db", "show", name)["tables"]
    assert sorted(table["name"] for table in tables) == sorted(expected["tables"])
    if "foreign_keys" in expected:
        assert sum(len(table["foreign_keys"]) for table in tables) == expected["foreign_keys"]
    for word in expected.get("mentions", []):
        assert word in system.json("context", "-d", name, "what is there?")["prompt"]


@pytest.mark.parametrize(
    ("questions", "folder", "key", "count"),
    [
        ("spider/dev.json", "spider/database", "query", 972),
        ("bird/mini_dev_sqlite.json", "bird/dev_databases", "SQL", 140),
    ],
    ids=["spider", "bird"],
)
def test_gold_queries_give_the_databases_own_rows(
    system, shared_data, questions, folder, key, count
):
    paths = {path.stem: path for path in (shared_data / folder).glob("*/*.sqlite")}
    for name, path in paths.items():
        system.add(name, path, "--immutable", "--privacy", "schema")
    gold = json.loads((shared_data / questions).read_text())
    requests = [{"db": entry["db_id"], "sql": entry[key]} for entry in gold]
    requests = [request for request in requests if request["db"] in paths]
    assert len(requests) == count

    # Spider asks most queries twice, in other words.
    distinct = list({(each["db"], each["sql"]): each for each in requests}.values())
    runs = system.batch([{**request, "row_cap": 1_000_000} for request in distinct])
    for request, run in zip(distinct, runs, strict=True):
        uri = f"file:{paths[request['db']]}?immutable=1"
        with closing(sqlite3.connect(uri, uri=True)) as database:
            database.text_factory = lambda data: data.decode(errors="replace")
            direct = [list(row) for row in database.execute(request["sql"])]
        assert rows_of(run) == direct, request


@DIALECTS
def test_an_error_has_its_cause_name_and_offset(system, postgres, dialect):
    name = f"causes-{dialect}"
    add(system, postgres, dialect, name, "CREATE TABLE t (a TEXT); INSERT INTO t VALUES ('cell')")
    expected = {
        "SELECT 'é', t.b FROM t": {"cause": "unknown_column", "name": "t.b", "offset": 13},
        "SELECT * FROM u": {"cause": "unknown_table", "name": "u"},
        "SELECT a FROM t, t AS u": {"cause": "ambiguous_name", "name": "a", "offset": 7},
        "SELECT nope(1)": {"cause": "unknown_function", "name": "nope"},
        "SELECT 1 2": {"cause": "syntax", "name": None, "offset": 9},
        "DELETE FROM t": {"cause": "not_allowed", "name": None},
    }
    if dialect == "postgres":
        expected |= {
            "SELECT a + 1 FROM t": {"cause": "type_mismatch", "name": None},
            "SELECT a::int FROM t": {"cause": "invalid_value", "name": None},
            "SELECT a::regclass FROM t": {"cause": "unknown_table", "name": None},
        }
    errors = failures(system, name, list(expected))
    for query, fields in expected.items():
        assert {key: errors[query].get(key) for key in fields} == fields, query
