"""An OpenID provider on loopback, and a client that goes through its pages without a browser."""

import json
import os
import shutil
import socket
import subprocess
from contextlib import contextmanager
from http.cookiejar import CookieJar
from pathlib import Path
from urllib.error import HTTPError
from urllib.parse import parse_qs, urlencode, urljoin, urlsplit
from urllib.request import HTTPCookieProcessor, HTTPRedirectHandler, ProxyHandler, build_opener

import pytest
from gateway_api import Api

from harness import ROOT, free_port, wait_until

TOOLS = Path(os.environ.get("ASKQ_TOOLS", "/nonexistent"))


class Provider:
    """It is on `localhost` and the gateway on 127.0.0.1, so a browser takes them for two sites."""

    def __init__(self):
        self.port = free_port()
        self.url = f"http://localhost:{self.port}"
        self.gateway = f"127.0.0.1:{free_port()}"
        self.env = {
            "ASKQ_OIDC_ISSUER": self.url,
            "ASKQ_OIDC_CLIENT_ID": "askq",
            "ASKQ_OIDC_CLIENT_SECRET": "a secret: with+signs",
        }

    def is_listening(self):
        with socket.socket() as probe:
            return probe.connect_ex(("127.0.0.1", self.port)) == 0

    def control(self, **order):
        opener = build_opener(ProxyHandler({}))
        opener.open(f"{self.url}/control", json.dumps(order).encode()).close()

    def describe(self, login, **claims):
        claims = {"email": f"{login}@example.com", "email_verified": True, **claims}
        self.control(people={login: claims})


@contextmanager
def running_provider():
    if not (TOOLS / "oidc/installed").exists():
        pytest.skip("the OpenID provider is not installed: tests/run does that")
    provider = Provider()
    script = ROOT / "tests/oidc/provider.mjs"
    command = [shutil.which("node"), script, str(provider.port)]
    command.append(f"http://{provider.gateway}/auth/callback")
    with subprocess.Popen(command, env={"ASKQ_TOOLS": str(TOOLS)}) as process:
        try:
            wait_until(provider.is_listening, what="the provider")
            yield provider
        finally:
            process.kill()


class StayPut(HTTPRedirectHandler):
    def redirect_request(self, *_):
        return None


class Visitor:
    """Keeps cookies, and follows redirects one at a time."""

    def __init__(self, url):
        self.url = url
        self.jar = CookieJar()
        self.opener = build_opener(ProxyHandler({}), HTTPCookieProcessor(self.jar), StayPut())

    def step(self, url, form=None):
        """Where the response leads, or None for a page."""
        try:
            self.opener.open(url, urlencode(form).encode() if form else None).close()
        except HTTPError as moved:
            with moved:
                assert moved.code in (302, 303), moved.read()
                return urljoin(url, moved.headers["Location"])
        return None

    def callback_for(self, login):
        """The address to which the provider sends this person back."""
        url = f"{self.url}/auth/login"
        while not url.startswith(f"{self.url}/auth/callback"):
            url = self.step(url) or self.step(url, {"login": login})
        return url

    def arrive(self, callback):
        """What the web page is told: its `key`, or the `trouble`."""
        fragment = parse_qs(urlsplit(self.step(callback)).fragment)
        return {name: values[0] for name, values in fragment.items()}

    @property
    def cookie(self):
        return next(f"askq={each.value}" for each in self.jar if each.name == "askq")


class Page(Api):
    """Calls as the web page of someone who has signed in does."""

    def __init__(self, url, key, cookie):
        super().__init__(url, key)
        self.cookie = cookie

    def exchange(self, method, url, body=None, headers=None):
        return super().exchange(method, url, body, {"Cookie": self.cookie, **(headers or {})})


def attempt(system, login):
    visitor = Visitor(system.url)
    return visitor.arrive(visitor.callback_for(login))


def sign_in(system, login):
    visitor = Visitor(system.url)
    told = visitor.arrive(visitor.callback_for(login))
    assert "key" in told, system.logs("*gateway*")
    return Page(system.url, told["key"], visitor.cookie)
