"""MCP over stdio and HTTP, in both protocol generations."""

import base64
import json
import shutil
import subprocess
import threading
from pathlib import Path

import pytest
from gateway_api import BY_REGION, SHOP, Api, python_plan
from gateway_teams import Team

from harness import BIN, wait_until

STATELESS = "2026-07-28"
FIGURE = "plt.plot(orders['total']); result = orders['total'].sum()"
CALLS = {
    "list": ("list_databases", {}),
    "describe": ("describe_database", {"db": "shop", "tables": ["orders"]}),
    "query": ("query", {"db": "shop", "sql": BY_REGION}),
    "plan": ("run_plan", {"db": "shop", "plan": python_plan(FIGURE, ["result"])}),
    "ask": ("ask", {"db": "shop", "question": "Totals?", "caption": False}),
    "write": ("query", {"db": "shop", "sql": "DROP TABLE orders"}),
    "jail": ("run_plan", {"db": "shop", "plan": python_plan("import socket; socket.socket()")}),
    "incomplete": ("query", {"db": "shop"}),
    "unknown": ("drop_everything", {}),
}


@pytest.fixture(scope="module")
def system_options():
    return {"http": True, "sandboxes": 1}


@pytest.fixture(scope="module")
def api(system):
    system.add_sqlite("shop", SHOP + "CREATE TABLE other (x);")
    return Api(system.url, system.owner_key)


@pytest.fixture(scope="module")
def sdk_sessions(system, model, api):
    model.script(BY_REGION)
    calls = {label: {"name": name, "arguments": given} for label, (name, given) in CALLS.items()}
    job = {"command": str(BIN / "askq"), "url": f"{api.url}/mcp", "key": api.key, "calls": calls}
    done = subprocess.run(
        [shutil.which("node"), Path(__file__).with_name("mcp_client.mjs")],
        input=json.dumps(job),
        env=system.environment(),
        capture_output=True,
        text=True,
        timeout=240,
    )
    assert done.returncode == 0, done.stderr
    return json.loads(done.stdout)


@pytest.mark.parametrize(
    "way",
    ["stdio handshake", "stdio stateless", "http handshake", "http stateless", "sse handshake"],
)
def test_the_official_client_uses_every_tool(sdk_sessions, way):
    session = sdk_sessions[way]
    assert session["version"] == (STATELESS if "stateless" in way else "2025-11-25")
    assert session["progress"][0] == {"progress": 1, "message": "pending: waiting for plan"}
    names = [tool["name"] for tool in session["tools"]]
    assert names == ["list_databases", "describe_database", "query", "run_plan", "ask"]
    assert all(tool["annotations"]["readOnlyHint"] for tool in session["tools"])

    results = dict(session["results"])
    assert results.pop("unknown") == {"code": -32602}
    content = {label: result["structuredContent"] for label, result in results.items()}
    assert all(json.loads(results[k]["content"][0]["text"]) == content[k] for k in results)
    assert [one["name"] for one in content["list"]["databases"]] == ["shop"]
    assert [one["name"] for one in content["describe"]["tables"]] == ["orders"]
    assert content["query"]["answer"]["rows"] == [["north", 12], ["south", 7]]
    assert content["ask"]["answer"]["rows"] == [["north", 12], ["south", 7]]
    assert content["plan"]["answer"]["rows"] == [[19]]
    assert base64.b64decode(results["plan"]["content"][1]["data"]).startswith(b"\x89PNG")
    failed = {k: content[k]["error"]["kind"] for k in results if results[k]["isError"]}
    assert failed == {
        "write": "invalid_sql",
        "jail": "sandbox_failed",
        "incomplete": "invalid_request",
    }


def request(method, version=None, **params):
    if version:
        params["_meta"] = {
            "io.modelcontextprotocol/protocolVersion": version,
            "io.modelcontextprotocol/clientCapabilities": {},
        }
    return {"jsonrpc": "2.0", "id": 7, "method": method, "params": params}


def headers_for(method, name=None, version=STATELESS):
    named = {"Mcp-Name": name} if name else {}
    return {"MCP-Protocol-Version": version, "Mcp-Method": method, **named}


def call_tool(api, name, **arguments):
    return api.post("/mcp", request("tools/call", name=name, arguments=arguments)).ok()["result"]


LIST_DATABASES = request("tools/call", STATELESS, name="list_databases")


@pytest.mark.parametrize(
    ("body", "headers", "status", "code"),
    [
        (b"{", {}, 400, -32700),
        (b"[]", {}, 400, -32600),
        (request("resources/list"), {}, 200, -32601),
        (request("tools/list"), {"MCP-Protocol-Version": "1999-01-01"}, 400, -32022),
        (request("tools/list"), headers_for("tools/list"), 400, -32602),
        (request("ping", STATELESS), headers_for("ping"), 404, -32601),
        (request("tools/list", "2099"), headers_for("tools/list", version="2099"), 400, -32022),
        (request("tools/list", STATELESS), headers_for("tools/call"), 400, -32020),
        (LIST_DATABASES, headers_for("tools/call", "query"), 400, -32020),
        (LIST_DATABASES, headers_for("tools/call", "=?base64?bGlzdF9kYXRhYmFzZXM=?="), 200, None),
    ],
)
def test_http_keeps_each_generations_rules(api, body, headers, status, code):
    response = api.post("/mcp", body, headers=headers)
    assert (response.status, response.json.get("error", {}).get("code")) == (status, code)


@pytest.mark.parametrize("version", ["2025-03-26", "2024-11-05"])
def test_an_older_client_keeps_its_version_and_may_send_batches(system, api, version):
    opened = api.post("/mcp", request("initialize", protocolVersion=version)).ok()
    assert opened["result"]["protocolVersion"] == version
    told = {"jsonrpc": "2.0", "method": "notifications/initialized"}
    query = request("tools/call", name="query", arguments={"db": "shop", "sql": "SELECT 5"})
    batch = json.dumps([told, query, {**request("ping"), "id": 8}])
    for answers in (api.post("/mcp", batch).ok(), system.run("mcp", stdin=batch).json):
        by_id = {answer["id"]: answer["result"] for answer in answers}
        assert (len(answers), by_id[8]) == (2, {})
        assert json.loads(by_id[7]["content"][0]["text"])["answer"]["rows"] == [[5]]
    assert api.post("/mcp", json.dumps([told])).status == 202
    assert api.post("/mcp", json.dumps([told] * 33)).status == 400
    assert api.post("/mcp", batch, headers={"MCP-Protocol-Version": "2025-06-18"}).status == 400


def test_a_stream_takes_messages_from_its_own_key_only(system, api):
    with api.exchange("GET", "/mcp/sse", headers={"Accept": "text/event-stream"}) as stream:
        assert stream.readline() == b"event: endpoint\n"
        endpoint = "/mcp/" + stream.readline().decode().split()[1]
        assert Team(system, setup=None).admin.post(endpoint, request("ping")).status == 404
        assert api.post(endpoint, request("ping")).status == 202
    wait_until(lambda: api.post(endpoint, request("ping")).status == 404)


def test_the_text_is_short_and_the_structured_content_whole(api):
    counting = "WITH RECURSIVE n(i) AS (VALUES (1) UNION ALL SELECT i + 1 FROM n WHERE i < 500)"
    result = call_tool(api, "query", db="shop", sql=f"{counting} SELECT i FROM n")
    text = json.loads(result["content"][0]["text"])
    assert text["answer"]["rows"] == result["structuredContent"]["answer"]["rows"][:100]
    assert len(result["structuredContent"]["answer"]["rows"]) == 500
    assert "the first 100 of 500 rows" in text["shortened"]

    result = call_tool(api, "query", db="shop", sql="SELECT 'x' || printf('%.*c', 90000, 'é')")
    assert len(result["content"][0]["text"]) < 5000
    assert len(result["structuredContent"]["answer"]["rows"][0][0]) == 90001


def test_a_description_has_the_notes_that_a_model_may_see(system):
    wide = "".join(f"CREATE TABLE log_{n} (a, b, c, d, e, f, g, h);" for n in range(30))
    admin = Team(system, setup=SHOP + wide).admin
    notes = {
        "hints": ["Weeks start on Monday"],
        "glossary": [
            {"term": "takings", "meaning": "sales", "table": "orders", "sql": "sum(total)"}
        ],
        "filters": [{"table": "orders", "condition": "region <> 'test'"}],
        "examples": [{"question": "Best?", "sql": "SELECT max(total) FROM orders"}],
        "owner_descriptions": [{"table": "orders", "column": "region", "text": "Of delivery"}],
    }
    admin.post("/databases/shop/import", notes).ok()

    def told(**arguments):
        text = call_tool(admin, "describe_database", db="shop", **arguments)["content"][0]["text"]
        assert len(text) < 5000
        marks = ["Monday", "sum(total)", "<> 'test'", "max(total)", "Of delivery"]
        return [mark in text for mark in marks]

    assert told() == told(tables=["orders"]) == [True] * 5
    assert told(question="What are the takings by region?")[:3] == [True] * 3
    admin.patch("/databases/shop", {"options": {"deny": ["orders.total"]}}).ok()
    assert told() == [True, False, True, False, True]
    assert told(question="What are the takings by region?")[1::2] == [False, False]


def test_a_doubt_reaches_the_assistant_in_words(api):
    result = call_tool(api, "query", db="shop", sql="SELECT sum(total) / count(*) FROM orders")
    assert [w["cause"] for w in result["structuredContent"]["warnings"]] == ["integer_division"]
    assert "drops the fraction" in result["content"][0]["text"]


def test_a_page_of_another_origin_is_refused(api):
    assert api.post("/mcp", request("ping"), headers={"Origin": "http://example.com"}).status == 403
    assert api.post("/mcp", request("ping"), headers={"Origin": api.url}).status == 200


@pytest.mark.parametrize(
    ("tables", "kind", "cause"),
    [
        (["orders", "Other"], "not_found", "'Other'"),
        ("orders", "invalid_request", "list of names"),
        ([1], "invalid_request", "list of names"),
    ],
)
def test_describing_a_table_that_is_not_there_is_an_error(api, tables, kind, cause):
    result = call_tool(api, "describe_database", db="shop", tables=tables)
    error = result["structuredContent"]["error"]
    assert (result["isError"], error["kind"]) == (True, kind)
    assert cause in error["message"]


def test_budgets_apply(system):
    ann = Team(system, requests_per_minute=1).member("ann")
    assert not call_tool(ann, "query", db="shop", sql="SELECT 1")["isError"]
    refused = call_tool(ann, "query", db="shop", sql="SELECT 1")
    assert (refused["isError"], refused["structuredContent"]["error"]["kind"]) == (
        True,
        "rate_limited",
    )


def test_privacy_decides_what_the_assistant_sees(system):
    team = Team(system)
    ann = team.member("ann")
    seen = {}
    for privacy in ("results", "samples", "schema"):
        team.admin.patch("/databases/shop", {"options": {"privacy": privacy}}).ok()
        described = call_tool(ann, "describe_database", db="shop")
        queried = call_tool(ann, "query", db="shop", sql=BY_REGION)
        seen[privacy] = ["north" in json.dumps(result) for result in (described, queried)]
    assert seen == {"results": [True, True], "samples": [True, False], "schema": [False, False]}


def last_error(api):
    return (api.get("/runs/last").json["error"] or {}).get("kind")


def test_leaving_cancels_a_stateless_call(api, model):
    model.script("SELECT 1", hold=threading.Event())
    call = request("tools/call", STATELESS, name="ask", arguments={"db": "shop", "question": "q"})
    with api.start_post("/mcp", call, headers_for("tools/call", "ask")):
        wait_until(lambda: model.requests)
    wait_until(lambda: last_error(api) == "cancelled")


def test_stdio_serves_on_while_a_call_waits_and_cancels_it(system, api, model):
    model.script("SELECT 1", hold=threading.Event())
    server = system.spawn("askq", "mcp", stdin=subprocess.PIPE, stdout=subprocess.PIPE, bufsize=0)

    def send(message):
        server.stdin.write(json.dumps(message).encode() + b"\n")

    send(request("tools/call", name="ask", arguments={"db": "shop", "question": "q"}))
    wait_until(lambda: model.requests)
    send({**request("ping"), "id": "meanwhile"})
    assert json.loads(server.stdout.readline())["id"] == "meanwhile"
    send({"jsonrpc": "2.0", "method": "notifications/cancelled", "params": {"requestId": 7}})
    assert server.communicate(timeout=60)[0] == b""
    assert (server.returncode, last_error(api)) == (0, "cancelled")


def test_stdio_survives_bad_lines_and_answers_all_before_it_ends(system, api):
    query = request("tools/call", name="query", arguments={"db": "shop", "sql": "SELECT 5"})
    lines = ["not json", "", "x" * 2_000_000, json.dumps(query)]
    output = system.run("mcp", stdin="\r\n".join(lines)).check().stdout
    broken, large, answered = map(json.loads, output.splitlines())
    assert (broken["error"]["code"], large["error"]["code"]) == (-32700, -32600)
    assert answered["result"]["structuredContent"]["answer"]["rows"] == [[5]]
