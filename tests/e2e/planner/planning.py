"""What the planner's tests share."""

import json

from harness import Reply

SHOP = """
CREATE TABLE customers (id INTEGER PRIMARY KEY, name TEXT, country TEXT);
CREATE TABLE orders (id INTEGER PRIMARY KEY, customer_id INTEGER REFERENCES customers, day TEXT,
                     total REAL, note TEXT);
INSERT INTO customers VALUES (1, 'Ana', 'USA'), (2, 'Bo', 'USA'), (3, 'Cy', 'Côte d''Ivoire');
INSERT INTO orders VALUES (1, 1, '2024-01-05', 10.5, NULL), (2, 1, '2024-02-05', 20, NULL),
                          (3, 3, '2024-03-05', 4, 'rush');
"""


def ask(system, question="How many?", db="shop", **fields):
    """One run, with no caption unless `caption` is given."""
    return ask_many(system, [question], db, **fields)[0]


def ask_many(system, questions, db="shop", **fields):
    requests = [{"db": db, "question": text, "caption": False, **fields} for text in questions]
    return system.batch(requests, "--window", len(requests))


def rows(run):
    assert run["state"] == "success", run["error"]
    return run["answer"]["rows"]


def stages(run, name):
    return [stage for stage in run["trace"] if stage["stage"] == name]


def context(system, question, db="shop", **options):
    flags = [f"--option={name}={json.dumps(value)}" for name, value in options.items()]
    return system.run("context", "-d", db, question, *flags, "--json").check().json


def add_notes(system, db, kind, records):
    """`kind` is hint, glossary or example."""
    path = system.folder / f"{kind}.json"
    path.write_text(json.dumps(records))
    system.run(kind, "import", "-d", db, path).check()


def question_of(request):
    return request.text.rsplit("Question: ", 1)[1]


def is_repair(request):
    return "corrected query or plan" in request.body["messages"][-1]["content"]


def is_embedding(request):
    return "/embed" in request.path


def embeddings(request, vector=lambda text: [1.0, len(text)]):
    """A reply in OpenAI's format, out of order as its `index` allows."""
    data = [{"index": i, "embedding": vector(text)} for i, text in enumerate(request.body["input"])]
    return Reply(body={"data": data[::-1]})


def python_plan(sql, code):
    return {
        "version": "1",
        "blocks": [
            {"type": "sql", "id": "q1", "sql": sql, "output_var": "df"},
            {"type": "sandbox", "id": "a1", "inputs": ["df"], "outputs": ["result"], "code": code},
        ],
    }
