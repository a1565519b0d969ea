"""A real llama.cpp, serving a made-up model that answers everything with one query."""

import subprocess
import urllib.request
from contextlib import contextmanager

import numpy as np
import pytest

from harness import free_port, wait_until
from setup.stand_ins import on_hub
from setup.tiny_model import (
    CONFIG,
    SMOLLM3,
    SMOLLM3_PATTERN,
    TOOLS,
    WIDTH,
    convert,
    needs_converter,
    write_description,
    write_weights,
)

PATH_FILE = TOOLS / "llama-server-path"
SERVER = PATH_FILE.read_text().strip() if PATH_FILE.exists() else ""
pytestmark = [needs_converter, pytest.mark.skipif(not SERVER, reason="llama.cpp is not installed")]

KEY = "the-server's-key"
TEMPLATE = "{% for message in messages %}{{ message.content }}\n{% endfor %}"
# A byte-level tokenizer spells each unprintable byte as a letter from U+0100 up; a space is Ġ,
# and a line break Ċ.
BYTES = [*range(33, 127), *range(161, 173), *range(174, 324)]
TOKENS = ["<end>", "```sqlĊSELECTĠcount(*)ĠFROMĠpetsĊ```", "ab", *map(chr, BYTES)]
END, QUERY = 0, 1


def weights():
    """The layer adds nothing, so each token alone decides the next: the query, then the end."""
    embedding, output = np.zeros((2, len(TOKENS), WIDTH))
    embedding[:, 0] = output[QUERY, 0] = output[END, 1] = 10
    embedding[QUERY, :2] = 0, 10
    square, half, ones = np.zeros((WIDTH, WIDTH)), np.zeros((WIDTH // 2, WIDTH)), np.ones(WIDTH)
    layer = {
        "input_layernorm": ones,
        "post_attention_layernorm": ones,
        "self_attn.q_proj": square,
        "self_attn.k_proj": half,
        "self_attn.v_proj": half,
        "self_attn.o_proj": square,
        "mlp.gate_proj": square,
        "mlp.up_proj": square,
        "mlp.down_proj": square,
    }
    ends = {"model.embed_tokens": embedding, "model.norm": ones, "lm_head": output}
    return ends | {f"model.layers.0.{name}": tensor for name, tensor in layer.items()}


@pytest.fixture(scope="module")
def gguf(tmp_path_factory):
    folder = tmp_path_factory.mktemp("model")
    write_description(folder, CONFIG, {token: n for n, token in enumerate(TOKENS)}, TEMPLATE)
    write_weights(folder / "model.safetensors", weights())
    convert(folder, folder / "tiny.gguf").check_returncode()
    return folder / "tiny.gguf"


def is_healthy(port):
    direct = urllib.request.build_opener(urllib.request.ProxyHandler({}))
    try:
        return direct.open(f"http://127.0.0.1:{port}/health").status == 200
    except OSError:
        return False


@contextmanager
def serving(gguf, context):
    port = free_port()
    options = {"model": gguf, "host": "127.0.0.1", "port": port, "api-key": KEY}
    options |= {"ctx-size": context, "parallel": 1, "threads": 1, "poll": 0}
    flags = [str(part) for name, value in options.items() for part in (f"--{name}", value)]
    with subprocess.Popen([SERVER, *flags], env={}) as server:
        try:
            wait_until(lambda: is_healthy(port))
            yield {"ASKQ_LLM_URL": f"http://127.0.0.1:{port}/v1", "ASKQ_LLM_KEY": KEY}
        finally:
            server.kill()


@pytest.fixture(scope="module")
def server(gguf):
    with serving(gguf, 8192) as env:
        yield env


def ask(start_system, env):
    system = start_system(env=env)
    system.add_sqlite("zoo", "CREATE TABLE pets (name); INSERT INTO pets VALUES ('Rex'), ('Tom');")
    return system.run("ask", "--json", "--no-caption", "-d", "zoo", "How many pets?").json


def fault(run):
    assert run["error"]["kind"] == "provider_error"
    return run["trace"][-1]["fault"]


@pytest.mark.parametrize("provider", ["llamacpp", "openai"])
def test_a_question_is_answered_and_its_tokens_counted(start_system, server, provider):
    run = ask(start_system, {**server, "ASKQ_LLM_PROVIDER": provider, "ASKQ_LLM_MODEL": "tiny"})
    assert run["answer"]["rows"] == [[2]]
    assert run["usage"]["output_tokens"] == 2
    assert run["usage"]["input_tokens"] > 300


def test_a_reply_cut_by_the_token_limit_is_not_run(start_system, server):
    run = ask(start_system, {**server, "ASKQ_LLM_PROVIDER": "llamacpp", "ASKQ_LLM_MAX_TOKENS": 1})
    assert (run["state"], run["steps"]) == ("failed", [])
    assert "cut off" in run["error"]["message"]


def test_a_wrong_key_is_named(start_system, server):
    run = ask(start_system, {**server, "ASKQ_LLM_PROVIDER": "llamacpp", "ASKQ_LLM_KEY": "wrong"})
    assert fault(run) == "authentication"


def test_a_prompt_past_the_context_is_an_overflow(start_system, gguf):
    with serving(gguf, 256) as env:
        run = ask(start_system, {**env, "ASKQ_LLM_PROVIDER": "llamacpp"})
    assert fault(run) == "context_overflow"


def test_up_converts_quantises_and_serves_a_model_from_the_hub(machine, hub, tmp_path):
    vocabulary = {token: number for number, token in enumerate(TOKENS)}
    write_description(tmp_path, SMOLLM3, vocabulary, TEMPLATE, SMOLLM3_PATTERN)
    write_weights(tmp_path / "model.safetensors", weights())
    hub.files = {
        on_hub(f"maker/tiny/{file.name}"): file.read_bytes() for file in tmp_path.iterdir()
    }
    # pip finds the converter's packages installed already, and asks no index.
    packages = next(TOOLS.glob("converter/lib/*/site-packages"))
    env = {"PYTHONPATH": packages, "PIP_NO_INDEX": 1, "ASKQ_LLAMA_SERVER": SERVER}
    shown = machine.up("--model", "maker/tiny", env=env).stderr
    assert "Converting: tensor 12 of 12" in shown
    assert "Quantising to 4 bits: tensor 12 of 12" in shown
    folder = machine.home / "models/maker/tiny"
    assert TEMPLATE.encode() in (folder / "tiny.gguf").read_bytes()
    assert not [*folder.glob("*.safetensors"), *folder.glob("?-bit*"), *folder.glob("converter")]
    machine.add_sqlite("zoo", "CREATE TABLE pets (name); INSERT INTO pets VALUES ('Rex');")
    assert machine.json("ask", "--no-caption", "-d", "zoo", "How many?")["answer"]["rows"] == [[1]]
