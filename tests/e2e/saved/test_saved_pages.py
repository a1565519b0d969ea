"""Saved questions and schedules in a browser."""

from datetime import UTC, datetime, timedelta

import pytest
from gateway_api import BY_REGION, SHOP
from playwright.sync_api import expect
from receivers import Hooks, MailServer

from harness import wait_until
from harness.browser import ask, go


@pytest.fixture(scope="module")
def mail():
    with MailServer() as server:
        yield server


@pytest.fixture(scope="module")
def system_options(mail):
    env = {"ASKQ_SMTP_URL": f"smtp://127.0.0.1:{mail.port}", "ASKQ_MAIL_DOMAINS": "example.com"}
    return {"http": True, "env": {**env, "ASKQ_WEBHOOK_HOSTS": "127.0.0.1"}}


@pytest.fixture(scope="module", autouse=True)
def shop(system):
    system.add_sqlite("shop", SHOP)


def press(page, name):
    page.get_by_role("button", name=name, exact=True).click()


def test_an_answer_is_saved_and_offered_on_the_start_page(visit, model):
    model.script(BY_REGION)
    page = visit()
    question = "Totals <img src=x onerror=window.hacked=1>?"
    ask(page, question)
    press(page, "Save question")
    page.get_by_label("Name").fill("totals")
    press(page, "Save")
    expect(page.get_by_role("link", name="Saved as totals")).to_be_visible()
    page.get_by_role("link", name="New question").click()
    page.locator(".offers").get_by_role("link", name=question).click()
    calls = len(model.requests)
    press(page, "Run")
    expect(page.locator(".answer")).to_have_attribute("data-state", "success")
    assert len(model.requests) == calls
    page.get_by_role("link", name="share it or report it").click()
    expect(page.get_by_role("button", name="This is wrong")).to_be_visible()


def test_an_edited_query_is_saved_as_the_form_shows_it(system, visit, model):
    model.script("SELECT count(*) FROM orders")
    page = visit()
    ask(page, "How many?")
    press(page, "Save question")
    page.get_by_label("Name").fill("edited")
    page.get_by_text("Show working").click()
    page.locator(".working textarea").fill("SELECT max(id) FROM orders")
    page.reload()
    expect(page.locator("form.panel")).to_contain_text("SELECT max(id) FROM orders")
    press(page, "Save")
    expect(page.get_by_role("link", name="Saved as edited")).to_be_visible()
    assert system.json("saved", "show", "edited")["saved"]["sql"] == "SELECT max(id) FROM orders"


def test_a_question_is_written_run_scheduled_and_delivered(system, visit, mail):
    page = visit()
    go(page, "Saved questions")
    press(page, "Write one")
    page.get_by_label("Name").fill("large")
    page.get_by_label("Query").fill("SELECT count(*) FROM orders WHERE total + 0 > :least -- :no")
    expect(page.locator(".declaration")).to_have_count(1)
    page.get_by_label("Type").select_option("Number")
    page.get_by_label("Default").fill("6")
    page.reload()
    expect(page.get_by_label("Type")).to_have_value("number")
    press(page, "Save")
    press(page, "Run")
    expect(page.locator(".scalar strong")).to_have_text("2")
    page.get_by_label("least").fill("many")
    press(page, "Run")
    expect(page.get_by_role("alert")).to_contain_text("least must be a number")
    expect(page.locator(".scalar")).to_have_count(0)

    with Hooks() as hooks:
        hooks.statuses["/"] = [410]
        press(page, "Schedule")
        page.get_by_label("How often").select_option("On the first of the month")
        page.get_by_label("Time zone").fill("Asia/Tokyo")
        page.locator(".card.form").get_by_label("least").fill("1")
        page.reload()
        page.get_by_label("Webhook").fill(f"{hooks.url}/")
        page.get_by_label("Mail to").fill("ann@example.com")
        press(page, "Add the schedule")
        expect(page.locator(".schedule")).to_contain_text("first of the month, 9:00 (Asia/Tokyo)")
        assert system.json("schedule", "list")["schedules"][0]["next_at"].endswith(
            "01T00:00:00.000Z"
        )
        press(page, "Run now")
        press(page, "Send again")
        expect(page.locator(".deliveries").get_by_text("Delivered")).to_have_count(2)
        assert "count(*): 3" in mail.wait_for("ann@example.com").get_body(["plain"]).get_content()
        assert hooks.at("/")[-1].run["answer"]["rows"] == [[3]]
    page.locator(".schedule").get_by_role("link", name="Last:").click()
    expect(page.get_by_role("heading", name="large")).to_be_visible()
    expect(page.locator(".values")).to_have_text("least = 1")


def test_a_reply_that_was_lost_long_ago_does_not_answer_a_new_run(system, visit):
    def lose_reply(route):
        route.fetch()
        route.abort()

    system.run("saved", "add", "one", "-d", "shop", "--sql", "SELECT 1").check()
    page = visit()
    go(page, "Saved questions")
    page.get_by_role("link", name="one shop").click()
    page.route("**/runs", lose_reply, times=1)
    press(page, "Run")
    expect(page.get_by_role("alert")).to_contain_text("cannot be reached")
    lost = system.json("get", "last")["id"]
    page.clock.set_system_time(datetime.now(UTC) + timedelta(days=1))
    press(page, "Run")
    expect(page.locator(".scalar strong")).to_have_text("1")
    assert system.json("get", "last")["id"] != lost


def test_removing_a_database_asks_first_and_stops_its_schedules(system, visit):
    system.add_sqlite("spare", SHOP)
    system.run("saved", "add", "spare", "-d", "spare", "--sql", "SELECT 1").check()
    system.run("schedule", "add", "spare", "@yearly").check()
    page = visit()
    go(page, "Databases")
    page.get_by_role("link", name="spare").click()
    expect(page.get_by_role("link", name="spare")).to_have_attribute("aria-current", "true")
    press(page, "Remove")
    with page.expect_event("load"):
        press(page.get_by_role("dialog"), "Remove")
    expect(page.locator(".database-tabs strong")).to_have_text(["shop"])
    wait_until(lambda: system.json("schedule", "list", "spare")["schedules"][0]["reason"])
