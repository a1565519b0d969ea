"""Probes and follow-ups: what a model is shown of the rows before it plans."""

import os
import signal
import threading

import pytest

from harness import Reply, wait_until
from planner.planning import SHOP, ask, rows

COUNT = "SELECT count(*) FROM orders"
SECRET = {"probe": ["SELECT upper(note) || '!' AS loud FROM orders WHERE note IS NOT NULL"]}
ENDLESS = "WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n) SELECT {} FROM n"


@pytest.fixture(scope="module", autouse=True)
def shop(system):
    path = system.add_sqlite("shop", SHOP)
    system.add("sampled", path, "--privacy", "samples")
    return path


def test_a_probe_s_rows_reach_the_model_the_working_and_the_audit(system, model):
    model.script([SECRET, COUNT])
    run = ask(system)
    assert (rows(run), run["warnings"]) == ([[3]], [])
    assert (run["usage"]["model_calls"], run["usage"]["repairs"]) == (2, 0)
    assert '"probe"' in model.requests[0].text and "RUSH!" in model.requests[1].text
    assert [(probe["columns"], probe["rows"]) for probe in run["probes"]] == [
        (["loud"], [["RUSH!"]])
    ]
    assert "upper(note)" in system.run("get", run["id"]).stdout
    audit = system.home / "audit.log"
    wait_until(lambda: audit.exists() and "upper(note)" in audit.read_text())


def test_probes_are_guarded_and_capped_and_a_failed_one_is_told(system, model):
    probes = ["DELETE FROM orders", ENDLESS.format("i"), ENDLESS.format("max(i)")]
    model.script([{"probe": probes}, COUNT])
    run = ask(system)
    refused, cut, slow = run["probes"]
    assert (rows(run), run["warnings"]) == ([[3]], [])
    assert (refused["error"]["kind"], slow["error"]["kind"]) == ("invalid_sql", "execution_timeout")
    assert (len(cut["rows"]), cut["has_more"]) == (20, True)
    assert model.requests[1].text.count("It failed") == 2


@pytest.mark.parametrize(("options", "rounds"), [({}, 2), ({"probes": 1}, 1), ({"probes": 0}, 0)])
def test_rounds_are_limited(system, model, options, rounds):
    model.script(SECRET)
    run = ask(system, options={"repairs": 0, **options})
    assert (run["error"]["kind"], len(run.get("probes", []))) == ("invalid_plan", rounds)
    assert ('"probe"' in model.requests[0].text) == (rounds > 0)


def test_the_short_prompt_offers_none(system, model):
    ask(system, options={"style": "compact"})
    assert "probe" not in model.requests[0].text


def test_below_the_privacy_results_no_row_reaches_the_model(system, model):
    model.script(COUNT)
    first = ask(system, db="sampled")
    assert '"probe"' not in model.requests[0].text
    model.script([SECRET, COUNT])
    run = ask(system, db="sampled", follow=first["id"], options={"probes": 1})
    assert run["probes"][0]["rows"] == [["RUSH!"]]
    assert not any("RUSH!" in sent.text or "Its answer" in sent.text for sent in model.requests)


def test_a_follow_up_sees_the_earlier_rows_and_its_own_values(system, model):
    model.script("SELECT name || '#' || id FROM customers")
    first = ask(system, "Who are the customers?")
    ask(system, "And only those in cote d'ivoire?", follow=first["id"])
    question = model.requests[-1].body["messages"][-1]["content"]
    assert "Bo#2" in question and "Côte d''Ivoire" in question


def test_a_probe_outlives_its_broker(start_system, model):
    own = start_system(env={**model.env, "ASKQ_LLM_CACHE": "off"})
    own.add_sqlite("shop", SHOP)
    gate = threading.Event()
    model.script([SECRET, Reply(COUNT, hold=gate)])
    run_id = own.json("ask", "-d", "shop", "--detach", "--no-caption", "How many?")["id"]
    wait_until(lambda: len(model.requests) == 2)
    before = own.json("get", run_id)["probes"]
    os.kill(own.status()["broker"]["pid"], signal.SIGKILL)
    gate.set()
    wait_until(lambda: own.run("status").status == 0, what="the next broker")
    run = own.json("wait", run_id)
    assert (rows(run), run["probes"][0]["rows"]) == ([[3]], [["RUSH!"]])
    assert run["probes"] == before
