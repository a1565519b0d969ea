"""A broker and executors in network namespaces of their own, with delay and a partition."""

import sqlite3
import subprocess
from contextlib import ExitStack, closing

import pytest
from cluster import join, listening, workers
from network import Host, Wire

from harness import BIN, wait_until

ENDPOINT = "tcp://10.77.0.1:7420"


@pytest.fixture
def network():
    """Two hosts and the wire between them, which delays each packet by 25 ms."""
    with ExitStack() as stack:
        try:
            near, far = (stack.enter_context(closing(Host(name))) for name in ("near", "far"))
            ends = near.plug("10.77.0.1"), far.plug("10.77.0.2")
        except (OSError, subprocess.CalledProcessError) as error:
            pytest.skip(f"network namespaces need root, iproute2 and /dev/net/tun: {error}")
        yield near, far, stack.enter_context(closing(Wire(*ends, delay=0.025)))


def start_broker(system, host):
    counts = ["--planners", 0, "--executors", 0, "--sandboxes", 0, "--http", "off"]
    system.spawn(*host.exec, BIN / "askq", "up", *counts)
    wait_until(lambda: system.run("status").status == 0, interval=0.2)


def test_a_partition_loses_nothing_and_finishes_nothing_twice(network):
    near, far, wire = network
    settings = {"ASKQ_LEASE": 3, "ASKQ_TIMEOUT": 300, "ASKQ_LOCK_TIMEOUT": 300}
    with listening(ENDPOINT, settings) as system:
        start_broker(system, near)
        distant = join(system, "executor", ENDPOINT, through=far.exec)
        path = system.add_sqlite("db", "CREATE TABLE t (n); INSERT INTO t VALUES (1000);")

        def submit(numbers, *flags):
            requests = [{"db": "db", "sql": f"SELECT n + {n} FROM t"} for n in numbers]
            return system.batch(requests, *flags)

        # The lock holds the first queries in the distant executor until the wire is cut.
        with closing(sqlite3.connect(path, isolation_level=None)) as writer:
            writer.execute("BEGIN EXCLUSIVE")
            ids = [run["id"] for run in submit(range(12), "--detach")]
            wait_until(lambda: workers(system).get(distant.pid, {}).get("running") == 4)
            wire.is_cut = True
            writer.execute("COMMIT")

        # The distant executor now holds results that it cannot deliver.
        local = join(system, "executor", ENDPOINT, through=near.exec)
        finished = [system.json("wait", run_id) for run_id in ids]
        assert [run["answer"]["rows"] for run in finished] == [[[1000 + n]] for n in range(12)]
        assert sum(run["steps"][0]["attempts"] > 1 for run in finished) >= 4
        assert distant.pid not in workers(system)

        wire.is_cut = False
        local.terminate()
        local.wait()
        later = submit(range(12, 20))
        assert [run["answer"]["rows"] for run in later] == [[[1000 + n]] for n in range(12, 20)]
        assert [system.json("get", run_id) for run_id in ids] == finished
        totals = system.status()["totals"]
        assert (totals["submitted"], totals["success"], totals["failed"]) == (20, 20, 0)


def test_a_sqlite_file_that_only_one_host_has(network, tmp_path):
    near, far, _ = network
    path = tmp_path / "local.sqlite"
    with closing(sqlite3.connect(path)) as database:
        database.executescript("CREATE TABLE t (n); INSERT INTO t VALUES (7);")
    # `ip netns exec` gives each command mounts of its own.
    hiding = ["sh", "-c", 'mount -t tmpfs none "$0" && exec "$1"', tmp_path]
    with listening(ENDPOINT) as system:
        start_broker(system, near)
        join(system, "executor", ENDPOINT, through=[*near.exec, *hiding])
        assert system.run("db", "add", "db", path).status == 1
        join(system, "executor", ENDPOINT, through=far.exec)
        system.add("db", path)
        runs = system.batch([{"db": "db", "sql": "SELECT n FROM t"}] * 30)
        assert [run["answer"] and run["answer"]["rows"] for run in runs] == [[[7]]] * 30
