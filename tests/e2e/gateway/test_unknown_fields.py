"""A misspelt field is refused or warned of, whichever way it comes in."""

import json

import pytest
from gateway_api import BY_REGION, SHOP, Api

QUERY = {"type": "sql", "id": "q", "sql": BY_REGION, "output_var": "totals"}
PLAN = {"version": "1", "blocks": [QUERY]}
LIMITS = {"row_cap": 10, "timeout": 60, "deadline": 600}

# Each request, with the name that is unknown and the one that is suggested.
MISSPELT = {
    "request": ({"sql": BY_REGION, "rowcap": 1}, "rowcap", "row_cap"),
    "plan": ({"plan": {**PLAN, "versoin": "1"}}, "versoin", "version"),
    "block": (
        {"plan": {**PLAN, "blocks": [{**QUERY, "descripton": "x"}]}},
        "descripton",
        "description",
    ),
    "option": ({"question": "Totals?", "options": {"exampels": 0}}, "exampels", "examples"),
}


@pytest.fixture(scope="module")
def system_options():
    return {"http": True}


@pytest.fixture(scope="module")
def api(system):
    system.add_sqlite("shop", SHOP)
    return Api(system.url, system.owner_key)


def call_tool(api, name, arguments):
    params = {"name": name, "arguments": arguments}
    body = {"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": params}
    return api.post("/mcp", body).ok()["result"]["structuredContent"]


@pytest.fixture
def submit(system, model, api):
    model.script(BY_REGION)

    def through(way, request):
        if way == "batch":
            return system.batch([request], "-d", "shop")[0]
        if way == "http":
            return api.ask(**request).ok()
        tool = "query" if "sql" in request else "run_plan" if "plan" in request else "ask"
        return call_tool(api, tool, {"db": "shop", **request})

    return through


def unknown_fields(run):
    assert (run["state"], run["answer"]["row_count"]) == ("success", 2), run["error"]
    return [one["message"] for one in run["warnings"] if one["kind"] == "unknown_field"]


@pytest.mark.parametrize(
    ("way", "place"),
    [
        (way, place)
        for way in ("batch", "http", "mcp")
        for place in MISSPELT
        if (way, place) != ("mcp", "option")
    ],
)
def test_a_misspelt_field_warns_and_the_run_goes_on(submit, way, place):
    request, unknown, nearest = MISSPELT[place]
    [message] = unknown_fields(submit(way, request))
    assert unknown in message
    assert f'did you mean "{nearest}"' in message


@pytest.mark.parametrize("way", ["batch", "http", "mcp"])
def test_no_way_in_adds_a_field_of_its_own(submit, way):
    for subject in ({"sql": BY_REGION}, {"plan": PLAN}, {"question": "Totals?"}):
        assert unknown_fields(submit(way, {**subject, **LIMITS})) == []


def test_the_command_prints_the_warning_for_a_misspelt_option(system, model, api):
    model.script(BY_REGION)
    result = system.run("ask", "-d", "shop", "--option", "exampels=0", "Totals?").check()
    assert "north" in result.stdout
    assert result.stderr.count('unknown_field: the option "exampels" is unknown') == 1


def test_the_commands_flags_are_all_known_fields(system, model, api):
    model.script(BY_REGION)
    limits = ["--row-cap", 10, "--timeout", 60, "--deadline", 600]
    first = system.json("ask", "-d", "shop", "Totals?", "--idempotency-key", "once", *limits)
    asking = ["--mode", "accurate", "--candidates", 2, "--no-caption", "--evidence", "None."]
    runs = [
        first,
        system.json("ask", "Again?", "--follow", first["id"], "--option", "python=off", *asking),
        system.json("replay", first["id"], *limits),
        system.json("run", "-d", "shop", "-", stdin=json.dumps(first)),
    ]
    assert [unknown_fields(run) for run in runs] == [[]] * len(runs)


@pytest.mark.parametrize(
    ("tool", "arguments", "refused"),
    [
        ("query", {"sql": BY_REGION, "question": "Totals?"}, "question"),
        ("ask", {"question": "Totals?", "options": {"exampels": 0}}, "options"),
        ("describe_database", {"tabels": ["orders"]}, "tabels"),
    ],
)
def test_a_tool_refuses_what_it_does_not_offer(api, tool, arguments, refused):
    error = call_tool(api, tool, {"db": "shop", **arguments})["error"]
    assert error["message"] == f"{tool} has no argument '{refused}'"


def test_a_misspelt_option_of_a_database_is_refused(api):
    before = api.get("/databases").ok()
    options = {"denny": ["hr"]}
    target = before["databases"][0]["target"]
    for response in (
        api.post("/databases", {"name": "second", "target": target, "options": options}),
        api.patch("/databases/shop", {"options": options}),
    ):
        assert response.refusal == (400, "invalid_request")
        assert response.message == 'the option "denny" is unknown; did you mean "deny"?'
    assert api.get("/databases").ok() == before
