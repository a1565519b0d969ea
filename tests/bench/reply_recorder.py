"""Stands between askq and a model server, and keeps every reply under a digest of its request."""

import hashlib
import json
import re
import urllib.request
from pathlib import Path

from harness import Reply, Request

# The prompt names the day, which must not make yesterday's replies useless.
TODAY = re.compile(r"Today is [^.]*\.")


class ReplyRecorder:
    """A script for ScriptedModel. It repeats a kept reply, or else asks the server at `url`."""

    def __init__(self, path: Path, url: str | None, fresh: bool) -> None:
        self._path, self._url, self._fresh = path, url, fresh
        lines = path.read_text().splitlines() if path.exists() else []
        self._kept = {record["request"]: record for record in map(json.loads, lines)}
        self.repeated = self.missing = 0

    def __call__(self, request: Request) -> Reply:
        if request.body.get("max_tokens") == 1:
            return Reply("")  # askq only warms the server's cache
        asked = TODAY.sub("", json.dumps(request.body, sort_keys=True))
        key = hashlib.sha256(asked.encode()).hexdigest()[:24]
        if key in self._kept and not self._fresh:
            self.repeated += 1
        elif self._url:
            self._kept[key] = {"request": key, **self._ask(request)}
            with self._path.open("a") as file:
                print(json.dumps(self._kept[key]), file=file)
        else:
            self.missing += 1
            return Reply("No reply to this prompt is kept.")
        return Reply(body=as_completion(self._kept[key]))

    def _ask(self, request: Request) -> dict:
        call = urllib.request.Request(
            f"{self._url}/chat/completions",
            json.dumps(request.body).encode(),
            {"Content-Type": "application/json"},
        )
        with urllib.request.urlopen(call) as response:
            completion = json.load(response)
        [choice] = completion["choices"]
        usage = completion["usage"]
        return {
            "reply": choice["message"]["content"],
            "finish": choice["finish_reason"],
            "tokens": [usage["prompt_tokens"], usage["completion_tokens"]],
        }


def as_completion(record: dict) -> dict:
    read, written = record["tokens"]
    message = {"role": "assistant", "content": record["reply"]}
    return {
        "choices": [{"message": message, "finish_reason": record["finish"]}],
        "usage": {"prompt_tokens": read, "completion_tokens": written},
    }
