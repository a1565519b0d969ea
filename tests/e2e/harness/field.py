"""The cases in tests/cases/field.json: kinds of input that broke similar tools."""

import json

from .paths import ROOT


def cases(kind, dialect=None):
    """For `@pytest.mark.parametrize("case", cases("sql"), ids=case_id)`."""
    everything = json.loads((ROOT / "tests/cases/field.json").read_text(encoding="utf-8"))
    return [
        case
        for case in everything
        if case["kind"] == kind and dialect in (None, case.get("dialect"))
    ]


def case_id(case):
    return case["id"]
