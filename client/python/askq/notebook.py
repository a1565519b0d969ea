"""A run as HTML, for a notebook. Every text in it is escaped."""

from base64 import b64encode
from html import escape
from importlib.util import find_spec
from io import BytesIO

from .run import Row, Run

SHOWN_ROWS = 20
SHOWN_CELL_SIZE = 200
CHART_MAX_ROWS = 10_000


def paragraph(text: str, lead: str = "") -> str:
    return f"<p><strong>{escape(lead)}</strong> {escape(text)}</p>"


def picture(png: bytes, description: str) -> str:
    source = f"data:image/png;base64,{b64encode(png).decode()}"
    return f'<img src="{source}" alt="{escape(description)}" style="max-width: 100%">'


def chart_html(run: Run) -> str:
    if not run.answer.get("chart") or run.row_count > CHART_MAX_ROWS:
        return ""
    if not find_spec("matplotlib"):
        return paragraph("Install matplotlib to see the chart.")
    figure = run.chart()
    if figure is None:
        return ""
    png = BytesIO()
    figure.savefig(png, format="png")
    return picture(png.getvalue(), f"A {run.answer['chart']['kind']} chart of the table below")


def cell_html(cell: object) -> str:
    if cell is None:
        return "<td><em>NULL</em></td>"
    text = f"\\x{cell.hex()}" if isinstance(cell, bytes) else str(cell)
    shown = text if len(text) <= SHOWN_CELL_SIZE else text[:SHOWN_CELL_SIZE] + "…"
    return f"<td>{escape(shown)}</td>"


def table_html(run: Run, rows: list[Row]) -> str:
    head = "".join(f"<th>{escape(name)}</th>" for name in run.columns)
    body = "".join(f"<tr>{''.join(map(cell_html, row))}</tr>" for row in rows)
    table = f"<table><thead><tr>{head}</tr></thead><tbody>{body}</tbody></table>"
    if len(rows) < run.row_count:
        return table + paragraph(f"The first {len(rows)} of {run.row_count:,} rows.")
    return table


def as_html(run: Run, first_rows: list[Row]) -> str:
    parts = [paragraph(warning["message"], "Warning:") for warning in run.warnings]
    if error := run.error:
        parts.append(paragraph(error.message, f"{error.kind}:"))
    if run.fields.get("answer"):
        if run.caption:
            parts.append(paragraph(run.caption))
        parts += [chart_html(run), table_html(run, first_rows)]
        for artifact in run.fields.get("artifacts") or []:
            if artifact["media_type"] == "image/png":
                parts.append(picture(run.artifact(artifact["name"]), artifact["name"]))
        if run.sql:
            parts.append(f"<details><summary>SQL</summary><pre>{escape(run.sql)}</pre></details>")
    elif not error:
        parts.append(paragraph(f"Run {run.id}: {run.state}"))
    # These classes keep a notebook from reading dollar signs as formulas.
    return f'<div class="tex2jax_ignore mathjax_ignore">{"".join(parts)}</div>'
