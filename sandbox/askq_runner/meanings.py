"""Money and intervals, which a table holds as the database's text. proto/meaning.h names them."""

import re
from collections.abc import Callable
from typing import Any

import numpy as np
import pandas as pd

INTERVAL, MONEY = "interval", "money:"
DAY_US = 86_400_000_000
# The lengths are those of PostgreSQL's extract(epoch FROM ...).
UNITS_US = (DAY_US * 1461 // 4, DAY_US * 30, DAY_US)
INTERVAL_TEXT = re.compile(
    r"(?:([+-]?\d+) years? ?)?(?:([+-]?\d+) mons? ?)?(?:([+-]?\d+) days? ?)?"
    r"(?:([+-]?)(\d+):(\d\d):(\d\d(?:\.\d+)?))?"
)
NOT_DIGITS = re.compile(r"[^0-9]")
NANOSECONDS_MAX = 2**63 - 1
EXACT_UNITS_MAX = 10**15


def money_units(text: str) -> int:
    """Whatever the locale's signs and separators, the digits count the currency's smallest unit."""
    units = int(NOT_DIGITS.sub("", text))
    return -units if "-" in text or "(" in text else units


def nanoseconds(text: str) -> int:
    match = INTERVAL_TEXT.fullmatch(text)
    if not match:
        raise ValueError(f"{text} is not a length of time")
    *counts, sign, hours, minutes, seconds = match.groups("0")
    whole = 1000 * sum(int(count) * unit for count, unit in zip(counts, UNITS_US, strict=True))
    clock = (int(hours) * 60 + int(minutes)) * 60 * 10**9 + round(float(seconds) * 1e9)
    total = whole - clock if sign == "-" else whole + clock
    if abs(total) > NANOSECONDS_MAX:
        raise ValueError(f"pandas cannot hold {text}")
    return total


class ReadColumn:
    """A column as Python computes with it, beside the texts that it was read from."""

    def __init__(self, name: str, meaning: str, texts: Any) -> None:
        self.name, self.meaning, self.texts = name, meaning, texts
        self.caveat = ""
        codes, distinct = pd.factorize(texts)
        read = self._read_intervals if meaning == INTERVAL else self._read_money
        # The code of a NULL is -1, which picks the missing value at the end.
        self.values = read(distinct.tolist())[codes]

    def _read_intervals(self, texts: list[str]) -> Any:
        if any("mon" in text or "year" in text for text in texts):
            self.caveat = "has months or years, which Python counts as 30 and 365.25 days"
        return np.array([*map(nanoseconds, texts), "NaT"], "timedelta64[ns]")

    def _read_money(self, texts: list[str]) -> Any:
        units = list(map(money_units, texts))
        if max(map(abs, units), default=0) >= EXACT_UNITS_MAX:
            self.caveat = "has numbers of more than 15 digits, which Python rounds to floats"
        return np.array([*units, np.nan], float) / 10 ** int(self.meaning.removeprefix(MONEY))

    def texts_of_rows(self, series: Any) -> Any:
        """The texts, if `series` is rows of this column, filtered or sorted but not changed."""
        rows = series.index.to_numpy()
        is_rows = series.index.name is None and rows.dtype.kind == "i"
        if not is_rows or series.name != self.name or series.dtype != self.values.dtype:
            return None
        if ((rows < 0) | (rows >= len(self.values))).any():
            return None
        is_same = np.array_equal(self.values[rows], series.to_numpy(), equal_nan=True)
        return pd.Series(self.texts[rows], dtype=object) if is_same else None

    def texts_of_values(self, series: Any) -> Any:
        """The texts, if each value of `series` is one of this column's."""
        if series.name != self.name or series.dtype != self.values.dtype:
            return None
        spellings = pd.Series(self.texts, self.values, object)
        texts = series.map(spellings[~spellings.index.duplicated()])
        return texts if texts.isna().equals(series.isna()) else None


def _or_on_texts(real: Callable[..., Any], columns: list[ReadColumn]) -> Callable[..., Any]:
    def call(series: Any, *arguments: Any, **options: Any) -> Any:
        try:
            return real(series, *arguments, **options)
        except (AttributeError, TypeError):
            for column in columns:
                if (texts := column.texts_of_values(series)) is not None:
                    return real(texts, *arguments, **options)
            raise

    return call


def allow_string_methods(columns: list[ReadColumn]) -> None:
    """Keeps code right that cleans the text itself, as in amount.str.replace('$', '')."""
    pd.Series.str = property(_or_on_texts(pd.Series.str, columns))
    pd.Series.apply = _or_on_texts(pd.Series.apply, columns)
    pd.Series.map = _or_on_texts(pd.Series.map, columns)
