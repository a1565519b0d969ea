from contextlib import ExitStack

import msgpack
import pytest
import zmq

from harness.parts import Parts


@pytest.fixture
def parts(model):
    """Makes a Parts that asks `model`, from extra settings."""
    with ExitStack() as stack:
        yield lambda **env: stack.enter_context(Parts({**model.env, **env}))


class ScriptedWorker:
    """Joins with one heartbeat, and then says only what a test tells it to."""

    def __init__(self, socket, **heartbeat):
        self._socket = socket
        self.send(type="heartbeat", worker=str(id(self)), slots=9, **heartbeat)

    def send(self, **head):
        self._socket.send(msgpack.packb(head))

    def tasks(self):
        """Those that it has been sent since the last call."""
        self.send(type="ping")
        heads = []
        while (head := msgpack.unpackb(self._socket.recv()))["type"] != "pong":
            heads.append(head)
        return [head for head in heads if head["type"] == "task"]


@pytest.fixture
def worker():
    """Joins a ScriptedWorker to a system, from its heartbeat's fields."""
    with zmq.Context() as context, ExitStack() as stack:

        def join(system, **heartbeat):
            socket = stack.enter_context(context.socket(zmq.DEALER))
            socket.setsockopt(zmq.LINGER, 0)
            socket.connect(system.broker)
            return ScriptedWorker(socket, **heartbeat)

        yield join
