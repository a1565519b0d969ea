"""Tries every way in which a person or their model could meet a value, and looks for a marker.

Whatever is hidden has MARK in it, and nothing that is sent does."""

import json
import re

from gateway_api import OPERATIONS

MARK = "zqx"


class Search:
    def __init__(self, api, model, db):
        self.api, self.model, self.db = api, model, db
        self.seen = []

    def call(self, method, url, body=None):
        response = self.api.call(method, url, body)
        self.seen.append((f"{method} {url} {body}", response.body.decode(errors="replace")))
        return response

    def run(self, **request):
        """The run, after a look at each of its downloads."""
        run = self.call("POST", "/ask", {"db": self.db, **request}).json
        for name in "csv_url", "json_url":
            if (run.get("answer") or {}).get(name):
                self.call("GET", run["answer"][name])
        return run

    def ask(self, question, replies, **request):
        self.model.script(replies)
        return self.run(question=question, mode="debug", **request)

    def tool(self, name, **arguments):
        params = {"name": name, "arguments": arguments}
        body = {"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": params}
        return self.call("POST", "/mcp", body).ok()["result"]

    def every_route(self, names, question):
        """Each route with each of these names, and the question as its body if it takes one."""
        kinds = ["hints", "glossary", "examples", "filters", "accepted_values", "relationships"]
        for (method, template), operation in OPERATIONS.items():
            if method == "DELETE" or template.startswith("/mcp"):
                continue
            templates = {
                template.replace("{kind}", kind) for kind in [*kinds, "owner_descriptions"]
            }
            urls = {re.sub(r"\{\w+\}", name, each) for name in names for each in templates}
            body = {"question": question} if "requestBody" in operation else None
            for url in sorted(urls):
                self.call(method, url, body)
        self.tool("list_databases")
        self.tool("describe_database", db=self.db)
        self.tool("describe_database", db=self.db, question=question)

    def finish(self):
        """Gives all that was shown, after making sure that no marker is in it."""
        self.seen += [("a prompt", json.dumps(request.body)) for request in self.model.requests]
        for place, text in self.seen:
            found = re.search(f".{{0,80}}{MARK}.{{0,80}}", text, re.IGNORECASE)
            assert not found, f"{place}: {found.group()}"
        return "\n".join(text for _, text in self.seen)
