"""An OpenAI-compatible server on loopback that says what a test tells it to."""

import json
import select
import threading
import time
from dataclasses import dataclass, field
from email.message import Message
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer


@dataclass
class Reply:
    """`content` is the model's text; a dict, such as a plan, is sent as JSON text."""

    content: object = ""
    delay: float = 0
    finish_reason: str = "stop"
    reply_field: str = "content"  # where the text goes, such as "reasoning_content"
    status: int = 200
    headers: dict = field(default_factory=dict)
    body: object = None  # replaces the whole HTTP body: bytes, or a value to send as JSON
    hold: threading.Event | None = None  # the reply waits until this is set


@dataclass
class Request:
    path: str
    headers: Message
    body: dict
    at: float = field(default_factory=time.monotonic)
    hung_up: bool = False  # the client left before its reply was due

    @property
    def text(self):
        """Every message of the prompt, joined."""
        return "\n".join(str(message["content"]) for message in self.body.get("messages", []))


class ScriptedModel:
    """A script is a reply, a list of replies whose last repeats, or a function from a Request to
    a reply. A reply is text, a dict or a Reply. Options, such as `delay`, are Reply's fields.

    What the server says of itself is in `pages`, by path, and who asked for it in `lookups`."""

    def __init__(self, script="SELECT 1", port=0, **options):
        self._lock = threading.Lock()
        self._stopped = threading.Event()
        self._initial = (script, options)
        self.in_flight = 0
        self.reset()
        self._server = Server(("127.0.0.1", port), Handler)
        self._server.model = self
        self.port = self._server.server_port
        self.url = f"http://127.0.0.1:{self.port}/v1"
        self.env = {
            "ASKQ_LLM_PROVIDER": "openai",
            "ASKQ_LLM_URL": self.url,
            "ASKQ_LLM_MODEL": "scripted",
        }
        threading.Thread(target=self._server.serve_forever, args=(0.05,), daemon=True).start()

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.stop()

    def script(self, script, **options):
        with self._lock:
            self._script = list(script) if isinstance(script, list) else script
            self._options = options

    def reset(self):
        """Forgets the requests, and goes back to the script that it was made with."""
        self.script(self._initial[0], **self._initial[1])
        self.requests = []
        self.pages = {
            "/v1/models": {"object": "list", "data": [{"id": "scripted"}]},
            "/health": {"status": "ok"},
        }
        self.lookups = []
        self.most_in_flight = 0

    def stop(self):
        self._stopped.set()
        self._server.shutdown()
        self._server.server_close()

    def answer(self, request, connection):
        """The Reply once it is due, or None if there is nobody left to send it to."""
        with self._lock:
            self.requests.append(request)
            self.in_flight += 1
            self.most_in_flight = max(self.most_in_flight, self.in_flight)
            reply, options = self._script, self._options
            if isinstance(reply, list):
                reply = reply.pop(0) if len(reply) > 1 else reply[0]
        try:
            if callable(reply):
                reply = reply(request)
            if not isinstance(reply, Reply):
                reply = Reply(reply, **options)
            return reply if self._wait(reply, request, connection) else None
        finally:
            with self._lock:
                self.in_flight -= 1

    def _wait(self, reply, request, connection):
        watch = select.poll()
        watch.register(connection, select.POLLRDHUP)
        while not self._stopped.is_set():
            left = request.at + reply.delay - time.monotonic()
            if reply.hold and not reply.hold.is_set():
                left = 0.02
            if watch.poll(1000 * min(max(left, 0), 1)):
                request.hung_up = True
                return False
            if left <= 0:
                return True
        return False


def response_body(request, reply):
    if reply.body is not None:
        return reply.body
    text = json.dumps(reply.content) if isinstance(reply.content, dict) else reply.content
    if reply.status != 200:
        return {"error": {"message": text, "type": "scripted_error"}}
    message = {"role": "assistant", "content": "", reply.reply_field: text}
    choices = [
        {"index": index, "message": message, "finish_reason": reply.finish_reason}
        for index in range(request.body.get("n", 1))
    ]
    read, written = len(request.text) // 4 + 1, len(text or "") // 4 + 1
    return {
        "object": "chat.completion",
        "model": request.body.get("model"),
        "choices": choices,
        "usage": {
            "prompt_tokens": read,
            "completion_tokens": written,
            "total_tokens": read + written,
        },
    }


class Server(ThreadingHTTPServer):
    request_queue_size = 1024


class Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def handle(self):
        try:
            super().handle()
        except ConnectionError:
            self.close_connection = True

    def do_GET(self):
        self.server.model.lookups.append(Request(self.path, self.headers, {}))
        page = self.server.model.pages.get(self.path.partition("?")[0])
        self.respond(Reply(status=200 if page else 404), page or {"error": "no such page"})

    def do_POST(self):
        body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        if self.path == "/api/show":
            self.do_GET()
            return
        request = Request(self.path, self.headers, body)
        if reply := self.server.model.answer(request, self.connection):
            self.respond(reply, response_body(request, reply))
        else:
            self.close_connection = True

    def respond(self, reply, body):
        data = body if isinstance(body, bytes) else json.dumps(body).encode()
        headers = {"Content-Type": "application/json", "Content-Length": len(data), **reply.headers}
        self.send_response(reply.status)
        for name, value in headers.items():
            self.send_header(name, str(value))
        self.end_headers()
        self.wfile.write(data)

    def log_message(self, *_):
        pass
