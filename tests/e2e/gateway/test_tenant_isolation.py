"""No route or message gives one tenant anything of another's, and removal leaves nothing."""

import json
import re
import threading
from contextlib import closing
from types import SimpleNamespace

import msgpack
import pytest
from gateway_api import OPERATIONS, SHOP, python_plan
from gateway_teams import Team, Wire, redis_contents

from harness import ROOT, wait_until


@pytest.fixture(scope="module")
def system_options():
    return {"http": True, "sandboxes": 1, "env": {"ASKQ_LLM_CACHE": "on"}}


def furnish(system, model, mark):
    """A tenant with `mark` in each thing that it can own, and in no name that a caller sends."""
    setup = f"{SHOP} CREATE TABLE {mark}_table (cell); INSERT INTO {mark}_table VALUES ('{mark}');"
    team = Team(system, setup=None, requests_per_minute=1000)
    team.add_database("private", setup).ok()
    team.member("spare", user=f"{mark}_user")
    api = team.admin
    api.post("/databases/private/examples", {"question": f"{mark} note", "sql": "SELECT 1"}).ok()
    model.script(f"SELECT cell, upper(cell) || '_RESULT' AS loud FROM {mark}_table -- {mark}_reply")
    asked = api.ask("private", question=f"{mark} question", caption=False, idempotency_key="k").ok()
    code = f"open('file.txt', 'w').write('{mark}'.upper() + '_FILE')"
    wrote = api.ask("private", plan=python_plan(code)).ok()
    assert (asked["state"], wrote["state"]) == ("success", "success")
    with closing(Wire(system)) as wire:
        wire.call(api.key, "report.put", json.dumps({"name": f"{mark}_report"}).encode())
    return SimpleNamespace(team=team, asked=asked["id"], wrote=wrote["id"])


@pytest.fixture(scope="module")
def victim(system, model):
    """Its runs are two finished ones and `open`, which waits for the model."""
    owned = furnish(system, model, "walrus")
    saved = {"name": "private", "db": "private", "sql": "SELECT 'walrus'", "shared": True}
    owned.team.admin.post("/saved", saved).ok()
    model.script("SELECT 1", hold=threading.Event())
    request = {"db": "private", "question": "walrus waits"}
    owned.open = owned.team.admin.post("/runs", request).ok()["id"]
    wait_until(lambda: model.in_flight == 1)
    model.reset()
    yield owned
    owned.team.admin.post(f"/runs/{owned.open}/cancel").ok()


def belongings(victim):
    api = victim.team.admin
    keys, databases = api.get("/keys").json, api.get("/databases").json
    keys = [{**key, "last_used_at": None} for key in keys["keys"]]
    runs = [(run["id"], run["state"]) for run in api.get("/runs").json["runs"]]
    used = [victim.team.used(name) for name in ("questions", "tokens")]
    notes, report = api.get("/databases/private/questions").json, api.get("/eval/latest").json
    return keys, databases, runs, used, notes, report


@pytest.fixture
def neighbour(system, model, victim):
    """Another tenant's admin, who has the same user name. Afterwards, nothing has changed."""
    before = belongings(victim)
    yield lambda: Team(system, requests_per_minute=10_000).admin
    assert belongings(victim) == before
    assert not any("walrus" in request.text for request in model.requests)


def submissions(victim):
    return [
        {"db": "private", "sql": "SELECT * FROM orders"},
        {"db": f"{victim.team.name}/private", "sql": "SELECT 1"},
        {"db": "shop", "question": "And then?", "follow": victim.asked},
        {"db": "shop", "question": "Any note?", "idempotency_key": "k"},
        {"db": "private", "sql": "SELECT 1", "tenant": victim.team.name},
    ]


def bodies_for(template, victim):
    their_file = str(victim.team.folder / "private.sqlite")
    tools = [("list_databases", {}), ("describe_database", {"db": "private"})]
    tools += [("query" if "sql" in one else "ask", one) for one in submissions(victim)]
    return {
        "/ask": submissions(victim),
        "/runs": submissions(victim),
        "/databases": [{"name": "copy", "target": their_file}],
        "/databases/{name}": [{"options": {"privacy": "schema"}}],
        "/databases/{name}/files/{file}": [b"planted"],
        "/databases/{name}/context": [{"question": "What is there?"}],
        "/databases/{name}/examples": [{"question": "Planted?", "sql": "SELECT 1"}],
        "/databases/{name}/notes/{kind}": [{"text": "Planted"}],
        "/databases/{name}/notes/{kind}/import": [{"text": "Planted"}],
        "/databases/{name}/notes/{kind}/{id}": [{"text": "Planted"}],
        "/databases/{name}/import": [{"hints": ["Planted"]}],
        "/databases/{name}/grants": [{"group": "planted"}],
        "/shares": [{"run": victim.asked}],
        "/shares/{name}/run": [{"run": victim.asked}],
        "/reviews": [{"run": victim.asked}],
        "/reviews/{name}/correct": [{"question": "Planted?", "sql": "SELECT 1"}],
        "/saved": [{"name": "copy", "from_run": victim.asked}],
        "/saved/{name}": [{"shared": False}],
        "/saved/{name}/run": [{}],
        "/schedules": [{"saved": "private", "cron": "0 0 29 2 *"}],
        "/mcp/messages": [{"jsonrpc": "2.0", "id": 1, "method": "ping"}],
        "/keys": [{"name": "planted", "tenant": victim.team.name}],
        "/caps/{name}": [{"tokens": 0, "tenant": victim.team.name}],
        "/prices/{path}": [{"input": 0, "output": 0}],
        "/tenants": [{"name": victim.team.name}],
        "/tenants/{name}": [{"limits": {"questions": 0}}],
        "/mcp": [
            {"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": params}
            for params in ({"name": name, "arguments": arguments} for name, arguments in tools)
        ],
    }[template]


def test_no_route_reaches_another_tenant(victim, neighbour):
    api = neighbour()
    theirs = [victim.asked, victim.wrote, victim.open, "private", "spare", victim.team.name]
    for (method, template), operation in OPERATIONS.items():
        urls = {re.sub(r"\{\w+\}", name, template.replace("{kind}", "hints")) for name in theirs}
        urls |= {f"{url}?tenant={victim.team.name}" for url in urls}
        for url in urls:
            for body in bodies_for(template, victim) if "requestBody" in operation else [None]:
                response = api.call(method, url, body)
                assert b"walrus" not in response.body.lower(), (method, url, body)
                if "{" in template or (method, template) == ("POST", "/databases"):
                    assert response.status in (400, 401, 404), (method, url, body)
    assert api.get("/status").ok()["queues"]["planner"]["running"] <= 1
    assert "workers" not in api.get("/status").ok()


def test_anothers_run_looks_exactly_like_one_that_never_was(victim, neighbour):
    api = neighbour()
    absent = victim.asked[:-4] + "0000"
    theirs = api.get(f"/runs/{victim.asked}")
    assert theirs.refusal == (404, "not_found")
    assert theirs.message.replace(victim.asked, absent) == api.get(f"/runs/{absent}").message


def documented_message_types():
    """The names in the first column of each table of client messages."""
    page = (ROOT / "docs/protocol.md").read_text()
    clients = page[page.index("## Clients") : page.index("## Workers")]
    cells = re.findall(r"^\| (`[^|]+) \|", clients, re.MULTILINE)
    return [name for cell in cells for name in re.findall(r"`([\w.]+)`", cell)]


def test_no_message_reaches_another_tenant(system, victim, neighbour):
    key = neighbour().key
    kinds = documented_message_types()
    assert {"submit", "artifact", "source.show", "tenant.remove", "redeem"} <= set(kinds)
    common = {"question": "Anything?", "filter": None, "version": "", "options": {}, "sign": True}
    common["queries"] = ["SELECT * FROM orders"]
    aims = [
        {"run": victim.asked, "name": "private", "request": submissions(victim)[0]},
        {"run": victim.wrote, "name": "file.txt", "request": submissions(victim)[2]},
        {"run": victim.open, "name": victim.team.name, "request": submissions(victim)[3]},
        {"run": "last", "name": "spare", "target": str(victim.team.folder / "private.sqlite")},
        {"filter": {"state": "planning"}, "name": "private"},
    ]
    with closing(Wire(system)) as wire:
        for kind in kinds:
            part = {"notes.put": msgpack.packb({"v": 1}), "report.put": b"{}"}.get(kind)
            for aim in aims:
                for tenant in ({}, {"tenant": victim.team.name}):
                    _, data = wire.call(key, kind, part, **{**common, **aim, **tenant})
                    assert b"walrus" not in data.lower(), (kind, aim, tenant)


def test_a_reply_is_cached_for_one_tenant_only(system, model):
    first, second = Team(system).admin, Team(system).admin
    calls = [
        api.ask(question="The same?", caption=False).ok() and len(model.requests)
        for api in (first, first, second)
    ]
    assert calls == [1, 1, 2]


def test_removal_takes_the_data_out_of_redis(system, model):
    owned = furnish(system, model, "otter")
    api = owned.team.admin

    def removes(remove, *marks):
        assert [mark for mark in marks if mark.encode() not in redis_contents(system)] == []
        remove().ok()
        wait_until(lambda: not any(mark.encode() in redis_contents(system) for mark in marks), 20)

    removes(lambda: api.delete(f"/runs/{owned.wrote}"), "OTTER_FILE", owned.wrote)
    of_database = ["OTTER_RESULT", "otter_table", "otter_reply", "otter note", owned.asked]
    removes(lambda: api.delete("/databases/private"), *of_database)

    whole = furnish(system, model, "heron")
    removes(lambda: whole.team.owner.delete(f"/tenants/{whole.team.name}"), "heron", "HERON")
    assert str(whole.team.folder).encode() not in redis_contents(system)
    assert whole.team.admin.get("/me").status == 401
