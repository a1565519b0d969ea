"""Usage, help and everything else that needs no running system."""

import json
import re
import stat

import pytest

from harness import ROOT, System


@pytest.fixture(scope="module")
def idle():
    with System(up=False) as home:
        yield home


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("", "name a command"),
        ("frobnicate", 'no command "frobnicate"'),
        ("db", "add, set, list"),
        ("db add shop", "NAME TARGET"),
        ("ask -d shop how many orders", "put quotes"),
        ("ask question", "-d NAME"),
        ("ask question -d", "needs a value"),
        ("ask -d shop question --mode sloppy", "fast|accurate|debug"),
        ("ask -d shop question --option style", "NAME=VALUE"),
        ("sql -d shop query --row-cap many", "whole number"),
        ("sql -d shop query --row-cap 0", "--row-cap must be above 0"),
        ("sql -d shop query --timeout 0", "--timeout must be above 0"),
        ("sql -d shop query --timeout nan", "SECONDS"),
        ("sql -d shop query --json --csv", "one of"),
        ("sql -d shop query --chart chart.gif", ".png or .svg"),
        ("sql -d shop query --detach --csv", "need an answer"),
        ("status --mode fast", "no flag --mode"),
        ("status --json=yes", "takes no value"),
        ("status --key secret", "ASKQ_KEY"),
        ("batch --window 0", "--window"),
        ("cancel", "name either a run"),
        ("cancel --db=", "empty"),
        ("db remove shop --tenant=", "empty"),
        ("db set shop", "name an option"),
        ("up --planners few", "whole number"),
        ("up --redis-fsync never", "always or everysec"),
        ("up --http bad", "HOST:PORT"),
        ("up --detach --http localhost:65536", "HOST:PORT"),
        ("credentials create king", "client, planner"),
    ],
)
def test_wrong_usage_names_the_cause(start_system, line, cause):
    result = start_system(up=False).run(*line.split())
    assert (result.status, result.stdout) == (2, "")
    assert cause in result.stderr


def test_with_no_broker_the_command_says_how_to_start_one(idle):
    result = idle.run("sql", "-d", "shop", "SELECT 1", "--json")
    assert result.status == 4
    assert "askq up" in result.stderr
    assert (result.json["state"], result.json["error"]["kind"]) == ("failed", "no_broker")
    assert idle.run("doctor").status == 4
    assert idle.run("down").status == 0


def test_batch_answers_each_line_when_no_broker_is_reached(idle):
    env = {"ASKQ_BROKER": f"ipc://{idle.folder}/nobody.sock"}
    result = idle.run("batch", "--window", 2, stdin='{"db": "a", "sql": "b"}\n' * 9, env=env)
    assert result.status == 4
    kinds = [json.loads(line)["error"]["kind"] for line in result.stdout.splitlines()]
    assert kinds == ["no_broker"] * 9


def test_check_is_the_guard_alone(idle):
    assert idle.run("check", "--dialect", "postgres", stdin="SELECT 1").status == 0
    assert idle.run("check", "--dialect", "postgres", stdin="DROP TABLE t").status == 1
    lines = '{"query": "SELECT 1"}\n{"query": "DELETE FROM t"}\n'
    verdicts = idle.run("check", "--dialect", "postgres", "--lines", stdin=lines).check().stdout
    assert [json.loads(line)["ok"] for line in verdicts.splitlines()] == [True, False]


def test_eval_and_mcp_are_the_sibling_programs(idle):
    assert "score" in idle.run("eval", "--help").check().stdout
    assert "mcp" in idle.run("mcp", "--help").check().stdout.lower()


def test_a_siblings_flags_may_come_before_its_name(idle):
    assert idle.run("--dialect", "postgres", "check", stdin="SELECT 1").status == 0
    line = '{"query": "DROP TABLE t"}\n'
    assert not idle.run("--dialect", "postgres", "--lines", "check", stdin=line).check().json["ok"]
    assert "needs --predictions" in idle.run("--dataset", "bird", "eval", "score").stderr


def test_a_sibling_takes_the_home_and_tenant_as_any_command_does(idle):
    flags = ["--home", idle.home, "--tenant", "acme"]
    assert idle.run(*flags, "check", "--dialect", "kql", stdin="T").check().stdout == "ok\n"
    assert "needs --predictions" in idle.run("eval", "score", "--dataset", "bird", *flags).stderr


def test_the_manual_names_every_command(idle):
    manual = (ROOT / "docs/cli.md").read_text()
    groups = set(re.findall(r"^  ([a-z-]+)", idle.run("--help").check().stdout, re.MULTILINE))
    assert len(groups) > 30
    assert [group for group in groups if not re.search(rf"`(askq )?{group}\b", manual)] == []
    assert "--password-stdin" in idle.run("db", "add", "--help").check().stdout
    assert re.fullmatch(r"askq \d+\.\d+\.\d+\n", idle.run("--version").stdout)


def test_the_settings_page_is_current(idle):
    printed = idle.run("settings").check().stdout
    page = (ROOT / "docs/settings.md").read_text()
    assert page == printed, "regenerate it: askq settings > docs/settings.md"


def test_credentials_are_made_listed_and_revoked_offline(start_system):
    home = start_system(up=False)
    client = home.run("credentials", "create", "client").check().json
    home.run("credentials", "create", "executor", "-o", "executor.json").check()
    executor = json.loads((home.folder / "executor.json").read_text())
    broker = json.loads((home.home / "curve/broker.json").read_text())
    assert client["broker_key"] == executor["broker_key"] == broker["public_key"]
    for private in (home.folder / "executor.json", home.home / "curve/broker.json"):
        assert stat.S_IMODE(private.stat().st_mode) == 0o600
    assert all(client["secret_key"] not in path.read_text() for path in home.home.glob("curve/*"))

    home.run("credentials", "revoke", client["name"]).check()
    (left,) = home.json("credentials", "list")["credentials"]
    assert (left["role"], left["public_key"]) == ("executor", executor["public_key"])
    assert home.run("credentials", "revoke", client["name"]).status == 1
