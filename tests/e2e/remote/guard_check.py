"""`askq check` over many queries in one process."""

import json

from harness import System


def check(dialect, queries):
    """The refusal of each query, or None where it passes."""
    lines = "".join(json.dumps({"query": query}) + "\n" for query in queries)
    with System(up=False) as system:
        output = system.run("check", "--dialect", dialect, "--lines", stdin=lines).check().stdout
    verdicts = [json.loads(line) for line in output.split("\n") if line]
    assert len(verdicts) == len(queries)
    return [None if verdict["ok"] else verdict["message"] for verdict in verdicts]


def refused(dialect, queries):
    """The queries that are refused, each with its message."""
    return {query: why for query, why in zip(queries, check(dialect, queries), strict=True) if why}
