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


def test_removal_deletes_only_uploads_that_nothing_reads(system, team):
    def remove(name, **options):
        return system.run("db", "remove", name, key=team.admin.key, **options).check()

    names = ("far", "last", "lent", "plain")
    folders = {name: put(team.admin, f"{name}/{name}.csv", SALES).ok()["target"] for name in names}
    wait_until(lambda: stored(system, team) == [f"{name}.csv" for name in names])
    by_path = Path(folders["plain"]).with_name("by-path")
    by_path.mkdir()
    (by_path / "own.csv").write_bytes(SALES)
    team.admin.post("/databases", {"name": "own", "target": str(by_path)}).ok()
    system.add("borrowed", f"{folders['lent']}/lent.csv")

    assert remove("plain").stderr == ""
    assert folders["far"] in remove("far", env={"ASKQ_BROKER": system.broker}).stderr
    team.admin.delete("/databases/lent").ok()
    assert stored(system, team) == ["far.csv", "last.csv", "lent.csv", "own.csv"]
    system.run("tenant", "remove", team.name).check()
    assert system.json("sql", "-d", "borrowed", "SELECT count(*) FROM lent")["state"] == "success"
    system.run("db", "remove", "borrowed").check()
    assert stored(system, team) == ["far.csv", "lent.csv", "own.csv"]

    other = Team(system, setup=None)
    put(other.admin, "sales/sales.csv", SALES).ok()
    other.owner.delete(f"/tenants/{other.name}").ok()
    assert stored(system, other) == []


def test_a_backup_holds_the_uploads(start_system):
    system = start_system(planners=0, http=True)
    team = Team(system, setup=None)
    put(team.admin, "sales/temp-staff.csv", SALES).ok()  # named as Redis names its scratch files
    system.run("backup", "saved.tar.gz").check()
    elsewhere = system.run("backup", "other.tar.gz", env={"ASKQ_UPLOADS": system.folder})
    assert "back that folder up too" in elsewhere.check().stderr
    team.admin.delete("/databases/sales").ok()
    system.down()
    system.run("restore", "saved.tar.gz", "--force").check()
    system.up()
    run = system.json(
        "sql", "-d", "sales", 'SELECT sum(amount) FROM "temp-staff"', key=team.admin.key
    )
    assert run["answer"]["rows"] == [[15]]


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
