"""Where a model's server is, and what it says of itself, against loopback replies."""

import pytest
from planning import SHOP, ask, context, embeddings, is_embedding, rows
from providing import doctor, planners

from harness import Reply

# About 12,000 tokens of schema.
COLUMNS = ", ".join(f"measurement_number_{number} REAL" for number in range(20))
WIDE = "".join(f"CREATE TABLE readings_{number} ({COLUMNS});" for number in range(60))


@pytest.fixture(scope="module")
def system_options():
    return {"planners": 0}


@pytest.fixture(scope="module", autouse=True)
def shop(system):
    system.add_sqlite("shop", SHOP)
    system.add_sqlite("wide", WIDE)


def listing(**facts):
    other = {"id": "other", "max_model_len": 1024}
    return {"/v1/models": {"data": [other, {"id": "scripted", **facts}]}}


LOADED = {"key": "scripted", "loaded_instances": [{"config": {"context_length": 32768}}]}
TRAINED = {"general.architecture": "phi3", "phi3.context_length": 4096}
# The provider, its pages, the window that they tell, and whether the wide schema is shown whole.
WINDOWS = {
    "silent": ("openai", {}, None, False),
    "vllm": ("openai", listing(max_model_len=32768), 32768, True),
    "groq": ("openai", listing(context_window=131072), 131072, True),
    "openrouter": ("openrouter", listing(context_length=8192), 8192, False),
    "lm studio": ("openai", {"/api/v1/models": {"models": [LOADED]}}, 32768, True),
    "older llama.cpp": (
        "openai",
        {
            **listing(meta={"n_ctx_train": 131072}),
            "/props": {"default_generation_settings": {"n_ctx": 4096}},
        },
        4096,
        False,
    ),
    "llama.cpp": ("llamacpp", listing(meta={"n_ctx": 65536}), 65536, False),
    "ollama": ("ollama", {"/api/show": {"model_info": TRAINED}}, 4096, False),
}


@pytest.mark.parametrize("server", WINDOWS)
def test_the_server_is_asked_for_its_window_once(system, model, server):
    provider, model.pages, window, is_whole = WINDOWS[server]
    if provider == "ollama":
        model.script(Reply(body={"message": {"content": "OK"}}))
    with planners(system, llm_provider=provider, llm_key="the-key", embedding_model="off"):
        shown = context(system, "How many readings?", "wide")["tables"]
        asked = len(model.lookups)
        context(system, "How many again?", "wide")
        assert len(model.lookups) == asked
        report = doctor(system)["model"]["message"]
    assert report.endswith(f"It holds {window} tokens." if window else "/v1.")
    assert (len(shown) == 60) == is_whole
    assert {lookup.headers["Authorization"] for lookup in model.lookups} == {"Bearer the-key"}


def test_the_doctor_warns_of_a_shutdown(system, model):
    model.pages = listing(shutdown_date="2027-01-14")
    with planners(system):
        check = doctor(system)["model"]
    assert (check["level"], "down on 2027-01-14" in check["message"]) == ("warning", True)


def test_a_query_follows_the_path_and_stays_out_of_messages(system, model):
    model.script("Gone", status=404)
    with planners(system, llm_url=f"{model.url}/?token=hunter2"):
        message = ask(system)["error"]["message"]
    assert model.requests[0].path == "/v1/chat/completions?token=hunter2"
    assert model.lookups[0].path == "/v1/models?token=hunter2"
    assert "hunter2" not in message + system.logs()


def test_an_azure_deployments_url_is_taken_as_pasted(system, model):
    path = "/openai/deployments/{}?api-version=2025-01-01-preview"
    chat = path.format("big/chat/completions")
    model.script(lambda request: embeddings(request) if is_embedding(request) else "SELECT 1")
    with planners(
        system,
        llm_provider=None,
        llm_model=None,
        llm_url=f"http://127.0.0.1:{model.port}{chat}",
        llm_key="the-key",
        embedding_model="vectors",
        context_tokens=0,
    ):
        assert rows(ask(system)) == [[1]]
    assert {request.path for request in model.requests} == {chat, path.format("vectors/embeddings")}
    assert {request.headers["api-key"] for request in model.requests} == {"the-key"}


def test_azure_is_set_up_by_its_own_variables(start_system, model):
    env = {
        "ASKQ_LLM_PROVIDER": "azure",
        "ASKQ_LLM_MODEL": "big",
        "AZURE_OPENAI_ENDPOINT": f"http://127.0.0.1:{model.port}/",
        "AZURE_OPENAI_API_KEY": "the-key",
    }
    system = start_system(env=env)
    system.add_sqlite("shop", SHOP)
    assert rows(ask(system)) == [[1]]
    [request] = model.requests
    assert (request.path, request.body["model"]) == ("/openai/v1/chat/completions", "big")
    assert (request.headers["api-key"], request.headers["Authorization"]) == ("the-key", None)
    assert {"max_completion_tokens", "response_format"} <= set(request.body)
