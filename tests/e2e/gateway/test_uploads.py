"""Files that an admin sends through HTTP or drops on the page."""

import json
from pathlib import Path
from urllib.parse import quote

import pytest
from gateway_teams import Team
from playwright.sync_api import expect

from harness import wait_until
from harness.browser import ask

SALES = b"region,amount\nNorth,10\nSouth,5\n"
VAGUE = b"day,amount\n01/02/2025,7\n"
DROP = """([name, text]) => {
    const dataTransfer = new DataTransfer();
    dataTransfer.items.add(new File([text], name));
    document.body.dispatchEvent(new DragEvent("drop", { dataTransfer, bubbles: true }));
}"""


@pytest.fixture(scope="module")
def system_options():
    return {"http": True, "env": {"ASKQ_UPLOAD_MB": "2"}}


@pytest.fixture
def team(system):
    return Team(system, setup=None)


def put(api, place, content, **options):
    name, file = place.split("/", 1)
    url = f"/databases/{name}/files/{quote(file, safe='')}?options={quote(json.dumps(options))}"
    return api.call("PUT", url, content)


def stored(system, team):
    return sorted(path.name for path in (Path(system.home) / "uploads" / team.name).glob("*/*"))


def rows(api, sql):
    return api.ask(db="sales", sql=sql).ok()["answer"]["rows"]


def test_uploads_make_a_source_add_to_it_and_go_with_it(system, team):
    api = team.admin
    past_an_ordinary_body = SALES + (b"West" * 300 + b",1\n") * 1000
    assert put(api, "sales/año 1.csv", past_an_ordinary_body).status == 201
    assert rows(api, 'SELECT sum(amount) FROM "año 1"') == [[1015]]
    refused = put(api, "sales/año 1.csv", VAGUE)
    assert "--date-order" in refused.message
    assert rows(api, 'SELECT sum(amount) FROM "año 1"') == [[1015]]
    assert put(api, "sales/days.csv", VAGUE, date_order="dmy").ok()["table_count"] == 2
    assert rows(api, "SELECT day FROM days") == [["2025-02-01"]]
    wait_until(lambda: stored(system, team) == ["año 1.csv", "days.csv"])

    folder = api.get("/databases/sales").ok()["target"]
    stranger = Team(system, setup=None).admin
    assert "folders" in stranger.post("/databases", {"name": "x", "target": folder}).message
    api.post("/databases", {"name": "again", "target": folder}).ok()
    assert "not made by an upload" in put(api, "again/more.csv", SALES).message
    api.delete("/databases/again").ok()
    assert len(stored(system, team)) == 2
    api.delete("/databases/sales").ok()
    assert stored(system, team) == []


def test_a_refused_upload_leaves_nothing(system, team):
    api = team.admin
    too_large = bytes(2 << 20) + b"x"
    assert put(team.member("bo"), "a/a.csv", SALES).refusal == (401, "unauthorized")
    assert put(api, "a/a.csv", too_large).refusal == (413, "invalid_request")
    assert "upload_mb" in put(api, "a/a.csv", iter([too_large])).message
    assert put(api, "a/../a.csv", SALES).status == 404
    assert "begin" in put(api, "a/.a.csv", SALES).message
    assert "save it as xlsx" in put(api, "a/a.xls", SALES).message
    assert "empty" in put(api, "a/a.csv", b"").message
    assert "denny" in put(api, "a/a.csv", SALES, denny=["amount"]).message
    assert "options" in api.call("PUT", "/databases/a/files/a.csv?deny=amount", SALES).message
    wait_until(lambda: not any((Path(system.home) / "uploads" / team.name).iterdir()))


def test_an_admin_drops_a_file_and_asks_about_it(model, visit, team):
    page = visit(team.admin.key)
    page.evaluate(DROP, ["Sales <b>.csv", VAGUE.decode()])
    expect(page.get_by_label("Name")).to_have_value("sales-b")
    page.get_by_role("button", name="Upload").click()
    expect(page.get_by_role("alert")).to_contain_text("ambiguous dates")
    page.get_by_label("01/02/2025 has").select_option("mdy")
    page.get_by_role("button", name="Upload").click()
    expect(page.locator(".found")).to_contain_text("Sales <b>Rows: 1dayDATE")
    page.get_by_role("link", name="Ask about it").click()
    model.script('SELECT monthname(day) AS month FROM "Sales <b>"')
    expect(ask(page, "In which month did we sell?")).to_contain_text("January")
