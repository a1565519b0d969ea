"""The short prompt that llama.cpp and Ollama get, against a scripted server."""

import pytest
from planning import SHOP, add_notes, ask, context, rows, stages

from harness import wait_until

CLUB = """
CREATE TABLE members (id TEXT PRIMARY KEY, name TEXT, size TEXT, joined TEXT, team_id TEXT,
                      badge TEXT);
CREATE TABLE dues (link_to_member TEXT REFERENCES members, amount INTEGER);
INSERT INTO members VALUES ('recA', 'Ana', 'small', '3/14/2024', 'T1', 'x9Ka2Lm4Qp7Zr'),
                           ('recB', 'Bo', 'small', '3/14/2024', 'T1', 'x9Ka2Lm4Qp7Zr'),
                           ('recC', 'Cy', 'large', '4/2/2024', 'T1', 'x9Ka2Lm4Qp7Zr'),
                           ('recD', 'Di', 'small', '5/9/2024', 'T2', 'x9Ka2Lm4Qp7Zr');
INSERT INTO dues VALUES ('recA', 50), ('recA', 50), ('recA', 50), ('recB', 50);
"""
QUERY = "```sql\nSELECT day, total FROM orders\n```"


def llamacpp(model):
    return {"ASKQ_LLM_PROVIDER": "llamacpp", "ASKQ_LLM_URL": model.url}


def with_python(code):
    return f"{QUERY}\n\n```python\n{code}\n```"


def questions(model):
    return [request for request in model.requests if request.body["max_tokens"] > 1]


@pytest.fixture(scope="module")
def system_options(model):
    return {"env": llamacpp(model), "sandboxes": 1}


@pytest.fixture(scope="module", autouse=True)
def databases(system):
    system.add_sqlite("shop", SHOP)
    system.add_sqlite("club", CLUB)


def test_only_values_that_teach_something_are_shown(system):
    prompt = context(system, "Who is the oldest?", "club")["prompt"]
    assert "size TEXT, -- 'small', 'large'" in prompt
    assert "joined TEXT, -- e.g. '3/14/2024'" in prompt
    for imitable in ("recA", "Ana", "T1", "x9Ka", "50", "4 rows", "Today", "pets", "Python"):
        assert imitable not in prompt
    assert "members.name: 'Ana'" in context(system, "What did ana pay?", "club")["prompt"]
    assert "Today is" in context(system, "Who joined last month?", "club")["prompt"]


def test_examples_come_from_this_database_alone(system):
    add_notes(system, "club", "example", [{"question": "How many dues?", "sql": "SELECT 41"}])
    assert "SELECT 41" in context(system, "How many dues?", "club")["prompt"]
    assert "SELECT 41" not in context(system, "How many dues?")["prompt"]
    assert "SELECT 41" in context(system, "How many dues?", style="cards")["prompt"]


def test_a_reply_ends_at_its_fence_with_no_thinking(system, model):
    model.script("```sql\nSELECT count(*) FROM orders\n")
    run = ask(system, "How many orders?")
    assert rows(run) == [[3]]
    assert stages(run, "plan")[0]["style"] == "compact"
    body = questions(model)[0].body
    assert [message["role"] for message in body["messages"]] == ["system", "user"]
    assert body["stop"] == ["```\n\n"]
    assert body["chat_template_kwargs"] == {"enable_thinking": False}
    assert "python" not in body["grammar"].split("root ::=")[1].splitlines()[0]


def test_a_plot_is_taught_after_the_question(system, model):
    model.script([QUERY, with_python("df.plot(x='day')")])
    ask(system, "List the totals")
    run = ask(system, "Plot the totals")
    assert [artifact["media_type"] for artifact in run["artifacts"]] == ["image/png"]
    plain, plot = (request.body for request in questions(model))
    assert plain["messages"][0] == plot["messages"][0]
    assert "```python" in plot["messages"][1]["content"]
    assert "```python" in plot["grammar"]
    assert "stop" not in plot


def test_python_with_made_up_rows_is_repaired(system, model):
    invented = with_python("df = pd.DataFrame({'total': [7]})\nresult = df.total.median()")
    model.script([invented, with_python("result = df.total.median()")])
    assert rows(ask(system, "Forecast the next total")) == [[10.5]]
    assert "already in df" in questions(model)[1].body["messages"][-1]["content"]


def test_raw_rows_are_not_passed_off_as_a_statistic(system, model):
    model.script([with_python(f"{name} = df[df.total > 15]") for name in ("df", "result")])
    assert rows(ask(system, "Which totals are outliers?")) == [["2024-02-05", 20]]
    assert "assign its answer to result" in questions(model)[1].text


def test_a_statistic_may_be_the_last_line(system, model):
    model.script(with_python("big = df[df.total >= 15]\nbig.total.sum(\n  skipna=True)  # a = b"))
    run = ask(system, "What do the outliers add up to?")
    assert (rows(run), run["usage"]["repairs"]) == ([[20]], 0)


def test_failed_python_is_shown_again_in_fences(system, model):
    model.script([with_python("result = df.amount.std()"), with_python("result = len(df)")])
    assert rows(ask(system, "What is the variance of the totals?")) == [[3]]
    assert with_python("result = df.amount.std()") in questions(model)[1].text


@pytest.mark.parametrize(
    ("wrong", "note"),
    [
        ("SELECT c.total FROM customers c", "This join reaches it: customers JOIN orders ON"),
        ("SELECT id FROM orders, customers", "The column id is in customers and orders, so"),
        ("SELECT price FROM orders", "No table has a column price."),
        ("SELECT 1 FROM sales", "There is no table sales."),
    ],
)
def test_a_wrong_name_is_asked_afresh_with_a_note(system, model, wrong, note):
    model.script([wrong, "SELECT 1"])
    assert rows(ask(system)) == [[1]]
    repair = questions(model)[1]
    assert note in repair.text
    assert wrong not in repair.text


def test_a_vote_varies_the_temperature_alone(system, model):
    model.script(QUERY)
    run = ask(system, "Every total?", mode="accurate")
    assert [stage["style"] for stage in stages(run, "plan")] == ["compact"] * 5


def test_a_new_database_is_read_before_its_first_question(start_system, model):
    system = start_system(env=llamacpp(model))
    system.add_sqlite("shop", SHOP)
    wait_until(lambda: model.requests)
    run = ask(system)
    warming, question = (request.body for request in model.requests)
    assert warming["max_tokens"] == 1
    assert warming["messages"][0] == question["messages"][0]
    assert run["usage"]["model_calls"] == 1


@pytest.mark.parametrize(
    ("flags", "withheld"),
    [(["--privacy", "schema"], "small"), (["--deny", "members.size"], "size")],
)
def test_the_first_reading_keeps_to_what_may_leave(start_system, model, flags, withheld):
    system = start_system(env=llamacpp(model))
    system.add_sqlite("club", CLUB, *flags)
    wait_until(lambda: model.requests)
    [warming] = model.requests
    assert "joined" in warming.text
    assert withheld not in warming.text


@pytest.mark.parametrize(
    ("settings", "is_compact"),
    [
        ({"ASKQ_LLM_PROVIDER": "ollama"}, True),
        ({"ASKQ_LLM_PROVIDER": "vllm"}, False),
        ({"ASKQ_LLM_PROVIDER": "vllm", "ASKQ_LLM_COMPACT": "on"}, True),
        ({"ASKQ_LLM_COMPACT": "off"}, False),
        ({"ASKQ_LLM_STRUCTURED": "on"}, False),
    ],
)
def test_who_gets_the_short_prompt(start_system, model, settings, is_compact):
    system = start_system(env={**llamacpp(model), **settings})
    system.add_sqlite("shop", SHOP)
    assert ("3 rows" not in context(system, "How many?")["prompt"]) == is_compact


def test_an_owners_own_rich_prompt_stays_in_use(start_system, model, tmp_path):
    (tmp_path / "cards.txt").write_text("House rules.\n{{schema}}")
    system = start_system(env={**llamacpp(model), "ASKQ_PROMPT_DIR": tmp_path})
    system.add_sqlite("shop", SHOP)
    assert "House rules." in context(system, "How many?")["prompt"]


def test_it_is_not_much_longer_than_the_bare_prompt(system, shared_data):
    database = shared_data / "spider/database/concert_singer/concert_singer.sqlite"
    system.add("singers", database)
    question = "How many singers are from France?"
    bare = context(system, question, "singers", style="bare")["prompt"]
    assert len(context(system, question, "singers")["prompt"]) <= 2.5 * len(bare)
