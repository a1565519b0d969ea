"""Models that think before they answer, against loopback replies."""

import pytest
from planning import SHOP, ask, rows, stages
from providing import doctor, error, planners

from harness import Reply

pytestmark = pytest.mark.usefixtures("shop")


@pytest.fixture(scope="module")
def system_options():
    return {"planners": 0}


DRAFT = "Perhaps\n```sql\nSELECT 0\n```"
SPENT = {
    "in a field": Reply(DRAFT, reply_field="reasoning_content", finish_reason="length"),
    "in tags": Reply(f"<think>{DRAFT}", finish_reason="length"),
    "unseen": Reply(None, finish_reason="length"),
    "nearly all": Reply(f"<think>{DRAFT}</think>\nSELECT 0", finish_reason="length"),
}


def caps(model):
    return [request.body["max_tokens"] for request in model.requests]


def ollama(content="", thinking="", reason="stop"):
    message = {"content": content, "thinking": thinking}
    return Reply(body={"message": message, "done": True, "done_reason": reason})


def test_thinking_counted_only_in_the_total_is_charged(system, model):
    usage = {"prompt_tokens": 500, "completion_tokens": 40, "total_tokens": 3540}
    model.script(Reply(body={"choices": [{"message": {"content": "SELECT 1"}}], "usage": usage}))
    with planners(system, llm_provider="gemini", embedding_model="off"):
        used = ask(system)["usage"]
    assert (used["input_tokens"], used["output_tokens"]) == (500, 3040)


@pytest.mark.parametrize("where", SPENT)
def test_a_cap_spent_on_thinking_is_raised_for_good(system, model, where):
    model.script(lambda request: SPENT[where] if request.body["max_tokens"] < 8000 else "SELECT 1")
    with planners(system):
        first, second = ask(system), ask(system)
    assert rows(first) == rows(second) == [[1]]
    assert caps(model) == [2048, 8192, 8192]
    assert (first["usage"]["model_calls"], first["usage"]["repairs"]) == (2, 0)
    assert stages(first, "plan")[0]["output_tokens"] == first["usage"]["output_tokens"]


@pytest.mark.parametrize(
    ("settings", "sent"), [({}, [2048, 8192]), ({"llm_max_tokens": 300}, [300])]
)
def test_endless_thinking_is_named_and_never_run(system, model, settings, sent):
    model.script(SPENT["in a field"])
    with planners(system, **settings):
        run = ask(system)
        assert caps(model) == sent
        assert doctor(system)["model"]["level"] == "ok"
    assert f"token limit on thinking ({sent[-1]} tokens)" in run["error"]["message"]
    assert (stages(run, "plan")[0]["fault"], run["steps"]) == ("thinking", [])


def test_a_larger_cap_stays_within_the_window(system, model):
    model.pages["/v1/models"] = {"data": [{"id": "scripted", "max_model_len": 8192}]}
    model.script([SPENT["unseen"], "SELECT 1"])
    with planners(system):
        assert rows(ask(system)) == [[1]]
    assert 2048 < caps(model)[1] < 8192 - len(model.requests[1].text) / 4


def test_a_refused_larger_cap_keeps_the_cause_and_costs_no_later_answer(system, model):
    too_long = error(400, message="This exceeds the maximum context length")
    spent = SPENT["unseen"]
    model.script([spent, too_long, spent, "SELECT 1", too_long, "SELECT 2"])
    with planners(system):
        assert "thinking (2048 tokens, and more were refused" in ask(system)["error"]["message"]
        assert (rows(ask(system)), rows(ask(system))) == ([[1]], [[2]])
    assert caps(model) == [2048, 8192, 2048, 8192, 8192, 2048]


def test_a_larger_cap_stays_within_the_runs_budget(start_system, model):
    system = start_system(env={**model.env, "ASKQ_MAX_RUN_TOKENS": "6000"})
    system.add_sqlite("shop", SHOP)
    model.script(SPENT["unseen"])
    problem = ask(system)["error"]
    assert (problem["kind"], caps(model)) == ("budget_exceeded", [2048])
    assert "2048 tokens on thinking" in problem["message"]


def ask_ollama_twice(system, model):
    """What each call said of thinking, and its cap."""
    with planners(system, llm_provider="ollama", embedding_model="off"):
        assert rows(ask(system)) == rows(ask(system)) == [[1]]
    return [
        (call.body.get("think"), call.body["options"]["num_predict"]) for call in model.requests
    ]


def test_ollama_is_told_not_to_think(system, model):
    spent = ollama(thinking=DRAFT, reason="length")
    model.script(lambda request: ollama("SELECT 1") if "think" in request.body else spent)
    assert ask_ollama_twice(system, model)[-2:] == [(False, 2048), (False, 2048)]


def test_a_model_that_must_think_is_given_room(system, model):
    def answer(request):
        if "think" in request.body:
            return Reply(status=400, body={"error": "invalid think value"})
        if request.body["options"]["num_predict"] < 8000:
            return ollama(thinking=DRAFT, reason="length")
        return ollama("SELECT 1", thinking=DRAFT)

    model.script(answer)
    sent = ask_ollama_twice(system, model)
    assert (sent.count((False, 2048)), sent[-2:]) == (1, [(None, 8192), (None, 8192)])


def test_a_finished_reply_filed_as_reasoning_is_the_reply(system, model):
    model.script("SELECT 1", reply_field="reasoning")
    with planners(system):
        assert rows(ask(system)) == [[1]]
    model.script(ollama(thinking="SELECT 2"))
    with planners(system, llm_provider="ollama", embedding_model="off"):
        assert rows(ask(system)) == [[2]]
