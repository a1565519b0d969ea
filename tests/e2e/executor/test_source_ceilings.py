"""A source's ceilings hold across executors, and no request raises them."""

from contextlib import closing

import pytest

from executor.querying import add, run_all
from harness import wait_until

SETUP = "CREATE TABLE numbers AS SELECT generate_series(1, 10) AS n"
GATED = "SELECT n FROM numbers, pg_advisory_xact_lock_shared(1)"
GREEDY = {"row_cap": 1000, "timeout": 500}


@pytest.fixture(scope="module")
def system_options():
    env = {"ASKQ_EXECUTOR_SLOTS": 4, "ASKQ_LOCK_TIMEOUT": 600}
    return {"planners": 0, "executors": 2, "env": env}


def busy_executors(system):
    workers = system.status()["workers"]
    return [each["running"] for each in workers if each["role"] == "executor"]


def held_back(system):
    waiting = system.status()["queues"]["executor"]["waiting"]
    return sum(each["count"] for each in waiting if each["reason"] == "source_cap")


def count_sessions(postgres, database, wait_event):
    sql = "SELECT count(*) FROM pg_stat_activity WHERE datname = %s AND wait_event = %s"
    return postgres.query("postgres", sql, [database, wait_event])[0][0]


def test_concurrency_and_rows(system, postgres):
    flags = ["--function", "pg_advisory_xact_lock_shared", "--max-concurrent", 2, "--max-rows", 3]
    database = add(system, postgres, "postgres", "narrow", SETUP, *flags)
    with closing(postgres.connect(database)) as gate, gate.cursor() as cursor:
        cursor.execute("SELECT pg_advisory_lock(1)")
        runs = system.batch([{"db": "narrow", "sql": GATED, **GREEDY}] * 6, "--detach")
        wait_until(lambda: count_sessions(postgres, database, "advisory") == 2)
        wait_until(lambda: held_back(system) == 4)
        assert busy_executors(system) == [1, 1]

        refresh = system.spawn("askq", "db", "refresh", "narrow")
        wait_until(lambda: held_back(system) == 5)
        assert count_sessions(postgres, database, "advisory") == 2

    assert refresh.wait(60) == 0
    answers = [system.json("wait", run["id"])["answer"] for run in runs]
    assert [(each["rows"], each["truncated"]) for each in answers] == [([[1], [2], [3]], True)] * 6


def test_time(system, postgres):
    flags = ["--function", "pg_sleep", "--max-timeout", 3]
    database = add(system, postgres, "postgres", "brief", SETUP, *flags)
    runs = system.batch([{"db": "brief", "sql": "SELECT pg_sleep(400)", **GREEDY}] * 2, "--detach")
    for run in runs:
        error = system.json("wait", run["id"])["error"]
        assert error["kind"] == "execution_timeout"
        assert "limit of 3 s" in error["message"]
    wait_until(lambda: count_sessions(postgres, database, "PgSleep") == 0)


def test_a_request_cannot_carry_ceilings_of_its_own(system, postgres):
    add(system, postgres, "postgres", "short", SETUP, "--max-rows", 3)
    (run,) = run_all(system, "short", ["TABLE numbers"], max_rows=9, options={"max_rows": 9})
    assert run["answer"]["row_count"] == 3
