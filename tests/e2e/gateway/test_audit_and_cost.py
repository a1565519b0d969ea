"""The audit log and its search, what each user spends, and their pages."""

import json
import threading
from contextlib import closing

import pytest
from gateway_api import BY_REGION, SHOP, Api
from gateway_teams import Team, Wire, redis_contents
from playwright.sync_api import expect

from harness import Reply, wait_until
from harness.browser import go
from harness.parts import ENDLESS

OLD_FIELDS = ["time", "tenant", "user", "run", "db", "by_model", "sql"]


@pytest.fixture(scope="module")
def system_options():
    return {"http": True, "env": {"ASKQ_LLM_CAPTION_MODEL": "openai:small"}}


@pytest.fixture
def team(system):
    return Team(system, requests_per_minute=0)


def audit(api, query=""):
    """Oldest first."""
    return api.get(f"/audit?{query}").ok()["entries"][::-1]


def fields(entries, *names):
    return [tuple(entry.get(name) for name in names) for entry in entries]


def test_a_querys_line_says_how_it_ended(team, model):
    team.admin.patch("/databases/shop", {"options": {"deny": ["orders.total"]}}).ok()
    ann = team.member("ann")
    ann.ask(sql="SELECT id FROM orders")
    ann.ask(sql="SELECT total FROM orders")
    ann.ask(sql="SELECT abs(-9223372036854775807 - id) FROM orders")
    ann.ask(db="other", sql="SELECT 2")
    ann.ask(sql="DROP TABLE orders", plan_only=True)
    model.script(["SELECT total FROM orders", "SELECT DISTINCT region FROM orders"])
    ann.ask(question="Which regions?", caption=False)
    model.script(Reply(status=400))
    ann.ask(question="And now?")
    entries = audit(team.admin, "user=ann")
    assert fields(entries, "event", "outcome", "error", "rows", "question") == [
        ("query", "success", None, 3, None),
        ("query", "refused", "invalid_sql", None, None),
        ("query", "failed", "execution_failed", None, None),
        ("run", "refused", "not_found", None, None),
        ("query", "refused", "invalid_sql", None, None),
        ("query", "refused", "invalid_sql", None, "Which regions?"),
        ("query", "success", None, 2, "Which regions?"),
        ("run", "failed", "provider_error", None, "And now?"),
    ]
    assert fields(entries[3:5], "db", "sql") == [
        ("other", "SELECT 2"),
        ("shop", "DROP TABLE orders"),
    ]
    assert all(list(entry)[:7] == OLD_FIELDS for entry in audit(team.admin))


def test_a_query_in_the_name_of_anothers_group_has_a_line(team):
    acting = {"X-Askq-As": '{"groups": ["finance"]}'}
    refused = team.member("ann").post("/ask", {"db": "shop", "sql": BY_REGION}, headers=acting)
    assert refused.refusal == (401, "unauthorized")
    (line,) = audit(team.admin, "user=ann&db=shop&table=orders&outcome=refused")
    assert (line["sql"], line["details"]["as"]) == (BY_REGION, {"groups": ["finance"]})


def test_a_request_that_is_refused_unread_and_a_share_have_lines(team):
    ann = team.member("ann")
    ann.post("/saved/absent/run")
    ann.ask(sql=BY_REGION, webhook="https://hooks.example.com/walrus")
    share = ann.post("/shares", {"run": ann.ask(sql="SELECT 1").ok()["id"]}).ok()
    ann.delete(f"/shares/{share['id']}").ok()
    lines = audit(team.admin, "user=ann")
    assert fields(lines, "event", "error", "sql") == [
        ("run", "not_found", None),
        ("run", "invalid_request", BY_REGION),
        ("query", None, "SELECT 1"),
        ("share.add", None, None),
        ("share.remove", None, None),
    ]
    assert lines[0]["details"]["saved"] == "absent" and "walrus" not in str(lines)


def test_a_notes_query_that_is_refused_has_a_line(system, team):
    team.admin.patch("/databases/shop", {"options": {"deny": ["orders.total"]}}).ok()
    key, hidden = team.member("ann").key, "SELECT total FROM orders"
    with closing(Wire(system)) as wire:
        wire.call(key, "notes.check", name="shop", queries=["SELECT id FROM orders"])
        head, _ = wire.call(key, "notes.check", name="shop", queries=["SELECT 1", hidden])
        wire.call(key, "notes.check", name="other", queries=["SELECT 1"])
    lines = audit(team.admin, "user=ann")
    assert fields(lines, "event", "db", "outcome", "error", "sql") == [
        ("notes.check", "shop", "refused", "invalid_sql", hidden),
        ("notes.check", "other", "refused", "not_found", None),
    ]
    assert head["refused"] == 1 and "reason" not in lines[0]["details"]
    assert audit(team.admin, "table=orders") == lines[:1]


def test_reading_an_answer_by_cancelling_has_a_line_under_each_database(team):
    team.add_database("second").ok()
    block = {"type": "sql", "id": "q", "db": "second", "sql": BY_REGION, "output_var": "a"}
    run = team.member("ann").ask(plan={"version": "1", "blocks": [block]}).ok()
    assert team.admin.post(f"/runs/{run['id']}/cancel").ok()["answer"]["rows"]
    lines = audit(team.admin, "event=download")
    assert fields(lines, "user", "db") == [("admin", "shop"), ("admin", "second")]


@pytest.mark.parametrize("method", ["POST", "DELETE"])
def test_a_query_that_is_stopped_keeps_its_line(team, method):
    run = team.admin.post("/runs", {"db": "shop", "sql": ENDLESS}).ok()["id"]
    wait_until(lambda: team.admin.get("/status").ok()["queues"]["executor"]["running"])
    team.admin.call(method, f"/runs/{run}" + "/cancel" * (method == "POST")).ok()
    assert fields(audit(team.admin, "event=query"), "sql", "error") == [(ENDLESS, "cancelled")]


def test_a_download_names_who_was_given_the_link(system, team):
    ann = team.member("ann")
    run = ann.ask(sql=BY_REGION).ok()
    ann.get(f"/runs/{run['id']}").ok()
    assert ann.using(None).get(run["answer"]["csv_url"]).status == 200
    system.run("get", run["id"], "--csv", key=ann.key).check()
    seen = team.admin.get(f"/runs/{run['id']}").ok()
    assert ann.using(None).get(seen["answer"]["json_url"]).status == 200
    entries = audit(team.admin, "event=download&table=orders")
    assert [(entry["user"], entry["details"]["call"]) for entry in entries] == [
        ("ann", "redeem"),
        ("ann", "get"),
        ("admin", "get"),
        ("admin", "redeem"),
    ]
    assert set(fields(entries, "run", "rows")) == {(run["id"], 2)}


def test_every_change_is_recorded_and_no_secret(system, team):
    api = team.admin
    key = api.post("/keys", {"name": "bob", "groups": ["sales"]}).ok()["key"]
    api.post("/databases/shop/grants", {"group": "sales", "deny": ["orders.total"]}).ok()
    api.using(key).delete("/databases/shop/grants/sales")
    hint = api.post("/databases/shop/notes/hints", {"text": "Totals are in cents."}).ok()
    api.delete(f"/databases/shop/notes/hints/{hint['id']}").ok()
    api.post("/databases", {"name": "far", "target": "nosuch://u:hush1@h/d", "password": "hush2"})
    team.owner.delete("/keys/bob").ok()
    for reading in ("/keys", "/grants", "/databases/shop", "/me", "/runs", "/cost", "/usage"):
        api.get(reading).ok()
    api.delete("/databases/shop").ok()

    entries = audit(api)
    assert fields(entries, "event", "user", "db", "outcome") == [
        ("key.create", "owner", None, "success"),
        ("source.add", "admin", "shop", "success"),
        ("key.create", "admin", None, "success"),
        ("grant.add", "admin", "shop", "success"),
        ("grant.remove", "bob", "shop", "refused"),
        ("notes.put", "admin", "shop", "success"),
        ("notes.put", "admin", "shop", "success"),
        ("source.add", "admin", "far", "refused"),
        ("key.revoke", "owner", None, "success"),
        ("source.remove", "admin", "shop", "success"),
    ]
    details = [entry["details"] for entry in entries]
    assert details[1]["target"].endswith("shop.sqlite")
    assert details[2] == {"name": "bob", "groups": ["sales"]}
    assert details[3]["terms"] == {"deny": ["orders.total"]}
    assert details[6]["changes"]["hints"]["removed"]["first"][0]["text"] == "Totals are in cents."
    log = (system.home / "audit.log").read_text()
    assert [secret for secret in ("hush", key, api.key, system.owner_key) if secret in log] == []
    assert "tenant.create" in [entry["event"] for entry in audit(team.owner, "event=tenant")]


def test_bad_keys_are_recorded_within_a_bound(system, team):
    brief = team.admin.post("/keys", {"name": "brief", "expires": 0.001}).ok()["key"]
    wait_until(lambda: team.admin.using(brief).get("/me").status == 401)
    assert fields(audit(team.admin, "event=bad_key"), "user", "outcome") == [("brief", "refused")]

    def flood():
        with closing(Wire(system)) as wire:
            for _ in range(100):
                wire.call("guess", "runs")
        return audit(team.owner, "event=unrecorded")

    assert wait_until(flood)[0]["details"]["count"] > 0
    last = audit(team.owner, "event=bad_key")[-1]
    assert (last["tenant"], last["details"]["call"]) == (None, "runs")
    assert len(audit(team.admin, "event=bad_key")) == 1


def test_the_log_is_searched_by_user_source_table_and_time(system, team):
    team.add_database("spare", f"{SHOP} CREATE TABLE orders_old (n);").ok()
    ann, bob = team.member("ann"), team.member("bob")
    queries = ['SELECT 1 FROM "ORDERS"', "SELECT 2 FROM orders_old", "SELECT 3 FROM main.orders"]
    ann.ask(sql=queries[0])
    ann.ask("spare", sql=queries[1])
    bob.ask("spare", sql=queries[2])

    def found(*flags):
        listing = system.json("audit", "--event", "query", *flags, key=team.admin.key)
        return [queries.index(entry["sql"]) for entry in listing["entries"]]

    assert found() == found("--since", "1h") == found("--until", "2999-01-01") == [2, 1, 0]
    assert found("--user", "ann") == [1, 0]
    assert found("-d", "spare") == [2, 1]
    assert found("--table", "orders") == found("--table", "main.orders") == [2, 0]
    assert found("--limit", 1) == [2]
    assert found("--until", "1h") == found("--outcome", "refused") == []
    moment = audit(team.admin, "user=bob")[0]["time"]
    assert (found("--since", moment), found("--until", moment)) == ([2], [1, 0])
    assert found("--since", moment.replace("Z", "-01:00")) == []
    assert team.admin.get("/audit?since=2026-02-30").refusal == (400, "invalid_request")
    assert team.admin.get("/audit?cursor=1-1").refusal == (400, "invalid_request")
    assert "right admin" in ann.get("/audit").message
    assert "orders_old" in system.run("audit", key=team.admin.key).check().stdout

    runs = system.json("runs", "--user", "ann", key=team.admin.key)["runs"]
    assert [run["sql"] for run in runs] == queries[1::-1]
    assert bob.get("/runs?user=ann").ok()["runs"] == []
    assert team.admin.delete("/runs?user=bob").ok() == {"deleted": 1}


def test_a_new_tenant_does_not_read_its_namesakes_lines(system):
    first = Team(system, "twice")
    first.admin.ask(sql="SELECT 'walrus'")
    first.owner.delete("/tenants/twice").ok()
    first.folder.rename(system.folder / "once")
    assert audit(Team(system, "twice").admin, "event=query") == []


def test_the_search_goes_through_long_old_damaged_and_rotated_logs(system, team):
    def line(number, padding=0):
        values = ["2001-01-01T00:00:00.000Z", "default", "old", "r", "db", False]
        return json.dumps(dict(zip(OLD_FIELDS, [*values, f"{number}{' ' * padding}"], strict=True)))

    lines = [line(number, 700_000 if number == 1500 else 300) for number in range(3000)]
    (system.home / "audit.log.2").write_text("\n".join([*lines[:9], "{cut", "", *lines[9:]]) + "\n")
    (system.home / "audit.log").rename(system.home / "audit.log.1")
    entries = system.json("audit", "--user", "old", "--limit", 0)["entries"]
    assert [int(entry["sql"]) for entry in entries] == list(range(3000))[::-1]
    page = team.owner.get("/audit?user=old&event=query&limit=2").ok()
    rest = team.owner.get(f"/audit?user=old&limit=1&cursor={page['next']}").ok()
    assert [int(entry["sql"]) for entry in page["entries"] + rest["entries"]] == [2999, 2998, 2997]


def billed(text, prompt, reply):
    usage = {"prompt_tokens": prompt, "completion_tokens": reply}
    return Reply(body={"choices": [{"message": {"content": text}}], "usage": usage})


@pytest.fixture
def prices(system, model, team):
    plan, caption = billed(BY_REGION, 2000, 100), billed("North leads.", 1000, 10)
    model.script(lambda request: caption if request.body["model"] == "small" else plan)
    yield
    for price in team.owner.get("/prices").ok()["prices"]:
        system.run("price", "remove", price["model"]).check()


def test_cost_is_counted_by_user_and_by_model(system, team, prices):
    ann, bob = team.member("ann"), team.member("bob")
    ann.ask(question="Totals?").ok()
    assert fields([ann.get("/cost").ok()], "tokens", "cost") == [(3110, None)]

    system.run("price", "set", "scr*", "--input-price", "2.50", "--output-price", 10).check()
    team.owner.call("PUT", "/prices/s*", {"input": 0, "output": 0}).ok()
    team.owner.call("PUT", "/prices/scripted", {"input": 5, "output": 20}).ok()
    team.owner.delete("/prices/s*").ok()
    bob.ask(question="Totals?").ok()

    report = team.admin.get("/cost").ok()
    assert fields(report["users"], "user", "calls", "tokens", "cost", "unpriced_tokens") == [
        ("ann", 2, 3110, 0.006, 0),
        ("bob", 2, 3110, 0.012, 1010),
    ]
    assert fields(report["models"], "model", "input_tokens", "output_tokens", "cost") == [
        ("scripted", 4000, 200, 0.018),
        ("small", 2000, 20, 0),
    ]
    assert (report["tokens"], report["reserved_tokens"]) == (team.used("tokens"), 0)
    assert "over 0.0180" in system.run("cost", key=team.admin.key).check().stdout
    assert fields(ann.get("/cost").ok()["users"], "user") == [("ann",)]
    assert ann.get("/cost?user=bob").status == 401
    assert team.admin.get("/cost?month=2001-01").ok()["users"] == []
    assert team.admin.get("/cost?month=2001-13").refusal == (400, "invalid_request")
    assert team.admin.call("PUT", "/prices/small", {"input": 0, "output": 0}).status == 401


def test_a_cap_stops_one_user_and_costs_them_no_question(system, team, model, prices):
    ann, bob = team.member("ann"), team.member("bob")
    assert "no model has a price" in team.admin.call("PUT", "/caps/ann", {"cost": 1}).message
    system.run("cap", "set", "*", "--tokens", 10, key=team.admin.key).check()
    team.admin.call("PUT", "/caps/bob", {"tokens": 1_000_000}).ok()
    error = ann.ask(question="Totals?").ok()["error"]
    assert error["kind"] == "quota_exceeded"
    assert "ann's cap of 10 tokens" in error["message"]
    assert (team.used("questions"), model.requests) == (0, [])
    assert ann.ask(sql="SELECT 1").ok()["state"] == "success"
    assert bob.ask(question="Totals?").ok()["state"] == "success"
    assert ann.call("PUT", "/caps/ann", {"tokens": 99}).status == 401

    team.owner.call("PUT", "/prices/*", {"input": 1000, "output": 1000}).ok()
    team.admin.call("PUT", "/caps/bob", {"tokens": 1_000_000, "cost": 3}).ok()
    assert bob.ask(question="Totals?").refusal == (429, "quota_exceeded")
    assert bob.get("/cost").ok()["users"][0]["cap"] == {"tokens": 1_000_000, "cost": 3}


def test_calls_under_way_count_against_a_cap(team, model, prices):
    ann = team.member("ann")
    team.owner.call("PUT", "/prices/scripted", {"input": 1e6, "output": 1e6}).ok()
    release = threading.Event()
    model.script("SELECT 1", hold=release)
    held = ann.post("/runs", {"db": "shop", "question": "One?", "caption": False}).ok()["id"]
    wait_until(lambda: model.in_flight == 1)
    reserved = ann.get("/cost").ok()["reserved_tokens"]
    team.admin.call("PUT", "/caps/ann", {"cost": reserved * 1.5}).ok()
    assert ann.ask(question="Two?").ok()["error"]["kind"] == "quota_exceeded"
    release.set()
    wait_until(lambda: ann.get(f"/runs/{held}").ok()["state"] == "success")
    assert ann.get("/cost").ok()["reserved_tokens"] == 0


def test_a_question_that_the_tenants_tokens_cannot_pay_for_is_not_counted(system):
    team = Team(system, questions=1, tokens=10)
    for _ in range(2):
        assert "10 tokens" in team.admin.ask(question="Totals?").ok()["error"]["message"]
    assert team.used("questions") == 0


@pytest.mark.parametrize("padding", [0, 200_000])
def test_a_removed_databases_rows_leave_the_stored_evaluation(system, team, padding):
    team.add_database("spare").ok()
    team.add_database("unasked").ok()
    kept = {"db": "shop", "question": "x" * padding}
    gone = {"db": "spare", "question": "narwhal"}
    report = {"accuracy": 0.5, "rows": [gone, kept, gone], "skipped": [gone]}
    with closing(Wire(system)) as wire:
        wire.call(team.admin.key, "report.put", json.dumps(report).encode())
    team.admin.delete("/databases/unasked").ok()
    assert team.admin.get("/eval/latest").json == report
    team.admin.delete("/databases/spare").ok()
    expected = {"accuracy": 0.5, "rows": [kept], "skipped": [], "removed_databases": ["spare"]}
    assert team.admin.get("/eval/latest").json == expected
    assert b"narwhal" not in redis_contents(system)


def test_the_pages_of_audit_and_cost(system, team, visit, prices):
    system.add_sqlite("own", SHOP)
    owner = Api(system.url, system.owner_key)
    markup = "<img src=x onerror='window.hacked=1'>"
    owner.ask("own", question=markup).ok()
    owner.ask("own", sql="DELETE FROM orders")

    page = visit()
    go(page, "Audit")
    entries = page.locator(".audit-entries li")
    page.get_by_label("Database", exact=True).fill("own")
    page.get_by_label("Table").fill("orders")
    page.get_by_label("From").fill("2001-01-01T00:00")
    page.get_by_role("button", name="Search").click()
    expect(entries).to_have_count(2)
    expect(entries.first).to_contain_text("Refused: invalid_sql")
    expect(entries.last).to_contain_text(markup)
    expect(entries.last).to_contain_text("2 rows")

    go(page, "Cost")
    expect(page.get_by_role("row", name="owner")).to_contain_text("No price")
    for label, value in [("Model", "scripted"), ("Prompt price", "2.5"), ("Reply price", "10")]:
        page.locator("form").last.get_by_label(label).fill(value)
    page.get_by_role("button", name="Set the price").click()
    expect(page.get_by_role("row", name="owner")).to_contain_text("Over 0.006 USD")
    page.locator("form").first.get_by_label("User").fill("*")
    page.locator("form").first.get_by_label("Cost (USD)").fill("20")
    page.get_by_role("button", name="Set the cap").click()
    cap = page.get_by_role("row", name="Each user")
    expect(cap).to_contain_text("20.00 USD")
    cap.get_by_role("button", name="Remove").click()
    expect(cap).to_have_count(0)
