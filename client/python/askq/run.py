"""A run, as the broker described it at one moment, and its rows."""

import warnings
from collections.abc import Callable, Iterator
from functools import cached_property
from itertools import islice
from typing import TYPE_CHECKING, Any

from .errors import Error, InvalidRequest, RunWarning, TruncatedWarning, error_from
from .link import Message
from .table import Column, cells, open_group

if TYPE_CHECKING:
    import pandas
    from matplotlib.figure import Figure

Row = tuple[Any, ...]
Caller = Callable[[dict[str, Any]], Message]

# After these, the rows may be the answer to something else than was asked.
WARNINGS_ABOUT_ROWS = ("doubt", "unknown_field", "precision_lost", "coerced_value", "quoted_string")


class Run:
    """`fields` is the run of the manual, without `answer.rows`.

    Reading the rows of a run that failed raises its error. A request that was refused is a failed
    run whose `id` is None."""

    def __init__(self, reply: Message, call: Caller) -> None:
        refusal = {"id": None, "state": "failed", "error": reply.head.get("error")}
        self.fields: dict[str, Any] = reply.head.get("run") or refusal
        self._first_group = reply.body
        self._next = reply.head.get("next")
        self._call = call

    @property
    def id(self) -> str | None:
        run_id: str | None = self.fields["id"]
        return run_id

    @property
    def state(self) -> str:
        return str(self.fields["state"])

    @property
    def error(self) -> Error | None:
        return error_from(self.fields["error"], self) if self.fields.get("error") else None

    @property
    def warnings(self) -> list[dict[str, Any]]:
        return self.fields.get("warnings") or []

    @property
    def answer(self) -> dict[str, Any]:
        """Raises when there is none, and says why."""
        answer: dict[str, Any] | None = self.fields.get("answer")
        if answer:
            return answer
        self.check()
        hint = "" if self.fields.get("finished_at") else "; pass it to wait()"
        raise InvalidRequest(f"run {self.id} has no answer: its state is {self.state}{hint}")

    @property
    def columns(self) -> list[str]:
        return list(self.answer["columns"])

    @property
    def types(self) -> list[str]:
        return list(self.answer["types"])

    @property
    def row_count(self) -> int:
        return int(self.answer["row_count"])

    @property
    def truncated(self) -> bool:
        return bool(self.answer["truncated"])

    @property
    def sql(self) -> str | None:
        return self.answer.get("sql")

    @property
    def caption(self) -> str | None:
        return self.answer.get("caption")

    def check(self) -> "Run":
        """Raises the run's error, if it has one."""
        if error := self.error:
            raise error
        return self

    def _warn(self, stacklevel: int = 3) -> None:
        if self.truncated:
            message = (
                f"run {self.id} was truncated, so its {self.row_count} rows are not the whole "
                "answer; ask with a higher row_cap"
            )
            warnings.warn(message, TruncatedWarning, stacklevel)
        for warning in self.warnings:
            if warning["kind"] in WARNINGS_ABOUT_ROWS:
                warnings.warn(f"run {self.id}: {warning['message']}", RunWarning, stacklevel)

    def _groups(self) -> Iterator[list[Column]]:
        yield open_group(self._first_group)
        following = self._next
        while following:
            reply = self._call({"type": "rows", **following})
            following = reply.head.get("next")
            yield open_group(reply.body)

    def _rows(self) -> Iterator[Row]:
        zone = self.answer.get("timezone")
        for group in self._groups():
            yield from zip(*(cells(column, zone) for column in group), strict=True)

    def __iter__(self) -> Iterator[Row]:
        """Holds one row group at a time."""
        self._warn()
        return self._rows()

    @cached_property
    def rows(self) -> list[Row]:
        self._warn(stacklevel=4)
        return list(self._rows())

    @property
    def value(self) -> Any:
        """The cell of an answer that has only one."""
        if (self.row_count, len(self.columns)) != (1, 1):
            raise InvalidRequest(
                f"the answer is not one value: it has {self.row_count} rows "
                f"and {len(self.columns)} columns"
            )
        self._warn()
        return next(self._rows())[0]

    def frame(self) -> "pandas.DataFrame":
        from .frames import frame_of

        self._warn()
        frame = frame_of(self.columns, self._groups(), self.answer.get("timezone"))
        frame.attrs.update(run=self.id, truncated=self.truncated)
        return frame

    def chart(self) -> "Figure | None":
        """The chart that askq chose, drawn by matplotlib, or None if it chose none."""
        if not self.answer.get("chart"):
            return None
        from .chart import draw

        return draw(self.answer, list(self._rows()))

    def artifact(self, name: str) -> bytes:
        """A figure or a file that the run's Python made. `fields["artifacts"]` lists them."""
        return self._call({"type": "artifact", "run": self.id, "name": name}).body

    def __repr__(self) -> str:
        if error := self.error:
            return f"<askq.Run {self.id} {self.state}, {error.kind}: {error}>"
        if not self.fields.get("answer"):
            return f"<askq.Run {self.id} {self.state}>"
        cut = ", truncated" if self.truncated else ""
        return f"<askq.Run {self.id} {self.state}, {self.row_count} rows of {self.columns}{cut}>"

    def _repr_html_(self) -> str:
        from .notebook import SHOWN_ROWS, as_html

        has_rows = self.fields.get("answer")
        return as_html(self, list(islice(self._rows(), SHOWN_ROWS)) if has_rows else [])

    def __reduce__(self) -> tuple[Any, ...]:
        """An error crosses to another process with its run, and the connection cannot follow."""
        reply = Message({"run": self.fields, "next": self._next}, self._first_group)
        return Run, (reply, call_from_elsewhere)


def call_from_elsewhere(head: dict[str, Any]) -> Message:
    raise InvalidRequest(f"a run that was pickled has no client: use get({head['run']!r})")
