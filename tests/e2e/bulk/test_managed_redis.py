"""Redis as a provider runs it: over TLS, and with commands missing or forbidden."""

import subprocess

import pytest
from bulk_support import LARGE, ROWS, rows_of

from harness import free_port, wait_until
from harness.parts import Parts, Redis, kill

USER = ["--user", "askq", "on", ">secret", "~*", "&*", "+@all", "-@dangerous"]


def make_certificate(path, name):
    request = ["req", "-x509", "-newkey", "ec", "-pkeyopt", "ec_paramgen_curve:P-256", "-nodes"]
    names = ["-subj", "/CN=askq-test", "-addext", f"subjectAltName={name}"]
    files = ["-keyout", f"{path}.key", "-out", f"{path}.crt"]
    subprocess.run(["openssl", *request, *names, *files], check=True, capture_output=True)
    path.write_bytes(path.with_suffix(".crt").read_bytes() + path.with_suffix(".key").read_bytes())
    return path


@pytest.fixture(scope="module")
def managed():
    with Parts() as parts:
        own = make_certificate(parts.folder / "server", "IP:127.0.0.1")
        client = make_certificate(parts.folder / "client", "DNS:client")
        parts.tls_port = free_port()
        tls = ["--tls-port", parts.tls_port, "--tls-cert-file", own, "--tls-key-file", own]
        Redis(parts, *tls, "--tls-ca-cert-file", client, *USER)
        parts.env |= {
            "ASKQ_REDIS_URL": f"rediss://askq:secret@127.0.0.1:{parts.tls_port}",
            "ASKQ_REDIS_CA": own,
            "ASKQ_REDIS_CERTIFICATE": client,
        }
        yield parts


def test_large_results_pass_over_tls_with_no_dangerous_command(managed):
    managed.start()
    run = managed.json("sql", "-d", "numbers", LARGE)["id"]
    assert rows_of(managed.json("get", run)) == ROWS
    kill(managed.broker_process)


def logged(parts, words, **env):
    broker = parts.spawn("askq-broker", env=env)
    wait_until(lambda: words in parts.logs("askq-broker*"), what=words)
    kill(broker)


def test_a_certificate_must_be_trusted_and_name_the_host(managed):
    logged(managed, "is not trusted: self-signed", ASKQ_REDIS_CA=managed.folder / "client")
    other_name = f"rediss://askq:secret@localhost:{managed.tls_port}"
    logged(managed, "is not trusted: hostname mismatch", ASKQ_REDIS_URL=other_name)
    logged(managed, "cannot use ASKQ_REDIS_CA", ASKQ_REDIS_CA=managed.folder / "absent")


def test_a_server_without_role_serves_but_its_replica_does_not():
    with Parts() as parts:
        bare = ["--rename-command", "ROLE", "", "--rename-command", "SELECT", ""]
        master = Redis(parts, *bare)
        replica = Redis(parts, *bare, "--replicaof", "127.0.0.1", master.port)
        logged(parts, "READONLY", ASKQ_REDIS_URL=f"redis://127.0.0.1:{replica.port}")
        logged(parts, "ready, with 0", ASKQ_REDIS_URL=f"redis://127.0.0.1:{master.port}/0")
