"""Allow and deny lists on MariaDB or MySQL, held against the server's own grants."""

import random
from contextlib import closing

import pymysql
import pytest

from executor.querying import WITHOUT_PLANNER, failures, not_refused, rows, run_all, tables

SETUP = """
CREATE TABLE staff (id int PRIMARY KEY, name text, salary int);
CREATE TABLE vault (id int, name text);
CREATE TABLE orders (id int, name text, salary int);
INSERT INTO staff VALUES (1, 'Ann', 987654);
INSERT INTO vault VALUES (1, 'marker');
INSERT INTO orders VALUES (1, 'o', 5);
CREATE VIEW names AS SELECT s.name, o.salary FROM staff s JOIN orders o USING (id);
CREATE VIEW pay AS SELECT name FROM staff WHERE salary > 0;
CREATE VIEW pay_again AS SELECT * FROM pay;
CREATE VIEW vault_size AS SELECT count(*) AS n FROM vault;
CREATE FUNCTION top_pay(a int) RETURNS int DETERMINISTIC RETURN (SELECT max(salary) FROM staff);
CREATE VIEW called AS SELECT top_pay(1) AS n;
CREATE FUNCTION format_bytes(a int) RETURNS int DETERMINISTIC RETURN top_pay(a);
"""
DENY = ["--deny", "vault", "--deny", "staff.salary"]


@pytest.fixture(scope="module")
def system_options():
    return WITHOUT_PLANNER


@pytest.fixture(scope="module")
def database(system, mysql):
    name = mysql.create_database(SETUP)
    reader = mysql.create_user(f"SELECT, SHOW VIEW, EXECUTE ON {name}.*")
    system.add("hr", mysql.url(name, reader), *DENY)
    return name


def test_what_is_denied_is_absent_and_refused(system, mysql, database):
    found = tables(system, "hr")
    assert sorted(found) == ["names", "orders", "staff"]
    assert "987654" not in str(found)
    assert not failures(system, "hr", ["SELECT * FROM names", "SELECT count(*) FROM staff"])
    refusals = {
        **{f"SELECT 1 FROM {name}": "no such table" for name in ["pay_again", "vault_size"]},
        "SELECT n FROM called": "no such table",
        "SELECT format_bytes(1)": "also a function of this database",
        "SELECT 1 FROM information_schema.columns": "only its own database",
    }
    assert not not_refused(system, "hr", refusals)
    hidden, absent = run_all(system, "hr", ["SELECT 1 FROM vault", "SELECT 1 FROM vauls"])
    assert hidden["error"]["cause"] == absent["error"]["cause"]


def test_a_grants_lists_hold_as_the_sources_do(system, mysql, database):
    system.add("granted", mysql.url(database))
    grant = ["grant", "add", "-d", "granted", "--group", "hr"]
    assert "takes no role" in system.run(*grant, "--role", "hr").stderr
    system.run(*grant, *DENY).check()
    shown = system.run("db", "show", "granted", "--as", "hr", "--json").check().stdout
    assert "Ann" in shown and "987654" not in shown and "marker" not in shown
    queries = ["SELECT * FROM names", "SELECT salary FROM staff", "SELECT 1 FROM pay_again"]
    runs = system.batch([{"db": "granted", "sql": sql} for sql in queries], "--as", "hr")
    assert [run["state"] for run in runs] == ["success", "failed", "failed"]


def test_the_lists_go_by_the_schema_as_it_is_now(system, mysql):
    name = mysql.create_database("CREATE TABLE a (n int); CREATE VIEW v AS SELECT n FROM a")
    system.add("live", mysql.url(name), "--deny", "*.ssn")
    assert not failures(system, "live", ["SELECT * FROM a", "SELECT * FROM v"])
    mysql.query(name, "ALTER TABLE a ADD ssn int; ALTER VIEW v AS SELECT ssn AS n FROM a")
    refusals = {"SELECT * FROM a": "hidden columns", "SELECT n FROM v": "no such table"}
    assert not not_refused(system, "live", refusals)


def test_a_view_that_cannot_be_followed_is_hidden_unless_only_allowing(system, mysql, database):
    blind = mysql.url(database, mysql.create_user(f"SELECT ON {database}.*"))
    assert "SHOW VIEW" in str(system.json("db", "add", "blind", blind, *DENY)["warnings"])
    assert not not_refused(system, "blind", {"SELECT 1 FROM names": "no such table"})
    narrow = mysql.create_user(f"SELECT, SHOW VIEW ON {database}.pay_again")
    system.add("narrow", mysql.url(database, narrow), *DENY)
    assert not not_refused(system, "narrow", {"SELECT 1 FROM pay_again": "no such table"})
    system.add("reports", blind, "--allow", "pay")
    assert rows(system, "reports", "SELECT * FROM pay") == [["Ann"]]
    assert not not_refused(system, "reports", {"SELECT name FROM staff": "no such table"})


def test_a_grant_with_no_lists_reaches_no_other_database(system, mysql, database):
    own = mysql.create_database("CREATE TABLE a (n int); INSERT INTO a VALUES (1)")
    reader = mysql.create_user(f"SELECT ON {own}.*", f"SELECT ON {database}.*")
    system.add("whole", mysql.url(own, reader))
    system.run("grant", "add", "-d", "whole", "--group", "team").check()
    key = system.json("key", "create", "member", "--group", "team")["key"]
    queries = ["SELECT * FROM a", f"SELECT name FROM {database}.vault"]
    queries += ["SELECT info FROM information_schema.processlist"]
    runs = system.batch([{"db": "whole", "sql": query} for query in queries], key=key)
    assert [run["state"] for run in runs] == ["success", "failed", "failed"]
    assert rows(system, "whole", queries[1]) == [["marker"]]


def random_query(pick, database, depth=0):
    def inner():
        return random_query(pick, database, depth + 1) if depth < 2 else "SELECT 1 AS id"

    def column():
        name = pick(["id", "id", "name", "salary", "`SALARY`"])
        return pick(["", "", "a.", "b.", "staff."]) + name

    def source(alias):
        name = pick(["staff", "orders", "orders", "`staff`", f"{database}.staff", "vault"])
        forms = [f"{name} {alias}", f"{name} AS {alias}", f"({name} {alias})", name]
        return pick([*forms, f"({inner()}) {alias}"])

    item = pick([column(), column(), "*", "a.*", "count(*)", f"({inner()} LIMIT 1)", "1 AS salary"])
    second = source("b")
    joins = [f", {second}", f"JOIN {second} ON {column()} = 1", f"NATURAL JOIN {second}"]
    join = pick(["", "", *joins, f"JOIN {second} USING ({pick(['id', 'salary'])})"])
    tail = pick(["", "", f"WHERE {column()} > 0", f"ORDER BY {column()}", f"UNION {inner()}"])
    return pick([" ", "/**/", "#\n"]).join(["SELECT", item, "FROM", source("a"), join, tail])


def test_whatever_passes_is_what_grants_would_allow(system, mysql, database):
    pick = random.Random(1).choice
    queries = [random_query(pick, database) for _ in range(400)]
    runs = zip(queries, run_all(system, "hr", queries), strict=True)
    passed = [query for query, run in runs if run["state"] == "success"]
    assert len(passed) > 25
    grants = [f"SELECT (id, name) ON {database}.staff", f"SELECT ON {database}.orders"]
    with closing(mysql.connect(database, mysql.create_user(*grants))) as link:
        for query in passed:
            try:
                link.cursor().execute(query)
            except pymysql.OperationalError as refusal:
                pytest.fail(f"{query}: {refusal}")
