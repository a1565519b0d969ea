"""The demo's questions, put to Chinook, get equal answers from every kind of source.

The model writes one query for all of them, so the dialects' differences are left to the mends."""

import csv
import sqlite3
from contextlib import closing

import pytest

from executor.querying import rows_of
from harness import SHARED_DATA

CHINOOK = SHARED_DATA / "chinook/Chinook_Sqlite.sqlite"
TABLES = ["Customer", "Employee", "Genre", "Invoice", "InvoiceLine", "Track"]
MONTHS = (
    "SELECT strftime('%Y-%m', InvoiceDate) AS month, sum(Total) AS total FROM Invoice GROUP BY 1"
)
QUESTIONS = {
    "How many customers are there in each country?": (
        "SELECT Country, count(*) FROM Customer GROUP BY Country"
    ),
    "What are the five most expensive products?": (
        "SELECT Name, UnitPrice FROM Track ORDER BY UnitPrice DESC, TrackId LIMIT 5"
    ),
    "How many orders went to Canada?": (
        "SELECT count(*) FROM Invoice WHERE BillingCountry = 'Canada'"
    ),
    "Which customers have no company?": (
        "SELECT FirstName || ' ' || LastName FROM Customer WHERE Company IS NULL"
    ),
    "What is the total of the orders in each month?": MONTHS,
    "Which three customers have spent the most?": (
        "SELECT c.LastName, sum(i.Total) FROM Customer c JOIN Invoice i USING (CustomerId)"
        " GROUP BY c.CustomerId, c.LastName ORDER BY 2 DESC LIMIT 3"
    ),
    "Which products have never been ordered?": (
        "SELECT Name FROM Track WHERE TrackId NOT IN (SELECT TrackId FROM InvoiceLine)"
    ),
    "How many units of each product category were sold?": (
        "SELECT g.Name, sum(l.Quantity) FROM InvoiceLine l JOIN Track t ON t.TrackId = l.TrackId"
        " JOIN Genre g ON g.GenreId = t.GenreId GROUP BY g.Name"
    ),
    "How many days old is an employee when hired, on average?": (
        "SELECT avg(julianday(HireDate) - julianday(BirthDate)) FROM Employee"
    ),
    "What is monthly revenue, with a three-month moving average?": (
        f"SELECT month, avg(total) OVER (ORDER BY month ROWS 2 PRECEDING) FROM ({MONTHS}) m"
    ),
}


def read_chinook():
    """Each table's columns with their types, and its rows."""
    with closing(sqlite3.connect(f"file:{CHINOOK}?immutable=1", uri=True)) as database:
        for name in TABLES:
            columns = database.execute("SELECT name, type FROM pragma_table_info(?)", [name])
            yield name, columns.fetchall(), database.execute(f"SELECT * FROM {name}").fetchall()


def load(link, timestamp):
    with closing(link), link.cursor() as cursor:
        for name, columns, rows in read_chinook():
            typed = ", ".join(map(" ".join, columns)).replace("NVARCHAR", "VARCHAR")
            typed = typed.replace("DATETIME", timestamp)
            cursor.execute(f"CREATE TABLE {name} ({typed}, PRIMARY KEY ({columns[0][0]}))")
            marks = ", ".join(["(" + ", ".join(["%s"] * len(columns)) + ")"] * len(rows))
            cursor.execute(f"INSERT INTO {name} VALUES {marks}", [x for row in rows for x in row])


def on_postgres(request):
    server = request.getfixturevalue("postgres")
    name = server.create_database()
    load(server.connect(name), "timestamp")
    return server.url(name)


def on_mysql(request):
    server = request.getfixturevalue("mysql")
    name = server.create_database()
    load(server.connect(name), "datetime")
    return server.url(name)


def in_csv_files(request):
    folder = request.getfixturevalue("tmp_path")
    for name, columns, rows in read_chinook():
        with (folder / f"{name}.csv").open("w", encoding="utf-8", newline="") as out:
            csv.writer(out).writerows([[column for column, _ in columns], *rows])
    return folder


# Each makes a copy of Chinook, and gives the target to add.
SOURCES = {
    "sqlite": lambda _: CHINOOK,
    "postgres": on_postgres,
    "mysql": on_mysql,
    "csv": in_csv_files,
}


def plain(value):
    """Exact decimals come as text, and SQLite's sums are floats."""
    try:
        return f"{float(value):.4f}"
    except ValueError:
        return value


def comparable(rows):
    return sorted([plain(value) for value in row] for row in rows)


@pytest.mark.skipif(not CHINOOK.exists(), reason=f"there is no {CHINOOK}")
@pytest.mark.parametrize("kind", SOURCES)
def test_the_answers_are_sqlites_own(system, model, request, kind):
    system.add(kind, SOURCES[kind](request))
    model.script(lambda asked: next(sql for text, sql in QUESTIONS.items() if text in asked.text))
    runs = system.batch([{"db": kind, "question": text, "caption": False} for text in QUESTIONS])
    with closing(sqlite3.connect(f"file:{CHINOOK}?immutable=1", uri=True)) as database:
        for query, run in zip(QUESTIONS.values(), runs, strict=True):
            assert comparable(rows_of(run)) == comparable(database.execute(query)), query
