"""Grants on PostgreSQL, whose own policies pick each person's rows."""

import itertools
import re

import pytest
from gateway_api import Api
from marker_search import Search

from harness import ROOT

TABLES = """
CREATE TYPE stage AS ENUM ('open', 'won');
CREATE TABLE deals (id int PRIMARY KEY, region text, owner text, client text, stage stage,
                    amount int);
INSERT INTO deals VALUES (1, 'EMEA', 'ann', 'Adler', 'open', 10),
                         (2, 'APAC', 'ann', 'Falke', 'won', 20);
INSERT INTO deals SELECT n, 'zqx', 'zqx', 'Kranich zqx', 'won', n FROM generate_series(3, 7713) n;
INSERT INTO deals VALUES (0, '', 'nobody', 'zqx blank', 'won', 1);
CREATE TABLE products (name text);
INSERT INTO products VALUES ('Anvil');
"""
MORE = """
CREATE VIEW clients WITH (security_invoker) AS SELECT DISTINCT client FROM deals;
CREATE TABLE shops (country text, name text);
INSERT INTO shops VALUES ('fr', 'Paris'), ('zqx', 'Kranich zqx');
ALTER TABLE shops ENABLE ROW LEVEL SECURITY;
CREATE POLICY french ON shops TO sales USING (country = 'fr');
CREATE POLICY every ON shops TO askq USING (current_user = 'askq');
CREATE TABLE pay (amount text);
INSERT INTO pay VALUES ('zqx');
CREATE TABLE staff (name text, secret_pay text);
CREATE TABLE old_staff () INHERITS (staff);
INSERT INTO old_staff VALUES ('Bo', 'zqx');
CREATE FUNCTION become(text) RETURNS text STABLE LANGUAGE sql
  AS $$ SELECT set_config('askq_attribute.region', $1, true) $$;
CREATE ROLE support; GRANT support TO askq; CREATE ROLE stranger;
GRANT SELECT ON ALL TABLES IN SCHEMA public TO askq;
GRANT SELECT ON clients, shops TO sales;
GRANT SELECT ON products TO support;
ANALYZE;
"""
CLIENTS = "SELECT client FROM deals ORDER BY id"
_numbers = itertools.count(1)


@pytest.fixture(scope="module")
def system_options():
    return {"http": True, "env": {"ASKQ_EXECUTOR_SLOTS": 1, "ASKQ_REQUESTS_PER_MINUTE": 0}}


@pytest.fixture(scope="module")
def database(postgres):
    """Its policy is the manual's. A cluster's roles are shared, so they get names of their own."""
    page = (ROOT / "docs/access.md").read_text()
    policy = re.search(r"```sql\n(.*?)```", page, re.DOTALL).group(1)
    script = f"CREATE ROLE askq; {TABLES} {policy} {MORE}"
    return postgres.create_database(re.sub(r"\b(askq|sales|support)\b(?!\.)", r"rls_\1", script))


@pytest.fixture(scope="module")
def owner(system, postgres, database):
    url = postgres.url(database, "rls_askq")
    system.add("crm", url, "--function", "set_config", "--function", "query_to_xml")
    system.run("grant", "add", "-d", "crm", "--group", "sales", "--role", "rls_sales").check()
    return Api(system.url, system.owner_key)


@pytest.fixture
def member(owner):
    def make(*groups, user="eve", **attributes):
        key = {
            "name": f"k{next(_numbers)}",
            "user": user,
            "groups": groups,
            "attributes": attributes,
        }
        return owner.using(owner.post("/keys", key).ok()["key"])

    return make


def rows_of(api, sql, db="crm", **options):
    run = api.post("/ask", {"db": db, "sql": sql}, **options).json
    assert run.get("state") == "success", run["error"]
    return run["answer"]["rows"]


def test_the_policy_picks_each_persons_rows_on_one_connection(owner, model, member):
    settings = "SELECT current_user, current_setting('askq.user'),"
    settings += " current_setting('askq_attribute.region', true)"
    emea, nowhere, ann = (
        member("sales", region="EMEA"),
        member("sales"),
        member("sales", user="ann"),
    )
    assert rows_of(emea, CLIENTS) == [["Adler"]]
    assert rows_of(nowhere, settings) == [["rls_sales", "eve", None]]
    model.script(["SELECT count(*) FROM deals", "SELECT id FROM deals WHERE id < 0"])
    question = {"question": "How many deals?", "caption": False, "options": {"repairs": 0}}
    nothing = nowhere.ask("crm", **question).ok()
    assert (nothing["answer"]["rows"], nothing["warnings"][0]["cause"]) == ([[0]], "row_security")
    assert [each["kind"] for each in emea.ask("crm", **question).ok()["warnings"]] == [
        "empty_result"
    ]
    assert rows_of(ann, CLIENTS) == [["Adler"], ["Falke"]]
    odd = "x'; RESET ROLE; --\\ é"
    assert rows_of(member("sales", region=odd), settings) == [["rls_sales", "eve", odd]]
    assert rows_of(owner, "SELECT current_user, count(*) FROM deals") == [["rls_askq", 7714]]
    acting = {"X-Askq-As": '{"groups": ["sales"], "attributes": {"region": "APAC"}}'}
    assert rows_of(owner, CLIENTS, headers=acting) == [["Falke"]]


def test_no_output_shows_another_persons_rows(owner, model, member):
    examples = [
        {"question": "Kranich's deals?", "sql": "SELECT * FROM deals WHERE client = 'Kranich zqx'"},
        {
            "question": "Won deals?",
            "sql": "SELECT count(*) AS counted FROM deals WHERE stage = 'won'",
        },
    ]
    owner.post("/databases/crm/import", {"examples": examples}).ok()
    elsewhere = member("sales", region="zqx").ask("crm", sql=CLIENTS, row_cap=1).ok()
    search = Search(member("sales", region="EMEA"), model, "crm")
    refused = [
        "SELECT set_config('role', 'none', true), client FROM deals",
        "SELECT set_config('askq_attribute.region', '', true), client FROM deals",
        "SELECT query_to_xml('SELECT 1', true, true, '')",
        "SELECT become(''), client FROM deals",
        "SET ROLE rls_askq",
        "SELECT * FROM pay",
        "SELECT most_common_vals::text FROM pg_stats",
        "SELECT reltuples FROM pg_class",
        "SELECT query FROM pg_stat_activity",
        "SELECT pg_stat_get_live_tuples('deals'::regclass)",
        "SELECT client::int FROM deals",
    ]
    for sql in refused:
        assert search.run(sql=sql)["state"] == "failed", sql
    assert search.run(sql="SELECT * FROM clients")["answer"]["rows"] == [["Adler"]]
    question = "Which deals and shops has Kranich won?"
    probes = {"probe": ["SELECT DISTINCT region FROM deals", "SELECT * FROM shops"]}
    guess = "SELECT amount FROM deals WHERE client = 'kranich'"
    asked = search.ask(question, [probes, guess], options={"probes": 1})
    search.ask("And then?", CLIENTS, follow=elsewhere["id"])
    search.every_route(["crm", asked["id"], elsewhere["id"]], question)

    shown = search.finish()
    assert all(kept in shown for kept in ("Anvil", "Paris", "AS counted"))
    tables = {table["name"]: table for table in search.api.get("/databases/crm").ok()["tables"]}
    counts = {name: table["row_count"] for name, table in tables.items()}
    assert counts == {"clients": None, "deals": None, "products": 1, "shops": 1}


def test_two_roles_are_never_mixed_or_chosen_between(system, owner, member):
    def add(role):
        return owner.post("/databases/crm/grants", {"group": "support", "role": role})

    assert "does not exist" in add("absent").message
    assert "permission denied" in add("stranger").message
    assert "not the name of a role" in add("none").message
    add("rls_support").ok()
    both = member("sales", "support", region="EMEA")
    assert "different database roles" in both.ask("crm", sql="SELECT 1").message
    assert [each["name"] for each in both.get("/databases").ok()["databases"]] == ["crm"]
    run = system.json("sql", "-d", "crm", "--as", "sales", CLIENTS, key=both.key)
    assert run["answer"]["rows"] == both.get("/runs/last").ok()["answer"]["rows"] == [["Adler"]]


def test_two_denials_in_a_family_of_tables_do_not_cancel(owner, member):
    for group, table in ("new", "staff"), ("old", "old_staff"):
        owner.post("/databases/crm/grants", {"group": group, "deny": [f"{table}.secret_pay"]}).ok()
    both = member("new", "old")
    assert rows_of(both, "SELECT name FROM staff") == [["Bo"]]
    for table in "staff", "old_staff":
        assert both.ask("crm", sql=f"SELECT secret_pay FROM {table}").json["state"] == "failed"


def test_an_open_source_tells_the_database_who_asks_too(system, postgres, database, owner, member):
    postgres.set_password("rls_sales", "own-login")
    added = system.json("db", "add", "direct", postgres.url(database, "rls_sales"))
    assert added["warnings"] == []
    run = member(region="EMEA").ask("direct", sql=CLIENTS).ok()
    assert (run["answer"]["rows"], run["warnings"]) == ([["Adler"]], [])
    assert member(region="APAC").get(f"/runs/{run['id']}").status == 404

    system.add("unbound", postgres.url(database), "--allow", "deals")
    warnings = owner.post("/databases/unbound/grants", {"group": "sales"}).ok()["warnings"]
    assert "every row of deals" in warnings[0]["message"]
    for name in "direct", "unbound":
        owner.delete(f"/databases/{name}").ok()


def test_a_model_that_was_told_of_a_persons_rows_makes_the_run_theirs(
    system, postgres, database, model, member
):
    """The login passes by the policy, so only the grant's catalog knows that rows differ."""
    system.add("unbound", postgres.url(database), "--allow", "deals")
    system.run("grant", "add", "-d", "unbound", "--group", "sales", "--role", "rls_sales").check()
    system.add_sqlite("plain", "CREATE TABLE t (n int)")
    emea, apac = member("sales", region="EMEA"), member("sales", user="bo", region="APAC")
    model.script([f"```sql unbound\n{CLIENTS}\n```", "```sql plain\nSELECT 'Adler'\n```"])
    first = emea.ask("plain", question="Which clients?", also=["unbound"], caption=False).ok()
    assert first["answer"]["rows"] == [["Adler"]]
    second = emea.ask("plain", question="The first?", follow=first["id"], caption=False).ok()
    assert second["answer"]["rows"] == [["Adler"]]
    emea.post("/shares", {"run": second["id"]}).ok()
    assert apac.get(f"/runs/{second['id']}").refusal == (404, "not_found")
