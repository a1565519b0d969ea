"""The quickstart, with loopback stand-ins for the model hub, Ollama and llama.cpp."""

import pytest

from harness import ROOT, Reply, free_port
from setup.stand_ins import COUNT, DEFAULTS, WEIGHTS, add_program, on_hub

DEFAULT_MODEL = on_hub(DEFAULTS[0][0])
OLLAMA = """#!/bin/sh
echo "$OLLAMA_HOST $*" >>"$HOME/ollama-calls"
[ "$1" != show ]
"""


def quickstart(machine, *arguments, **env):
    return machine.run(*arguments, program=ROOT / "deploy/quickstart", env=env)


def test_a_named_provider_answers_after_the_link_is_shown(machine, model, hub):
    model.script(COUNT)
    add_program(machine, "ollama", OLLAMA)
    address = f"127.0.0.1:{free_port()}"
    result = quickstart(machine, "How many cafés buy from us?", ASKQ_HTTP=address, **model.env)
    assert "4215" in result.check().stdout
    assert "How many cafés buy from us?" in model.requests[0].text
    assert f"http://{address}/" in result.stderr.split("== How many cafés")[0]
    assert not hub.seen
    assert not (machine.folder / "ollama-calls").exists()


def test_a_provider_in_a_settings_file_from_windows_counts_as_named(machine, model, hub):
    model.script(COUNT)
    machine.home.mkdir(mode=0o700)
    lines = "".join(f'{name}="{value}"\r\n\r\n' for name, value in model.env.items())
    (machine.home / "settings").write_bytes(lines.encode("utf-8-sig"))
    assert "Using the provider openai," in quickstart(machine).check().stderr
    assert not hub.seen


def test_ollama_is_used_when_installed(machine, model, hub):
    model.script(Reply(body={"message": {"role": "assistant", "content": COUNT}, "done": True}))
    add_program(machine, "ollama", OLLAMA)
    result = quickstart(machine, ASKQ_LLM_URL=model.url, OLLAMA_HOST="127.0.0.1:1").check()
    assert "4215" in result.stdout
    assert "a download of 4.7 GB" in result.stderr
    calls = (machine.folder / "ollama-calls").read_text()
    assert f"http://127.0.0.1:{model.port} pull qwen2.5-coder:7b" in calls
    chat = next(request for request in model.requests if request.path == "/api/chat")
    assert chat.body["model"] == "qwen2.5-coder:7b"
    assert "ASKQ_LLM_PROVIDER=ollama" in (machine.home / "settings").read_text()
    assert not hub.seen


def test_the_local_model_is_downloaded_once_and_remembered(machine, hub):
    hub.files[DEFAULT_MODEL] = WEIGHTS
    result = quickstart(machine).check()
    assert "4215" in result.stdout
    assert "a download of 2.0 MB" in result.stderr

    machine.down()
    machine.up()
    assert machine.json("ask", "-d", "shop", "How many?")["answer"]["rows"] == [[4215]]

    assert "4215" in quickstart(machine).check().stdout
    assert hub.seen == [("HEAD", DEFAULT_MODEL), ("GET", DEFAULT_MODEL)]


def test_with_no_model_it_runs_a_plan_and_says_so_whatever_keys_lie_about(machine, model):
    keys = {"OPENAI_API_KEY": "made-up", "OPENAI_BASE_URL": model.url}
    result = quickstart(machine, "Anything?", ASKQ_SANDBOXES=1, **keys).check()
    assert "None of the default models can be had" in result.stderr
    assert "No model was used" in result.stderr
    assert "Germany" in result.stdout
    run = machine.json("get", "last")
    assert run["usage"]["model_calls"] == 0
    assert [artifact["media_type"] for artifact in run["artifacts"]] == ["image/png"]
    assert not model.requests

    for plan in (ROOT / "deploy/demo/plans").iterdir():
        assert machine.json("run", "-d", "shop", plan)["answer"]["row_count"] >= 5


def test_the_answer_is_the_last_thing_shown(machine, hub):
    hub.files[DEFAULT_MODEL] = WEIGHTS
    shown = machine.run("-c", '"$0" 2>&1', ROOT / "deploy/quickstart", program="/bin/bash").check()
    assert "4215" in shown.stdout.split("\n== ")[-1]


@pytest.mark.parametrize("name", ["maker/absent/absent.gguf", "off"])
def test_a_named_model_is_not_replaced_by_a_default(machine, hub, name):
    hub.files[DEFAULT_MODEL] = WEIGHTS
    result = quickstart(machine, ASKQ_LOCAL_MODEL=name, ASKQ_SANDBOXES=1).check()
    assert "No model was used" in result.stderr
    assert all(path.startswith("/maker/absent/") for _, path in hub.seen)


def test_a_model_that_refuses_fails_the_quickstart(machine, model):
    model.script("no such model", status=404)
    result = quickstart(machine, **model.env)
    assert result.status == 1
    assert "no such model" in result.stderr


def test_an_unquoted_question_is_wrong_usage(machine):
    result = quickstart(machine, "how", "many")
    assert (result.status, result.stdout[:6]) == (2, "Usage:")
    assert not machine.home.exists()
