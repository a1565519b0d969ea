"""The Dockerfile, the Compose file and the systemd units, each checked with its own tool."""

import json
import shutil
import subprocess

import pytest

from harness import BIN, ROOT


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
