"""The Dockerfile, the Compose file and the systemd units, each checked with its own tool."""

import json
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from cluster import listening

from harness import BIN, ROOT, free_port


def tool(name, *arguments):
    if not shutil.which(name):
        pytest.skip(f"{name} is not installed")
    done = subprocess.run([name, *arguments], capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
    return done


def test_the_dockerfile_lints_clean():
    linter = ROOT / "node_modules/.bin/dockerfile-utils"
    assert json.loads(tool(linter, "lint", "--json", ROOT / "Dockerfile").stdout) == []


def test_compose_reads_every_profile():
    file = ROOT / "deploy/container/compose.yaml"
    assert tool("docker-compose", "-f", file, "config", "--services").stdout.split() == ["askq"]
    config = tool("docker-compose", "-f", file, "--profile", "*", "config", "--format", "json")
    assert config.stderr == ""
    services = json.loads(config.stdout)["services"]
    assert {"postgres", "prometheus", "langfuse"} <= set(services)
    ports = [port for service in services.values() for port in service.get("ports", [])]
    assert {port["host_ip"] for port in ports} == {"127.0.0.1"}


def test_the_units_verify_and_are_hardened(tmp_path):
    folder = shutil.copytree(ROOT / "deploy/systemd", tmp_path / "units")
    for file in folder.glob("*.service"):
        file.write_text(file.read_text().replace("/usr/bin", str(BIN)))
    roles = [f"askq-role@{role}" for role in ("planner", "executor", "sandbox", "gateway")]
    units = [folder / f"{name}.service" for name in ("askq-system", "askq-broker", *roles)]
    assert "askq" not in tool("systemd-analyze", "verify", *units).stderr
    # Exposure is in tenths, from 0 to 100; a unit with no hardening scores about 96.
    tool("systemd-analyze", "security", "--offline=true", "--threshold=20", *units)


@pytest.mark.skipif(not shutil.which("systemd-analyze"), reason="systemd is not installed")
def test_every_part_works_under_the_units_filters():
    with listening(f"tcp://127.0.0.1:{free_port()}") as system:
        # LeakSanitizer needs ptrace, which the units forbid.
        system.env["ASAN_OPTIONS"] += ":detect_leaks=0"
        filtered = [Path(__file__).with_name("unit_filter.py"), BIN / "askq"]
        flags = ["--detach", "--executors", 1, "--sandbox-spares", 0, "--http", "127.0.0.1:0"]
        system.run(*filtered, "up", *flags, program=sys.executable).check()
        system.add_sqlite("db", "CREATE TABLE t (n); INSERT INTO t VALUES (2), (3);")
        query = {"type": "sql", "id": "q", "sql": "SELECT n FROM t", "output_var": "t"}
        block = {"type": "sandbox", "id": "p", "inputs": ["t"], "outputs": ["total"]}
        plan = {"version": "1", "blocks": [query, block | {"code": "total = t.n.sum()"}]}
        assert system.json("run", "-d", "db", "-", stdin=plan)["answer"]["rows"] == [[5]]
