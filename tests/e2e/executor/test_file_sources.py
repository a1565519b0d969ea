"""CSV, Parquet, JSON Lines, xlsx and DuckDB files as sources. tests/unit/executor/file_forms.c has
the forms that a text file may take."""

import datetime
import re
import zipfile
from contextlib import suppress
from pathlib import Path

import openpyxl
import pytest

from executor.querying import not_refused, rows, rows_of, run_all, run_one, tables
from executor.test_sqlite_jail import children, status_of
from harness import wait_until
from harness.duckdb import DuckDB, duckdb

SALES = "id,day,region,amount\n1,2025-01-31,North,10.50\n2,2025-02-03,South,4.25\n"
ENDLESS = "SELECT sum(a.range * b.range) FROM range(10000000) a, range(10000000) b"


def save_workbook(path, sheets, prepare=lambda _: None):
    book = openpyxl.Workbook()
    book.remove(book.active)
    for name, lines in sheets.items():
        sheet = book.create_sheet(name)
        for line in lines:
            sheet.append(line)
    prepare(book)
    book.save(path)


def dress_plan(book):
    book["Plan"]["C4"].number_format = "00000"
    book["Plan"].merge_cells("A4:A5")
    book["Plan"]["H900"].number_format = "0.00"
    book["Fees"]["A2"].number_format = '"$"0.00'
    book["Fees"]["A3"].number_format = "[$€-407]0.00"
    book["Fees"]["B2"].number_format = "[$-409]0.00"
    book["Fees"]["B3"].number_format = "0.00 €"


@pytest.fixture(scope="module")
def shop(system, tmp_path_factory):
    """A folder with a file of each kind, and what adding it printed."""
    folder = tmp_path_factory.mktemp("shop [1]")
    (folder / "sales.CSV").write_text(SALES)
    (folder / "staff.tsv").write_text("name\tpay\tpay\nAda\t70001\t70002\n")
    (folder / "secret.csv").write_text("born\n01/02/1990\n")
    (folder / "vague.csv").write_text("day\n01/02/2025\n")
    (folder / "stock.csv").write_text("item,n\nnut,1\nbolt,2\nTotal,3\n")
    (folder / "events.jsonl").write_text('{"who": {"id": 1}, "at": "2025-01-02T10:00:00Z"}\n')
    (folder / "notes.md").write_text("no table")
    (folder / "old.xls").write_text("")
    (folder / "link.csv").symlink_to("/etc/passwd")
    duckdb(f"COPY (SELECT range AS n FROM range(5000)) TO '{folder}/n[1].parquet'")
    duckdb(f"COPY (SELECT 0 AS n) TO '{folder}/n1.parquet'")
    plan = [
        ["Plan for the year"],
        [],
        ["region", "day", "zip", "share", "sure"],
        ["North", datetime.datetime(2025, 1, 2), 501, 0.1 + 0.2, True],
        [None, datetime.datetime(2025, 3, 4), 12345, 1.234, False],
    ]
    typed = [["price", "units"], ["2,5", "1.200"], [1.234, 3]]
    sheets = {
        "Plan": plan,
        "Typed": typed,
        "Fees": [["mixed", "euros"], [5, 1], [7, -2.5]],
        "Blank": [],
        "Sums": [["n"], ["=1+1"]],
        "sales": [["n"], [1]],
    }
    save_workbook(folder / "book.xlsx", sheets, dress_plan)
    duckdb(
        "CREATE TABLE teams (id INT PRIMARY KEY, name TEXT); INSERT INTO teams VALUES (1, 'Red');"
        "CREATE TABLE players (team INT REFERENCES teams (id)); COMMENT ON TABLE teams IS 'Clubs';"
        "CREATE SCHEMA hr; CREATE TABLE hr.pay AS SELECT 9 AS n;"
        "CREATE VIEW pay_view AS FROM hr.pay; CREATE MACRO top_pay() AS (FROM hr.pay)",
        folder / "league.duckdb",
    )
    return folder, system.run("db", "add", "shop", folder).check()


def file_readers(system):
    [executor] = [each["pid"] for each in system.status()["workers"] if each["role"] == "executor"]
    [nursery] = children(executor)
    maps = {pid: Path(f"/proc/{pid}/maps") for pid in [executor, nursery, *children(nursery)]}
    loaded = [
        pid for pid, path in maps.items() if path.exists() and "libduckdb" in path.read_text()
    ]
    assert executor not in loaded
    assert nursery not in loaded
    return loaded


def threads_of_readers(system):
    return [task for pid in file_readers(system) for task in Path(f"/proc/{pid}/task").glob("*")]


def is_computing(system):
    with suppress(FileNotFoundError, ProcessLookupError):
        return any(
            "R (running)" in (task / "status").read_text() for task in threads_of_readers(system)
        )
    return None


def seccomp_modes(system):
    """None if a reader ended during the look, as an idle one may at any time."""
    with suppress(FileNotFoundError, ProcessLookupError):
        return {status_of(task.name, "Seccomp") for task in threads_of_readers(system)}
    return None


def test_adding_tells_what_was_found_and_what_was_left_out(shop):
    _, added = shop
    assert re.search(r"sales_CSV: 2 rows\n +BIGINT +id\n +DATE +day\n", added.stdout)
    for words in [
        'vague.csv is left out, because it cannot be read: the column "day" has ambiguous dates',
        "the formula in A2 has no stored value",
        "link.csv is left out",
        "old.xls is left out",
        "Plan: what stands above the header is left out",
    ]:
        assert words in added.stderr


def test_each_file_and_sheet_is_a_table(system, shop):
    expected = {
        "SELECT sum(amount), min(day) FROM sales_csv": [["14.75", "2025-01-31"]],
        "FROM typed": [["2.500", 1200], ["1.234", 3]],
        "FROM fees": [["$5", "1.0"], ["€7", "-2.5"]],
        "FROM book_sales": [[1]],
        'SELECT count(*) FROM "n[1]"': [[5000]],
        'SELECT who.id, "at" FROM events': [[1, "2025-01-02T10:00:00Z"]],
        "FROM plan": [
            ["North", "2025-01-02", "00501", "0.300", True],
            ["North", "2025-03-04", "12345", "1.234", False],
        ],
        "SELECT name, n FROM teams, hr.pay": [["Red", 9]],
        "FROM pay_view": [[9]],
    }
    assert [rows_of(run) for run in run_all(system, "shop", expected)] == list(expected.values())
    found = tables(system, "shop")
    assert (found["teams"]["comment"], found["teams"]["primary_key"]) == ("Clubs", ["id"])
    assert found["players"]["foreign_keys"][0]["table"] == "teams"
    assert found["sales_CSV"]["columns"]["region"]["samples"] == ["North", "South"]


def test_an_answer_carries_what_is_doubtful_about_its_tables(system, shop):
    summed, other, vague = run_all(
        system, "shop", ["SELECT sum(n) FROM stock", "FROM staff", "FROM vague"]
    )
    assert rows_of(summed) == [[3]]
    assert [each["kind"] for each in summed["warnings"]] == ["file_doubtful"]
    assert not other["warnings"]
    assert "--date-order" in vague["error"]["message"]


def test_values_are_exact(system, shop):
    cells = {
        "-0.05": ("decimal", "-0.05"),
        "12345678901234567890.12": ("decimal", "12345678901234567890.12"),
        "0.1::FLOAT": ("float", 0.1),
        "1 / 0": ("float", None),
        "(1::HUGEINT << 70)": ("mixed", str(1 << 70)),
        "200::UTINYINT": ("integer", 200),
        "TIMESTAMP '1969-12-31 23:59:59.25'": ("timestamp", "1969-12-31T23:59:59.25"),
        "'infinity'::DATE": ("date", "Infinity"),
        "'\\xff'::BLOB": ("binary", "\\xff"),
        "[1, 2]": ("other", "[1, 2]"),
        "'a longer text; with ü'": ("text", "a longer text; with ü"),
    }
    run = run_one(system, "shop", f"SELECT {', '.join(cells)}; -- done;")
    assert list(zip(run["answer"]["types"], rows_of(run)[0], strict=True)) == list(cells.values())
    ordered = rows(system, "shop", 'SELECT [n] FROM "n[1]" ORDER BY n DESC')
    assert ordered == [[f"[{n}]"] for n in reversed(range(5000))]


def test_parameters_are_bound_with_their_types(system, shop):
    sql = "SELECT :n + 1, :least, [:who], year(:day) FROM sales_csv"
    sql += " WHERE amount > :least AND day < :day"
    params = {"n": 1, "least": -4.25, "who": "x'y", "day": {"date": "2025-02-01"}}
    assert rows(system, "shop", sql, params=params) == [[2, "-4.25", "['x\\'y']", 2025]]


def test_the_guard_passes_only_reads_of_the_tables(system, shop):
    folder, _ = shop
    refused = {
        f"COPY (SELECT 1) TO '{folder}/n1.parquet'": "one SELECT",
        "SELECT 1; SELECT 2": "one SELECT",
        "SET threads = 1": "one SELECT",
        "INSTALL httpfs": "one SELECT",
        "DESCRIBE staff": "not allowed",
        f"FROM '{folder}/n1.parquet'": "no such table",
        f"FROM read_parquet('{folder}/n1.parquet')": "read_parquet is not allowed",
        "SELECT (FROM staff JOIN query('SELECT 1') ON true)": "query is not allowed",
        "FROM range((SELECT count(*) FROM duckdb_tables()))": "duckdb_tables is not allowed",
        "FROM enable_logging()": "not allowed",
        "PIVOT duckdb_views ON sql IN ('x')": "no such table",
        "FROM information_schema.tables": "no such table",
        "FROM memory.main.staff": "named by itself",
        "WITH duckdb_views AS (FROM duckdb_views) FROM duckdb_views": "no such table",
        "FROM (WITH pg_class AS (SELECT 1) SELECT 1), pg_class": "no such table",
        "WITH RECURSIVE pg_class AS (FROM pg_class UNION FROM pg_class) SELECT 1": "no such table",
        "SELECT ('allowed_paths').current_setting()": "not allowed",
        "SELECT top_pay()": "does not exist",
        "SELECT $1": "parameter",
        "SELECT 'é', FROM FROM": "column 18",
    }
    assert not_refused(system, "shop", refused) == {}
    counted = (
        "WITH RECURSIVE r AS (SELECT 1 n UNION SELECT n + 1 FROM r WHERE n < 3), s AS (FROM r)"
    )
    assert rows(system, "shop", f"{counted} SELECT sum(n) FROM s, unnest([1, 2])") == [[12]]
    error = run_one(system, "shop", "SELECT nme FROM staff")["error"]
    assert (error["cause"], error["name"], error["offset"]) == ("unknown_column", "nme", 7)


def test_no_function_with_an_effect_is_unknown_to_the_guard(system):
    suspects = duckdb(
        "SELECT DISTINCT function_name FROM duckdb_functions() WHERE function_type IN"
        " ('scalar', 'aggregate', 'macro') AND (has_side_effects OR stability <> 'CONSISTENT' OR"
        " regexp_matches(macro_definition, '(?i)select|current_setting|sleep'))"
    )
    harmless = re.compile(
        r"random|.*uuid.*|current_.*|get_current_.*|now|today|error|t.*_(time|cur).*"
    )
    calls = "".join(f'{{"query": "SELECT {name}()"}}\n' for name in suspects)
    verdicts = system.run("check", "--dialect", "duckdb", "--lines", stdin=calls).check().stdout
    passed = [
        name for name, line in zip(suspects, verdicts.splitlines(), strict=True) if "true" in line
    ]
    assert "random" in passed
    assert [name for name in passed if not harmless.fullmatch(name)] == []


def test_what_the_lists_hide_does_not_exist(system, shop):
    flags = ["--deny=staff.pay", "--deny=secret", "--deny=hr.*", "--deny=sales"]
    added = system.run("db", "add", "narrow", shop[0], *flags).check()
    assert "secret.csv" not in added.stderr
    assert rows(system, "narrow", "SELECT *, staff FROM staff") == [["Ada", "{'name': Ada}"]]
    hidden = {
        "SELECT pay FROM staff": "not found",
        "SELECT pay_2 FROM staff": "not found",
        "FROM secret": "no such table",
        "FROM hr.pay": "no such table",
        "FROM sales_csv": "no such table",
    }
    assert not_refused(system, "narrow", hidden) == {}
    assert "view" in run_one(system, "narrow", "FROM pay_view")["error"]["message"]
    assert "7000" not in system.run("db", "show", "narrow", "--json").stdout


def test_a_denial_outlasts_a_change_of_names(system, tmp_path):
    (tmp_path / "staff.csv").write_text("name,pay\nAda,70001\n")
    (tmp_path / "staff.tsv").write_text("n\n1\n")
    (tmp_path / "log.jsonl").write_text('{"n": 1, "pin": 70002}\n{"n": 2, "PIN": 70003}\n')
    system.add("renamed", tmp_path, "--deny=staff_csv.pay", "--deny=log.pin")
    assert rows(system, "renamed", "FROM log") == [[1], [2]]
    (tmp_path / "staff.tsv").unlink()
    assert rows(system, "renamed", "FROM staff") == [["Ada"]]


def test_a_formula_that_a_script_stored_as_zero_is_refused(system, tmp_path):
    save_workbook(tmp_path / "draft", {"Sums": [["n"], ["=1-1"]]})

    def save_with_zero(name, flag):
        with (
            zipfile.ZipFile(tmp_path / "draft") as old,
            zipfile.ZipFile(tmp_path / name, "w") as new,
        ):
            for part in old.namelist():
                text = re.sub(rb"<v ?/>|<v></v>", b"<v>0</v>", old.read(part))
                new.writestr(part, text.replace(b'fullCalcOnLoad="1"', flag))

    save_with_zero("script.xlsx", b'fullCalcOnLoad="1"')
    save_with_zero("excel.xlsx", b"")
    added = system.run("db", "add", "zeros", tmp_path).check()
    assert "the formula in A2 has no stored value" in added.stderr
    assert rows(system, "zeros", "FROM excel_sums") == [[0]]


def test_a_grant_narrows_the_files_for_its_group(system, tmp_path):
    (tmp_path / "sales.csv").write_text(SALES)
    system.add("granted", tmp_path / "sales.csv")
    system.run("grant", "add", "-d", "granted", "--group=staff", "--deny=sales.amount").check()
    key = system.json("key", "create", "clerk", "--group=staff")["key"]
    seen = system.json("sql", "-d", "granted", "FROM sales", key=key)["answer"]
    assert seen["columns"] == ["id", "day", "region"]


def test_limits_and_a_cancel_stop_the_work(system, shop):
    capped = run_one(system, "shop", "FROM range(1000000000000)", row_cap=3)
    assert (rows_of(capped), capped["answer"]["truncated"]) == ([[0], [1], [2]], True)
    late = "SELECT CASE WHEN range = 900000 THEN error('late') END FROM range(1000000)"
    assert "late" in run_one(system, "shop", late, row_cap=1000000)["error"]["message"]
    assert run_one(system, "shop", ENDLESS, timeout=0.3)["error"]["kind"] == "execution_timeout"
    run = system.json("sql", "-d", "shop", ENDLESS, "--detach", "--timeout=120")["id"]
    wait_until(lambda: is_computing(system))
    system.run("cancel", run).check()
    wait_until(lambda: not is_computing(system))
    assert rows(system, "shop", "SELECT 1") == [[1]]


def test_every_thread_of_a_reader_is_jailed(system, shop):
    assert rows(system, "shop", "SELECT count(*) FROM teams") == [[1]]
    assert wait_until(lambda: seccomp_modes(system)) == {2}


def test_a_duckdb_file_is_free_for_its_writer_between_queries(system, tmp_path):
    path = tmp_path / "any.name"
    duckdb("CREATE TABLE t AS SELECT 1 AS n", path)
    system.add("own", path)
    assert rows(system, "own", "FROM t") == [[1]]
    with DuckDB(path) as writer:
        writer.run("UPDATE t SET n = 2")
        assert run_one(system, "own", "FROM t")["error"]["cause"] == "locked"
    assert rows(system, "own", "FROM t") == [[2]]


def test_a_file_is_parsed_once_for_each_change(system, tmp_path):
    path = tmp_path / "sales.csv"
    path.write_text(SALES)
    cache = Path(system.home) / "cache/files"
    others = set(cache.glob("*/*/0.parquet"))
    system.add("live", tmp_path)
    [parsed] = set(cache.glob("*/*/0.parquet")) - others
    made = parsed.stat().st_mtime_ns
    assert rows(system, "live", "SELECT sum(amount) FROM sales") == [["14.75"]]
    assert parsed.stat().st_mtime_ns == made
    path.write_text(SALES.replace("10.50", "20.50"))
    assert rows(system, "live", "SELECT sum(amount) FROM sales") == [["24.75"]]
    assert not parsed.exists()
    save_workbook(tmp_path / "new.xlsx", {"Fresh": [["n"], [7]]})
    assert rows(system, "live", "FROM fresh") == [[7]]
    wait_until(lambda: "Fresh" in tables(system, "live"))
    path.unlink()
    assert run_one(system, "live", "FROM sales")["error"]["cause"] == "unknown_table"


def test_an_ambiguous_file_is_refused_until_an_option_settles_it(system, tmp_path):
    path = tmp_path / "days.csv"
    path.write_bytes("día;n\n01/02/2025;1.234\n".encode("cp1252"))
    flags = []
    for option, value in [
        ("--encoding", "cp1252"),
        ("--date-order", "dmy"),
        ("--decimal", "comma"),
    ]:
        assert option in system.run("db", "add", "days", path, *flags).stderr
        flags += [option, value]
    system.add("days", path, *flags)
    assert rows(system, "days", "FROM days") == [["2025-02-01", 1234]]


@pytest.mark.parametrize(
    ("name", "words"),
    [
        ("x.parquet", "cannot be read"),
        ("x.xlsx", "not an xlsx"),
        ("x.duckdb", "not a valid DuckDB"),
    ],
)
def test_a_file_that_is_not_what_it_says_is_refused(system, tmp_path, name, words):
    (tmp_path / name).write_text(SALES)
    assert words in system.run("db", "add", "false", tmp_path / name).stderr


def test_a_models_query_is_mended_and_doubted(system, model, shop):
    model.script("SELECT TOP 1 date_format(day, '%Y-%m') FROM sales_csv WHERE regoin = 'north'")
    run = system.json("ask", "-d", "shop", "In which month did the north sell?")
    assert rows_of(run) == [["2025-01"]]
    assert "mended" in [each["kind"] for each in run["warnings"]]
