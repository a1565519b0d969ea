"""Passwords, Fernet keys, TLS, and a server that restarts."""

import os
import signal

import pytest
from cryptography.fernet import Fernet, InvalidToken

from executor.querying import WITHOUT_PLANNER, rows, run_one
from harness import Postgres, wait_until

PASSWORD = "p@ss/w:rd é%41 marker"


@pytest.fixture(scope="module")
def server(certificates):
    files = {name: (certificates / name).read_bytes() for name in ["server.crt", "server.key"]}
    with Postgres(config="ssl = on", files=files) as cluster:
        cluster.query("postgres", "CREATE ROLE reader")
        cluster.set_password("reader", PASSWORD)
        yield cluster


@pytest.fixture(scope="module")
def system_options(server, certificates):
    """An executor with every chance to lend its own login."""
    passfile = certificates / "pgpass"
    passfile.write_text("*:*:*:reader:" + PASSWORD.replace(":", "\\:"))
    passfile.chmod(0o600)
    return {**WITHOUT_PLANNER, "env": {"PGPASSWORD": PASSWORD, "PGPASSFILE": passfile}}


def stored_bytes(system):
    return b"".join(path.read_bytes() for path in system.home.rglob("*") if path.is_file())


def stored_tokens(system):
    """Fernet tokens start alike, and those of one password are equally long."""
    length = len(Fernet(Fernet.generate_key()).encrypt(PASSWORD.encode()))
    return [(b"gAAAAA" + rest)[:length] for rest in stored_bytes(system).split(b"gAAAAA")[1:]]


def opens(key, token):
    try:
        return Fernet(key).decrypt(token).decode() == PASSWORD
    except InvalidToken:
        return False


def test_a_password_is_only_ever_stored_sealed(system, server):
    bare = server.url("postgres", "reader", password="")
    system.add("in-url", server.url("postgres", "reader"))
    system.add("on-stdin", bare, "--password-stdin", stdin=PASSWORD + "\n")
    outputs = [system.run("db", "list", "--json"), system.run("db", "show", "in-url", "--json")]
    for bad in [
        server.url("postgres", "reader", password="wrong-marker"),
        server.url("absent", "reader"),
        server.url("postgres", "reader") + "?nonsense=1",
        server.url("postgres", "reader") + "?passfile=/x",
        bare.replace("reader", "reader:one@marker"),
        bare.replace("reader", "reader:one/marker"),
        bare.replace("reader", "reader:%zzmarker"),
    ]:
        outputs.append(system.run("db", "add", "bad", bad))
        assert outputs[-1].status == 1
    assert "password authentication failed" in outputs[2].stderr
    assert "marker" not in "".join(each.stdout + each.stderr for each in outputs)
    assert rows(system, "on-stdin", "SELECT current_user") == [["reader"]]
    assert b"marker" not in stored_bytes(system)
    assert any(opens(system.key("fernet"), token) for token in stored_tokens(system))


def test_a_source_borrows_nothing_from_the_executor(start_system, server, system_options):
    system = start_system(planners=0, executors=0)
    (system.folder / ".pgpass").write_bytes(system_options["env"]["PGPASSFILE"].read_bytes())
    (system.folder / ".pgpass").chmod(0o600)
    system.spawn("askq-executor", env=system_options["env"])
    wait_until(lambda: system.status()["workers"])
    result = system.run("db", "add", "borrowed", server.url("postgres", "reader", password=""))
    assert "no password supplied" in result.stderr
    assert "ASKQ_FERNET_KEYS" in system.run("db", "add", "x", server.url("postgres")).stderr


def test_a_tenant_cannot_use_the_executors_sockets_or_files(system, server, certificates):
    socket_url = f"postgres://postgres@/postgres?host={server.folder}&port={server.port}"
    system.add("socket", socket_url)
    system.run("tenant", "create", "acme").check()
    key = system.json("key", "create", "boss", "--tenant", "acme", "--admin")["key"]
    url = server.url("postgres", "reader")
    for target in [socket_url, f"{url}?sslkey={certificates}/server.key"]:
        assert "only the owner" in system.run("db", "add", "x", target, key=key).stderr
    system.add("theirs", url, key=key)


def test_keys_rotate(start_system, server):
    system = start_system(planners=0, executors=0)
    old, new = (Fernet.generate_key().decode() for _ in range(2))
    executors = []

    def restart_with(keys):
        for executor in executors:
            executor.terminate()
            executor.wait()
        executors[:] = [system.spawn("askq-executor", env={"ASKQ_FERNET_KEYS": keys})]
        pid = executors[0].pid
        wait_until(lambda: [worker["pid"] for worker in system.status()["workers"]] == [pid])

    restart_with(old)
    for name in ["resealed", "forgotten"]:
        system.add(name, server.url("postgres", "reader"))
    restart_with(f"{new},\n{old}")
    system.run("db", "refresh", "resealed").check()
    assert any(opens(new, token) for token in stored_tokens(system))
    restart_with(new)
    assert rows(system, "resealed", "SELECT 1") == [[1]]
    assert "Fernet keys" in run_one(system, "forgotten", "SELECT 1")["error"]["message"]
    system.run("db", "set", "forgotten", "--password-stdin", stdin=PASSWORD).check()
    assert rows(system, "forgotten", "SELECT 1") == [[1]]

    result = system.run(program="askq-executor", env={"ASKQ_FERNET_KEYS": f"{new} short-marker"})
    assert result.status == 2
    assert "key 2" in result.stderr
    assert "marker" not in result.stderr


def test_verify_full_checks_the_authority_and_the_name(system, server, certificates):
    by_address = server.url("postgres", "reader") + "?sslmode=verify-full"
    by_name = by_address.replace("127.0.0.1", "localhost") + "&hostaddr=127.0.0.1"
    system.add("tls", f"{by_name}&sslrootcert={certificates}/authority.crt")
    assert rows(system, "tls", "SELECT ssl FROM pg_stat_ssl WHERE pid = pg_backend_pid()") == [
        [True]
    ]
    for target, words in [
        (f"{by_name}&sslrootcert={certificates}/stranger.crt", "certificate verify failed"),
        (by_name, "certificate verify failed"),
        (f"{by_address}&sslrootcert={certificates}/authority.crt", "does not match host name"),
    ]:
        assert words in system.run("db", "add", "bad", target).stderr


def test_connections_recover_from_a_restart(system, server):
    system.add("restarting", server.url("postgres", "reader"))
    assert rows(system, "restarting", "SELECT 1") == [[1]]
    server.restart("immediate")
    assert rows(system, "restarting", "SELECT 1") == [[1]]
    server.stop()
    try:
        refusal = run_one(system, "restarting", "SELECT pg_sleep(1)")["error"]
        assert refusal["kind"] == "invalid_sql"
        waiting = system.json("sql", "-d", "restarting", "SELECT 1", "--detach")["id"]
        wait_until(lambda: "out of reach" in system.json("get", waiting).get("waiting", ""))
    finally:
        server.start()
    assert system.json("wait", waiting)["answer"]["rows"] == [[1]]


def test_no_model_is_asked_to_repair_a_wrong_password(start_system, server, model):
    system = start_system(env=model.env)
    server.query("postgres", "CREATE ROLE changing")
    server.set_password("changing", "first")
    system.add("changing", server.url("postgres", "changing"))
    server.set_password("changing", "second")
    model.script("SELECT 1")
    error = system.json("ask", "-d", "changing", "What is one?")["error"]
    assert (error["kind"], error["cause"]) == ("execution_failed", "authentication")
    assert len(model.requests) == 1


def test_a_killed_executors_query_ends_on_the_server(system, server):
    system.add("orphan", server.url("postgres", "reader"), "--function", "pg_sleep")
    run = system.json("sql", "-d", "orphan", "SELECT pg_sleep(600)", "--timeout", 600, "--detach")

    def sleepers():
        sql = "SELECT pid FROM pg_stat_activity WHERE wait_event = 'PgSleep'"
        return server.query("postgres", sql)

    [backend] = wait_until(sleepers)
    os.kill(system.status()["workers"][0]["pid"], signal.SIGKILL)
    wait_until(lambda: backend not in sleepers())
    system.run("cancel", run["id"])
