"""Backups, passwords and their keys, and restarts while serving."""

import json
import subprocess

import pytest
from client_support import BY_REGION, SHOP, Terminal, pids, rows
from make_backup_fixture import BACKUPS

TOTALS = [["north", 12], ["south", 7]]
PASSWORD = "p@ss wörd"


@pytest.mark.parametrize("backup", sorted(BACKUPS.glob("*.tar.gz")), ids=lambda path: path.name)
def test_the_backup_of_every_version_opens(start_system, backup):
    system = start_system(up=False, planners=0, executors=0)
    system.run("restore", backup).check()
    system.up()
    with_python, asked = system.json("runs")["runs"]
    assert asked["question"] == "Totals by region?"
    assert rows(system, "get", asked["id"]) == rows(system, "get", with_python["id"]) == TOTALS
    assert system.run("artifact", with_python["id"], "note.json").stdout == "[42]"
    shop = system.json("db", "show", "shop")
    assert (shop["options"]["privacy"], len(shop["tables"])) == ("samples", 2)
    (hint,) = system.json("hint", "list", "-d", "shop")["hints"]
    usage = system.json("usage", key=hint["text"])
    assert (usage["tenant"], usage["limits"]["questions"]["limit"]) == ("acme", 5)


def test_a_backup_of_a_running_home_restores_that_moment(start_system):
    system = start_system(planners=0)
    system.add_sqlite("shop", SHOP)
    kept = system.json("sql", "-d", "shop", BY_REGION)
    system.run("backup", "saved.tar.gz").check()
    saved = system.folder / "saved.tar.gz"
    assert saved.stat().st_mode & 0o077 == 0
    system.run("db", "remove", "shop").check()

    assert "already running" in system.run("restore", saved, "--force").stderr
    system.down()
    assert "--force" in system.run("restore", saved).stderr
    cut = system.folder / "cut.tar.gz"
    cut.write_bytes(saved.read_bytes()[:-200])
    assert "nothing was changed" in system.run("restore", cut, "--force").stderr
    system.run("restore", saved, "--force").check()
    assert len(list(system.home.glob("replaced-*/owner.key"))) == 1
    system.up()
    assert system.json("get", "last") == kept
    assert rows(system, "replay", "last") == TOTALS


def test_a_rolling_restart_loses_no_run(start_system):
    system = start_system(planners=0, executors=2, http="127.0.0.1:0")
    system.add_sqlite("shop", SHOP)
    before, url = pids(system), system.url
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    restart = system.spawn("askq", "restart")
    sent = 0
    with system.spawn("askq", "batch", **pipes) as batch:
        while restart.poll() is None:
            sent += 1
            print(json.dumps({"db": "shop", "sql": f"SELECT {sent}"}), file=batch.stdin, flush=True)
            assert json.loads(batch.stdout.readline())["answer"]["rows"] == [[sent]]
    assert restart.returncode == 0
    assert [name for name, pid in pids(system).items() if before[name] == pid] == ["redis"]
    assert len(system.json("runs", "--limit", 0)["runs"]) == sent
    assert system.url == url
    assert system.run("restart", "nothing").status == 1


@pytest.fixture(scope="module")
def guarded_url(postgres):
    name = postgres.create_database(f"CREATE ROLE typist LOGIN PASSWORD '{PASSWORD}'")
    return postgres.url(name, "typist", password="")


def test_passwords_are_asked_for_and_their_key_rotates(start_system, guarded_url):
    system = start_system(planners=0)
    wrong = system.run("db", "add", "piped", guarded_url, "--password-stdin", stdin="guess\n")
    assert wrong.status == 1
    assert "password" in wrong.stderr
    system.add("piped", guarded_url, "--password-stdin", stdin=PASSWORD + "\r\n")
    system.run("tenant", "create", "acme").check()
    terminal = Terminal(system, "db", "add", "typed", guarded_url, "--tenant", "acme")
    terminal.expect("Password: ")
    terminal.type(PASSWORD + "\n")
    assert terminal.finish() == 0
    assert PASSWORD not in terminal.raw

    old_key = system.key("fernet")
    system.run("rotate-key").check()
    assert old_key not in system.key("fernet")
    system.run("restart", "executor").check()
    assert rows(system, "sql", "-d", "piped", "SELECT 1") == [[1]]
    assert rows(system, "sql", "-d", "typed", "SELECT 1", "--tenant", "acme") == [[1]]
