#!/usr/bin/env python3
"""Fetches the public data sets without which some tests and benchmarks skip.

They go in $ASKQ_TEST_DATA, or else in ../shared/data beside the checkout. A set that is there
already is kept, and an interrupted download resumes."""

import argparse
import json
import re
import runpy
import shutil
import sqlite3
import subprocess
import sys
import zipfile
from contextlib import closing
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
# Not imported, since the harness needs packages that may not be installed yet.
DATA = runpy.run_path(str(ROOT / "tests/e2e/harness/paths.py"))["SHARED_DATA"]

# The tests count the questions on exactly these databases. The others are large.
BIRD_DATABASES = {"student_club", "superhero", "toxicology"}
SPIDER_LEFT_OUT = {"wta_1"}

KQL_COMMIT = "microsoft/AzureMonitorCommunity/d747e490a7b83ab467424bc33dd6666ba42bdb25"
ESQL_COMMIT = "elastic/rally-tracks/cff4b31f89b3cb52f6c37f4f38920c8b3c39bb70"
RECORDED_COMMIT = "brownjuly2003-code/NL_SQL/f4117b16e1683da618af44c725efa14efefdc1f8"

# Other tracks state no licence, or a non-commercial one.
ESQL_FILES = [
    "elastic/logs/challenges/categorize-text.json",
    "elastic/logs/operations/patterned-text-queries.json",
    "esql/operations/default.json",
    "esql/operations/logs.json",
    "esql/operations/unmapped.json",
    "geopoint/operations/default.json",
    "geopointshape/operations/default.json",
    "geoshape/operations/default.json",
    "github_archive/operations/default.json",
    "joins/operations/default.json",
    "nyc_taxis/operations/default.json",
    "nyc_taxis/operations/esql-views.json",
]
# The files are Jinja templates of JSON, which no JSON parser reads.
QUERY_FIELD = re.compile(r'"query"\s*:\s*("(?:[^"\\\n]|\\.)*")')
OPTIONAL_PREFIX = re.compile(r"^\{\{.*?\}\}\s*")
ESQL_START = re.compile(r"(FROM|SET) ", re.IGNORECASE)

RECORDED_RUNS = [
    "2026-05-10/C_dense_cards-sortblock-s3-tightprompt",
    "2026-05-11/A_full_schema-tightprompt",
    "2026-05-11/C_dense_cards-perplexity-sonnet-thinking-jsonfix",
    "2026-05-11/C_dense_cards-sortblock-s3-cot",
    "2026-05-11/D_dense_fewshot-bird-train-fewshot",
    "2026-05-11/G_dense_fewshot_verify_retry-verify-retry",
]


def download(url: str, path: Path) -> Path:
    flags = ["--fail", "--location", "--no-progress-meter", "--retry", "3"]
    subprocess.run(["curl", *flags, "--output", path, url], check=True)
    return path


def download_benchmark(name: str, work: Path) -> None:
    # Its progress goes to standard error. Its last line would name a folder that is about to move.
    command = [ROOT / "deploy/download-benchmark", name, work]
    subprocess.run(command, stdout=subprocess.DEVNULL, check=True)


def github_text(commit: str, name: str, work: Path) -> str:
    path = download(f"https://raw.githubusercontent.com/{commit}/{name}", work / "download")
    text = path.read_text(encoding="utf-8")
    path.unlink()
    return text


def read_json(path: Path) -> list[dict]:
    return json.loads(path.read_bytes())


def write_json(path: Path, entries: list[dict]) -> None:
    path.write_text(json.dumps(entries, indent=1) + "\n")


def write_queries(work: Path, found: list[tuple[str, str]]) -> None:
    """Each distinct query, under the first source that has it."""
    sources: dict[str, str] = {}
    for source, query in found:
        sources.setdefault(query, source)
    entries = [{"source": source, "query": query} for query, source in sources.items()]
    write_json(work / "queries.json", entries)


def keep_databases(folder: Path, names: set[str]) -> None:
    for database in folder.iterdir():
        if database.is_dir() and database.name not in names:
            shutil.rmtree(database)


def spider(work: Path) -> None:
    download_benchmark("spider", work)
    names = {question["db_id"] for question in read_json(work / "dev.json")}
    keep_databases(work / "database", names - SPIDER_LEFT_OUT)
    schemas = [schema for schema in read_json(work / "tables.json") if schema["db_id"] in names]
    write_json(work / "tables.json", schemas)


def bird(work: Path) -> None:
    download_benchmark("bird", work)
    keep_databases(work / "dev_databases", BIRD_DATABASES)
    (work / "BIRD_dev.sql").unlink(missing_ok=True)


def kql(work: Path) -> None:
    print("Azure Monitor Community's queries are under the MIT licence, by Microsoft and others.")
    repository, _, commit = KQL_COMMIT.rpartition("/")
    path = download(f"https://github.com/{repository}/archive/{commit}.zip", work / "download")
    with zipfile.ZipFile(path) as archive:
        found = [
            (name.partition("/")[2], archive.read(name).decode("utf-8-sig", "replace"))
            for name in sorted(archive.namelist())
            if name.endswith(".kql")
        ]
    path.unlink()
    write_queries(work, [(name, text.replace("\r\n", "\n").strip()) for name, text in found])


def esql(work: Path) -> None:
    print("The queries of Elastic's rally-tracks are under the licence in each track's README.")
    found = []
    for name in ESQL_FILES:
        for literal in QUERY_FIELD.findall(github_text(ESQL_COMMIT, name, work)):
            query = OPTIONAL_PREFIX.sub("", json.loads(literal, strict=False))
            if ESQL_START.match(query) and "{{" not in query and "{%" not in query:
                found.append((name, query))
    write_queries(work, found)


def rows_of(database: str, sql: str) -> set[tuple] | None:
    """What BIRD compares, or None for a query that is empty or fails."""
    path = DATA / f"bird/dev_databases/{database}/{database}.sqlite"
    with closing(sqlite3.connect(f"{path.as_uri()}?immutable=1", uri=True)) as connection:
        try:
            return set(connection.execute(sql)) if sql.strip() else None
        except sqlite3.Error:
            return None


def recorded(work: Path) -> None:
    """Six models' or prompts' queries for the BIRD questions that all six answered."""
    print("The recorded queries are from Julia Edomskikh's NL_SQL, under the MIT licence.")
    questions = read_json(DATA / "bird/mini_dev_sqlite.json")
    runs = {}
    for run in RECORDED_RUNS:
        report = json.loads(github_text(RECORDED_COMMIT, f"eval/reports/{run}.json", work))
        queries = {record["question_id"]: record["pred_sql"] for record in report["records"]}
        runs[run] = report["sql_model"], queries

    entries = []
    for question in sorted(questions, key=lambda question: question["question_id"]):
        number, database = question["question_id"], question["db_id"]
        if database not in BIRD_DATABASES or any(number not in run[1] for run in runs.values()):
            continue
        gold, candidates = rows_of(database, question["SQL"]), []
        for run, (model, queries) in runs.items():
            rows = rows_of(database, queries[number])
            verdict = {"executes": rows is not None, "matches_gold": rows == gold}
            candidates.append({"run": run, "model": model, "sql": queries[number], **verdict})
        fields = ("question_id", "db_id", "question", "evidence", "SQL")
        entries.append({name: question[name] for name in fields} | {"candidates": candidates})
    write_json(work / "candidates.json", entries)


SETS = {fetch.__name__: fetch for fetch in (spider, bird, kql, esql, recorded)}


def fetch_set(name: str) -> bool:
    """A set gets its name only once it is whole, since the tests take its folder to mean that."""
    if (DATA / name).exists():
        print(f"{name} is already in {DATA}")
        return True
    work = DATA / f".{name}.part"
    try:
        work.mkdir(parents=True, exist_ok=True)
        SETS[name](work)
    except (OSError, ValueError, zipfile.BadZipFile, subprocess.CalledProcessError) as error:
        print(f"{name} could not be fetched: {error}", file=sys.stderr)
        return False
    work.rename(DATA / name)
    print(f"{name} is in {DATA}")
    return True


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    choices = f"{', '.join(SETS)}; by default all. recorded needs bird, which is several GB"
    parser.add_argument("sets", nargs="*", metavar="SET", help=choices)
    wanted = set(parser.parse_args().sets or SETS)
    if unknown := wanted - set(SETS):
        parser.error(f"no set is called {unknown.pop()}")
    fetched = [fetch_set(name) for name in SETS if name in wanted]
    return 0 if all(fetched) else 1


if __name__ == "__main__":
    sys.exit(main())
