"""A system whose every process the test starts itself, so that it can kill any of them."""

import shutil
import signal
import subprocess

import redis
from cryptography.fernet import Fernet

from .system import System
from .waiting import free_port, wait_until

NUMBERS = """CREATE TABLE numbers (n INTEGER PRIMARY KEY);
WITH RECURSIVE up(n) AS (SELECT 1 UNION ALL SELECT n + 1 FROM up WHERE n < 100)
INSERT INTO numbers SELECT n FROM up;"""
ENDLESS = "WITH RECURSIVE up(n) AS (SELECT 1 UNION ALL SELECT n + 1 FROM up) SELECT max(n) FROM up"


class Redis:
    def __init__(self, system, *flags):
        self.port = free_port()
        self.client = redis.Redis(port=self.port)
        self._system = system
        self._folder = system.folder / f"redis-{self.port}"
        self._folder.mkdir()
        self._flags = ["--port", self.port, "--bind", "127.0.0.1", "--dir", self._folder, *flags]
        self.start()

    def start(self):
        durable = ["--appendonly", "yes", "--appendfsync", "always", "--save", ""]
        self.process = self._system.spawn(shutil.which("redis-server"), *durable, *self._flags)
        wait_until(lambda: answers(self.client), what="Redis")


def answers(client):
    try:
        return client.ping()
    except redis.RedisError:
        return False


def kill(process):
    process.send_signal(signal.SIGKILL)
    process.wait()


class Parts(System):
    def __init__(self, env=None):
        keys = {
            "ASKQ_OWNER_KEY": "the-owner",
            "ASKQ_KEY": "the-owner",
            "ASKQ_FERNET_KEYS": Fernet.generate_key().decode(),
            "ASKQ_LLM_CACHE": "off",
        }
        super().__init__(env={**keys, **(env or {})}, up=False)
        self.redis = Redis(self)
        self.env["ASKQ_REDIS_URL"] = f"redis://127.0.0.1:{self.redis.port}"

    def start(self, executors=1, planners=0):
        """Starts a broker and workers, and adds the database `numbers`."""
        self.broker_process = self.spawn("askq-broker")
        self.executors = [self.spawn("askq-executor") for _ in range(executors)]
        self.planners = [self.spawn("askq-planner") for _ in range(planners)]
        self.wait_for_workers(executors + planners)
        self.add_sqlite("numbers", NUMBERS)
        return self

    def workers(self):
        result = self.run("status", "--json")
        return result.json["workers"] if result.status == 0 else []

    def wait_for_workers(self, count):
        wait_until(lambda: len(self.workers()) == count, what=f"{count} workers")

    def busy(self, processes):
        """The one of these workers that has a task, once there is one."""

        def find():
            pids = [worker["pid"] for worker in self.workers() if worker["running"]]
            return next((process for process in processes if process.pid in pids), None)

        return wait_until(find, what="a busy worker")

    def submit(self, **request):
        return self.batch([{"db": "numbers", "caption": False, **request}], "--detach")[0]["id"]

    def in_background(self, *arguments):
        return self.spawn("askq", *arguments, "--json", stdout=subprocess.PIPE)
