"""Real askq systems, PostgreSQL clusters and a scripted model, for tests and benchmarks."""

from .field import case_id, cases
from .model import Reply, Request, ScriptedModel
from .mysql import MySQL
from .paths import BIN, BUILD, ROOT, SHARED_DATA
from .postgres import Postgres
from .system import Result, System
from .waiting import free_port, wait_until

__all__ = [
    "BIN",
    "BUILD",
    "ROOT",
    "SHARED_DATA",
    "MySQL",
    "Postgres",
    "Reply",
    "Request",
    "Result",
    "ScriptedModel",
    "System",
    "case_id",
    "cases",
    "free_port",
    "wait_until",
]
