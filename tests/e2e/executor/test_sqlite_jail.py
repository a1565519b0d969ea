"""The processes that open SQLite files are jailed, and the files still work as they change."""

import os
import re
import resource
import sqlite3
import threading
from contextlib import closing
from pathlib import Path

import pytest

from executor.querying import WITHOUT_PLANNER, rows, rows_of, run_all, run_one
from harness import wait_until
from harness.kernel import without_system_call

SETUP = "CREATE TABLE t (n); INSERT INTO t VALUES (1);"
WAL = "PRAGMA journal_mode = WAL;"
COUNT = "SELECT count(*) FROM t"


@pytest.fixture(scope="module")
def system_options():
    return WITHOUT_PLANNER


def write(path, script):
    with closing(sqlite3.connect(path)) as database:
        database.executescript("PRAGMA synchronous = OFF;" + script)


def children(pid):
    return [int(child) for child in Path(f"/proc/{pid}/task/{pid}/children").read_text().split()]


def readers(system):
    """The files that each reader has open, by its process id."""
    [executor] = [each["pid"] for each in system.status()["workers"] if each["role"] == "executor"]
    [nursery] = children(executor)
    found = {}
    for pid in children(nursery):
        try:
            found[pid] = {fd.readlink() for fd in Path(f"/proc/{pid}/fd").iterdir()}
        except (FileNotFoundError, ProcessLookupError, PermissionError):  # it is ending
            continue
    return found


def reader_of(system, path):
    [pid] = [pid for pid, files in readers(system).items() if path in files]
    return pid


def status_of(pid, name):
    return int(re.search(rf"^{name}:\s+(\d+)", Path(f"/proc/{pid}/status").read_text(), re.M)[1])


def memory_of(pid):
    """All that a process can write to, but for the sanitizer's vast tables."""
    pieces = []
    with open(f"/proc/{pid}/mem", "rb", buffering=0) as memory:
        for line in Path(f"/proc/{pid}/maps").read_text().splitlines():
            span, rights = line.split()[:2]
            start, end = (int(address, 16) for address in span.split("-"))
            if rights.startswith("rw") and end - start <= 64 << 20:
                pieces.append(os.pread(memory.fileno(), end - start, start))
    return b"".join(pieces)


def jail_check(system, name):
    checks = system.json("doctor")["checks"]
    return next(check for check in checks if check["name"] == f"database {name}, jail")


def test_each_file_has_a_jailed_reader_with_a_memory_limit(system):
    paths = [system.add_sqlite(name, SETUP) for name in ("one", "two")]
    assert [rows(system, name, COUNT) for name in ("one", "two")] == [[[1]], [[1]]]
    first, second = (reader_of(system, path) for path in paths)
    assert first != second
    assert status_of(first, "Seccomp_filters") == status_of("self", "Seccomp_filters") + 1
    assert b"ASKQ_" not in Path(f"/proc/{first}/environ").read_bytes()
    assert jail_check(system, "one")["level"] == "ok"
    limit, _ = resource.prlimit(first, resource.RLIMIT_DATA)
    assert 0 < limit - status_of(first, "VmData") * 1024 < 4 << 30

    write(paths[0].with_suffix(".new"), SETUP + "INSERT INTO t VALUES (2)")
    paths[0].with_suffix(".new").replace(paths[0])
    assert rows(system, "one", COUNT) == [[2]]
    wait_until(lambda: first not in readers(system))


def test_a_reader_holds_no_key_that_the_executor_read_from_a_file(start_system):
    system = start_system(planners=0, executors=0)
    key, key_file = system.key("fernet"), system.folder / "keys"
    key_file.write_text(key)
    (system.home / "settings").write_text("# a model's key\nASKQ_LLM_KEY=sk-0123456789-marker\n")
    system.spawn("askq-executor", env={"ASKQ_FERNET_KEYS_FILE": key_file})
    wait_until(lambda: system.status()["workers"])
    path = system.add_sqlite("db", SETUP)
    assert rows(system, "db", COUNT) == [[1]]
    memory = memory_of(reader_of(system, path))
    # Freeing overwrites the start of a block.
    texts = [str(path), key[-12:], "789-marker"]
    assert [text for text in texts if text.encode() in memory] == [str(path)]


def test_a_log_that_appears_later_is_read(system):
    path = system.add_sqlite("later", SETUP)
    assert rows(system, "later", COUNT) == [[1]]
    with closing(sqlite3.connect(path)) as writer:
        writer.executescript(WAL + "INSERT INTO t VALUES (2)")
        assert Path(f"{path}-wal").stat().st_size > 0
        assert rows(system, "later", COUNT) == [[2]]
        writer.executescript("INSERT INTO t VALUES (3)")
        assert rows(system, "later", COUNT) == [[3]]


def test_a_journal_that_stays_is_no_obstacle(system):
    path = system.add_sqlite("journal", SETUP)
    assert rows(system, "journal", COUNT) == [[1]]
    write(path, "PRAGMA journal_mode = PERSIST; INSERT INTO t VALUES (2)")
    assert Path(f"{path}-journal").exists()
    assert rows(system, "journal", COUNT) == [[2]]
    with closing(sqlite3.connect(path)) as writer:
        writer.execute("INSERT INTO t VALUES (3)")
        assert rows(system, "journal", COUNT) == [[2]]


def test_a_writer_that_keeps_deleting_its_log_is_followed(system):
    path = system.add_sqlite("restless", WAL + SETUP)
    done = threading.Event()

    def keep_writing():
        while not done.wait(0.001):
            write(path, "INSERT INTO t VALUES (1)")

    writer = threading.Thread(target=keep_writing)
    writer.start()
    try:
        for _ in range(5):
            system.run("db", "refresh", "restless").check()
    finally:
        done.set()
        writer.join()
    with closing(sqlite3.connect(path)) as database:
        assert rows(system, "restless", COUNT) == [list(database.execute(COUNT).fetchone())]


def test_side_files_are_made_for_the_databases_owner(system):
    path = system.folder / "owned.sqlite"
    write(path, WAL + SETUP)
    path.chmod(0o660)
    if os.geteuid() == 0:
        os.chown(path, 4321, 4321)
    system.add("owned", path)
    for suffix in ("-wal", "-shm"):
        made = Path(f"{path}{suffix}").stat()
        assert (made.st_uid, made.st_mode) == (path.stat().st_uid, path.stat().st_mode)


def test_a_side_file_that_is_a_link_is_not_followed(system):
    path, other = system.folder / "linked.sqlite", system.folder / "other"
    write(path, WAL + SETUP)
    other.write_text("untouched")
    Path(f"{path}-shm").symlink_to(other)
    assert "cannot read" in system.run("db", "add", "linked", path).stderr
    assert other.read_text() == "untouched"


def test_a_large_sort_needs_no_file(system):
    system.add_sqlite("sorting", SETUP)
    query = """WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n LIMIT 20000)
               SELECT count(*) FROM (SELECT printf('%1000d', i) FROM n GROUP BY 1)"""
    assert rows(system, "sorting", query) == [[20000]]


def test_more_files_than_readers_take_turns(system):
    path = system.add_sqlite("many0", SETUP)
    names = [f"many{number}" for number in range(36)]
    for name in names[1:]:
        system.add(name, path)
    runs = system.batch([{"db": name, "sql": COUNT} for name in names * 2])
    assert [rows_of(run) for run in runs] == [[[1]]] * 72
    wait_until(lambda: len(readers(system)) <= 32)


def test_a_reader_that_dies_is_replaced(system):
    path = system.add_sqlite("dying", SETUP)
    endless = "WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i FROM n) SELECT count(*) FROM n"
    run = system.json("sql", "-d", "dying", endless, "--detach")
    wait_until(lambda: any(path in files for files in readers(system).values()))
    first = reader_of(system, path)
    os.kill(first, 9)
    wait_until(
        lambda: any(path in files and pid != first for pid, files in readers(system).items())
    )
    assert system.json("cancel", run["id"])["error"]["kind"] == "cancelled"
    assert rows_of(run_one(system, "dying", COUNT)) == [[1]]


@pytest.mark.parametrize(
    ("how", "reason"),
    [(without_system_call("landlock_create_ruleset"), "Landlock"), ({}, "file_jail is off")],
    ids=["kernel", "setting"],
)
def test_without_a_jail_files_work_and_doctor_warns(start_system, how, reason):
    system = start_system(planners=0, executors=0)
    env = {"ASKQ_FERNET_KEYS": system.key("fernet"), "ASKQ_FILE_JAIL": "on" if how else "off"}
    system.spawn("askq-executor", env=env, **how)
    wait_until(lambda: system.status()["workers"])
    system.add_sqlite("db", WAL + SETUP)
    assert [rows_of(run) for run in run_all(system, "db", [COUNT] * 2)] == [[[1]]] * 2
    check = jail_check(system, "db")
    assert check["level"] == "warning"
    assert reason in check["message"]
