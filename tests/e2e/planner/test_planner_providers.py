"""Each provider's format and faults, against loopback replies written from its documentation."""

import base64
import json
import socket
import sys
import threading
import time
from pathlib import Path

import pytest
from planning import SHOP, ask, ask_many, embeddings, is_embedding, rows, stages
from providing import error, planners

from harness import Reply, ScriptedModel, free_port, wait_until

pytestmark = pytest.mark.usefixtures("shop")

ANSWER = json.dumps({"rationale": "", "sql": "SELECT 7", "blocks": [], "confidence": 0.9})


@pytest.fixture(scope="module")
def system_options():
    return {"planners": 0}


def chat_completion(content=ANSWER, finish="stop"):
    choice = {"message": {"role": "assistant", "content": content}, "finish_reason": finish}
    return {"choices": [choice], "usage": {"prompt_tokens": 30, "completion_tokens": 5}}


def mistral_reply(cut):
    thought = {"type": "thinking", "thinking": [{"type": "text", "text": "SELECT 0"}]}
    chunks = [thought, {"type": "text", "text": ANSWER}]
    return chat_completion(chunks, "model_length" if cut else "stop")


def anthropic_reply(cut):
    return {
        "content": [{"type": "thinking", "thinking": "SELECT 0"}, {"type": "text", "text": ANSWER}],
        "stop_reason": "max_tokens" if cut else "end_turn",
        "usage": {"input_tokens": 10, "cache_read_input_tokens": 20, "output_tokens": 5},
    }


def perplexity_reply(cut):
    return {
        "status": "incomplete" if cut else "completed",
        "output": [{"type": "message", "content": [{"type": "output_text", "text": ANSWER}]}],
        "usage": {"input_tokens": 30, "output_tokens": 5},
    }


def ollama_reply(cut):
    return {
        "message": {"role": "assistant", "content": ANSWER, "thinking": "SELECT 0"},
        "done": True,
        "done_reason": "length" if cut else "stop",
        "prompt_eval_count": 30,
        "eval_count": 5,
    }


def usual_reply(cut):
    return chat_completion(finish="length" if cut else "stop")


def embedding_reply(provider, request):
    if provider == "ollama":
        return Reply(body={"embeddings": [[0.5, 1.0] for _ in request.body["input"]]})
    if provider == "perplexity":
        return embeddings(request, lambda _: base64.b64encode(bytes([5, 251])).decode())
    return embeddings(request)


CHAT = "/v1/chat/completions"
USUAL = "messages temperature"
# Key variable, path, fields beside `model`, reply, and whether it has an embedding model.
PROVIDERS = {
    "mistral": ("MISTRAL", CHAT, f"{USUAL} max_tokens response_format", mistral_reply, True),
    "groq": ("GROQ", CHAT, f"{USUAL} max_completion_tokens response_format", usual_reply, False),
    "openrouter": (
        "OPENROUTER",
        CHAT,
        f"{USUAL} max_tokens response_format plugins",
        usual_reply,
        True,
    ),
    "gemini": ("GEMINI", CHAT, f"{USUAL} max_tokens response_format", usual_reply, True),
    "openai": ("OPENAI", CHAT, f"{USUAL} max_tokens", usual_reply, False),
    "anthropic": (
        "ANTHROPIC",
        "/v1/messages",
        "system messages max_tokens output_config",
        anthropic_reply,
        False,
    ),
    "perplexity": (
        "PERPLEXITY",
        "/v1/responses",
        "instructions input temperature max_output_tokens response_format",
        perplexity_reply,
        True,
    ),
    "ollama": (
        "OLLAMA",
        "/api/chat",
        "messages stream truncate shift options think",
        ollama_reply,
        True,
    ),
}


@pytest.mark.parametrize("name", PROVIDERS)
def test_a_provider_is_spoken_to_in_its_own_format(system, model, name):
    variable, path, fields, reply, embeds = PROVIDERS[name]

    def answer(request):
        if is_embedding(request):
            return embedding_reply(name, request)
        return Reply(body=reply(cut="Ramble" in json.dumps(request.body)))

    model.script(answer)
    key = {f"{variable}_API_KEY": "the-key"}
    with planners(system, llm_provider=name, llm_model=None, context_tokens=0, **key):
        run = ask(system)
        request = model.requests[-1]
        assert "token limit" in ask(system, "Ramble")["error"]["message"]

    assert rows(run) == [[7]]
    assert (run["usage"]["input_tokens"], run["usage"]["output_tokens"]) == (30, 5)
    assert (request.path, set(request.body)) == (path, {"model", *fields.split()})
    assert ["problem" in stage for stage in stages(run, "embed")] == [False, False] * embeds
    assert ("temperature" in stages(run, "plan")[0]) == (name != "anthropic")
    if name == "anthropic":
        assert request.headers["x-api-key"] == "the-key"
        assert request.headers["anthropic-version"] == "2023-06-01"
    else:
        assert request.headers["Authorization"] == "Bearer the-key"
    if name == "ollama":
        assert request.body["model"] == "qwen2.5-coder:7b"
        assert (request.body["options"]["num_ctx"], request.body["truncate"]) == (16384, False)
        assert (request.body["options"]["stop"], request.body["think"]) == (["```\n\n"], False)


SOON = {"retry-after-ms": "1"}
LASTING = [
    ("authentication", error(401, message="Incorrect API key: sk-the-key")),
    ("quota", error(429, type="insufficient_quota", message="Check your plan")),
    ("quota", error(402, code=402, message="Insufficient credits")),
    ("quota", error(429, details={"error_code": "enforced_spend_limit_reached"})),
    ("rate_limited", error(429, {"Retry-After": "3600"}, message="Slow down")),
    ("not_found", Reply(status=404, body={"error": "model 'x' not found"})),
    ("bad_request", Reply(status=422, body={"object": "error", "message": {"detail": []}})),
    ("bad_reply", Reply(body=b"<html>Sign in</html>")),
    ("refused", Reply(body={"choices": [{"message": {"content": None, "refusal": "No."}}]})),
]
PASSING = [
    error(429, SOON, code="rate_limit_exceeded"),
    error(529, SOON, type="overloaded_error"),
    error(402, SOON, code=402),
    Reply(status=502, headers=SOON, body=b"<html>Bad gateway</html>"),
    Reply(status=429, body=[{"error": {"message": "Quota exceeded. Please retry in 2.5ms."}}]),
    Reply(
        headers=SOON,
        body={"choices": [{"message": {"content": "SELECT 0"}, "error": {"code": 502}}]},
    ),
    Reply("SELECT 0", finish_reason="error"),
]
OVERFLOWS = [
    error(400, type="exceed_context_size_error", message="the request exceeds the available size"),
    error(400, message="prompt is too long: 250000 tokens"),
    error(413, code="rate_limit_exceeded"),
]


def test_faults_are_classified(system, model):
    with planners(system, llm_key="sk-the-key"):
        for fault, reply in LASTING:
            model.script([reply, "SELECT 1"])
            run = ask(system)
            assert (run["error"]["kind"], stages(run, "plan")[0]["fault"]) == (
                "provider_error",
                fault,
            )
            assert run["error"].get("retry_after_s") == (3600 if fault == "rate_limited" else None)
            assert "sk-the-key" not in json.dumps(run) + system.logs()
        for reply in PASSING:
            model.script([reply, "SELECT 1"])
            assert rows(ask(system)) == [[1]], reply

        model.reset()
        model.script(error(500, SOON, message="Broken"))
        assert "Broken" in ask(system)["error"]["message"]
        assert len(model.requests) == 4


def test_retry_after_holds_back_every_planner(system, model):
    model.script([error(429, {"Retry-After": "1.5"}), "SELECT 1"])
    with planners(system, count=2):
        logged = system.logs().count("again in")
        first = system.json("ask", "-d", "shop", "First", "--detach", "--no-caption")
        wait_until(lambda: system.logs().count("again in") > logged)
        assert all(rows(run) == [[1]] for run in ask_many(system, "abcd"))
        assert rows(system.json("wait", first["id"])) == [[1]]
    refused, *later = model.requests
    assert min(request.at for request in later) - refused.at >= 1.5


def test_the_request_rate_is_shared(system, model):
    with planners(system, count=2, llm_requests_per_minute=600, llm_concurrency=4):
        started = time.monotonic()
        assert all(rows(run) == [[1]] for run in ask_many(system, "abcdefghijk"))
    assert max(request.at for request in model.requests) - started >= 1


def test_a_loading_server_is_waited_for(system, model):
    loading = error(503, type="unavailable_error", message="Loading model")
    model.script([loading, loading, "SELECT 1"])
    with planners(system, llm_retries=0):
        assert rows(ask(system)) == [[1]]


def test_waiting_in_a_servers_queue_is_no_timeout(system, model):
    one_at_a_time = threading.Lock()

    def answer(request):
        if "stall" in request.text:
            return Reply(hold=threading.Event())
        with one_at_a_time:
            time.sleep(0.3)
        return "SELECT 1"

    model.script(answer)
    with planners(system, llm_timeout=2):
        *queued, stalled = ask_many(system, [*"abcdefghi", "stall"])
    assert all(rows(run) == [[1]] for run in queued)
    assert "ASKQ_LLM_TIMEOUT" in stalled["error"]["message"]
    assert stalled["usage"]["input_tokens"] > 0


def test_a_cancelled_call_is_charged_for_its_prompt(system, model):
    def used():
        return system.json("usage")["limits"]["tokens"]["used"]

    before = used()
    model.script("SELECT 1", hold=threading.Event())
    with planners(system):
        run = system.json("ask", "-d", "shop", "Never mind", "--detach")
        wait_until(lambda: model.requests)
        system.run("cancel", run["id"]).check()
        wait_until(lambda: model.requests[0].hung_up)
    wait_until(lambda: 0 < used() - before < len(model.requests[0].text))


def test_a_server_that_never_connects_is_unreachable_and_costs_nothing(system):
    with socket.create_server(("127.0.0.1", 0)) as silent:
        url = f"https://127.0.0.1:{silent.getsockname()[1]}/v1"
        with planners(system, llm_url=url, llm_timeout=0.3, llm_retries=0):
            run = ask(system)
    assert stages(run, "plan")[0]["fault"] == "unreachable"
    assert run["usage"]["input_tokens"] == 0


def test_groqs_small_allowance_and_failed_generations(system, model):
    def answer(request):
        if request.body["max_completion_tokens"] > 8000:
            message = "Request too large for model `m` on tokens per minute (TPM): Limit 8000"
            return error(413, message=message, code="rate_limit_exceeded")
        if "Stumble" in request.text and "response_format" in request.body:
            return error(
                400,
                message="Failed to generate JSON. Please adjust your prompt.",
                code="json_validate_failed",
                failed_generation="SELECT credit_balance",
            )
        return ANSWER

    model.script(answer)
    with planners(system, llm_provider="groq"):
        for question in ("First", "Stumble", "Last"):
            assert rows(ask(system, question)) == [[7]]
    sent = [
        (call.body["max_completion_tokens"], "response_format" in call.body)
        for call in model.requests
    ]
    assert sent == [(8192, True), (2048, True), (2048, True), (2048, False), (2048, True)]


def test_a_refused_field_is_given_up_for_good(system, model):
    def answer(request):
        if "max_tokens" in request.body:
            return error(400, message="Use 'max_completion_tokens' instead.")
        for name in {"temperature", "response_format"} & set(request.body):
            return error(400, code="unsupported_value", message=f"'{name}' is not supported")
        return "SELECT 1"

    model.script(answer)
    with planners(system, llm_structured="on"):
        assert rows(ask(system)) == rows(ask(system)) == [[1]]
    assert len(model.requests) == 5


def test_an_overflow_narrows_the_prompt_and_is_never_silent(system, model):
    silently_cut = {**chat_completion(), "usage": {"prompt_tokens": 2048, "completion_tokens": 5}}
    with planners(system):
        for reply in OVERFLOWS:
            model.script([reply, "SELECT 1"])
            run = ask(system)
            assert [stage["narrowed"] for stage in stages(run, "plan")] == [False, True]
            assert len(model.requests[-1].text) < len(model.requests[-2].text)
        model.script(Reply(body=silently_cut))
        long_run = ask(system, "words " * 1500, evidence="words " * 1500)
        assert "cannot fit the prompt" in long_run["error"]["message"]
        # Three characters a token is usual, though each of these takes three bytes.
        assert rows(ask(system, "ยอดขาย" * 500, evidence="ยอดขาย" * 500)) == [[7]]
    model.reset()
    with planners(system, llm_context_window=2100):
        assert "ASKQ_LLM_CONTEXT_WINDOW" in ask(system)["error"]["message"]
    assert not model.requests


def test_fallbacks_are_tried_in_turn(system, model):
    model.script("Over quota", status=402)
    with ScriptedModel("SELECT 2") as spare:
        fallback = f"down@http://127.0.0.1:{free_port()}/v1,spare@{spare.url}"
        with planners(system, llm_key="main-key", llm_fallback=fallback, llm_retries=0):
            first, second = ask(system), ask(system)
    assert rows(first) == rows(second) == [[2]]
    assert [stage.get("fault") for stage in stages(first, "plan")] == ["quota", "unreachable", None]
    assert [stage["model"] for stage in stages(second, "plan")] == ["spare"]
    assert "Authorization" not in spare.requests[0].headers


def test_a_dead_fallback_costs_no_answer(system, model):
    fallback = f"down@http://127.0.0.1:{free_port()}/v1"
    model.script([error(500), "SELECT 1", OVERFLOWS[0], "SELECT 2"])
    with planners(system, llm_fallback=fallback, llm_retries=0):
        failed, recovered, narrowed = ask(system), ask(system), ask(system)
    assert failed["error"]["kind"] == "provider_error"
    assert (rows(recovered), rows(narrowed)) == ([[1]], [[2]])


def test_a_resting_model_is_tried_last(system, model):
    model.script([error(500), "SELECT 1"])
    with (
        ScriptedModel(["SELECT 2", error(500)]) as spare,
        planners(system, llm_fallback=f"spare@{spare.url}", llm_retries=0),
    ):
        first, second = ask(system), ask(system)
    assert (rows(first), rows(second)) == ([[2]], [[1]])
    assert [stage["model"] for stage in stages(second, "plan")] == ["spare", "scripted"]


def test_a_second_model_writes_the_captions(system, model):
    model.script(["SELECT 1", "It is 1."])
    with planners(system, llm_caption_model="writer"):
        assert ask(system, caption=True)["answer"]["caption"] == "It is 1."
    assert [request.body["model"] for request in model.requests] == ["scripted", "writer"]


def test_a_local_model_is_not_asked_for_a_caption_unless_one_is_named(system, model):
    model.script("SELECT 1234.5 AS total")
    with planners(system, llm_provider="llamacpp"):
        run = ask(system, "Quel est le total ?", caption=True)
    assert run["answer"]["caption"] == "Total\u00a0: 1\u202f234,5."
    assert (run["usage"]["model_calls"], stages(run, "caption")[0]["by_rule"]) == (1, True)

    model.script(lambda request: "It is 1." if request.body["model"] == "writer" else "SELECT 1")
    with planners(system, llm_provider="llamacpp", llm_caption_model="writer"):
        assert ask(system, caption=True)["answer"]["caption"] == "It is 1."


def test_a_missing_or_stopped_model_says_what_to_do(system):
    with planners(system, llm_provider=None, llm_url=None):
        problem = ask(system)["error"]
        assert (problem["kind"], "ASKQ_LLM_PROVIDER" in problem["message"]) == (
            "provider_error",
            True,
        )
        assert "ASKQ_LLM_PROVIDER" in system.run("doctor").stdout
    address = f"127.0.0.1:{free_port()}"
    with planners(system, llm_url=f"http://me:hunter2@{address}/v1"):
        message = ask(system)["error"]["message"]
    assert f"http://{address}/v1 cannot be reached" in message
    assert "hunter2" not in message


def test_the_doctor_calls_each_model(system, model):
    model.script(lambda request: Reply(status=404) if is_embedding(request) else "OK")
    with planners(system, embedding_model="absent"):
        report = system.run("doctor").stdout
    assert "scripted answers" in report
    assert "ASKQ_EMBEDDING_MODEL" in report


BRIDGE = """
import json, os, sys, time
question = json.load(sys.stdin)["messages"][-1]["content"].split()[-1]
if question == "fail":
    sys.exit("no route to the mainframe")
if question == "hang":
    open("bridge.pid", "w").write(str(os.getpid()))
    time.sleep(600)
if question == "daemon" and os.fork() == 0:
    os.close(1)
    while not os.path.exists("answered"):
        time.sleep(0.02)
    os._exit(0)
if question == "json":
    print(json.dumps({"choices": [{"message": {"content": "SELECT 2"}}]}))
else:
    print(f"SELECT {len([name for name in os.environ if name.startswith('ASKQ_')])}")
"""


def test_a_command_stands_in_for_a_server(system):
    (system.folder / "bridge.py").write_text(BRIDGE)
    pid_file = system.folder / "bridge.pid"
    command = f"exec {sys.executable} bridge.py"
    with planners(system, llm_provider="command", llm_command=command, llm_timeout=20):
        plain, structured, failed, daemon = ask_many(system, ["plain", "json", "fail", "daemon"])
        (system.folder / "answered").touch()
        hung = system.json("ask", "-d", "shop", "hang", "--detach")
        wait_until(lambda: pid_file.exists() and pid_file.read_text())
        system.run("cancel", hung["id"]).check()
        wait_until(lambda: not Path("/proc", pid_file.read_text()).exists())
    assert (rows(plain), rows(structured), rows(daemon)) == ([[0]], [[2]], [[0]])
    assert "no route to the mainframe" in failed["error"]["message"]


def test_the_cache_is_free_exact_and_private(system, model):
    with planners(system, llm_cache="on"):
        first, again = ask(system, "Cached?"), ask(system, "Cached?")
        assert [stages(run, "plan")[0]["cache_hit"] for run in (first, again)] == [False, True]
        assert (rows(again), again["usage"]["input_tokens"], len(model.requests)) == ([[1]], 0, 1)

        ask(system, "Cached?", options={"temperature": 0.5})
        assert len(model.requests) == 2

        alike = {
            "mode": "accurate",
            "candidates": 3,
            "options": {"style": "cards", "temperature": 0},
        }
        ask(system, "Cached?", **alike)
        ask(system, "Cached?", **alike)
        assert len(model.requests) == 5

        system.run("tenant", "create", "other").check()
        system.add_sqlite("shop", SHOP, "--tenant", "other")
        system.json("ask", "-d", "shop", "Cached?", "--no-caption", "--tenant", "other")
        assert len(model.requests) == 6
        assert model.requests[5].body == model.requests[0].body


def test_one_planner_holds_500_calls(system, model):
    release = threading.Event()

    def answer(_):
        if len(model.requests) == 500:
            release.set()
        return Reply("SELECT 1", hold=release)

    model.script(answer)
    with planners(system):
        assert all(rows(run) == [[1]] for run in ask_many(system, list(map(str, range(500)))))
    assert model.most_in_flight == 500
