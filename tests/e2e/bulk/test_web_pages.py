"""An answer that is too large for the web page to hold."""

import pytest
from bulk_support import TABLE
from playwright.sync_api import expect

COUNT = 30_050
SQL = (
    f"WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n LIMIT {COUNT}) "
    "SELECT i * 1.5 AS x, i * 2.5 AS y FROM n"
)


@pytest.fixture(scope="module")
def system_options():
    return {"http": True, "planners": 0}


def test_it_is_read_a_page_at_a_time_and_never_drawn_or_sorted(system, visit):
    system.add_sqlite("d", TABLE)
    run = system.json("sql", "-d", "d", SQL, "--row-cap", COUNT)
    assert run["answer"]["format"] == "scatter"
    page = visit()
    page.evaluate("id => location.hash = `#/chat/${id}`", run["id"])
    answer = page.locator(".answer")
    for button, place, first in [
        ("Next", "Rows 201 to 400 of 30,050", "301.5"),
        ("Last", "Rows 30,001 to 30,050 of 30,050", "45,001.5"),
        ("Next", "Rows 30,001 to 30,050 of 30,050", "45,001.5"),
        ("Previous", "Rows 29,801 to 30,000 of 30,050", "44,701.5"),
        ("First", "Rows 1 to 200 of 30,050", "1.5"),
    ]:
        answer.get_by_role("button", name=button).click()
        expect(answer.get_by_text(place)).to_be_visible()
        expect(answer.locator("td").first).to_have_text(first)
    expect(answer.locator("canvas, th button")).to_have_count(0)
