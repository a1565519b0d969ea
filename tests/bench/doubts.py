"""How often right queries draw a doubt or lose their answer, and how many wrong ones are caught.

Each query is replayed as a model's reply, with no repair. `-v` lists every finding."""

import json
import sys
from collections import Counter
from statistics import median
from typing import Any

from harness import SHARED_DATA, Postgres, Request, ScriptedModel, System

MOST_DOUBTED = 0.04
MOST_LOST = 0.02
COMPANY = SHARED_DATA.parent / "cases/company"
# Its padded values make the gold queries themselves match nothing.
PADDED = "flight_2"
SETS = {
    "Spider": ("spider/dev.json", "spider/database", "query"),
    "BIRD": ("bird/mini_dev_sqlite.json", "bird/dev_databases", "SQL"),
}

Run = dict[str, Any]


def replay(system: System, model: ScriptedModel, queries: list[tuple[str, str]]) -> list[Run]:
    def reply(request: Request) -> dict[str, str]:
        return {"sql": queries[int(request.text.rpartition("Question: #")[2].split()[0])][1]}

    model.script(reply)
    options = {"repairs": 0, "style": "bare"}
    return system.batch(
        [
            {"db": db, "question": f"#{number}", "caption": False, "options": options}
            for number, (db, _) in enumerate(queries)
        ],
        timeout=900,
    )


def causes(run: Run) -> list[str]:
    return [warning["cause"] for warning in run["warnings"] if warning["kind"] == "doubt"]


def rows(run: Run) -> list[str] | None:
    return sorted(map(str, run["answer"]["rows"])) if run["answer"] else None


def report_gold(
    system: System, model: ScriptedModel, label: str, queries: list[tuple[str, str]]
) -> tuple[int, int]:
    """Gives how many were doubted, and how many have other rows than as a person's own query."""
    runs = replay(system, model, queries)
    plain = system.batch([{"db": db, "sql": sql} for db, sql in queries], timeout=900)
    lost = [run for run, own in zip(runs, plain, strict=True) if rows(run) != rows(own)]
    doubted = [run for run in runs if causes(run)]
    by_cause = Counter(cause for run in doubted for cause in set(causes(run)))
    print(
        f"{label:18} {len(runs):4} gold  {len(doubted):3} doubted ({len(doubted) / len(runs):.1%})"
        f"  {len(lost):3} changed ({len(lost) / len(runs):.1%})  {dict(by_cause)}"
    )
    for run in doubted + lost if "-v" in sys.argv else []:
        print(f"  {run['db']}: {run['plan']['blocks'][0]['sql']}")
        print(f"    {run['error'] or run['warnings']}")
    return len(doubted), len(lost)


def report_recorded(
    system: System, model: ScriptedModel, name: str, gold: dict[str, tuple[str, str]]
) -> None:
    """How often other models' queries are wrong, with a doubt and without."""
    truth = system.batch([{"db": db, "sql": sql} for db, sql in gold.values()], timeout=900)
    for path in sorted((SHARED_DATA / "recorded").glob(f"{name.lower()}-*.json")):
        recorded = json.loads(path.read_text())
        queries = [(db, recorded.get(key, "").split("\t-----")[0]) for key, (db, _) in gold.items()]
        tally = Counter(
            (bool(causes(run)), set(rows(run) or []) != set(rows(right) or []))
            for run, right in zip(replay(system, model, queries), truth, strict=True)
            if run["answer"]
        )
        caught, missed = tally[True, True], tally[False, True]
        print(
            f"  {path.stem:24} wrong: {caught} of {caught + tally[True, False]} doubted,"
            f" {missed} of {missed + tally[False, False]} others"
        )


def report_cost(system: System, queries: list[tuple[str, str]]) -> None:
    """With no looks at the data, as a person's own queries. The least of three tries counts."""
    times: dict[bool, list[list[float]]] = {True: [], False: []}
    for doubts in (True, False) * 3:
        requests = [{"db": db, "sql": sql, "options": {"doubts": doubts}} for db, sql in queries]
        runs = system.batch(requests, "--window", 1, timeout=900)
        times[doubts].append([run["steps"][0]["ms"] for run in runs])
    least = {doubts: map(min, zip(*tries, strict=True)) for doubts, tries in times.items()}
    added = median(on - off for on, off in zip(least[True], least[False], strict=True))
    print(f"  resolving and doubting add {added:.2f} ms to a query (median)")


def measure_public_sets(system: System, model: ScriptedModel) -> bool:
    count = doubted = lost = 0
    for name, (questions, folder, key) in SETS.items():
        files = {path.stem: path for path in (SHARED_DATA / folder).glob("*/*.sqlite")}
        gold = json.loads((SHARED_DATA / questions).read_text())
        by_id = {
            str(each.get("question_id", number)): (each["db_id"], each[key])
            for number, each in enumerate(gold)
            if each["db_id"] in files
        }
        queries = list(by_id.values())
        for db in {db for db, _ in queries}:
            system.add(db, files[db])
        usual = [query for query in queries if query[0] != PADDED]
        found = report_gold(system, model, name, usual)
        count, doubted, lost = count + len(usual), doubted + found[0], lost + found[1]
        unpadded = {number: query for number, query in by_id.items() if query[0] != PADDED}
        report_recorded(system, model, name, unpadded)
        report_cost(system, usual[::5])
        if padded := [query for query in queries if query[0] == PADDED]:
            report_gold(system, model, PADDED, padded)
    print(f"Spider and BIRD: {doubted / count:.1%} doubted, {lost / count:.1%} changed")
    return doubted <= MOST_DOUBTED * count and lost <= MOST_LOST * count


def measure_company(system: System, model: ScriptedModel) -> bool:
    lines = (COMPANY / "questions.jsonl").read_text().splitlines()
    questions = [json.loads(line) for line in lines]
    traps = [each for each in questions if each.get("naive_sql")]
    with Postgres() as postgres:
        database = postgres.create_database((COMPANY / "schema.sql").read_text())
        system.add("company", postgres.url(database))
        report_gold(system, model, "company", [("company", each["sql"]) for each in questions])
        runs = replay(system, model, [("company", each["naive_sql"]) for each in traps])
    total = Counter(each["trap"] for each in traps)
    caught = Counter(each["trap"] for each, run in zip(traps, runs, strict=True) if causes(run))
    print(f"company's wrong queries: {caught.total()} of {total.total()} doubted")
    for trap, count in total.items():
        print(f"  {trap:18} {caught[trap]} of {count}")
    return caught["fan-out"] == total["fan-out"]


def main() -> int:
    if not all((SHARED_DATA / name).is_dir() for name in ("spider", "bird")):
        print("skipped: the data sets are absent: tests/fetch_data.py spider bird")
        return 0
    with ScriptedModel() as model, System(env={**model.env, "ASKQ_LLM_CACHE": "off"}) as system:
        passed = measure_public_sets(system, model)
        if COMPANY.is_dir():
            passed &= measure_company(system, model)
        else:
            print("the company's cases are absent, and are skipped")
    return int(not passed)


if __name__ == "__main__":
    sys.exit(main())
