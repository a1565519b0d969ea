"""A home that the release made, and its backup, open whole in this build."""

import pytest
from release_home import PATIENT, REPEATED, ReleaseHome
from release_support import (
    BY_REGION,
    CAPTION,
    FILE_TEXT,
    LARGE_ROWS,
    TOTALS,
    known_to,
    needs_release,
    rows_of,
)

from harness import ScriptedModel, System

pytestmark = needs_release


@pytest.fixture(scope="module")
def made(postgres):
    with ScriptedModel() as model:
        env = {**model.env, **PATIENT, "ASKQ_LLM_CACHE": "off"}
        with System(env=env, sandboxes=1, http=True, up=False) as system:
            yield ReleaseHome(system, model, postgres)


@pytest.fixture(scope="module", params=["home", "backup"])
def opened(request, made):
    made.model.script(lambda call: CAPTION if "while captioning" in call.text else BY_REGION)
    if request.param == "home":
        made.system.up()
        yield made.system
        made.system.down()
        return
    with System(env={**made.model.env, **PATIENT}, sandboxes=1, up=False) as system:
        system.run("restore", made.backup).check()
        system.up()
        yield system


def test_everything_reads_as_it_did(made, opened):
    for command, view in made.views.items():
        assert view.get("id") or "error" not in view, command
        assert known_to(view, opened.json(*command.split())) == view, command
    assert opened.run("artifact", made.finished["artifact"], "numbers.json").stdout == FILE_TEXT
    listed = {run["id"] for run in opened.json("runs")["runs"]}
    assert listed >= {*made.finished.values(), *made.unfinished.values()}


def test_unfinished_runs_finish_and_keep_their_finished_steps(made, opened):
    runs = {name: opened.json("wait", run) for name, run in made.unfinished.items()}
    for name, run in runs.items():
        assert rows_of(run) == made.chances.get(name, TOTALS), name
    assert runs["repairing"]["usage"]["repairs"] == 1
    assert runs["voting"]["answer"]["confidence"] == 1
    assert "north" in runs["captioning"]["answer"]["caption"]
    assert [artifact["name"] for artifact in runs["checking"]["artifacts"]] == ["numbers.json"]


def test_old_runs_can_be_built_on(made, opened):
    assert opened.batch([REPEATED])[0]["id"] == made.finished["repeated"]
    assert rows_of(opened.json("replay", made.finished["voted"])) == TOTALS
    follow = ["--follow", made.finished["repaired"], "--no-caption"]
    assert rows_of(opened.json("ask", "What else?", *follow)) == TOTALS
    assert any("What else?" in call.text and "Sums?" in call.text for call in made.model.requests)
    opened.run("dead", "retry", made.finished["dead"]).check()
    assert rows_of(opened.json("wait", made.finished["dead"])) == TOTALS


def test_passwords_keys_and_hidden_columns_hold(made, opened):
    assert rows_of(opened.json("sql", "-d", "crm", "SELECT 1")) == [[1]]
    assert opened.run("sql", "-d", "shop", "SELECT id FROM orders").status == 1
    theirs = ["sql", "-d", "theirs", BY_REGION]
    assert rows_of(opened.json(*theirs, key=made.keys["reader"])) == TOTALS
    assert opened.json(*theirs, key=made.keys["revoked"])["error"]["kind"] == "unauthorized"
    assert opened.json("usage", key=made.keys["reader"])["limits"]["questions"]["left"] == 3


def test_a_stored_unknown_option_only_warns(opened):
    assert rows_of(opened.json("sql", "-d", "misspelt", BY_REGION)) == TOTALS
    for change in ["refresh", "misspelt"], ["set", "misspelt", "--max-rows", 9]:
        assert "denny" in opened.run("db", *change).check().stderr


def test_old_runs_are_read_in_ranges_listed_by_state_and_deleted(made, opened):
    large = made.finished["large"]
    some = opened.json("get", large, "--offset", 2990, "--limit", 4)
    assert rows_of(some) == LARGE_ROWS[2990:2994]
    failed = opened.json("runs", "--state", "failed")["runs"]
    assert made.finished["refused"] in {run["id"] for run in failed}
    assert opened.json("delete", "--all")["deleted"] >= len(made.finished)
    assert opened.json("get", large)["error"]["kind"] == "not_found"
    assert opened.json("usage")["limits"]["result_bytes"]["used"] == 0
