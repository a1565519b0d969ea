"""The socket to a broker: pings, sessions, other endpoints, and bodies that come in chunks."""

import os
import time
import weakref
from typing import Any, NamedTuple

import msgpack
import zmq

from .errors import InvalidRequest, NoBroker
from .settings import Settings

PING = msgpack.packb({"v": 1, "type": "ping"})
PING_EVERY_S = 0.5
# Counted in pings, not in time, so that a pause of this process is not taken for silence.
UNANSWERED_PINGS_MAX = 10
CONNECT_PATIENCE_S = 1.5
LEAVE_INACTIVE_S = 0.2
SOCKET_PATH_MAX_BYTES = 107
SOCKET_OPTIONS = {
    "linger": 0,
    "immediate": 1,
    "sndhwm": 0,  # a caller's window bounds what is queued
    "rcvhwm": 0,
    "reconnect_ivl": 50,
    "connect_timeout": 3000,
    "handshake_ivl": 5000,
}


class Message(NamedTuple):
    head: dict[str, Any]
    body: bytes


class Link:
    """It connects when it is first used, and again after `close`."""

    def __init__(self, settings: Settings) -> None:
        self.session: str | None = None
        self.inactive_pong: dict[str, Any] | None = None
        self._curve_keys = settings.curve_keys
        self.endpoints = settings.endpoints or [self._local_endpoint(settings)]
        self._current = 0
        self._socket: Any = None
        self._is_connected = False
        self._unanswered_pings = 0
        self._next_ping = 0.0
        self._move_on: float | None = None
        self._head: dict[str, Any] | None = None
        self._chunks: list[bytes] = []
        self._missing_bytes = 0

    def _local_endpoint(self, settings: Settings) -> str:
        path = settings.home / "run/broker.sock"
        if len(os.fsencode(path)) <= SOCKET_PATH_MAX_BYTES:
            return f"ipc://{path}"
        # A descriptor of the folder gives a short name. Every reconnection uses it again.
        try:
            folder = os.open(path.parent, os.O_PATH)
        except OSError as error:
            raise NoBroker(f"no broker is running: {error}") from None
        weakref.finalize(self, os.close, folder)
        return f"ipc:///proc/self/fd/{folder}/{path.name}"

    def __del__(self) -> None:
        self.close()

    def close(self) -> None:
        if getattr(self, "_socket", None) is not None:
            self._socket.close()
        self._socket = self.session = self._head = None

    def _open(self, now: float) -> None:
        self._socket = zmq.Context.instance().socket(zmq.DEALER)
        self._lose_connection(now)
        try:
            for name, value in SOCKET_OPTIONS.items():
                setattr(self._socket, name, value)
            if self._curve_keys:
                self._socket.curve_serverkey = self._curve_keys["broker_key"].encode()
                self._socket.curve_publickey = self._curve_keys["public_key"].encode()
                self._socket.curve_secretkey = self._curve_keys["secret_key"].encode()
            self._socket.connect(self.endpoints[self._current])
        except zmq.ZMQError as error:
            self.close()
            raise InvalidRequest(f"cannot use {self.endpoints[self._current]}: {error}") from None

    def _lose_connection(self, now: float) -> None:
        self._is_connected = False
        self.session = None
        self._unanswered_pings = 0
        self._move_on = now + CONNECT_PATIENCE_S if len(self.endpoints) > 1 else None

    def send(self, packed_head: bytes) -> bool:
        """False when the connection is gone, and the session with it."""
        try:
            self._socket.send(packed_head, zmq.NOBLOCK)
        except zmq.Again:
            if self._is_connected:
                self._lose_connection(time.monotonic())
            return False
        return True

    def _keep_in_touch(self) -> None:
        now = time.monotonic()
        gave_up = self._move_on is not None and now >= self._move_on
        if self._socket is not None and (gave_up or self._unanswered_pings > UNANSWERED_PINGS_MAX):
            self.close()
            self._current = (self._current + 1) % len(self.endpoints)
        if self._socket is None:
            self._open(now)
        if (not self._is_connected or now >= self._next_ping) and self.send(PING):
            self._is_connected = True
            self._unanswered_pings += 1
            self._next_ping = now + PING_EVERY_S

    def _read_pong(self, pong: dict[str, Any]) -> None:
        self.session = pong.get("session")
        self.inactive_pong = None if self.session else pong
        # Even with one endpoint: a load balancer may stand before several brokers.
        self._move_on = None if self.session else time.monotonic() + LEAVE_INACTIVE_S

    def _assemble(self, first: bytes, chunks: list[bytes]) -> Message | None:
        if first:
            self._head = head = msgpack.unpackb(first)
            self._chunks = []
            self._missing_bytes = sum(head.get("parts") or ())
        if self._head is None:
            return None
        self._chunks += chunks
        self._missing_bytes -= sum(map(len, chunks))
        if self._missing_bytes > 0:
            return None
        message = Message(self._head, b"".join(self._chunks))
        self._head, self._chunks = None, []
        return message

    def receive(self, timeout_s: float) -> Message | None:
        """The next message, or None: after `timeout_s`, or sooner if `session` may have changed."""
        self._keep_in_touch()
        while True:
            try:
                first, *chunks = self._socket.recv_multipart(zmq.NOBLOCK)
            except zmq.Again:
                awaited = zmq.POLLIN if self._is_connected else zmq.POLLOUT
                wait_ms = int(1000 * min(timeout_s, LEAVE_INACTIVE_S)) + 1
                if self._socket.poll(wait_ms, awaited) & zmq.POLLIN:
                    continue
                return None
            self._unanswered_pings = 0
            if message := self._assemble(first, chunks):
                if message.head["type"] != "pong":
                    return message
                self._read_pong(message.head)
                return None
