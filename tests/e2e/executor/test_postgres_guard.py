"""The PostgreSQL guard alone, through `askq check`."""

import json

import pytest

from executor.pg_builtins import classify
from harness import System
from remote.guard_check import check, refused

HONEST = [
    "TABLE t",
    "VALUES (1, 'a'), (2, 'b')",
    "(SELECT 1) UNION ALL (SELECT 2) ORDER BY 1 LIMIT 1;",
    ";; SELECT 'DROP TABLE t; --', $x$ DELETE $x$, E'\\'; UPDATE' AS \"insert\" /* /* ; */ */ ;;",
    "WITH RECURSIVE r(n) AS (SELECT 1 UNION SELECT n + 1 FROM r) SEARCH DEPTH FIRST BY n SET o"
    " CYCLE n SET seen USING path SELECT * FROM r",
    "SELECT DISTINCT ON (a) a, sum(b) FILTER (WHERE c) OVER (w ROWS 2 PRECEDING) FROM t"
    " WINDOW w AS (PARTITION BY a ORDER BY b USING >)",
    "SELECT a, grouping(a) FROM t GROUP BY GROUPING SETS (ROLLUP (a), CUBE (b), ()) HAVING true",
    "SELECT extract(year FROM d), d AT TIME ZONE 'UTC', position('a' IN s), trim(BOTH FROM s),"
    " substring(s SIMILAR 'a' ESCAPE '#'), overlay(s PLACING 'b' FROM 1), s SIMILAR TO 'a%',"
    " s LIKE 'a' ESCAPE '!', (d, d) OVERLAPS (d, d), normalize(s), s IS NORMALIZED,"
    " collation for (s), current_date, current_user, current_schema, localtime(2) FROM t",
    "SELECT a[1:2], (r).f, (r).*, ARRAY[[1]], ARRAY(SELECT 1), ROW(1, 2), B'01', X'ff', -1.5e3,"
    ' s COLLATE "C", b IS NOT TRUE, greatest(1, 2), nullif(1, 2), 1::numeric(5, 2) FROM t',
    "SELECT make_interval(days => 1), concat(VARIADIC a), 1 = ANY (a), interval '1' day FROM t",
    "SELECT * FROM t TABLESAMPLE BERNOULLI (5) REPEATABLE (1), LATERAL unnest(t.a) WITH ORDINALITY,"
    " ROWS FROM (generate_series(1, 2), json_to_record(j) AS (a int)) x",
    "SELECT xmlelement(NAME a, xmlattributes(1 AS b)), xmlserialize(CONTENT x AS text), x.id"
    " FROM xmltable('/a' PASSING '<a/>' COLUMNS id int PATH '@id') x",
    "SELECT t.nextval, t.pg_sleep, version, e.value FROM t, json_each(t.j) e",
    "SELECT ts_rewrite(q, 'a'::tsquery, 'b'::tsquery), pg_catalog.lower(s) FROM t",
    "SELECT table_name FROM information_schema.tables",
]

HIDING_PLACES = [
    "SELECT {}",
    "VALUES ({})",
    "SELECT 1 UNION SELECT 2 EXCEPT SELECT {}",
    "WITH a AS (WITH b AS (SELECT {}) TABLE b) SELECT 1",
    "SELECT 1 FROM t JOIN u ON {} IS NULL",
    "SELECT 1 FROM (SELECT {}) s",
    "SELECT 1 FROM t, LATERAL abs({}) x",
    "SELECT 1 FROM t TABLESAMPLE SYSTEM ({})",
    "SELECT 1 FROM xmltable('a' PASSING 'b' COLUMNS c int DEFAULT {})",
    "SELECT count(*) FILTER (WHERE {} > 0) FROM t",
    "SELECT sum(a) OVER (ORDER BY a ROWS {} PRECEDING) FROM t",
    "SELECT 1 FROM t WINDOW w AS (PARTITION BY {})",
    "SELECT string_agg(a, '' ORDER BY {}) FROM t",
    "SELECT DISTINCT ON ({}) a FROM t",
    "SELECT a[{}], 1 FROM t",
    "SELECT 1::numeric({})",
    "SELECT CASE WHEN true THEN 1 ELSE {} END",
    "SELECT 1 FROM t GROUP BY ROLLUP ({})",
    "SELECT 1 WHERE EXISTS (SELECT 1 LIMIT {})",
    "SELECT 1 ORDER BY 1 OFFSET {}",
]

REFUSED = {
    "INSERT INTO t VALUES (1)": "INSERT",
    "EXPLAIN ANALYZE DELETE FROM t": "EXPLAIN",
    "COPY t TO STDOUT": "COPY",
    "SET ROLE postgres": "SET",
    "DO $$ BEGIN END $$": "DO",
    "CALL p()": "CALL",
    "CREATE TABLE u AS SELECT 1": "CREATE TABLE AS",
    "DECLARE c CURSOR WITH HOLD FOR SELECT 1": "DECLARE CURSOR",
    "WITH d AS (DELETE FROM t RETURNING *) SELECT 1": "DELETE",
    "SELECT (WITH u AS (UPDATE t SET a = 1) SELECT 1)": "UPDATE",
    "(WITH i AS (INSERT INTO t VALUES (1)) SELECT 1) UNION SELECT 2": "INSERT",
    "SELECT 1 INTO u": "INTO",
    "(SELECT 1 INTO u) UNION SELECT 2": "INTO",
    "SELECT * FROM (SELECT * FROM t FOR KEY SHARE) s": "lock rows (line 1, column 23)",
    "SELECT 1;\n  COMMIT": "second statement is not allowed: the query must be one SELECT (line 2,",
    "SELECT 'a\\'; DELETE FROM t --'": "second statement",
    "-- nothing": "empty",
    "SELECT $1": "parameter",
    "SELECT 1\0; DELETE FROM t": "NUL",
    "SELECT 'é',\n 'é' FORM t": "(line 2, column 11)",
    "SELECT PG_CATALOG . Pg_Sleep (1)": "pg_sleep",
    'SELECT U&"pg\\005Fsleep"(1)': "pg_sleep",
    "SELECT db.pg_catalog.pg_sleep(1)": "pg_sleep",
    "SELECT (0.1).pg_sleep": "pg_sleep",
    "SELECT ('/x'::text).pg_read_file.length": "pg_read_file",
    "SELECT x.pg_sleep FROM abs(1) x": "pg_sleep",
    "SELECT abs.pg_sleep FROM abs(1)": "pg_sleep",
    "SELECT (SELECT abs.pg_sleep FROM abs(1)) FROM t AS abs": "pg_sleep",
    "SELECT public.lower('a')": "public.lower",
    'SELECT "a""<\\\t>é"()': 'function a"<\\\t>é is',
    "SELECT ts_rewrite(q, 'SELECT 1') FROM t": "ts_rewrite",
    "SELECT 1 FROM t TABLESAMPLE custom (1)": "TABLESAMPLE",
    "SELECT passwd FROM pg_shadow": "secrets",
    "SELECT * FROM pg_catalog.pg_hba_file_rules": "secrets",
}

HARMFUL = """
    pg_sleep pg_sleep_for pg_read_file pg_ls_dir pg_stat_file lo_import lo_export lo_get lo_create
    pg_terminate_backend pg_cancel_backend pg_reload_conf pg_notify pg_advisory_lock set_config
    pg_try_advisory_xact_lock nextval setval setseed query_to_xml table_to_xml database_to_xml
    cursor_to_xml ts_stat dblink dblink_exec pg_logical_emit_message pg_switch_wal txid_current
    pg_current_xact_id pg_stat_reset pg_create_physical_replication_slot
"""


def test_honest_queries_pass():
    assert refused("postgres", HONEST) == {}


def test_each_refusal_names_its_cause():
    verdicts = zip(REFUSED.items(), check("postgres", list(REFUSED)), strict=True)
    assert {query: why for (query, words), why in verdicts if words not in (why or "")} == {}


def test_a_call_is_found_wherever_it_is():
    assert refused("postgres", [place.format("abs(1)") for place in HIDING_PLACES]) == {}
    queries = [place.format("nextval('s')") for place in HIDING_PLACES]
    for query, why in zip(queries, check("postgres", queries), strict=True):
        assert "nextval" in why
        assert f"(line 1, column {query.index('nextval') + 1})" in why


def test_functions_match_the_servers_catalog(postgres):
    computing, describing, others, unary = classify(postgres)
    assert len(computing) > 1500
    assert refused("postgres", [f'SELECT "{name}"(x)' for name in computing | describing]) == {}
    calls = [f'SELECT "{name}"(x)' for name in [*others, *HARMFUL.split()]]
    assert all(check("postgres", calls))
    if postgres.query("postgres", "SHOW server_version_num")[0][0].startswith("15"):
        assert all(check("postgres", [f'SELECT (x)."{name}"' for name in unary]))


def test_long_and_deep_queries_get_an_answer():
    wide = "SELECT 1 WHERE x IN (" + ", ".join(map(str, range(30_000))) + ")"
    conditions = "SELECT 1 WHERE " + " OR ".join(["x = 1"] * 5000)
    nested = "SELECT " + "(SELECT " * 100 + "1" + ")" * 100
    assert len(wide) > 150_000
    assert check("postgres", [wide, conditions, nested, "SELECT 1" + "+1" * 900]) == [None] * 4
    hostile = {
        "SELECT 1" + "+1" * 130_000: "too deeply",
        "SELECT 1" + "+1" * 4000: "too deeply",
        "SELECT 1" + " UNION SELECT 1" * 15_000: "too deeply",
        "SELECT " + "(SELECT " * 1000 + "1" + ")" * 1000: "too deeply",
        "SELECT " + "(" * 100_000 + "1" + ")" * 100_000: "too deeply",
        "SELECT 1 FROM " + "t," * 100_000 + "t": "at most",
        "SELECT '" + "x" * 300_000 + "'": "limit is 262144",
    }
    for words, why in zip(hostile.values(), check("postgres", list(hostile)), strict=True):
        assert words in why


def test_birds_postgresql_queries_pass(shared_data):
    gold = json.loads((shared_data / "bird/mini_dev_postgresql.json").read_text())
    assert len(gold) == 500
    assert refused("postgres", [entry["SQL"] for entry in gold]) == {}


@pytest.mark.parametrize(
    ("flags", "stdin", "status", "words"),
    [
        (["--dialect", "postgres"], "\ufeffSELECT 1\r\n", 0, "ok"),
        (["--dialect", "postgres"], "DROP TABLE t", 1, "DROP is not allowed"),
        (["--dialect", "postgres"], b"SELECT '\xff'", 1, "not UTF-8"),
        (["--json", "--dialect=postgres"], "", 1, '"the query is empty"'),
        (["--dialect", "postgres", "--lines"], "\ufeff\r\n{\r\n[]\n", 0, 'no \\"query\\"'),
        (["--dialect", "sqlite"], "SELECT 1", 2, "needs the database"),
        ([], "SELECT 1", 2, "Usage"),
    ],
)
def test_the_command(flags, stdin, status, words):
    with System(up=False) as system:
        result = system.run("check", *flags, stdin=stdin)
    assert result.status == status
    assert words in result.stdout + result.stderr
