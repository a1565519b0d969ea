"""Sharing answers and conversations, and pinning."""

import pytest
from gateway_api import Api
from gateway_teams import Team, redis_contents
from playwright.sync_api import expect

from harness import wait_until
from harness.browser import ask, go

FIRM = """
CREATE TABLE orders (total INTEGER); INSERT INTO orders VALUES (5), (7);
CREATE TABLE payroll (pay INTEGER); INSERT INTO payroll VALUES (31337);
"""
TOTAL, PAY = "SELECT sum(total) FROM orders", "SELECT pay FROM payroll"
ABSENT = (404, "not_found")


@pytest.fixture(scope="module")
def system_options():
    return {"http": True, "env": {"ASKQ_REQUESTS_PER_MINUTE": 0}}


class Firm(Team):
    """Ann and Bob may read everything, Sam only orders, and Zed nothing."""

    def __init__(self, system):
        super().__init__(system, setup=FIRM)
        self.admin.post("/databases/shop/grants", {"group": "board"}).ok()
        self.admin.post("/databases/shop/grants", {"group": "sales", "allow": ["orders"]}).ok()
        self.ann, self.bob = self.person("ann", "board"), self.person("bob", "board")
        self.sam, self.zed = self.person("sam", "sales"), self.person("zed")

    def person(self, name, *groups):
        key = {"name": name, "user": name, "groups": groups}
        return self.admin.using(self.admin.post("/keys", key).ok()["key"])


@pytest.fixture
def firm(system):
    return Firm(system)


def converse(api, model, *turns, follow=None):
    """The ids of a chain of runs, from pairs of a question and its query."""
    ids = []
    for question, sql in turns:
        model.script(sql)
        run = api.ask(question=question, follow=follow, caption=False, mode="debug").ok()
        ids.append(follow := run["id"])
    return ids


def share(api, run, **fields):
    return "/shares/" + api.post("/shares", {"run": run, **fields}).ok()["id"]


def test_a_link_opens_for_a_covered_colleague_until_it_is_withdrawn(system, firm):
    run = firm.ann.ask(sql=PAY).ok()["id"]
    assert firm.bob.get(f"/runs/{run}").refusal == ABSENT
    assert firm.bob.post("/shares", {"run": run}).refusal == ABSENT
    link = share(firm.ann, run)
    assert share(firm.ann, "last") == link
    assert [turn["covered"] for turn in firm.bob.get(link).ok()["runs"]] == [True]
    seen = firm.bob.get(f"/runs/{run}").ok()
    assert (seen["answer"]["rows"], seen["trace"], "shares" in seen) == ([[31337]], [], False)
    keyless = Api(system.url)
    assert b"31337" in keyless.get(seen["answer"]["csv_url"]).body
    own = firm.ann.get(f"/runs/{run}").ok()
    assert own["trace"] and [f"/shares/{each['id']}" for each in own["shares"]] == [link]

    assert firm.bob.post("/reviews", {"run": run}).ok()["review"]["user"] == "bob"
    assert firm.sam.post("/reviews", {"run": run}).refusal == ABSENT
    assert firm.bob.delete(link).refusal == (401, "unauthorized")
    assert firm.bob.get("/shares").ok()["shares"] == firm.bob.get("/runs").ok()["runs"] == []
    assert len(firm.admin.get("/shares").ok()["shares"]) == 1
    for response in (
        firm.bob.delete(f"/runs/{run}"),
        firm.bob.post(f"/runs/{run}/cancel"),
        firm.bob.post(f"/runs/{run}/pin"),
        firm.bob.post("/shares", {"run": run}),
    ):
        assert response.refusal == ABSENT
    for outsider in (firm.zed, Team(system).admin):
        assert outsider.get(link).refusal == outsider.get(f"/runs/{run}").refusal == ABSENT
        assert outsider.post(f"{link}/run", {}).refusal == ABSENT
        assert outsider.post("/reviews", {"run": run}).refusal == ABSENT
    assert keyless.get(link).status == 401

    firm.ann.delete(link).ok()
    assert firm.bob.get(link).refusal == firm.bob.get(f"/runs/{run}").refusal == ABSENT
    assert firm.bob.post("/reviews", {"run": run}).refusal == ABSENT
    assert keyless.get(seen["answer"]["csv_url"]).status == 401
    assert keyless.get(own["answer"]["csv_url"]).status == 200
    assert share(firm.ann, run) != link


def test_less_access_gets_the_question_and_a_run_of_its_own(firm, model):
    total, pay = converse(firm.ann, model, ("Sales?", TOTAL), ("And wages?", PAY))
    link = share(firm.ann, pay, conversation=True)
    opened = firm.sam.get(link)
    turns = [(turn["question"], turn["covered"]) for turn in opened.ok()["runs"]]
    assert turns == [("Sales?", False), ("And wages?", False)]
    assert b"payroll" not in opened.body
    for run in (total, pay):
        assert firm.sam.get(f"/runs/{run}").refusal == ABSENT
        assert firm.sam.ask(question="More?", follow=run).refusal == ABSENT

    def again(**fields):
        started = firm.sam.post(f"{link}/run", fields).ok()
        return wait_until(
            lambda: (run := firm.sam.get(f"/runs/{started['id']}").ok())["finished_at"] and run
        )

    model.reset()
    own = again(run=total, idempotency_key="once")
    assert (own["user"], own["answer"]["rows"], model.requests) == ("sam", [[12]], [])
    assert again(run=total, idempotency_key="once")["id"] == own["id"]
    assert again()["error"]["kind"] == "invalid_sql"
    unshared = firm.ann.ask(sql=TOTAL).ok()["id"]
    assert firm.sam.post(f"{link}/run", {"run": unshared}).refusal == ABSENT


def test_an_answer_is_shared_without_its_conversation(firm, model):
    first, second = converse(firm.ann, model, ("Walrus wages?", PAY), ("Sales?", TOTAL))
    share(firm.ann, second)
    assert firm.bob.get(f"/runs/{first}").refusal == ABSENT
    (onward,) = converse(firm.bob, model, ("Again?", TOTAL), follow=second)
    for run in (second, onward):
        assert b"Walrus" not in firm.bob.get(f"/runs/{run}").body
    assert "Sales?" in model.requests[-1].text and "Walrus" not in model.requests[-1].text
    passed_on = firm.bob.get(share(firm.bob, onward, conversation=True)).ok()
    assert [turn["id"] for turn in passed_on["runs"]] == [onward]


def test_deleting_a_run_or_its_database_takes_it_out_of_shares(system, firm, model):
    first, second, third = converse(firm.ann, model, *[(f"Otter {n}?", TOTAL) for n in range(3)])
    link, shorter = (share(firm.ann, run, conversation=True) for run in (third, second))
    firm.ann.delete(f"/runs/{second}").ok()
    assert [turn["id"] for turn in firm.bob.get(link).ok()["runs"]] == [first, third]
    assert firm.bob.get(shorter).refusal == ABSENT
    firm.ann.post(f"/runs/{third}/pin").ok()
    firm.admin.delete("/databases/shop").ok()
    assert firm.ann.get("/shares").ok()["shares"] == firm.ann.get("/pins").ok()["pins"] == []
    marks = (b"Otter", link.rpartition("/")[2].encode())
    wait_until(lambda: not any(mark in redis_contents(system) for mark in marks))


def test_pinned_and_shared_runs_outlive_retention_and_a_restart(start_system):
    system = start_system(planners=0, http=True)
    system.add_sqlite("shop", FIRM)
    large = "SELECT printf('%.40000c', 'x')"  # which goes to the result store
    pinned, shared, plain = (system.json("sql", "-d", "shop", large)["id"] for _ in range(3))
    system.run("pin", pinned).check()
    link = system.run("share", shared).check().stdout.strip()
    assert link.startswith(f"{system.url}/#/shared/")
    system.down()
    system.up(env={"ASKQ_RETENTION": 0.01 / 86400})
    wait_until(lambda: plain.encode() not in redis_contents(system))
    assert {run["id"] for run in system.json("runs")["runs"]} == {pinned, shared}
    assert [pin["run"] for pin in system.json("pin", "list")["pins"]] == [pinned]
    assert system.json("get", pinned)["answer"]["rows"] == [["x" * 40000]]
    assert "x" * 40000 in system.run("share", "show", link).check().stdout
    system.run("pin", "remove", pinned).check()
    system.run("share", "remove", link).check()
    assert system.json("runs")["runs"] == system.json("share", "list")["shares"] == []
    wait_until(lambda: not any(run.encode() in redis_contents(system) for run in (pinned, shared)))


def test_the_command_offers_to_run_what_is_not_covered(system, firm):
    firm.admin.post("/databases/shop/pause").ok()
    waiting = firm.ann.post("/runs", {"db": "shop", "sql": TOTAL}).ok()["id"]
    assert "not finished" in system.run("share", waiting, key=firm.ann.key).stderr
    firm.admin.post("/databases/shop/resume").ok()
    system.run("wait", waiting, key=firm.ann.key).check()
    link = system.json("share", waiting, key=firm.ann.key)["share"]["url"]
    shown = system.run("share", "show", link, key=firm.sam.key)
    assert (shown.status, shown.stdout, "askq share run" in shown.stderr) == (1, "", True)
    assert system.json("share", "run", link, key=firm.sam.key)["answer"]["rows"] == [[12]]


def test_sharing_and_pinning_in_the_web_page(visit, firm, model):
    def press(where, name):
        where.get_by_role("button", name=name, exact=True).click()

    page = visit(firm.ann.key)
    model.script(TOTAL)
    ask(page, "Sales <b>?")
    turn = ask(page, "Sure?")
    press(turn, "Pin")
    expect(turn).to_contain_text("Pinned.")
    press(turn, "Share")
    press(turn, "Share the conversation up to here")
    link = turn.get_by_label("Link to the conversation").input_value()

    visit(firm.bob.key).goto(link)
    expect(page.locator(".turn > h2")).to_have_text(["Sales <b>?", "Sure?"])
    expect(page.locator(".answer")).to_contain_text(["12", "12"])
    with page.expect_download() as download:
        press(page.locator(".turn").last, "Excel")
    assert download.value.path().read_bytes().startswith(b"PK")
    press(page.locator(".turn").last, "This is wrong")
    page.locator("form.panel textarea").fill("Refunds are missing")
    page.locator("form.panel .primary").click()
    expect(page.locator(".turn").last.locator(".reported")).to_be_visible()
    (report,) = firm.admin.get("/reviews").ok()["reviews"]
    assert (report["user"], report["question"]) == ("bob", "Sure?")
    assert report["comment"] == "Refunds are missing"

    visit(firm.sam.key).goto(link)
    expect(page.get_by_text("access to the data that you do not have")).to_have_count(2)
    expect(page.get_by_role("button", name="This is wrong")).to_have_count(0)
    press(page.locator(".turn").last, "Run its query as me")
    expect(page.locator(".answer")).to_contain_text("12")

    go(visit(firm.ann.key), "Shared and pinned")
    for action, outcome in (("Withdraw", "Nothing is shared"), ("Unpin", "Nothing is pinned")):
        press(page, action)
        press(page.locator("dialog"), action)
        expect(page.get_by_text(outcome)).to_be_visible()
