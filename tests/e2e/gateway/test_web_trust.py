"""The web interface says only what happened, and loses no work."""

import json
import sqlite3
import threading
from contextlib import closing

import pytest
from gateway_api import BY_REGION, SHOP
from gateway_teams import Team
from playwright.sync_api import expect

from harness import Reply, wait_until
from harness.browser import ask, go

ALL = "SELECT count(*) FROM orders"
NORTH = "SELECT count(*) FROM orders WHERE region = 'north'"


@pytest.fixture(scope="module")
def system_options():
    return {"http": True}


@pytest.fixture
def team(system):
    return Team(system)


def press(place, name):
    place.get_by_role("button", name=name, exact=True).click()


def show(page, run):
    page.evaluate("id => location.hash = `#/chat/${id}`", run["id"])
    return page.locator(".turn").last


def notes(team, kind):
    return team.admin.get(f"/databases/shop/notes/{kind}").ok()[kind]


def conversation(api, *questions):
    run = {"id": None}
    for question in questions:
        run = api.ask(question=question, follow=run["id"], caption=False).ok()
    return run


def test_what_is_saved_is_what_was_shown_and_replaces_nothing_unasked(visit, team, model):
    team.admin.patch("/databases/shop", {"options": {"privacy": "schema"}}).ok()
    team.admin.post("/databases/shop/examples", {"question": "North?", "sql": ALL}).ok()
    model.script(ALL)
    page = visit(team.admin.key)
    show(page, conversation(team.admin, "Weather?", "And north?", "Later?"))
    expect(page.locator(".turn")).to_have_count(3)
    turn = page.locator(".turn").nth(1)
    turn.get_by_text("Show working").click()
    turn.locator(".editor textarea").fill(NORTH)
    press(turn, "Save as verified")
    expect(turn.get_by_label("Question")).to_have_value("And north?")
    expect(turn.locator(".panel pre")).to_have_text(NORTH)
    expect(turn.locator(".panel")).to_contain_text("keeps examples from the model")

    turn.get_by_label("Question").fill("North?")
    for choice, stored in (("Cancel", ALL), ("Replace", NORTH)):
        press(turn, "Save")
        expect(page.locator("dialog pre")).to_have_text(ALL)
        press(page.locator("dialog"), choice)
        expect(turn.locator(".panel")).to_have_count(int(choice == "Cancel"))
        assert [(one["question"], one["sql"]) for one in notes(team, "examples")] == [
            ("North?", stored)
        ]
    page.reload()
    expect(turn.locator(".marks")).to_contain_text(
        "edit is saved as a verified example for “North?”"
    )
    expect(turn.locator(".editor textarea")).to_have_value(NORTH)
    expect(page.locator(".marks .saved")).to_have_count(1)


def test_an_evaluation_owns_up_to_its_gate_and_what_it_skipped(visit, system, team, model):
    questions = team.folder / "questions.csv"
    questions.write_text(f"question,sql,forbidden_tables\nAll?,{ALL},orders\nGone?,SELECT nope,\n")
    model.script(ALL)
    assert system.run(
        "eval", "run", "--questions", questions, "-d", "shop", key=team.admin.key
    ).status
    page = visit(team.admin.key)
    expect(page.locator(".history")).to_contain_text("Your questions will appear here")
    go(page, "Evaluation")
    expect(page.get_by_role("alert")).to_contain_text("failed its gate")
    expect(page.locator(".statistic").first).to_contain_text("Of only 1 of the 2 questions")
    expect(page.locator(".page > header")).to_contain_text("Database: shop")
    expect(page.locator("td").first).to_have_text("Gone?")


def test_databases_warn_of_what_came_out_of_hiding_and_find_values(visit, system):
    people = """CREATE TABLE Customer (Country TEXT, ssn TEXT);
        WITH RECURSIVE n(i) AS (SELECT 0 UNION ALL SELECT i + 1 FROM n LIMIT 300)
        INSERT INTO Customer SELECT 'Land ' || char(65 + i % 15), 'x' FROM n;
        INSERT INTO Customer VALUES ('Perú', 'x');"""
    team = Team(system, setup=people)
    team.admin.patch("/databases/shop", {"options": {"deny": ["Customer.ssn"]}}).ok()
    page = visit(team.admin.key)
    go(page, "Databases")
    expect(page.locator(".protections")).to_contain_text("sample values and results")
    expect(page.locator(".protections code")).to_have_text("Customer.ssn")
    search = page.locator("main").get_by_role("searchbox")
    search.fill("peru")
    expect(page.locator("mark")).to_have_text("Perú")
    search.fill("Atlantis")
    expect(page.locator("main").get_by_role("status")).to_contain_text("may still be in the data")
    search.fill("customer.country")
    expect(page.locator(".schema-table code")).to_have_text(["Country"])

    with closing(sqlite3.connect(team.folder / "shop.sqlite")) as database:
        database.execute("ALTER TABLE Customer RENAME ssn TO number")
    press(page, "Read schema again")
    warning = page.locator("[data-kind=unmatched_pattern]")
    expect(warning).to_contain_text("Customer.ssn")
    go(page, "Knowledge")
    go(page, "Databases")
    expect(warning).to_contain_text("may now be visible")


def test_silence_is_never_shown_as_news(visit, team):
    page = visit(team.admin.key)
    page.route("**/usage", lambda route: route.abort())
    go(page, "Usage")
    expect(page.get_by_role("alert")).to_contain_text("askq cannot be reached")
    page.unroute("**/usage")
    press(page, "Try again")
    expect(page.locator(".statistic").first).to_be_visible()

    go(page, "Queues")
    expect(page.locator(".statistic").first).to_contain_text("0 waiting")
    page.route("**/status", lambda route: None)
    expect(page.get_by_role("alert")).to_contain_text("askq does not answer")
    expect(page.locator(".statistic")).to_have_count(0)


def test_a_wait_shows_its_reason_and_its_length(visit, team):
    team.admin.post("/databases/shop/pause").ok()
    page = visit(team.admin.key)
    turn = show(page, team.admin.post("/runs", {"db": "shop", "sql": ALL}).ok())
    expect(turn.locator(".reason")).to_contain_text("paused")
    page.route("**/runs/*", lambda route: route.abort())
    expect(turn.get_by_role("alert")).to_contain_text("askq cannot be reached")
    expect(turn.get_by_role("status")).to_contain_text("Reconnecting")
    expect(turn.locator("stop-watch")).to_contain_text("sec")
    page.unroute("**/runs/*")
    team.admin.post("/databases/shop/resume").ok()
    expect(turn.locator(".scalar strong")).to_have_text("3")
    expect(turn.get_by_role("alert")).to_have_count(0)


def test_tabs_sign_out_together_and_an_old_link_signs_nobody_out(visit, system, team):
    ann, bob = team.member("ann"), team.member("bob")
    page = visit(ann.key)
    page.get_by_label("Your question").fill("Ann's secret")
    page.evaluate("location.hash = '#key=revoked'")
    expect(page.locator(".banner")).to_contain_text("still signed in as ann")
    expect(page.get_by_label("Your question")).to_have_value("Ann's secret")

    with closing(page.context.new_page()) as other:
        other.goto(f"{system.url}/#/connect")
        expect(other.get_by_text("This page is for admins")).to_be_visible()
        press(other, "Sign out")
        expect(page.get_by_label("API key")).to_be_visible()
        other.get_by_label("API key").fill(bob.key)
        other.keyboard.press("Enter")
        expect(page.locator("aside footer strong")).to_have_text("bob")
    expect(page.get_by_label("Your question")).to_have_value("")


def test_numbers_sort_as_numbers_and_read_as_people_write_them(visit, team):
    rows = "(46.5), (523.0600000000003), (9), (NULL), (46.25), (1763)"
    page = visit(team.admin.key)
    turn = show(page, team.admin.ask(sql=f"SELECT column1 AS total FROM (VALUES {rows})").ok())
    press(turn, "total")
    cells = turn.locator("td")
    expect(cells).to_have_text(["9.00", "46.25", "46.50", "523.06", "1,763.00", "NULL"])
    turn.get_by_label("Show exact values").check()
    expect(cells.nth(3)).to_have_text("523.0600000000003")
    for sql, shown in (
        ("12345.0 / 7", "1,763.5714"),
        ("1.0 / 3000", "0.0003333"),
        ("48.85837", "48.85837"),
    ):
        show(page, team.admin.ask(sql=f"SELECT {sql}").ok())
        expect(page.locator(".scalar strong")).to_have_text(shown)


def test_history_holds_long_conversations_behind_many_queries(visit, system, team):
    conversation(team.admin, "An ancient café?")
    conversation(team.admin, *(f"Turn {number}?" for number in range(32)))
    system.batch([{"db": "shop", "sql": "SELECT 1"}] * 210, key=team.admin.key)
    page = visit(team.admin.key)
    links = page.locator(".history a")
    expect(links).to_have_text(["Turn 0?", "An ancient café?"])
    links.first.click()
    expect(page.locator(".turn > h2").first).to_have_text("Turn 0?")
    expect(page.locator(".turn > h2").last).to_be_in_viewport()
    page.get_by_label("Search history").fill("CAFE")
    expect(links).to_have_text(["An ancient café?"])


def test_a_half_filled_form_outlasts_a_change_of_page_theme_and_language(visit, team):
    page = visit(team.admin.key)
    page.evaluate("location.hash = '#/connect'")
    page.get_by_label("Name").fill("half")
    page.get_by_label("Password").fill("hunter2")
    page.get_by_role("button", name="light and dark").click()
    go(page, "Usage")
    page.go_back()
    page.locator("footer select").select_option("fr")
    expect(page.get_by_label("Nom", exact=True)).to_have_value("half")
    expect(page.get_by_label("Mot de passe")).to_have_value("hunter2")
    assert "hunter2" not in page.evaluate("JSON.stringify([sessionStorage, localStorage])")


def test_a_lost_reply_costs_no_second_run_and_a_failure_is_asked_again(visit, team, model):
    def lose_reply(route):
        route.fetch()
        route.abort()

    model.script("DELETE FROM orders")
    page = visit(team.admin.key)
    page.route("**/runs", lose_reply, times=1)
    page.get_by_label("Your question").fill("Drop them?")
    press(page, "Ask")
    expect(page.locator(".composer .notice")).to_contain_text("cannot be reached")
    press(page, "Ask")
    expect(page.locator(".turn .notice")).to_contain_text("Nothing in the database was changed")
    assert len(team.admin.get("/runs").ok()["runs"]) == 1

    model.script(ALL)
    press(page, "Ask again")
    expect(page.locator(".scalar strong")).to_have_text("3")
    expect(page.locator(".turn > h2")).to_have_text(["Drop them?"])
    expect(page.locator(".history a")).to_have_count(1)


def test_an_early_follow_up_waits_and_an_answer_moves_nothing(visit, team, model):
    first, second = threading.Event(), threading.Event()

    def reply(request):
        return (
            Reply(BY_REGION, hold=second)
            if "By region?" in request.text
            else Reply(NORTH, hold=first)
        )

    model.script(reply)
    page = visit(team.admin.key)
    ask(page, "North?")
    page.get_by_label("Your question").fill("By region?")
    press(page, "Ask")
    expect(page.locator(".queued")).to_be_visible()
    first.set()
    expect(page.locator(".turn > h2").last).to_have_text("By region?")
    sent = wait_until(lambda: [one for one in model.requests if "By region?" in one.text])
    assert "region = 'north'" in sent[0].text

    main = page.locator("main")
    page.wait_for_function("() => document.querySelector('main').scrollTop > 0")
    main.evaluate("main => main.scrollTo(0, 0)")
    second.set()
    expect(page.locator("canvas")).to_be_attached()
    assert (
        main.evaluate("main => new Promise(requestAnimationFrame).then(() => main.scrollTop)") == 0
    )


def test_the_basis_is_told_in_words(visit, team, model):
    term = {"term": "big", "meaning": "over four"}
    team.admin.post("/databases/shop/notes/glossary", term).ok()
    team.admin.post(
        "/databases/shop/notes/filters", {"table": "orders", "condition": "total > 4"}
    ).ok()
    model.script(
        "SELECT region, sum(total) FROM orders WHERE total > 4 AND region IN ('NORTH', 'south')"
        " AND id < (SELECT count(*) + 9 FROM orders WHERE total IS NOT NULL) GROUP BY 1"
    )
    turn = show(visit(team.admin.key), conversation(team.admin, "Big ones by region?"))
    expect(turn.locator(".basis dd")).to_have_text(
        [
            "orders",
            "total is above 4",
            "region is “north” or “south”",
            "id is below what is looked up in orders",
            "total has a value",
            "the sum of total",
            "region",
            "big, which today means “over four”",
            "the standard filter of orders is applied: total > 4",
            "askq corrected a slip in the model’s query, as the notice above says",
        ]
    )
    expect(turn.locator(".basis dt").nth(2)).to_have_text("In one part only")


def test_a_chart_is_chosen_and_files_are_downloaded(visit, team):
    run = team.admin.ask(sql="SELECT id, '+1 ' || id AS phone, total, region FROM orders").ok()
    page = visit(team.admin.key)
    turn = show(page, run)
    press(turn, "Columns")
    turn.get_by_label("Along the axis").select_option("region")
    expect(turn.locator(".apart")).to_contain_text("nothing is added up")
    expect(turn.get_by_role("radio")).to_have_count(2)
    turn.get_by_label("Along the axis").select_option("phone")
    turn.get_by_role("checkbox", name="id").check()
    turn.get_by_role("radio", name="Line").check()
    heights = "c => Chart.getChart(c).data.datasets.map(set => set.data.map(point => point.y))"
    assert turn.locator("canvas").evaluate(heights) == [[1, 2, 3], [5, 7, 7]]

    files = {}
    for name in ("PNG", "CSV"):
        with page.expect_download() as download:
            press(turn, name)
        files[name] = download.value.path().read_bytes()
    assert files["PNG"].startswith(b"\x89PNG") and len(files["PNG"]) > 5000
    assert files["CSV"].startswith(b'\xef\xbb\xbfid,phone,total,region\r\n1,"=""+1 1""",5,north')


def test_knowledge_is_written_changed_imported_and_previewed(visit, team):
    page = visit(team.admin.key)
    go(page, "Knowledge")
    press(page, "Add")
    page.get_by_label("Term").fill("northern")
    page.get_by_label("Meaning").fill("in the north")
    page.get_by_label("Table").fill("orders")
    page.get_by_label("SQL").fill("regoin = 'north'")
    press(page, "Save")
    expect(page.get_by_role("alert")).to_contain_text("regoin")
    page.get_by_label("SQL").fill("region = 'north'")
    press(page, "Save")
    press(page, "Edit")
    page.get_by_label("Meaning").fill("up top")
    press(page, "Save")
    expect(page.locator(".note p")).to_have_text("up top")
    page.get_by_label("For the question").fill("Northern orders?")
    press(page, "Show")
    expect(page.locator(".prompt")).to_contain_text("up top")
    press(page, "Remove")
    press(page.locator("dialog"), "Remove")
    expect(page.locator(".notes")).to_have_text("None yet.")

    orders = {"resource_type": "model", "name": "orders", "description": "One row a sale"}
    manifest = {
        "metadata": {"dbt_schema_version": "https://schemas.getdbt.com/dbt/manifest/v12.json"},
        "nodes": {"model.shop.orders": orders},
    }
    file = {"name": "manifest.json", "mimeType": "", "buffer": json.dumps(manifest).encode()}
    page.locator("[type=file]").set_input_files(file)
    expect(page.get_by_text("Added 1,")).to_be_visible()
    page.get_by_role("radio", name="Descriptions 1").check()
    expect(page.locator(".note p")).to_have_text("One row a sale")

    go(visit(team.member("ann").key), "Knowledge")
    expect(page.get_by_role("radio", name="Descriptions 1")).to_be_visible()
    expect(page.locator("main button")).to_have_text(["Show"])


def test_a_wrong_answer_is_reported_and_corrected(visit, team, model):
    ann = team.member("ann")
    model.script(ALL)
    run = conversation(ann, "North?")
    page = visit(ann.key)
    turn = show(page, run)
    press(turn, "This is wrong")
    page.keyboard.insert_text("That is everyone")
    press(turn, "Send for review")
    expect(turn.locator(".marks")).to_contain_text("waits for an admin")

    go(visit(team.admin.key), "Review")
    expect(page.locator(".sections a .count")).to_have_text("1")
    expect(page.locator("blockquote")).to_have_text("That is everyone")
    page.get_by_label("The right query").fill(NORTH)
    press(page, "Try it")
    expect(page.locator(".scalar strong")).to_have_text("2")
    press(page, "Save as verified")
    expect(page.get_by_text("Nothing waits for review")).to_be_visible()
    expect(page.locator(".sections a .count")).to_be_hidden()
    assert [(one["question"], one["sql"]) for one in notes(team, "examples")] == [("North?", NORTH)]
    expect(show(visit(ann.key), run).locator(".marks")).to_contain_text("saved the right query")


def test_nothing_is_cut_or_overlaps_on_a_phone_in_russian(visit, system):
    long = "a_very_long_name_" * 4
    team = Team(system, setup=f"{SHOP} CREATE TABLE {long} ({long} TEXT);")
    team.add_database("warehouse_of_europe").ok()
    shares = "SELECT printf('%.22c', region) AS region, sum(total) FROM orders GROUP BY 1"
    page = visit(team.admin.key)
    page.locator("footer select").select_option("ru")
    page.set_viewport_size({"width": 390, "height": 800})
    turn = show(page, team.admin.ask("warehouse_of_europe", sql=shares).ok())
    turn.get_by_role("radio", name="Доли").check()
    legend_fits = """c => Chart.getChart(c).legend.legendHitBoxes.map(box =>
        box.left + box.width <= c.clientWidth && box.top + box.height <= c.clientHeight)"""
    assert turn.locator("canvas").evaluate(legend_fits) == [True, True]
    assert page.locator(".composer select").first.bounding_box()["width"] > 130

    page.evaluate("location.hash = '#/databases/shop'")
    expect(page.locator(".schema-table code").first).to_have_text(long)
    spills = "all => all.filter(each => each.scrollWidth > each.clientWidth + 1).length"
    assert page.locator("main, .schema-table td, .schema-table summary").evaluate_all(spills) == 0
