"""Why a provider says no, against loopback replies in the shapes that each one sends."""

import json

import pytest
from planning import ask, rows, stages
from providing import doctor, error, planners

from harness import Reply

pytestmark = pytest.mark.usefixtures("shop")


@pytest.fixture(scope="module")
def system_options():
    return {"planners": 0}


def mistral_error(status, kind, message):
    return Reply(status=status, body={"object": "error", "type": kind, "message": message})


def upstream(raw):
    metadata = {"raw": raw, "provider_name": "Acme"}
    return error(400, code=400, message="Provider returned error", metadata=metadata)


def gemini_finish(reason):
    return Reply(body={"choices": [{"finish_reason": reason, "message": {"role": "assistant"}}]})


TIER = mistral_error(403, "tier_not_allowed", "This model is not available in your tier")
# The class, some words of the message, and the reply.
REFUSALS = [
    ("forbidden", "account's plan", TIER),
    ("forbidden", "no access", error(403, code="model_not_found", message="Project has no access")),
    ("authentication", "Check ASKQ_LLM_KEY", error(403, message="Invalid API key")),
    ("quota", "Key limit", error(403, code=403, message="Key limit exceeded")),
    ("refused", "flagged", error(403, message="m requires moderation. Your input was flagged")),
    ("refused", "was filtered", error(400, code="content_filter", message="It was filtered")),
    ("refused", "RECITATION", gemini_finish("content_filter: RECITATION")),
    ("refused", "SAFETY", Reply("SELECT 0", finish_reason="SAFETY")),
    ("server", "MALFORMED", gemini_finish("function_call_filter: MALFORMED_FUNCTION_CALL")),
    ("not_found", "ASKQ_LLM_MODEL", mistral_error(400, "invalid_model", "Invalid model: m")),
    ("not_found", "ASKQ_LLM_MODEL", error(400, code=400, message="m is not a valid model ID")),
    ("not_found", "retired", error(400, code="model_decommissioned", message="m is retired")),
    ("bad_request", "Acme said: Too odd", upstream(json.dumps({"error": {"message": "Too odd"}}))),
    ("bad_request", "Acme said: Too odd", upstream({"message": "Too odd"})),
    ("bad_request", "Acme said: Too odd", upstream("Too odd")),
]


def test_a_refusal_names_its_true_cause(system, model):
    with planners(system, llm_retries=0):
        for fault, words, reply in REFUSALS:
            model.script([reply, "SELECT 1"])
            run = ask(system)
            message = run["error"]["message"]
            assert (stages(run, "plan")[0]["fault"], words in message) == (fault, True), message
            assert ("ASKQ_LLM_KEY" in message) == (fault == "authentication")


def test_a_schema_refused_behind_openrouter_is_given_up(system, model):
    refusal = upstream(json.dumps([{"error": {"message": "response_format is unsupported"}}]))
    model.script(lambda request: refusal if "response_format" in request.body else "SELECT 1")
    with planners(system, llm_provider="openrouter", embedding_model="off"):
        assert rows(ask(system)) == rows(ask(system)) == [[1]]
    assert ["response_format" in request.body for request in model.requests] == [True, False, False]


def test_the_plan_model_writes_the_captions_that_mistral_refuses(system, model):
    def answer(request):
        if request.body["model"] == "mistral-large-latest":
            return TIER
        return "SELECT 1" if "response_format" in request.body else "It is 1."

    model.script(answer)
    model.pages["/v1/models"] = {"data": [{"id": "scripted"}, {"id": "mistral-small-latest"}]}
    with planners(system, llm_provider="mistral", embedding_model="off"):
        first, second = ask(system, caption=True), ask(system, caption=True)
        check = doctor(system)["caption model"]
    assert first["answer"]["caption"] == second["answer"]["caption"] == "It is 1."
    assert [stage.get("fault") for stage in stages(first, "caption")] == ["forbidden", None]
    assert [stage["model"] for stage in stages(second, "caption")] == ["scripted"]
    assert check["level"] == "warning"
    assert "ASKQ_LLM_CAPTION_MODEL. The server offers mistral-small-latest" in check["message"]
    assert "the plan model writes the captions" in check["fix"]


OTHERS = [f"other-{number}" for number in range(30)]
OFFERS = {
    "openai": ("/v1/models", "data", "id", ""),
    "gemini": ("/v1/models", "data", "id", "models/"),
    "ollama": ("/api/tags", "models", "name", ""),
}


@pytest.mark.parametrize("provider", OFFERS)
def test_a_missing_model_comes_with_the_nearest_on_offer(system, model, provider):
    path, entries, key, prefix = OFFERS[provider]
    names = [*OTHERS, "acme/big-coder-2", "big-coder"]
    model.pages[path] = {entries: [{key: prefix + name} for name in names]}
    model.script("No such model", status=404)
    with planners(system, llm_provider=provider, llm_model="big-codr", embedding_model="off"):
        messages = [ask(system)["error"]["message"], doctor(system)["model"]["message"]]
    for message in messages:
        assert "The server offers big-coder, acme/big-coder-2, other-" in message
        assert message.endswith(" and 24 more.")
        assert ("ollama pull" in message) == (provider == "ollama")
