"""Long tasks make way for other people's, and a worker's own children may die or freeze."""

import os
import signal
from contextlib import suppress
from pathlib import Path

import pytest

from harness import wait_until
from harness.parts import ENDLESS

SPIN = "while True: pass"


@pytest.fixture(scope="module")
def system_options():
    slots = {"ASKQ_SANDBOX_SLOTS": 2, "ASKQ_EXECUTOR_SLOTS": 3, "ASKQ_TIMEOUT": 600}
    return {"planners": 0, "sandboxes": 1, "env": {**slots, "ASKQ_SANDBOX_CPU": 600}}


@pytest.fixture(scope="module")
def keys(system):
    """Of two users of one tenant, and one of another."""
    system.run("tenant", "create", "other").check()
    system.run("tenant", "create", "team").check()
    for tenant in ("team", "other"):
        system.add_sqlite("db", "CREATE TABLE t (n)", "--tenant", tenant)
    tenants = {"ann": "team", "bob": "team", "cat": "other"}
    return {
        name: system.run("key", "create", name, "--tenant", tenant, "--json").check().json["key"]
        for name, tenant in tenants.items()
    }


def python(code):
    block = {"type": "sandbox", "id": "p", "code": code, "inputs": ["df"], "outputs": ["result"]}
    query = {"type": "sql", "id": "q", "sql": "SELECT 1", "output_var": "df"}
    return {"db": "db", "plan": {"version": "1", "blocks": [query, block]}}


def children(system, role):
    [pid] = [each["pid"] for each in system.status()["workers"] if each["role"] == role]
    return children_of(pid)


def children_of(pid):
    return [int(each) for each in Path(f"/proc/{pid}/task/{pid}/children").read_text().split()]


def cancel_all(system, key):
    system.run("cancel", "--all", key=key).check()
    wait_until(lambda: not any(each["running"] for each in system.status()["workers"]))


def test_endless_python_makes_way_for_another_tenant_and_another_user(system, keys):
    def in_python(runs):
        shown = [system.json("get", run["id"], key=keys["ann"]) for run in runs]
        return all(run.get("waiting_for") == "python" for run in shown)

    hogs = system.batch([python(SPIN)] * 2, "--detach", key=keys["ann"])
    for name in ("cat", "bob"):
        wait_until(lambda: system.status()["queues"]["sandbox"]["running"] == 2 and in_python(hogs))
        [run] = system.batch([python("result = 7")], key=keys[name])
        assert run["answer"]["rows"] == [[7]]
    assert in_python(hogs)
    cancel_all(system, keys["ann"])


def test_a_query_whose_reader_is_killed_runs_again(system, keys):
    system.batch([{"db": "db", "sql": ENDLESS}], "--detach", key=keys["ann"])
    [nursery] = children(system, "executor")

    def kill_readers_until_the_run_ends():
        for reader in children_of(nursery):
            with suppress(ProcessLookupError):
                os.kill(reader, signal.SIGKILL)
        run = system.json("get", "last", key=keys["ann"])
        return run["error"]

    assert wait_until(kill_readers_until_the_run_ends)["cause"] == "interrupted"
    wait_until(lambda: (system.home / "audit.log").read_text().count("RECURSIVE") >= 3)


def test_a_frozen_fork_server_is_replaced(system, keys):
    [server] = children(system, "sandbox")
    os.kill(server, signal.SIGSTOP)
    runs = system.batch([python("result = 7")] * 3, key=keys["bob"])
    assert [run["answer"]["rows"] for run in runs] == [[[7]]] * 3
    wait_until(lambda: "fork server has not answered" in system.logs("*sandbox*"))


def test_a_frozen_nursery_of_readers_is_replaced(system, keys):
    [nursery] = children(system, "executor")
    os.kill(nursery, signal.SIGSTOP)
    system.run("db", "refresh", "db", "--tenant", "team").check()
    assert children(system, "executor") != [nursery]


def test_a_block_whose_process_is_killed_runs_again(system, keys):
    system.batch([python(SPIN)], "--detach", key=keys["cat"])
    [server] = children(system, "sandbox")

    def kill_the_spinning_until_the_run_ends():
        for block in children_of(server):
            with suppress(ProcessLookupError, FileNotFoundError):
                user_ticks = int(
                    Path(f"/proc/{block}/stat").read_text().rpartition(")")[2].split()[11]
                )
                if user_ticks > 20:
                    os.kill(block, signal.SIGKILL)
                    killed.add(block)
        return system.json("get", "last", key=keys["cat"])["error"]

    killed = set()
    assert wait_until(kill_the_spinning_until_the_run_ends)["cause"] == "interrupted"
    assert len(killed) >= 3
