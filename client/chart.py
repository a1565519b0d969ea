"""Draws an answer as a picture. `askq --chart` runs this in the sandbox, with a call to draw.

A chart comes ready to draw, as client/figure.h describes it. Anything else comes as rows.
"""

import json
import math
import textwrap
from typing import Any

import matplotlib.pyplot as plt

Answer = dict[str, Any]
Figure = dict[str, Any]
Panel = list[dict[str, Any]]

LABEL_WIDTH = 32
TABLE_COLUMNS = 12
LINE_TICKS = 8
DOTTED_LINE_MAX_POINTS = 40


def label(value: object) -> str:
    text = "NULL" if value is None else " ".join(str(value).split())
    return text if len(text) <= LABEL_WIDTH else text[: LABEL_WIDTH - 1] + "…"


def numbers(series: dict[str, Any]) -> list[float]:
    return [math.nan if value is None else value for value in series["values"]]


def colour(series: dict[str, Any]) -> str:
    return f"C{series['column'] - 1}"


def name_axes(axes: Any, panel: Panel, values_along: str) -> None:
    names = [label(series["name"]) for series in panel]
    if len(names) > 1:
        # The space keeps matplotlib from hiding a name that starts with an underscore.
        above = {"loc": "lower left", "bbox_to_anchor": (0, 1), "ncol": 3}
        axes.legend([" " + name for name in names], frameon=False, **above)
    else:
        axes.set(**{values_along + "label": names[0]})
    axes.spines[["top", "right"]].set_visible(False)
    axes.ticklabel_format(axis=values_along, useOffset=False, scilimits=(-5, 9))
    axes.grid(axis=values_along, alpha=0.3)
    axes.set_axisbelow(True)


def draw_bar(axes: Any, figure: Figure, panel: Panel) -> None:
    height = 0.8 / len(panel)
    places = range(len(figure["labels"]))
    for index, series in enumerate(panel):
        offset = (index + 0.5) * height - 0.4
        axes.barh(
            [place + offset for place in places], numbers(series), height, color=colour(series)
        )
    axes.set_yticks(places, map(label, figure["labels"]))
    axes.set_ylim(len(places) - 0.4, -0.6)
    axes.locator_params(axis="x", nbins=max(2, 8 // len(figure["panels"])))
    axes.figure.set_figheight(max(4.5, 0.3 * len(places)))
    name_axes(axes, panel, "x")


def draw_pie(axes: Any, figure: Figure, panel: Panel) -> None:
    shares = [value or 0 for value in panel[0]["values"]]
    labels = list(map(label, figure["labels"]))
    axes.pie(shares, labels=labels, autopct="%.1f%%", startangle=90, counterclock=False)


def mark_periods(axes: Any, figure: Figure) -> None:
    places = figure["places"]
    least_gap = (places[-1] - places[0]) / (2 * LINE_TICKS)
    marked = [0]
    for point in range(0, len(places), math.ceil(len(places) / (1.5 * LINE_TICKS))):
        if places[point] - places[marked[-1]] > least_gap:
            marked.append(point)
    labels = [label(figure["labels"][point]) for point in marked]
    slant = {"rotation": 30, "ha": "right"} if len("".join(labels)) > 60 else {}
    axes.set_xticks([places[point] for point in marked], labels, **slant)


def draw_line(axes: Any, figure: Figure, panel: Panel) -> None:
    marker = "o" if len(figure["places"]) <= DOTTED_LINE_MAX_POINTS else ""
    for series in panel:
        axes.plot(figure["places"], numbers(series), marker=marker, color=colour(series))
    name_axes(axes, panel, "y")
    if panel is figure["panels"][-1]:
        mark_periods(axes, figure)
        axes.set_xlabel("\n".join([label(figure["axis"]), *textwrap.wrap(figure["apart"], 90)]))


def draw_scatter(axes: Any, figure: Figure, panel: Panel) -> None:
    axes.scatter(figure["places"], numbers(panel[0]), s=18, alpha=0.7)
    axes.set_xlabel(label(figure["axis"]))
    name_axes(axes, panel, "y")


def draw_panels(page: Any, figure: Figure) -> None:
    """Bars go side by side, and share their labels. Lines go one above another."""
    painters = {"bar": draw_bar, "pie": draw_pie, "line": draw_line, "scatter": draw_scatter}
    count = len(figure["panels"])
    if figure["kind"] == "bar":
        grid = page.subplots(1, count, sharey=True, squeeze=False)
        page.set_figwidth(max(8, 3 * count))
    else:
        grid = page.subplots(count, 1, sharex=True, squeeze=False)
        page.set_figheight(max(4.5, 2.5 * count))
    for axes, panel in zip(grid.flat, figure["panels"], strict=True):
        painters[figure["kind"]](axes, figure, panel)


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
    if answer["shown_count"] < answer["row_count"]:
        lines.append(f"(the first {answer['shown_count']} of {answer['row_count']} rows)")
    if answer["truncated"]:
        lines.append("(truncated: this is not the whole result)")
    return "\n".join(lines)


def draw(answer_json: str) -> None:
    answer = json.loads(answer_json)
    page = plt.figure(figsize=(8, 4.5))
    if "figure" in answer:
        page.set_layout_engine("constrained")
        draw_panels(page, answer["figure"])
        page.suptitle(title(answer))
    else:
        is_text = answer["format"] in ("scalar", "sentence")
        (draw_text if is_text else draw_table)(page.subplots(), answer)
        page.axes[0].set_title(title(answer))
    page.savefig(answer["file"], dpi=130, bbox_inches="tight")
    plt.close(page)
    print(answer["file"])
