"""The ES|QL guard."""

import json

from guard_check import check, not_refused_for, refused

# Each has the words that its refusal must hold.
COMMANDS = [
    ('COMPLETION "say" WITH {"inference_id": "m"}', "inference"),
    ('rerank "q" ON title WITH {"inference_id": "m"}', "inference"),
    ("Dense_Vector title", "inference"),
    ('EVAL v = TEXT_EMBEDDING("q", "m")', "TEXT_EMBEDDING"),
    ('WHERE KNN(v, embedding /* x */ ("q", "m"))', "embedding"),
    ('EVAL v = `text_embedding`("q", "m")', "text_embedding"),
    ('EVAL v = `text_embeddİng`("q", "m")', "function"),
    ('EVAL v = ??fn("q", "m")', "parameters"),
    ("ENRICH _remote:policy ON a", "another cluster"),
    ('ENRICH "_coordinator:policy" ON a', "another cluster"),
    ("LOOKUP JOIN other:idx ON a", "another cluster"),
    ('LOOKUP JOIN idx ON MATCH(a, TEXT_EMBEDDING("q", "m"))', "TEXT_EMBEDDING"),
    ("WHERE a IN (FROM other:idx)", "subquery"),
    ("A_FUTURE_COMMAND a", "not an allowed command"),
    ("FROM idx", "not an allowed command"),
]
COMMAND_NESTINGS = [
    "FROM idx | {}",
    "FROM idx | FORK (LIMIT 1) (WHERE a > 1 | {})",
    "FROM idx | FORK ({}) (LIMIT 1)",
    "FROM a, (FROM b, (FROM c | {})) | LIMIT 1",
]
SOURCES = [
    ("FROM other:idx", "another cluster"),
    ("FROM idx, *:idx", "another cluster"),
    ("FROM other /* x */ : idx", "another cluster"),
    ('from "other:idx"', "another cluster"),
    ('FROM """idx,other:idx"""', "another cluster"),
    ('FROM "other:idx::data"', "another cluster"),
    ("FROM `other:idx`", "another cluster"),
    ("TS other:metrics", "another cluster"),
    ("PROMQL index=other:metrics step=1m (up)", "another cluster"),
    ('PROMQL index="other:metrics" step=1m (up)', "another cluster"),
    ('EXTERNAL "s3://bucket/file"', "cannot begin"),
    ("EXPLAIN (FROM idx)", "cannot begin"),
    ('FROM idx WITH {"a": 1}', "among index names"),
    ("DELETE FROM idx", "cannot begin"),
]
SOURCE_NESTINGS = ["{}", "FROM a, ({} | LIMIT 1)", 'SET time_zone = "UTC"; {}', "/* /* */ */ {}"]
# Each ends so that a careless tokeniser takes what follows for a string, a name or a comment.
TRAPS = [
    'ROW s = "\\\\"',
    'ROW s = "\\"//"',
    'ROW s = """\\"""',
    'ROW s = """a""""',
    'ROW s = """a"""""',
    'ROW s = "\'", t = "/*"',
    'ROW `a"``//` = 1',
    'ROW s = 1 // "\r',
    "ROW s = 1 // /*\n",
    'ROW s = 1 /* /* " */ ` */',
    "ROW s = 1 /* // */",
    "FROM a`b",
    "FROM a'b, <logs-{now/d}>",
    "FROM logs-*/* x */",
    "FROM idx | ENRICH po`licy",
    "FROM idx | LOOKUP JOIN a`b ON c",
]
MALFORMED = [
    ('SET project_routing = "_alias:*"; FROM idx', "project_routing"),
    ('SET `project_routing` = "*"; FROM idx', "project_routing"),
    ('SET time_zone = "UTC"; set Project_Routing = "*"; FROM idx', "project_routing"),
    ('FROM a/" | COMPLETION "x" //"', "slash"),
    ('FROM idx | KEEP a" | RERANK q ON a //"', "backticks"),
    ("PROMQL (up{a='|'})", "double quotes"),
    ("PROMQL (up | LIMIT 1", "closed"),
    ("FROM idx | WHERE a == 'x'", "double quotes"),
    ('ROW s = "open\n"', "not closed"),
    ('ROW s = """open\n"""', "not closed"),
    ('ROW s = "\\d"', "escape"),
    ("ROW `open = 1", "not closed"),
    ("ROW s = 1 /* /* */", "not closed"),
    ("FROM idx | WHERE (a | LIMIT 1)", "not closed"),
    ("FROM idx | WHERE a)", "opening"),
    ("FROM idx | LIMIT 1; FROM other", "semicolon"),
    ("FROM idx;", "semicolon"),
    ("FROM idx |", "ends too early"),
    ("FROM | LIMIT 1", "index name"),
    ("FROM idx | FORK LIMIT 1", "FORK needs"),
    ("FROM idx | LOOKUP t ON a", "JOIN"),
    ("ROW s = " + "(" * 201 + "1" + ")" * 201, "limit"),
    ("FROM (" * 5000 + "FROM a" + ")" * 5000, "limit"),
    ("ROW s = 1 " + "/*" * 5000, "limit"),
]
HONEST = [
    "// note\r\nfrom logs-*, -logs-old METADATA _id\r\n| where @timestamp > now() - 1 hour",
    'FROM logs::failures, "logs::data" | WHERE url == "http://a:1 | COMPLETION" AND a:"b"',
    "FROM idx | EVAL completion = rerank::long, embedding = 1 | KEEP `é |`, a.*, completion",
    "FROM idx | WHERE a IN (from, ts) | INLINE STATS n = COUNT(*) WHERE b > 1 BY c | SORT n DESC",
    'FROM idx | DISSECT m "%{a} %{b}" | GROK m """%{IP:ip} \\[""" | MV_EXPAND a | SAMPLE 0.1',
    'FROM idx | FORK (WHERE MATCH(a, "x", {"fuzziness": 1})) (SORT a | LIMIT 1) | FUSE',
    "FROM a, (FROM b | EVAL x = [1, 2]) | RENAME a AS b | DROP c | CHANGE_POINT n ON t",
    "FROM idx | ENRICH hosts ON ip WITH n = `host name` | LOOKUP JOIN owners ON n == name",
    'SET unmapped_fields = "nullify"; TS metrics | STATS MAX(RATE(a)) BY TBUCKET(1 hour)',
    'PROMQL index=metrics step=1m (sum by (a) (job:up{b="c:d"}[5m:1m]) / 2) | LIMIT 1',
    "SHOW INFO",
    "FROM idx | WHERE a IN (" + "1, " * 40000 + "1)",
    *[f"{trap} | LIMIT 1" for trap in TRAPS],
]


def test_every_construct_is_refused_plain_nested_and_behind_each_trap():
    cases = [(form.format(text), words) for text, words in COMMANDS for form in COMMAND_NESTINGS]
    cases += [(form.format(text), words) for text, words in SOURCES for form in SOURCE_NESTINGS]
    for trap in TRAPS:
        cases += [(f'{trap} | {text} // "` */', words) for text, words in COMMANDS]
        cases += [(f'FROM ({trap}), ({text}) // "` */', words) for text, words in SOURCES]
    assert not_refused_for("esql", cases + MALFORMED) == {}


def test_honest_queries_pass():
    assert refused("esql", HONEST) == {}


def test_a_refusal_gives_the_place_and_limits_are_stated():
    placed, empty, long = check("esql", ['FROM idx\n  | RERANK "q" ON a', "/**/", "a" * 2**19])
    assert "RERANK is not allowed: it calls an inference service (line 2, column 5)" in placed
    assert "empty" in empty
    assert "limit" in long


def test_no_published_query_is_refused(shared_data):
    entries = json.loads((shared_data / "esql/queries.json").read_text())
    assert refused("esql", [entry["query"] for entry in entries]) == {}
