"""Tenants for tests, and the two views from below: the broker's socket and Redis."""

import itertools
import sqlite3
import subprocess
from contextlib import closing

import msgpack
import zmq
from gateway_api import SHOP, Api

_numbers = itertools.count(1)


class Team:
    """A new tenant with an admin's key and, unless `setup` is None, the database `shop`."""

    def __init__(self, system, name=None, setup=SHOP, **limits):
        self.name = name or f"team{next(_numbers)}"
        self.owner = Api(system.url, system.owner_key)
        self.folder = system.folder / self.name
        self.folder.mkdir()
        tenant = {"name": self.name, "limits": limits, "folders": [str(self.folder)]}
        self.owner.post("/tenants", tenant).ok()
        key = {"name": "admin", "tenant": self.name, "user": "admin", "admin": True}
        self.admin = self.owner.using(self.owner.post("/keys", key).ok()["key"])
        if setup:
            self.add_database("shop", setup).ok()

    def add_database(self, name, setup=SHOP, by=None):
        path = self.folder / f"{name}.sqlite"
        path.unlink(missing_ok=True)
        with closing(sqlite3.connect(path)) as database:
            database.executescript(f"PRAGMA synchronous = OFF; {setup}")
        return (by or self.admin).post("/databases", {"name": name, "target": str(path)})

    def member(self, name, user=None):
        created = self.admin.post("/keys", {"name": name, "user": user or name}).ok()
        return self.admin.using(created["key"])

    def used(self, limit):
        return self.admin.get("/usage").ok()["limits"][limit]["used"]


class Wire:
    """A client of the broker's own protocol."""

    def __init__(self, system):
        self.socket = zmq.Context.instance().socket(zmq.DEALER)
        self.socket.linger = 0
        self.socket.rcvtimeo = 60_000
        self.socket.connect(system.broker)

    def close(self):
        self.socket.close()

    def call(self, key, kind, part=None, **fields):
        """The reply's head, and all of its bytes."""
        head = {"v": 1, "type": kind, "id": next(_numbers), "key": key, **fields}
        frames = [msgpack.packb({**head, "parts": [len(part)]}), part] if part else None
        self.socket.send_multipart(frames or [msgpack.packb(head)])
        reply = self.socket.recv_multipart()
        return msgpack.unpackb(reply[0]), b"".join(reply)


DUMP_SCRIPT = """
local readers = {string = {'GET'}, hash = {'HGETALL'}, set = {'SMEMBERS'},
                 zset = {'ZRANGE', 0, -1}, list = {'LRANGE', 0, -1}}
local all = {}
for _, key in ipairs(redis.call('KEYS', '*')) do
    local reader = readers[redis.call('TYPE', key).ok]
    all[#all + 1] = {key, redis.call(reader[1], key, unpack(reader, 2))}
end
return all
"""


def redis_contents(system):
    """Every key and value in the system's Redis, end to end."""
    command = ["redis-cli", "-s", system.redis_socket, "-e", "--raw", "EVAL", DUMP_SCRIPT, "0"]
    return subprocess.run(command, capture_output=True, check=True).stdout
