"""Loopback stand-ins for the model hub and llama.cpp."""

import hashlib
import sys
from http.server import BaseHTTPRequestHandler

from harness import BUILD, ROOT

COUNT = "SELECT count(*) + 4200 AS customers FROM customers"
WEIGHTS = b"GGUF" + bytes(2_000_000)
SCRIPTS = BUILD / "share/askq/model"
# For each default model, best first: its ready file, and the repository of its weights.
DEFAULTS = [
    line.split()
    for line in (SCRIPTS / "defaults.txt").read_text().splitlines()
    if not line.startswith("#")
]

LLAMA_SERVER = f"""#!{sys.executable} -B
import signal, sys
sys.path.insert(0, {str(ROOT / "tests/e2e")!r})
from harness import ScriptedModel
assert any(argument.endswith(".gguf") for argument in sys.argv)
ScriptedModel({COUNT!r}, port=int(sys.argv[sys.argv.index("--port") + 1]))
signal.pause()
"""


def on_hub(file):
    """The path of OWNER/REPOSITORY/FILE in a request."""
    owner, repository, name = file.split("/", 2)
    return f"/{owner}/{repository}/resolve/main/{name}"


class Hub(BaseHTTPRequestHandler):
    """Serves `server.files`. For a path in `server.claims`, the digest is that of other bytes."""

    def do_HEAD(self):
        self.server.seen.append((self.command, self.path))
        found = self.path in self.server.files
        content = self.server.files.get(self.path, b"")
        start = int(self.headers.get("Range", "bytes=0-")[6:-1])
        if start and start >= len(content):
            self.send_error(416)
            return b""
        self.send_response((206 if start else 200) if found else 403)
        self.send_header("Content-Length", len(content) - start)
        self.send_header("Content-Range", f"bytes {start}-{len(content) - 1}/{len(content)}")
        digest = hashlib.sha256(self.server.claims.get(self.path, content)).hexdigest()
        self.send_header("X-Linked-ETag", f'"{digest}"')
        self.end_headers()
        return content[start:]

    def do_GET(self):
        self.wfile.write(self.do_HEAD())

    def log_message(self, *_):
        pass


def add_program(machine, name, text):
    (machine.folder / "bin" / name).write_text(text)
    (machine.folder / "bin" / name).chmod(0o755)
