"""A source's zone, money and intervals, from PostgreSQL to what a person sees."""

import pytest

SALES = """
CREATE TABLE sales (at timestamptz, fee money, wait interval);
INSERT INTO sales VALUES
    ('2026-08-31 14:00Z', 1200.5, '2 hours'), ('2026-08-31 16:00Z', 4, '1 day');
"""
MONTHLY = "SELECT date_trunc('month', at) AS month, {} FROM sales GROUP BY 1 ORDER BY 1"


@pytest.fixture(scope="module")
def system_options():
    return {"sandboxes": 1}


@pytest.fixture(scope="module", autouse=True)
def tokyo(system, postgres):
    system.add("tokyo", postgres.url(postgres.create_database(SALES)), "--timezone", "Asia/Tokyo")


def test_a_person_sees_the_zone_and_a_program_sees_utc(system, model):
    model.script([MONTHLY.format("count(*) AS n"), "There is one sale in September 2026."])
    printed = system.run("ask", "-d", "tokyo", "Sales by month?").check().stdout
    assert "2026-09-01T00:00:00+09:00" in printed
    assert "2026-09-01T00:00:00+09:00" in model.requests[1].text
    assert "one sale in September" in printed
    answer = system.json("get", "last")["answer"]
    assert (answer["rows"][1][0], answer["timezone"]) == ("2026-08-31T15:00:00Z", "Asia/Tokyo")
    assert "2026-08-31T15:00:00Z" in system.run("get", "last", "--csv").stdout


def test_python_groups_in_the_zone(system):
    query = {"type": "sql", "id": "q", "sql": "SELECT * FROM sales", "output_var": "df"}
    code = "df.groupby(df['at'].dt.month).fee.sum()"
    block = {"type": "sandbox", "id": "p", "code": code, "inputs": ["df"], "outputs": []}
    run = system.json("run", "-d", "tokyo", "-", stdin={"version": "1", "blocks": [query, block]})
    assert run["answer"]["rows"] == [[8, 1200.5], [9, 4]]


def test_money_and_intervals_are_drawn_and_keep_their_json(system):
    query = MONTHLY.format("sum(fee) AS fees, avg(wait) AS wait")
    answer = system.json("sql", "-d", "tokyo", query, "--chart", "a.svg")["answer"]
    assert answer["rows"][0][1:] == ["$1,200.50", "02:00:00"]
    assert (answer["types"][1:], answer["format"]) == (["other", "other"], "table")
    assert [series["panel"] for series in answer["chart"]["series"]] == [0, 1]
    picture = (system.folder / "a.svg").read_text()
    assert all(f"<!-- {word} -->" in picture for word in ("2026-09-01", "wait (hours)", "1200"))
