"""Answers as Excel files, from the command and from the gateway."""

import io
import json
import urllib.error
import urllib.request
import zipfile
from datetime import datetime

import openpyxl
import pytest
from client_support import counting

DIRECT = urllib.request.build_opener(urllib.request.ProxyHandler({}))
# An expression, the value that Excel gets, and how it is shown.
CELLS = [
    ("123456789012345", 123456789012345, "0"),
    ("1.50", 1.5, "0.00"),
    ("1 / 3.0", pytest.approx(1 / 3), "General"),
    ("(-1200.5)::numeric::money", -1200.5, "0.00"),
    ("2.5e-7::float8", 2.5e-7, "General"),
    ("true", True, "General"),
    ("NULL::int", None, "General"),
    ("date '2024-02-29'", datetime(2024, 2, 29), "yyyy-mm-dd"),
    ("date '1900-03-01'", datetime(1900, 3, 1), "yyyy-mm-dd"),
    ("date '9999-12-31'", datetime(9999, 12, 31), "yyyy-mm-dd"),
    (
        "timestamp '1969-07-20 20:17:40.5'",
        datetime(1969, 7, 20, 20, 17, 40, 500000),
        "yyyy-mm-dd hh:mm:ss",
    ),
    ("timestamptz '2026-08-31 15:00Z'", datetime(2026, 9, 1), 'yyyy-mm-dd hh:mm:ss "Asia/Tokyo"'),
    ("'+33 1 23'", "+33 1 23", "@"),
    ("'007'", "007", "@"),
    ("'=1+1'", "=1+1", "@"),
    ("'<r>é & 日本</r>'", "<r>é & 日本</r>", "@"),
    ("E' two\\nlines '", " two\nlines ", "@"),
    ("'\\x00ff'::bytea", "\\x00ff", "@"),
    ("interval '1 month'", "1 mon", "@"),
    # Excel cannot hold these five.
    ("1234567890123456", "1234567890123456", "@"),
    ("'NaN'::numeric", "NaN", "@"),
    ("date '1899-12-31'", "1899-12-31", "@"),
    ("date '2000-01-01 BC'", "-1999-01-01", "@"),
    ("timestamp 'infinity'", "Infinity", "@"),
]


@pytest.fixture(scope="module")
def system_options():
    return {"http": True, "planners": 0, "env": {"ASKQ_MAX_ROW_CAP": 2_000_000}}


@pytest.fixture(scope="module", autouse=True)
def databases(system, postgres):
    system.add_sqlite("shop", "CREATE TABLE t (n)")
    url = postgres.url(postgres.create_database("CREATE TABLE t (n int)"))
    system.add("pg", url, "--timezone", "Asia/Tokyo")


def link_of_last_run(system):
    headers = {"X-API-Key": system.owner_key}
    with DIRECT.open(
        urllib.request.Request(f"{system.url}/runs/last?limit=0", None, headers)
    ) as got:
        return system.url + json.load(got)["answer"]["xlsx_url"]


def download(system, query=""):
    with DIRECT.open(link_of_last_run(system) + query) as got:
        return got.headers, openpyxl.load_workbook(io.BytesIO(got.read()))


def refusal_of_download(system):
    with pytest.raises(urllib.error.HTTPError) as caught:
        download(system)
    with caught.value as response:
        return response.code, json.load(response)["error"]["message"]


def save(system, sql, *flags, db="shop"):
    return system.run("sql", "-d", db, sql, "--xlsx", "out.xlsx", *flags)


def saved(system):
    return openpyxl.load_workbook(system.folder / "out.xlsx")


def test_numbers_and_dates_are_real_and_text_stays_text(system):
    sql = "SELECT " + ", ".join(f'{cell[0]} AS "=c"' for cell in CELLS)
    assert save(system, sql, db="pg").check().stdout == ""
    headers, downloaded = download(system)
    assert headers["Content-Type"].endswith("spreadsheetml.sheet")
    for book in (saved(system), downloaded):
        header, row = book["Answer"].rows
        assert {(cell.value, cell.data_type) for cell in header} == {("=c", "s")}
        assert [(cell.value, cell.number_format) for cell in row] == [cell[1:] for cell in CELLS]
        assert not any(cell.data_type == "f" or cell.quotePrefix for cell in row)
        facts = dict(book["About"].values)
        assert (facts["Query"], facts["Rows"], facts["Database"]) == (sql, "1 of 1", "pg")
        assert facts["Warning"].endswith("Such cells: 5")


def test_characters_that_xml_lacks_are_escaped(system):
    save(system, "SELECT 'a' || char(0, 1, 65535) || '_x0041_' AS t").check()
    with zipfile.ZipFile(system.folder / "out.xlsx") as file:
        assert b">a_x0000__x0001__xFFFF__x005F_x0041_<" in file.read("xl/worksheets/sheet1.xml")


def test_row_groups_are_joined_and_a_cut_answer_says_so(system):
    sql = f"SELECT i, printf('%.1000c', 'x') AS filling FROM ({counting(4000)})"
    result = save(system, sql, "--row-cap", 3000, "--json")
    assert (result.status, len(result.json["answer"]["rows"])) == (3, 3000)
    headers, downloaded = download(system)
    assert headers["Content-Disposition"].endswith("-truncated.xlsx")
    for book in (saved(system), downloaded):
        assert [row[0] for row in book["Answer (truncated)"].values] == ["i", *range(1, 3001)]
    _, part = download(system, "?offset=2998&limit=5")
    assert [row[0] for row in part.active.values] == ["i", 2999, 3000]


def test_no_rows_and_rows_of_nulls(system):
    save(system, "SELECT n FROM t").check()
    assert list(saved(system).active.values) == [("n",)]
    save(system, "SELECT NULL AS n").check()
    assert list(saved(system).active.values) == [("n",), (None,)]


@pytest.mark.parametrize(
    ("sql", "cause"),
    [
        ("SELECT repeat('x', 32768) AS essay", '"essay" in row 1 is longer'),
        ("SELECT generate_series(1, 1048576)", "holds 1048575 rows"),
    ],
)
def test_what_excel_cannot_hold_is_refused_and_the_old_file_stays(system, sql, cause):
    (system.folder / "out.xlsx").write_text("old")
    result = save(system, sql, "--row-cap", 2_000_000, "--timeout", 100, db="pg")
    assert (result.status, cause in result.stderr) == (1, True)
    assert [path.read_text() for path in system.folder.glob("out.xlsx*")] == ["old"]
    status, message = refusal_of_download(system)
    assert (status, cause in message) == (400, True)


def test_wrong_usage_is_told_before_anything_runs(system):
    for flags in (["out.csv"], ["missing/out.xlsx"], ["out.xlsx", "--detach"]):
        assert system.run("sql", "-d", "shop", "SELECT 1", "--xlsx", *flags).status == 2
    assert save(system, "SELECT wrong").status == 1
