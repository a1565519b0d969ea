"""Accurate mode. A candidate is known to the scripted model by its seed, which counts from 1."""

import json
import sqlite3
from collections import Counter
from contextlib import closing

import pytest
from planning import ask, is_repair, question_of, rows

pytestmark = pytest.mark.usefixtures("shop")


@pytest.fixture(scope="module")
def system_options():
    return {"env": {"ASKQ_LLM_VOTE_MODELS": "second"}}


def vote(system, model, queries, **fields):
    model.script(lambda call: "SELECT 'mended'" if is_repair(call) else queries[seat(call)])
    return ask(system, mode="accurate", candidates=len(queries), **fields)


def seat(request):
    return request.body["seed"] - 1


def test_candidates_differ_in_style_temperature_and_model(system, model):
    vote(system, model, ["SELECT 1"] * 4)
    calls = sorted(model.requests, key=seat)
    assert [call.body["temperature"] for call in calls] == [0.2, 0.4, 0.6, 0.8]
    assert [call.body["model"] for call in calls] == ["scripted", "second"] * 2
    assert len({call.text for call in calls}) == 3
    assert "# Table: orders" in calls[1].text
    assert "sub-questions" in calls[2].text


def test_only_the_temperature_varies_on_request(system, model):
    vote(system, model, ["SELECT 1"] * 3, options={"vary": "temperature"})
    assert len({(call.text, call.body["model"]) for call in model.requests}) == 1
    assert len({call.body["temperature"] for call in model.requests}) == 3


def test_equal_answers_ignore_order_names_and_the_tenth_digit(system, model):
    queries = [
        "SELECT 9",
        "SELECT 0.3 AS a UNION ALL SELECT 2",
        "SELECT 2 AS b UNION ALL SELECT 0.1 + 0.2",
        "SELECT 0.3000001 UNION ALL SELECT 2",
    ]
    answer = vote(system, model, queries)["answer"]
    assert answer["sql"] == queries[1]
    assert (answer["confidence"], answer["confidence_source"]) == (0.5, "agreement")


def test_failed_empty_and_cut_answers_join_no_winning_group(system, model):
    queries = ["SELECT nope", "SELECT 1 WHERE 0", "SELECT id FROM orders"] * 2 + ["SELECT 3"]
    assert vote(system, model, queries, row_cap=2)["answer"]["sql"] == "SELECT 3"
    assert len(model.requests) == len(queries)


def test_repair_starts_when_all_fail(system, model):
    run = vote(system, model, ["SELECT nope", "DROP TABLE orders"])
    assert rows(run) == [["mended"]]
    assert run["usage"]["repairs"] == 1


def result_of(path, sql):
    """The rows as a bag with floats to 9 digits, or None for a query that fails."""
    with closing(sqlite3.connect(f"file:{path}?mode=ro&immutable=1", uri=True)) as database:
        try:
            found = database.execute(sql).fetchall()
        except sqlite3.Error:
            return None
    rounded = (tuple(float(f"{v:.9g}") if isinstance(v, float) else v for v in r) for r in found)
    return frozenset(Counter(rounded).items())


def test_recorded_candidates(system, model, shared_data):
    recorded = json.loads((shared_data / "recorded/candidates.json").read_text())
    paths = {
        name: shared_data / f"bird/dev_databases/{name}/{name}.sqlite"
        for name in {item["db_id"] for item in recorded}
    }
    for name, path in paths.items():
        system.add(name, path)
    by_question = {item["question"]: item["candidates"] for item in recorded}
    model.script(lambda call: {"sql": by_question[question_of(call)][seat(call)]["sql"]})
    vote_alone = {"repairs": 0, "mend": False, "doubts": False}
    settings = {"mode": "accurate", "candidates": 6, "caption": False, "options": vote_alone}
    runs = system.batch(
        {"db": item["db_id"], "question": item["question"], "row_cap": 1_000_000, **settings}
        for item in recorded
    )

    right = 0
    for item, run in zip(recorded, runs, strict=True):
        queries = [candidate["sql"].strip() for candidate in item["candidates"]]
        results = {sql: result_of(paths[item["db_id"]], sql) for sql in set(queries)}
        groups = Counter(results[sql] for sql in queries if results[sql])
        if not any(candidate["executes"] for candidate in item["candidates"]):
            assert run["state"] == "failed"
            continue
        chosen = run["answer"]["sql"]
        assert groups[results[chosen]] == max(groups.values(), default=0), item["question"]
        right += item["candidates"][queries.index(chosen)]["matches_gold"]
    print(f"{right} of {len(recorded)} right")
    assert right >= 43
