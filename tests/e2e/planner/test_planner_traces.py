"""Trace export over OTLP/HTTP."""

import re
import threading

from planning import SHOP, ask, rows

from harness import Reply, ScriptedModel, wait_until


def attributes(span):
    return {item["key"]: next(iter(item["value"].values())) for item in span["attributes"]}


def spans_in(request):
    return request.body["resourceSpans"][0]["scopeSpans"][0]["spans"]


def test_a_run_arrives_as_langfuse_reads_it(start_system, model):
    with ScriptedModel([Reply(status=503), Reply(body={})]) as collector:
        env = {
            "ASKQ_OTLP_URL": f"http://127.0.0.1:{collector.port}/api/public/otel",
            "ASKQ_OTLP_HEADERS": "Authorization=Basic%20cGs6c2s=, X-Team=data",
        }
        system = start_system(env={**model.env, **env})
        system.add_sqlite("shop", SHOP)
        run = ask(system, "How many orders?")
        wait_until(lambda: len(collector.requests) == 2)

    refused, request = collector.requests
    assert request.body == refused.body
    assert request.path == "/api/public/otel/v1/traces"
    assert request.headers["Authorization"] == "Basic cGs6c2s="
    assert request.headers["X-Team"] == "data"
    assert request.headers["x-langfuse-ingestion-version"] == "4"
    root, *children = spans = spans_in(request)
    assert len({span["spanId"] for span in spans}) == len(spans) == len(run["trace"]) + 1
    for span in spans:
        assert re.fullmatch("[0-9a-f]{32} [0-9a-f]{16}", f"{span['traceId']} {span['spanId']}")
        assert 10**18 < int(span["startTimeUnixNano"]) <= int(span["endTimeUnixNano"])
    assert {span["parentSpanId"] for span in children} == {root["spanId"]}
    assert attributes(root)["langfuse.observation.input"] == "How many orders?"
    [plan] = [attributes(span) for span in children if span["name"] == "plan"]
    assert (plan["gen_ai.operation.name"], plan["gen_ai.request.model"]) == ("chat", "scripted")
    assert plan["gen_ai.usage.input_tokens"] == str(run["usage"]["input_tokens"])


def test_a_stalled_collector_holds_up_nothing(start_system, model):
    release = threading.Event()
    with ScriptedModel(Reply(body={}, hold=release)) as collector:
        env = {"ASKQ_OTLP_URL": f"{collector.url}/traces", "ASKQ_LLM_CONCURRENCY": "1"}
        system = start_system(env={**model.env, **env})
        system.add_sqlite("shop", SHOP)
        ask(system)
        wait_until(lambda: collector.requests)
        # These overfill the backlog, through the planner's only slot.
        large = {"db": "shop", "sql": f"SELECT 1 -- {'long ' * 18_000}"}
        assert all(rows(run) == [[1]] for run in system.batch([large] * 30))
        assert rows(ask(system)) == [[1]]
        wait_until(lambda: system.status()["queues"]["planner"]["depth"] == 0)
        release.set()
        wait_until(lambda: "runs were dropped" in system.logs("planner*"))
