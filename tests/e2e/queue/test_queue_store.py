"""Brokers and Redis servers that go away."""

import json
import shutil
import signal
import threading
from pathlib import Path

import redis

from harness import Reply, free_port, wait_until
from harness.parts import Redis, answers, kill

COUNT = "SELECT count(*) FROM numbers"


def count(system):
    return system.json("sql", "-d", "numbers", COUNT)


def test_a_restarted_broker_adopts_running_work_and_the_client_gets_its_answer(parts, model):
    system = parts().start(planners=2)
    release = threading.Event()
    model.script(COUNT, hold=release)
    client = system.in_background("ask", "-d", "numbers", "--no-caption", "How many?")
    wait_until(lambda: model.requests)

    kill(system.broker_process)
    system.spawn("askq-broker")
    system.busy(system.planners)
    release.set()
    finished = json.loads(client.communicate(timeout=60)[0])
    assert finished["answer"]["rows"] == [[100]]
    assert (finished["attempts"], len(model.requests)) == (1, 1)


def test_stored_steps_are_not_redone_after_a_restart(parts, model):
    system = parts().start(planners=1)
    release = threading.Event()
    model.script([COUNT, Reply("There are 100.", hold=release)])
    run = system.submit(question="How many?", caption=True)
    wait_until(lambda: len(model.requests) == 2)
    for process in system.broker_process, *system.executors:
        kill(process)

    system.spawn("askq-broker")
    system.wait_for_workers(1)
    release.set()
    assert system.json("wait", run)["answer"]["rows"] == [[100]]


def test_two_systems_share_a_redis_under_their_own_prefixes(parts, start_system):
    first = parts(ASKQ_REDIS_PREFIX="first:").start()
    settings = {"ASKQ_REDIS_URL": first.env["ASKQ_REDIS_URL"], "ASKQ_REDIS_PREFIX": "second:"}
    second = start_system(env=settings, planners=0, executors=0)
    assert count(second)["error"]["kind"] == "not_found"
    assert count(first)["answer"]["rows"] == [[100]]
    assert {key.split(b":")[0] for key in first.redis.client.keys("*")} == {b"first", b"second"}
    assert not second.redis_socket.exists()


def test_an_idempotency_key_finds_the_same_run_after_a_restart(parts):
    system = parts().start()
    request = {"db": "numbers", "sql": "SELECT random()", "idempotency_key": "once"}
    first, twin = system.batch([request, request])
    kill(system.broker_process)
    system.spawn("askq-broker")
    system.wait_for_workers(1)

    again, different = system.batch([request, {**request, "sql": COUNT}])
    assert first == twin == again
    assert different["error"]["kind"] == "invalid_request"


def test_submissions_are_refused_while_redis_is_down(parts):
    system = parts().start()
    system.redis.process.terminate()
    wait_until(lambda: "Redis is unavailable" in system.logs("*broker*"))
    refused = count(system)["error"]
    assert refused["kind"] == "overloaded"
    assert "Redis" in refused["message"]

    system.redis.start()
    system.wait_for_workers(1)
    assert count(system)["answer"]["rows"] == [[100]]
    assert system.executors[0].poll() is None


def test_accepted_runs_wait_while_redis_is_full(parts):
    system = parts().start()
    system.executors[0].terminate()
    system.wait_for_workers(0)
    accepted = system.submit(sql=COUNT)
    system.redis.client.config_set("maxmemory", 1)
    assert "Redis is full" in count(system)["error"]["message"]

    system.spawn("askq-executor")
    system.wait_for_workers(1)
    assert system.status()["queues"]["executor"]["waiting"][0]["reason"] == "store_full"
    system.redis.client.config_set("maxmemory", 0)
    assert system.json("wait", accepted)["state"] == "success"


def test_a_standby_takes_over_and_the_paused_broker_can_write_nothing(parts, model):
    system = parts()
    standby_home = system.folder / "standby"
    system.env["ASKQ_BROKER"] = f"{system.broker},ipc://{standby_home}/run/broker.sock"
    system.start(planners=1)
    standby = system.spawn("askq-broker", env={"ASKQ_HOME": standby_home})
    release = threading.Event()
    model.script(COUNT, hold=release)
    run = system.submit(question="How many?", deadline=25)
    wait_until(lambda: model.requests)

    system.broker_process.send_signal(signal.SIGSTOP)
    release.set()
    wait_until(lambda: "ready, with 1 unfinished" in system.logs("*broker*"))
    finished = system.json("wait", run)
    system.broker_process.send_signal(signal.SIGCONT)
    wait_until(lambda: "FENCED" in system.logs("*broker*"))

    assert finished["state"] == "success"
    assert system.json("get", run) == finished
    assert system.status()["broker"]["pid"] == standby.pid


def test_a_standby_waits_out_the_lease_only_of_a_broker_that_is_still_connected(parts):
    system = parts().start()
    client = system.redis.client
    assert client.client_kill_filter(_type="pubsub") == 1
    wait_until(client.pubsub_channels)

    system.broker_process.send_signal(signal.SIGSTOP)
    leader = client.get("askq:leader")
    client.persist("askq:leader-alive")  # it now looks overdue, but never lapses
    system.spawn("askq-broker", env={"ASKQ_HOME": system.folder / "second"})
    wait_until(lambda: "standby" in system.logs("*broker*"))
    assert client.get("askq:leader") == leader
    kill(system.broker_process)
    wait_until(lambda: client.get("askq:leader") != leader)


def test_runs_from_a_clock_that_was_ahead_are_listed_and_do_not_stay_the_last(parts):
    system = parts()
    offset = system.folder / "offset"
    offset.write_text("+2d")
    [library] = Path("/usr/lib").glob("*/faketime/libfaketimeMT.so.1")
    wrong_clock = {
        "LD_PRELOAD": library,
        "ASAN_OPTIONS": system.environment().get("ASAN_OPTIONS", "") + ":verify_asan_link_order=0",
        "FAKETIME_TIMESTAMP_FILE": offset,
        "FAKETIME_NO_CACHE": 1,
        "FAKETIME_DONT_FAKE_MONOTONIC": 1,
    }
    system.spawn("askq-broker", env=wrong_clock)
    system.spawn("askq-executor")
    system.wait_for_workers(1)
    system.add_sqlite("numbers", "CREATE TABLE t (n)")
    early = system.json("sql", "-d", "numbers", "SELECT 1")

    offset.with_name("right").write_text("+0")
    offset.with_name("right").replace(offset)
    wait_until(lambda: "the clock was set back" in system.logs("*broker*"))
    assert system.json("get", "last")["id"] == early["id"]
    late = system.json("sql", "-d", "numbers", "SELECT 2")
    assert late["created_at"] < early["created_at"]
    assert system.json("get", "last")["id"] == late["id"]
    assert early["id"] in system.run("runs").stdout


def start_sentinel(system):
    port = free_port()
    configuration = system.folder / "sentinel.conf"
    configuration.write_text(
        f"port {port}\nbind 127.0.0.1\nsentinel monitor main 127.0.0.1 {system.redis.port} 1\n"
        "sentinel down-after-milliseconds main 1000\nsentinel failover-timeout main 5000\n"
    )
    system.spawn(shutil.which("redis-server"), configuration, "--sentinel")
    client = redis.Redis(port=port)
    wait_until(lambda: answers(client) and client.sentinel_slaves("main"), what="Sentinel")
    return port


def test_a_sentinel_failover_keeps_every_acknowledged_run(parts):
    system = parts(ASKQ_REDIS_REPLICAS=1)
    system.redis.client.config_set("repl-diskless-sync-delay", 0)
    flags = ["--replicaof", "127.0.0.1", system.redis.port, "--repl-diskless-sync-delay", 0]
    replicas = [Redis(system, *flags) for _ in range(2)]
    wait_until(lambda: all(r.client.info()["master_link_status"] == "up" for r in replicas))
    system.env["ASKQ_REDIS_URL"] = f"sentinel://127.0.0.1:{start_sentinel(system)}/main"
    system.start()
    before = count(system)

    kill(system.redis.process)
    promoted = [replica.process.pid for replica in replicas]
    wait_until(lambda: system.json("status").get("redis", {}).get("pid") in promoted)
    assert system.json("get", before["id"]) == before
    assert count(system)["state"] == "success"
