"""The scorer against the real benchmarks, and against predictions that were scored elsewhere."""

import json

import pytest
from eval_fixtures import by_id, write_predictions

from harness import System


@pytest.fixture(scope="module")
def user():
    with System(up=False) as idle:
        yield idle


def score(user, shared_data, dataset, queries, *flags):
    predictions = write_predictions(user.folder / "predictions", queries)
    source = ["--dataset", dataset, "--data", shared_data / dataset]
    return user.run("eval", "score", *source, *predictions, *flags, "--json").check().json


def test_birds_gold_scores_everything(user, shared_data):
    questions = json.loads((shared_data / "bird/mini_dev_sqlite.json").read_text())
    gold = {row["question_id"]: (row["SQL"], row["db_id"]) for row in questions}
    report = score(user, shared_data, "bird", gold)
    assert (report["total"], report["correct"], report["missing"]) == (140, 140, 0)
    assert len(report["skipped"]) == 360


def test_spiders_gold_scores_everything(user, shared_data):
    questions = json.loads((shared_data / "spider/dev.json").read_text())
    gold = {place: (row["query"], row["db_id"]) for place, row in enumerate(questions)}
    report = score(user, shared_data, "spider", gold)
    assert (report["total"], report["correct"], report["missing"]) == (972, 972, 0)
    assert {entry["db"] for entry in report["skipped"]} == {"wta_1"}


def test_recorded_predictions_score_as_recorded_and_vote(user, shared_data):
    recorded = json.loads((shared_data / "recorded/candidates.json").read_text())
    reports = [f"run-{run}.json" for run in range(6)]
    for run, path in enumerate(reports):
        theirs = {str(row["question_id"]): row["candidates"][run] for row in recorded}
        databases = {str(row["question_id"]): row["db_id"] for row in recorded}
        queries = {key: (theirs[key]["sql"], databases[key]) for key in theirs}
        report = score(user, shared_data, "bird", queries, "-o", path)
        assert by_id(report, "correct") == {key: theirs[key]["matches_gold"] for key in theirs}
    vote = user.json("eval", "vote", *reports)
    assert (vote["total"], vote["correct"], vote["oracle"]["correct"]) == (54, 43, 47)


def test_birds_own_descriptions_and_training_pairs_reach_the_model(system, model, shared_data):
    source = ["--dataset", "bird", "--data", shared_data / "bird"]
    report = system.run("eval", "run", *source, "--sample", 10, "--json").check().json
    assert sum(report["examples"].values()) == 9428
    assert any("the unique identifier of the superhero" in asked.text for asked in model.requests)
    assert all("Example from another database" in asked.text for asked in model.requests)
