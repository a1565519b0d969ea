"""libaskq, and its example."""

import re
import subprocess

import pytest
from client_support import BY_REGION, SHOP, counting

from harness import BUILD, ROOT, free_port

LISTEN = f"tcp://127.0.0.1:{free_port()}"


@pytest.fixture(scope="module")
def system_options():
    return {"up": False}


@pytest.fixture(scope="module")
def remote(system):
    """The environment of a client on another host."""
    system.run("credentials", "create", "client", "-o", "client.json").check()
    system.up("--listen", LISTEN)
    system.add_sqlite("shop", SHOP)
    return {
        "ASKQ_BROKER": LISTEN,
        "ASKQ_CREDENTIALS": system.folder / "client.json",
        "ASKQ_KEY": system.json("key", "create", "example")["key"],
        "ASKQ_HOME": system.folder / "elsewhere",
    }


def test_the_example_asks_over_tcp(system, model, remote):
    def ask(db):
        return system.run(db, "What is there?", program=BUILD / "examples/example_ask", env=remote)

    model.script(BY_REGION)
    assert ask("shop").check().stdout == "name\ttotal\nnorth\t12\nsouth\t7\n"
    model.script(
        f"SELECT printf('%.99c', 'x') AS x, NULL AS y, i / 2.0 AS z FROM ({counting(9000)})"
    )
    assert ask("shop").check().stdout.splitlines()[-1] == "x" * 99 + "\tNULL\t4500.0"
    refused = ask("nowhere")
    assert refused.status == 1
    assert "nowhere" in refused.stderr


def test_every_function_works(system, remote):
    arguments = [remote[name] for name in ("ASKQ_BROKER", "ASKQ_CREDENTIALS", "ASKQ_KEY")]
    system.run(*arguments, program=BUILD / "tests/library_tour").check()


def test_the_library_has_a_soname_and_exports_only_its_header():
    library = BUILD / "lib/libaskq.so"
    assert "[libaskq.so.0]" in subprocess.check_output(["readelf", "-d", library], text=True)
    symbols = subprocess.check_output(["nm", "-Dj", "--defined-only", library], text=True).split()
    header = (ROOT / "client/library/askq.h").read_text()
    declared = re.findall(r"^ASKQ_API .*?(askq_\w+)\(", header, re.MULTILINE)
    assert {symbol for symbol in symbols if not symbol.startswith("_")} == set(declared)
