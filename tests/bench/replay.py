"""Recorded models' queries, played as a model's replies with no repair, against plain SQLite.

What askq gains here it gains by rule. The rules were written from the failures on every other
database, in alphabetical order, so the two halves are reported apart."""

import argparse
import json
import re
import sqlite3
import sys
import tempfile
import time
from contextlib import closing
from dataclasses import dataclass
from pathlib import Path

from harness import BUILD, SHARED_DATA, Request, ScriptedModel, System

TARGETS = {
    "bird-llama3.1-8b": 66,
    "bird-qwen2.5-coder-7b": 83,
    "spider-llama3-8b": 550,
    "spider-codellama-7b": 460,
}
# A benchmark's questions, its databases and its field for the gold query.
LAYOUTS = {
    "bird": ("mini_dev_sqlite.json", "dev_databases", "SQL"),
    "spider": ("dev.json", "database", "query"),
}
# Its values are padded, so its gold queries match nothing and a right mend scores as a loss.
LEFT_OUT = "flight_2"
QUERY_TIMEOUT_S = 10
EVALUATION_TIMEOUT_S = 3600


@dataclass
class Case:
    record: dict  # the benchmark's, with a tag after its question that leads to the reply
    reply: str
    database: Path
    gold: str


def read_cases(recording: Path) -> dict[str, Case]:
    dataset = recording.stem.split("-")[0]
    questions, databases, gold = LAYOUTS[dataset]
    replies = json.loads(recording.read_text())
    cases = {}
    for position, record in enumerate(json.loads((SHARED_DATA / dataset / questions).read_text())):
        key, name = str(record.get("question_id", position)), record["db_id"]
        if key in replies and name != LEFT_OUT:
            tag = f"[{recording.stem}:{key}]"
            cases[tag] = Case(
                {**record, "question": f"{record['question']} {tag}"},
                replies[key].split("\t----- bird -----")[0],
                SHARED_DATA / dataset / databases / name / f"{name}.sqlite",
                record[gold],
            )
    return cases


def right_on_sqlite(case: Case) -> bool:
    with closing(sqlite3.connect(f"file:{case.database}?immutable=1", uri=True)) as connection:
        connection.text_factory = bytes
        expected = set(connection.execute(case.gold))
        deadline = time.monotonic() + QUERY_TIMEOUT_S
        connection.set_progress_handler(lambda: time.monotonic() > deadline, 100_000)
        try:
            return set(connection.execute(case.reply)) == expected
        except sqlite3.Error:
            return False


def right_in_askq(system: System, recording: Path, cases: dict[str, Case]) -> set[str]:
    dataset = recording.stem.split("-")[0]
    questions, databases, _ = LAYOUTS[dataset]
    report = BUILD / f"replay-{recording.stem}.json"
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, databases).symlink_to((SHARED_DATA / dataset / databases).resolve())
        Path(folder, questions).write_text(json.dumps([case.record for case in cases.values()]))
        flags = [f"--dataset={dataset}", f"--data={folder}", f"--output={report}"]
        flags += ["--option=repairs=0", "--option=examples=0"]
        system.run("eval", "run", *flags, timeout=EVALUATION_TIMEOUT_S).check()
    rows = json.loads(report.read_text())["rows"]
    assert len(rows) == len(cases), f"some questions were skipped: see {report}"
    return {row["question"].split()[-1] for row in rows if row["correct"]}


def print_scores(name: str, cases: dict[str, Case], in_askq: set[str]) -> None:
    on_sqlite = {tag for tag, case in cases.items() if right_on_sqlite(case)}
    seen = sorted({case.database for case in cases.values()}, key=lambda path: path.stem.lower())
    developed = {tag for tag, case in cases.items() if case.database in seen[::2]}
    print(f"{name} (target: {TARGETS.get(name, 'none')})")
    for label, tags in [
        ("all", set(cases)),
        ("developed on", developed),
        ("held out", set(cases) - developed),
    ]:
        print(
            f"  {label:13}{len(tags):4} questions: SQLite {len(tags & on_sqlite):3}, "
            f"askq {len(tags & in_askq):3}, lost {len(tags & on_sqlite - in_askq)}",
            flush=True,
        )


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "recordings",
        nargs="*",
        type=Path,
        default=[SHARED_DATA / "recorded" / f"{name}.json" for name in TARGETS],
        help="predictions in BIRD's format, named bird-MODEL.json or spider-MODEL.json",
    )
    recordings = parser.parse_args().recordings
    if not all(recording.exists() for recording in recordings):
        print("skipped: the recorded predictions are absent")
        return 0
    cases: dict[str, Case] = {}

    def reply(request: Request) -> str:
        return cases[re.findall(r"\[[^\s\[]+:\d+\]", request.text)[-1]].reply

    short = False
    with ScriptedModel(reply) as model, System(env=model.env, sandboxes=0) as system:
        for recording in recordings:
            cases = read_cases(recording)
            right = right_in_askq(system, recording, cases)
            print_scores(recording.stem, cases, right)
            short |= len(right) < TARGETS.get(recording.stem, 0)
    return int(short)


if __name__ == "__main__":
    sys.exit(main())
