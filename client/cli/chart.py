"""Draws an answer as a picture. `askq --chart` runs this in the sandbox, with a call to draw."""

import json
import math
import textwrap
from typing import Any

import matplotlib.pyplot as plt
import pandas as pd

Answer = dict[str, Any]

LABEL_WIDTH = 32
TABLE_COLUMNS = 12


def label(value: object) -> str:
    text = "NULL" if value is None else " ".join(str(value).split())
    return text if len(text) <= LABEL_WIDTH else text[: LABEL_WIDTH - 1] + "…"


def numbers(answer: Answer, column: int) -> list[float]:
    values = [math.nan if row[column] is None else float(row[column]) for row in answer["rows"]]
    return [value if math.isfinite(value) else math.nan for value in values]


def labels(answer: Answer) -> list[str]:
    return [label(row[0]) for row in answer["rows"]]


def series(answer: Answer) -> list[tuple[str, list[float]]]:
    names = list(enumerate(answer["columns"]))[1:]
    return [(label(name), numbers(answer, column)) for column, name in names]


def name_axes(axes: Any, answer: Answer, values_along: str) -> None:
    names = [name for name, _ in series(answer)]
    if len(names) > 1:
        # The space keeps matplotlib from hiding a name that starts with an underscore.
        axes.legend([" " + name for name in names], frameon=False)
    else:
        axes.set(**{values_along + "label": names[0]})
    axes.spines[["top", "right"]].set_visible(False)
    axes.grid(axis=values_along, alpha=0.3)
    axes.set_axisbelow(True)


def draw_bar(axes: Any, answer: Answer) -> None:
    groups = series(answer)
    height = 0.8 / len(groups)
    places = range(len(answer["rows"]))
    for index, (_, values) in enumerate(groups):
        offset = (index + 0.5) * height - 0.4
        axes.barh([place + offset for place in places], values, height)
    axes.set_yticks(places, labels(answer))
    axes.invert_yaxis()
    axes.figure.set_figheight(max(4.5, 0.3 * len(places)))
    name_axes(axes, answer, "x")


def draw_pie(axes: Any, answer: Answer) -> None:
    shares = [0.0 if math.isnan(value) else value for value in numbers(answer, 1)]
    axes.pie(shares, labels=labels(answer), autopct="%.1f%%", startangle=90, counterclock=False)


def draw_line(axes: Any, answer: Answer) -> None:
    if answer["types"][0] in ("integer", "float", "decimal"):
        times = pd.Series(numbers(answer, 0))
        axes.locator_params(axis="x", integer=True)
    else:
        texts = pd.Series([row[0] for row in answer["rows"]])
        times = pd.to_datetime(texts, utc=True, errors="coerce")
        if times.isna().sum() > texts.isna().sum():
            times = pd.Series(labels(answer))
    order = times.dropna().sort_values(kind="stable").index
    for _, values in series(answer):
        marker = "o" if len(order) <= 40 else ""
        axes.plot(times[order], [values[row] for row in order], marker=marker)
    axes.figure.autofmt_xdate()
    name_axes(axes, answer, "y")


def draw_scatter(axes: Any, answer: Answer) -> None:
    axes.scatter(numbers(answer, 0), numbers(answer, 1), s=18, alpha=0.7)
    axes.set_xlabel(label(answer["columns"][0]))
    name_axes(axes, answer, "y")


def draw_table(axes: Any, answer: Answer) -> None:
    cells = [[label(value) for value in row[:TABLE_COLUMNS]] for row in answer["rows"]]
    names = [label(name) for name in answer["columns"][:TABLE_COLUMNS]]
    if len(names) < len(answer["columns"]):
        names[-1] += " (more columns follow)"
    axes.axis("off")
    axes.figure.set_figheight(0.25 * len(cells) + 0.6)
    table = axes.table(cells, colLabels=names, loc="upper center", cellLoc="left", colLoc="left")
    table.auto_set_font_size(False)
    table.auto_set_column_width(range(len(names)))


def draw_text(axes: Any, answer: Answer) -> None:
    text = str(answer["rows"][0][0]) if answer["rows"] else "No rows"
    axes.axis("off")
    axes.figure.set_figheight(2)
    size = 36 if len(text) < 20 else 12
    axes.text(0.5, 0.5, textwrap.fill(text, 80, max_lines=20), ha="center", va="center", size=size)


def title(answer: Answer) -> str:
    lines = textwrap.wrap(answer["title"] or "", 70, max_lines=3)
    if len(answer["rows"]) < answer["row_count"]:
        lines.append(f"(the first {len(answer['rows'])} of {answer['row_count']} rows)")
    if answer["truncated"]:
        lines.append("(truncated: this is not the whole result)")
    return "\n".join(lines)


def draw(answer_json: str) -> None:
    answer = json.loads(answer_json)
    painters = {
        "bar": draw_bar,
        "pie": draw_pie,
        "line": draw_line,
        "scatter": draw_scatter,
        "scalar": draw_text,
        "sentence": draw_text,
    }
    figure, axes = plt.subplots(figsize=(8, 4.5))
    painters.get(answer["format"], draw_table)(axes, answer)
    axes.set_title(title(answer))
    figure.savefig(answer["file"], dpi=130, bbox_inches="tight")
    plt.close(figure)
    print(answer["file"])
