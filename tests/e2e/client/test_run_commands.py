"""Submitting runs, and finding them again."""

import csv
import io
import json
import signal
import subprocess
import threading

import pytest
from client_support import (
    BY_REGION,
    ENDLESS,
    SHOP,
    counting,
    plan_of,
    python_plan,
    query_block,
    rows,
)

from harness import wait_until

TOTALS = [["north", 12], ["south", 7]]


@pytest.fixture(scope="module", autouse=True)
def shop(system):
    return system.add_sqlite("shop", SHOP)


@pytest.fixture
def held(model):
    """The model answers only once this is set."""
    release = threading.Event()
    model.script(BY_REGION, hold=release)
    yield release
    release.set()


def test_flags_go_before_or_after_and_a_comment_is_no_flag(system):
    result = system.run("--json", "--db=shop", "sql", "-- totals\n" + BY_REGION).check()
    assert result.json["answer"]["rows"] == TOTALS
    assert rows(system, "sql", "-", "-d", "shop", stdin="\ufeff" + BY_REGION + "\r\n") == TOTALS


def test_a_piped_answer_is_an_aligned_table_and_nothing_else(system):
    printed = system.run("sql", "-d", "shop", BY_REGION).check().stdout
    assert printed == "name   total\n─────  ─────\nnorth     12\nsouth      7\n"


def test_failed_and_refused_runs_are_printed_with_json(system):
    for db, query, kind in (
        ("shop", "DELETE FROM orders", "invalid_sql"),
        ("shop", b"SELECT '\xff'", "invalid_sql"),
        ("shop", "SELECT 1\0; DROP TABLE orders", "invalid_sql"),
        ("nowhere", "SELECT 1", "not_found"),
    ):
        result = system.run("sql", "-d", db, "-", "--json", stdin=query)
        assert (result.status, result.json["state"]) == (1, "failed")
        assert result.json["error"]["kind"] == kind
        assert result.json["error"]["message"] in result.stderr


def test_a_refused_run_has_every_field_of_a_run(system):
    ran, refused = system.batch([{"db": db, "sql": "SELECT 1"} for db in ("shop", "absent")])
    assert refused.keys() == ran.keys()
    assert (refused["id"], refused["usage"], refused["trace"]) == (None, ran["usage"], [])


def test_csv_is_safe_for_a_spreadsheet(system):
    query = """SELECT '=1+1' AS "@a", -5, -0.5, 'a,"b"' || char(10) || 'c', NULL, '-7', ' +x'"""
    printed = system.run("sql", "-d", "shop", query, "--csv").check().stdout
    header, row = csv.reader(io.StringIO(printed))
    assert header[0] == "'@a"
    assert row == ["'=1+1", "-5", "-0.5", 'a,"b"\nc', "", "-7", "' +x"]


def test_a_cut_answer_says_so_and_a_cut_csv_exits_3(system):
    cut = system.run("sql", "-d", "shop", counting(5), "--row-cap", 2, "--csv")
    assert (cut.status, cut.stdout) == (3, "i\n1\n2\n")
    assert "Truncated" in system.run("get", "last").check().stdout


def test_timeout_limits_a_step(system):
    run = system.json("sql", "-d", "shop", ENDLESS, "--timeout", 0.2)
    assert run["error"]["kind"] == "execution_timeout"


def test_run_and_replay_take_the_limits_and_detach(system):
    plan = plan_of(query_block("totals", BY_REGION))
    stored = system.json("run", "-d", "shop", "-", "--row-cap", 1, "--detach", stdin=plan)
    assert rows(system, "wait", stored["id"]) == TOTALS[:1]
    endless = plan_of(query_block("endless", ENDLESS))
    stopped = system.json("run", "-d", "shop", "-", "--timeout", 0.2, stdin=endless)
    assert "0.2 s" in stopped["error"]["message"]
    again = system.json("replay", stopped["id"], "--timeout", 0.1, "--detach")
    assert "0.1 s" in system.json("wait", again["id"])["error"]["message"]
    late = system.json("replay", stopped["id"], "--deadline", 0.2)
    assert "deadline" in late["error"]["message"]


def test_a_request_may_ask_for_its_plan_alone(system):
    (run,) = system.batch([{"db": "shop", "sql": ENDLESS, "plan_only": True}])
    assert (run["state"], run["answer"]) == ("success", None)
    assert run["plan"]["blocks"][0]["sql"] == ENDLESS
    refused = system.json("sql", "-d", "shop", "DELETE FROM orders", "--plan-only")
    assert refused["error"]["kind"] == "invalid_sql"


def test_a_partial_run_exits_3_and_keeps_its_steps(system):
    overflow = "SELECT abs(-9223372036854775807 - min(id)) FROM orders"
    plan = plan_of(query_block("good", BY_REGION), query_block("bad", overflow))
    result = system.run("run", "-d", "shop", "-", "--json", stdin=plan)
    assert (result.status, result.json["answer"]) == (3, None)
    assert rows(system, "get", result.json["id"], "--step", "good") == TOTALS


def test_a_finished_step_of_a_partial_run_is_charted(start_system):
    system = start_system(planners=0, sandboxes=1)
    system.add_sqlite("shop", SHOP)
    assert system.run("run", "-d", "shop", "-", stdin=python_plan("1 / 0")).status == 3
    system.run("get", "last", "--step", "totals", "--chart", "totals.png").check()
    assert (system.folder / "totals.png").read_bytes().startswith(b"\x89PNG")


def test_a_plan_that_cannot_be_read_is_named(system):
    broken = system.json("run", "-d", "shop", "-", stdin='{"version":\n oops')["error"]
    assert broken["kind"] == "invalid_plan"
    assert "line 2" in broken["message"]
    missing = system.run("run", "-d", "shop", "absent.json")
    assert missing.status == 1
    assert "absent.json" in missing.stderr


def test_plan_only_prints_what_run_takes(system, model):
    model.script(BY_REGION)
    plan = system.run("ask", "-d", "shop", "Totals?", "--plan-only").check().stdout
    assert system.json("get", "last")["answer"] is None
    (system.folder / "plan.json").write_text(plan)
    assert rows(system, "run", "-d", "shop", "plan.json") == TOTALS


def test_ask_takes_evidence_and_follows_and_replay_needs_no_model(system, model):
    model.script(BY_REGION)
    first = system.json("ask", "-d", "shop", "Totals?", "--no-caption", "--evidence", "Be thorough")
    (request,) = model.requests
    assert "Be thorough" in request.text
    second = system.json("ask", "And now?", "--follow", "last", "--no-caption")
    assert second["follows"] == first["id"]
    assert rows(system, "replay", first["id"], "--row-cap", 1) == TOTALS[:1]
    assert len(model.requests) == 2


def test_ask_takes_a_mode_candidates_and_options(system, model):
    model.script(BY_REGION)
    ask = ("ask", "-d", "shop", "Totals?", "--no-caption")
    voted = system.json(*ask, "--mode", "accurate", "--candidates", 3)
    assert voted["usage"]["model_calls"] == 3
    assert voted["answer"]["confidence_source"] == "agreement"
    assert "prompts and replies" in system.run(*ask, "--mode", "debug").check().stdout
    model.script("SELECT nothing FROM orders")
    assert system.json(*ask, "--option", "repairs=0")["usage"]["model_calls"] == 1


def test_context_calls_no_model(system, model):
    context = system.json("context", "-d", "shop", "Totals by region?")
    assert sorted(context["tables"]) == ["orders", "regions"]
    assert "region_id" in context["prompt"]
    assert model.requests == []


def test_detach_wait_and_delete(system, held):
    detached = system.run("ask", "-d", "shop", "Totals?", "--detach", "--no-caption")
    run_id = detached.check().stdout.strip()
    assert system.json("get", run_id)["state"] in ("pending", "planning")
    held.set()
    assert rows(system, "wait", run_id) == TOTALS
    system.run("delete", "last").check()
    assert system.json("get", run_id)["error"]["kind"] == "not_found"


def test_an_idempotency_key_gives_the_same_run(system):
    submit = ("sql", "-d", "shop", "SELECT 1", "--idempotency-key", "once")
    assert system.json(*submit)["id"] == system.json(*submit, "--detach")["id"]


@pytest.mark.usefixtures("held")
def test_cancel_takes_a_run_or_filters(system):
    system.add_sqlite("other", SHOP)
    requests = [{"db": db, "question": "Totals?"} for db in ("shop", "other", "other")]
    first, *others = system.batch(requests, "--detach")
    assert system.json("cancel", "--older-than", "1h") == {"cancelled": 0}
    assert system.json("cancel", "--state", "executing") == {"cancelled": 0}
    assert system.json("cancel", "--db", "other") == {"cancelled": 2}
    assert system.json("cancel", first["id"])["error"]["kind"] == "cancelled"
    failed = system.json("runs", "--state", "failed", "--db", "other")["runs"]
    assert {run["id"] for run in failed} == {run["id"] for run in others}
    assert system.json("runs", "--older-than", "1d")["runs"] == []


@pytest.mark.usefixtures("held")
def test_only_the_tenant_flag_selects_all_of_a_tenants_runs(system):
    system.run("ask", "-d", "shop", "Totals?", "--detach").check()
    unrelated = system.run("cancel", "--reconnect-timeout", 5, env={"ASKQ_TENANT": "default"})
    assert unrelated.status == 2
    assert system.json("cancel", "--tenant", "default") == {"cancelled": 1}


@pytest.mark.usefixtures("held")
def test_ctrl_c_cancels_the_run(system, model):
    asking = system.spawn("askq", "ask", "-d", "shop", "Totals?")
    wait_until(lambda: model.requests)
    asking.send_signal(signal.SIGINT)
    assert asking.wait(60) == 1
    assert system.json("get", "last")["error"]["kind"] == "cancelled"


def test_batch_keeps_the_order_and_runs_pages_through_them(system):
    system.add_sqlite("many", SHOP)
    requests = [{"sql": counting(2000) if n == 0 else f"SELECT {n}"} for n in range(520)]
    runs = system.batch(requests, "--window", 7, "-d", "many")
    assert [run["answer"]["rows"][-1] for run in runs] == [[2000]] + [[n] for n in range(1, 520)]
    assert len(system.json("runs", "--db", "many")["runs"]) == 50
    listed = system.json("runs", "--db", "many", "--limit", 0)["runs"]
    assert sorted(run["id"] for run in listed) == sorted(run["id"] for run in runs)


def test_batch_gives_a_bad_line_its_own_error(system):
    good = '{"db_id": "shop", "sql": "SELECT 1"}'
    lines = ["\ufeff" + good, "", "oops", "[]", '{"db": "shop"}', " " * (5 << 20) + good, good]
    printed = system.run("batch", stdin="\r\n".join(lines)).check().stdout
    runs = [json.loads(line) for line in printed.splitlines()]
    assert [run["state"] for run in runs] == ["success", *["failed"] * 4, "success"]
    assert {run["error"]["kind"] for run in runs[1:-1]} == {"invalid_request"}
    assert "line 3" in runs[1]["error"]["message"]


def test_batch_converses_on_a_pipe(system):
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    with system.spawn("askq", "batch", **pipes) as batch:
        for number in range(3):
            print(
                json.dumps({"db": "shop", "sql": f"SELECT {number}"}), file=batch.stdin, flush=True
            )
            assert json.loads(batch.stdout.readline())["answer"]["rows"] == [[number]]
    assert batch.returncode == 0


def test_status_and_top(system):
    status = system.status()
    assert sorted(worker["role"] for worker in status["workers"]) == ["executor", "planner"]
    assert status["queues"]["sandbox"]["depth"] == 0
    assert str(status["broker"]["pid"]) in system.run("status").check().stdout
    frames = system.run("top", "--count", 2, "--interval", 0.1, "--json").check().stdout
    assert json.loads(frames.splitlines()[1])["rates"]["submitted"] == 0


def test_a_dead_letter_is_listed_and_retried(start_system, model, held):
    lossy = start_system(env=model.env, planners=0)
    lossy.add_sqlite("shop", SHOP)
    run_id = lossy.json("ask", "-d", "shop", "Totals?", "--detach", "--no-caption")["id"]
    assert "no_worker" in lossy.run("status").stdout
    for attempt in (1, 2, 3):
        planner = lossy.spawn("askq-planner")
        wait_until(lambda attempt=attempt: len(model.requests) == attempt)
        planner.kill()
    assert lossy.json("wait", run_id)["error"]["kind"] == "worker_lost"
    assert [run["id"] for run in lossy.json("dead", "list")["runs"]] == [run_id]
    held.set()
    lossy.spawn("askq-planner")
    lossy.run("dead", "retry", run_id).check()
    assert rows(lossy, "wait", run_id) == TOTALS
