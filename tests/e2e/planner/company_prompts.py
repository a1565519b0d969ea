"""Whether the prompt for each of a company's questions holds all that an answer needs."""

import json
from pathlib import Path

from harness import SHARED_DATA

SUBSCRIPTIONS = SHARED_DATA.parent / "cases/company"
FREIGHT = Path(__file__).parents[2] / "cases/freight"


def questions_of(company):
    return [json.loads(line) for line in (company / "questions.jsonl").read_text().splitlines()]


def import_notes(system, company, db):
    for kind, file in (("glossary", "glossary.csv"), ("hint", "hints.csv")):
        system.run(kind, "import", "-d", db, company / file).check()


def lacking(item, context):
    """The tables and strings that the prompt should hold and does not."""
    tables = [table for table in item["tables"] if table not in context["tables"]]
    return tables + [text for text in item["needs"] if text not in context["prompt"]]
