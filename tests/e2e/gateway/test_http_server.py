"""The server under the routes: its limits, its port, and how it starts and stops."""

import contextlib
import itertools
import os
import resource
import signal
import socket
import threading
from pathlib import Path

import pytest
from gateway_api import SHOP, Api, read_response

from harness import wait_until

QUESTION = {"db": "shop", "question": "How many?", "caption": False}
_numbers = itertools.count()


@pytest.fixture(scope="module", autouse=True)
def shop(system):
    system.add_sqlite("shop", SHOP)


def start_gateway(system, *flags, http=("--http", "127.0.0.1:0"), **popen_options):
    url_file = system.folder / f"gateway-{next(_numbers)}.url"
    env = {"ASKQ_GATEWAY_KEY": system.key("gateway"), "ASKQ_READY_ROLES": "planner,executor"}
    arguments = [*http, "--url-file", url_file, *flags]
    process = system.spawn("askq-gateway", *arguments, env=env, **popen_options)
    wait_until(url_file.exists)
    return process, Api(url_file.read_text().strip(), system.owner_key)


@pytest.fixture(scope="module")
def strict(system):
    flags = ["--http-body-kb", 4, "--http-idle", 1, "--http-waiting", 2]
    return start_gateway(system, *flags, "--public-url", "https://askq.example.com/")[1]


def test_500_requests_wait_at_once_without_a_thread_each(system, model):
    def start_with_few_files():
        resource.setrlimit(resource.RLIMIT_NOFILE, (256, 2048))

    process, api = start_gateway(system, preexec_fn=start_with_few_files)
    release = threading.Event()
    model.script("SELECT 42", hold=release)
    waiting = [api.start_post("/ask", QUESTION) for _ in range(500)]
    wait_until(lambda: model.in_flight == 500)
    assert len(list(Path(f"/proc/{process.pid}/task").iterdir())) < 5
    release.set()
    runs = [read_response(connection).json for connection in waiting]
    assert [run["answer"]["rows"] for run in runs] == [[[42]]] * 500
    assert len({run["id"] for run in runs}) == 500


def test_a_body_past_the_limit_is_refused(strict):
    assert strict.ask(sql="SELECT 1" + " " * 4000).ok()["state"] == "success"
    whole = strict.post("/ask", b" " * 8_000_000)
    assert whole.refusal == (413, "invalid_request")
    assert "4 KiB" in whole.message
    assert strict.post("/ask", iter([b" " * 3000] * 10)).status == 413
    declared = strict.start_post("/ask", {}, {"Content-Length": 10**12})
    assert read_response(declared).status == 413


def test_a_silent_connection_is_closed_and_a_waiting_one_is_not(strict, model):
    release = threading.Event()
    model.script("SELECT 42", hold=release)
    waiting = strict.start_post("/ask", QUESTION)
    wait_until(lambda: model.requests)
    with socket.create_connection(strict.address, timeout=60) as silent:
        silent.sendall(b"GET /healthz HTT")
        with contextlib.suppress(ConnectionResetError):
            assert silent.recv(100) == b""
    release.set()
    assert read_response(waiting).json["state"] == "success"


def test_past_the_waiting_limit_is_overloaded_until_a_client_leaves(strict, model):
    release = threading.Event()
    model.script("SELECT 42", hold=release)
    staying, leaving = (strict.start_post("/ask", QUESTION) for _ in range(2))
    wait_until(lambda: len(model.requests) == 2)
    refused = strict.ask(sql="SELECT 1")
    assert (refused.refusal, refused.headers["Retry-After"]) == ((503, "overloaded"), "1")
    assert strict.using(None).get("/readyz").status == 200
    leaving.close()
    wait_until(lambda: strict.get("/me").status == 200)
    release.set()
    assert read_response(staying).status == 200
    # The run of the client that left goes on.
    for run in strict.get("/runs?limit=2").json["runs"]:
        assert list(strict.events(run["id"]))[-1][1]["state"] == "success"


def test_links_start_with_the_public_url(strict):
    link = strict.ask(sql="SELECT 1").ok()["answer"]["csv_url"]
    assert link.startswith("https://askq.example.com/exports/csv/")


def test_an_unchanged_file_is_not_sent_again(strict):
    page = strict.get("/")
    assert "script-src 'self'" in page.headers["Content-Security-Policy"]
    with strict.exchange("GET", "/", headers={"If-None-Match": page.headers["ETag"]}) as again:
        assert (again.status, again.read()) == (304, b"")


def test_stopping_answers_whoever_still_waits(system, model):
    process, api = start_gateway(system, "--http-drain", 0.2)
    model.script("SELECT 42", hold=threading.Event())
    waiting = api.start_post("/ask", QUESTION)
    wait_until(lambda: model.requests)
    events = api.events("last")
    next(events)
    process.terminate()
    assert read_response(waiting).refusal == (503, "overloaded")
    assert list(events)[-1][0] == "error"
    assert process.wait(30) == 0
    system.run("cancel", "last")


def test_a_busy_default_port_gives_way_to_a_free_one(system):
    gateways = [start_gateway(system, http=()) for _ in range(2)]
    assert len({api.address for _, api in gateways}) == 2
    for process, api in gateways:
        assert (api.address[0], api.get("/healthz").status) == ("127.0.0.1", 200)
        process.terminate()


@pytest.mark.parametrize(
    ("address", "status"),
    [("7480", 2), ("127.0.0.1:99999", 2), ("127.0.0.1:web", 2), ("off", 1), ("busy", 1)],
)
def test_an_address_that_cannot_be_used_is_named(system, strict, address, status):
    address = address.replace("busy", "{}:{}".format(*strict.address))
    env = {"ASKQ_GATEWAY_KEY": "any"}
    result = system.run("--http", address, program="askq-gateway", env=env)
    assert result.status == status
    assert address in result.stderr


def test_readiness_fails_without_a_role_the_broker_or_redis(system):
    short_of_a_role = start_gateway(system, "--ready-roles", "executor,sandbox")[1]
    wait_until(lambda: "no sandbox" in short_of_a_role.get("/readyz").message)

    api = start_gateway(system)[1]
    status = system.status()
    for part in ("broker", "redis"):
        wait_until(lambda: api.get("/readyz").status == 200)
        os.kill(status[part]["pid"], signal.SIGSTOP)
        try:
            wait_until(lambda: api.get("/readyz").status == 503, what=f"{part} to be missed")
            assert api.get("/healthz").status == 200
        finally:
            os.kill(status[part]["pid"], signal.SIGCONT)
    wait_until(lambda: api.get("/readyz").status == 200)


def test_a_waiting_request_outlives_the_broker(system, model):
    api = start_gateway(system)[1]
    release = threading.Event()
    model.script("SELECT 42", hold=release)
    waiting = api.start_post("/ask", {**QUESTION, "question": "Across a restart?"})
    wait_until(lambda: model.requests)
    os.kill(system.status()["broker"]["pid"], signal.SIGKILL)
    release.set()
    assert read_response(waiting).json["answer"]["rows"] == [[42]]
    questions = [run["question"] for run in api.get("/runs?limit=5").json["runs"]]
    assert questions.count("Across a restart?") == 1
