"""Mends and doubts, through the real programs. The rules are tested in tests/unit/executor."""

import json

import pytest

from harness import case_id, cases, wait_until
from planner.planning import ask, rows

STORE = """
CREATE TABLE customers (id INTEGER PRIMARY KEY, name TEXT, country TEXT, ssn TEXT, deleted_at TEXT);
CREATE TABLE orders (id INTEGER PRIMARY KEY, customer_id INTEGER REFERENCES customers, total INT);
CREATE TABLE lines (id INTEGER PRIMARY KEY, order_id INTEGER REFERENCES orders, item TEXT);
INSERT INTO customers VALUES (1, 'Ana', 'Perú', 'x1', NULL),
    (2, 'Bo', 'Sweden', 'x2', '2024-01-01');
INSERT INTO orders VALUES (1, 1, 10), (2, 2, 5);
INSERT INTO lines VALUES (1, 1, 'tea'), (2, 1, 'cup'), (3, 2, 'tea');
"""
INFLATED = "SELECT sum(o.total) FROM orders o JOIN lines l ON l.order_id = o.id"
MISSPELT = "SELECT name FROM customers WHERE country = 'peru'"
WRONG_ALIAS = "SELECT o.name FROM orders o JOIN customers c ON c.id = o.customer_id WHERE o.id = 1"
CAUSES = {
    "sqlite-non-ascii-case": "case_folding",
    "sqlite-dates-not-iso": "date_format",
    "integer-division": "integer_division",
    "row-security-hides-all": "row_security",
    "two-queries-one-dropped": "part_dropped",
}


@pytest.fixture(scope="module", autouse=True)
def shop(system):
    path = system.add_sqlite("shop", STORE, "--deny", "customers.ssn")
    system.add("private", path, "--privacy", "schema")
    system.add("sampled", path, "--privacy", "samples")
    return path


def causes(run):
    return [warning["cause"] for warning in run["warnings"] if warning["kind"] == "doubt"]


def kinds(run):
    return [warning["kind"] for warning in run["warnings"]]


@pytest.mark.parametrize("case", [c for c in cases("reply") if c["id"] in CAUSES], ids=case_id)
def test_a_field_case_is_flagged_with_its_cause(system, model, request, case):
    if case["dialect"] == "sqlite":
        system.add_sqlite(case["id"], case["setup"])
    else:
        postgres = request.getfixturevalue("postgres")
        role = [case["connect_as"]] if "connect_as" in case else []
        url = postgres.url(postgres.create_database(case["setup"]), *role)
        added = system.run("db", "add", case["id"], url).check()
        assert ("no row of reviews" in added.stderr) == bool(role)
        assert not role or "no row of reviews" in system.run("doctor").stdout
    model.script(case["reply"])
    run = ask(system, case["question"], case["id"])
    assert (run["state"], causes(run)) == ("success", [CAUSES[case["id"]]])


@pytest.mark.parametrize("sql", [MISSPELT, WRONG_ALIAS])
def test_a_mend_is_shown_and_costs_confidence(system, model, sql):
    model.script({"sql": sql, "confidence": 0.9})
    run = ask(system, options={"repairs": 0})
    assert (rows(run), kinds(run)) == ([["Ana"]], ["mended"])
    ran = run["answer"]["sql"]
    assert ran != sql and run["plan"]["blocks"][0]["sql"] == ran
    assert [stage["original"] for stage in run["trace"] if stage["stage"] == "mend"] == [sql]
    assert run["answer"]["confidence"] < 0.9
    audit = system.home / "audit.log"
    wait_until(lambda: audit.exists() and json.dumps(ran, ensure_ascii=False) in audit.read_text())
    assert "mended" not in kinds(ask(system, options={"repairs": 0, "mend": False}))


def test_each_query_of_a_checked_plan_is_mended(system, model):
    blocks = [{"sql": WRONG_ALIAS}, {"sql": WRONG_ALIAS + " AND country = 'PERU'"}]
    model.script({"blocks": blocks})
    run = ask(system, options={"repairs": 0})
    assert rows(run) == [["Ana"]]
    assert "o.name" not in run["answer"]["sql"] and "'Perú'" in run["answer"]["sql"]
    planned = ask(system, plan_only=True, options={"repairs": 0})
    assert "c.name" in planned["plan"]["blocks"][0]["sql"]


def test_an_enum_s_label_is_respelt(system, model, postgres):
    setup = "CREATE TYPE mood AS ENUM ('Calm'); CREATE TABLE days AS SELECT 'Calm'::mood AS mood"
    system.add("moods", postgres.url(postgres.create_database(setup)))
    model.script("SELECT count(*) FROM days WHERE mood = 'calm'")
    run = ask(system, db="moods")
    assert (rows(run), kinds(run)) == ([[1]], ["mended"])


def test_a_json_value_taken_as_text_is_mended(system, model, postgres):
    setup = """CREATE TABLE devices (about jsonb);
    INSERT INTO devices VALUES ('{"disk": {"gb": 9}}'), ('{"disk": {"gb": 100}}'), ('{}');"""
    system.add("devices", postgres.url(postgres.create_database(setup)))
    model.script("SELECT count(*) FROM devices WHERE about->>'disk'->>'gb' > 20")
    run = system.json("ask", "-d", "devices", "How many disks are over 20 GB?", "--no-caption")
    assert run["answer"]["rows"] == [[1]]
    assert [warning["kind"] for warning in run["warnings"]] == ["mended"]


def test_postgres_is_doubted_by_its_own_rules_and_through_views(system, model, postgres):
    setup = """CREATE ROLE viewer LOGIN; CREATE TABLE notes AS SELECT 1 AS id;
        ALTER TABLE notes ENABLE ROW LEVEL SECURITY;
        CREATE VIEW as_caller WITH (security_invoker) AS SELECT id FROM notes;
        CREATE VIEW as_owner AS SELECT id FROM notes;
        CREATE TABLE marks AS SELECT * FROM (VALUES (1), (1), (2)) AS given (id);
        GRANT SELECT ON ALL TABLES IN SCHEMA public TO viewer"""
    system.add("viewed", postgres.url(postgres.create_database(setup), "viewer"))
    counts = "SELECT count(*) AS n FROM marks GROUP BY id"
    expected = {
        "SELECT count(*) FROM as_caller": ["row_security"],
        "SELECT count(*) FROM as_owner": [],
        "SELECT id FROM marks WHERE id NOT IN (SELECT id FROM notes)": ["row_security"],
        "SELECT sum(id) / count(*) FROM marks": ["integer_division"],
        f"SELECT sum(n) / count(*) FROM ({counts}) AS counts": [],
    }
    for sql, doubts in expected.items():
        model.script(sql)
        assert causes(ask(system, db="viewed", options={"repairs": 0})) == doubts, sql
        assert causes(system.json("sql", "-d", "viewed", sql)) == doubts, sql


def test_a_person_s_query_is_doubted_but_never_changed_or_looked_into(system):
    assert system.json("sql", "-d", "shop", WRONG_ALIAS)["state"] == "failed"
    run = system.json("sql", "-d", "shop", MISSPELT)
    assert (rows(run), run["answer"]["sql"]) == ([], MISSPELT)
    run = system.json("sql", "-d", "shop", INFLATED)
    assert (rows(run), causes(run)) == ([[25]], ["fan_out"])
    assert not any("looks" in stage for stage in run["trace"])
    assert "more than once" in system.run("sql", "-d", "shop", INFLATED).stderr


@pytest.mark.parametrize("column", ['"ssn"', "ssn", "sssn"])
def test_no_mend_reaches_or_replaces_a_hidden_column(system, model, column):
    model.script(f"SELECT {column} FROM customers")
    run = ask(system)
    assert run["state"] == "failed" and "mended" not in kinds(run)


def test_a_doubt_is_repaired_and_only_a_better_answer_replaces_the_first(system, model):
    model.script([INFLATED, "SELECT sum(total) FROM orders"])
    run = ask(system)
    assert (rows(run), run["warnings"]) == ([[15]], [])
    assert "more than once" in model.requests[1].text
    for worse in ("SELECT nonsense", "SELECT 15", INFLATED + " WHERE o.id = 1"):
        model.script([INFLATED, worse])
        run = ask(system)
        assert (rows(run), causes(run)) == ([[25]], ["fan_out"])
    model.script(INFLATED)
    assert ask(system, options={"doubts": False})["warnings"] == []


@pytest.mark.parametrize(("db", "shows_values"), [("sampled", True), ("private", False)])
def test_a_doubt_tells_the_model_only_what_privacy_allows(system, model, db, shows_values):
    model.script(
        "SELECT sum(country = 'peru') / count(*), max(country = 'Atlantis') FROM customers"
    )
    run = ask(system, db=db)
    assert causes(run) == ["integer_division", "no_such_value"] and "mended" in kinds(run)
    told = model.requests[1].body["messages"][-1]["content"]
    assert "Atlantis" in told
    assert ("Sweden" in told) == shows_values
    assert ("Perú" in model.requests[1].text) == shows_values


def test_a_default_filter_is_named_when_applied_and_doubted_when_ignored(system, model, shop):
    system.add("filtered", shop)
    system.run("filter", "add", "-d", "filtered", "customers", "deleted_at IS NULL").check()
    system.run("glossary", "add", "-d", "filtered", "patron", "a customer").check()
    everyone = "SELECT count(*) FROM customers"
    model.script(everyone)
    assert causes(ask(system, db="filtered")) == ["filter_ignored"]
    model.script([everyone, everyone + " WHERE deleted_at IS NULL"])
    run = ask(system, "How many patrons?", "filtered")
    assert (rows(run), run["warnings"]) == ([[1]], [])
    assert run["answer"]["definitions"] == ["patron", "customers: deleted_at IS NULL"]
    assert "Definitions used: patron" in system.run("get", run["id"]).stdout
