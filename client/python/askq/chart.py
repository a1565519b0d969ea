"""Draws the chart that askq chose for an answer. Only this module needs matplotlib."""

import math
from datetime import date, datetime, timedelta
from decimal import Decimal
from typing import Any

from matplotlib.dates import ConciseDateFormatter
from matplotlib.figure import Figure

Fields = dict[str, Any]
Row = tuple[Any, ...]

LABEL_WIDTH = 32
LINE_TICKS = 8
MONTH_SIZE = len("2024-03")
DOTTED_LINE_MAX_POINTS = 40


def label(value: object) -> str:
    """Escaped, since matplotlib reads what lies between dollar signs as a formula."""
    text = "NULL" if value is None else " ".join(str(value).split())
    short = text if len(text) <= LABEL_WIDTH else text[: LABEL_WIDTH - 1] + "…"
    return short.replace("$", r"\$")


def amount(cell: object) -> float:
    if isinstance(cell, timedelta):
        return cell.total_seconds()
    return float(cell) if isinstance(cell, int | float | Decimal) else math.nan


def amounts(series: Fields, rows: list[Row]) -> list[float]:
    return [amount(row[series["column"]]) / (series.get("divisor") or 1) for row in rows]


def place_of(period: object) -> Any:
    """A number or a moment, or None."""
    if isinstance(period, str):
        try:
            if period.isdecimal():
                return int(period)
            return datetime.fromisoformat(f"{period}-01" if len(period) == MONTH_SIZE else period)
        except ValueError:
            return None
    return float(period) if isinstance(period, Decimal) else period


def draw_bar(axes: Any, chart: Fields, panel: list[Fields], rows: list[Row]) -> None:
    height = 0.8 / len(panel)
    for index, series in enumerate(panel):
        places = [place + (index + 0.5) * height - 0.4 for place in range(len(rows))]
        axes.barh(places, amounts(series, rows), height, color=f"C{series['column'] - 1}")
    axes.set_yticks(range(len(rows)), [label(row[0]) for row in rows])
    axes.set_ylim(len(rows) - 0.4, -0.6)


def draw_pie(axes: Any, chart: Fields, panel: list[Fields], rows: list[Row]) -> None:
    shares = [0 if math.isnan(share) else share for share in amounts(panel[0], rows)]
    labels = [label(row[0]) for row in rows]
    axes.pie(shares, labels=labels, autopct="%.1f%%", startangle=90, counterclock=False)


def draw_scatter(axes: Any, chart: Fields, panel: list[Fields], rows: list[Row]) -> None:
    axes.scatter([amount(row[0]) for row in rows], amounts(panel[0], rows), s=18, alpha=0.7)


def draw_line(axes: Any, chart: Fields, panel: list[Fields], rows: list[Row]) -> None:
    given = chart.get("places") or [place_of(row[0]) for row in rows]
    placed = (point for point in zip(given, rows, strict=False) if point[0] is not None)
    points = sorted(placed, key=lambda point: point[0])
    places, drawn = [place for place, _ in points], [row for _, row in points]
    marker = "o" if len(places) <= DOTTED_LINE_MAX_POINTS else ""
    for series in panel:
        axes.plot(places, amounts(series, drawn), marker=marker, color=f"C{series['column'] - 1}")
    if places and isinstance(places[0], date):
        zone = getattr(places[0], "tzinfo", None)
        axes.xaxis.set_major_formatter(ConciseDateFormatter(axes.xaxis.get_major_locator(), zone))
    else:
        step = math.ceil(len(places) / LINE_TICKS) or 1
        axes.set_xticks(places[::step], [label(row[0]) for row in drawn[::step]])
    if len(drawn) < len(rows):
        axes.set_title(f"Rows with no period, not drawn: {len(rows) - len(drawn)}", size="small")


def name_series(axes: Any, panel: list[Fields], columns: list[str], along: str) -> None:
    names = [
        label(columns[series["column"]]) + (f" ({series['unit']})" if series.get("unit") else "")
        for series in panel
    ]
    if len(names) > 1:
        # The space keeps matplotlib from hiding a name that starts with an underscore.
        above = {"loc": "lower left", "bbox_to_anchor": (0, 1), "ncol": 3}
        axes.legend([f" {name}" for name in names], frameon=False, **above)
    else:
        axes.set(**{f"{along}label": names[0]})
    axes.spines[["top", "right"]].set_visible(False)
    axes.ticklabel_format(axis=along, useOffset=False, scilimits=(-5, 9))


PAINTERS = {"bar": draw_bar, "pie": draw_pie, "line": draw_line, "scatter": draw_scatter}


def draw(answer: Fields, rows: list[Row]) -> Figure | None:
    chart = answer["chart"]
    kind = chart["kind"]
    panels: dict[int, list[Fields]] = {}
    for series in chart["series"]:
        panels.setdefault(series.get("panel", 0), []).append(series)
    # An interval in months stays text, and a chart without it would mislead.
    has_text = any(isinstance(row[each["column"]], str) for each in chart["series"] for row in rows)
    if kind not in PAINTERS or has_text:
        return None
    if kind == "bar":
        figure = Figure((8, max(3, 0.3 * len(rows))), layout="constrained")
        grid = figure.subplots(1, len(panels), sharey=True, squeeze=False)
    else:
        figure = Figure((8, max(4, 2.5 * len(panels))), layout="constrained")
        grid = figure.subplots(len(panels), 1, sharex=True, squeeze=False)
    for axes, panel in zip(grid.flat, panels.values(), strict=True):
        PAINTERS[kind](axes, chart, panel, rows)
        if kind != "pie":
            name_series(axes, panel, answer["columns"], "x" if kind == "bar" else "y")
    if kind in ("line", "scatter"):
        grid.flat[-1].set_xlabel(label(answer["columns"][0]))
    if answer["truncated"]:
        figure.suptitle("Truncated: this is not the whole result")
    return figure
