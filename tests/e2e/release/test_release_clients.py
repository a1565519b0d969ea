"""The release's command, and a program written for its libaskq, against this build."""

import subprocess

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
    known_to,
    needs_release,
    plan_of,
    rows_of,
)

from harness import BUILD, free_port

pytestmark = needs_release
LISTEN = f"tcp://127.0.0.1:{free_port()}"
LIBRARIES = {"release": RELEASE / "build/lib", "new": BUILD / "lib"}


@pytest.fixture(scope="module")
def system_options():
    return {"up": False, "sandboxes": 1}


@pytest.fixture(scope="module")
def old(system):
    """This build's system, to which the test talks through the release's command."""
    credentials = ["credentials", "create", "client", "-o", "client.json"]
    system.run(*credentials, program=RELEASE_BIN / "askq").check()
    system.up("--listen", LISTEN)
    new_programs, system.programs = system.programs, RELEASE_BIN
    system.add_sqlite("shop", SHOP)
    yield system
    system.programs = new_programs


def test_the_command_asks(old, model):
    model.script([NO_SUCH_COLUMN, BY_REGION, CAPTION])
    run = old.json("ask", "-d", "shop", "Totals by region?")
    assert (rows_of(run), run["usage"]["repairs"]) == (TOTALS, 1)
    assert run["answer"]["caption"] == CAPTION
    assert old.run("get", "last", "--csv").stdout.split() == ["region,total", "north,12", "south,7"]
    assert BY_REGION in old.run("replay", "last").check().stdout

    model.script(BY_REGION)
    flags = ["--mode", "accurate", "--candidates", 2, "--no-caption", "--evidence", "Use totals."]
    assert rows_of(old.json("ask", "--follow", run["id"], "And now?", *flags)) == TOTALS
    assert "orders" in old.run("context", "-d", "shop", "Totals?").check().stdout


def test_the_command_gets_large_results_artifacts_and_errors(old):
    assert rows_of(old.json("sql", "-d", "shop", LARGE)) == LARGE_ROWS
    run = old.json("run", "-d", "shop", "-", stdin=plan_of(WRITE_FILE, totals=BY_REGION))
    assert (rows_of(run), run["warnings"]) == (TOTALS, [])
    assert old.run("artifact", run["id"], "numbers.json").stdout == FILE_TEXT
    assert old.json("get", run["id"], "--step", "totals")["answer"]["rows"] == TOTALS

    refused = old.run("sql", "-d", "shop", NO_SUCH_COLUMN, "--json")
    assert (refused.status, refused.json["error"]["kind"]) == (1, "invalid_sql")
    old.run("delete", run["id"]).check()
    assert old.json("get", run["id"])["error"]["kind"] == "not_found"


def test_every_flag_of_a_request_is_still_known(old):
    limits = ["--row-cap", 1, "--timeout", 60, "--deadline", 90, "--idempotency-key", "once"]
    run = old.json("sql", "-d", "shop", BY_REGION, *limits)
    assert rows_of(run) == TOTALS[:1]
    assert [warning["kind"] for warning in run["warnings"]] == ["truncated"]
    assert old.json("sql", "-d", "shop", BY_REGION, *limits)["id"] == run["id"]
    assert old.json("sql", "-d", "shop", BY_REGION, "--plan-only")["answer"] is None


def test_both_commands_see_what_the_release_manages(old):
    old.add_sqlite("managed", SHOP, "--deny", "orders.total", "--max-rows", 9, "--immutable")
    for change in [
        "db set managed --privacy schema --timezone UTC --max-timeout 9 --max-concurrent 2",
        "db refresh managed",
        "hint add -d managed careful --table orders --trigger total",
        "glossary add -d managed big huge",
        "quota set small --questions 5",
        "tenant create acme --plan small --tokens 900",
        "key create reader --tenant acme --user ann",
    ]:
        old.run(*change.split()).check()
    for command, expected in {
        "db list": "managed",
        "db show managed": "orders.total",
        "hint list -d managed": "careful",
        "glossary list -d managed": "huge",
        "quota list": "small",
        "tenant list": "acme",
        "key list --tenant acme": "ann",
        "usage --tenant acme": "900",
    }.items():
        assert expected in old.run(*command.split()).check().stdout
        view = old.json(*command.split())
        assert known_to(view, old.json(*command.split(), program=BUILD / "bin/askq")) == view
    assert "executor" in old.run("status").check().stdout
    for removal in ["key revoke reader --tenant acme", "tenant remove acme", "db remove managed"]:
        old.run(*removal.split()).check()


@pytest.fixture(scope="module")
def tour(old):
    """The command line of the release's test of every function, linked with its own library."""
    program, source = old.folder / "tour", RELEASE / "source"
    # A sanitised library loads only into a sanitised program. Its version may be any.
    flags = ["-fsanitize=address,undefined", "-DASKQ_VERSION=askq_version()", "-o", program]
    library = ["-I", source / "client/library", "-L", LIBRARIES["release"], "-laskq"]
    subprocess.run(["cc", *flags, source / "tests/e2e/client/library_tour.c", *library], check=True)
    return program, LISTEN, "client.json", old.owner_key


@pytest.mark.parametrize("library", LIBRARIES)
def test_a_program_linked_with_the_release_runs_on_either_library(old, tour, library):
    program, *arguments = tour
    old.run(*arguments, program=program, env={"LD_LIBRARY_PATH": LIBRARIES[library]}).check()
