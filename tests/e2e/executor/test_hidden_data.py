"""Allow and deny lists: what is hidden is never sampled, shown or read, however it is asked for."""

import sqlite3
from contextlib import closing

import pytest

from executor.querying import DIALECTS, WITHOUT_PLANNER, add, failures, not_refused, rows, tables
from harness import wait_until

SETUP = """
CREATE TABLE depts (id INTEGER PRIMARY KEY, name TEXT, pay TEXT);
CREATE TABLE vault (id INTEGER PRIMARY KEY, code TEXT);
CREATE TABLE staff (id INTEGER PRIMARY KEY, dept INTEGER REFERENCES depts, name TEXT, pay TEXT,
                    locker INTEGER REFERENCES vault);
INSERT INTO depts VALUES (1, 'sales', 'monthly');
INSERT INTO vault VALUES (1, 'marker-code');
INSERT INTO staff VALUES (1, 1, 'Ada', 'marker-pay', 1);
CREATE VIEW names AS SELECT name FROM staff;
CREATE VIEW wages AS SELECT pay AS wage FROM staff;
CREATE VIEW wages_again AS SELECT wage FROM wages;
CREATE VIEW vault_size AS SELECT count(*) AS n FROM vault;
"""
DENY = ["--deny", "STAFF.pay", "--deny", "va?lt"]

LEAKS = [
    "SELECT pay FROM staff",
    'SELECT s."pay" FROM staff s',
    "SELECT * FROM staff",
    "SELECT s.* FROM depts d JOIN staff s ON s.dept = d.id",
    "SELECT name FROM (SELECT * FROM staff) s",
    "SELECT id FROM staff WHERE pay LIKE 'm%'",
    "SELECT id FROM staff ORDER BY pay",
    "SELECT count(*) FROM staff GROUP BY pay",
    "SELECT rank() OVER (ORDER BY pay) FROM staff",
    "SELECT (SELECT pay) FROM staff",
    "SELECT (SELECT x FROM depts, (SELECT pay AS x) s) FROM staff",
    "SELECT 1 FROM staff JOIN (SELECT 'marker-pay' AS pay) guess USING (pay)",
    "SELECT 1 FROM (SELECT 'marker-pay' AS pay) guess LEFT JOIN staff USING (pay) WHERE id > 0",
    "SELECT 1 FROM (SELECT 'marker-pay' AS pay) guess NATURAL JOIN staff",
    "SELECT count(*) FROM vault",
    "SELECT 1 FROM depts JOIN vault USING (id)",
    "SELECT name FROM depts UNION SELECT code FROM vault",
    "WITH names AS (SELECT pay FROM staff) SELECT * FROM names",
    "WITH names AS (SELECT code FROM vault) SELECT * FROM names",
    "SELECT * FROM wages",
    "SELECT * FROM wages_again",
    "SELECT * FROM vault_size",
]
MORE_LEAKS = {
    "sqlite": [
        "SELECT code FROM main.vault",
        "SELECT sql FROM sqlite_master",
        "SELECT 1 WHERE (1, 'marker-code') IN vault",
        "SELECT 1 WHERE (1, 1, 'Ada', 'marker-pay', 1) IN staff",
    ],
    "postgres": [
        "TABLE staff",
        "SELECT staff FROM staff",
        "SELECT to_jsonb(s) FROM staff s",
        "SELECT s.row_to_json FROM staff s",
        "SELECT (s).pay FROM staff s",
        "SELECT pay(s) FROM staff s",
        "SELECT ROW(s.*) FROM staff s",
        "SELECT d FROM staff s (a, b, c, d)",
        "SELECT j FROM (staff CROSS JOIN (SELECT 1) one) j",
        "SELECT x FROM staff s, LATERAL (SELECT s.pay AS x) l",
        "SELECT x FROM staff TABLESAMPLE SYSTEM (100), lower(pay) x",
        "SELECT (SELECT pay FROM depts d (a, b, c)) FROM staff",
        "SELECT (SELECT s.pay FROM (depts s CROSS JOIN (SELECT 1) one) j) FROM staff s",
        "SELECT (SELECT public.staff.pay FROM depts staff) FROM staff",
        "SELECT (SELECT 1 FROM depts, names a JOIN names b ON pay > '') FROM staff",
        "WITH vault AS (SELECT * FROM vault) SELECT * FROM vault",
        "WITH a AS (SELECT * FROM vault), vault AS (SELECT 1) SELECT * FROM a",
        "WITH vault AS (SELECT 1) SELECT * FROM public.vault",
        "(WITH vault AS (SELECT 1, '') TABLE vault) UNION TABLE vault",
        "SELECT most_common_vals FROM pg_stats",
        "SELECT * FROM information_schema.columns",
        "SELECT pg_get_viewdef('wages')",
        "SELECT table_to_xml('vault', true, true, '')",
    ],
}
HONEST = [
    "SELECT count(*) FROM staff",
    "SELECT * FROM names",
    "SELECT d.*, d.pay, s.name FROM depts d JOIN staff s ON s.dept = d.id",
    "SELECT dept FROM staff JOIN depts USING (id)",
    "SELECT id FROM staff WHERE dept IN (SELECT id FROM depts WHERE pay = 'monthly')",
    "SELECT t.id FROM staff t WHERE EXISTS (SELECT * FROM depts t WHERE t.pay = 'monthly')",
    "SELECT name FROM staff, (SELECT pay AS terms FROM depts) d",
    "WITH vault AS (SELECT name FROM staff) SELECT * FROM vault",
]


@pytest.fixture(scope="module")
def system_options():
    return WITHOUT_PLANNER


@DIALECTS
def test_a_deny_list(system, postgres, dialect):
    name = f"deny-{dialect}"
    add(system, postgres, dialect, name, SETUP, *DENY)
    catalog = tables(system, name)
    assert list(catalog) == ["depts", "names", "staff"]
    assert list(catalog["staff"]["columns"]) == ["id", "dept", "name", "locker"]
    assert [key["table"] for key in catalog["staff"]["foreign_keys"]] == ["depts"]
    assert "marker" not in system.run("db", "show", name, "--json").stdout

    assert not_refused(system, name, dict.fromkeys(LEAKS + MORE_LEAKS[dialect], "")) == {}
    assert failures(system, name, HONEST) == {}


@DIALECTS
def test_an_allow_list_may_expose_a_view_alone(system, postgres, dialect):
    name = f"allow-{dialect}"
    add(system, postgres, dialect, name, SETUP, "--allow", "names", "--allow", "depts.name")
    assert list(tables(system, name)) == ["depts", "names"]
    assert rows(system, name, "SELECT n.name, d.name FROM names n, depts d") == [["Ada", "sales"]]
    leaks = [
        "SELECT name FROM staff",
        "WITH names AS (SELECT pay FROM staff) SELECT * FROM names",
        "SELECT id FROM depts",
        "SELECT d.rowid FROM depts d",
    ]
    assert not_refused(system, name, dict.fromkeys(leaks, "")) == {}


@DIALECTS
def test_a_new_column_is_hidden_before_any_refresh(system, postgres, dialect):
    name = f"growing-{dialect}"
    place = add(system, postgres, dialect, name, SETUP, "--deny", "*.code")
    assert rows(system, name, "SELECT * FROM depts") == [[1, "sales", "monthly"]]
    script = "ALTER TABLE depts ADD COLUMN code TEXT DEFAULT 'marker'; CREATE TABLE later (a INT)"
    if dialect == "sqlite":
        with closing(sqlite3.connect(place)) as database:
            database.executescript(script)
    else:
        postgres.psql(place, script)
    assert not_refused(system, name, {"SELECT * FROM depts": "hidden"}) == {}
    assert rows(system, name, "SELECT * FROM later") == []
    wait_until(lambda: "later" in tables(system, name))


def test_a_pattern_that_matches_nothing_is_pointed_out(system):
    path = system.add_sqlite("typo", SETUP + 'CREATE TABLE "a.b" (c)')
    result = system.run("db", "add", "typo2", path, "--deny", "pay", "--deny", '"a.b"').check()
    assert "'pay' matches nothing" in result.stderr
    assert set(tables(system, "typo")) - set(tables(system, "typo2")) == {"a.b"}


def test_schemas_partitions_and_functions(system, postgres):
    setup = """
        CREATE SCHEMA hr;
        CREATE TABLE hr.pay (amount INT);
        CREATE TABLE visits (year INT, ip TEXT) PARTITION BY LIST (year);
        CREATE TABLE visits_all PARTITION OF visits DEFAULT;
        CREATE TABLE people (name TEXT, ip TEXT);
        CREATE TABLE guests () INHERITS (people);
        CREATE VIEW dump AS SELECT year, to_json(v) AS j FROM visits v;
        CREATE FUNCTION payroll() RETURNS bigint STABLE RETURN (SELECT sum(amount) FROM hr.pay);
        CREATE FUNCTION trusted() RETURNS int IMMUTABLE RETURN 1;
    """
    flags = ["--deny", "hr", "--deny", "public.visits.ip", "--deny", "guests.ip"]
    add(system, postgres, "postgres", "wide", setup, *flags, "--function", "trusted")
    assert list(tables(system, "wide")) == ["guests", "people", "visits"]
    leaks = ["TABLE hr.pay", "TABLE visits_all", "SELECT ip FROM people", "SELECT payroll()"]
    assert not_refused(system, "wide", dict.fromkeys(leaks, "")) == {}
    assert rows(system, "wide", "SELECT trusted(), count(year) FROM visits") == [[1, 0]]


@DIALECTS
def test_patterns_go_by_letters_beyond_ascii(system, postgres, dialect):
    name = f"letters-{dialect}"
    setup = 'CREATE TABLE staff (id INT, "Зарплата" INT, "Größe" INT); CREATE TABLE "ÉTÉ" (a INT)'
    flags = ["--deny", "*.зарплата", "--deny", "staff.gr??e", "--deny", "été"]
    add(system, postgres, dialect, name, setup, *flags)
    assert {table: list(each["columns"]) for table, each in tables(system, name).items()} == {
        "staff": ["id"]
    }
    assert not_refused(system, name, {'SELECT "Зарплата" FROM staff': "hidden"}) == {}


def test_a_view_of_the_statistics_is_hidden(system, postgres):
    views = """
        INSERT INTO staff VALUES (2, 1, 'Bo', 'marker-pay', 1);
        ANALYZE;
        CREATE VIEW common AS SELECT most_common_vals::text AS v FROM pg_stats;
        CREATE VIEW common_again AS TABLE common;
        CREATE VIEW raw AS SELECT stavalues1::text AS v FROM pg_statistic;
        CREATE VIEW zones AS SELECT abbrev FROM pg_timezone_abbrevs;
    """
    add(system, postgres, "postgres", "statistics", SETUP + views, *DENY)
    assert list(tables(system, "statistics")) == ["depts", "names", "staff", "zones"]
    leaks = ["TABLE common", "TABLE common_again", "TABLE raw"]
    assert not_refused(system, "statistics", dict.fromkeys(leaks, "hidden")) == {}
