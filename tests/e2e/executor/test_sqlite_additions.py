"""What askq adds to SQLite, and files that change under it."""

import os
import random
import shutil
import sqlite3
import statistics
from contextlib import closing

import pytest

from executor.querying import WITHOUT_PLANNER, failures, rows, rows_of, run_all, run_one, tables
from harness import wait_until


@pytest.fixture(scope="module")
def system_options():
    return WITHOUT_PLANNER


def write(path, script):
    with closing(sqlite3.connect(path)) as database:
        database.executescript(script)
    return path


def test_regexp_knows_unicode_and_gives_up_in_time(system):
    system.add_sqlite("words", "CREATE TABLE t (a, b)", "--deny", "t.b")
    query = r"""SELECT 'Éa' REGEXP '^\w{2}$', 'ÉTÉ' REGEXP '(?i)été', 12 REGEXP '^\d+$',
        NULL REGEXP 'a', regexp_like('ab', 'c'), CAST(x'ff61' AS TEXT) REGEXP 'a', '' REGEXP ''"""
    assert rows(system, "words", query) == [[1, 1, 1, None, 0, 1, 1]]
    bad = ["SELECT 'a' REGEXP '('", f"SELECT '{'a' * 60}!' REGEXP '^(a+)+$'"]
    causes = [error["cause"] for error in failures(system, "words", bad).values()]
    assert causes == ["invalid_value", "too_large"]


def test_statistics_agree_with_python_as_aggregates_and_windows(system):
    chance = random.Random(7)
    values = [chance.choice([None, chance.randint(-9, 9), chance.random()]) for _ in range(200)]
    values[20] = 1e15
    listed = ", ".join(f"({'NULL' if value is None else value})" for value in values)
    system.add_sqlite("numbers", f"CREATE TABLE t (x); INSERT INTO t VALUES {listed}")
    peers = {
        "median(x)": statistics.median,
        "percentile(x, 25)": lambda some: statistics.quantiles(some, method="inclusive")[0],
        "percentile_cont(x, 0.75)": lambda some: statistics.quantiles(some, method="inclusive")[2],
        "percentile_disc(x, 0.5)": statistics.median_low,
        "stddev(x)": statistics.stdev,
        "stddev_pop(x)": statistics.pstdev,
        "variance(x)": statistics.variance,
        "var_pop(x)": statistics.pvariance,
    }

    def expected(some):
        return [pytest.approx(peer([x for x in some if x is not None])) for peer in peers.values()]

    assert rows(system, "numbers", f"SELECT {', '.join(peers)} FROM t") == [expected(values)]
    moving = ", ".join(f"{call} OVER w" for call in peers)
    window = "WINDOW w AS (ORDER BY rowid ROWS BETWEEN 6 PRECEDING AND 9 FOLLOWING)"
    assert rows(system, "numbers", f"SELECT {moving} FROM t {window}") == [
        expected(values[max(0, i - 6) : i + 10]) for i in range(len(values))
    ]
    edges = "SELECT stddev(1), var_pop(1), median(NULL), median('3'),"
    edges += " percentile_disc(9007199254740993, 1)"
    assert rows(system, "numbers", edges) == [[None, 0, None, 3, "9007199254740993"]]
    bad = [
        "SELECT stddev('n/a')",
        "SELECT percentile_cont(1, 90)",
        "SELECT percentile(1, x) FROM t",
    ]
    assert [each["cause"] for each in failures(system, "numbers", bad).values()] == [
        "invalid_value"
    ] * 3


def test_an_index_in_an_unknown_order_loses_no_row(system, tmp_path):
    with closing(sqlite3.connect(tmp_path / "app.db")) as database:
        for name in ("BACKWARDS", "APP_NOCASE"):
            database.create_collation(name, lambda one, other: (one < other) - (one > other))
        database.executescript("""
            CREATE TABLE t (word TEXT COLLATE BACKWARDS UNIQUE, tag TEXT COLLATE APP_NOCASE, n INT);
            CREATE INDEX by_tag ON t (tag); CREATE INDEX by_both ON t (n, word);
            CREATE VIEW v AS SELECT word FROM t WHERE word > 'w1';
            INSERT INTO t VALUES ('Zoo', 'É', 0), ('été', 'é', 0), ('ant', 'e', 0);
            WITH RECURSIVE r (i) AS (SELECT 1000 UNION ALL SELECT i + 1 FROM r WHERE i < 2999)
            INSERT INTO t SELECT 'w' || i, 't' || (i % 10), 1 FROM r""")
    system.add("app", tmp_path / "app.db")
    expected = {
        "SELECT count(*) FROM t WHERE word = 'w1234'": [[1]],
        "SELECT count(*) FROM t WHERE n = 1 AND word BETWEEN 'w1000' AND 'w1099'": [[100]],
        "SELECT count(*) FROM t WHERE tag IN ('T3', 'é')": [[202]],
        "SELECT 'w2001' IN (SELECT word FROM t), min(word) FROM t": [[1, "ant"]],
        "SELECT count(*) FROM t a JOIN t b USING (word)": [[2003]],
        "SELECT word FROM t WHERE n = 0 ORDER BY word": [["ant"], ["été"], ["Zoo"]],
        "SELECT count(*) FROM v": [[2001]],
    }
    runs = run_all(system, "app", list(expected))
    assert [rows_of(run) for run in runs] == list(expected.values())
    assert all("unknown_collation" in str(run["warnings"]) for run in runs)
    assert rows(system, "app", "SELECT count(*), sum(n) FROM t") == [[2003, 2000]]
    assert (
        "rowid" in run_one(system, "app", "SELECT rowid FROM t ORDER BY word")["error"]["message"]
    )


def test_a_file_that_is_copied_over_is_read_afresh(system, tmp_path):
    path = write(tmp_path / "db", "CREATE TABLE t (n, secret); INSERT INTO t VALUES (0, 0)")
    system.add("copied", path, "--deny", "*.secret")
    for number in range(1, 6):
        assert rows(system, "copied", "SELECT sum(n) FROM t") == [[number - 1]]
        new = write(
            tmp_path / f"{number}",
            f"CREATE TABLE t (n, secret); INSERT INTO t VALUES ({number}, 0)",
        )
        before = path.stat()
        shutil.copyfile(new, path)
        os.utime(path, ns=(before.st_atime_ns, before.st_mtime_ns))
    shutil.copyfile(write(tmp_path / "other", "CREATE TABLE u (m); INSERT INTO u VALUES (9)"), path)
    assert rows(system, "copied", "SELECT m FROM u") == [[9]]
    wait_until(lambda: list(tables(system, "copied")) == ["u"])


@pytest.mark.parametrize("query", ["SELECT sum(n) FROM t", "SELECT '\0'"], ids=["run", "refused"])
def test_an_idle_reader_leaves_no_log_for_the_next_file(system, tmp_path, query):
    setup = "PRAGMA journal_mode = WAL; CREATE TABLE t (n); INSERT INTO t VALUES ({})"
    path = write(tmp_path / "db", setup.format(1))
    name = f"logged{len(query)}"
    system.add(name, path)
    run_one(system, name, query)
    write(path, "INSERT INTO t VALUES (10)")
    assert not (tmp_path / "db-wal").exists()
    assert rows(system, name, "SELECT sum(n) FROM t") == [[11]]
    write(path, "INSERT INTO t VALUES (100)")
    write(tmp_path / "new", setup.format(5)).rename(path)
    assert rows(system, name, "SELECT sum(n) FROM t") == [[5]]
