"""An exception for each kind of error, and the warnings that concern an answer's rows."""

from typing import TYPE_CHECKING, Any, ClassVar

if TYPE_CHECKING:
    from .run import Run


class Error(Exception):
    """Any error of askq. One of a kind that this client does not know has this very class."""

    _by_kind: ClassVar[dict[str, type["Error"]]] = {}

    kind: str = ""
    cause: str | None = None
    name: str | None = None
    offset: int | None = None
    retry_after_s: float | None = None
    run: "Run | None" = None

    def __init_subclass__(cls, kind: str | None = None) -> None:
        if kind:
            cls.kind = kind
            Error._by_kind[kind] = cls

    @property
    def message(self) -> str:
        return str(self)


def error_from(fields: dict[str, Any], run: "Run | None" = None) -> Error:
    error = Error._by_kind.get(fields["kind"], Error)(fields["message"])
    for name in ("kind", "cause", "name", "offset", "retry_after_s"):
        setattr(error, name, fields.get(name))
    error.run = run
    return error


class InvalidRequest(Error, kind="invalid_request"):
    """The request, or a setting of the client, has the wrong shape."""


class InvalidPlan(Error, kind="invalid_plan"):
    """The plan has the wrong shape."""


class InvalidSql(Error, kind="invalid_sql"):
    """The guard or the database's parser refused a query."""


class ExecutionFailed(Error, kind="execution_failed"):
    """A step failed."""


class ExecutionTimeout(Error, kind="execution_timeout"):
    """A step or the run ran out of time."""


class SourceUnavailable(Error, kind="source_unavailable"):
    """The database stayed out of reach."""


class SandboxFailed(Error, kind="sandbox_failed"):
    """A Python block failed or passed a limit."""


class RepairFailed(Error, kind="repair_failed"):
    """The model's repairs failed too."""


class ProviderError(Error, kind="provider_error"):
    """The model could not be reached, or refused."""


class NeedsClarification(Error, kind="needs_clarification"):
    """The question is ambiguous."""


class Unanswerable(Error, kind="unanswerable"):
    """The data cannot answer the question."""


class BudgetExceeded(Error, kind="budget_exceeded"):
    """A limit of the run was reached."""


class RateLimited(Error, kind="rate_limited"):
    """The key's rate stayed used up."""


class QuotaExceeded(Error, kind="quota_exceeded"):
    """A limit of the tenant was reached."""


class Overloaded(Error, kind="overloaded"):
    """The queue stayed full, or a store is down or full."""


class Unauthorized(Error, kind="unauthorized"):
    """The key may not do this."""


class NotFound(Error, kind="not_found"):
    """The thing is absent, or another's."""


class WorkerLost(Error, kind="worker_lost"):
    """The run's workers kept dying."""


class Cancelled(Error, kind="cancelled"):
    """Somebody cancelled the run."""


class NoBroker(Error, kind="no_broker"):
    """No broker was reached."""


class RunWarning(UserWarning):
    """A run has a warning that bears on its rows."""


class TruncatedWarning(RunWarning):
    """Rows were cut, so a total over them is not the whole one."""
