"""The release's workers, gateway and supervisor with this build's broker."""

import json
import shutil
from pathlib import Path

import pytest
from release_support import (
    BY_REGION,
    CAPTION,
    FILE_TEXT,
    LARGE,
    LARGE_ROWS,
    NO_SUCH_COLUMN,
    RELEASE,
    RELEASE_BIN,
    SHOP,
    TOTALS,
    WRITE_FILE,
    http,
    needs_release,
    plan_of,
    rows_of,
    start_worker,
)

from harness import BUILD, wait_until

pytestmark = needs_release


@pytest.fixture(scope="module")
def system_options():
    return {"planners": 0, "executors": 0}


@pytest.fixture(scope="module")
def mixed(system):
    for role in "sandbox", "planner", "executor":
        start_worker(system, role)
    system.add_sqlite("shop", SHOP, "--deny", "orders.id")
    return system


def test_a_question_is_planned_repaired_and_captioned(mixed, model):
    mixed.run("hint", "add", "-d", "shop", "Totals are in euros.").check()
    model.script([NO_SUCH_COLUMN, BY_REGION, CAPTION])
    run = mixed.json("ask", "-d", "shop", "Totals by region?", "--evidence", "North is cold.")
    assert (rows_of(run), run["answer"]["caption"], run["warnings"]) == (TOTALS, CAPTION, [])
    assert (run["usage"]["model_calls"], run["usage"]["repairs"]) == (3, 1)
    plan, repair, _ = (request.text for request in model.requests)
    assert "Totals are in euros." in plan and "North is cold." in plan
    assert "no such column: turnover" in repair

    model.script(BY_REGION)
    flags = ["--mode", "accurate", "--candidates", 3, "--no-caption"]
    voted = mixed.json("ask", "--follow", run["id"], "And now?", *flags)
    assert (rows_of(voted), voted["answer"]["confidence"]) == (TOTALS, 1)
    assert "Totals by region?" in model.requests[-1].text


def test_queries_and_python_run_within_their_limits(mixed):
    assert rows_of(mixed.json("sql", "-d", "shop", LARGE)) == LARGE_ROWS
    assert rows_of(mixed.json("sql", "-d", "shop", BY_REGION, "--row-cap", 1)) == TOTALS[:1]
    hidden = mixed.json("sql", "-d", "shop", "SELECT id FROM orders")
    assert hidden["error"]["kind"] == "invalid_sql"
    run = mixed.json("run", "-d", "shop", "-", stdin=plan_of(WRITE_FILE, totals=BY_REGION))
    assert rows_of(run) == TOTALS
    assert mixed.run("artifact", run["id"], "numbers.json").stdout == FILE_TEXT


def test_the_executor_seals_and_opens_a_password(mixed, postgres):
    mixed.add("crm", postgres.url(postgres.create_database()))
    assert rows_of(mixed.json("sql", "-d", "crm", "SELECT 2.50")) == [["2.50"]]


def test_the_gateway_serves(mixed):
    url_file = mixed.folder / "gateway.url"
    settings = {"ASKQ_HTTP": "127.0.0.1:0", "ASKQ_URL_FILE": url_file}
    mixed.spawn(
        RELEASE_BIN / "askq-gateway", env={**settings, "ASKQ_GATEWAY_KEY": mixed.key("gateway")}
    )
    url = wait_until(lambda: url_file.exists() and url_file.read_text().strip().rstrip("/"))
    key = mixed.json("key", "create", "browser")["key"]

    request = {"db": "shop", "plan": plan_of(WRITE_FILE, totals=BY_REGION)}
    run = json.loads(http(f"{url}/ask", key, request))
    assert (rows_of(run), run["warnings"]) == (TOTALS, [])
    assert http(url + run["artifacts"][0]["url"]) == FILE_TEXT
    assert http(url + run["answer"]["csv_url"]).split() == ["region,total", "north,12", "south,7"]
    assert "event: done" in http(f"{url}/runs/{run['id']}/events", key)
    assert json.loads(http(f"{url}/databases/shop", key))["tables"][0]["name"] == "orders"
    assert "askq_queue_depth" in http(f"{url}/metrics")
    http(f"{url}/readyz")


def install(build, prefix):
    """Replaces the files as a package does, under the feet of the running programs."""
    for folder in "bin", "lib", "share":
        shutil.rmtree(prefix / folder, ignore_errors=True)
        shutil.copytree(build / folder, prefix / folder)


def test_an_upgrade_needs_only_a_restart(start_system, model):
    system = start_system(env=model.env, up=False)
    prefix = system.folder / "usr"
    install(RELEASE / "build", prefix)
    system.programs = prefix / "bin"
    system.up()
    system.add_sqlite("shop", SHOP)
    before = system.json("sql", "-d", "shop", BY_REGION)

    install(BUILD, prefix)
    system.run("restart").check()
    processes = json.loads((system.home / "run/processes.json").read_text())
    running = {Path(f"/proc/{process['pid']}/exe").readlink() for process in processes}
    assert {prefix / f"bin/askq-{part}" for part in ("broker", "planner", "executor")} <= running
    assert rows_of(system.json("get", before["id"])) == TOTALS
    assert (system.home / "format").read_text() == "2\n"
    model.script(BY_REGION)
    assert rows_of(system.json("ask", "-d", "shop", "Totals?", "--no-caption")) == TOTALS

    system.down()
    install(RELEASE / "build", prefix)
    assert "written by a newer askq" in system.run("up", "--detach").stderr


def test_no_task_under_a_grant_goes_to_an_older_executor(mixed):
    mixed.add_sqlite("granted", SHOP)
    grant = ["grant", "add", "-d", "granted", "--group", "sales", "--deny", "orders.region"]
    assert "no executor worker that knows grants" in mixed.run(*grant).stderr
    keys = {"ASKQ_FERNET_KEYS_FILE": mixed.home / "fernet.key"}
    newer = mixed.spawn("askq-executor", env=keys)
    wait_until(lambda: mixed.run(*grant).status == 0)
    newer.terminate()
    newer.wait()
    run = mixed.json("sql", "-d", "granted", "--as", "sales", "--detach", BY_REGION)["id"]
    wait_until(lambda: mixed.json("get", run).get("waiting") == "no executor worker is connected")
    assert rows_of(mixed.json("sql", "-d", "shop", BY_REGION)) == TOTALS
    assert mixed.json("cancel", run)["error"]["kind"] == "cancelled"
