"""What the mends write, run by the real databases. tests/unit/sql has the rules themselves."""

import pytest

from harness.paths import ROOT

ORDERS = """
CREATE TABLE "Regions" (id int PRIMARY KEY, "HeadOffice" text);
CREATE TABLE orders (id int PRIMARY KEY, region_id int REFERENCES "Regions", total float8,
                     status text, ordered_on date, shipped_at timestamp, noted text);
INSERT INTO "Regions" VALUES (1, 'Lyon');
INSERT INTO orders VALUES (1, 1, 10.75, 'sent', '2024-01-31', '2024-03-02 10:30', '2023-05-06');
"""
# Each value is what the dialect that the spelling comes from would give.
ON_POSTGRES = {
    "YEAR(ordered_on), MONTH(noted), DAYOFWEEK(ordered_on), WEEKDAY(ordered_on)": "2024 5 4 2",
    "DATEDIFF(shipped_at, ordered_on), DATEDIFF(month, ordered_on, shipped_at)": "31 2",
    "TIMESTAMPDIFF(MONTH, ordered_on, shipped_at), TIMESTAMPDIFF(HOUR, ordered_on, shipped_at)": (
        "1 754"
    ),
    "strftime('%Y-%m', ordered_on), DATE_FORMAT(shipped_at, '%H:%i')": "2024-01 10:30",
    "julianday(noted) = 2460070.5, LAST_DAY(shipped_at)": "True 2024-03-31",
    "date(ordered_on, 'start of month', '-1 day')": "2023-12-31",
    "date(DATE_ADD(ordered_on, INTERVAL 1 MONTH)), ordered_on < CURDATE()": "2024-02-29 True",
    "IIF(id == 1, 'a', 'b'), IFNULL(NULL, `status`), instr(status, 'n'), max(id, 2)": "a sent 3 2",
    "TOP 1 group_concat(status), median(id), max(status) REGEXP '^s'": "sent 1.0 True",
    "round(avg(total), 1)": "10.8",
    "HeadOffice": "Lyon",
}
ON_THE_DEMO = {
    "SELECT MONTH(ordered_on), sum(total) FROM orders WHERE YEAR(ordered_on) = 2025 GROUP BY 1": (
        "SELECT 0 + substr(ordered_on, 6, 2), sum(total) FROM orders "
        "WHERE ordered_on LIKE '2025%' GROUP BY 1"
    ),
    "SELECT AVG(DATEDIFF(shipped_on, ordered_on)) FROM orders": (
        "SELECT avg(julianday(shipped_on) - julianday(ordered_on)) FROM orders"
    ),
    "SELECT DATE_TRUNC('month', ordered_on) AS month, count(*) FROM orders GROUP BY month": (
        "SELECT substr(ordered_on, 1, 8) || '01', count(*) FROM orders GROUP BY 1"
    ),
}


def mended_rows(system, model, db, query):
    model.script(query)
    run = system.json("ask", "-d", db, "--option", "repairs=0", "What is it?")
    assert "mended" in [warning["kind"] for warning in run["warnings"]], run
    return run["answer"]["rows"]


@pytest.fixture(scope="module")
def orders(system, postgres):
    system.add("orders", postgres.url(postgres.create_database(ORDERS)))
    return "orders"


@pytest.mark.parametrize("outputs", ON_POSTGRES)
def test_postgres_gives_the_values_that_were_meant(system, model, orders, outputs):
    [row] = mended_rows(system, model, orders, f"SELECT {outputs} FROM orders")
    assert " ".join(map(str, row)) == ON_POSTGRES[outputs]


def test_the_demo_takes_other_dialects_dates(system, model):
    system.add_sqlite("demo", (ROOT / "deploy/demo/shop.sql").read_text())
    for written, right in ON_THE_DEMO.items():
        expected = system.json("sql", "-d", "demo", right)["answer"]["rows"]
        assert mended_rows(system, model, "demo", written) == expected
