"""Drives a real askq-sandbox over the worker's protocol, in the broker's place.

This lets a test choose the worker's user, environment and descriptors, and the exact cells of an
input. test_sandbox_runs.py covers whole runs through the real broker. ASKQ_TEST_PYTHON names
another Python to test, such as one with a newer pandas.
"""

import itertools
import os
import struct
import time
from dataclasses import dataclass
from pathlib import Path

import msgpack
import zmq

from harness import BUILD, System

CHUNK_BYTES = 256 << 10
KINDS = {type(None): 0, bool: 1, int: 2, float: 3, str: 4, bytes: 5}


def table(truncated=False, **columns):
    """Encodes columns given as name=(type, cells)."""
    data = []
    for _, cells in columns.values():
        values, text = bytearray(), bytearray()
        for cell in cells:
            if isinstance(cell, (str, bytes)):
                encoded = cell.encode() if isinstance(cell, str) else cell
                values += struct.pack("<II", len(text), len(encoded))
                text += encoded + b"\0"
            else:
                values += (
                    struct.pack("<d", cell) if type(cell) is float else struct.pack("<q", cell or 0)
                )
        data.append([bytes(KINDS[type(cell)] for cell in cells), bytes(values), bytes(text)])
    types = [type_name for type_name, _ in columns.values()]
    shape = {"columns": list(columns), "types": types, "row_count": len(data[0][0])}
    return msgpack.packb({**shape, "truncated": truncated, "data": data})


def cells_of(kinds, values, text):
    for row, kind in enumerate(kinds):
        (integer,) = struct.unpack_from("<q", values, 8 * row)
        (real,) = struct.unpack_from("<d", values, 8 * row)
        start, size = struct.unpack_from("<II", values, 8 * row)
        content = text[start : start + size]
        yield (
            content.decode()
            if kind == 4
            else (None, bool(integer), integer, real, "", content)[kind]
        )


@dataclass
class Done:
    head: dict
    parts: list

    @property
    def error(self):
        return (self.head.get("error") or {}).get("message")

    @property
    def stdout(self):
        return self.head["stdout"]

    def check(self):
        assert not self.error, self.error
        return self

    @property
    def header(self):
        return self.check().head["outputs"][0]

    @property
    def rows(self):
        data = msgpack.unpackb(self.check().parts[0])["data"]
        return [list(row) for row in zip(*(cells_of(*column) for column in data), strict=True)]

    @property
    def artifacts(self):
        names = [artifact["name"] for artifact in self.check().head["artifacts"]]
        return dict(zip(names, self.parts[len(self.head["outputs"]) :], strict=True))


class Sandbox:
    """`settings` are the worker's, by their lower-case names."""

    def __init__(self, program="askq-sandbox", env=None, popen=None, **settings):
        self.system = System(up=False)
        self.scratch = self.system.folder / "scratch"
        self.scratch.mkdir()
        self.scratch.chmod(0o1777)
        self._socket = zmq.Context.instance().socket(zmq.ROUTER)
        self._socket.linger = 0
        endpoint = self.system.folder / "broker.sock"
        self._socket.bind(f"ipc://{endpoint}")
        endpoint.chmod(0o777)
        settings = {
            "broker": f"ipc://{endpoint}",
            "sandbox_spares": 2,
            "sandbox_scratch": self.scratch,
            "sandbox_cache": BUILD / "matplotlib-cache",
            "python": os.environ.get("ASKQ_TEST_PYTHON"),
            **settings,
        }
        env = {**{f"ASKQ_{name.upper()}": value for name, value in settings.items()}, **(env or {})}
        self.process = self.system.spawn(program, env=env, **(popen or {}))
        self._leases = itertools.count(1)
        self._peer = None
        self._heartbeat_at = float("-inf")
        self._finished = {}

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.process.kill() if self._peer is None else self.process.terminate()
        self.pump(lambda: self.process.poll() is not None)
        self._socket.close()
        self.system.stop()

    def _send(self, head, parts=()):
        body = b"".join(parts)
        chunks = [body[at : at + CHUNK_BYTES] for at in range(0, len(body), CHUNK_BYTES)]
        packed = msgpack.packb({"v": 1, **head, "parts": [len(part) for part in parts]})
        self._socket.send_multipart([self._peer, packed, *chunks[:1]])
        for chunk in chunks[1:]:
            self._socket.send_multipart([self._peer, b"", chunk])

    def _receive(self):
        self._peer, packed, *chunks = self._socket.recv_multipart()
        head = msgpack.unpackb(packed)
        sizes = head.get("parts") or []
        while sum(map(len, chunks)) < sum(sizes):
            chunks.append(self._socket.recv_multipart()[2])
        body = b"".join(chunks)
        ends = itertools.accumulate(sizes)
        return head, [body[end - size : end] for size, end in zip(sizes, ends, strict=True)]

    def pump(self, until, timeout=120):
        """Serves the worker until the condition holds, and returns its value."""
        deadline = time.monotonic() + timeout
        while not (value := until()):
            assert time.monotonic() < deadline, f"the sandbox took too long: {self.system.logs()}"
            if not self._socket.poll(20):
                assert self.process.poll() is None or until(), self.system.logs()
                continue
            head, parts = self._receive()
            if head["type"] == "ping":
                self._send({"type": "pong", "session": "test"})
            elif head["type"] == "heartbeat":
                self._send({"type": "pulse", "mark": 0})
                self._heartbeat_at = time.monotonic()
            elif head["type"] == "done":
                self._finished[head["lease"]] = Done(head, parts)
        return value

    def join(self):
        """A worker that was not served for a while may have started a new session."""
        if time.monotonic() - self._heartbeat_at > 1:
            self.pump(lambda: not self._socket.poll(0))
            drained_at = time.monotonic()
            self.pump(lambda: self._heartbeat_at > drained_at)

    def submit(self, kind, parts=(), **fields):
        self.join()
        lease = next(self._leases)
        self._send(
            {"type": "task", "name": f"t{lease}", "lease": lease, "kind": kind, **fields}, parts
        )
        return lease

    def start(self, code, outputs=(), inputs=None, **fields):
        inputs = inputs or {}
        fields = {"row_cap": 10000, "timeout_ms": 60000, "format": True, **fields}
        names = {"inputs": list(inputs), "outputs": list(outputs)}
        return self.submit("python", list(inputs.values()), code=code, **names, **fields)

    def cancel(self, lease):
        self._send({"type": "cancel", "lease": lease})

    def wait(self, lease):
        return self.pump(lambda: self._finished.pop(lease, None))

    def run(self, code, outputs=(), inputs=None, **fields):
        return self.wait(self.start(code, outputs, inputs, **fields))

    def result(self, code, **inputs):
        """Runs a block whose output is `result`."""
        return self.run(code, ["result"], inputs)

    def value(self, code, **inputs):
        [[cell]] = self.result(code, **inputs).rows
        return cell

    def wait_for_file(self, name):
        """The path of a file that a running block writes."""
        return self.pump(lambda: next(self.scratch.glob(f"*/*/{name}"), None))

    @property
    def server_pid(self):
        [pid] = children_of(self.process.pid)
        return pid


def children_of(parent):
    return [
        int(path.name)
        for path in Path("/proc").glob("[0-9]*")
        if status(path.name).get("PPid") == str(parent)
    ]


def status(pid):
    """The fields of /proc/PID/status; none once the process is gone."""
    try:
        lines = Path(f"/proc/{pid}/status").read_text().splitlines()
    except OSError:
        return {}
    return {name: value.strip() for name, _, value in (line.partition(":") for line in lines)}
