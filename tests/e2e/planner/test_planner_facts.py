"""What the catalog knows of the data reaches the model when a question needs it."""

import pytest
from company_prompts import FREIGHT, import_notes, lacking, questions_of
from planning import context
from schema_recall import contexts

from harness.paths import ROOT

BUDGET = 5000
SMALL = """
CREATE TABLE states (code TEXT PRIMARY KEY, label TEXT);
INSERT INTO states VALUES ('o', 'Open'), ('z', 'Parked'), ('c', 'Closed');
CREATE TABLE cases (id INTEGER PRIMARY KEY, state TEXT REFERENCES states, filed_at INTEGER,
                    extra TEXT, weight INT CHECK (weight > 0), deleted_at TEXT);
WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < 60)
INSERT INTO cases SELECT i, substr('ozc', 1 + i % 3, 1), 1700000000 + i * 86400,
    json_object('court', json_object('tier', iif(i % 2, 'upper', 'lower'))), i, NULL FROM n;
CREATE VIEW backlog AS SELECT id FROM cases WHERE weight >= 42;
"""
FROM_ROWS = ["epoch seconds", "2023-11-15", "tier", "'Parked'"]


@pytest.fixture(scope="module")
def system_options():
    return {"env": {"ASKQ_CONTEXT_TOKENS": BUDGET}}


@pytest.fixture(scope="module", autouse=True)
def small(system):
    system.add_sqlite("small", SMALL, "--timezone", "Asia/Tokyo")


def short(system, question, db="small"):
    return context(system, question, db, style="compact")["prompt"]


@pytest.mark.parametrize("style", ["cards", "compact"])
def test_a_companys_prompts_hold_what_its_questions_need(system, style):
    system.add_sqlite(style, (FREIGHT / "schema.sql").read_text())
    import_notes(system, FREIGHT, style)
    items = questions_of(FREIGHT)
    replies = contexts(system, style, items, retrieval="auto", style=style)
    gaps = [gap for gap in map(lacking, items, replies) if gap]
    assert len(gaps) <= 3, gaps
    assert max(reply["tokens"] for reply in replies) <= BUDGET


def test_the_rich_prompt_has_every_fact(system):
    prompt = context(system, "Anything", "small")["prompt"]
    assert all(text in prompt for text in [*FROM_ROWS, "weight >= 42", "weight > 0", "Asia/Tokyo"])


@pytest.mark.parametrize(
    ("question", "fact"),
    [
        ("How many cases were filed in 2023?", "epoch seconds; none before 2023-11-15"),
        ("How many cases were filed in 2024?", "epoch seconds; none after 2024-01-1"),
        ("How many cases were filed in 2023 and 2024?", "epoch seconds; from 2023-11-15"),
        ("How many cases are there for each month?", "Asia/Tokyo"),
        ("Which cases went to appeal?", "extra->>'$.court.tier' ("),
        ("What does the backlog leave out?", "weight >= 42"),
        ("Which cases have a low weight?", "weight > 0"),
        ("Which cases have a state of waiting?", "('z', 'Parked')"),
    ],
)
def test_the_short_prompt_has_a_fact_only_beside_a_question_that_needs_it(system, question, fact):
    instructions, asked = short(system, question).split("About the data:")
    assert fact in asked
    assert short(system, "Anything").startswith(instructions)
    assert fact not in short(system, "Anything")


def test_a_small_model_gets_no_needless_date_to_copy(system):
    system.add_sqlite("demo", (ROOT / "deploy/demo/shop.sql").read_text())
    for period in ("in 2025", "last month"):
        prompt = short(system, f"What is the total of the orders {period}?", "demo")
        assert "About the data" not in prompt


@pytest.mark.parametrize("style", ["cards", "compact"])
def test_nothing_from_the_rows_is_shown_at_the_privacy_level_schema(system, style):
    db = f"private_{style}"
    system.add_sqlite(db, SMALL)
    system.run("db", "set", db, "--privacy", "schema").check()
    question = "Which cases were filed in 2023, by state?"
    prompt = context(system, question, db, style=style)["prompt"]
    assert not [text for text in FROM_ROWS if text in prompt]


@pytest.mark.parametrize("style", ["cards", "compact"])
def test_the_owners_sql_filters_and_descriptions_are_shown(system, style):
    db = f"taught_{style}"
    system.add_sqlite(db, SMALL)
    term = [
        "heavy case",
        "Big",
        "--also",
        "whopper",
        "--table",
        "cases",
        "--sql",
        "weight > 9",
    ]
    system.run("glossary", "add", "-d", db, *term).check()
    system.run("filter", "add", "-d", db, "cases", "deleted_at IS NULL").check()
    system.run("db", "describe", db, "--set", "cases.weight", "In pages").check()
    found = context(system, "Any whoppers?", db, style=style)
    assert found["definitions"] == ["heavy case"]
    for text in ("[on cases: weight > 9]", "filter by deleted_at IS NULL", "In pages"):
        assert text in found["prompt"]
