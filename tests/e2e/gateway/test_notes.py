"""Teaching askq, through the command and over HTTP."""

import json
import re
import sqlite3
from contextlib import closing

import pytest
from gateway_api import BY_REGION, SHOP, Api
from gateway_teams import Team

STORE = SHOP + "CREATE TABLE returns (sale INTEGER, cause TEXT);"
NOTES = {
    "hints": {"text": "Totals are net", "table": "orders", "triggers": ["total"]},
    "glossary": {
        "term": "big",
        "meaning": "Over 6",
        "synonyms": ["large"],
        "table": "orders",
        "sql": "total > 6",
    },
    "examples": {"question": "By region?", "sql": BY_REGION, "evidence": None},
    "questions": {"question": "Who leads?"},
    "filters": {"table": "orders", "condition": "total > 0"},
    "owner_descriptions": {"table": "orders", "column": "total", "text": "In euros"},
    "relationships": {
        "table": "returns",
        "columns": ["sale"],
        "parent": "orders",
        "references": ["id"],
    },
    "accepted_values": {"table": "returns", "column": "cause", "values": ["late", "broken"]},
}


@pytest.fixture(scope="module")
def system_options():
    return {"http": True}


@pytest.fixture
def api(system):
    return Api(system.url, system.owner_key)


@pytest.fixture
def path(system):
    """Of the database `db`, which is new for each test."""
    added = system.add_sqlite("db", STORE)
    yield added
    system.run("db", "remove", "db").check()
    added.unlink()


def teach_all(api):
    return api.post("/databases/db/import", {kind: [note] for kind, note in NOTES.items()}).ok()


def alter(path, script):
    with closing(sqlite3.connect(path)) as database:
        database.executescript(script)


def test_every_kind_is_listed_added_replaced_and_removed_over_http(system):
    team = Team(system, setup=STORE)
    admin, ann = team.admin, team.member("ann")
    for kind, note in NOTES.items():
        url = f"/databases/shop/notes/{kind}"
        assert ann.post(url, note).refusal[1] == "unauthorized"
        saved = admin.post(url, note).ok()
        assert saved == {**note, "id": saved["id"]}
        assert admin.call("PUT", f"{url}/{saved['id']}", saved).ok() == saved
        listed = ann.get(url).ok()
        assert listed == {kind: [saved]}
        assert ann.delete(f"{url}/{saved['id']}").refusal[1] == "unauthorized"
        admin.delete(f"{url}/{saved['id']}").ok()
        assert admin.delete(f"{url}/{saved['id']}").status == 404
        assert admin.post(f"{url}/import", listed).ok() == {
            "added": 1,
            "replaced": 0,
            "warnings": [],
        }
    assert all(len(ann.get("/databases/shop/notes").ok()[kind]) == 1 for kind in NOTES)

    url = "/databases/shop/notes/hints"
    admin.post(f"{url}/import", "\ufeff- Second\r\n".encode()).ok()
    first, _ = admin.get(url).ok()["hints"]
    assert admin.call("PUT", f"{url}/{first['id']}", {"text": "Second"}).status == 400
    admin.call("PUT", f"{url}/{first['id']}", {"text": "First"}).ok()
    assert [hint["text"] for hint in admin.get(url).ok()["hints"]] == ["First", "Second"]
    assert admin.get("/databases/shop/notes/rumours").status == 404


def test_what_does_not_fit_is_refused_with_the_reason(system, api, path):
    refused = [
        (["example", "add", "Gone?", "DELETE FROM orders"], "cannot save the example"),
        (["example", "add", "Names?", "SELECT nme FROM orders"], "nme (line 1, column 8)"),
        (["filter", "add", "order", "total > 0"], 'did you mean "orders"'),
        (["filter", "add", "orders", "sum(total) > 0"], "sum"),
        (["filter", "add", "orders", "1) OR (1"], "syntax"),
        (["glossary", "add", "x", "y", "--table", "orders", "--sql", "sum(totl)"], "totl\n"),
        (["glossary", "add", "x", "y", "--sql", "1"], "needs the table"),
    ]
    for arguments, reason in refused:
        result = system.run(*arguments, "-d", "db")
        assert result.status != 0
        assert reason in result.stderr
    rows = [f"Q{n}?,SELECT {'nme' if n == 130 else n}" for n in range(1, 151)]
    result = system.run(
        "example", "import", "-d", "db", "-", stdin="\n".join(["question,sql", *rows])
    )
    assert "record 130" in result.stderr
    for extra in ({}, {"db_id": "other"}):
        writing = {"question": "Gone?", "sql": "DELETE FROM orders", **extra}
        for route in ("examples", "notes/examples", "notes/examples/import"):
            assert api.post(f"/databases/db/{route}", writing).status == 400
        assert len(api.post("/databases/db/import", {"examples": [writing]}).ok()["skipped"]) == 1
    deep = '{"descriptions": ' + '{"a": ' * 99 + "1" + "}" * 100
    assert "cannot be stored" in system.run("db", "import", "db", "-", stdin=deep).stderr
    assert not any(api.get("/databases/db/notes").ok().values())


def test_postgres_checks_types_too(system, postgres):
    system.add("pg", postgres.url(postgres.create_database(SHOP)))
    system.run("filter", "add", "-d", "pg", "public.orders", "region <> 'test' -- demo").check()
    for condition, reason in [
        ("total", "boolean"),
        ("total > 'x'", "integer"),
        ("pg_sleep(1) IS NULL", "pg_sleep"),
    ]:
        assert reason in system.run("filter", "add", "-d", "pg", "orders", condition).stderr
    assert system.json("filter", "remove", "-d", "pg", "orders") == {"removed": 1}
    system.run("db", "remove", "pg").check()


def test_an_owners_description_outlives_a_models(system, model, path):
    system.run("db", "describe", "db", "--set", "Orders.Total", "In euros").check()
    model.script({"text": "Drafted", "columns": {"total": "Guessed"}})
    system.run("db", "describe", "db").check()
    system.run("db", "describe", "db", "--forget").check()
    assert "In euros" in system.json("context", "-d", "db", "Totals?")["prompt"]
    assert system.json("db", "describe", "db", "--set", "orders.total", "") == {"removed": 1}


def test_an_export_comes_back_whole_and_reaches_the_prompt(system, api, model, path):
    teach_all(api)
    model.script({"text": "Drafted"})
    system.run("db", "describe", "db").check()
    exported = system.run("db", "export", "db").check().stdout
    assert api.get("/databases/db/export").body.decode() == exported
    system.add("copy", path)
    assert system.json("db", "import", "copy", "-", stdin=exported)["added"] == len(NOTES)
    assert system.run("db", "export", "copy").stdout == exported
    prompt = system.json("context", "-d", "copy", "Large returns?")["prompt"]
    assert all(text in prompt for text in ("broken", "orders(id)", "Drafted"))
    system.run("db", "remove", "copy").check()


@pytest.mark.parametrize("style", ["cards", "compact"])
def test_accepted_values_and_relationships_lead_retrieval(system, api, path, style):
    alter(path, "".join(f"CREATE TABLE log_{n} (a);" for n in range(30)))
    system.run("db", "refresh", "db").check()
    notes = {kind: [NOTES[kind]] for kind in ("relationships", "accepted_values")}
    api.post("/databases/db/import", notes).ok()
    options = [f"--option=style={style}", "--option=retrieval=always"]
    shown = system.json("context", "-d", "db", "How many were broken?", *options)
    assert set(shown["tables"][:2]) == {"returns", "orders"}
    assert "'late'" in shown["prompt"]
    assert re.search(r"sale.*orders", shown["prompt"])


def test_after_a_schema_change_the_misfits_are_listed(system, api, path):
    teach_all(api)
    assert "misfits" not in system.json("db", "refresh", "db")
    alter(path, "ALTER TABLE orders RENAME total TO amount; DROP TABLE returns;")
    misfits = system.json("db", "refresh", "db")["misfits"]
    assert {misfit["kind"] for misfit in misfits} == set(NOTES) - {"hints", "questions"}
    assert api.get("/databases/db/misfits").ok() == {"misfits": misfits}
    checks = [
        one for one in system.run("doctor", "--json").json["checks"] if "notes" in one["name"]
    ]
    assert len(checks) == len(misfits)
    system.run(*checks[0]["fix"].split("`")[1].split()[1:]).check()
    assert system.json("glossary", "list", "-d", "db") == {"glossary": []}


def test_what_reads_something_since_denied_reaches_no_model(system, api, model, path):
    teach_all(api)
    system.add_sqlite("sibling", "CREATE TABLE t (x)")
    assert BY_REGION in system.json("context", "-d", "sibling", "By region?")["prompt"]
    system.run("db", "set", "db", "--deny", "orders.total").check()
    for db, question in [("db", "By region?"), ("db", "Big orders?"), ("sibling", "By region?")]:
        api.ask(db, question=question, caption=False).ok()
    assert len(model.requests) >= 3
    assert not any(
        mark in sent.text
        for sent in model.requests
        for mark in (BY_REGION, "total > 6", "total > 0")
    )
    system.run("db", "remove", "sibling").check()


def test_the_same_question_runs_the_verified_query_with_no_model(system, api, model, path):
    system.run("example", "add", "-d", "db", "By region?", BY_REGION).check()
    system.run("example", "add", "-d", "db", "Returns?", "SELECT sale FROM returns").check()
    run = api.ask("db", question="by  REGION", mode="accurate").ok()
    assert (run["answer"]["verified"], run["answer"]["tables_used"]) == (True, ["orders"])
    assert run["answer"]["rows"] == [["north", 12], ["south", 7]]
    assert "verified query, no model" in system.run("ask", "-d", "db", "Returns?").check().stderr
    assert model.requests == []

    for change in ({"follow": run["id"]}, {"evidence": "Only north"}, {"options": {"examples": 0}}):
        assert "verified" not in api.ask("db", question="By region?", **change).ok()["answer"]
    alter(path, "ALTER TABLE orders RENAME total TO amount")
    answer = api.ask("db", question="By region?").ok()["answer"]
    assert (answer["rows"], "verified" in answer) == ([[1]], False)


@pytest.mark.parametrize("version", ["1.11", "1.12"])
def test_a_dbt_manifest_is_imported_once(system, shared_data, version):
    file = shared_data / f"dbt/manifest_{version}.json"
    db = f"dbt{version[-2:]}"
    system.add_sqlite(
        db,
        """CREATE TABLE customers (customer_id, customer_type);
        CREATE TABLE orders (order_id, customer_id, order_total, is_food_order)""",
    )
    system.run("glossary", "add", "-d", db, "Order Total", "Ours").check()
    first = system.json("db", "import", db, file)
    exported = system.json("db", "export", db)
    again = system.json("db", "import", db, file)
    assert again == {**first, "added": 0, "unchanged": first["added"]}
    assert system.json("db", "export", db) == exported
    assert {"stg_orders", "order total", "revenue"} <= {one["note"] for one in first["skipped"]}
    terms = {term["term"]: term for term in exported["glossary"]}
    assert terms["large orders"]["sql"] == "COUNT(CASE WHEN order_total >= 20 THEN 1 END)"
    assert terms["Order Total"]["meaning"] == "Ours"
    prompt = system.json("context", "-d", db, "Large orders by customer type?")["prompt"]
    assert all(text in prompt for text in ("returning", "customers(customer_id)", "total over 20"))

    manifest = json.loads(file.read_text())
    del manifest["metrics"]["metric.jaffle_shop.large_orders"]
    assert system.json("db", "import", db, "-", stdin=json.dumps(manifest))["removed"] == 1
    system.run("db", "remove", db).check()
