"""Databases, their notes, and accounts."""

import json
import sqlite3
from contextlib import closing

import pytest
from client_support import BY_REGION, SHOP, counting, rows

HINTS = [
    {"table": None, "triggers": [], "text": "Totals are in euros"},
    {"table": None, "triggers": [], "text": "Север, c'est north"},
]


@pytest.fixture
def db(system, request):
    """The name of a database of the test's own."""
    name = f"shop{abs(hash(request.node.name))}"
    system.add_sqlite(name, SHOP)
    return name


def tables(system, name):
    return {table["name"]: table for table in system.json("db", "show", name)["tables"]}


def test_add_show_refresh_and_remove(system):
    path = system.add_sqlite("first", SHOP)
    system.add("relative", path.relative_to(system.folder))
    assert "relative" in [source["name"] for source in system.json("db", "list")["databases"]]
    assert tables(system, "relative")["orders"]["foreign_keys"] == [
        {"columns": ["region_id"], "table": "regions", "references": ["id"]}
    ]
    assert "(region_id) → regions (id)" in system.run("db", "show", "relative").stdout
    with closing(sqlite3.connect(path)) as database:
        database.execute("CREATE TABLE later (x)")
    assert "3 tables" in system.run("db", "refresh", "relative").check().stdout
    system.run("db", "remove", "relative").check()
    assert "relative" not in system.run("db", "list").check().stdout


def test_a_missing_file_is_named(system):
    result = system.run("db", "add", "ghost", "ghost.sqlite")
    assert result.status == 1
    assert "ghost.sqlite" in result.stderr


def test_options_are_set_and_unset(system):
    system.add_sqlite("guarded", SHOP, "--allow", "orders", "--privacy", "schema")
    assert list(tables(system, "guarded")) == ["orders"]
    flags = "--unset allow --deny orders --max-rows 2 --max-timeout 5 --max-concurrent 1"
    changed = system.json("db", "set", "guarded", *flags.split(), "--timezone", "Asia/Tokyo")
    assert changed["options"] == {
        "deny": ["orders"],
        "privacy": "schema",
        "timezone": "Asia/Tokyo",
        "max_rows": 2,
        "max_timeout": 5,
        "max_concurrent": 1,
    }
    assert list(tables(system, "guarded")) == ["regions"]
    assert rows(system, "sql", "-d", "guarded", counting(5)) == [[1], [2]]


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("hints.txt", "\ufeffTotals are in euros \r\n\r\nСевер, c'est north"),
        ("hints.csv", 'Our hints;\n\nHint ;Table\nTotals are in euros;\n"Север, c\'est north";\n'),
        ("hints.json", '["Totals are in euros", {"text": "Север, c\'est north"}]'),
        ("hints.jsonl", '{"hint": "Totals are in euros"}\n\n{"Text": "Север, c\'est north"}\n'),
    ],
)
def test_hints_come_from_files_as_people_save_them(system, db, name, content):
    (system.folder / name).write_bytes(content.encode())
    assert system.json("hint", "import", "-d", db, name) == {"added": 2, "replaced": 0}
    assert system.json("hint", "import", "-d", db, name) == {"added": 0, "replaced": 2}
    assert system.json("hint", "list", "-d", db)["hints"] == HINTS


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"question,sql\nOne?,SELECT 1\nTwo?,\n", 'record 2: it has no "sql"'),
        (b"question,sql\nOne?,SELECT 1, 2\n", "line 2 has more cells"),
        (b'{"question": "One?", "sql": "SELECT 1"}\n{"question"\n', "not valid JSON"),
        (b"question,sql\nCaf\xe9?,SELECT 1\n", "not UTF-8"),
    ],
)
def test_a_bad_file_adds_nothing(system, db, content, cause):
    result = system.run("example", "import", "-d", db, "-", stdin=content)
    assert result.status == 1
    assert cause in result.stderr
    assert system.json("example", "list", "-d", db) == {"examples": []}


def test_notes_reach_the_model_until_they_are_removed(system, db):
    def teach(*arguments, **options):
        return system.run(*arguments, "-d", db, **options).check().stdout

    teach("hint", "add", "Refunds are negative", "--table", "orders", "--trigger", "turnover")
    teach("glossary", "add", "turnover", "the sum of all totals")
    teach("glossary", "import", "-", stdin="area: another word for region\n")
    teach("example", "add", "Turnover by region?", BY_REGION)
    teach("question", "add", "Which region leads?")
    prompt = teach("context", "Turnover by area?")
    for taught in ("Refunds are", "the sum of all totals", "another word for region", BY_REGION):
        assert taught in prompt
    assert "Which region leads?" in teach("question", "list")

    teach("hint", "remove", "1")
    teach("glossary", "remove", "turnover")
    teach("example", "remove", "--all")
    notes = system.json("db", "notes", db)
    assert (notes["hints"], notes["examples"]) == ([], [])
    assert notes["glossary"] == [{"term": "area", "meaning": "another word for region"}]
    assert system.run("hint", "remove", "-d", db, "1").status == 1


def test_a_run_becomes_an_example(system, db, model):
    model.script(BY_REGION)
    system.run("ask", "-d", db, "Totals?", "--no-caption").check()
    system.run("example", "add", "--from-run", "last").check()
    (example,) = system.json("example", "list", "-d", db)["examples"]
    assert (example["question"], example["sql"]) == ("Totals?", BY_REGION)


def test_racing_writers_lose_no_note(system, db):
    writers = [system.spawn("askq", "hint", "add", "-d", db, f"hint {n}") for n in range(6)]
    assert [writer.wait(60) for writer in writers] == [0] * 6
    assert len(system.json("hint", "list", "-d", db)["hints"]) == 6


def test_the_whole_of_birds_training_set_is_imported(system, db, shared_data):
    path = shared_data / "bird/train.json"
    records = json.loads(path.read_text())
    games = system.json("example", "import", "-d", db, path, "--db-id", "video_games")
    assert sum(games.values()) == sum(record["db_id"] == "video_games" for record in records)
    everything = system.json("example", "import", "-d", db, path)
    distinct = {record["question"].strip() for record in records}
    assert games["added"] + everything["added"] == len(distinct)


def test_describe_stores_the_drafts(system, db, model):
    model.script({"text": "One row for each sale", "columns": {"total": "In euros"}})
    assert "One row for each sale" in system.run("db", "describe", db).check().stdout
    assert "In euros" in system.json("context", "-d", db, "Totals?")["prompt"]
    assert system.json("db", "describe", db, "--forget")["descriptions"] == {}


def test_tenants_plans_keys_and_usage(system):
    path = system.add_sqlite("owners", SHOP)
    system.run("quota", "set", "small", "--questions", 5, "--tokens", 1000).check()
    assert "questions=5" in system.run("quota", "list").check().stdout
    system.run("tenant", "create", "acme", "--plan", "small", "--folder", path.parent).check()
    system.run("tenant", "set", "acme", "--questions", 7, "--connections", 1).check()
    system.run("tenant", "set", "acme", "--connections", "none").check()
    assert "acme" in system.run("tenant", "list").check().stdout

    assert system.run("key", "create", "boss").status == 1
    key = system.json("key", "create", "boss", "--tenant", "acme", "--user", "u1", "--admin")["key"]
    (listed,) = system.json("key", "list", key=key)["keys"]
    assert (listed["name"], listed["user"], listed["admin"]) == ("boss", "u1", True)
    limits = system.json("usage", key=key)["limits"]
    assert [limits[name]["limit"] for name in ("questions", "tokens", "connections")] == [
        7,
        1000,
        None,
    ]
    assert "plan small" in system.run("usage", key=key).check().stdout

    system.add("theirs", path, key=key)
    run = system.json("sql", "-d", "theirs", "SELECT 1", key=key)
    assert [found["id"] for found in system.json("runs", "--tenant", "acme")["runs"]] == [run["id"]]
    assert system.json("cancel", "--tenant", "acme") == {"cancelled": 0}
    system.run("key", "revoke", "boss", "--tenant", "acme").check()
    assert system.json("runs", key=key)["error"]["kind"] == "unauthorized"
    system.run("tenant", "remove", "acme").check()
    assert "acme" not in system.run("tenant", "list").check().stdout
