"""Makes a caller's values into those that a message may hold."""

import math
from collections.abc import Mapping
from datetime import date, datetime
from decimal import Decimal
from typing import Any
from uuid import UUID

from .errors import InvalidRequest

DEPTH_MAX = 10
INT64 = range(-(2**63), 2**63)


def plain_text(text: str, where: str) -> str:
    if "\0" in text:
        raise InvalidRequest(f"{where} holds a NUL")
    try:
        text.encode()
    except UnicodeError:
        raise InvalidRequest(f"{where} is not valid Unicode") from None
    return text


def plain_number(number: int | float | Decimal, where: str) -> int | float:
    if not (isinstance(number, int) or math.isfinite(number)):
        raise InvalidRequest(f"{where} is {number}, not a finite number; NULL is None")
    if isinstance(number, float):
        return float(number)
    is_spelt_by_float = isinstance(number, Decimal) and Decimal(repr(float(number))) == number
    # As an integer, Decimal("2.0") would make a division drop its fraction.
    if is_spelt_by_float and "." in f"{number:f}":
        return float(number)
    if number == int(number) and int(number) in INT64:
        return int(number)
    if is_spelt_by_float:
        return float(number)
    raise InvalidRequest(f"{where} has too many digits for a number: pass it as text, and CAST it")


def plain(value: Any, where: str, depth: int = 0) -> Any:
    """`where` names the value in an error."""
    if depth > DEPTH_MAX:
        raise InvalidRequest(f"a request is nested at most {DEPTH_MAX} levels deep")
    if value is None or isinstance(value, bool):
        return value
    if isinstance(value, str):
        return plain_text(value, where)
    if isinstance(value, int | float | Decimal):
        return plain_number(value, where)
    if isinstance(value, Mapping):
        return {
            plain_text(str(name), where): plain(item, f'"{name}"', depth + 1)
            for name, item in value.items()
        }
    if isinstance(value, list | tuple | set | frozenset | range):
        return [plain(item, where, depth + 1) for item in value]
    # pandas's NaT is a datetime, and unequal to itself.
    if isinstance(value, datetime | UUID) and value == value:
        return str(value)
    if isinstance(value, date) and value == value:
        return {"date": value.isoformat()}
    # numpy would give its finer times as counts of nanoseconds.
    if hasattr(value, "tolist") and not str(getattr(value, "dtype", "")).startswith(
        ("datetime64", "timedelta64")
    ):
        return plain(value.tolist(), where, depth)
    raise InvalidRequest(f"{where} is a {type(value).__name__}, which a request cannot hold")
