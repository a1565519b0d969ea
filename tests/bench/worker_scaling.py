"""Throughput of 16 workers against one, over TCP with CURVE, when tasks wait on something else.

Each worker has one slot, and each gets the same number of tasks in both measurements."""

import subprocess
import sys
import time
from pathlib import Path

from harness import ScriptedModel, System, free_port, wait_until

sys.path.append(str(Path(__file__).parents[1] / "e2e/remote"))
from cluster import listening, start_worker, workers  # noqa: E402
from rest_servers import Elasticsearch, Response, esql_result  # noqa: E402

WAIT_S = 0.2
TASKS_PER_WORKER = 20
TARGET_RATIO = 14
ONE_SLOT = {"ASKQ_LLM_CONCURRENCY": 1, "ASKQ_EXECUTOR_SLOTS": 1}


def runs_per_second(system: System, request: dict[str, object], count: int) -> float:
    started = time.monotonic()
    runs = system.batch([request] * count, "--window", 64)
    elapsed = time.monotonic() - started
    assert {run["state"] for run in runs} == {"success"}, runs[0]
    return count / elapsed


def measure(system: System, role: str, request: dict[str, object]) -> bool:
    pool: list[subprocess.Popen[bytes]] = []
    rates = []
    for size in (1, 16):
        while len(pool) < size:
            pool.append(start_worker(system, role, system.env["ASKQ_LISTEN"], ONE_SLOT))
        wait_until(lambda: {process.pid for process in pool} <= set(workers(system)))
        runs_per_second(system, request, size)
        rates.append(runs_per_second(system, request, size * TASKS_PER_WORKER))
    ratio = rates[1] / rates[0]
    print(f"{role}s: {rates[0]:.1f} runs/s with 1, {rates[1]:.1f} with 16: {ratio:.1f}x")
    return ratio >= TARGET_RATIO


def slow_result(_request: object) -> Response:
    time.sleep(WAIT_S)
    return Response(esql_result({"n": "long"}, [[1]]))


def main() -> int:
    print(f"Each task waits {WAIT_S} s on a loopback stand-in. The target is {TARGET_RATIO}x.")
    with ScriptedModel(delay=WAIT_S) as model, Elasticsearch() as database:
        listen = f"tcp://127.0.0.1:{free_port()}"
        env = {**model.env, "ASKQ_LLM_CACHE": "off"}
        with listening(listen, env, planners=0) as system:
            system.up()
            system.add_sqlite("db", "CREATE TABLE t (n);")
            planners = measure(system, "planner", {"db": "db", "question": "?", "caption": False})
        with listening(listen, env, planners=0, executors=0) as system:
            system.up()
            first = start_worker(system, "executor", listen)
            wait_until(lambda: workers(system))
            system.add("db", database.target, "--password-stdin", stdin=database.KEY)
            first.terminate()
            first.wait()
            database.will_reply(slow_result)
            executors = measure(system, "executor", {"db": "db", "sql": "FROM slow"})
    return 0 if planners and executors else 1


if __name__ == "__main__":
    sys.exit(main())
