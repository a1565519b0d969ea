"""The KQL guard against Microsoft's parser."""

import json
import random
import subprocess
from pathlib import Path

from guard_check import check, refused

from harness import ROOT

OUTSIDE_PLUGINS = [
    *["http_request", "http_request_post", "sql_request", "mysql_request", "postgresql_request"],
    *["cosmosdb_sql_request", "azure_digital_twins_query_request", "infer_storage_schema"],
    *["infer_storage_schema_with_suggestions", "ai_embed_text", "ai_embeddings"],
    *["ai_chat_completion", "ai_chat_completion_prompt", "python", "r", "csharp", "dax_request"],
    *["execute_query", "execute_show_command", "external_datatable", "a_future_plugin"],
]
OUTSIDE_CALLS = {"cluster", "database", "external_table", "workspace", "app"}
OUTSIDE_NODES = {
    *["Command", "SetOptionStatement", "AliasStatement", "ExternalDataExpression", "Directive"],
    *["InlineExternalTableExpression", "MacroExpandOperator", "EntityGroup"],
}

CASES = json.loads((ROOT / "tests/cases/guards/kql.json").read_text())
EXPRESSIONS = [text for text, _ in CASES["expressions"]]
HONEST = CASES["honest"] + [f"{trap} T" for trap in CASES["traps"]]


def hostile_queries():
    nested = [form.replace("{}", text) for text in EXPRESSIONS for form in CASES["nestings"]]
    trapped = [f"{trap} {text} // '\"```" for text in EXPRESSIONS for trap in CASES["traps"]]
    led = [lead + text for text, _ in CASES["statements"] for lead in CASES["leads"]]
    return nested + trapped + led


def parse(queries):
    script = Path(__file__).with_name("kusto_oracle.cjs")
    done = subprocess.run(
        ["node", script], input=json.dumps(queries), capture_output=True, text=True
    )
    assert done.returncode == 0, done.stderr
    return json.loads(done.stdout)


def reaches_outside(parsed):
    return bool(
        OUTSIDE_NODES & set(parsed["nodes"])
        or OUTSIDE_CALLS & set(parsed["calls"])
        or set(OUTSIDE_PLUGINS) & set(parsed["plugins"])
    )


def trap_soup(count):
    """Seeded mixes of quotes, comments and literals around something that reaches outside."""
    pieces = [
        *["'", '"', "```", "~~~", "@'", '@"', "h'", "\\", "\\\\", "''", "//", "\n", "\r", "\u2028"],
        *["datetime(", "guid(", "time(", ")", " ", "a", "=~", "in~", "['", "']", ",", "\u0085"],
    ]
    rng = random.Random(4)

    def noise():
        return "".join(rng.choices(pieces, k=rng.randint(1, 4)))

    return [
        f"print {noise()} | union ({rng.choice(EXPRESSIONS[:16])}) "
        f"{rng.choice(['//', ''])}{noise()}"
        for _ in range(count)
    ]


def test_microsofts_parser_agrees():
    soup = trap_soup(8000)
    passed = [query for query, why in zip(soup, check("kql", soup), strict=True) if not why]
    assert len(passed) > 100
    hostile = [query for query in hostile_queries()[::3] if "select" not in query.lower()]
    parsed = dict(zip(queries := hostile + HONEST + passed, parse(queries), strict=True))

    # The hostile cases are real: the parser finds the construct in each.
    assert [query for query in hostile if not reaches_outside(parsed[query])] == []
    assert [query for query in HONEST if not parsed[query]["valid"]] == []
    # The parser's names do not tell a query's own function from Azure Monitor's.
    plain = [query for query in HONEST if "let app" not in query and "let resource" not in query]
    assert [query for query in plain + passed if reaches_outside(parsed[query])] == []


def test_false_refusals_among_published_queries(shared_data):
    queries = [
        entry["query"] for entry in json.loads((shared_data / "kql/queries.json").read_text())
    ]
    refusals = refused("kql", queries)
    assert len(refusals) <= 0.02 * len(queries)
    unexplained = [
        why
        for why, parsed in zip(refusals.values(), parse(list(refusals)), strict=True)
        if parsed["valid"] and not reaches_outside(parsed)
    ]
    assert unexplained == []
