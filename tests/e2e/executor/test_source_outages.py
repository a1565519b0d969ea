"""A database that restarts, is full, is paused or stays away."""

import json
import socket
import socketserver
import threading
from contextlib import closing, suppress
from urllib.request import Request, urlopen

import pytest

import harness
from executor.querying import rows, rows_of, run_all, run_one, tables
from harness import wait_until

SETUP = "CREATE TABLE t AS SELECT 1 AS n, 2 AS secret"
PATIENCE_S = 600


@pytest.fixture(scope="module")
def system_options():
    return {"executors": 2, "http": True, "env": {"ASKQ_SOURCE_PATIENCE": PATIENCE_S}}


@pytest.fixture(scope="module")
def server():
    with harness.Postgres() as own:
        yield own


def submit(system, db, count=1, **request):
    runs = system.batch([{"db": db, "caption": False, **request}] * count, "--detach")
    return [run["id"] for run in runs]


def reasons(system, role):
    return [each["reason"] for each in system.status()["queues"][role]["waiting"]]


def fetch(system, path, method="GET"):
    headers = {"Authorization": f"Bearer {system.owner_key}"}
    with urlopen(Request(system.url + path, method=method, headers=headers)) as response:
        return response.read().decode()


def test_runs_wait_out_a_restart_and_the_source_can_be_changed_meanwhile(system, server, model):
    system.add("shop", server.url(server.create_database(SETUP)))
    model.script("SELECT n FROM t")
    server.stop()
    try:
        waiting = submit(system, "shop", 20, sql="SELECT n FROM t")
        wait_until(lambda: reasons(system, "executor") == ["source_unavailable"])
        waiting += submit(system, "shop", question="What is n?")
        wait_until(lambda: reasons(system, "planner") == ["source_unavailable"])
        assert "askq_sources_unavailable 1" in fetch(system, "/metrics")
        assert system.json("db", "show", "shop")["state"] == "unavailable"

        [hidden] = submit(system, "shop", sql="SELECT secret FROM t")
        assert system.run("db", "set", "shop", "--timezone", "Nowhere/Land").status != 0
        changed = system.json("db", "set", "shop", "--deny", "t.secret")
        assert [each["kind"] for each in changed["warnings"]] == ["source_unavailable"]
        assert not tables(system, "shop")
        assert not model.requests
        assert "cannot connect to PostgreSQL" in system.run("doctor").stdout
        model.requests.clear()  # the doctor's
    finally:
        server.start()
    assert [rows_of(system.json("wait", run)) for run in waiting[::10]] == [[[1]]] * 3
    assert "hidden" in system.json("wait", hidden)["error"]["message"]
    assert list(tables(system, "shop")["t"]["columns"]) == ["n"]
    assert len(model.requests) == 1
    assert "askq_sources_unavailable 0" in fetch(system, "/metrics")


def test_a_connection_limit_fails_no_run_and_no_change(system, server):
    database = server.create_database(
        f"{SETUP}; CREATE ROLE few LOGIN CONNECTION LIMIT 2; GRANT SELECT ON t TO few"
    )
    system.add("few", server.url(database, "few"))
    runs = run_all(system, "few", ["SELECT count(*) FROM t, generate_series(1, 20000)"] * 60)
    assert [rows_of(run) for run in runs] == [[[20000]]] * 60
    assert system.json("db", "set", "few", "--deny", "t.secret")["warnings"] == []


def test_a_cap_leaves_no_idle_connection(system, server):
    database = server.create_database(SETUP)
    system.add("capped", server.url(database), "--max-concurrent", 2)
    run_all(system, "capped", ["SELECT n FROM t"] * 12)
    connected = "SELECT FROM pg_stat_activity WHERE datname = %s"
    wait_until(lambda: not server.query("postgres", connected, [database]), timeout=10)


def test_a_conflict_is_tried_again_and_a_query_that_is_always_ended_is_not(system, server):
    database = server.create_database("""
        CREATE FUNCTION conflict() RETURNS int STABLE LANGUAGE plpgsql AS $$ BEGIN
          IF NOT EXISTS (SELECT FROM calm) THEN RAISE serialization_failure; END IF;
          RETURN 1; END $$;
        CREATE TABLE calm ();
        CREATE VIEW fatal AS SELECT n FROM generate_series(1, 1) n
          WHERE CASE WHEN current_setting('application_name') LIKE 'askq _%'
            THEN pg_terminate_backend(pg_backend_pid()) END""")
    system.add("standby", server.url(database))
    [run] = submit(system, "standby", sql="SELECT conflict()")
    wait_until(lambda: server.log().count("ERROR:  serialization_failure") > 2)
    server.psql(database, "INSERT INTO calm DEFAULT VALUES")
    assert rows_of(system.json("wait", run)) == [[1]]
    assert run_one(system, "standby", "SELECT * FROM fatal")["error"]["kind"] == "execution_failed"


def test_rows_sent_before_a_lost_connection_are_not_counted_twice(system, server):
    database = server.create_database("""
        CREATE TABLE calm ();
        CREATE FUNCTION stalls_once() RETURNS int STABLE LANGUAGE plpgsql AS $$ BEGIN
          IF NOT EXISTS (SELECT FROM calm) THEN PERFORM pg_sleep(600); END IF;
          RETURN 0; END $$""")
    system.add("cut", server.url(database))
    padded = "SELECT n, repeat('x', 1000) FROM generate_series(1, 6000) n"
    [run] = submit(system, "cut", sql=f"{padded} UNION ALL SELECT stalls_once(), ''", timeout=120)
    asleep = "FROM pg_stat_activity WHERE wait_event = 'PgSleep'"
    wait_until(lambda: server.query(database, f"SELECT pid {asleep}"))
    server.psql(
        database, f"INSERT INTO calm DEFAULT VALUES; SELECT pg_terminate_backend(pid) {asleep}"
    )
    assert [row[0] for row in rows_of(system.json("wait", run))] == [*range(1, 6001), 0]


def test_a_pause_outlasts_the_broker(system):
    system.add_sqlite("paused", SETUP)
    assert system.json("db", "pause", "paused")["state"] == "paused"
    # The run must be stored, and so be in the queue, by its deadline.
    late = run_one(system, "paused", "SELECT 1", deadline=3)
    assert "the database is paused" in late["error"]["message"]
    [run] = submit(system, "paused", sql="SELECT n FROM t")
    system.run("restart", "broker").check()
    wait_until(lambda: reasons(system, "executor") == ["source_paused"])
    resumed = json.loads(fetch(system, "/databases/paused/resume", "POST"))
    assert resumed["state"] == "available"
    assert rows_of(system.json("wait", run)) == [[1]]


def test_past_its_patience_a_run_fails_and_is_not_repaired(start_system, model):
    system = start_system(env={**model.env, "ASKQ_SOURCE_PATIENCE": 0.3})
    path = system.add_sqlite("gone", SETUP)
    path.rename(path.with_name("aside"))
    model.script("SELECT n FROM t")
    errors = [system.json("ask", "-d", "gone", f"What is {name}?")["error"] for name in "nm"]
    assert [error["kind"] for error in errors] == ["source_unavailable"] * 2
    assert "No such file" in errors[1]["message"]
    assert len(model.requests) == 1
    path.with_name("aside").rename(path)
    wait_until(lambda: run_one(system, "gone", "SELECT n FROM t")["state"] == "success")


def test_a_server_that_refuses_the_client_check_is_used_without_it(system, server):
    """As Windows does. The relay spoils the value, so that this server refuses it too."""
    spoilt = []

    def copy(source, target):
        with suppress(OSError):
            while data := source.recv(65536):
                spoilt.append(b"_interval = 250" in data)
                target.sendall(data.replace(b"_interval = 250", b"_interval = -25"))
            target.shutdown(socket.SHUT_WR)

    class Relay(socketserver.BaseRequestHandler):
        def handle(self):
            with closing(socket.create_connection(("127.0.0.1", server.port))) as behind:
                threading.Thread(target=copy, args=(behind, self.request), daemon=True).start()
                copy(self.request, behind)

    with socketserver.ThreadingTCPServer(("127.0.0.1", 0), Relay) as relay:
        relay.daemon_threads = True
        threading.Thread(target=relay.serve_forever, args=(0.05,), daemon=True).start()
        url = server.url(server.create_database(SETUP))
        system.add("windows", url.replace(f":{server.port}/", f":{relay.server_address[1]}/"))
        assert rows(system, "windows", "SELECT n FROM t") == [[1]]
        relay.shutdown()
    assert any(spoilt)


def test_rotation_changes_nothing_while_another_executor_has_only_the_old_key(system, server):
    system.add("sealed", server.url(server.create_database(SETUP)))
    key = system.key("fernet")
    outsider = system.spawn("askq-executor", env={"ASKQ_FERNET_KEYS": key})
    wait_until(lambda: outsider.pid in [each["pid"] for each in system.status()["workers"]])
    refused = system.run("rotate-key")
    assert refused.status == 1
    assert "nothing was changed" in refused.stderr
    assert system.key("fernet") == key
    assert rows(system, "sealed", "SELECT n FROM t") == [[1]]


def test_rotation_keeps_the_old_key_while_a_password_needs_it(start_system, server):
    system = start_system(planners=0)
    system.add("back", server.url(server.create_database(SETUP)))
    key = system.key("fernet")
    server.stop()
    try:
        refused = system.run("rotate-key")
    finally:
        server.start()
    assert refused.status == 1
    assert "back: still needs an old key" in refused.stderr
    assert key in system.key("fernet")
    assert rows(system, "back", "SELECT n FROM t") == [[1]]
