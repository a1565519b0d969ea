"""A Kusto source, through the real programs, against a loopback server."""

import json
from urllib.parse import parse_qs

import pytest
from rest_servers import (
    HANG,
    Kusto,
    Response,
    awaiting_refresh,
    kusto_error,
    kusto_frames,
    kusto_table,
)

from harness import free_port, wait_until

ONE = kusto_table({"n": "long"}, [[1]])
TOO_LARGE = kusto_error("Query result set has exceeded the limit (E_QUERY_RESULT_SET_TOO_LARGE)")


@pytest.fixture(scope="module")
def kusto(system):
    with Kusto() as server:
        system.add("storms", server.target, "--password-stdin", stdin=Kusto.SECRET)
        server.first_requests = server.requests
        yield server


def query(system, kusto, reply, *flags):
    kusto.will_reply(reply)
    return system.json("sql", "-d", "storms", "Storms | take 5", *flags)


def test_adding_signs_in_once_and_reads_the_schema(system, kusto):
    (sign_in,) = [request for request in kusto.first_requests if "oauth2" in request.path]
    assert parse_qs(sign_in.text) == {
        "grant_type": ["client_credentials"],
        "client_id": ["app"],
        "client_secret": [Kusto.SECRET],
        "resource": [f"http://{kusto.address}"],
    }
    shown = system.run("db", "show", "storms", "--json").check()
    assert shown.json["dialect"] == "kql"
    tables = {table["name"]: table for table in shown.json["tables"]}
    assert set(tables) == {"Storms", "Locked table", "Daily"}
    columns = {column["name"]: column["type"] for column in tables["Storms"]["columns"]}
    assert columns == Kusto.COLUMNS
    assert "s3cret" not in shown.stdout + system.logs()


def test_a_query_carries_the_locks_and_limits(system, kusto):
    run = query(system, kusto, Response(kusto_frames(ONE)), "--row-cap", 7, "--timeout", 20)
    (request,) = kusto.sent_to("/v2/rest/query")
    assert (request.json["db"], request.json["csl"]) == ("Storm db", "Storms | take 5")
    assert request.headers["x-ms-readonly"] == "true"
    assert run["id"] in request.headers["x-ms-client-request-id"]
    options = request.json["properties"]["Options"]
    locks = ["callout", "external_data", "external_table", "remote_entities", "impersonation"]
    assert all(options[f"request_{lock}_disabled"] for lock in [*locks, "sandboxed_execution"])
    assert options["request_readonly"]
    assert options["request_readonly_hardline"]
    assert options["query_language"] == "csl"
    assert options["query_take_max_records"] == 8
    assert 1 <= int(options["servertimeout"].removesuffix("s")) <= 21
    assert kusto.sent_to("/v1/rest/mgmt") == []


def test_values_are_exact(system, kusto):
    kinds = ["bool", "long", "real", "decimal", "string", "datetime", "timespan", "guid", "dynamic"]
    guid = "74be27de-1e4e-49d9-b579-fe0b331d3642"
    rows = [
        [True, 2**63 - 1, 0.30000000000000004, "LONG", "a\0é", "2024-01-31T10:00:00.1234567Z"],
        [0, -5, "NaN", "1.10", '"1234567890123456789012', "2024-01-31T10:00:00.0000000Z"],
    ]
    rows[0] += ["1.02:03:04", guid, {"a": [1, 0.1]}]
    rows[1] += [-937840000005, None, "text"]
    text = json.dumps(kusto_frames(kusto_table({kind: kind for kind in kinds}, rows)))
    body = text.replace('"LONG"', "12345678901234567890.123456789").encode()
    answer = query(system, kusto, Response(body))["answer"]
    assert answer["types"][:6] == ["boolean", "integer", "float", "decimal", "text", "timestamptz"]
    assert answer["types"][6:] == ["other"] * 3
    first, second = answer["rows"]
    assert first[:4] == [
        True,
        str(2**63 - 1),
        0.30000000000000004,
        "12345678901234567890.123456789",
    ]
    assert first[4:8] == ["a\0é", "2024-01-31T10:00:00.1234567Z", "1.02:03:04", guid]
    assert json.loads(first[8]) == {"a": [1, 0.1]}
    assert second[:5] == [False, -5, "NaN", "1.10", '"1234567890123456789012']
    assert second[5:] == ["2024-01-31T10:00:00Z", "-1.02:03:04.0000005", None, "text"]


@pytest.mark.parametrize(
    ("rows", "completion", "truncated"),
    [
        ([[1], [2]], {}, False),
        ([[1], [2], [3]], {}, True),
        ([[1], [2], {"OneApiErrors": [TOO_LARGE]}], {"HasErrors": True}, True),
    ],
)
def test_truncated_only_when_rows_were_cut(system, kusto, rows, completion, truncated):
    errors = {"OneApiErrors": [TOO_LARGE]} if completion else {}
    frames = kusto_frames(kusto_table({"n": "long"}, rows), **completion, **errors)
    answer = query(system, kusto, Response(frames), "--row-cap", 2)["answer"]
    assert (answer["rows"], answer["truncated"]) == ([[1], [2]], truncated)


LOW_MEMORY = {"OneApiErrors": [kusto_error("Low memory condition")]}
LEVEL_2 = kusto_table(
    {"Level": "int", "Payload": "string"},
    [[4, "fine"], [2, "shard lost"]],
    "QueryCompletionInformation",
)


@pytest.mark.parametrize(
    ("reply", "kind", "words"),
    [
        (
            Response(kusto_frames(ONE, HasErrors=True, **LOW_MEMORY)),
            "execution_failed",
            "Low memory",
        ),
        (Response(kusto_frames(ONE, HasErrors=True)), "execution_failed", "no reason"),
        (Response(kusto_frames(ONE, Cancelled=True)), "execution_failed", "cancelled"),
        (
            Response(kusto_frames(ONE | {"Rows": [[1], LOW_MEMORY]})),
            "execution_failed",
            "Low memory",
        ),
        (Response(kusto_frames(ONE, LEVEL_2)), "execution_failed", "shard lost"),
        (Response(kusto_frames(ONE)[:-1]), "execution_failed", "last frame"),
        (Response(b'[{"FrameType": "Data'), "execution_failed", "last frame"),
        (Response(kusto_frames(ONE, ONE)), "execution_failed", "2 tables"),
        (Response(kusto_frames(ONE | {"Rows": [[1, 2]]})), "execution_failed", "not a table"),
        (Response(kusto_error("SYN0002: expected |"), 400), "execution_failed", "SYN0002"),
        (Response(kusto_error("throttled"), 429), "overloaded", "throttled"),
        (Response(kusto_error("timed out"), 504), "execution_timeout", "timed out"),
        (Response(b"<html>", 520), "execution_failed", "HTTP 520"),
    ],
)
def test_errors_also_inside_a_200(system, kusto, reply, kind, words):
    run = query(system, kusto, reply)
    assert (run["state"], run["answer"], run["error"]["kind"]) == ("failed", None, kind)
    assert words in run["error"]["message"]


def test_an_unknown_name_is_the_errors_cause(system, kusto):
    text = "Semantic error: 'table' operator: Failed to resolve table expression named 'Storms'"
    kusto.will_reply(Response(kusto_error(text), 400))
    with awaiting_refresh(system, "storms"):
        error = system.json("sql", "-d", "storms", "Storms | take 1")["error"]
    assert (error["cause"], error["name"]) == ("unknown_table", "Storms")


def test_a_refused_query_never_leaves(system, kusto):
    kusto.will_reply(None)
    run = system.json("sql", "-d", "storms", ".drop table Storms")
    assert run["error"]["kind"] == "invalid_sql"
    assert not any(".drop" in request.text for request in kusto.requests)


def cancelled_on_server(kusto):
    request_id = kusto.sent_to("/v2/rest/query")[0].headers["x-ms-client-request-id"]
    commands = [request.json["csl"] for request in kusto.sent_to("/v1/rest/mgmt")]
    return f'.cancel query "{request_id}"' in commands


def test_a_timeout_or_cancel_stops_the_query_on_the_server(system, kusto):
    assert query(system, kusto, HANG, "--timeout", 1)["error"]["kind"] == "execution_timeout"
    wait_until(lambda: cancelled_on_server(kusto))

    run = query(system, kusto, HANG, "--detach")
    wait_until(lambda: kusto.sent_to("/v2/rest/query"))
    system.run("cancel", run["id"])
    wait_until(lambda: cancelled_on_server(kusto))


def test_a_revoked_token_is_replaced(system, kusto):
    assert query(system, kusto, Response(kusto_frames(ONE)))["state"] == "success"
    kusto.token = "token-2"
    assert query(system, kusto, Response(kusto_frames(ONE)))["state"] == "success"
    assert len(kusto.sent_to("/t1/oauth2/token")) == 1


def test_a_ready_token_and_private_schema(system, kusto):
    kusto.will_reply(None)
    target = f"kusto://:{kusto.token}@{kusto.address}/Storm%20db?tls=off"
    system.add("private", target, "--privacy", "schema")
    assert "Storms" not in [request.json["csl"] for request in kusto.requests]
    assert kusto.token not in system.run("db", "show", "private", "--json").stdout


def test_bad_sources_are_refused_with_the_cause(system, kusto):
    good = kusto.target
    attempts = [
        (good, "wrong-secret", [], "Invalid client secret ************"),
        (good.replace("Storm%20db", "other"), Kusto.SECRET, [], "was not found"),
        (good.replace("/Storm%20db", ""), Kusto.SECRET, [], "names no database"),
        (good.replace("tenant=t1&", ""), Kusto.SECRET, [], "tenant"),
        (good + "&colour=red", Kusto.SECRET, [], "unknown parameter"),
        (good, Kusto.SECRET, ["--deny", "Storms"], "permissions"),
        (good, Kusto.SECRET, ["--timezone", "Europe/Paris"], "UTC"),
        (f"kusto://127.0.0.1:{free_port()}/db", "token", [], "cannot reach"),
    ]
    for target, secret, flags, words in attempts:
        result = system.run("db", "add", "bad", target, "--password-stdin", *flags, stdin=secret)
        assert (result.status, words in result.stderr) == (1, True), result.stderr


def test_ask_prompts_in_kql_and_repairs_a_refusal(system, kusto, model):
    kusto.will_reply(Response(kusto_frames(kusto_table({"State": "string"}, [["TEXAS"]]))))
    model.script(["Storms | union database('d').T", "Storms | top 1 by Damage | project State"])
    run = system.json("ask", "-d", "storms", "Which state had the worst storm?", "--no-caption")
    assert run["answer"]["rows"] == [["TEXAS"]], run
    prompt, repair = (request.text for request in model.requests)
    for words in ["KQL", "summarize", "['title']", "TEXAS", "One row for each storm"]:
        assert words in prompt
    assert "SELECT " not in prompt
    assert "database() is not allowed" in repair
