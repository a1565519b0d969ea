"""Requests to the broker, many at a time, carried across outages and refusals that pass."""

import math
import os
import time
from typing import Any

import msgpack

from .errors import InvalidRequest, NoBroker, Overloaded, RateLimited
from .link import CONNECT_PATIENCE_S, Link, Message
from .settings import Settings

HEAD_MAX_BYTES = 4 << 20
UNSENT_PATIENCE_S = 3
STANDBY_PATIENCE_S = 15
LEAST_PAUSE_S = 0.25
PASSING_KINDS = (Overloaded.kind, RateLimited.kind)


class Connection:
    """It belongs to one thread of one process."""

    def __init__(self, settings: Settings) -> None:
        self.process = os.getpid()
        self._link = Link(settings)
        self._patience_s = settings.patience_s
        self._caller = {"v": 1, "key": settings.key, "tenant": settings.tenant}
        self._last_id = 0
        self._unsent: dict[int, bytes] = {}
        self._sent: dict[int, bytes] = {}  # a broker may have these, so they outlast an outage
        self._session: str | None = None
        self._refused_since: float | None = None
        self._paused_until = 0.0

    def close(self) -> None:
        self._link.close()
        self._session = None

    def send(self, head: dict[str, Any]) -> int:
        """Starts a request, and returns the `id` that its reply will have."""
        self._last_id += 1
        packed = msgpack.packb({**self._caller, **head, "id": self._last_id})
        if len(packed) > HEAD_MAX_BYTES:
            raise InvalidRequest(f"the request is larger than {HEAD_MAX_BYTES} bytes")
        self._unsent[self._last_id] = packed
        self._transmit()
        return self._last_id

    def was_sent(self, request_id: int) -> bool:
        return request_id in self._sent

    def forget_all(self) -> None:
        """Drops every request's reply. Their runs go on."""
        if self._sent:
            # An interrupt may have left half a message in the socket.
            self.close()
        self._sent.clear()
        self._unsent.clear()
        self._refused_since = self._link.inactive_pong = None
        self._paused_until = 0.0

    def _transmit(self) -> None:
        if self._link.session != self._session:
            self._session = self._link.session
            if self._session and not all(map(self._link.send, self._sent.values())):
                self._session = None
        if not self._session or not self._unsent or time.monotonic() < self._paused_until:
            return
        for request_id in sorted(self._unsent):
            if not self._link.send(self._unsent[request_id]):
                self._session = None
                return
            self._sent[request_id] = self._unsent.pop(request_id)

    def _check_outage(self, lasted_s: float) -> None:
        if self._sent:
            if lasted_s >= self._patience_s:
                raise NoBroker(
                    f"the broker has been away for {lasted_s:.0f} s. A run that it had accepted "
                    "goes on when it is back; `askq runs` will list it"
                )
            return
        pong = self._link.inactive_pong
        if pong and pong.get("standby"):
            if lasted_s >= STANDBY_PATIENCE_S:
                raise NoBroker("only a standby broker answers, and it has not taken over")
        elif lasted_s >= UNSENT_PATIENCE_S + CONNECT_PATIENCE_S * (len(self._link.endpoints) - 1):
            if pong:
                raise Overloaded(f"the broker cannot take requests: {pong.get('reason')}")
            raise NoBroker(
                f"no broker answers at {', '.join(self._link.endpoints)}. Start one with "
                "`askq up`, or check the endpoint and the credentials of a remote one"
            )

    def _pause_for(self, error: dict[str, Any] | None) -> bool:
        """Whether the refusal is worth waiting out. A request that gets by renews patience."""
        if not error or error["kind"] not in PASSING_KINDS or not error.get("retry_after_s"):
            self._refused_since = None
            return False
        now = time.monotonic()
        self._refused_since = self._refused_since or now
        until = now + max(error["retry_after_s"], LEAST_PAUSE_S)
        if until - self._refused_since > self._patience_s:
            return False
        self._paused_until = until
        return True

    def _take(self, message: Message) -> bool:
        request_id = message.head.get("id")
        if message.head["type"] != "reply" or request_id not in self._sent:
            return False
        packed = self._sent.pop(request_id)
        if self._pause_for(message.head.get("error")):
            self._unsent[request_id] = packed
            return False
        return True

    def receive(self, timeout_s: float | None = None) -> Message:
        """The reply to any request. Raises NoBroker, Overloaded or TimeoutError."""
        in_touch = now = time.monotonic()
        deadline = math.inf if timeout_s is None else now + timeout_s
        while True:
            message = self._link.receive(max(deadline - now, 0))
            is_due = message is not None and self._take(message)
            self._transmit()
            if message and is_due:
                return message
            now = time.monotonic()
            if self._session:
                in_touch = now
            else:
                self._check_outage(now - in_touch)
            if now >= deadline:
                raise TimeoutError(f"no reply came in {timeout_s} s")
