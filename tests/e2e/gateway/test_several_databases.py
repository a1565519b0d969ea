"""Questions and plans that read several databases."""

import json

import pytest
from gateway_api import Api
from playwright.sync_api import expect

from executor.querying import rows_of
from harness import browser

CRM = """
CREATE TABLE orders (region text, total int, card text);
INSERT INTO orders VALUES ('north', 5, 'c'), ('north', 7, 'c'), ('south', 7, 'c');
CREATE TABLE notes (body text);
"""
TARGETS = """
CREATE TABLE goals (region text, goal int, bonus int);
INSERT INTO goals VALUES ('north', 10, 1), ('south', 9, 2);
CREATE TABLE notes (body text);
"""
SOLD = "SELECT region, sum(total) AS sold FROM orders GROUP BY region"
QUESTION = "Which regions missed their goal?"


def reply(other="targets", goals="SELECT region, goal FROM goals"):
    code = f"result = crm_df.merge({other}_df).query('sold < goal')"
    return f"```sql crm\n{SOLD}\n```\n```sql {other}\n{goals}\n```\n```python\n{code}\n```"


def plan(other="targets", goals="SELECT region, goal FROM goals"):
    joining = {"inputs": ["a", "b"], "outputs": ["r"], "code": "r = a.merge(b)"}
    blocks = [
        {"type": "sql", "id": "q1", "sql": SOLD, "output_var": "a"},
        {"type": "sql", "id": "q2", "db": other, "sql": goals, "output_var": "b"},
        {"type": "sandbox", "id": "a1", **joining},
    ]
    return {"version": "1", "blocks": blocks}


@pytest.fixture(scope="module")
def system_options():
    return {"http": True, "sandboxes": 1}


@pytest.fixture(scope="module", autouse=True)
def databases(system, postgres):
    system.add_sqlite("crm", CRM, "--deny", "orders.card")
    system.add("targets", postgres.url(postgres.create_database(TARGETS)), "--deny", "goals.bonus")
    system.add_sqlite("private", TARGETS, "--privacy", "schema")


def ask(system, other="targets", *flags, **options):
    return system.json("ask", "-d", "crm", "-d", other, QUESTION, *flags, **options)


def test_a_question_joins_two_kinds_of_database(system, model):
    model.script(reply())
    run = ask(system, "targets", "--no-caption")
    assert rows_of(run) == [["south", 7, 9]]
    assert run["also"] == ["targets"]
    assert [step.get("db") for step in run["steps"]] == ["crm", "targets", None]
    assert run["answer"]["tables_used"] == ["crm.orders", "targets.goals"]
    prompt = model.requests[0].text
    assert all(word in prompt for word in ["SQLite:", "PostgreSQL:", "targets_df", "'north'"])
    assert not any(word in prompt for word in ["card", "bonus"])

    audit = system.json("audit", "--event", "query")["entries"]
    assert sorted(each["db"] for each in audit if each["run"] == run["id"]) == ["crm", "targets"]
    assert run["id"] in system.run("runs", "-d", "targets", "--json").stdout
    assert "On targets:" in system.run("replay", run["id"]).check().stdout
    system.run("saved", "add", "missed", "--from-run", run["id"]).check()
    assert rows_of(system.json("saved", "run", "missed")) == [["south", 7, 9]]
    assert "several" in system.run("example", "add", "--from-run", run["id"]).stderr


def test_each_block_is_checked_by_its_own_source_before_any_runs(system):
    api = Api(system.url, system.owner_key)
    assert len(rows_of(api.post("/ask", {"db": "crm", "plan": plan()}).ok())) == 2
    run = system.json("run", "-d", "crm", "-", stdin=plan(goals="SELECT bonus FROM goals"))
    assert run["error"]["kind"] == "invalid_sql"
    assert [step["state"] for step in run["steps"]] == ["skipped", "failed", "skipped"]
    for request, status in [
        ({"plan": plan("absent")}, 404),
        ({"question": QUESTION, "also": ["absent"]}, 404),
        ({"sql": "SELECT 1", "also": ["targets"]}, 400),
        ({"question": QUESTION, "also": list("abcd")}, 400),
    ]:
        assert api.post("/ask", {"db": "crm", **request}).status == status


def test_a_model_is_held_to_the_databases_that_were_asked(system, model):
    model.script([reply("private"), reply(goals="SELECT nope FROM goals"), reply()])
    run = ask(system, "targets", "--no-caption", "--option", "repairs=2")
    assert rows_of(run) == [["south", 7, 9]]
    assert "not one of the databases" in model.requests[1].text
    assert "```sql targets\nSELECT nope" in model.requests[2].text

    model.script(json.dumps(plan()))
    run = system.json("ask", "-d", "crm", QUESTION, "--option", "repairs=0")
    assert run["error"]["kind"] == "invalid_plan"


def test_a_query_with_no_label_goes_where_its_tables_are(system, model):
    model.script("SELECT sum(goal) FROM goals")
    assert rows_of(ask(system, "targets", "--no-caption")) == [[19]]
    model.script("SELECT count(*) FROM notes")
    assert "More than one" in ask(system, "targets", "--option", "repairs=0")["error"]["message"]


def test_the_strictest_privacy_governs_the_run_and_its_follow_ups(system, model):
    model.script(reply("private"))
    run = ask(system, "private")
    assert (rows_of(run), run["answer"]["caption"]) == ([["south", 7, 9]], None)
    later = system.json("ask", "--follow", run["id"], "And by how much?")
    assert later["also"] == ["private"]
    assert len(model.requests) == 2
    assert not any(word in asked.text for asked in model.requests for word in ["north", "south"])

    api = Api(system.url, system.owner_key)
    for name, arguments in [
        ("ask", {"question": QUESTION, "also": ["private"]}),
        ("ask", {"question": QUESTION, "follow": run["id"]}),
        ("run_plan", {"plan": plan("private")}),
    ]:
        params = {"name": name, "arguments": {"db": "crm", **arguments}}
        call = {"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": params}
        result = json.dumps(api.post("/mcp", call).ok())
        assert "the privacy of 'private'" in result
        assert "south" not in result


def test_grants_hold_on_each_database(system, model):
    system.add_sqlite("granted", TARGETS)
    system.run("grant", "add", "-d", "granted", "--group", "sales", "--deny", "goals.bonus").check()
    inside = system.json("key", "create", "in", "--group", "sales")["key"]
    outside = system.json("key", "create", "out")["key"]
    model.script(reply("granted"))
    assert ask(system, "granted", key=outside)["error"]["kind"] == "not_found"
    refused = system.json("run", "-d", "crm", "-", stdin=plan("granted"), key=outside)
    assert refused["error"]["kind"] == "not_found"

    run = ask(system, "granted", "--no-caption", key=inside)
    assert rows_of(run) == [["south", 7, 9]]
    assert "bonus" not in model.requests[0].text
    prying = plan("granted", "SELECT region, bonus FROM goals")
    assert system.json("run", "-d", "crm", "-", stdin=prying, key=inside)["state"] == "failed"
    system.run("grant", "remove", "-d", "granted", "--group", "sales").check()
    assert system.run("get", run["id"], key=inside).status != 0


def test_the_page_asks_about_several_and_keeps_an_edit_on_its_database(visit, model):
    page = visit()
    page.get_by_label("Database", exact=True).select_option("crm")
    page.get_by_label("Also use…").select_option("targets")
    model.script("```sql targets\nSELECT sum(goal) FROM goals\n```")
    expect(browser.ask(page, "What is the goal?")).to_contain_text("19")
    page.reload()
    expect(page.get_by_label("Other sources").locator(".tag")).to_have_text("targets")
    expect(page.get_by_role("button", name="Save as verified")).to_have_count(0)
    page.get_by_text("Show working").click()
    expect(page.locator(".block header")).to_contain_text("targets")
    page.get_by_label("Query q1").fill("SELECT 4000 + max(goal) FROM goals")
    page.get_by_role("button", name="Run").click()
    expect(page.locator(".turn").last).to_contain_text("4010")
    page.get_by_label("Start again without targets").click()
    expect(page.locator(".turn")).to_have_count(0)


def test_a_run_outlives_a_restart_but_not_one_of_its_databases(system):
    system.add_sqlite("passing", TARGETS)
    system.run("db", "pause", "passing").check()
    run = system.json("run", "-d", "crm", "-", "--detach", stdin=plan("passing"))
    system.run("restart").check()
    system.run("db", "resume", "passing").check()
    assert len(rows_of(system.json("wait", run["id"]))) == 2
    system.run("db", "remove", "passing").check()
    assert system.json("get", run["id"])["error"]["kind"] == "not_found"
