"""An HTTP client that holds every response to the OpenAPI document."""

import asyncio
import http.client
import json
import re
import socket
from contextlib import closing, contextmanager
from dataclasses import dataclass
from urllib.parse import urlsplit

import jsonschema

from harness import ROOT

OPENAPI = json.loads((ROOT / "gateway/api/openapi.json").read_text())
OPERATIONS = {
    (method.upper(), path): operation
    for path, methods in OPENAPI["paths"].items()
    for method, operation in methods.items()
}
SHOP = """
CREATE TABLE orders (id INTEGER PRIMARY KEY, region TEXT, total INTEGER);
INSERT INTO orders VALUES (1, 'north', 5), (2, 'north', 7), (3, 'south', 7);
"""
BY_REGION = "SELECT region, sum(total) AS total FROM orders GROUP BY region ORDER BY region"


def python_plan(code, outputs=()):
    query = {"type": "sql", "id": "q", "sql": "SELECT * FROM orders", "output_var": "orders"}
    block = {"type": "sandbox", "id": "p", "inputs": ["orders"], "outputs": outputs, "code": code}
    return {"version": "1", "blocks": [query, block]}


@dataclass
class Response:
    status: int
    headers: http.client.HTTPMessage
    body: bytes

    @property
    def json(self):
        return json.loads(self.body)

    @property
    def refusal(self):
        assert self.status >= 400, self.body
        return self.status, self.json["error"]["kind"]

    @property
    def message(self):
        return self.json["error"]["message"]

    def ok(self):
        assert self.status < 300, self.body
        return self.json if self.body else None


def operation_of(method, url):
    for (described_method, template), operation in OPERATIONS.items():
        pattern = re.sub(r"\{\w+\}", "[^/]+", template.replace("{path}", ".+"))
        if method == described_method and re.fullmatch(pattern, urlsplit(url).path):
            return operation
    return None


def validate(value, schema):
    jsonschema.Draft202012Validator({**schema, "components": OPENAPI["components"]}).validate(value)


def check_against_openapi(method, url, response):
    operation = operation_of(method, url)
    if not operation:
        assert method == "HEAD" or response.status in (404, 405), f"{method} {url} is not described"
        return
    described = operation["responses"].get(str(response.status))
    assert described, f"{method} {url} gave an undescribed {response.status}: {response.body}"
    if "$ref" in described:
        described = OPENAPI["components"]["responses"][described["$ref"].split("/")[-1]]
    content = described.get("content", {})
    if not content:
        assert response.body == b""
    elif "*/*" not in content:
        media_type = response.headers.get_content_type()
        assert media_type in content
        if media_type == "application/json":
            validate(response.json, content[media_type]["schema"])


class Api:
    def __init__(self, url, key=None):
        self.url = url
        self.key = key
        self.address = (urlsplit(url).hostname, urlsplit(url).port)

    def using(self, key):
        return Api(self.url, key)

    @contextmanager
    def exchange(self, method, url, body=None, headers=None):
        if isinstance(body, dict):
            body = json.dumps(body).encode()
        key = {"X-API-Key": self.key} if self.key else {}
        with closing(http.client.HTTPConnection(*self.address, timeout=90)) as connection:
            connection.request(method, url, body, {**key, **(headers or {})})
            with connection.getresponse() as raw:
                yield raw

    def call(self, method, url, body=None, headers=None):
        with self.exchange(method, url, body, headers) as raw:
            response = Response(raw.status, raw.headers, raw.read())
        check_against_openapi(method, url, response)
        return response

    def get(self, url, **options):
        return self.call("GET", url, **options)

    def post(self, url, body=None, **options):
        return self.call("POST", url, body, **options)

    def patch(self, url, body):
        return self.call("PATCH", url, body)

    def delete(self, url):
        return self.call("DELETE", url)

    def ask(self, db="shop", **request):
        return self.post("/ask", {"db": db, **request})

    def events(self, run):
        """Yields (name, data) as each event arrives."""
        with self.exchange("GET", f"/runs/{run}/events") as raw:
            assert (raw.status, raw.headers.get_content_type()) == (200, "text/event-stream")
            for line in raw:
                if line.startswith(b"event: "):
                    name, data = line.split()[1].decode(), json.loads(next(raw)[len("data: ") :])
                    shape = "Error" if name == "error" else "Run"
                    validate(data, {"$ref": f"#/components/schemas/{shape}"})
                    yield name, data

    def encode_post(self, url, body, headers=None):
        data = json.dumps(body).encode()
        fields = {"Host": "askq", "X-API-Key": self.key, "Content-Length": len(data)}
        fields |= {"Connection": "close", **(headers or {})}
        lines = "".join(f"{name}: {value}\r\n" for name, value in fields.items())
        return f"POST {url} HTTP/1.1\r\n{lines}\r\n".encode() + data

    def start_post(self, url, body, headers=None):
        """A socket on which the request has been sent, for `read_response` or for closing."""
        connection = socket.create_connection(self.address, timeout=90)
        connection.sendall(self.encode_post(url, body, headers))
        return connection

    def post_together(self, url, bodies):
        """Sends each body on a connection of its own, all at once. Gives (status, JSON) pairs."""

        async def post(body):
            reader, writer = await asyncio.open_connection(*self.address)
            writer.write(self.encode_post(url, body))
            head, _, content = (await reader.read()).partition(b"\r\n\r\n")
            writer.close()
            return int(head.split()[1]), json.loads(content)

        async def post_all():
            return await asyncio.wait_for(asyncio.gather(*map(post, bodies)), 120)

        return asyncio.run(post_all())


def read_response(connection):
    with connection, closing(http.client.HTTPResponse(connection)) as raw:
        raw.begin()
        return Response(raw.status, raw.headers, raw.read())
