"""A marker planted in a cell must reach no model, embedding service or trace collector."""

import json

import pytest
from planning import add_notes, ask, context, embeddings, is_embedding, python_plan, rows

from harness import Reply, ScriptedModel, wait_until

MARKER = "ZQX7MARKER"
# The marker is a sample. The two halves of SECRET are samples too, but only a query joins them.
SECRET = "HIDDEN9RESULT"
SETUP = f"""
CREATE TABLE people (id INTEGER PRIMARY KEY, code TEXT, front TEXT, back TEXT);
INSERT INTO people VALUES (1, '{MARKER}', 'HIDDEN', '9RESULT');
"""
BOTH = "SELECT code || ' ' || front || back AS both_ FROM people"
LEVELS = {"schema": set(), "samples": {MARKER}, "results": {MARKER, SECRET}}


@pytest.fixture(scope="module")
def services():
    def answer(request):
        return embeddings(request) if is_embedding(request) else Reply(body={})

    with ScriptedModel(answer) as server:
        yield server


@pytest.fixture(scope="module")
def system_options(services):
    env = {
        "ASKQ_EMBEDDING_URL": services.url,
        "ASKQ_OTLP_URL": f"{services.url}/traces",
        "ASKQ_CONTEXT_TOKENS": "0",
    }
    return {"sandboxes": 1, "env": env}


def exported(services, run):
    return any(run["id"] in json.dumps(request.body) for request in services.requests)


def sent_markers(model, services):
    sent = json.dumps([request.body for request in model.requests + services.requests]).upper()
    return {marker for marker in (MARKER, SECRET) if marker in sent}


@pytest.mark.parametrize("level", LEVELS)
def test_only_what_the_level_allows_leaves(system, model, services, postgres, level):
    services.reset()
    system.add(level, postgres.url(postgres.create_database(SETUP)), "--privacy", level)
    example = {"question": f"Who has the code {MARKER}?", "sql": f"SELECT '{MARKER}'"}
    add_notes(
        system, level, "example", [example] + [{"question": q, "sql": "SELECT 0"} for q in "abcd"]
    )
    failures = [
        f"SELECT CAST(both_ AS integer) FROM ({BOTH}) AS t",
        "SELECT CAST(front || back AS regclass) FROM people",
        "SELECT CAST(front || back || '.mail.example.org' AS regclass) FROM people",
        python_plan(BOTH, "print(df)\nraise ValueError(df.iloc[0, 0])"),
        python_plan(BOTH, "result = {}[df.iloc[0, 0]]"),
    ]
    runs = []
    for failing in failures:
        model.script(failing)
        runs.append(ask(system, "Who has a code?", level, mode="debug"))
        assert SECRET in runs[-1]["error"]["message"].upper()

    model.script([python_plan(BOTH, "result = df.set_index('both_').assign(n=1).T"), "OK"])
    runs.append(ask(system, "Pivot it", level, caption=True, options={"critique": True}))
    assert SECRET in runs[-1]["answer"]["columns"][-1]
    runs.append(system.json("sql", "-d", level, f"SELECT id FROM people WHERE code = '{MARKER}'"))
    model.script("SELECT 1")
    runs += [ask(system, "And then?", level, follow=run["id"]) for run in list(runs)]
    model.script({"text": "People."})
    system.run("db", "describe", level).check()

    wait_until(lambda: all(exported(services, run) for run in runs))
    assert any(is_embedding(request) for request in services.requests)
    assert sent_markers(model, services) == LEVELS[level]
    system.run("db", "remove", level).check()


def test_a_private_database_lends_no_example(system, model, services):
    services.reset()
    system.add_sqlite("closed", SETUP, "--privacy", "schema")
    add_notes(system, "closed", "example", [{"question": "Who?", "sql": f"SELECT '{MARKER}'"}])
    system.add_sqlite("open", "CREATE TABLE people (id);")
    assert rows(ask(system, "Who?", "open")) == [[1]]
    assert not sent_markers(model, services)


def test_a_stricter_setting_applies_at_once(system):
    system.add_sqlite("changing", SETUP)
    assert MARKER in context(system, MARKER.lower(), "changing")["prompt"]
    system.run("db", "set", "changing", "--privacy", "schema").check()
    assert MARKER not in context(system, MARKER.lower(), "changing")["prompt"]
