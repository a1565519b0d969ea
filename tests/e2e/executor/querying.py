"""Many queries through one `askq batch`, and what became of each."""

import pytest

WITHOUT_PLANNER = {"planners": 0}
DIALECTS = pytest.mark.parametrize("dialect", ["sqlite", "postgres"])


def run_all(system, db, queries, **fields):
    return system.batch([{"db": db, "sql": query, **fields} for query in queries])


def run_one(system, db, query, **fields):
    return run_all(system, db, [query], **fields)[0]


def rows_of(run):
    assert run["state"] == "success", run["error"]
    return run["answer"]["rows"]


def rows(system, db, query, **fields):
    return rows_of(run_one(system, db, query, **fields))


def failures(system, db, queries):
    """The queries that did not succeed, each with its error."""
    runs = zip(queries, run_all(system, db, queries), strict=True)
    return {query: run["error"] for query, run in runs if run["state"] != "success"}


def not_refused(system, db, cases):
    """Those of the {query: words} that were not refused as invalid_sql in those words."""
    runs = zip(cases.items(), run_all(system, db, list(cases)), strict=True)
    return {
        query: run["error"] or run["answer"]["rows"]
        for (query, words), run in runs
        if not run["error"]
        or run["error"]["kind"] != "invalid_sql"
        or words.lower() not in run["error"]["message"].lower()
    }


def tables(system, db):
    """The catalog's tables by name, each with its columns by name."""
    return {
        table["name"]: {**table, "columns": {column["name"]: column for column in table["columns"]}}
        for table in system.json("db", "show", db)["tables"]
    }


def add(system, postgres, dialect, name, setup, *flags):
    """Adds a new database, and returns its path or its name on the server."""
    if dialect == "sqlite":
        return system.add_sqlite(name, setup, *flags)
    database = postgres.create_database(setup)
    system.add(name, postgres.url(database), *flags)
    return database
