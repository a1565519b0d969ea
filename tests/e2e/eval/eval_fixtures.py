"""A small benchmark in BIRD's layout, and helpers that the evaluator's tests share."""

import json
import sqlite3
from contextlib import closing

ZOO = """
CREATE TABLE keepers (keeper_id INTEGER PRIMARY KEY, name TEXT, salary INTEGER);
CREATE TABLE animals (id INTEGER PRIMARY KEY, species TEXT, kg REAL,
                      keeper_id INTEGER REFERENCES keepers);
INSERT INTO keepers VALUES (1, 'Ines', 900), (2, 'Olu', 950);
INSERT INTO animals VALUES (1, 'otter', 8.5, 1), (2, 'otter', 9.5, 1), (3, 'tapir', 200, 2);
"""

QUESTIONS = [
    (10, "zoo", "How many animals are there?", "SELECT count(*) AS gold_mark FROM animals"),
    (11, "zoo", "Which species are kept?", "SELECT species AS gold_mark FROM animals"),
    (12, "zoo", "Who are the keepers?", "SELECT name AS gold_mark FROM keepers"),
    (13, "zoo", "What does the heaviest weigh?", "SELECT max(kg) AS gold_mark FROM animals"),
    (14, "zoo", "Which gold is broken?", "SELECT nothing_here FROM animals"),
    (15, "aquarium", "How many fish are there?", "SELECT count(*) FROM fish"),
]

RIGHT = {
    "How many animals are there?": "SELECT count(id) FROM animals",
    "Which species are kept?": "SELECT DISTINCT species FROM animals ORDER BY 1 DESC",
    "Who are the keepers?": "SELECT name FROM keepers",
    "What does the heaviest weigh?": "SELECT 200",
}

TRAINING = [
    {"db_id": "farm", "question": "Which animals are goats?", "SQL": "SELECT 'training_mark'"},
    {"db_id": "farm", "question": "how many  ANIMALS are there", "SQL": "SELECT 'leaked_mark'"},
    {"db_id": "zoo", "question": "How many otters are there?", "SQL": "SELECT 'leaked_mark'"},
]


def write_benchmark(folder, questions=QUESTIONS):
    """Returns the flags that name it."""
    zoo = folder / "dev_databases/zoo"
    (zoo / "database_description").mkdir(parents=True)
    with closing(sqlite3.connect(zoo / "zoo.sqlite")) as database:
        database.executescript(ZOO)
    # As in BIRD's own files: a byte-order mark, a byte that is not UTF-8, and names in any case.
    (zoo / "database_description/Animals.csv").write_bytes(
        b"\xef\xbb\xbforiginal_column_name,column_name,column_description,value_description\r\n"
        b"KG ,,weight at the last check-up,\x95 in kilograms\r\n"
    )
    records = [
        {
            "question_id": number,
            "db_id": database,
            "question": question,
            "evidence": f"evidence {number}",
            "SQL": gold,
            "difficulty": "simple" if number % 2 else "moderate",
        }
        for number, database, question, gold in questions
    ]
    (folder / "mini_dev_sqlite.json").write_text(json.dumps(records))
    (folder / "train.json").write_text(json.dumps(TRAINING))
    return ["--dataset", "bird", "--data", folder]


def write_predictions(path, queries, database="zoo"):
    """`queries` maps a key to a query, or to a query and its database."""
    pairs = {
        key: value if isinstance(value, tuple) else (value, database)
        for key, value in queries.items()
    }
    path.write_text(json.dumps({key: "\t----- bird -----\t".join(pairs[key]) for key in pairs}))
    return ["--predictions", path]


def asked(request):
    """The question in a request to the model."""
    return request.text.rsplit("Question: ", 1)[1].strip()


def by_id(report, name):
    return {row["id"]: row.get(name) for row in report["rows"]}
