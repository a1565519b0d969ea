"""Many schedules that are all due in the same minute: how late they fire, and what the queue's
latency is with and without them.

Usage: schedules.py [COUNT]
"""

import itertools
import statistics
import sys
import time
from datetime import UTC, datetime

import msgpack
import zmq

from harness import System

WINDOW = 200
SAMPLING_S = 2
QUERY = {"db": "numbers", "sql": "SELECT 1"}


class Client:
    def __init__(self, system):
        self.socket = zmq.Context.instance().socket(zmq.DEALER)
        self.socket.linger = 0
        self.socket.rcvtimeo = 60_000
        self.socket.connect(system.broker)
        self.key = system.owner_key
        self.ids = itertools.count()

    def send(self, kind, **fields):
        head = {"v": 1, "type": kind, "id": next(self.ids), "key": self.key, **fields}
        self.socket.send(msgpack.packb(head))

    def receive(self):
        reply = msgpack.unpackb(self.socket.recv_multipart()[0])
        assert not reply.get("error"), reply["error"]
        return reply

    def call(self, kind, **fields):
        self.send(kind, **fields)
        return self.receive()

    def latency_ms(self):
        started = time.perf_counter()
        self.call("submit", request=QUERY, wait=True)
        return 1000 * (time.perf_counter() - started)

    def latencies_ms(self):
        until = time.monotonic() + SAMPLING_S
        while time.monotonic() < until:
            yield self.latency_ms()

    def schedules(self):
        page = {"next": ""}
        while page["next"] is not None:
            page = self.call("schedule.list", cursor=page["next"])
            yield from page["schedules"]


def report(title, samples):
    ordered = sorted(samples)
    tail = ordered[int(0.99 * len(ordered))]
    print(f"{title}: median {statistics.median(ordered):.2f} ms, 99% {tail:.2f} ms", flush=True)


def add_schedules(client, count):
    """Gives the time at which all are due."""
    due = (int(time.time()) + SAMPLING_S + 5 + count // 1000) // 60 * 60 + 60
    at = datetime.fromtimestamp(due, UTC)
    client.call("saved.add", name="one", **QUERY)
    for first in range(0, count, WINDOW):
        batch = range(first, min(first + WINDOW, count))
        for _ in batch:
            client.send("schedule.add", saved="one", cron=f"{at.minute} {at.hour} * * *")
        for _ in batch:
            client.receive()
    return due


def main():
    count = int(sys.argv[1]) if len(sys.argv) > 1 else 10_000
    with System(planners=0, executors=2) as system:
        system.add_sqlite("numbers", "CREATE TABLE numbers (n)")
        client = Client(system)
        list(client.latencies_ms())  # Warms up.
        report("a query, with no schedules", client.latencies_ms())
        due = add_schedules(client, count)
        report(f"while {count} wait", client.latencies_ms())
        assert time.time() < due, "adding them took too long"

        time.sleep(due - time.time())
        during = [client.latency_ms()]
        while client.call("status")["queues"]["executor"]["depth"] or time.time() < due + 1:
            during += [client.latency_ms() for _ in range(10)]
        report(f"while they all run, for {time.time() - due:.1f} s", during)

        starts = [each["last_run_at"] for each in client.schedules()]
        assert len(starts) == count and all(starts), "a schedule has not fired"
        late = [datetime.fromisoformat(start).timestamp() - due for start in starts]
        print(
            f"their runs began {min(late):.3f} to {max(late):.3f} s after their time"
            " (target: at most 1)"
        )


if __name__ == "__main__":
    main()
