"""What a program calls."""

import os
import threading
import warnings
from collections.abc import Iterable, Iterator, Mapping
from contextlib import closing, contextmanager, suppress
from typing import Any, Self

from .connection import Connection
from .errors import Error, InvalidRequest, RunWarning, error_from
from .link import Message
from .progress import ProgressBar, is_watched
from .run import Run
from .settings import PathText, Settings, find_settings
from .values import plain, plain_text

Fields = dict[str, Any]

WINDOW = 256
CANCEL_PATIENCE_S = 3
# Tells the keys that were made here from a caller's own, by which it may come back for a run.
OWN_KEY_PREFIX = f"{os.urandom(4).hex()}-"


def connect(
    broker: str | None = None,
    *,
    credentials: PathText | None = None,
    key: str | None = None,
    tenant: str | None = None,
    home: PathText | None = None,
    reconnect_timeout: float | None = None,
) -> "Client":
    """Finds askq as the command does. Each argument stands in for the setting of its name."""
    return Client(find_settings(broker, credentials, key, tenant, home, reconnect_timeout))


def request_of(fields: Mapping[str, Any]) -> Fields:
    """With an idempotency key, so that sending it again never makes a second run."""
    given = {name: value for name, value in fields.items() if value is not None}
    request: Fields = plain(given, "the request")
    request.setdefault("idempotency_key", OWN_KEY_PREFIX + os.urandom(16).hex())
    return request


def id_of(run: Run | str) -> str:
    if not isinstance(run, Run):
        return plain_text(str(run), "the run's id")
    # A refusal has no id, and its error says why.
    return str(run.id or run.check())


class Client:
    """Threads and forked processes may share one: each gets a socket of its own.

    The keywords that methods take are a request's fields, such as `row_cap` and `timeout`."""

    def __init__(self, settings: Settings) -> None:
        self._settings = settings
        self._local = threading.local()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        """Closes this thread's socket. A later call opens another."""
        self._local.connection = None

    @contextmanager
    def _connection(self) -> Iterator[Connection]:
        connection = getattr(self._local, "connection", None)
        if connection is None or connection.process != os.getpid():
            connection = self._local.connection = Connection(self._settings)
        try:
            yield connection
        finally:
            connection.forget_all()

    def _call(self, head: Fields, timeout_s: float | None = None) -> Message:
        with self._connection() as connection:
            connection.send(head)
            reply = connection.receive(timeout_s)
        if reply.head.get("error"):
            raise error_from(reply.head["error"])
        return reply

    def _call_for_run(self, head: Fields, timeout_s: float | None = None) -> Run:
        return Run(self._call({**head, "groups": True}, timeout_s), self._call)

    def _cancel_abandoned(self, requests: list[Fields]) -> None:
        """Nobody could find these again. Sending one once more tells its run's id."""
        with suppress(Error, TimeoutError):
            for request in requests:
                if str(request["idempotency_key"]).startswith(OWN_KEY_PREFIX):
                    head = {"type": "submit", "request": request, "limit": 0}
                    run = self._call_for_run(head, CANCEL_PATIENCE_S)
                    if not run.fields.get("finished_at"):
                        self._call({"type": "cancel", "run": run.id, "limit": 0}, CANCEL_PATIENCE_S)

    def _run_all(self, requests: list[Fields], window: int, bar: ProgressBar) -> list[Run]:
        runs: dict[int, Run] = {}
        places: dict[int, int] = {}  # of the requests in flight, by their ids
        with self._connection() as connection:
            try:
                while len(runs) < len(requests):
                    while len(places) < window and (place := len(runs) + len(places)) < len(
                        requests
                    ):
                        head = {"type": "submit", "wait": True, "groups": True}
                        places[connection.send({**head, "request": requests[place]})] = place
                    reply = connection.receive()
                    run = runs[places.pop(reply.head["id"])] = Run(reply, self._call)
                    bar.advance(bool(run.fields.get("error")))
            except KeyboardInterrupt:
                sent = [requests[place] for i, place in places.items() if connection.was_sent(i)]
                connection.forget_all()
                self._cancel_abandoned(sent)
                raise
        return [runs[place] for place in range(len(requests))]

    def run(self, request: Mapping[str, Any] | None = None, /, **fields: Any) -> Run:
        """Runs any request to its end, and raises its error. An interrupt cancels it."""
        requests = [request_of({**(request or {}), **fields})]
        return self._run_all(requests, 1, ProgressBar(1, is_shown=False))[0].check()

    def sql(self, db: str, sql: str, params: Mapping[str, Any] | None = None, **fields: Any) -> Run:
        """The driver binds `params` where the query says :name."""
        return self.run(db=db, sql=sql, params=params, **fields)

    def ask(self, db: str, question: str, *, follow: Run | str | None = None, **fields: Any) -> Run:
        followed = None if follow is None else id_of(follow)
        return self.run(db=db, question=question, follow=followed, **fields)

    def saved(self, name: str, params: Mapping[str, Any] | None = None, **fields: Any) -> Run:
        """Runs a saved question."""
        return self.run(saved=name, params=params, **fields)

    def submit(self, request: Mapping[str, Any] | str | None = None, /, **fields: Any) -> Run:
        """Returns once the run is stored. `request` is a request's fields, or a database's name."""
        given = {"db": request} if isinstance(request, str) else request or {}
        return self._call_for_run({"type": "submit", "request": request_of({**given, **fields})})

    def wait(self, run: Run | str, timeout: float | None = None) -> Run:
        """The finished run, or its error. After `timeout` seconds TimeoutError; the run goes on."""
        return self._call_for_run({"type": "wait", "run": id_of(run)}, timeout).check()

    def get(self, run: Run | str, step: str | None = None) -> Run:
        """The run as it is now, also a failed one. With `step`, that step's result answers."""
        return self._call_for_run({"type": "get", "run": id_of(run), "step": plain(step, "step")})

    def cancel(self, run: Run | str) -> Run:
        return self._call_for_run({"type": "cancel", "run": id_of(run)})

    def delete(self, run: Run | str) -> None:
        self._call({"type": "delete", "run": id_of(run)})

    def databases(self) -> list[Fields]:
        return list(self._call({"type": "source.list"}).head["sources"])

    def map(
        self,
        requests: Iterable[Mapping[str, Any]],
        /,
        *,
        window: int = WINDOW,
        progress: bool | None = None,
        **shared: Any,
    ) -> list[Run]:
        """Runs the requests, `window` at a time, and returns their runs in the same order.

        Each gets the `shared` fields that it lacks. One that fails does not stop the others:
        reading its rows raises its error."""
        if window < 1:
            raise InvalidRequest(f"the window must be 1 or more, not {window}")
        whole = []
        for request in requests:
            if not isinstance(request, Mapping):
                raise InvalidRequest(
                    f'map takes requests such as {{"db": ..., "sql": ...}}, not {request!r:.60}'
                )
            whole.append(request_of({**shared, **request}))
        is_shown = is_watched() if progress is None else progress
        with closing(ProgressBar(len(whole), is_shown)) as bar:
            runs = self._run_all(whole, window, bar)
        if bar.failed:
            first = next(run.error for run in runs if run.error)
            message = f"{bar.failed} of {len(runs)} runs failed; the first: {first}"
            warnings.warn(message, RunWarning, stacklevel=2)
        return runs
