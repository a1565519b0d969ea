"""The review list, a step's basis, and what else the web interface needs of the API."""

import csv
import io
import re

import pytest
from gateway_api import SHOP
from gateway_teams import Team, redis_contents

from harness import ROOT

WRONG = "SELECT count(*) FROM orders"
RIGHT = "SELECT count(*) FROM orders WHERE region = 'north'"
QUESTION = "How many northern orders?"


@pytest.fixture(scope="module")
def system_options():
    return {"http": True}


@pytest.fixture
def team(system):
    return Team(system)


def asked(api, question=QUESTION, **request):
    return api.ask(question=question, caption=False, **request).ok()


def report(api, run, **fields):
    return api.post("/reviews", {"run": run["id"], **fields}).ok()["review"]


def test_a_report_becomes_an_example_and_a_question_for_eval(system, team, model):
    ann, admin = team.member("ann"), team.admin.key
    model.script(WRONG)
    run = asked(ann)
    added = system.json("review", "add", run["id"], "That is all of them", key=ann.key)["review"]
    ann.delete(f"/runs/{run['id']}").ok()
    assert "That is all of them" in system.run("review", "list", key=admin).check().stdout
    assert WRONG in system.run("review", "show", added["id"], key=admin).check().stdout

    bad = system.run("review", "correct", added["id"], "SELECT nope FROM orders", key=admin)
    assert (bad.status, "nope" in bad.stderr) == (1, True)
    system.run("review", "correct", added["id"], "-", stdin=f"{RIGHT}\n", key=admin).check()
    assert system.json("review", "list", key=admin) == {"reviews": []}
    answer = asked(ann)["answer"]
    assert (answer["rows"], answer["verified"]) == ([[2]], True)

    measured = system.json("eval", "run", "--reviewed", key=admin)
    assert [(row["question"], row["gold"]["sql"]) for row in measured["rows"]] == [
        (QUESTION, RIGHT)
    ]
    assert measured["correct"] == 0
    assert RIGHT not in model.requests[-1].text
    assert team.admin.get("/runs?conversations=true").ok()["runs"] == []


def test_members_see_and_take_back_only_their_own_reports(team, model):
    ann, bob = team.member("ann"), team.member("bob")
    model.script(WRONG)
    run = asked(ann)
    assert bob.post("/reviews", {"run": run["id"]}).refusal == (404, "not_found")
    assert ann.post("/reviews", {"run": run["id"], "comment": "x" * 2001}).status == 400
    url = f"/reviews/{report(ann, run)['id']}"
    report(ann, run, comment="Again")
    assert [each["comment"] for each in team.admin.get("/reviews").ok()["reviews"]] == ["Again"]
    assert bob.get("/reviews").ok() == {"reviews": []}
    assert (bob.get(url).status, bob.delete(url).status) == (404, 404)
    assert ann.post(f"{url}/correct", {"sql": RIGHT}).refusal == (401, "unauthorized")
    ann.delete(url).ok()

    report(ann, run)
    team.admin.post(f"{url}/correct", {"sql": RIGHT}).ok()
    assert ann.get(url).ok()["review"]["state"] == "corrected"
    assert b"SELECT" not in ann.get("/reviews").body
    assert ann.delete(url).refusal == (401, "unauthorized")


def test_a_correction_needs_a_whole_question_and_may_refuse_to_replace(system, team, model):
    model.script(WRONG)
    first = asked(team.admin, "How many walruses?")
    review = report(team.admin, asked(team.admin, "And north?", follow=first["id"]))
    assert review["earlier"] == ["How many walruses?"]
    url = f"/reviews/{review['id']}/correct"
    assert "whole question" in team.admin.post(url, {"sql": RIGHT}).message
    team.admin.post("/databases/shop/examples", {"question": QUESTION, "sql": WRONG}).ok()
    correction = {"question": QUESTION, "sql": RIGHT}
    refused = team.admin.post(f"{url}?replace=false", correction)
    assert (refused.status, refused.json["existing"]["sql"]) == (409, WRONG)
    assert team.admin.post(url, correction).ok()["replaced"] == 1

    team.admin.delete("/databases/shop").ok()
    assert team.admin.get("/reviews").ok() == {"reviews": []}
    assert f"review:{team.name}:".encode() not in redis_contents(system)


def test_one_person_cannot_fill_the_list(system, team):
    ann = team.member("ann")
    runs = system.batch([{"db": "shop", "sql": "SELECT 1"}] * 51, key=ann.key)
    statuses = [ann.post("/reviews", {"run": run["id"]}).status for run in runs]
    assert statuses == [201] * 50 + [429]


def test_a_questions_steps_say_what_they_rest_on(team, model):
    model.script(RIGHT)
    region = {"table": "orders", "column": "region"}
    assert asked(team.admin)["steps"][0]["basis"] == {
        "tables": ["orders"],
        "filters": [{"test": "equal", "subject": region, "values": [{"text": "north"}]}],
        "measures": [{"function": "count"}],
        "groups": [],
    }
    assert "basis" not in team.admin.ask(sql=RIGHT).ok()["steps"][0]


def test_runs_are_searched_apart_from_case_and_accents(system, team):
    for question in ("Сколько ЗАКАЗОВ?", "Which café?"):
        asked(team.admin, question)
    for text, found in (("заказов", "Сколько ЗАКАЗОВ?"), ("CAFE", "Which café?")):
        runs = system.json("runs", "--search", text, key=team.admin.key)["runs"]
        assert [run["question"] for run in runs] == [found]


@pytest.mark.parametrize("mark, separator, half", [("point", ",", "0.5"), ("comma", ";", "0,5")])
def test_a_spreadsheets_csv_keeps_text_as_text(team, mark, separator, half):
    cells = {
        "'+55 (12) 3923-5555'": '="+55 (12) 3923-5555"',
        "'00192'": '="00192"',
        "'1-2'": '="1-2"',
        "'=A1&\"x\"'": '="=A1&""x"""',
        "'=1' || char(10)": "'=1\n",
        "9007199254740993": '="9007199254740993"',
        "'São Paulo; SP, BR'": "São Paulo; SP, BR",
        "'2024-01-31'": "2024-01-31",
        "'14700'": "14700",
        "-3": "-3",
        "0.5": half,
        "NULL": "",
    }
    url = team.admin.ask(sql=f"SELECT {', '.join(cells)}").ok()["answer"]["csv_url"]
    body = team.admin.get(f"{url}?spreadsheet={mark}").body
    assert body.startswith(b"\xef\xbb\xbf")
    _, row = csv.reader(io.StringIO(body.decode("utf-8-sig")), delimiter=separator)
    assert row == list(cells.values())
    assert b"\n'+55 (12) 3923-5555,00192," in team.admin.get(url).body
    assert team.admin.get(f"{url}?spreadsheet=yes").status == 400


def test_a_path_outside_the_tenants_folders_gets_a_remedy(system, team):
    outside = system.add_sqlite("outside", SHOP)
    refused = team.admin.post("/databases", {"name": "other", "target": str(outside)})
    assert "askq tenant set TENANT --folder" in refused.message


def names_in(pattern, *folders):
    files = [file for folder in folders for file in (ROOT / folder).rglob("*.[ch]")]
    return {name for file in files for name in re.findall(pattern, file.read_text())}


def test_every_name_that_the_server_sends_has_its_words():
    programs = ("broker", "common", "executor", "planner", "proto", "sandbox")
    steps = re.search(r"step_kind_names\[\] = \{(.*?)\}", (ROOT / "proto/step.c").read_text(), re.S)
    sent = {
        "kind": names_in(r'(?:notice_new\(\s*|#define KIND_\w+ )"(\w+)"', *programs) - {"doubt"},
        "reason": names_in(r'add_reason\(\s*reasons,\s*"(\w+)"', "broker"),
        "stage": set(re.findall(r'"(\w+)"', steps[1])) - {"query", "python"},
    }
    known = set(re.findall(r'"(\w+\.\w+)":', (ROOT / "gateway/web/locales/en.js").read_text()))
    assert all(len(names) > 4 for names in sent.values())
    assert {f"{group}.{name}" for group, names in sent.items() for name in names} - known == set()
