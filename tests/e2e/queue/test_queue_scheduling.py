"""Fairness, bounds, deadlines and expiry."""

import random

import msgpack
import zmq

from harness import wait_until
from harness.parts import ENDLESS, NUMBERS, kill

COUNT = "SELECT count(*) FROM numbers"
FIELDS = "run request name options filter limits cursor token step folders target key tenant"
TYPES = """submit wait get runs cancel delete artifact dead.retry source.add source.set notes.put
context describe key.create key.revoke tenant.set quota.set report.put probe redeem permit document
heartbeat"""


def reasons(system, role):
    return {each["reason"]: each["count"] for each in system.status()["queues"][role]["waiting"]}


def test_a_backlog_does_not_hold_up_another_tenant(parts):
    system = parts().start()
    system.run("tenant", "create", "other").check()
    system.add_sqlite("numbers", NUMBERS, "--tenant", "other")
    system.executors[0].terminate()
    system.wait_for_workers(0)
    slow = {"db": "numbers", "sql": "SELECT count(*) FROM numbers a, numbers b, numbers c"}
    system.batch([slow] * 1000, "--detach")
    single = system.json("sql", "-d", "numbers", COUNT, "--tenant", "other", "--detach")
    assert reasons(system, "executor") == {"no_worker": 1001}

    system.spawn("askq-executor")
    assert system.json("wait", single["id"])["state"] == "success"
    assert system.json("cancel", "--all")["cancelled"] > 500


def test_a_stalled_source_leaves_room_for_others(parts):
    system = parts(ASKQ_TIMEOUT=600).start()
    system.add_sqlite("healthy", NUMBERS)
    system.add_sqlite("capped", NUMBERS, "--max-concurrent", 1)
    stalls = [{"db": db, "sql": ENDLESS} for db in ["capped"] * 3 + ["numbers"] * 8]
    system.batch(stalls, "--detach")
    wait_until(lambda: reasons(system, "executor").get("source_cap") == 2)

    assert system.json("sql", "-d", "healthy", COUNT)["answer"]["rows"] == [[100]]
    assert system.json("cancel", "--all")["cancelled"] == len(stalls)


def test_a_deadline_names_the_missing_role_and_a_full_queue_refuses(parts):
    system = parts(ASKQ_MAX_QUEUED=5).start()
    late = system.json("wait", system.submit(question="Anyone?", deadline=3))
    assert late["state"] == "failed"
    assert "no planner worker" in late["error"]["message"]

    runs = system.batch([{"db": "numbers", "question": "Anyone?"}] * 7, "--detach")
    assert [run["state"] for run in runs[:5]] == ["pending"] * 5
    assert [run["error"]["kind"] for run in runs[5:]] == ["overloaded"] * 2


def test_runs_are_listed_in_the_order_of_their_submission(parts):
    system = parts().start()
    runs = system.batch([{"db": "numbers", "sql": f"SELECT {i}"} for i in range(40)])
    assert [run["id"] for run in system.json("runs")["runs"]] == [run["id"] for run in runs[::-1]]
    assert "SELECT 39" in system.run("runs").stdout


def test_a_providers_backoff_shows_in_status(parts, model):
    system = parts().start(planners=1)
    model.script("slow down", status=429, headers={"Retry-After": "50"})
    run = system.submit(question="How many?")
    wait_until(lambda: reasons(system, "planner") == {"provider_backoff": 1})
    waiting = system.json("get", run)
    assert waiting["waiting_for"] == "plan"
    assert "provider" in waiting["waiting"]
    system.run("cancel", "--all")


def test_tenants_and_users_take_turns_at_a_providers_rate(parts, model):
    system = parts(ASKQ_LLM_REQUESTS_PER_MINUTE=60).start(planners=1)
    system.run("tenant", "create", "other").check()
    system.add_sqlite("numbers", NUMBERS, "--tenant", "other")
    colleague = system.json("key", "create", "bob", "--tenant", "default")["key"]
    system.batch([{"db": "numbers", "question": f"Backlog {i}?"} for i in range(200)], "--detach")
    wait_until(lambda: reasons(system, "planner").get("provider_backoff", 0) > 150)

    single = system.json("ask", "-d", "numbers", "--no-caption", "--tenant", "other", "Mine?")
    assert single["state"] == "success"
    single = system.json("ask", "-d", "numbers", "--no-caption", "And mine?", key=colleague)
    assert single["state"] == "success"
    assert system.json("cancel", "--all")["cancelled"] > 150


def test_deleting_a_run_removes_its_cached_reply(parts):
    system = parts(ASKQ_LLM_CACHE="on").start(planners=1)
    run = system.json("ask", "-d", "numbers", "--no-caption", "How many?")
    wait_until(lambda: system.redis.client.keys("askq:cache/*"))
    system.run("delete", run["id"]).check()
    assert system.redis.client.keys("askq:cache/*") == []
    wait_until(lambda: system.redis.client.zcard("askq:cache") == 0)
    assert not msgpack.unpackb(system.redis.client.hget("askq:records", "cache")).get("bytes")


def test_finished_runs_expire_with_their_results(parts):
    system = parts(ASKQ_RETENTION=2 / 86400).start()
    large = system.json("sql", "-d", "numbers", "SELECT a.n, b.n FROM numbers a, numbers b")
    assert len(large["answer"]["rows"]) == 10000

    wait_until(lambda: not system.redis.client.keys("askq:run*"))
    assert system.json("get", large["id"])["error"]["kind"] == "not_found"


def test_unknown_names_warn_in_a_request_and_are_refused_in_a_source(parts):
    system = parts().start()
    (run,) = system.batch([{"db": "numbers", "sql": COUNT, "options": {"rowcap": 1}}])
    assert (run["state"], run["warnings"][0]["kind"]) == ("success", "unknown_field")

    change = {"type": "source.set", "key": "the-owner", "name": "numbers"}
    with zmq.Context() as context, context.socket(zmq.DEALER) as socket:
        socket.connect(system.broker)
        socket.send(msgpack.packb({**change, "options": {"denny": ["hr"]}}))
        assert 'did you mean "deny"' in msgpack.unpackb(socket.recv())["error"]["message"]

    kill(system.broker_process)
    stored = msgpack.unpackb(system.redis.client.hget("askq:records", "source:default:numbers"))
    stored.update(v=1, options={"denny": ["hr"]})
    system.redis.client.hset("askq:records", "source:default:numbers", msgpack.packb(stored))
    system.spawn("askq-broker")
    system.wait_for_workers(1)
    assert system.json("db", "refresh", "numbers")["warnings"][0]["kind"] == "unknown_field"


def malformed_messages():
    seeded = random.Random(1)
    yield from ([seeded.randbytes(seeded.randrange(40))] for _ in range(200))
    yield [b"\xdd\xff\xff\xff\xff"]
    yield [b"\x91" * 100 + b"\x00"]
    yield [b"a"] * 50
    yield [msgpack.packb({"type": "submit", "parts": [1 << 40]})]
    yield [msgpack.packb({"type": "notes.put", "parts": [10]}), b"too many bytes"]
    yield [msgpack.packb({"type": "done", "lease": 1})]
    odd_values = [None, True, -1, 1.5, "", "last", "x" * 300, [], [[]], {}, {"db": 1}]
    for _ in range(1500):
        fields = {name: seeded.choice(odd_values) for name in seeded.sample(FIELDS.split(), 4)}
        head = {
            "type": seeded.choice(TYPES.split()),
            "key": "the-owner",
            "name": "numbers",
            **fields,
        }
        yield [msgpack.packb(head)]


def test_malformed_and_oversized_messages_do_not_stop_the_broker(parts):
    system = parts().start()
    with zmq.Context() as context, context.socket(zmq.DEALER) as socket:
        socket.setsockopt(zmq.LINGER, 0)
        socket.setsockopt(zmq.RCVTIMEO, 60000)
        socket.connect(system.broker)
        for frames in malformed_messages():
            socket.send_multipart(frames)
        socket.send(msgpack.packb({"type": "ping"}))
        while msgpack.unpackb(socket.recv_multipart()[0] or b"\x80").get("type") != "pong":
            pass
        socket.send(bytes(6 << 20))
        assert system.json("sql", "-d", "numbers", COUNT)["answer"]["rows"] == [[100]]
    assert system.broker_process.poll() is None
