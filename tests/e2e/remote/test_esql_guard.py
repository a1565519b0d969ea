"""The ES|QL guard on published queries."""

import json

from guard_check import refused


def test_no_published_query_is_refused(shared_data):
    entries = json.loads((shared_data / "esql/queries.json").read_text())
    assert refused("esql", [entry["query"] for entry in entries]) == {}
