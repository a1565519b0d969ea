"""Keys, rate limits and quotas, which the broker enforces for every kind of client."""

import os
import re
import signal
import threading
from collections import Counter

import pytest
from gateway_api import SHOP, Api, python_plan
from gateway_teams import Team, redis_contents

from harness import wait_until

QUESTION = {"db": "shop", "question": "How many?", "caption": False}
LIMITS = {
    "ASKQ_MAX_SQL_BLOCKS": 2,
    "ASKQ_MAX_PYTHON_BLOCKS": 0,
    "ASKQ_MAX_REPAIRS": 2,
    "ASKQ_MAX_CANDIDATES": 3,
    "ASKQ_CANDIDATES": 3,
    "ASKQ_MAX_RUN_TOKENS": 100_000,
}


@pytest.fixture(scope="module")
def system_options():
    return {"http": True, "env": LIMITS}


def reply_costing(sql, tokens):
    choice = {"message": {"role": "assistant", "content": sql}, "finish_reason": "stop"}
    return {"choices": [choice], "usage": {"prompt_tokens": tokens - 10, "completion_tokens": 10}}


def restart_broker(system, api):
    before = system.status()["broker"]["pid"]
    os.kill(before, signal.SIGKILL)
    wait_until(lambda: api.get("/status").json.get("broker", {}).get("pid", before) != before)
    wait_until(lambda: len(system.status()["workers"]) == 2)


def test_a_key_is_shown_once_and_stored_only_as_a_hash(system):
    team = Team(system, setup=None)
    key = system.json("key", "create", "laptop", "--tenant", team.name, "--user", "ann")["key"]
    me = team.admin.using(key).get("/me").ok()
    assert me == {"tenant": team.name, "user": "ann", "admin": False, "owner": False}
    listed = team.admin.get("/keys")
    assert {one["name"] for one in listed.json["keys"]} == {"admin", "laptop"}
    stored = redis_contents(system)
    assert b"laptop" in stored
    for secret in (key, system.owner_key):
        assert secret[-24:].encode() not in stored + listed.body + system.logs().encode()


def test_a_revoked_key_stops_working_at_once_everywhere(system, model):
    team = Team(system)
    ann = team.member("ann")
    release = threading.Event()
    model.script("SELECT 42", hold=release)
    events = ann.events(ann.post("/runs", QUESTION).ok()["id"])
    next(events)
    assert team.admin.delete("/keys/ann").status == 204
    release.set()
    assert "done" not in [name for name, _ in events]
    assert ann.get("/runs").refusal == (401, "unauthorized")
    refused = system.run("sql", "-d", "shop", "SELECT 1", "--json", key=ann.key)
    assert (refused.status, refused.json["error"]["kind"]) == (1, "unauthorized")


def test_links_end_with_the_key_that_got_them(system):
    team = Team(system)
    laptop, phone = team.member("laptop", user="ann"), team.member("phone", user="ann")
    visitor = team.member("visitor", user="v" * 64)  # the longest name makes the longest link
    run = laptop.ask(sql="SELECT 1").ok()["id"]
    laptop.post("/shares", {"run": run}).ok()
    readers = (laptop, visitor, phone, team.admin, team.owner)
    links = [api.get(f"/runs/{run}").ok()["answer"]["csv_url"] for api in readers]
    keyless = laptop.using(None)
    assert [keyless.get(link).status for link in links] == [200] * 5
    for name in "laptop", "visitor":
        team.admin.delete(f"/keys/{name}").ok()
    assert [keyless.get(link).status for link in links] == [401, 401, 200, 200, 200]
    assert "has ended" in keyless.get(links[0]).message
    assert keyless.get(re.sub("k[0-9a-f]{64}", "", links[0])).status == 401


def test_revoking_a_key_stops_its_runs_and_no_others(system, model):
    team = Team(system)
    laptop, phone = team.member("laptop", user="ann"), team.member("phone", user="ann")
    model.script("SELECT 42", hold=threading.Event())
    planning = laptop.post("/runs", QUESTION).ok()["id"]
    wait_until(lambda: model.in_flight == 1)
    team.admin.post("/databases/shop/pause").ok()
    request = {"db": "shop", "sql": "SELECT 1"}
    queued, kept = (api.post("/runs", request).ok()["id"] for api in (laptop, phone))
    team.admin.delete("/keys/laptop").ok()
    team.admin.post("/databases/shop/resume").ok()
    for run in planning, queued:
        error = phone.get(f"/runs/{run}").ok()["error"]
        assert error["kind"] == "unauthorized" and "revoked" in error["message"]
    assert list(phone.events(kept))[-1][1]["state"] == "success"
    queries = team.admin.get("/audit?event=query").ok()["entries"]
    assert [entry["run"] for entry in queries] == [kept]


def test_a_member_sees_only_their_own_runs_and_manages_nothing(system):
    team = Team(system)
    ann, bob = team.member("ann"), team.member("bob")
    run = ann.ask(sql="SELECT 1").ok()["id"]
    assert bob.get("/runs").ok()["runs"] == []
    assert bob.get(f"/runs/{run}").status == bob.delete(f"/runs/{run}").status == 404
    assert bob.ask(question="And then?", follow=run).status == 404
    assert team.member("phone", user="ann").get(f"/runs/{run}").ok()["user"] == "ann"
    assert team.admin.get(f"/runs/{run}").status == 200
    assert "target" not in bob.get("/databases/shop").ok()
    attempts = [
        team.add_database("more", by=bob),
        bob.patch("/databases/shop", {"options": {"privacy": "schema"}}),
        bob.delete("/databases/shop"),
        bob.post("/databases/shop/examples", {"question": "q", "sql": "SELECT 1"}),
        bob.get("/keys"),
        bob.post("/keys", {"name": "mine", "admin": True}),
        bob.delete("/keys/ann"),
    ]
    assert {attempt.refusal for attempt in attempts} == {(401, "unauthorized")}


def test_an_admin_cannot_raise_a_quota(system):
    team = Team(system, setup=None, questions=1)
    more = {"limits": {"questions": 1000}}
    assert team.admin.patch(f"/tenants/{team.name}", more).status == 401
    assert team.admin.post("/tenants", {"name": "second"}).status == 401
    assert team.admin.get("/usage").ok()["limits"]["questions"]["limit"] == 1
    assert team.owner.patch(f"/tenants/{team.name}", more).ok()["limits"]["questions"] == 1000
    assert team.name in [one["name"] for one in team.owner.get("/tenants").ok()["tenants"]]


def test_200_racing_requests_against_a_quota_of_50_admit_exactly_50(system, model):
    team = Team(system, questions=50, requests_per_minute=1000)
    outcomes = team.admin.post_together("/ask", [QUESTION] * 200)
    assert Counter(status for status, _ in outcomes) == {200: 50, 429: 150}
    assert len(model.requests) == 50
    usage = system.json("usage", key=team.admin.key)
    assert usage["limits"]["questions"] == {"used": 50, "limit": 50, "left": 0}

    refused = team.admin.post("/ask", QUESTION)
    assert refused.refusal == (429, "quota_exceeded")
    assert "questions" in refused.message
    assert usage["resets_at"][:10] in refused.message
    assert 0 < int(refused.headers["Retry-After"]) <= 31 * 24 * 3600


def test_a_retried_submission_is_charged_once(system, model):
    team = Team(system, questions=1)
    request = {**QUESTION, "idempotency_key": "once"}
    outcomes = team.admin.post_together("/ask", [request] * 10)
    assert len({(status, run["id"]) for status, run in outcomes}) == 1
    assert (team.used("questions"), len(model.requests)) == (1, 1)
    changed = team.admin.post("/ask", {**request, "question": "Another?"})
    assert changed.refusal == (400, "invalid_request")


def test_the_idempotency_header_is_the_field(system):
    api = Team(system).admin

    def post(key, url="/ask", **fields):
        return api.post(url, {"db": "shop", "sql": "SELECT 1", **fields}, headers=key)

    first = post({"Idempotency-Key": "a b"}).ok()["id"]
    assert post({"idempotency-key": '"a b"'}, "/runs").json["id"] == first
    assert post({}, idempotency_key="a b").ok()["id"] == first
    assert post({"Idempotency-Key": "a b"}, idempotency_key="a b").ok()["id"] == first
    assert post({"Idempotency-Key": "other"}).ok()["id"] != first
    assert "different request" in post({"Idempotency-Key": "a b"}, sql="SELECT 2").message
    assert "differ" in post({"Idempotency-Key": "a b"}, idempotency_key="c").message
    for bad in ("", '""', "caf\xe9", "x" * 300):
        assert post({"Idempotency-Key": bad}).refusal == (400, "invalid_request")


def test_the_default_rate_is_a_burst_of_60(system):
    team = Team(system)
    ann = team.member("ann")
    assert ann.get("/usage").ok()["limits"]["requests_per_minute"]["left"] == 60
    outcomes = ann.post_together("/runs", [{"db": "shop", "sql": "SELECT 1"}] * 100)
    # The bucket gains one a second while they arrive.
    assert 60 <= Counter(status for status, _ in outcomes)[202] < 100


def test_a_rate_is_shared_by_a_users_keys_and_following_does_not_use_it(system):
    team = Team(system, requests_per_minute=2)
    laptop, phone = team.member("laptop", user="ann"), team.member("phone", user="ann")
    run = laptop.ask(sql="SELECT 1").ok()["id"]
    for _ in range(5):
        assert list(laptop.events(run))[-1][0] == "done"
        laptop.get(f"/runs/{run}").ok()
    phone.ask(sql="SELECT 1").ok()

    refused = phone.ask(sql="SELECT 1")
    assert refused.refusal == (429, "rate_limited")
    assert "minute" in refused.message
    assert 1 <= int(refused.headers["Retry-After"]) <= 30
    by_command = system.json("sql", "-d", "shop", "SELECT 1", key=laptop.key)
    assert by_command["error"]["kind"] == "rate_limited"
    team.member("bob").ask(sql="SELECT 1").ok()


def test_keys_rates_and_quotas_survive_a_restart(system):
    team = Team(system, requests_per_minute=1, questions=5)
    ann, gone = team.member("ann"), team.member("gone")
    ann.post("/ask", QUESTION).ok()
    tokens = team.used("tokens")
    team.admin.delete("/keys/gone").ok()
    restart_broker(system, team.owner)
    assert ann.post("/ask", QUESTION).refusal == (429, "rate_limited")
    assert gone.get("/me").status == 401
    assert (team.used("questions"), team.used("tokens")) == (1, tokens)


def test_tokens_are_reserved_so_parallel_runs_cannot_overspend(system, model):
    Team(system).admin.post("/ask", QUESTION).ok()
    body = model.requests[0].body
    reply_cap = body.get("max_tokens") or body["max_completion_tokens"]
    most = len(model.requests[0].text) // 4 + reply_cap
    model.reset()

    team = Team(system, tokens=most * 3)
    release = threading.Event()
    model.script("", body=reply_costing("SELECT 1", most), hold=release)
    team.admin.post_together("/runs", [QUESTION] * 12)

    def failures():
        return team.admin.get("/runs?state=failed").json["runs"]

    wait_until(lambda: len(failures()) + model.in_flight == 12)
    admitted = model.in_flight
    assert 1 <= admitted <= 3
    assert {run["error"]["kind"] for run in failures()} == {"quota_exceeded"}
    release.set()
    wait_until(lambda: len(team.admin.get("/runs?state=success").json["runs"]) == admitted)
    assert team.used("tokens") == admitted * most


def test_a_reservation_is_settled_at_the_real_figure(system, model):
    team = Team(system, tokens=50_000)
    model.script("", body=reply_costing("SELECT 1", 25))
    team.admin.post("/ask", QUESTION).ok()
    assert team.used("tokens") == 25


def test_a_run_keeps_within_its_own_budget(system, model):
    api = Team(system).admin

    def error_of(**request):
        return api.ask(**request).json["error"]

    queries = [
        {"type": "sql", "id": f"q{n}", "sql": "SELECT 1", "output_var": f"v{n}"} for n in range(3)
    ]
    assert "MAX_SQL_BLOCKS" in error_of(plan={"version": "1", "blocks": queries})["message"]
    assert "MAX_PYTHON_BLOCKS" in error_of(plan=python_plan("print(1)"))["message"]
    assert "candidates" in error_of(question="q", mode="accurate", candidates=4)["message"]
    assert "repairs" in error_of(question="q", options={"repairs": 3})["message"]
    assert model.requests == []

    model.script("", body=reply_costing("SELECT nothing", 99_999))
    assert error_of(question="q")["kind"] == "budget_exceeded"
    assert len(model.requests) == 1


def test_a_named_plan_limits_connections_and_descriptions(system, model):
    system.run("quota", "set", "small", "--connections", 1, "--descriptions", 0).check()
    team = Team(system)
    system.run("tenant", "set", team.name, "--plan", "small").check()
    refused = team.add_database("second")
    assert refused.refusal == (429, "quota_exceeded")
    assert "connections" in refused.message
    described = system.run("db", "describe", "shop", key=team.admin.key)
    assert (described.status, model.requests) == (1, [])
    assert "descriptions" in described.stderr
    team.admin.delete("/databases/shop").ok()
    team.add_database("second").ok()


def test_an_expired_link_is_refused(start_system):
    system = start_system(env={"ASKQ_LINK_LIFETIME": 1}, planners=0, http=True)
    system.add_sqlite("shop", SHOP)
    api = Api(system.url, system.owner_key)
    link = api.ask(sql="SELECT 1").ok()["answer"]["csv_url"]
    wait_until(lambda: api.get(link).status != 200, interval=0.2)
    assert "expired" in api.get(link).message
    wait_until(lambda: api.get(api.get("/runs/last").json["answer"]["csv_url"]).status == 200)
