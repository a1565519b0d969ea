"""Workers that die, freeze, drain or take long."""

import signal
import threading
from concurrent.futures import ThreadPoolExecutor

from harness import Reply, wait_until
from harness.parts import ENDLESS, kill

COUNT = "SELECT count(*) FROM numbers"


def test_a_killed_workers_task_runs_elsewhere(parts, model):
    # With so long a lease, only noticing the closed connection can bring the task back in time.
    system = parts(ASKQ_LEASE=600).start(planners=2)
    model.script([Reply(COUNT, hold=threading.Event()), COUNT])
    run = system.submit(question="How many?")
    wait_until(lambda: model.requests)
    kill(system.busy(system.planners))

    assert system.json("get", run)["id"] == run
    finished = system.json("wait", run)
    assert (finished["answer"]["rows"], finished["attempts"]) == ([[100]], 2)


def test_a_frozen_workers_late_reply_is_dropped(parts, model):
    system = parts(ASKQ_LEASE=3).start(planners=2)
    thaw = threading.Event()
    model.script([Reply("SELECT 'late'", hold=thaw), Reply(COUNT)])
    run = system.submit(question="How many?")
    wait_until(lambda: model.requests)
    frozen = system.busy(system.planners)
    frozen.send_signal(signal.SIGSTOP)
    thaw.set()
    finished = system.json("wait", run)

    frozen.send_signal(signal.SIGCONT)
    system.wait_for_workers(3)
    wait_until(lambda: not any(worker["running"] for worker in system.workers()))
    assert finished["answer"]["rows"] == [[100]]
    assert system.json("get", run) == finished


def test_a_long_task_outlives_its_lease(parts, model):
    system = parts(ASKQ_LEASE=2).start(planners=2)
    model.script(COUNT, delay=7)
    finished = system.json("wait", system.submit(question="How many?"))
    assert (finished["state"], finished["attempts"], len(model.requests)) == ("success", 1, 1)


def test_draining_costs_no_attempt(parts):
    system = parts().start()
    slow = "SELECT count(*), {} FROM numbers a, numbers b, numbers c"
    runs = system.batch([{"db": "numbers", "sql": slow.format(i)} for i in range(50)], "--detach")
    executor = system.executors[0]
    for _ in range(3):
        executor.terminate()
        assert executor.wait(60) == 0
        executor = system.spawn("askq-executor")
        system.wait_for_workers(1)
    system.json("wait", runs[-1]["id"])

    wait_until(lambda: system.status()["totals"]["success"] == 50)
    assert {run["attempts"] for run in system.json("runs")["runs"]} == {1}
    assert system.status()["queues"]["executor"]["depth"] == 0


def test_one_poison_task_among_200_becomes_a_dead_letter(parts, model):
    system = parts().start()
    planners = {}
    cured = threading.Event()

    def start_planner():
        name = f"planner-{len(planners)}"
        env = {"ASKQ_LLM_MODEL": name, "ASKQ_LLM_CONCURRENCY": 16}
        planners[name] = system.spawn("askq-planner", env=env)

    def answer(request):
        if "poison" in request.text and not cured.is_set():
            kill(planners[request.body["model"]])
            start_planner()
        return Reply(COUNT, delay=0.05)

    model.script(answer)
    start_planner()
    start_planner()
    questions = [f"good {i}" for i in range(200)]
    questions.insert(100, "poison")
    runs = system.batch([{"db": "numbers", "question": q, "caption": False} for q in questions])

    poisoned = runs.pop(100)
    assert (poisoned["error"]["kind"], poisoned["attempts"]) == ("worker_lost", 3)
    assert {run["state"] for run in runs} == {"success"}
    assert sum("poison" in request.text for request in model.requests) == 3
    assert [run["id"] for run in system.json("dead", "list")["runs"]] == [poisoned["id"]]

    cured.set()
    system.run("dead", "retry", poisoned["id"]).check()
    assert system.json("wait", poisoned["id"])["answer"]["rows"] == [[100]]
    assert system.json("dead", "list")["runs"] == []


def test_cancel_stops_the_model_call_and_the_query(parts, model):
    system = parts(ASKQ_TIMEOUT=600).start(planners=1)
    model.script(COUNT, hold=threading.Event())
    asking = system.submit(question="How many?")
    querying = system.submit(sql=ENDLESS)
    wait_until(lambda: model.requests)
    system.busy(system.executors)

    for run in asking, querying:
        system.run("cancel", run)
        assert system.json("get", run)["error"]["kind"] == "cancelled"
    wait_until(lambda: model.requests[0].hung_up)
    wait_until(lambda: not any(worker["running"] for worker in system.workers()))


def test_cancel_stops_a_query_on_the_server(parts, postgres):
    system = parts(ASKQ_TIMEOUT=600).start()
    database = postgres.create_database("CREATE TABLE t AS SELECT generate_series(1, 9000) n")
    system.add("pg", postgres.url(database))
    run = system.submit(db="pg", sql="SELECT count(*) FROM t a, t b, t c")
    active = f"SELECT 1 FROM pg_stat_activity WHERE application_name ~ '{run}' AND state = 'active'"
    wait_until(lambda: postgres.query(database, active))

    system.run("cancel", run)
    wait_until(lambda: not postgres.query(database, active))
    assert system.json("sql", "-d", "pg", "SELECT count(*) FROM t")["answer"]["rows"] == [[9000]]


def test_a_source_is_not_stored_without_its_dialect_and_target(parts, worker):
    system = parts(ASKQ_LEASE=600).start()
    system.executors[0].terminate()
    system.wait_for_workers(0)
    executor = worker(system, role="executor")
    system.wait_for_workers(1)
    with ThreadPoolExecutor() as pool:
        adding = pool.submit(system.json, "db", "add", "other", system.folder / "other.db")
        (task,) = wait_until(executor.tasks)
        executor.send(type="done", lease=task["lease"])
        assert "malformed result" in adding.result()["error"]["message"]
    assert system.json("db", "show", "other")["error"]["kind"] == "not_found"
