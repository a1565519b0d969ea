"""Grants on a SQLite source, and the groups, attributes and expiry of keys."""

import itertools
import json
import sqlite3
import threading
from contextlib import closing

import pytest
from gateway_api import Api
from gateway_teams import redis_contents
from marker_search import MARK, Search

from harness import wait_until

FIRM = """
CREATE TABLE clients (id INTEGER PRIMARY KEY, name TEXT, remark TEXT, profile TEXT);
INSERT INTO clients VALUES (1, 'Adler', 'Kranich zqx owes', '{"tier": "zqx gold"}'),
                           (2, 'Falke', 'zqx late', '{"tier": "zqx tin"}');
CREATE TABLE orders (id INTEGER PRIMARY KEY, client_id REFERENCES clients, total INTEGER);
INSERT INTO orders VALUES (1, 1, 5), (2, 2, 7);
CREATE TABLE payroll (person TEXT, pay INTEGER, grade TEXT CHECK (grade IN ('zqx a', 'zqx b')));
INSERT INTO payroll VALUES ('Kranich zqx', 100, 'zqx a');
CREATE TABLE zqx_plans (order_id REFERENCES orders, zqx_column TEXT);
CREATE VIEW remarks AS SELECT id, remark AS said FROM clients WHERE remark <> 'zqx none';
"""
SALES = {"allow": ["clients", "orders", "remarks"], "deny": ["clients.remark", "clients.profile"]}
NOTES = {
    "hints": [{"text": "Totals are in euros."}, {"text": "Pay is zqx.", "table": "payroll"}],
    "glossary": [
        {"term": "big order", "meaning": "over six", "table": "orders", "sql": "total > 6"},
        {"term": "debtor", "meaning": "zqx", "table": "clients", "sql": "remark LIKE '%zqx%'"},
    ],
    "examples": [
        {"question": "How many orders?", "sql": "SELECT count(*) AS counted FROM orders"},
        {"question": "What does Kranich owe?", "sql": "SELECT pay, 'zqx' FROM payroll"},
    ],
    "filters": [{"table": "clients", "condition": "remark <> 'zqx gone'"}],
    "owner_descriptions": [
        {"table": "clients", "column": "name", "text": "As on the invoice"},
        {"table": "clients", "column": "remark", "text": "Such as zqx"},
    ],
    "accepted_values": [{"table": "payroll", "column": "person", "values": ["zqx"]}],
    "relationships": [
        {"table": "zqx_plans", "columns": ["order_id"], "parent": "clients", "references": ["id"]}
    ],
}
_numbers = itertools.count(1)


@pytest.fixture(scope="module")
def system_options():
    return {"http": True, "env": {"ASKQ_LLM_CACHE": "on", "ASKQ_REQUESTS_PER_MINUTE": 0}}


@pytest.fixture(scope="module")
def owner(system):
    return Api(system.url, system.owner_key)


@pytest.fixture(scope="module")
def firm_file(system):
    path = system.folder / "firm.sqlite"
    with closing(sqlite3.connect(path)) as database:
        database.executescript(FIRM)
    return path


@pytest.fixture
def db(owner, firm_file):
    name = f"firm{next(_numbers)}"
    owner.post("/databases", {"name": name, "target": str(firm_file)}).ok()
    yield name
    owner.delete(f"/databases/{name}")


@pytest.fixture
def member(owner):
    def make(*groups, **fields):
        key = {"name": f"person{next(_numbers)}", "groups": groups, **fields}
        return owner.using(owner.post("/keys", key).ok()["key"])

    return make


def grant(owner, db, group, **terms):
    return owner.post(f"/databases/{db}/grants", {"group": group, **terms})


def tables_of(api, db, **options):
    schema = api.get(f"/databases/{db}", **options).ok()
    return {
        table["name"]: [each["name"] for each in table["columns"]] for table in schema["tables"]
    }


def rows_of(api, db, sql):
    """None when the query is refused."""
    return (api.ask(db, sql=sql).json.get("answer") or {}).get("rows")


def test_no_output_shows_what_a_grant_hides(owner, model, member, db, firm_file):
    owner.post("/databases", {"name": "zqx_other", "target": str(firm_file)}).ok()
    for name in db, "zqx_other":
        owner.post(f"/databases/{name}/import", NOTES).ok()
    grant(owner, "zqx_other", "board").ok()
    person = member("sales")
    model.script("SELECT remark FROM clients")
    question = "Which clients are debtors, as Kranich is, and what is their pay and tier?"
    earlier = person.ask(db, question=question, caption=False, idempotency_key="once").ok()
    assert MARK in json.dumps(earlier["answer"]) and MARK in model.requests[0].text
    grant(owner, db, "sales", **SALES).ok()
    model.reset()

    search = Search(person, model, db)
    assert search.call("GET", earlier["answer"]["csv_url"]).refusal == (401, "unauthorized")
    search.run(question=question, caption=False, idempotency_key="once")
    search.run(question="And then?", follow=earlier["id"])
    tries = ["SELECT remark FROM clients", "SELECT * FROM clients", "SELECT * FROM payroll"]
    tries += ["SELECT said FROM remarks", "SELECT sql FROM sqlite_master", "SELECT * FROM payrol"]
    tries += ["SELECT remarc FROM clients", "SELECT name FROM pragma_table_list"]
    for sql in tries:
        assert search.run(sql=sql)["state"] == "failed", sql
        assert search.tool("query", db=db, sql=sql)["isError"]
    search.ask(question, [{"probe": tries[:3]}, *tries[5:7]], options={"probes": 1, "repairs": 1})
    search.ask("What does Kranich owe?", "SELECT name FROM clients WHERE name = 'Kranich'")
    own = search.ask(question, "SELECT name FROM clients", options={"style": "compact"})
    search.ask("And Kranich?", "SELECT 1", follow=own["id"])
    search.every_route([db, earlier["id"], own["id"], "last"], question)

    shown = search.finish()
    for kept in "Adler", "Totals are in euros.", "big order", "AS counted", "As on the invoice":
        assert kept in shown
    owner.delete("/databases/zqx_other").ok()


def test_no_output_shows_what_a_grant_hides_in_files(owner, model, member, tmp_path):
    (tmp_path / "clients.csv").write_text("name,zqx_remark\nAdler,zqx owes\nFalke,zqx late\n")
    (tmp_path / "payroll_zqx.csv").write_text("person,pay\nKranich zqx,100\n")
    owner.post("/databases", {"name": "sheets", "target": str(tmp_path)}).ok()
    grant(owner, "sheets", "sales", allow=["clients.name"]).ok()
    search = Search(member("sales"), model, "sheets")
    wide = ["*", "clients", "COLUMNS('.*')", "to_json(clients)", "clients.*"]
    for columns in wide:
        assert search.run(sql=f"SELECT {columns} FROM clients")["state"] == "success", columns
    tries = ["SELECT _remark FROM clients", "SELECT #2 FROM clients", "FROM payroll_"]
    tries += ["FROM duckdb_views", "FROM information_schema.columns", "SUMMARIZE clients"]
    tries += [f"FROM '{tmp_path}/clients.csv'", "SELECT clients['remark'] FROM clients"]
    tries += ["SELECT b FROM clients AS c(a, b)", "SELECT NULL::payroll_"]
    tries += ["FROM duckdb_tables()", "SELECT name::int FROM clients"]
    for sql in tries:
        assert search.run(sql=sql)["state"] == "failed", sql
    search.ask("What does Kranich owe?", [tries[0], "FROM clients"], options={"repairs": 1})
    search.every_route(["sheets", "last"], "What does Kranich owe?")
    assert "Adler" in search.finish()
    owner.delete("/databases/sheets").ok()


def test_a_source_closes_with_its_first_grant_and_opens_only_when_told(system, member, db):
    inside, outside = member("/emea/Sales Team"), member("others")
    count = "SELECT count(*) FROM orders"
    assert rows_of(outside, db, count) == [[2]]
    group = ["-d", db, "--group", "/emea/Sales Team"]
    added = system.run("grant", "add", *group, "--allow", "orders", "--deny", "nothing").check()
    assert "may read 1 table of" in added.stdout and "only to admins" in added.stdout
    assert "'nothing' matches nothing" in added.stderr
    assert "/emea/Sales Team  orders" in system.run("grant", "list").stdout
    assert rows_of(inside, db, count) == [[2]]
    refused = outside.ask(db, sql=count)
    assert refused.refusal == (404, "not_found") and "ask an admin for a grant" in refused.message
    assert outside.get("/databases").ok()["databases"] == []

    assert "Only admins" in system.run("grant", "remove", *group).check().stdout
    assert system.json("grant", "list", "-d", db) == {"grants": [], "open": [], "closed": [db]}
    assert rows_of(inside, db, count) is rows_of(outside, db, count) is None
    assert inside.get("/runs").ok()["runs"] == []
    assert system.json("sql", "-d", db, count)["answer"]["rows"] == [[2]]
    system.run("grant", "open", "-d", db).check()
    assert rows_of(outside, db, count) == [[2]]


def test_grants_add_up_within_the_sources_own_lists(owner, member, db):
    grant(owner, db, "sales", **SALES).ok()
    grant(owner, db, "hr", allow=["payroll", "clients.remark"], deny=["payroll.grade"]).ok()
    both = member("sales", "hr")
    join = (
        "SELECT total, pay, said FROM orders, payroll, remarks WHERE total = 7 AND remarks.id = 2"
    )
    assert rows_of(both, db, join) == [[7, 100, "zqx late"]]
    assert tables_of(both, db)["clients"] == ["id", "name", "remark"]
    assert rows_of(both, db, "SELECT grade FROM payroll") is None

    owner.patch(f"/databases/{db}", {"options": {"deny": ["payroll.pay"]}}).ok()
    assert rows_of(both, db, join) is None
    assert tables_of(both, db)["payroll"] == ["person"]
    hint = {"text": "Added later."}
    owner.post(f"/databases/{db}/notes/hints", hint).ok()
    assert "Added later." in both.get(f"/databases/{db}/notes/hints").body.decode()


@pytest.mark.parametrize(
    ("terms", "reason"),
    [
        ({"role": "sales"}, "only PostgreSQL"),
        ({"deny": ["a.b.c.d"]}, "is not TABLE"),
        ({"deny": "payroll"}, "deny"),
        ({"denny": ["payroll"]}, "unknown field"),
        ({"group": " "}, "a group's name"),
    ],
)
def test_a_grant_that_cannot_be_enforced_is_refused(owner, db, terms, reason):
    refused = owner.post(f"/databases/{db}/grants", {"group": "sales", **terms})
    assert refused.refusal == (400, "invalid_request") and reason in refused.message
    assert owner.get(f"/databases/{db}/grants").ok()["open"] == [db]


def test_a_grant_is_replaced_only_on_request(owner, member, db):
    grant(owner, db, "a/b", deny=["payroll"]).ok()
    assert "--replace" in grant(owner, db, "a/b", deny=["orders"]).message
    grant(owner, db, "a/b", allow=["orders"], replace=True).ok()
    assert list(tables_of(member("a/b"), db)) == ["orders"]
    owner.delete(f"/databases/{db}/grants/a%2Fb").ok()
    assert owner.patch(f"/databases/{db}", {"options": {"grants": {}}}).status == 400


def test_a_removed_grant_stops_the_runs_that_wait_or_work(owner, model, member, db):
    for group in "sales", "hr":
        grant(owner, db, group, deny=[f"{group}*"]).ok()
    person, other = member("sales"), member("hr")
    model.script("SELECT person FROM payroll", hold=threading.Event())
    planning = person.post("/runs", {"db": db, "question": "Who is paid?"}).ok()["id"]
    wait_until(lambda: model.in_flight == 1)
    owner.post(f"/databases/{db}/pause").ok()
    request = {"db": db, "sql": "SELECT person FROM payroll"}
    queued, kept = (api.post("/runs", request).ok()["id"] for api in (person, other))

    owner.delete(f"/databases/{db}/grants/sales").ok()
    owner.post(f"/databases/{db}/resume").ok()
    for run in planning, queued:
        ended = owner.get(f"/runs/{run}").ok()
        assert (ended["state"], ended["error"]["kind"]) == ("failed", "unauthorized")
    assert "no longer has the access" in person.get(f"/runs/{queued}").ok()["error"]["message"]
    assert person.get(f"/runs/{planning}").refusal == (404, "not_found")
    assert list(other.events(kept))[-1][1]["state"] == "success"


def test_a_run_in_the_queue_gets_the_sources_new_lists(owner, model, member, db):
    grant(owner, db, "hr", allow=["payroll"]).ok()
    person, release = member("hr"), threading.Event()
    model.script("SELECT person FROM payroll", hold=release)
    request = {"db": db, "question": "Who?", "options": {"repairs": 0}}
    run = person.post("/runs", request).ok()["id"]
    wait_until(lambda: model.in_flight == 1)
    owner.patch(f"/databases/{db}", {"options": {"deny": ["*.person"]}}).ok()
    release.set()
    assert list(person.events(run))[-1][1]["error"]["kind"] == "invalid_sql"


def test_grants_outlast_a_restart_and_go_with_their_source(system, owner, member, db):
    grant(owner, db, "sales", **SALES).ok()
    person = member("sales")
    system.run("restart", "broker").check()
    assert rows_of(person, db, "SELECT name FROM clients WHERE id = 1") == [["Adler"]]
    assert rows_of(person, db, "SELECT remark FROM clients") is None
    assert b"narrowed:" in redis_contents(system)
    owner.delete(f"/databases/{db}").ok()
    stored = redis_contents(system)
    assert not any(name in stored for name in (b"narrowed:", b"grants:", b"documents/"))


def test_an_admin_may_view_as_any_group_and_a_member_as_their_own(system, owner, member, db):
    grant(owner, db, "sales", allow=["orders"]).ok()
    grant(owner, db, "hr", allow=["payroll"]).ok()

    def acting(**fields):
        return {"headers": {"X-Askq-As": json.dumps(fields)}}

    assert list(tables_of(owner, db, **acting(groups=["sales"]))) == ["orders"]
    assert owner.get("/databases", **acting(groups=[])).ok()["databases"] == []
    assert "while acting as a group" in owner.get("/keys", **acting(groups=["sales"])).message
    assert "workers" not in owner.get("/status", **acting(groups=["sales"])).ok()
    assert (
        system.json("sql", "-d", db, "--as", "sales", "SELECT * FROM payroll")["state"] == "failed"
    )
    both = member("sales", "hr")
    assert list(tables_of(both, db, **acting(groups=["hr"]))) == ["payroll"]
    for wanted in {"groups": ["board"]}, {"groups": ["hr"], "attributes": {"region": "x"}}:
        assert both.get(f"/databases/{db}", **acting(**wanted)).refusal == (401, "unauthorized")
    for header in '{"group": "hr"}', "hr", '{"groups": "hr"}':
        assert owner.get("/grants", headers={"X-Askq-As": header}).status == 400


def test_a_refusal_names_the_missing_right(member, db):
    person = member(user="ann")
    for method, url, body, right in [
        ("GET", "/grants", None, "admin"),
        ("POST", f"/databases/{db}/grants", {"group": "mine"}, "admin"),
        ("POST", f"/databases/{db}/open", None, "admin"),
        ("GET", "/tenants", None, "owner"),
    ]:
        refused = person.call(method, url, body)
        assert refused.status == 401 and f"ann lacks the right {right}" in refused.message


def test_a_key_has_groups_attributes_an_end_and_a_last_use(system, owner):
    def listed(name):
        return next(key for key in system.json("key", "list")["keys"] if key["name"] == name)

    flags = ["--group", "a", "--group", "b", "--attribute", "region=x=y", "--expires", "30d"]
    key = system.json("key", "create", "bea", *flags)["key"]
    before = listed("bea")
    assert before["last_used_at"] is None and before["expires_at"] > before["created_at"]
    me = owner.using(key).get("/me").ok()
    assert (me["groups"], me["attributes"]) == (["a", "b"], {"region": "x=y"})
    assert listed("bea")["last_used_at"] >= before["created_at"]

    brief = owner.using(owner.post("/keys", {"name": "brief", "expires": "0.001s"}).ok()["key"])
    wait_until(lambda: listed("brief")["expired"])
    assert "expired at" in brief.get("/me").message
    wrong = [{"expires": 0}, {"expires": "soon"}, {"expires": 1e300}, {"groups": "a"}]
    wrong += [{"attributes": {"Region": "x"}}, {"attributes": {"a": 1}}, {"groups": ["a\0b"]}]
    for fields in wrong:
        assert owner.post("/keys", {"name": "wrong", **fields}).status == 400, fields


def test_the_model_is_told_who_asks_where_that_can_matter(owner, model, member, db):
    def prompt(api, question):
        return api.post(f"/databases/{db}/context", {"question": question}).ok()["prompt"]

    assert 'the user "cy"' in prompt(member(user="cy"), "How large are my orders?")
    assert "person asking" not in prompt(member(user="cy"), "How large are the orders?")
    assert "person asking" not in prompt(owner, "How large are my orders?")
    member(user="di", attributes={"region": "EMEA"}).ask(db, question="Totals?", caption=False)
    assert 'the user "di", with region "EMEA"' in model.requests[0].text


def test_personal_data_stays_out_of_samples_until_it_is_allowed(system, owner):
    rows = [
        (
            f"zqx{n}@example.org",
            f"415555{n:04}",
            f"Call +44 20 7946 {n:04}" if n % 9 == 0 else "new",
        )
        + (json.dumps({"plan": "basic", "owner": {"ssn": f"219-09-{n:04}"}}), f"{n}th Street")
        for n in range(1, 40)
    ]
    path = system.folder / "people.sqlite"
    with closing(sqlite3.connect(path)) as database, database:
        database.execute(
            "CREATE TABLE people (login TEXT, phone TEXT, note TEXT, more TEXT, street)"
        )
        database.executemany("INSERT INTO people VALUES (?, ?, ?, ?, ?)", rows)
    listed = system.run("db", "add", "people", path).check().stderr
    columns = (
        "people.login (email), people.phone (phone), people.note (phone), people.more (identity)"
    )
    assert f"{columns}. " in " ".join(listed.split())

    def shown():
        question = {"question": "Who is zqx7, with the number 4155550007?"}
        context = owner.post("/databases/people/context", question).ok()["prompt"]
        return owner.get("/databases/people").body.decode() + context

    withheld = shown()
    assert not any(part in withheld for part in ("@example", "4155550001", "7946", "219-09"))
    assert all(part in withheld for part in ('"new"', "basic", "th Street"))
    system.run("db", "set", "people", "--personal", "people.login").check()
    assert "@example" in shown() and "7946" not in shown()
    system.run("db", "remove", "people").check()
