"""score, vote, merge, audit and compare, with no system running."""

import json

import pytest
from eval_fixtures import ZOO, by_id, write_benchmark, write_predictions

from harness import System

MARKUP = "<script>alert(1)</script>"
FIRST = {
    10: "SELECT 3.0",
    11: "SELECT kind FROM animals",
    12: f"SELECT '{MARKUP}' FROM keepers",
    13: "SELECT max(kg), 1 FROM animals",
    14: "SELECT 1",
    15: ("SELECT 1", "aquarium"),
}
SECOND = {10: "SELECT 4", 11: "SELECT species FROM animals", 12: "SELECT name FROM keepers"}


@pytest.fixture(scope="module")
def user():
    """Someone who has never started askq."""
    with System(up=False) as idle:
        (idle.folder / "tmp").mkdir()
        idle.env["TMPDIR"] = idle.folder / "tmp"
        yield idle


@pytest.fixture(scope="module")
def bird(user):
    return write_benchmark(user.folder / "bird")


@pytest.fixture(scope="module")
def first(user, bird):
    predictions = write_predictions(user.folder / "p1", FIRST)
    return user.run("eval", "score", *bird, *predictions, "-o", "first.json", "--json").check()


@pytest.fixture(scope="module")
def second(user, bird):
    predictions = write_predictions(user.folder / "p2", SECOND)
    return user.run("eval", "score", *bird, *predictions, "-o", "second.json").check()


def test_score_judges_each_prediction_and_reports_what_it_skips(first):
    report = first.json
    assert (report["total"], report["correct"], report["missing"]) == (4, 1, 0)
    assert by_id(report, "category") == {
        "10": None,
        "11": "unknown_column",
        "12": "wrong_values",
        "13": "extra_columns",
    }
    assert report["valid_rate"] == 0.75
    assert report["interval"] == pytest.approx([0.0456, 0.6994], abs=1e-4)
    groups = [(group["name"], group["correct"]) for group in report["by_difficulty"]]
    assert groups == [("simple", 0), ("moderate", 1)]
    skipped = {entry["id"]: entry["reason"] for entry in report["skipped"]}
    assert skipped == {"14": "gold_failed", "15": "missing_database"}
    assert "aquarium" in first.stderr
    assert "nothing_here" in first.stderr


def test_score_leaves_nothing_behind(user, first):
    assert list((user.folder / "tmp").iterdir()) == []
    assert not user.home.exists()


def test_the_summary_gives_the_interval_and_counts_the_missing(second):
    assert "66.7% (20.8 to 93.9)" in second.stdout
    assert "3 without a prediction" in second.stdout


def test_the_page_shows_a_miss_beside_its_gold_as_text(user, first):
    page = (user.folder / "first.html").read_text()
    assert "SELECT kind FROM animals" in page
    assert "SELECT species AS gold_mark FROM animals" in page
    assert "alert(1)" in page
    assert "<script" not in page


def test_a_cut_result_is_never_equal_and_the_minimum_is_a_gate(user, bird):
    cut = "SELECT 3 FROM animals"
    predictions = write_predictions(user.folder / "p", {0: cut, 1: "SELECT 1", 3: "SELECT 200"})
    flags = ["--keys", "position", "--row-cap", 2, "--min-accuracy", "51%", "--json"]
    result = user.run("eval", "score", *bird, *predictions, *flags)
    assert by_id(result.json, "category") == {"10": "truncated", "13": None}
    assert [entry["reason"] for entry in result.json["skipped"]] == ["gold_truncated"]
    assert result.status == 1
    assert "50.0% is below the minimum of 51%" in result.stderr


def test_a_missing_prediction_is_wrong_for_the_minimum(user, bird):
    predictions = write_predictions(user.folder / "one", {3: "SELECT 200"})
    flags = ["--keys", "position", "--min-accuracy", "90%", "--json"]
    result = user.run("eval", "score", *bird, *predictions, *flags)
    assert (result.json["accuracy"], result.status) == (1, 1)
    assert "missing predictions counted as wrong" in result.stderr


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ('{"10": "SELECT 1\\t----- bird -----\\tfarm"}', "has the db_id farm"),
        ('{"0": "SELECT 1\\t----- bird -----\\tzoo"}', "--keys position"),
        ('{"10": "SELECT 1", "10": "SELECT 2"}', "duplicate"),
        ('["SELECT 1"]', "holds no predictions"),
        ("SELECT 1", "line 1 is not valid JSON"),
    ],
)
def test_a_bad_file_of_predictions_is_refused(user, bird, content, cause):
    result = user.run("eval", "score", *bird, "--predictions", "-", stdin=content)
    assert (result.status, result.stdout) == (1, "")
    assert cause in result.stderr


@pytest.mark.parametrize(
    "line",
    [
        "",
        "rank",
        "score --dataset bird --data .",
        "run --dataset wiki --data .",
        "run --dataset bird",
        "run --questions q.csv --sample 0",
        "run --questions q.csv --row-cap 0",
        "run --questions q.csv --timeout 0",
        "run --questions q.csv --option repair=0",
        "run --questions q.csv --config best",
        "run --questions q.csv --min-accuracy 80",
        "compare one.json",
        "compare one.json two.json --sample 5",
    ],
)
def test_wrong_usage(user, line):
    result = user.run("eval", *line.split())
    assert result.status == 2
    assert "--help" in result.stderr


def test_an_unknown_letter_is_named(user):
    assert "no flag -x" in user.run("eval", "run", "-xy").stderr


def test_run_needs_a_running_system(user, bird):
    result = user.run("eval", "run", *bird)
    assert result.status == 4
    assert "askq up" in result.stderr


def test_compare_pairs_the_questions_in_common(user, first, second):
    result = user.json("eval", "compare", "first.json", "second.json")
    assert (result["paired"], result["first"]["unpaired"]) == (3, 1)
    assert result["difference"] == pytest.approx(1 / 3)
    assert (result["p_value"], result["significant"]) == (pytest.approx(1), False)
    assert "+33.3 points" in user.run("eval", "compare", "first.json", "second.json").stdout
    assert "is not a report" in user.run("eval", "compare", "first.json", "p1").stderr


def test_a_vote_follows_the_majority_even_when_it_is_wrong(user, first, second):
    report = user.json("eval", "vote", "first.json", "second.json", "second.json")
    assert by_id(report, "correct") == {"10": False, "11": True, "12": True, "13": False}
    assert (report["correct"], report["oracle"]["correct"]) == (2, 3)


def test_merge_fills_in_only_what_did_not_run(user, first, second):
    report = user.json("eval", "merge", "first.json", "second.json")
    assert by_id(report, "correct") == {"10": True, "11": True, "12": False, "13": False}
    assert len(report["skipped"]) == 2


def test_audit_finds_rows_that_were_changed(user, first):
    assert user.run("eval", "audit", "first.json", "--json").check().json["mismatches"] == []
    report = first.json
    report["rows"][0]["prediction"]["sql"] = "SELECT 5"
    report["rows"][1]["correct"] = True
    result = user.run("eval", "audit", "-", "--json", stdin=report)
    assert result.status == 1
    assert [mismatch["id"] for mismatch in result.json["mismatches"]] == ["10", "11"]
    assert (result.json["correct"], result.json["adds_up"]) == (0, False)


def test_bird_on_postgresql(user, postgres):
    folder = user.folder / "bird-postgres"
    write_benchmark(folder)
    (folder / "mini_dev_sqlite.json").rename(folder / "mini_dev_postgresql.json")
    schemas = [
        {"db_id": "zoo", "table_names_original": ["Animals", "Keepers"]},
        {"db_id": "aquarium", "table_names_original": ["fish"]},
    ]
    (folder / "dev_tables.json").write_text(json.dumps(schemas))
    url = postgres.url(postgres.create_database(ZOO))
    queries = {**FIRST, 12: "SELECT species FROM animals", 13: "SELECT 200.00"}
    predictions = write_predictions(user.folder / "p", queries)
    report = user.json(
        "eval", "score", "--dataset", "bird", "--data", folder, "--postgres", url, *predictions
    )
    assert by_id(report, "category") == {
        "10": None,
        "11": "unknown_column",
        "12": "missing_table",
        "13": None,
    }
    assert [entry["reason"] for entry in report["skipped"]] == ["missing_database", "gold_failed"]


def test_combining_reports_keeps_their_rows_to_the_byte(user, first):
    report = first.json
    report["rows"][0]["remark"] = "from a later version"
    (user.folder / "remarked.json").write_text(json.dumps(report))
    merged = user.json("eval", "merge", "remarked.json")
    voted = user.json("eval", "vote", "remarked.json", "first.json")
    assert [row.pop("work")["confidence"] for row in voted["rows"]] == [1, 0, 1, 1]
    for name in ("dataset", "skipped", "rows"):
        assert json.dumps(merged[name]) == json.dumps(voted[name]) == json.dumps(report[name])
