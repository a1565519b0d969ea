"""askq, Celery and RQ behind one interface, each with two workers and a Redis of its own."""

import gc
import json
import os
import sqlite3
import subprocess
import sys
import time
from contextlib import closing
from pathlib import Path

import redis
import rq
from queue_job import QUERY, celery_app, run_query

from harness import System, wait_until

WORKERS = 2
WINDOW = 256
ROWS = [[7, "item 7", 3.5]]
REQUEST = json.dumps({"db": "items", "sql": QUERY}).encode() + b"\n"
SETUP = """
CREATE TABLE items (id INTEGER PRIMARY KEY, name TEXT, price REAL);
WITH RECURSIVE n(n) AS (SELECT 1 UNION ALL SELECT n + 1 FROM n WHERE n < 1000)
INSERT INTO items SELECT n, 'item ' || n, n / 2.0 FROM n;
"""


def family(pid):
    """A process and all below it."""
    parents = {}
    for path in Path("/proc").glob("[0-9]*/stat"):
        try:
            parents[int(path.parent.name)] = int(path.read_text().rpartition(")")[2].split()[1])
        except OSError:
            continue
    found = [pid]
    for member in found:
        found += [child for child, parent in parents.items() if parent == member]
    return found


def pss_mib(*pids):
    """Of these processes and their children."""
    members = {member for pid in pids for member in family(pid)}
    rollups = (Path(f"/proc/{member}/smaps_rollup").read_text() for member in members)
    return sum(int(text.split("\nPss:")[1].split()[0]) for text in rollups) / 1024


class Askq:
    name = "askq"

    def __init__(self, fsync, **options):
        env = {"ASKQ_REDIS_FSYNC": fsync, **options.pop("env", {})}
        self.system = System(env, **{"planners": 0, "executors": WORKERS, **options})
        self.system.add_sqlite("items", SETUP)
        self._client = None

    def close(self):
        self.system.stop()

    def batch(self, requests, *flags):
        """Returns the seconds that `askq batch` took, and its runs."""
        given, results = self.system.folder / "requests", self.system.folder / "runs"
        given.write_bytes(requests)
        with open(given) as stdin, open(results, "w") as stdout:
            started = time.perf_counter()
            process = self.system.spawn("askq", "batch", *flags, stdin=stdin, stdout=stdout)
            assert process.wait() == 0, self.system.logs("askq-*")
            seconds = time.perf_counter() - started
        return seconds, list(map(json.loads, results.read_text().splitlines()))

    def many(self, count):
        seconds, runs = self.batch(REQUEST * count, "--window", WINDOW)
        assert [run["answer"]["rows"] for run in runs] == [ROWS] * count
        return seconds

    def one(self):
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
        self._client = self._client or self.system.spawn("askq", "batch", "--window", 1, **pipes)
        self._client.stdin.write(REQUEST)
        self._client.stdin.flush()
        assert json.loads(self._client.stdout.readline())["answer"]["rows"] == ROWS

    def memory_mib(self):
        status = self.system.status()
        return pss_mib(status["broker"]["pid"], *(worker["pid"] for worker in status["workers"]))


class Peer:
    """A Redis with the settings of askq's private one, and the same database."""

    def __init__(self, fsync):
        self.system = System(up=False)
        self.socket = self.system.folder / "redis.sock"
        self.database = str(self.system.folder / "items.sqlite")
        self.workers = []
        with closing(sqlite3.connect(self.database)) as database:
            database.executescript(SETUP)
        settings = {"port": 0, "unixsocket": self.socket, "save": "", "appendonly": "yes"}
        flags = [part for name, value in settings.items() for part in (f"--{name}", value)]
        self.system.spawn("/usr/bin/redis-server", *flags, "--appendfsync", fsync)
        wait_until(self.socket.exists)

    def start_worker(self, *arguments, **env):
        env["PYTHONPATH"] = os.path.dirname(os.path.abspath(__file__))
        self.workers.append(self.system.spawn(sys.executable, "-B", *arguments, env=env))

    def close(self):
        self.system.stop()

    def many(self, count):
        started = time.perf_counter()
        results = [self.fetch(job) for job in [self.submit() for _ in range(count)]]
        seconds = time.perf_counter() - started
        assert all([list(row) for row in result["rows"]] == ROWS for result in results)
        return seconds

    def one(self):
        assert [list(row) for row in self.fetch(self.submit())["rows"]] == ROWS

    def memory_mib(self):
        return pss_mib(*(worker.pid for worker in self.workers))


class CeleryPeer(Peer):
    """Celery's defaults, with its prefork pool and without its chatter between workers."""

    name = "Celery"

    def __init__(self, fsync):
        super().__init__(fsync)
        url = f"redis+socket://{self.socket}"
        quiet = ("--without-gossip", "--without-mingle", "--without-heartbeat", "-l", "error")
        worker = ("-m", "celery", "-A", "queue_job", "worker", "-c", WORKERS, *quiet)
        self.start_worker(*worker, BENCH_REDIS=url, C_FORCE_ROOT=1)
        self._task = celery_app(url).tasks["run_query"]

    def close(self):
        gc.collect()  # a result that is collected talks to Redis
        super().close()

    def submit(self):
        return self._task.delay(self.database, QUERY)

    def fetch(self, job):
        return job.get(timeout=120)


class RqPeer(Peer):
    """RQ's fastest worker, which does not fork for each job."""

    name = "RQ"
    POLL_S = 0.0002  # RQ has no way to wait for a result

    def __init__(self, fsync):
        super().__init__(fsync)
        worker = ("worker", "-q", "-w", "rq.worker.SimpleWorker", "-u", f"unix://{self.socket}")
        for _ in range(WORKERS):
            self.start_worker("-c", "from rq.cli import main; main()", *worker)
        self._queue = rq.Queue(connection=redis.Redis(unix_socket_path=str(self.socket)))

    def submit(self):
        return self._queue.enqueue(run_query, self.database, QUERY)

    def fetch(self, job):
        return wait_until(job.return_value, interval=self.POLL_S)
