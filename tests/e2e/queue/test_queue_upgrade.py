"""Data in Redis that another version wrote."""

import json

import msgpack
from make_format_1_fixture import COUNT, FIXTURE

from harness.parts import kill


def store_as_format_1(system, run):
    """Replaces a run that is being planned with its like as version 0.1.0 stored it."""
    key = f"askq:run/{run}"
    now = msgpack.unpackb(system.redis.client.hget(key, "record"))
    then = json.loads(FIXTURE.read_text())["planning"]["record"]
    then.update({name: now[name] for name in ("id", "source", "created_us", "deadline_us")})
    system.redis.client.hset(key, "record", msgpack.packb(then))
    return f"{run}/0/0/{then['deadline_us']:x}"


def test_a_task_from_before_the_upgrade_is_adopted(parts, worker):
    system = parts().start()
    run = system.submit(question="How many?")
    kill(system.broker_process)
    name = store_as_format_1(system, run)
    system.spawn("askq-broker")
    system.wait_for_workers(1)

    planner = worker(system, role="planner", tasks=[[name, 7]])
    block = {"type": "sql", "id": "q", "sql": COUNT}
    planner.send(type="done", lease=7, ms=1, plan={"version": "1", "blocks": [block]})
    assert system.json("wait", run)["answer"]["rows"] == [[100]]
    assert planner.tasks() == []
    assert msgpack.unpackb(system.redis.client.hget(f"askq:run/{run}", "record"))["v"] == 2


def test_a_broker_leaves_newer_data_alone(parts):
    system = parts()
    system.redis.client.hset("askq:records", "signing", msgpack.packb({"v": 3}))
    assert system.spawn("askq-broker").wait(60) == 1
    assert "written by a newer askq" in system.logs()
    assert system.redis.client.hkeys("askq:records") == [b"signing"]
