"""Parameters and saved questions, through the command, HTTP and MCP."""

import sqlite3
from contextlib import closing
from datetime import date

import pytest
from gateway_api import Api
from gateway_teams import Team, redis_contents

from harness import wait_until

SALES = """
CREATE TABLE sales (id INTEGER PRIMARY KEY, region TEXT, day DATE, amount NUMERIC(12, 2), pin TEXT);
INSERT INTO sales VALUES (1, 'north', '2024-01-05', 0.1, 'a'),
    (2, 'o''hare', '2024-02-01', 19.99, 'b'), (3, 'south', '2024-03-09', 7, 'c');
"""


@pytest.fixture(scope="module")
def system_options():
    return {"http": True}


@pytest.fixture(scope="module")
def api(system, postgres):
    system.add_sqlite("sqlite", SALES, "--deny", "sales.pin")
    system.add("postgres", postgres.url(postgres.create_database(SALES)), "--deny", "sales.pin")
    return Api(system.url, system.owner_key)


BOUND = [
    ("region = :r", {"r": "o'hare"}, [2]),
    ("region = :r", {"r": "' OR 1=1 --"}, []),
    ("region = :r", {"r": "north'; DROP TABLE sales; --"}, []),
    ("amount = :a", {"a": 19.99}, [2]),
    ("amount * 2 > :a AND id <> :a", {"a": 2}, [3]),
    ("id < :big", {"big": 2**40}, [1, 2, 3]),
    ("day >= :d", {"d": "2024-02-01"}, [2, 3]),
    ("day < :d", {"d": {"date": "2024-02-01"}}, [1]),
    ("region NOT IN (:all)", {"all": ["north", "south"]}, [2]),
    ("(:r IS NULL OR region = :r)", {"r": None}, [1, 2, 3]),
    ("(:r IS NULL OR region = :r)", {"r": "south"}, [3]),
    ("(id = 1) = :first AND region <> ':x'", {"first": False}, [2, 3]),
]


@pytest.mark.parametrize("db", ["sqlite", "postgres"])
def test_values_are_bound_and_never_read_as_sql(system, api, db):
    requests = [
        {"db": db, "sql": f"SELECT id FROM sales WHERE {condition} ORDER BY id", "params": params}
        for condition, params, _ in BOUND
    ]
    for run, (_, params, ids) in zip(system.batch(requests), BOUND, strict=True):
        assert run["error"] is None
        assert ([row[0] for row in run["answer"]["rows"]], run["params"]) == (ids, params)
    assert {"r": "o'hare"} in [line.get("params") for line in system.json("audit")["entries"]]


@pytest.mark.parametrize("db", ["sqlite", "postgres"])
def test_the_guard_still_decides_and_points_into_the_query_as_written(api, db):
    def error(sql, **params):
        return api.ask(db, sql=sql, **({"params": params} if params else {})).json["error"]

    assert error("DELETE FROM sales WHERE id = :n", n=1)["kind"] == "invalid_sql"
    assert error("SELECT id FROM sales WHERE pin = :p", p="a")["kind"] == "invalid_sql"
    assert error("SELECT :n")["kind"] == error("SELECT $1")["kind"] == "invalid_sql"
    assert "no query uses the parameter m" in error("SELECT :n", n=1, m=2)["message"]
    assert "1 to 1000 values" in error("SELECT 1 WHERE 1 IN (:n)", n=[])["message"]
    sql = "SELECT id FROM sales WHERE id IN (:ids) AND nope = 1"
    wrong = error(sql, ids=list(range(50)))
    assert wrong["offset"] == sql.index("nope")
    assert wrong["message"].endswith(f"(line 1, column {sql.index('nope') + 1})")


def test_a_run_with_values_is_replayed_and_saved_with_them(system, api):
    sql = "SELECT region FROM sales WHERE id = :id"
    first = system.json("sql", "-d", "postgres", sql, "--set", "id=1")
    assert system.json("replay", first["id"])["answer"]["rows"] == [["north"]]
    system.run("saved", "add", "region", "--from-run", first["id"]).check()
    assert system.json("saved", "run", "region")["answer"]["rows"] == [["north"]]
    assert system.json("saved", "run", "region", "--set", "id=3")["answer"]["rows"] == [["south"]]


def test_a_follow_up_is_told_the_values(api, model):
    first = api.ask("sqlite", sql="SELECT id FROM sales WHERE day > :d", params={"d": "2024-01-17"})
    model.script("SELECT 1")
    api.ask("sqlite", question="And how many?", follow=first.ok()["id"], caption=False).ok()
    assert '{"d": "2024-01-17"}' in model.requests[0].text


def test_a_query_with_parameters_is_still_doubted(api):
    sql = "SELECT sum(id) / count(*) FROM sales WHERE region IN :all AND id > :n"
    run = api.ask("postgres", sql=sql, params={"all": ["north", "o'hare"], "n": 0})
    assert [warning.get("cause") for warning in run.ok()["warnings"]] == ["integer_division"]


def test_a_models_plan_is_saved_and_runs_with_no_model(system, api, model):
    model.script("SELECT count(*) AS n FROM sales")
    system.run("ask", "-d", "sqlite", "How many sales?", "--no-caption").check()
    system.run("saved", "add", "how-many", "--from-run", "last").check()
    run = system.json("saved", "run", "how-many")
    assert (run["answer"]["rows"], run["description"]) == ([[3]], "How many sales?")
    assert len(model.requests) == 1


def test_declared_types_and_defaults(system, api):
    sql = "SELECT :since + 1, count(*) FROM sales WHERE region IN (:regions) AND amount > :least"
    declared = ["since:date=last month", "regions:list", "least:number=0.1"]
    flags = [word for param in declared for word in ("--param", param)]
    system.run("saved", "add", "typed", "-d", "postgres", "--sql", sql, *flags).check()
    run = system.json("saved", "run", "typed", "--set", "regions=north, south")
    began = date.fromisoformat(run["created_at"][:10])
    months = began.year * 12 + began.month - 2
    assert run["answer"]["rows"] == [[str(date(months // 12, months % 12 + 1, 2)), 1]]
    for values, complaint in [
        ({}, "regions needs a value"),
        ({"regions": ["a"], "least": "1 OR 1"}, "least must be a number"),
        ({"regions": ["a"], "since": "2023-02-29"}, "since must be a date"),
        ({"regions": ["a"], "lest": 1}, "no parameter lest; it has since, regions, least"),
    ]:
        assert complaint in api.post("/saved/typed/run", {"params": values}).message
    assert "takes no" in api.ask("sqlite", saved="typed").message


def test_a_list_may_have_a_value_on_each_line_and_null_overrides_a_default(api):
    sql = "SELECT count(*) FROM sales WHERE :regions IS NULL OR region IN (:regions)"
    params = [{"name": "regions", "type": "list", "default": "north", "optional": True}]
    api.post("/saved", {"name": "lines", "db": "sqlite", "sql": sql, "params": params}).ok()
    for values, count in [
        ({}, 1),
        ({"regions": "north\t\r\n\r\nsouth\r\n"}, 2),
        ({"regions": ' ["north", "south"]'}, 2),
        ({"regions": None}, 3),
    ]:
        run = api.post("/saved/lines/run", {"params": values}).ok()
        assert list(api.events(run["id"]))[-1][1]["answer"]["rows"] == [[count]]


def test_a_run_is_saved_with_its_limits_and_whole_letters_of_its_question(system, api, model):
    model.script("SELECT id FROM sales")
    question = "a" + "я" * 1500
    run = api.ask("sqlite", question=question, row_cap=50_000, timeout=90, caption=False).ok()
    saved = api.post("/saved", {"name": "long", "from_run": run["id"]}).ok()
    assert (saved["row_cap"], saved["timeout"]) == (50_000, 90)
    assert question.startswith(saved["description"]) and saved["description"] != question
    assert system.json("saved", "run", "long")["answer"]["row_count"] == 3


def test_only_what_can_run_is_saved(api):
    for fields, complaint in [
        ({"sql": "DELETE FROM sales"}, "not allowed"),
        ({"sql": "SELECT nope FROM sales"}, "nope"),
        ({"sql": "SELECT :a, :b", "params": [{"name": "a", "type": "text"}]}, ":b has no value"),
        ({"sql": "SELECT 1", "params": [{"name": "a", "type": "text"}]}, "no query uses"),
        ({"sql": "SELECT :a", "params": [{"name": "a", "type": "money"}]}, "type"),
        ({"sql": "SELECT :a", "params": [{"name": "a", "type": "date", "default": "x"}]}, "date"),
        ({"plan": {"version": "1", "blocks": []}}, "block"),
        ({"sql": "SELECT 1", "db": "absent"}, "absent"),
        ({"sql": "SELECT 1", "name": "a/b"}, "name"),
        ({}, "exactly one"),
    ]:
        assert complaint in api.post("/saved", {"name": "bad", "db": "sqlite", **fields}).message
    assert api.get("/saved/bad").refusal == (404, "not_found")


def test_a_question_is_private_until_it_is_shared_and_runs_as_its_runner(system):
    team = Team(system)
    ann, bob, stranger = team.member("ann"), team.member("bob"), Team(system).admin
    question = {"name": "total", "db": "shop", "sql": "SELECT sum(total) AS walrus FROM orders"}
    ann.post("/saved", question).ok()
    assert "already" in ann.post("/saved", question).message
    for other in bob, team.admin, stranger:
        assert other.get("/saved").ok() == {"saved": []}
        assert other.post("/saved/total/run").refusal == (404, "not_found")
    ann.patch("/saved/total", {"shared": True}).ok()
    run = bob.post("/saved/total/run").ok()
    assert (run["user"], run["saved"], run["answer"]["rows"]) == ("bob", "total", [[19]])
    assert stranger.get("/saved/total").refusal == (404, "not_found")
    assert bob.delete("/saved/total").refusal == (401, "unauthorized")
    assert "shared already" in bob.post("/saved", {**question, "replace": True}).message
    ann.post("/schedules", {"saved": "total", "cron": "0 0 29 2 *"}).ok()
    team.owner.delete(f"/tenants/{team.name}").ok()
    wait_until(lambda: b"walrus" not in redis_contents(system))
    assert f"schedule:{team.name}:".encode() not in redis_contents(system)


def test_after_a_schema_change_it_says_what_broke(system, api):
    path = system.add_sqlite("moving", SALES)
    api.post("/saved", {"name": "sum", "db": "moving", "sql": "SELECT amount FROM sales"}).ok()

    def rename(old, new):
        with closing(sqlite3.connect(path)) as database:
            database.execute(f"ALTER TABLE sales RENAME COLUMN {old} TO {new}")
        api.post("/databases/moving/refresh").ok()

    rename("amount", "price")
    broken = wait_until(lambda: api.get("/saved/sum").ok()["broken"])
    assert (broken["cause"], broken["name"]) == ("unknown_column", "amount")
    assert "sum is broken: no such column: amount" in system.run("saved", "list").stderr
    assert api.post("/saved/sum/run").ok()["error"]["name"] == "amount"
    rename("price", "amount")
    wait_until(lambda: not api.get("/saved/sum").ok()["broken"])


def test_saved_questions_are_tools_where_a_model_may_see_results(system):
    api = Team(system).admin
    sql = "SELECT count(*) FROM orders WHERE region = :region"
    params = [{"name": "region", "type": "text"}]
    api.post("/saved", {"name": "count", "db": "shop", "sql": sql, "params": params}).ok()

    def rpc(method, **params):
        return api.post(
            "/mcp", {"jsonrpc": "2.0", "id": 1, "method": method, "params": params}
        ).ok()

    tool = rpc("tools/list")["result"]["tools"][-1]
    assert (tool["name"], tool["inputSchema"]["required"]) == ("saved_count", ["region"])
    call = {"name": "saved_count", "arguments": {"region": "north"}}
    assert rpc("tools/call", **call)["result"]["structuredContent"]["answer"]["rows"] == [[2]]
    assert rpc("tools/call", name="saved_count")["result"]["isError"]
    assert rpc("tools/call", name="saved_other")["error"]["code"] == -32602
    api.patch("/databases/shop", {"options": {"privacy": "samples"}}).ok()
    assert rpc("tools/list")["result"]["tools"][-1]["name"] != "saved_count"
    assert "privacy" in rpc("tools/call", **call)["result"]["content"][0]["text"]


def test_nothing_may_be_delivered_until_the_owner_lists_a_place(system, api):
    api.post("/saved", {"name": "one", "db": "sqlite", "sql": "SELECT 1"}).ok()
    mail = {"saved": "one", "cron": "@daily", "emails": ["ann@example.com"]}
    assert "ASKQ_MAIL_DOMAINS" in api.post("/schedules", mail).message
    assert "ASKQ_WEBHOOK_HOSTS" in api.ask("sqlite", sql="SELECT 1", webhook=system.url).message


def test_a_question_tells_nothing_of_a_database_that_is_not_granted(system):
    team = Team(system)
    ann = team.member("ann")
    team.add_database("walrus").ok()
    team.admin.post("/databases/walrus/grants", {"group": "finance"}).ok()
    block = {"type": "sql", "id": "q", "db": "walrus", "sql": "SELECT 1", "output_var": "a"}
    plan = {"version": "1", "blocks": [block]}
    team.admin.post("/saved", {"name": "far", "db": "shop", "plan": plan, "shared": True}).ok()
    assert ann.get("/saved").ok() == {"saved": []}
    assert ann.get("/saved/far").refusal == (404, "not_found")

    ann.post("/saved", {"name": "own", "db": "shop", "sql": "SELECT 1"}).ok()
    team.admin.delete("/databases/shop").ok()
    broken = wait_until(lambda: ann.get("/saved/own").ok()["broken"])
    assert broken["kind"] == "not_found" and "walrus" not in str(broken)
