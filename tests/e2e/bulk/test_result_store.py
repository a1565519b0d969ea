"""The result store through accidents: a killed broker, a backup, a full disk."""

import os
import shutil
import subprocess
from contextlib import suppress

import pytest
import redis
from bulk_support import LARGE, ROWS, TABLE, fetch, fetch_json, folders_in, numbers, rows_of

from harness import System, wait_until
from harness.parts import Parts, kill


def test_a_broker_killed_between_groups_loses_nothing_and_leaves_nothing(tmp_path):
    with Parts({"ASKQ_RESULT_STORE": tmp_path}).start() as parts:
        # A long count comes between the first groups and the last.
        slow = (
            "WITH RECURSIVE up(n) AS (SELECT 1 UNION ALL SELECT n + 1 FROM up LIMIT 3000000) "
            f"SELECT * FROM ({LARGE}) WHERE i != 5000 OR (SELECT max(n) + i FROM up)"
        )
        run = parts.submit(sql=slow, timeout=600)
        (orphan,) = wait_until(lambda: folders_in(tmp_path), what="the first group")
        kill(parts.broker_process)
        stranger = tmp_path / orphan.replace(orphan.split("-")[1], "0" * 8)
        stranger.mkdir()
        (tmp_path / "notes.txt").write_text("not askq's")
        parts.spawn("askq-broker")
        parts.wait_for_workers(1)
        assert rows_of(parts.json("wait", run)) == ROWS
        wait_until(lambda: len(folders_in(tmp_path)) == 3, what="the sweep")
        assert {stranger.name, "notes.txt"} < set(folders_in(tmp_path))
        assert not parts.redis.client.keys("askq:result/*")


def test_with_an_outside_redis_and_no_store_results_stay_in_redis():
    with Parts().start() as parts:
        run = parts.json("sql", "-d", "numbers", LARGE)
        assert rows_of(run) == ROWS
        assert not (parts.home / "results").exists()
        assert parts.redis.client.keys("askq:result/*")
        parts.run("delete", run["id"]).check()
        wait_until(lambda: not parts.redis.client.keys("askq:result*"), what="the deletion")

        # As an earlier version left its data: with no index by state.
        failed = parts.json("sql", "-d", "numbers", "SELECT wrong")["id"]
        kill(parts.broker_process)
        parts.redis.client.delete(*parts.redis.client.keys("askq:failed/*"))
        parts.redis.client.hdel("askq:records", "indexes")
        parts.spawn("askq-broker")
        wait_until(lambda: parts.redis.client.hget("askq:records", "indexes"), what="the index")
        assert [run["id"] for run in parts.json("runs", "--state", "failed")["runs"]] == [failed]


def test_a_large_artifact_and_a_large_frame_go_to_the_store(start_system):
    system = start_system(planners=0, sandboxes=1, http=True)
    system.add_sqlite("d", TABLE)
    code = "open('big.txt', 'w').write('ab' * 2000000)\nresult = rows"
    blocks = [
        {"type": "sql", "id": "q", "sql": LARGE, "output_var": "rows"},
        {"type": "sandbox", "id": "p", "inputs": ["rows"], "outputs": ["result"], "code": code},
    ]
    body = {"db": "d", "plan": {"version": "1", "blocks": blocks}}
    run = fetch_json(system, "/ask?offset=2000&limit=3000", method="POST", body=body)
    assert rows_of(run) == ROWS[2000:5000]
    assert fetch(system, run["artifacts"][0]["url"]) == (200, "ab" * 2000000)
    assert len(folders_in(system.home / "results")) == 3
    system.run("delete", run["id"]).check()
    wait_until(lambda: not folders_in(system.home / "results"), what="the deletion")


def test_a_restore_brings_back_results_and_no_revoked_key(start_system):
    system = start_system(planners=0)
    system.add_sqlite("d", TABLE)
    run = system.json("sql", "-d", "d", LARGE)["id"]
    kept, revoked = (system.json("key", "create", name)["key"] for name in ("kept", "gone"))
    system.run("db", "pause", "d").check()
    queued = system.json("sql", "-d", "d", "SELECT 1", "--detach", key=revoked)["id"]
    system.run("credentials", "create", "client").check()
    (peer,) = system.json("credentials", "list")["credentials"]
    system.run("backup", "backup.tar.gz").check()
    system.run("key", "revoke", "gone").check()
    system.run("credentials", "revoke", peer["name"]).check()
    system.run("delete", "--all").check()
    system.down()

    said = system.run("restore", "backup.tar.gz", "--force").check()
    assert "default/gone was revoked" in said.stdout and peer["name"] in said.stdout
    assert "askq key list" in said.stderr
    system.up()
    assert rows_of(system.json("get", run)) == ROWS
    assert system.run("usage", key=kept).status == 0
    assert "unauthorized" in system.run("usage", key=revoked).stderr
    assert system.json("get", queued)["error"]["kind"] == "unauthorized"
    assert system.json("credentials", "list")["credentials"] == []
    with redis.Redis(unix_socket_path=str(system.redis_socket)) as private:
        assert private.config_get("maxmemory") == {"maxmemory": str(2048 << 20)}


@pytest.fixture
def small_disk(tmp_path):
    mount = ["mount", "-t", "tmpfs", "-o", "size=40m", "askq-test", tmp_path]
    if not shutil.which("mount") or subprocess.run(mount, capture_output=True).returncode:
        pytest.skip("a tmpfs cannot be mounted here")
    yield tmp_path
    subprocess.run(["umount", "--lazy", tmp_path], check=True)


def fill(disk):
    with open(disk / "filler", "ab", buffering=0) as filler, suppress(OSError):
        while True:
            os.write(filler.fileno(), bytes(1 << 16))


def wait_for_room(system):
    """The broker looks at the disk only now and then."""
    wait_until(lambda: system.run("sql", "-d", "d", "SELECT 1").status == 0, what="room")


def test_a_full_disk_is_named_and_deleting_frees_it(small_disk):
    with System(env={"ASKQ_HOME": small_disk / "home"}, planners=0) as system:
        system.add_sqlite("d", TABLE)
        kept = [system.json("sql", "-d", "d", LARGE)["id"] for _ in range(2)]
        too_large = system.json("sql", "-d", "d", numbers(90000), "--row-cap", 90000)
        assert too_large["error"]["kind"] == "overloaded"
        assert "is full" in too_large["error"]["message"]
        wait_until(lambda: len(folders_in(system.home / "results")) == 2, what="the clearing")
        wait_for_room(system)

        system.batch([{"db": "d", "sql": "SELECT 1"}] * 100)

        def refusal():
            fill(small_disk)
            return system.run("sql", "-d", "d", "SELECT 1").stderr

        wait_until(lambda: "the disk of the home is full" in refusal(), what="the refusal")
        doctor = system.run("doctor")
        assert doctor.status == 1 and "the disk of the home is full" in doctor.stdout
        assert "the disk of the home is full" in system.run("db", "refresh", "d").stderr
        assert rows_of(system.json("get", kept[0])) == ROWS
        fill(small_disk)
        assert system.json("delete", "--all")["deleted"] >= 103
        wait_for_room(system)
        assert (system.home / "logs/redis.log").read_text().count("Server initialized") == 1
