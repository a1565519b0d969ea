"""The pages for people, grants and "view as", in a browser."""

import pytest
from gateway_api import Api
from playwright.sync_api import expect

from harness.browser import go

FIRM = """
CREATE TABLE orders (id INTEGER PRIMARY KEY, total INTEGER, margin INTEGER);
CREATE TABLE payroll (person TEXT, email TEXT);
INSERT INTO payroll VALUES ('Bo', 'bo@example.org');
"""
GROUP = "Продажи/<b>sales</b>"


@pytest.fixture(scope="module")
def system_options():
    return {"http": True}


def press(within, name):
    within.get_by_role("button", name=name, exact=True).click()


def confirm(page, within, name):
    press(within, name)
    press(page.get_by_role("dialog"), name)


def test_an_admin_grants_a_database_makes_a_key_and_views_as_its_group(system, visit):
    system.add_sqlite("firm", FIRM)
    page = visit()
    go(page, "Grants")
    firm = page.get_by_role("region", name="firm")
    expect(firm).to_contain_text("Open to everyone in the tenant")
    press(firm, "Add a grant")
    firm.get_by_label("Group").fill(GROUP)
    firm.get_by_label("May read").fill("orders\nabsent")
    press(firm, "Save the grant")
    expect(firm).to_contain_text(f"The group {GROUP} may read 1 table.")
    expect(firm).to_contain_text("'absent' matches nothing")
    press(firm, "Edit")
    firm.get_by_label("Except").fill("orders.margin")
    press(firm, "Save the grant")
    expect(firm.locator("tbody tr")).to_contain_text("ordersabsentorders.margin")

    go(page, "People")
    press(page, "New key")
    page.get_by_label("User", exact=True).fill("ann")
    page.get_by_label("Groups").fill(GROUP)
    page.get_by_label("Attributes").fill("region")
    press(page, "Make the key")
    expect(page.get_by_role("alert")).to_contain_text("as name=value")
    page.get_by_label("Attributes").fill("region = EMEA")
    press(page, "Make the key")
    ann = Api(system.url, page.get_by_label("The new key").input_value())
    assert ann.get("/me").ok()["attributes"] == {"region": "EMEA"}
    expect(page.locator("tbody tr")).to_contain_text("region=EMEA")
    page.set_viewport_size({"width": 390, "height": 800})
    assert page.locator("main .scroller").evaluate("box => box.scrollWidth <= box.clientWidth")
    page.set_viewport_size({"width": 1200, "height": 800})

    press(page.locator("tbody tr"), "View as")
    expect(page.locator(".acting")).to_contain_text(f"Viewing as {GROUP} · region=EMEA")
    expect(page.locator(".schema-table code")).to_have_text(["id", "total"])
    expect(page.locator(".sections")).not_to_contain_text("Grants")
    press(page.locator(".acting"), "Stop")
    expect(page.get_by_label(GROUP)).to_be_visible()
    go(page, "Databases")
    expect(page.locator("main")).to_contain_text("Looks like personal data")

    go(page, "Grants")
    confirm(page, firm, "Remove")
    expect(firm).to_contain_text("Admins only")
    assert ann.get("/databases").ok()["databases"] == []
    confirm(page, firm, "Open to everyone")
    expect(firm).to_contain_text("Open to everyone in the tenant")
    go(page, "People")
    confirm(page, page, "Revoke")
    expect(page.locator("main")).to_contain_text("Nobody has a key yet.")
    assert ann.get("/me").status == 401


def test_a_member_of_several_groups_chooses_among_their_own(system, visit):
    system.add_sqlite("works", FIRM)
    for group, table in ("hr", "payroll"), ("sales", "orders"), ("board", "*"):
        system.run("grant", "add", "-d", "works", "--group", group, "--allow", table).check()
    page = visit(system.json("key", "create", "cy", "--group", "hr", "--group", "sales")["key"])
    go(page, "View as")
    expect(page.locator(".tick")).to_have_text(["hr", "sales"])
    page.get_by_label("hr").check()
    press(page, "Start")
    page.locator(".database-tabs a", has_text="works").click()
    expect(page.locator(".schema-table summary strong")).to_have_text(["payroll"])
