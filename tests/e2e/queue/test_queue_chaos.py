"""Kills executors, the broker and Redis under load, and checks every answer."""

import json
import random
import subprocess

from harness import wait_until
from harness.parts import kill

RUNS_PER_ROUND = 250
VICTIMS = ["executor", "broker", "redis", "executor", "redis", "broker"]


def request(number):
    sql = f"SELECT {number} + count(*) FROM numbers a, numbers b"
    return {"db": "numbers", "sql": sql, "idempotency_key": f"run-{number}"}


def strike(system, victim, seeded):
    if victim == "executor":
        index = seeded.randrange(len(system.executors))
        kill(system.executors[index])
        system.executors[index] = system.spawn("askq-executor")
    elif victim == "broker":
        kill(system.broker_process)
        system.broker_process = system.spawn("askq-broker")
    else:
        kill(system.redis.process)
        system.redis.start()


def test_every_run_ends_once_with_its_own_answer(parts):
    system = parts().start(executors=2)
    seeded = random.Random(7)
    flags = ["--window", RUNS_PER_ROUND]
    client = system.spawn("askq", "batch", *flags, stdin=subprocess.PIPE, stdout=subprocess.PIPE)
    runs = []
    for victim in VICTIMS:
        numbers = range(len(runs), len(runs) + RUNS_PER_ROUND)
        client.stdin.write("".join(json.dumps(request(n)) + "\n" for n in numbers).encode())
        client.stdin.flush()
        strike_at = seeded.choice(numbers[10:100])
        for number in numbers:
            runs.append(json.loads(client.stdout.readline()))
            if number == strike_at:
                strike(system, victim, seeded)
        system.wait_for_workers(2)
    client.communicate(timeout=60)

    assert [run["answer"]["rows"] for run in runs] == [[[n + 10000]] for n in range(len(runs))]
    assert system.batch([request(n) for n in range(len(runs))]) == runs
    wait_until(lambda: system.redis.client.zcard("askq:active") == 0)
    assert system.redis.client.zcard("askq:runs/default") == len(runs)
