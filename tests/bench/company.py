"""How many prompts hold every table and fact that a company's question needs, at two budgets.

Each count is also given for the odd and the even questions. -v lists what the others lack."""

import os
import sqlite3
import statistics
import sys
import tempfile
import time
from contextlib import closing
from itertools import pairwise
from pathlib import Path

from harness import Postgres, ScriptedModel, System
from planner.company_prompts import FREIGHT, SUBSCRIPTIONS, import_notes, lacking, questions_of
from planner.schema_recall import contexts

# The share of the prompts that must be sufficient, by the budget in tokens.
LEAST = {24_000: 39 / 40, 5_000: 37 / 40}
STYLES = ("cards", "compact")
CONTEXT_MAX_MS = 10
ADD_MAX_S = 10


def context_times(system: System, items: list[dict], style: str) -> list[float]:
    asked = {"db": "company", "caption": False, "options": {"style": style}}
    runs = system.batch([{**asked, "question": item["question"]} for item in items], "--window", 1)
    return [stage["ms"] for run in runs for stage in run["trace"] if stage["stage"] == "context"]


def measure_style(system: System, items: list[dict], budget: int, style: str) -> bool:
    times = context_times(system, items, style)
    replies = contexts(system, "company", items, retrieval="auto", style=style)
    gaps = [lacking(item, reply) for item, reply in zip(items, replies, strict=True)]
    held = [not gap for gap in gaps]
    tokens = [len(reply["prompt"].encode()) / 3 for reply in replies]
    # A server keeps its work on what a prompt shares with the one before.
    fresh = [
        len(prompt.removeprefix(os.path.commonprefix([before, prompt])).encode()) / 3
        for before, prompt in pairwise(reply["prompt"] for reply in replies)
    ]
    print(
        f"  {style:7} {sum(held)} of {len(held)} (odd {sum(held[::2])}, even {sum(held[1::2])});"
        f" tokens: median {statistics.median(tokens):.0f}, most {max(tokens):.0f},"
        f" mean not shared {statistics.mean(fresh):.0f};"
        f" ms: median {statistics.median(times):.1f}, most {max(times):.1f}"
    )
    for number, (item, gap) in enumerate(zip(items, gaps, strict=True), 1):
        if gap and "-v" in sys.argv:
            print(f"    {number}. {item['question']} Lacks {gap}")
    return (
        sum(held) / len(held) >= LEAST[budget]
        and max(tokens) <= budget
        and statistics.median(times) < CONTEXT_MAX_MS
    )


def measure(company: Path, target: str) -> bool:
    passes = True
    for budget in LEAST:
        with (
            ScriptedModel(lambda _: "SELECT 1") as model,
            System(env={**model.env, "ASKQ_CONTEXT_TOKENS": budget}) as system,
        ):
            started = time.perf_counter()
            system.add("company", target)
            seconds = time.perf_counter() - started
            import_notes(system, company, "company")
            print(f"{company.name} at {budget} tokens; db add took {seconds:.1f} s")
            styles = [measure_style(system, questions_of(company), budget, s) for s in STYLES]
            passes &= all(styles) and seconds < ADD_MAX_S
    return passes


def main() -> int:
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "freight.db"
        with closing(sqlite3.connect(path)) as database:
            database.executescript((FREIGHT / "schema.sql").read_text())
        measure(FREIGHT, str(path))
    if not SUBSCRIPTIONS.is_dir():
        print(f"skipped: {SUBSCRIPTIONS} is absent")
        return 0
    with Postgres() as postgres:
        database = postgres.create_database((SUBSCRIPTIONS / "schema.sql").read_text())
        return int(not measure(SUBSCRIPTIONS, postgres.url(database)))


if __name__ == "__main__":
    sys.exit(main())
