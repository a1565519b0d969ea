"""Certificates for servers that speak TLS."""

import subprocess

import pytest


def make_certificate(folder, name, *flags):
    command = "openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -days 2"
    files = ["-subj", f"/CN={name}", "-keyout", f"{name}.key", "-out", f"{name}.crt"]
    subprocess.run([*command.split(), *files, *flags], cwd=folder, check=True, capture_output=True)


@pytest.fixture(scope="session")
def certificates(tmp_path_factory):
    folder = tmp_path_factory.mktemp("certificates")
    make_certificate(folder, "authority")
    make_certificate(folder, "stranger")
    signed = ["-CA", "authority.crt", "-CAkey", "authority.key"]
    make_certificate(folder, "server", *signed, "-addext", "subjectAltName=DNS:localhost")
    return folder
