"""The result store in S3, against a real SeaweedFS that checks signatures."""

import json
import shutil
import subprocess

import pytest
from bulk_support import LARGE, ROWS, TABLE, rows_of

from harness import System, free_port, wait_until
from harness.parts import kill

WEED = shutil.which("weed")
pytestmark = pytest.mark.skipif(not WEED, reason="SeaweedFS is absent; it needs micromamba")
ACCESS_KEY, SECRET_KEY = "askq-test", "a/secret+of=the:test"


class Seaweed:
    """Every port is a free one on loopback, and it reports to nobody."""

    def __init__(self, folder):
        credentials = [{"accessKey": ACCESS_KEY, "secretKey": SECRET_KEY}]
        identity = {"name": "askq", "credentials": credentials, "actions": ["Admin"]}
        (folder / "s3.json").write_text(json.dumps({"identities": [identity]}))
        self.ports = {part: free_port() for part in ("master", "volume", "filer", "s3")}
        flags = [f"-{part}.port={port}" for part, port in self.ports.items()]
        flags += [f"-{part}.port.grpc={free_port()}" for part in self.ports]
        flags += ["-ip=127.0.0.1", "-ip.bind=127.0.0.1", "-master.telemetry=false"]
        flags += ["-s3", "-s3.config=s3.json", "-s3.port.iceberg=0", "-dir=."]
        flags += [
            "-master.raftHashicorp",
            "-master.electionTimeout=1s",
            "-master.volumeSizeLimitMB=64",
            "-volume.max=40",
        ]
        with open(folder / "log", "wb") as log:
            self.process = subprocess.Popen(
                [WEED, "server", *flags], cwd=folder, env={}, stdout=log, stderr=log
            )
        self.url = f"http://127.0.0.1:{self.ports['s3']}"

    def ask(self, method, path, *options):
        signed = ["--aws-sigv4", "aws:amz:us-east-1:s3", "--user", f"{ACCESS_KEY}:{SECRET_KEY}"]
        plain = ["-H", "x-amz-content-sha256: UNSIGNED-PAYLOAD", "--noproxy", "*"]
        command = ["curl", "-sf", "-X", method, *signed, *plain, *options, self.url + path]
        return subprocess.run(command, capture_output=True, text=True)

    def count(self):
        return self.ask("GET", "/answers?list-type=2").stdout.count("<Key>")


@pytest.fixture(scope="module")
def seaweed(tmp_path_factory):
    server = Seaweed(tmp_path_factory.mktemp("seaweed"))
    try:
        wait_until(lambda: server.ask("PUT", "/answers").returncode == 0, what="SeaweedFS")
        # It takes buckets 15 s before it has a volume for their contents.
        content = ["-H", "Content-Type: application/octet-stream", "-d", "x" * 100_000]
        wait_until(lambda: server.ask("PUT", "/answers/first", *content).returncode == 0)
        server.ask("DELETE", "/answers/first")
        yield server
    finally:
        kill(server.process)


def settings_for(seaweed):
    return {
        "ASKQ_RESULT_STORE": "s3://answers/team/one",
        "ASKQ_S3_ENDPOINT": seaweed.url,
        "ASKQ_S3_ACCESS_KEY": ACCESS_KEY,
        "ASKQ_S3_SECRET_KEY": SECRET_KEY,
    }


def test_results_are_stored_backed_up_deleted_and_swept(seaweed):
    with System(env=settings_for(seaweed), planners=0) as system:
        system.add_sqlite("d", TABLE)
        run = system.json("sql", "-d", "d", LARGE)
        assert rows_of(run) == ROWS
        assert (seaweed.count(), (system.home / "results").exists()) == (4, False)
        assert "can be written and read" in system.run("doctor").stdout
        system.run("backup", "backup.tar.gz").check()
        system.run("delete", run["id"]).check()
        wait_until(lambda: seaweed.count() == 0, what="the deletion")

        # The restored data does not know this run, so its result becomes an orphan.
        later = system.json("sql", "-d", "d", LARGE)["id"]
        system.down()
        system.run("restore", "backup.tar.gz", "--force").check()
        system.up()
        assert rows_of(system.json("get", run["id"])) == ROWS
        wait_until(lambda: seaweed.count() == 4, what="the sweep")
        assert later not in seaweed.ask("GET", "/answers?list-type=2").stdout


def test_a_wrong_secret_fails_only_large_results_and_says_why(seaweed):
    with System(env={**settings_for(seaweed), "ASKQ_S3_SECRET_KEY": "wrong"}, planners=0) as system:
        system.add_sqlite("d", TABLE)
        error = system.json("sql", "-d", "d", LARGE)["error"]
        assert error["kind"] == "overloaded" and "SignatureDoesNotMatch" in error["message"]
        assert rows_of(system.json("sql", "-d", "d", "SELECT 1")) == [[1]]
        doctor = system.run("doctor")
        assert doctor.status == 1 and "SignatureDoesNotMatch" in doctor.stdout
