"""An Elasticsearch source, through the real programs, against a loopback server."""

import base64
import json
import ssl
import subprocess
import threading

import pytest
from rest_servers import HANG, Elasticsearch, Response, awaiting_refresh, esql_error, esql_result

from harness import wait_until

ONE = esql_result({"n": "long"}, [[1]])


@pytest.fixture(scope="module")
def elastic(system):
    with Elasticsearch() as server:
        system.add("search", server.target, "--password-stdin", stdin=Elasticsearch.KEY)
        yield server


def query(system, elastic, reply, *flags):
    elastic.will_reply(reply)
    return system.json("sql", "-d", "search", "FROM other // note", *flags)


def test_indices_and_data_streams_are_tables(system, elastic):
    shown = system.run("db", "show", "search", "--json").check()
    assert shown.json["dialect"] == "esql"
    assert {
        table["name"]: [(column["name"], column["type"]) for column in table["columns"]]
        for table in shown.json["tables"]
    } == {
        "logs-app": [("@timestamp", "date"), ("host.name", "keyword"), ("status", "keyword")],
        "orders": [("status", "keyword"), ("unit price", "double")],
    }
    assert elastic.KEY not in shown.stdout + system.logs()


def test_a_query_asks_for_whole_results_and_one_row_more(system, elastic):
    run = query(system, elastic, Response(ONE), "--row-cap", 7)
    (request,) = elastic.requests
    assert request.path == "/_query?format=json&allow_partial_results=false"
    assert request.json == {"query": "FROM other // note\n| LIMIT 8"}
    assert run["id"] in request.headers["X-Opaque-Id"]


def test_values_are_exact(system, elastic):
    kinds = ["boolean", "long", "unsigned_long", "double", "keyword", "date", "date_nanos", "ip"]
    rows = [
        [True, -(2**63), 2**64 - 1, 0.1, "é", "2024-01-31T10:00:00.000Z"],
        [None, [1, 2], 5, 1e300, "b", "2024-01-01T00:30:00.250+01:00"],
    ]
    rows[0] += ["2024-01-31T10:00:00.123456789Z", "::1"]
    rows[1] += [None, None]
    warning = (
        '299 Elasticsearch-9.1.0-abc "evaluation of [a > \\"b\\"] failed, treating it as null"'
    )
    reply = Response(esql_result({kind: kind for kind in kinds}, rows), 200, [("Warning", warning)])
    run = query(system, elastic, reply)
    assert run["answer"]["types"] == [
        *["boolean", "mixed", "decimal", "float", "text", "timestamptz", "timestamptz", "other"]
    ]
    first, second = run["answer"]["rows"]
    assert first[:6] == [True, str(-(2**63)), str(2**64 - 1), 0.1, "é", "2024-01-31T10:00:00Z"]
    assert first[6:] == ["2024-01-31T10:00:00.123456789Z", "::1"]
    assert json.loads(second[1]) == [1, 2]
    assert second[2:] == ["5", 1e300, "b", "2023-12-31T23:30:00.25Z", None, None]
    assert 'evaluation of [a > "b"] failed' in run["warnings"][0]["message"]


def test_truncated_only_when_rows_were_cut_here_or_by_the_server(system, elastic):
    expected = {
        (1500, 10000): (1500, False),
        (5, 5): (5, False),
        (6, 5): (5, True),
        (10000, 10000): (10000, False),
        (10001, 10000): (10000, True),
        (15000, 20000): (10000, True),
    }
    runs = system.batch(
        [{"db": "search", "sql": f"FROM numbers-{rows}", "row_cap": cap} for rows, cap in expected]
    )
    found = [(run["answer"]["row_count"], run["answer"]["truncated"]) for run in runs]
    assert found == list(expected.values())


@pytest.mark.parametrize(
    ("reply", "kind", "words"),
    [
        (Response(ONE | {"is_partial": True}), "execution_failed", "partial"),
        (Response(esql_error("shard failed").body), "execution_failed", "shard failed"),
        (Response(b"<html>"), "execution_failed", "not a table"),
        (esql_error("line 1:6: mismatched input"), "execution_failed", "mismatched input"),
        (esql_error("action is unauthorized", 403), "execution_failed", "permissions"),
        (esql_error("Data too large", 429), "overloaded", "Data too large"),
    ],
)
def test_errors_also_inside_a_200(system, elastic, reply, kind, words):
    run = query(system, elastic, reply)
    assert (run["state"], run["answer"], run["error"]["kind"]) == ("failed", None, kind)
    assert words in run["error"]["message"]


def test_an_unknown_name_is_the_errors_cause(system, elastic):
    reply = esql_error("Found 1 problem\nline 1:18: Unknown column [unwritten]")
    with awaiting_refresh(system, "search"):
        error = query(system, elastic, reply)["error"]
    assert error["cause"] == "unknown_column"
    assert "name" not in error


def test_a_server_from_before_partial_results(system, elastic):
    def reply(request):
        refusal = "request [/_query] contains unrecognized parameter: [allow_partial_results]"
        return esql_error(refusal) if "allow_partial" in request.path else Response(ONE)

    assert query(system, elastic, reply)["answer"]["rows"] == [[1]]


def test_a_timeout_or_cancel_closes_the_connection(system, elastic):
    assert query(system, elastic, HANG, "--timeout", 1)["error"]["kind"] == "execution_timeout"
    wait_until(lambda: elastic.requests[0].hung_up)

    run = query(system, elastic, HANG, "--detach")
    wait_until(lambda: elastic.requests)
    system.run("cancel", run["id"])
    wait_until(lambda: elastic.requests[0].hung_up)


def test_basic_and_bearer_over_verified_tls(system, tmp_path):
    certificate, key = tmp_path / "server.pem", tmp_path / "server.key"
    subprocess.run(
        [
            *["openssl", "req", "-x509", "-newkey", "ed25519", "-nodes", "-subj", "/CN=test"],
            *["-addext", "subjectAltName=IP:127.0.0.1", "-out", certificate, "-keyout", key],
        ],
        check=True,
        capture_output=True,
    )
    tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    tls.load_cert_chain(certificate, key)
    with Elasticsearch(tls) as server:
        server.authorization = "Basic " + base64.b64encode(b"reader:p@ss/1").decode()
        target = f"elasticsearch://reader:p%40ss%2F1@{server.address}/orders,logs-*"
        assert "certificate" in system.run("db", "add", "basic", target).stderr
        assert server.requests == []
        system.add("basic", f"{target}?ca={certificate}")
        assert server.requests[0].path.startswith("/orders,logs-*/_field_caps?")

        server.authorization = "Bearer token"
        target = f"elasticsearch://:token@{server.address}?ca={certificate}"
        assert "HTTP 401" in system.run("db", "add", "bearer", target).stderr
        system.add("bearer", f"{target}&auth=bearer")

        admin = system.json("key", "create", "admin", "--admin")["key"]
        refusal = system.run("db", "add", "peek", f"{target}&auth=bearer", key=admin)
        assert (refusal.status, "folders" in refusal.stderr) == (1, True), refusal.stderr


def test_ask_prompts_in_esql(system, elastic, model):
    elastic.will_reply(Response(esql_result({"total": "double"}, [[12.5]])))
    model.script('FROM orders | WHERE status == "paid" | STATS total = SUM(`unit price`)')
    run = system.json("ask", "-d", "search", "What do paid orders come to?", "--no-caption")
    assert run["answer"]["rows"] == [[12.5]], run
    for words in ["ES|QL", "STATS", "`unit price`", "refunded"]:
        assert words in model.requests[0].text
    assert "SELECT " not in model.requests[0].text


def test_a_slow_refresh_does_not_undo_a_later_one(system):
    is_held, may_end = threading.Event(), threading.Event()

    def slow_field_caps():
        is_held.set()
        may_end.wait(60)
        return Elasticsearch.field_caps()

    def field_caps_with_new_index():
        caps = Elasticsearch.field_caps()
        return caps | {"indices": [*caps["indices"], "refunds"]}

    with Elasticsearch() as server:
        system.add("growing", server.target, "--password-stdin", stdin=Elasticsearch.KEY)
        server.field_caps = slow_field_caps
        server.will_reply(esql_error("Found 1 problem\nline 1:6: Unknown index [refunds]"))
        system.json("sql", "-d", "growing", "FROM refunds")
        assert is_held.wait(60)
        server.field_caps = field_caps_with_new_index
        system.run("db", "refresh", "growing").check()
        may_end.set()
        wait_until(lambda: not any(each["running"] for each in system.status()["workers"]))
    assert "refunds" in [table["name"] for table in system.json("db", "show", "growing")["tables"]]
