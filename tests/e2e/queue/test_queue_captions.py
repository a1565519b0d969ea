"""The answer comes before its caption, and a new source warms a planner that can be warmed."""

import threading

from harness import Reply, wait_until
from harness.parts import NUMBERS

COUNT = "SELECT count(*) FROM numbers"


def test_the_answer_stands_while_its_caption_is_written(parts, model):
    system = parts().start(planners=1)
    model.script([COUNT, Reply("There are 100.", hold=threading.Event())])
    run = system.submit(question="How many?", caption=True)
    wait_until(lambda: len(model.requests) == 2)
    early = system.json("get", run)
    assert (early["state"], early["waiting_for"]) == ("executing", "caption")
    assert (early["answer"]["rows"], early["answer"]["caption"]) == ([[100]], None)

    system.run("cancel", run)
    final = system.json("get", run)
    assert (final["state"], final["answer"], final["warnings"]) == ("success", early["answer"], [])
    assert "waiting_for" not in final


def test_a_failed_caption_is_a_warning(parts, model):
    system = parts().start(planners=1)
    model.script([COUNT, Reply("no captions today", status=400)])
    run = system.json("ask", "-d", "numbers", "How many?")
    assert (run["state"], run["warnings"][0]["kind"]) == ("success", "no_caption")
    assert "no captions today" in run["warnings"][0]["message"]


def test_only_a_planner_that_can_be_warmed_is(parts, worker):
    system = parts(ASKQ_LEASE=600).start()
    old, new = worker(system, role="planner"), worker(system, role="planner", abilities=["warm"])
    system.wait_for_workers(3)
    system.add_sqlite("fresh", NUMBERS)
    system.run("db", "refresh", "fresh").check()
    assert old.tasks() == []
    assert [(task["kind"], task["source"]["name"]) for task in new.tasks()] == [("warm", "fresh")]
