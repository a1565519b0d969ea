"""The Python client of askq.

import askq
frame = askq.connect().sql("shop", "SELECT * FROM orders").frame()
"""

from .client import Client, connect
from .errors import (
    BudgetExceeded,
    Cancelled,
    Error,
    ExecutionFailed,
    ExecutionTimeout,
    InvalidPlan,
    InvalidRequest,
    InvalidSql,
    NeedsClarification,
    NoBroker,
    NotFound,
    Overloaded,
    ProviderError,
    QuotaExceeded,
    RateLimited,
    RepairFailed,
    RunWarning,
    SandboxFailed,
    SourceUnavailable,
    TruncatedWarning,
    Unanswerable,
    Unauthorized,
    WorkerLost,
)
from .run import Run

__version__ = "0.1.0"
__all__ = [
    "BudgetExceeded",
    "Cancelled",
    "Client",
    "Error",
    "ExecutionFailed",
    "ExecutionTimeout",
    "InvalidPlan",
    "InvalidRequest",
    "InvalidSql",
    "NeedsClarification",
    "NoBroker",
    "NotFound",
    "Overloaded",
    "ProviderError",
    "QuotaExceeded",
    "RateLimited",
    "RepairFailed",
    "Run",
    "RunWarning",
    "SandboxFailed",
    "SourceUnavailable",
    "TruncatedWarning",
    "Unanswerable",
    "Unauthorized",
    "WorkerLost",
    "connect",
]
