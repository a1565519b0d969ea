"""From a model's reply to an answer: reading, repair, follow-ups, formats and captions."""

import sqlite3
from contextlib import closing

import pytest
from planning import ask, ask_many, is_repair, python_plan, question_of, rows, stages

from harness import Reply, case_id, cases

pytestmark = pytest.mark.usefixtures("shop")


@pytest.fixture(scope="module")
def system_options():
    return {"sandboxes": 1}


# test_planner_trust.py has those that are to be flagged.
@pytest.mark.parametrize(
    "case", [c for c in cases("reply") if c["fault"] != "silent-wrong-answer"], ids=case_id
)
def test_field_reply(system, model, request, case):
    if case["dialect"] == "sqlite":
        system.add_sqlite(case["id"], case["setup"])
    else:
        postgres = request.getfixturevalue("postgres")
        system.add(case["id"], postgres.url(postgres.create_database(case["setup"])))
    options = {name: case[name] for name in ("finish_reason", "reply_field") if name in case}
    model.script(case["reply"], **options)
    run = ask(system, case["question"], case["id"])
    if "rows" in case["expect"]:
        assert rows(run) == case["expect"]["rows"]
        assert run["usage"]["repairs"] == 0
    else:
        assert run["state"] == case["expect"]["state"]


def test_a_cut_reply_is_not_run_even_if_it_would_parse(system, model):
    model.script("SELECT count(*) FROM orders WHERE total > 1", finish_reason="length")
    run = ask(system)
    assert run["state"] == "failed"
    assert "token limit" in run["error"]["message"]
    assert not run["steps"]


def test_the_short_form_carries_its_explanation(system, model):
    sql = "SELECT count(*) FROM orders"
    model.script({"sql": sql, "rationale": "Count.", "tables_used": ["orders"], "confidence": 0.3})
    run = ask(system)
    answer = run["answer"]
    assert (answer["rationale"], answer["tables_used"]) == ("Count.", ["orders"])
    assert (answer["confidence"], answer["confidence_source"]) == (0.3, "model")
    assert [warning["kind"] for warning in run["warnings"]] == ["low_confidence"]

    [stage] = stages(run, "plan")
    assert (stage["model"], stage["cache_hit"], stage["confidence"]) == ("scripted", False, 0.3)
    assert stage["input_tokens"] == run["usage"]["input_tokens"] > 0
    assert stage["tables"] == ["customers", "orders"]
    assert "prompt" not in stage
    assert model.requests[0].body["temperature"] == 0


def test_a_bare_query_has_its_tables_but_no_confidence(system, model):
    model.script('SELECT count(*) FROM "Orders" o JOIN customers c ON c.id = o.customer_id')
    answer = ask(system)["answer"]
    assert answer["tables_used"] == ["orders", "customers"]
    assert answer["confidence"] is None


def test_debug_keeps_every_prompt_and_reply(system, model):
    model.script(["SELECT nope FROM orders", "SELECT 1"])
    run = ask(system, mode="debug")
    kept = [stage for stage in run["trace"] if "prompt" in stage]
    assert [stage["reply"] for stage in kept] == ["SELECT nope FROM orders", "SELECT 1"]
    assert "CREATE TABLE orders" in kept[0]["prompt"]


@pytest.mark.parametrize(
    ("first", "told"),
    [
        ("DELETE FROM orders", "That failed"),
        ("SELECT weight FROM orders", "no such column: weight"),
        ("SELECT abs(-9223372036854775807 - id) FROM orders", "integer overflow"),
        ("There are three.", "no query or plan"),
    ],
)
def test_a_failure_is_repaired_with_its_error(system, model, first, told):
    model.script([first, "SELECT count(*) FROM orders"])
    run = ask(system)
    assert rows(run) == [[3]]
    assert (run["usage"]["repairs"], run["usage"]["model_calls"]) == (1, 2)
    assert first in model.requests[1].text
    assert told in model.requests[1].body["messages"][-1]["content"]


def test_a_python_error_is_repaired_without_running_the_query_again(system, model):
    sql = "SELECT total FROM orders"
    model.script(
        [
            python_plan(sql, "print('so far so good')\nresult = df['totl'].median()"),
            python_plan(sql, "df['total'].plot()\nresult = df['total'].median()"),
        ]
    )
    run = ask(system, "Plot the totals and give their median")
    assert rows(run) == [[10.5]]
    assert [artifact["media_type"] for artifact in run["artifacts"]] == ["image/png"]
    assert run["steps"][0]["attempts"] == 1
    told = model.requests[1].body["messages"][-1]["content"]
    assert "block a1" in told
    assert "KeyError" in told
    assert "so far so good" in told


def test_an_empty_result_is_repaired_only_on_request(system, model):
    empty = "SELECT name FROM customers WHERE id < -3"
    model.script(lambda call: empty.replace("-3", "3") if is_repair(call) else empty)
    run = ask(system)
    assert (rows(run), run["answer"]["format"]) == ([], "sentence")
    assert [warning["kind"] for warning in run["warnings"]] == ["empty_result"]
    assert rows(ask(system, options={"repair_empty": True})) == [["Ana"], ["Bo"]]
    assert "no rows" in model.requests[-1].text


def test_a_critique_leads_to_a_repair(system, model):
    model.script(["SELECT id FROM orders", "PROBLEM: give a count.", "SELECT 3", "OK"])
    assert rows(ask(system, options={"critique": True})) == [[3]]
    assert "give a count." in model.requests[2].text
    model.script(["SELECT 4", "OK, no problem."])
    assert ask(system, options={"critique": True})["usage"]["repairs"] == 0


def test_a_skeleton_is_drafted_first(system, model):
    model.script(["Tables: orders\nLimit: none", "SELECT count(*) FROM orders"])
    run = ask(system, options={"skeleton": True})
    assert rows(run) == [[3]]
    assert "skeleton only" in model.requests[0].text
    assert "Limit: none" in model.requests[1].text
    assert len(stages(run, "skeleton")) == 1


@pytest.mark.parametrize(
    ("reply", "kind"),
    [
        ("UNANSWERABLE: nothing on the weather", "unanswerable"),
        ({"sql": "", "clarification": "nothing on which year"}, "needs_clarification"),
    ],
)
def test_a_model_may_decline(system, model, reply, kind):
    model.script(reply)
    run = ask(system)
    assert run["error"]["kind"] == kind
    assert "nothing on" in run["error"]["message"]
    assert len(model.requests) == 1


def test_a_follow_up_sees_the_turns_before_it(system, model):
    model.script(["CLARIFY: in which country?", "SELECT 'USA'", "SELECT 2"])
    first = ask(system, "Who buys there?")
    second = ask(system, "In the States", follow=first["id"])
    third = system.json("ask", "-d", "shop", "And how many?", "--follow", "last", "--no-caption")
    assert third["follows"] == second["id"]
    told = ["Who buys there?", "in which country?", "In the States", "SELECT 'USA'", "how many?"]
    places = [model.requests[2].text.index(text) for text in told]
    assert places == sorted(places)


def test_replay_reads_todays_data_with_no_model(system, model):
    path = system.add_sqlite("growing", "CREATE TABLE t (a);")
    model.script("SELECT count(*) FROM t")
    run = ask(system, db="growing")
    with closing(sqlite3.connect(path)) as database, database:
        database.execute("INSERT INTO t VALUES (1)")
    assert (rows(run), rows(system.json("replay", run["id"]))) == ([[0]], [[1]])
    assert len(model.requests) == 1


def test_the_format_follows_from_the_shape(system, model):
    formats = {
        "SELECT 1 WHERE 0": "sentence",
        "SELECT count(*) FROM orders": "scalar",
        "SELECT day, total FROM orders": "line",
        "SELECT country, count(*) FROM customers GROUP BY 1": "bar",
        "SELECT 'a' AS kind, 0.25 AS share UNION ALL SELECT 'b', 0.75": "pie",
        "SELECT total * 3 AS price, total / 7 AS tax FROM orders": "scatter",
        "SELECT name, country FROM customers": "table",
        "SELECT name, id AS size FROM customers": "table",
        "SELECT day, total FROM orders ORDER BY total DESC LIMIT 2": "table",
        "SELECT strftime('%m', day) AS m, sum(total) FROM orders GROUP BY 1": "line",
        "SELECT id, count(*) AS year FROM orders GROUP BY 1": "bar",
    }
    model.script(question_of)
    runs = ask_many(system, list(formats))
    assert [run["answer"]["format"] for run in runs] == list(formats.values())


@pytest.mark.parametrize(
    ("reply", "caption"),
    [
        ("Le total est de 34,5. Voilà. Encore une.", "Le total est de 34,5. Voilà."),
        ("The total is 43.5.", None),
        (Reply("The total is", finish_reason="length"), None),
        (Reply("no", status=400), None),
    ],
)
def test_a_caption_is_checked_and_never_fails_the_run(system, model, reply, caption):
    model.script(["SELECT sum(total) FROM orders", reply])
    run = ask(system, "Quel est le total ?", caption=True)
    assert rows(run) == [[34.5]]
    assert run["answer"]["caption"] == caption
    assert "34.5" in model.requests[1].text


def test_a_caption_that_gives_a_row_anothers_number_is_dropped(system, model):
    query = "SELECT country, count(*) AS n FROM customers GROUP BY 1"
    model.script([query, "There is 1 customer in the USA."])
    run = ask(system, "How many customers are there in each country?", caption=True)
    assert (run["answer"]["caption"], run["trace"][-1]["dropped"]) == (None, True)


@pytest.mark.parametrize("options", [{"style": "haiku"}, {"examples": -1}, {"values": "yes"}])
def test_a_wrong_option_is_named(system, model, options):
    error = ask(system, options=options)["error"]
    assert error["kind"] == "invalid_request"
    assert next(iter(options)) in error["message"]
    assert not model.requests
