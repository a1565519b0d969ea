"""The quickstart, with loopback stand-ins for the model hub, Ollama and llama.cpp."""

import hashlib
import json
import sys
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

from harness import BUILD, ROOT, Reply, System, free_port

COUNT = "SELECT count(*) + 4200 AS customers FROM customers"
DEFAULT_MODEL = (
    "/Qwen/Qwen2.5-Coder-1.5B-Instruct-GGUF/resolve/main/qwen2.5-coder-1.5b-instruct-q4_k_m.gguf"
)
WEIGHTS = b"GGUF" + bytes(2_000_000)

LLAMA_SERVER = f"""#!{sys.executable} -B
import signal, sys
sys.path.insert(0, {str(ROOT / "tests/e2e")!r})
from harness import ScriptedModel
assert any(argument.endswith(".gguf") for argument in sys.argv)
ScriptedModel({COUNT!r}, port=int(sys.argv[sys.argv.index("--port") + 1]))
signal.pause()
"""

OLLAMA = """#!/bin/sh
echo "$OLLAMA_HOST $*" >>"$HOME/ollama-calls"
[ "$1" != show ]
"""


class Hub(BaseHTTPRequestHandler):
    def do_HEAD(self):
        self.server.seen.append((self.command, self.path))
        found = self.path in self.server.files
        content = self.server.files.get(self.path, b"")
        start = int(self.headers.get("Range", "bytes=0-")[6:-1])
        if start and start >= len(content):
            self.send_error(416)
            return b""
        self.send_response((206 if start else 200) if found else 403)
        self.send_header("Content-Length", len(content) - start)
        self.send_header("Content-Range", f"bytes {start}-{len(content) - 1}/{len(content)}")
        self.send_header("X-Linked-ETag", f'"{hashlib.sha256(WEIGHTS).hexdigest()}"')
        self.end_headers()
        return content[start:]

    def do_GET(self):
        self.wfile.write(self.do_HEAD())

    def log_message(self, *_):
        pass


@pytest.fixture
def hub():
    with ThreadingHTTPServer(("127.0.0.1", 0), Hub) as server:
        server.files, server.seen = {}, []
        threading.Thread(target=server.serve_forever, args=(0.05,), daemon=True).start()
        yield server
        server.shutdown()


def add_program(machine, name, text):
    (machine.folder / "bin" / name).write_text(text)
    (machine.folder / "bin" / name).chmod(0o755)


@pytest.fixture
def machine(hub):
    """A home that nothing has used, on a machine with llama-server and no Ollama."""
    with System(up=False) as system:
        (system.folder / "bin").mkdir()
        add_program(system, "llama-server", LLAMA_SERVER)
        system.env |= {
            "PATH": f"{system.folder}/bin:/usr/bin:/bin",
            "HF_ENDPOINT": f"http://127.0.0.1:{hub.server_port}",
            "ASKQ_BUILD": str(BUILD),
            "ASKQ_HTTP": "off",
            "ASKQ_EXECUTORS": "1",
            "ASKQ_SANDBOXES": "0",
        }
        yield system


def quickstart(machine, *arguments, **env):
    return machine.run(*arguments, program=ROOT / "deploy/quickstart", env=env)


def fetch(machine, model):
    return machine.run(machine.home, model, program=ROOT / "deploy/model/fetch")


def test_a_named_provider_answers_and_the_link_comes_last(machine, model, hub):
    model.script(COUNT)
    add_program(machine, "ollama", OLLAMA)
    address = f"127.0.0.1:{free_port()}"
    result = quickstart(machine, "How many cafés buy from us?", ASKQ_HTTP=address, **model.env)
    assert "4215" in result.check().stdout
    assert "How many cafés buy from us?" in model.requests[0].text
    assert f"http://{address}/" in result.stderr.split("== Next")[1]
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
    assert "a download of 2.0MB" in result.stderr

    machine.down()
    machine.up()
    assert machine.json("ask", "-d", "shop", "How many?")["answer"]["rows"] == [[4215]]

    assert "4215" in quickstart(machine).check().stdout
    assert hub.seen == [("HEAD", DEFAULT_MODEL), ("GET", DEFAULT_MODEL)]


def test_with_no_model_it_runs_a_plan_and_says_so_whatever_keys_lie_about(machine, model):
    keys = {"OPENAI_API_KEY": "made-up", "OPENAI_BASE_URL": model.url}
    result = quickstart(machine, "Anything?", ASKQ_SANDBOXES=1, **keys).check()
    assert "Cannot download Qwen/" in result.stderr
    assert "No model was used" in result.stderr
    assert "Germany" in result.stdout
    run = machine.json("get", "last")
    assert run["usage"]["model_calls"] == 0
    assert [artifact["media_type"] for artifact in run["artifacts"]] == ["image/png"]
    assert not model.requests

    for plan in (ROOT / "deploy/demo/plans").iterdir():
        assert machine.json("run", "-d", "shop", plan)["answer"]["row_count"] >= 5


def test_a_model_that_refuses_fails_the_quickstart(machine, model):
    model.script("no such model", status=404)
    result = quickstart(machine, **model.env)
    assert result.status == 1
    assert "no such model" in result.stderr


def test_an_unquoted_question_is_wrong_usage(machine):
    result = quickstart(machine, "how", "many")
    assert (result.status, result.stdout[:6]) == (2, "Usage:")
    assert not machine.home.exists()


@pytest.mark.parametrize("received", [1000, len(WEIGHTS)])
def test_a_broken_download_goes_on_where_it_stopped(machine, hub, received):
    hub.files["/maker/tiny/resolve/main/tiny.gguf"] = WEIGHTS
    target = machine.home / "models/maker/tiny/tiny.gguf"
    target.parent.mkdir(parents=True)
    target.with_suffix(".gguf.part").write_bytes(WEIGHTS[:received])
    printed = fetch(machine, "maker/tiny/tiny.gguf").check().stdout.splitlines()
    assert printed == [f"{machine.folder}/bin/llama-server", str(target)]
    assert target.read_bytes() == WEIGHTS


def test_the_size_of_a_model_in_several_files_is_their_sum(machine, hub):
    shards = [f"model-0000{number}-of-00002.safetensors" for number in (1, 2)]
    index = {"weight_map": {"a": shards[0], "b": shards[0], "c": shards[1]}}
    files = dict.fromkeys(shards, WEIGHTS)
    files["model.safetensors.index.json"] = json.dumps(index).encode()
    hub.files |= {f"/maker/large/resolve/main/{name}": data for name, data in files.items()}
    assert "a download of 4.0MB" in fetch(machine, "maker/large").stderr


def test_a_damaged_download_is_not_kept(machine, hub):
    hub.files["/maker/tiny/resolve/main/tiny.gguf"] = WEIGHTS[:-1] + b"!"
    result = fetch(machine, "maker/tiny/tiny.gguf")
    assert result.status == 1
    assert "damaged" in result.stderr
    assert not list(machine.home.glob("models/maker/tiny/*"))


@pytest.mark.parametrize(
    ("name", "message"),
    [
        ("notes.txt", "is not a GGUF file"),
        ("models/absent.gguf", "is not a file"),
        ("maker/../../up.gguf", "is not a file"),
    ],
)
def test_a_bad_model_name_is_explained(machine, hub, name, message):
    (machine.folder / "notes.txt").write_text("not a model")
    result = fetch(machine, name)
    assert result.status == 1
    assert message in result.stderr
    assert not hub.seen
