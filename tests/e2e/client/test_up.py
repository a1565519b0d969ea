"""The local system: starting, supervising and stopping it."""

import json
import os
import shutil
import signal
import socket
import subprocess
import sys
import threading
from pathlib import Path

import pytest
from client_support import BY_REGION, SHOP, pids, rows

from harness import BIN, wait_until

FAKE_LLAMA_SERVER = """#!{python}
import json, os, sys, time
sys.path.insert(0, {tests!r})
from harness import ScriptedModel
def answer(request):
    is_private = request.headers["Authorization"] == "Bearer " + os.environ["LLAMA_API_KEY"]
    return f"SELECT {{int(is_private)}}, '{{sys.argv[sys.argv.index('--model') + 1]}}'"
ScriptedModel(answer, port=int(sys.argv[sys.argv.index("--port") + 1]))
time.sleep(600)
"""


def is_running(pid):
    try:
        return "State:\tZ" not in Path(f"/proc/{pid}/status").read_text()
    except OSError:
        return False


def environment(pid):
    entries = Path(f"/proc/{pid}/environ").read_text().split("\0")
    return dict(entry.split("=", 1) for entry in entries if entry)


def test_down_stops_everything_and_up_has_the_data_again(start_system):
    system = start_system(up=False, http=True, executors=2)
    deep = system.folder / ("a long, deep name " * 10) / ("x" * 200)
    system.env["ASKQ_HOME"], system.home = str(deep), deep
    assert system.up().stdout.split()[-1] == f"{system.url}/#key={system.owner_key}"
    system.add_sqlite("shop", SHOP)
    run = system.json("sql", "-d", "shop", BY_REGION)
    children = pids(system)
    assert set(children) == {"redis", "broker", "executor-1", "executor-2", "planner-1", "gateway"}
    for private in ("run", "logs", "redis", "owner.key", "gateway.key", "fernet.key"):
        assert (deep / private).stat().st_mode & 0o077 == 0

    assert "already running" in system.run("up", "--detach").check().stdout
    assert system.run("up").status == 1
    assert system.run("up", "--detach", "--executors", 3).status == 1
    system.down()
    assert not any(map(is_running, children.values()))
    assert system.run("status").status == 4
    system.up("--row-cap", 1)
    assert system.json("get", "last") == run
    assert len(rows(system, "sql", "-d", "shop", BY_REGION)) == 1


def test_a_waiting_question_outlives_every_part(start_system, model):
    release = threading.Event()
    model.script(BY_REGION, hold=release)
    system = start_system(env=model.env)
    system.add_sqlite("shop", SHOP)
    ask = ("ask", "-d", "shop", "Totals?", "--json", "--no-caption")
    asking = system.spawn("askq", *ask, stdout=subprocess.PIPE)
    wait_until(lambda: model.requests)
    before = pids(system)
    for pid in before.values():
        os.kill(pid, signal.SIGKILL)
    release.set()
    printed, _ = asking.communicate(timeout=90)
    assert json.loads(printed)["answer"]["rows"] == [["north", 12], ["south", 7]]
    assert not set(pids(system).values()) & set(before.values())
    assert len(system.json("runs")["runs"]) == 1


@pytest.mark.parametrize(("how", "status"), [(signal.SIGINT, 0), (signal.SIGKILL, -9)])
def test_children_end_with_a_foreground_up(start_system, how, status):
    system = start_system(up=False)
    up = system.spawn("askq", "up", "--planners", 0, "--sandboxes", 0, "--http", "off")
    wait_until(lambda: "askq is ready" in system.logs())
    children = pids(system).values()
    up.send_signal(how)
    assert up.wait(60) == status
    wait_until(lambda: not any(map(is_running, children)))


def test_each_child_gets_only_its_own_secrets(start_system):
    env = {
        "ASKQ_LLM_PROVIDER": "groq",
        "ASKQ_LLM_URL": "http://127.0.0.1:9/v1",
        "GROQ_API_KEY": "secret-of-the-planner",
        "OPENAI_API_KEY": "secret-of-nobody",
        "PGPASSWORD": "secret-of-nobody",
    }
    system = start_system(env=env, http=True)
    children = pids(system)
    del children["redis"]  # it overwrites its environment with its title
    secrets = {
        name: {variable for variable in environment(pid) if "KEY" in variable or "PG" in variable}
        for name, pid in children.items()
    }
    assert secrets == {
        "broker": {"ASKQ_OWNER_KEY_FILE", "ASKQ_GATEWAY_KEY_FILE"},
        "executor-1": {"ASKQ_FERNET_KEYS_FILE"},
        "planner-1": {"GROQ_API_KEY"},
        "gateway": {"ASKQ_GATEWAY_KEY_FILE"},
    }


def test_a_flag_beats_a_variable_which_beats_the_file(start_system):
    system = start_system(up=False, planners=0, executors=0)
    system.home.mkdir()
    (system.home / "settings").write_text("ASKQ_ROW_CAP=1\nASKQ_TIMEOUT=1\nASKQ_REPAIRS=0\n")
    system.up("--timeout", 3, env={"ASKQ_ROW_CAP": "2", "ASKQ_TIMEOUT": "2"})
    given = environment(pids(system)["broker"])
    assert [given[f"ASKQ_{name}"] for name in ("REPAIRS", "ROW_CAP", "TIMEOUT")] == ["0", "2", "3"]


def test_a_part_that_cannot_work_here_is_reported_and_the_rest_goes_on(start_system):
    system = start_system(up=False)
    programs = system.folder / "bin"
    programs.mkdir()
    shutil.copy(BIN / "askq", programs)
    for name in ("askq-broker", "askq-executor"):
        (programs / name).symlink_to(BIN / name)
    (programs / "askq-sandbox").write_text("#!/bin/sh\necho this kernel has no jail\nexit 78\n")
    (programs / "askq-sandbox").chmod(0o755)
    started = system.run("up", "--detach", "--http", "off", program=programs / "askq").check()
    assert "this kernel has no jail" in started.stderr
    assert "askq-planner is not installed" in started.stderr
    system.add_sqlite("shop", SHOP)
    assert rows(system, "sql", "-d", "shop", "SELECT 1") == [[1]]
    doctor = system.run("doctor")
    assert doctor.status == 1
    assert "this kernel has no jail" in doctor.stdout
    assert system.logs("sandbox-1").count("no jail") == 1


def test_up_fails_with_the_cause_and_leaves_nothing_running(start_system):
    system = start_system(up=False)
    flags = ("up", "--detach", "--planners", 0, "--executors", 0, "--sandboxes", 0)
    with socket.create_server(("127.0.0.1", 0)) as taken:
        port = taken.getsockname()[1]
        busy = system.run(*flags, "--http", f"127.0.0.1:{port}")
    assert busy.status == 1
    assert str(port) in busy.stderr
    no_redis = system.run(*flags, "--http", "off", env={"PATH": system.folder})
    assert no_redis.status == 1
    assert "redis-server is not installed" in no_redis.stderr
    assert "not running" in system.down().stderr


def test_an_outside_redis_is_used_and_doctor_warns_of_its_settings(start_system):
    system = start_system(up=False, planners=0)
    path = system.folder / "outside.sock"
    options = ("--port", 0, "--unixsocket", path, "--save", "", "--maxmemory-policy", "allkeys-lru")
    redis = system.spawn(shutil.which("redis-server"), *options)
    system.up(env={"ASKQ_REDIS_URL": f"unix://{path}"})
    assert "redis" not in pids(system)
    fixes = " ".join(check["fix"] or "" for check in system.json("doctor")["checks"])
    assert "appendonly yes" in fixes
    assert "maxmemory-policy noeviction" in fixes
    assert "outside" in system.run("backup", "never.tar.gz").stderr

    redis.kill()
    wait_until(lambda: system.run("status").status != 0)
    refused = system.json("sql", "-d", "shop", "SELECT 1")["error"]
    assert refused["kind"] == "overloaded"
    assert "Redis" in refused["message"]


def test_a_local_model_is_served_and_supervised(start_system):
    system = start_system(up=False)
    server = system.folder / "llama-server"
    tests = str(Path(__file__).parents[1])
    server.write_text(FAKE_LLAMA_SERVER.format(python=sys.executable, tests=tests))
    server.chmod(0o755)
    system.up("--llama-server", server, "--llama-model", "tiny.gguf")
    system.add_sqlite("shop", SHOP)
    given = environment(pids(system)["llama"])
    assert (given["LLAMA_ARG_REASONING"], given["LLAMA_ARG_CACHE_RAM"]) == ("off", "1024")
    os.kill(pids(system)["llama"], signal.SIGKILL)
    ask = ("ask", "-d", "shop", "Private?", "--no-caption")
    answer = wait_until(lambda: system.json(*ask)["answer"])
    assert answer["rows"] == [[1, "tiny.gguf"]]
