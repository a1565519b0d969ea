"""A mail server and a webhook's receiver, both on loopback."""

import base64
import email
import email.policy
import hmac
import json
import threading
from dataclasses import dataclass
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from aiosmtpd.controller import Controller
from aiosmtpd.smtp import AuthResult

from harness import free_port, wait_until


class MailServer:
    """aiosmtpd. It refuses nobody@ for good."""

    def __init__(self, **options):
        self.letters = []
        self.passwords = []
        options["authenticator"] = self.authenticate
        self.port = free_port()
        self.controller = Controller(self, "127.0.0.1", self.port, ready_timeout=60, **options)

    def __enter__(self):
        self.controller.start()
        return self

    def __exit__(self, *_):
        self.controller.stop()

    def authenticate(self, server, session, envelope, mechanism, given):
        self.passwords.append(given.password)
        return AuthResult(success=given.password == b"p@ss")

    async def handle_RCPT(self, server, session, envelope, address, options):
        if address.startswith("nobody@"):
            return "550 no such mailbox"
        envelope.rcpt_tos.append(address)
        return "250 OK"

    async def handle_DATA(self, server, session, envelope):
        letter = email.message_from_bytes(envelope.content, policy=email.policy.default)
        self.letters.append((envelope.rcpt_tos, letter))
        return "250 OK"

    def wait_for(self, address):
        return wait_until(lambda: [letter for to, letter in self.letters if to == [address]])[0]


@dataclass
class Post:
    path: str
    headers: dict
    body: bytes

    @property
    def run(self):
        return json.loads(self.body)

    def is_signed_with(self, secret):
        claim = f"{self.headers['webhook-id']}.{self.headers['webhook-timestamp']}.".encode()
        key = base64.b64decode(secret.removeprefix("whsec_"))
        signature = base64.b64encode(hmac.digest(key, claim + self.body, "sha256")).decode()
        return self.headers["webhook-signature"] == f"v1,{signature}"


class Hooks(ThreadingHTTPServer):
    """`statuses` holds, by path, what to answer before it answers 200.

    For None it says nothing, until the caller hangs up."""

    def __init__(self):
        super().__init__(("127.0.0.1", 0), Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.posts = []
        self.statuses = {}
        threading.Thread(target=self.serve_forever, args=[0.05], daemon=True).start()

    def __exit__(self, *_):
        self.shutdown()
        self.server_close()

    def at(self, path):
        return [post for post in self.posts if post.path == path]

    def wait_for(self, path, count=1):
        return wait_until(lambda: len(self.at(path)) >= count and self.at(path))


class Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        headers = {name.lower(): value for name, value in self.headers.items()}
        self.server.posts.append(Post(self.path, headers, body))
        status = (self.server.statuses.get(self.path) or [200]).pop(0)
        if status is None:
            self.rfile.read()
            return
        self.send_response(status)
        self.send_header("Location", f"{self.server.url}/elsewhere")
        self.send_header("Content-Length", "0")
        self.end_headers()

    do_GET = do_POST

    def log_message(self, *_):
        pass
