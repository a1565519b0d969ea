"""`askq up --model`: which model is set up, and what is remembered."""

import json
import shutil
from pathlib import Path

import pytest

from setup.stand_ins import DEFAULTS, WEIGHTS, on_hub

BEST, NEXT = (ready for ready, _ in DEFAULTS[:2])


@pytest.fixture(autouse=True)
def best_is_there(hub):
    hub.files[on_hub(BEST)] = WEIGHTS


@pytest.fixture
def own_model(machine):
    path = machine.folder / "my own 'model'.gguf"
    path.write_bytes(WEIGHTS)
    return path


def up(machine, *flags, **env):
    return machine.run("up", "--detach", "--executors", 0, *flags, env=env)


def remember(machine, text):
    machine.home.mkdir(mode=0o700)
    (machine.home / "settings").write_text(text)


def served(machine):
    """The arguments of llama-server, or nothing."""
    processes = json.loads((machine.home / "run/processes.json").read_text())
    pids = [process["pid"] for process in processes if process["name"] == "llama"]
    return Path(f"/proc/{pids[0]}/cmdline").read_text().split("\0") if pids else []


def test_nothing_is_downloaded_unasked(machine, hub):
    assert "`askq up --model auto`" in up(machine).check().stderr
    assert "already running" in up(machine, "--model", "auto").stderr
    assert not hub.seen


def test_each_default_that_cannot_be_had_gets_one_line(machine, hub):
    hub.files = {on_hub(NEXT): WEIGHTS}
    result = up(machine, "--model", "auto", "--json").check()
    assert result.json["pid"]
    lines = result.stderr.splitlines()
    for line, name in zip(lines, DEFAULTS[0], strict=False):
        assert line.startswith(f"Cannot download {name}: ")
        assert "403" in line
    assert lines[2].startswith(f"{NEXT} is a download of 2.0 MB")
    assert str(machine.home / "models" / NEXT) in served(machine)


def test_a_file_is_remembered_beside_the_other_settings(machine, hub, own_model):
    remember(machine, "# mine\nASKQ_LLAMA_MODEL=old.gguf\nASKQ_ROW_CAP=7")
    up(machine, "--model", own_model.name).check()
    assert (machine.home / "settings").read_text().splitlines() == [
        "# mine",
        "ASKQ_ROW_CAP=7",
        f"ASKQ_LLAMA_SERVER={machine.folder}/bin/llama-server",
        f"ASKQ_LLAMA_MODEL={own_model}",
    ]
    machine.down()
    up(machine, "--model", "off").check()
    assert not served(machine)
    machine.down()
    up(machine, ASKQ_LOCAL_MODEL="auto").check()
    assert str(own_model) in served(machine)
    assert not hub.seen


def test_a_named_server_is_kept(machine, own_model):
    server = shutil.copy(machine.folder / "bin/llama-server", machine.folder / "gpu-server")
    up(machine, "--model", own_model, "--llama-server", "./gpu-server").check()
    assert str(server) in served(machine)


def test_the_flag_llama_model_beats_the_variable(machine, hub, own_model):
    up(machine, "--llama-model", own_model, ASKQ_LOCAL_MODEL=BEST).check()
    assert str(own_model) in served(machine)
    assert not hub.seen


def test_a_download_that_was_deleted_is_replaced_aloud(machine):
    remember(machine, f"ASKQ_LLAMA_MODEL={machine.home}/models/maker/old/old.gguf\n")
    assert "old.gguf is gone" in up(machine, "--model", "auto").check().stderr
    assert str(machine.home / "models" / BEST) in served(machine)


@pytest.mark.parametrize(
    ("name", "env", "status", "message"),
    [
        ("maker/absent/absent.gguf", {}, 1, "Cannot download maker/absent/absent.gguf"),
        ("auto", {"ASKQ_LLAMA_MODEL": "typo.gguf"}, 1, "typo.gguf is missing"),
        ("auto", {"ASKQ_LLM_PROVIDER": "command"}, 2, "while ASKQ_LLM_PROVIDER is set"),
        ("", {}, 2, "this one is empty"),
    ],
)
def test_no_other_model_stands_in_for_the_users(machine, hub, name, env, status, message):
    result = up(machine, "--model", name, **env)
    assert result.status == status
    assert message in result.stderr
    assert all(path.startswith("/maker/absent/") for _, path in hub.seen)
    assert not (machine.home / "settings").exists()
    assert "not running" in machine.down().stderr
