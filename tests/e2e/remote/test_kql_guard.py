"""The KQL guard, on its own and against Microsoft's parser."""

import json
import random
import subprocess
from pathlib import Path

from guard_check import check, not_refused_for, refused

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

# Tabular expressions, each with the words that its refusal must hold.
EXPRESSIONS = [
    ("externaldata(a:string) ['https://files.example/x']", "externaldata"),
    ("external_data(a:string) [h@'https://files.example/x']", "external_data"),
    ("external_table('E')", "external_table"),
    (
        "inline_external_table(a:string) kind=storage dataformat=csv ('https://files.example')",
        "inline_external_table",
    ),
    ("cluster('other').database('d').T", "cluster"),
    ("cluster // why\n ('other').database('d').T", "cluster"),
    ("database('d').T", "database"),
    ("workspace('w').T", "workspace"),
    ("macro-expand G as X (X.T)", "macro-expand"),
    ("['cluster']('other').T", "cluster"),
    ("['\\u0063luster']('other').T", "cluster"),
    ('["\\x64ata" "b\\141se"]("d").T', "database"),
    ("[ h@'cluster' ]('other').T", "cluster"),
    ("[```cluster```]('other').T", "cluster"),
    ("T | evaluate ['\\u0070ython'](typeof(*), 'x')", "python"),
    ("T | evaluate hint.distribution = per_node python(typeof(*), 'x')", "python"),
    ("T | evaluate pivot(a) | evaluate r(typeof(*), 'x')", "plugin r "),
    *[(f"T | evaluate {name}('x')", f"plugin {name} ") for name in OUTSIDE_PLUGINS],
]
NESTINGS = [
    "{}",
    "let x = {}; x",
    "let f = () {{ {} }}; f()",
    "T | join (U | where a in (({} | project a))) on a",
    "T | extend n = toscalar({} | count)",
]
# Each ends so that a careless tokeniser takes what follows for a string or a comment.
TRAPS = [
    "let s = @'\\';",
    'let s = h@"\\";',
    "let s = @'a''';",
    "let s = 'a\\\\';",
    "let s = '\\'//';",
    'let s = "\'" H"//";',
    "let s = ```'\n//\\```;",
    'let s = ~~~"```~~~;',
    "let s = 'a//b';",
    "let s = 1; // it's\n",
    "let s = 1; // x\r",
    "let s = 1; // x\u2028",
    "let s = 1; // x\u2029",
    "let ['a//b'] = 1;",
    "let s = datetime('2024-01-01');\ufeff\u00a0",
]
STATEMENTS = [
    (".drop table T", "management"),
    (".set-or-append T <| U", "management"),
    (".show tables", "management"),
    ("set notruncation; T", "set statements"),
    ("alias database D = cluster('other').database('d'); T", "alias"),
    ("let g = entity_group [database('d')]; T", "entity_group"),
    ("#connect cluster('other')\nT", "directive"),
    ("SELECT * FROM T", "SQL"),
    ("--\nexplain select 1", "SQL"),
]
AMBIGUOUS = [
    ("print datetime(') | union cluster('other').database('d').T //')", "datetime("),
    ("print guid(//) | union database('d').T\n)", "guid("),
    ("print int(```) | union database('d').T //```)", "int("),
    ("T | where a =~~~~x~~~", "operator"),
    ("print 00000000-0000-0000-0000-000000000000database('d')", "GUID"),
    ("[cluster]('other').T", "name"),
    ("{cluster}('other').T", "name"),
    ("T | where a == 'open", "not closed"),
    ("print ```open", "not closed"),
    ("print '\\d'", "escape"),
    ("T | where (a", "not closed"),
    ("T | where (a]", "match"),
    ("T | where é == 1", "U+00E9"),
    ("print " + "(" * 201 + "1" + ")" * 201, "limit"),
]
HONEST = [
    "\ufeff// .drop table T\r\nT\r\n| take 1\r\n",
    'T | where a == \'cluster("x")\' or b has @"externaldata" or c == ```\n.drop table T```',
    "T | project cluster, database, ['external_data'], x['cluster'], y.database",
    "T | summarize make_set(a) by set = b, alias | partition by Cluster (top 1 by a)",
    "T | where t between (datetime(2024-01-01 10:00) .. datetime('2024-02-01T00:00:00.5Z'))",
    "T | evaluate hint.distribution = per_node bag_unpack(d) | evaluate ['pivot'](a, sum(b))",
    "T | where a in~ ('x') and b !~ 'y' and c =~ 'z' | join U on $left.a == $right.b",
    "let f = (n:long) { range x from 1 to n step 1 }; f(3) | extend d = dynamic({'a': [1]})",
    "Update | where g == guid(74be27de-1e4e-49d9-b579-fe0b331d3642) and s > time(1.02:03:04)",
    "declare query_parameters(n:int = 1); ['my table'] | where ['имя'] == 'é\\u00e9\\t';",
    "print " + "(" * 100 + "1" + ")" * 100,
    *[f"{trap} T" for trap in TRAPS],
]


def hostile_cases():
    nested = [(form.format(text), words) for text, words in EXPRESSIONS for form in NESTINGS]
    trapped = [(f"{trap} {text} // '\"```", words) for text, words in EXPRESSIONS for trap in TRAPS]
    leads = ["", "// note\n", "\ufeff \t", "// note\u2028"]
    return nested + trapped + [(lead + text, words) for text, words in STATEMENTS for lead in leads]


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


def test_every_construct_is_refused_plain_nested_and_behind_each_trap():
    later = [(f"{trap} {text}", words) for text, words in STATEMENTS for trap in TRAPS]
    assert not_refused_for("kql", hostile_cases() + later + AMBIGUOUS) == {}


def test_honest_queries_pass():
    assert refused("kql", [*HONEST, "T | where a in (" + "1, " * 40000 + "1)"]) == {}


def test_a_refusal_gives_the_place_and_limits_are_stated():
    placed, empty, long = check(
        "kql", ["T\n| where a == 'é' or database('d')", "// x", "T" * 2**19]
    )
    assert "database() is not allowed" in placed
    assert "(line 2, column 21)" in placed
    assert "empty" in empty
    assert "limit" in long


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
        f"print {noise()} | union ({rng.choice(EXPRESSIONS[:16])[0]}) "
        f"{rng.choice(['//', ''])}{noise()}"
        for _ in range(count)
    ]


def test_microsofts_parser_agrees():
    soup = trap_soup(8000)
    passed = [query for query, why in zip(soup, check("kql", soup), strict=True) if not why]
    assert len(passed) > 100
    hostile = [query for query, _ in hostile_cases()[::3] if "select" not in query.lower()]
    parsed = dict(zip(queries := hostile + HONEST + passed, parse(queries), strict=True))

    # The hostile cases are real: the parser finds the construct in each.
    assert [query for query in hostile if not reaches_outside(parsed[query])] == []
    assert [query for query in HONEST if not parsed[query]["valid"]] == []
    assert [query for query in HONEST + passed if reaches_outside(parsed[query])] == []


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
