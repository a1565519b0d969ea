"""Loopback stand-ins for Kusto and Elasticsearch, written from their documented replies.

They run no query. Each holds one table, answers the queries that read its schema, and otherwise
gives the reply that a test has set."""

import json
import re
import select
import threading
from contextlib import contextmanager
from dataclasses import dataclass, field
from email.message import Message
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qs, unquote

from harness import wait_until

HANG = "hang"


@dataclass
class Response:
    body: object  # bytes, or a value to send as JSON
    status: int = 200
    headers: list = field(default_factory=list)


@dataclass
class Received:
    path: str
    headers: Message
    text: str
    hung_up: bool = False

    @property
    def json(self):
        return json.loads(self.text)


class Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def do_POST(self):
        text = self.rfile.read(int(self.headers["Content-Length"] or 0)).decode()
        request = Received(unquote(self.path), self.headers, text)
        self.server.owner.requests.append(request)
        response = self.server.owner.respond(request)
        if response is HANG:
            request.hung_up = bool(select.select([self.connection], [], [], 120)[0])
            self.close_connection = True
            return
        data = response.body
        data = data if isinstance(data, bytes) else json.dumps(data).encode()
        self.send_response(response.status)
        for name, value in [("Content-Length", str(len(data))), *response.headers]:
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(data)

    def do_GET(self):
        self.do_POST()

    def log_message(self, *_):
        pass


class Server:
    def __init__(self, tls=None):
        self.requests = []
        self.reply = None
        self._http = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
        if tls:
            self._http.socket = tls.wrap_socket(self._http.socket, server_side=True)
        self._http.owner = self
        self.address = f"127.0.0.1:{self._http.server_port}"
        threading.Thread(target=self._http.serve_forever, args=(0.05,), daemon=True).start()

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self._http.shutdown()
        self._http.server_close()

    def will_reply(self, reply):
        self.reply = reply
        self.requests = []

    def sent_to(self, path):
        return [request for request in self.requests if request.path.startswith(path)]


@contextmanager
def awaiting_refresh(system, db):
    """An unknown name has the schema read again, and those requests must not reach a later test."""

    def refreshed_at():
        return system.json("db", "show", db)["refreshed_at"]

    before = refreshed_at()
    yield
    wait_until(lambda: refreshed_at() != before, what="the refresh")


def kusto_table(columns, rows, kind="PrimaryResult"):
    described = [{"ColumnName": name, "ColumnType": type_} for name, type_ in columns.items()]
    return {"FrameType": "DataTable", "TableKind": kind, "Columns": described, "Rows": rows}


def kusto_frames(*tables, **completion):
    return [
        {"FrameType": "DataSetHeader", "IsProgressive": False, "Version": "v2.0"},
        kusto_table({"Key": "string"}, [["Visualization"]], "QueryProperties"),
        *tables,
        {"FrameType": "DataSetCompletion", "HasErrors": False, "Cancelled": False, **completion},
    ]


def kusto_error(text):
    return {
        "error": {"code": "General_BadRequest", "message": "Request is invalid", "@message": text}
    }


class Kusto(Server):
    """Also the sign-in service."""

    SECRET = "s3cret &=/+~"
    COLUMNS = {"State": "string", "title": "string", "Damage": "long"}
    ROWS = [["TEXAS", "hail", 5], ["TEXAS", None, 7], ["OHIO", "flood", 1]]

    def __init__(self, tls=None):
        super().__init__(tls)
        self.token = "token-1"
        self.target = f"kusto://app@{self.address}/Storm%20db?tenant=t1&tls=off&authority=http://{self.address}"

    def respond(self, request):
        if request.path == "/t1/oauth2/token":
            return self.sign_in(parse_qs(request.text))
        if request.headers["Authorization"] != f"Bearer {self.token}":
            return Response(b"", 401)
        text = request.json["csl"]
        if request.path == "/v1/rest/mgmt":
            return self.manage(text)
        if text.startswith(("['Locked table']", "Daily")):
            return Response(kusto_error("Principal is not authorized to read it"), 403)
        if text in ("Storms | count", "print 1"):
            return Response(kusto_frames(kusto_table({"Count": "long"}, [[len(self.ROWS)]])))
        if text == "Storms":
            return Response(kusto_frames(kusto_table(self.COLUMNS, self.ROWS)))
        return self.reply

    def sign_in(self, form):
        if form["client_secret"] != [self.SECRET]:
            reason = f"AADSTS7000215: Invalid client secret {form['client_secret'][0]}"
            return Response({"error": "invalid_client", "error_description": reason}, 401)
        return Response({"token_type": "Bearer", "expires_in": "3599", "access_token": self.token})

    def manage(self, command):
        if command.startswith(".cancel query"):
            return Response({"Tables": []})
        if command != ".show database ['Storm db'] schema as json":
            return Response(kusto_error("Entity of kind 'Database' was not found."), 400)
        dotnet = {"string": "System.String", "long": "System.Int64"}
        columns = [{"Name": name, "Type": dotnet[kind]} for name, kind in self.COLUMNS.items()]
        database = {
            "Tables": {
                "Storms": {"OrderedColumns": columns, "DocString": "One row for each storm"},
                "Locked table": {"OrderedColumns": columns[:1]},
            },
            "MaterializedViews": {"Daily": {"OrderedColumns": columns[:1]}},
        }
        schema = json.dumps({"Databases": {"Storm db": database}})
        return Response({"Tables": [{"TableName": "Table_0", "Columns": [], "Rows": [[schema]]}]})


def esql_result(columns, values, **fields):
    described = [{"name": name, "type": type_} for name, type_ in columns.items()]
    return {"took": 1, "is_partial": False, "columns": described, "values": values, **fields}


def esql_error(reason, status=400):
    cause = {"type": "verification_exception", "reason": reason}
    return Response({"error": {"root_cause": [cause], **cause}, "status": status}, status)


class Elasticsearch(Server):
    """The index `numbers-N` has N rows, and is cut as the server would cut it."""

    KEY = "c2VjcmV0LWtleQ=="
    MAX_ROWS = 10000

    def __init__(self, tls=None):
        super().__init__(tls)
        self.authorization = f"ApiKey {self.KEY}"
        self.target = f"elasticsearch://{self.address}?tls=off"

    def respond(self, request):
        if request.headers["Authorization"] != self.authorization:
            return esql_error("unable to authenticate with provided credentials", 401)
        if "/_field_caps" in request.path:
            return Response(self.field_caps())
        query = request.json["query"]
        if query.startswith(("FROM orders\n", "FROM logs-app\n", "ROW n = 1\n")):
            return self.select(query, {"status": "keyword"}, [["paid"], ["paid"], ["refunded"]])
        if numbers := re.match(r"FROM numbers-(\d+)", query):
            return self.select(query, {"n": "long"}, [[n] for n in range(int(numbers[1]))])
        return self.reply(request) if callable(self.reply) else self.reply

    def select(self, query, columns, rows):
        if "COUNT(*)" in query:
            return Response(esql_result({"n": "long"}, [[len(rows)]]))
        limit = re.search(r"\n\| LIMIT (\d+)$", query)
        kept = min(int(limit[1]), self.MAX_ROWS) if limit else 1000
        return Response(esql_result(columns, rows[:kept]))

    @staticmethod
    def field_caps():
        old, new = ".ds-logs-app-2024.01.01-000001", ".ds-logs-app-2024.02.01-000002"
        fields = {
            "status": {"keyword": None},
            "_id": {"_id": None},
            "host": {"object": [old, new], "unmapped": ["orders", ".security-7"]},
            "host.name": {"keyword": [old], "long": [new], "unmapped": ["orders", ".security-7"]},
            "@timestamp": {"date": [old, new], "unmapped": ["orders", ".security-7"]},
            "unit price": {"double": ["orders"], "unmapped": [old, new, ".security-7"]},
        }
        return {
            "indices": [old, new, ".security-7", "orders"],
            "fields": {
                name: {
                    kind: {"type": kind, "metadata_field": name == "_id"}
                    | ({"indices": indices} if indices else {})
                    for kind, indices in kinds.items()
                }
                for name, kinds in fields.items()
            },
        }
