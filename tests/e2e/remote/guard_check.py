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


def not_refused_for(dialect, cases):
    """Those of the (query, words) cases whose refusal is missing, or lacks the words or a place."""
    messages = check(dialect, [query for query, _ in cases])
    return {
        query: why
        for (query, words), why in zip(cases, messages, strict=True)
        if not why or words.lower() not in why.lower() or "(line " not in why
    }
