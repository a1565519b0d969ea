"""The web interface, in Chromium."""

import re
import threading

import pytest
from gateway_api import BY_REGION, SHOP, Api, python_plan
from gateway_teams import Team
from playwright.sync_api import expect

from harness import Reply, wait_until
from harness.browser import ask, go, wait_for_runs

MARKUP = "<img src=x onerror=window.hacked=true><b>bold</b>"


@pytest.fixture(scope="module")
def system_options():
    return {"http": True, "sandboxes": 1}


@pytest.fixture(scope="module", autouse=True)
def shop(system):
    system.add_sqlite("shop", SHOP)


def script(model, plan, caption="That is all."):
    model.script([plan, caption])


def drawn(canvas):
    return canvas.evaluate("c => Chart.getChart(c).data.datasets.map(set => set.data)")


def test_from_the_sign_in_link_to_a_chart_and_a_follow_up(visit, model):
    page = visit()
    assert "key" not in page.url
    script(model, BY_REGION, "North sells the most.")
    page.get_by_role("button", name="How many rows does orders have?").click()
    first = page.locator(".turn").first
    assert drawn(first.locator("canvas")) == [[12, 7]]
    expect(first).to_contain_text("North sells the most.")

    model.reset()
    script(model, "SELECT 1234567.5 AS everything")
    expect(ask(page, "And in all?").locator(".scalar")).to_have_text("everything1,234,567.5")
    assert "How many rows does orders have?" in model.requests[0].text

    page.get_by_role("link", name="New question").click()
    expect(page.locator(".turn")).to_have_count(0)
    page.get_by_role("link", name="How many rows does orders have?").click()
    expect(page.locator(".answer")).to_have_count(2)


def test_each_format_is_drawn(visit, model):
    page = visit()
    charts = {
        "line": "SELECT date('2025-01-01', id || ' month') AS day, total FROM orders",
        "bar": "SELECT region || id AS label, -total AS a, total / 2.0 AS b FROM orders",
        "scatter": "SELECT total * 1.5 AS x, id * 2.5 AS y FROM orders",
        "pie": "SELECT region, sum(total) * 100.0 / 19 AS share FROM orders GROUP BY region",
    }
    for kind, sql in charts.items():
        script(model, sql)
        canvas = ask(page, f"As a {kind}?").locator("canvas")
        expect(canvas).to_have_attribute("data-kind", kind)
        assert len(drawn(canvas)[0]) == (2 if kind == "pie" else 3)
        wait_for_runs(page)
    script(model, "SELECT * FROM orders WHERE 0")
    expect(ask(page, "Nothing?")).to_contain_text("No rows match.")


def test_money_and_intervals_get_panels_over_the_zones_own_months(visit, system, postgres):
    system.add("tokyo", postgres.url(postgres.create_database("")), "--timezone", "Asia/Tokyo")
    query = """SELECT month::timestamptz, fee::money, wait::interval FROM (VALUES
        ('2026-10-01', 1200.5, '1 day'), (NULL, 30, NULL), ('2026-09-01', -4, '-90 min')
    ) AS sales (month, fee, wait)"""
    run = system.json("sql", "-d", "tokyo", query)
    page = visit()
    page.goto(f"{system.url}/#/chat/{run['id']}")
    expect(page.locator(".apart")).to_contain_text("month is NULL: fee $30.00")
    heights = [[point["y"] for point in drawn(each)[0]] for each in page.locator("canvas").all()]
    assert heights == [[-4, 1200.5], [-1.5, 24]]
    page.get_by_role("radio", name="Table").check()
    page.get_by_role("button", name="fee", exact=True).click()
    expect(page.locator("td:first-child")).to_have_text(
        ["2026-09-01T00:00:00+09:00", "NULL", "2026-10-01T00:00:00+09:00"]
    )
    system.run("db", "remove", "tokyo").check()


def test_a_table_sorts_exactly_says_when_it_is_cut_and_downloads(visit, system, model):
    page = visit()
    big = "SELECT 'a' AS t, 'b' AS u, column1 AS n FROM (VALUES ({0}3), (NULL), ({0}2), (10), (9))"
    script(model, big.format(900719925474099))
    turn = ask(page, "Large numbers?")
    numbers = turn.locator("td:last-child")
    turn.get_by_role("button", name="n", exact=True).press("Enter")
    expect(numbers).to_have_text(["9", "10", "9007199254740992", "9007199254740993", "NULL"])
    page.keyboard.press("Enter")
    expect(numbers).to_have_text(["9007199254740993", "9007199254740992", "10", "9", "NULL"])

    cut = Api(system.url, system.owner_key).ask(sql="SELECT *, 'x' FROM orders", row_cap=2).ok()
    page.goto(f"{system.url}/#/chat/{cut['id']}")
    expect(page.get_by_text("This answer is incomplete")).to_be_visible()
    with page.expect_download() as download:
        page.get_by_role("button", name="CSV").click()
    assert download.value.suggested_filename.endswith("-truncated.csv")
    assert len(download.value.path().read_text().splitlines()) == 3


def test_live_steps_and_cancel(visit, model):
    page = visit()
    model.script("SELECT 1", hold=threading.Event())
    turn = ask(page, "A slow one?")
    expect(turn.get_by_role("status")).to_have_text("Writing a plan")
    page.reload()
    turn.get_by_role("button", name="Cancel").click()
    expect(turn.locator(".notice")).to_contain_text("Cancelled")


def test_rows_come_first_and_stay_as_they_are_when_the_caption_follows(visit, model):
    page = visit()
    release = threading.Event()
    script(model, BY_REGION, Reply("North sells the most.", hold=release))
    turn = ask(page, "Who sells?")
    expect(turn.get_by_role("status")).to_have_text("Writing a caption")
    turn.get_by_role("radio", name="Table").check()
    release.set()
    expect(turn.locator(".caption")).to_have_text("North sells the most.")
    expect(turn.locator("td")).to_have_text(["north", "12", "south", "7"])

    script(
        model,
        "SELECT sum(total) AS everything FROM orders",
        Reply("Never.", hold=threading.Event()),
    )
    turn = ask(page, "And in all?")
    expect(turn.get_by_role("status")).to_have_text("Writing a caption")
    wait_until(lambda: model.in_flight == 1)
    turn.get_by_role("button", name="Skip").click()
    expect(turn.get_by_role("button", name="Save as verified")).to_be_visible()
    expect(turn.locator(".scalar")).to_have_text("everything19")
    expect(turn.locator(".notice, .caption, .awaited")).to_have_count(0)


def test_accurate_mode_shows_low_confidence_and_debug_mode_the_prompt(visit, model):
    page = visit()
    page.get_by_label("Accurate").check()
    model.script([f"SELECT {n}" for n in range(5)] + ["One."])
    turn = ask(page, "A vote?")
    expect(turn).to_contain_text("Low confidence")
    expect(turn).to_contain_text("20% of plans agree")
    wait_for_runs(page)

    page.get_by_label("Debug").check()
    script(model, "SELECT 1")
    turn = ask(page, "Why so?")
    wait_for_runs(page)
    for section in ("Show working", "Trace", "Prompt"):
        turn.locator("summary", has_text=section).first.click()
    expect(turn.locator(".nested pre").first).to_contain_text("Why so?")


def test_working_is_edited_run_again_and_saved(visit, system, model):
    team = Team(system)
    page = visit(team.admin.key)
    script(model, {"sql": "SELECT count(*) FROM orders", "rationale": "Count every order."})
    turn = ask(page, "How many northern orders?")
    wait_for_runs(page)
    turn.get_by_text("Show working").click()
    expect(turn).to_contain_text("Count every order.")
    expect(turn.locator(".keyword")).to_have_text(["SELECT", "FROM"])

    model.reset()
    right = "SELECT count(*) FROM orders WHERE region = 'north'"
    turn.get_by_role("textbox").fill(right)
    turn.get_by_role("button", name="Run again").click()
    edited = page.locator(".turn").nth(1)
    expect(edited.locator(".scalar strong")).to_have_text("2")
    assert model.requests == []
    edited.get_by_role("button", name="Save as verified").click()
    edited.get_by_role("button", name="Save", exact=True).click()
    expect(edited).to_contain_text("Saved as a verified example")
    shown = system.json("context", "-d", "shop", "Northern orders?", key=team.admin.key)
    assert right in shown["prompt"]


def test_markup_stays_text_everywhere(visit, system, model):
    setup = f"""CREATE TABLE "{MARKUP}" ("{MARKUP}" TEXT, n INTEGER);
                INSERT INTO "{MARKUP}" VALUES ('{MARKUP}', 1), ('b', 2);"""
    page = visit(Team(system, setup=setup).admin.key)
    script(model, {"sql": f'SELECT * FROM "{MARKUP}"', "rationale": MARKUP}, MARKUP)
    turn = ask(page, MARKUP)
    turn.get_by_label("Table", exact=True).check()
    turn.get_by_text("Show working").click()
    for place in (".caption", "th", "td", ".rationale", "pre.code"):
        expect(turn.locator(place).first).to_contain_text(MARKUP)
    model.script(f"SELECT [{MARKUP}x] FROM [{MARKUP}]")
    expect(ask(page, "An error?").get_by_role("alert")).to_contain_text(MARKUP)
    expect(page.locator(".history a")).to_have_text(MARKUP)
    expect(page.locator("b, img[onerror]")).to_have_count(0)
    page.get_by_role("link", name="Databases").click()
    expect(page.locator(".schema-table code").first).to_have_text(MARKUP)
    expect(page.locator("b, img[onerror]")).to_have_count(0)


def test_figures_are_shown_and_an_svg_runs_no_script(visit, system, model):
    page = visit()
    svg = (
        '<svg xmlns="http://www.w3.org/2000/svg" width="9" height="9">'
        '<script>localStorage.setItem("hacked", "yes")</script></svg>'
    )
    script(model, python_plan(f"plt.plot(orders.total); open('a.svg', 'w').write('{svg}')"))
    figures = ask(page, "Draw it?").locator("img.figure")
    expect(figures).to_have_count(2)
    assert all(figures.evaluate_all("all => Promise.all(all.map(i => i.decode().then(() => 1)))"))
    link = page.get_by_alt_text("a.svg").get_attribute("src")
    with page.expect_download():
        page.evaluate("link => { location.href = link; }", link)
    assert page.evaluate("localStorage.getItem('hacked')") is None


def test_a_printed_table_keeps_its_columns(visit, model):
    script(model, python_plan("print(orders)"))
    printed = ask(visit(), "Print it?").locator(".sentence")
    expect(printed).to_have_css("font-family", re.compile("monospace"))


def test_a_connection_is_added_and_its_schema_searched(visit, system):
    team = Team(system, setup=SHOP + "CREATE TABLE people (surname TEXT, age INTEGER);")
    team.admin.delete("/databases/shop").ok()
    page = visit(team.admin.key)
    page.get_by_role("link", name="Add a connection").click()
    page.get_by_label("Name").fill("mine")
    page.get_by_label("Address").fill(str(team.folder / "missing.sqlite"))
    page.keyboard.press("Enter")
    expect(page.get_by_role("alert")).to_contain_text("not a file")
    page.get_by_label("Address").fill(str(team.folder / "shop.sqlite"))
    page.keyboard.press("Enter")
    expect(page.locator(".schema-table")).to_have_count(2)
    page.get_by_role("searchbox").fill("SURN")
    expect(page.locator(".schema-table code")).to_have_text(["surname"])


def test_queues_usage_and_a_refusal(visit, system, model):
    team = Team(system, questions=1)
    page = visit(team.admin.key)
    expect(ask(page, "The first?").locator(".answer")).to_be_visible()
    wait_for_runs(page)
    page.get_by_label("Your question").fill("One more?")
    page.keyboard.press("Enter")
    expect(page.locator(".composer .notice")).to_contain_text("The quota is used up")
    expect(page.get_by_label("Your question")).to_have_value("One more?")
    page.get_by_label("Your question").clear()
    go(page, "Usage")
    expect(page.locator(".statistic").first).to_contain_text("0 of 1 left")

    go(page, "Queues")
    expect(page.locator(".statistic").first).to_contain_text("0 running")
    model.script("SELECT 1", hold=threading.Event())
    team.owner.patch(f"/tenants/{team.name}", {"limits": {"questions": 2}}).ok()
    team.admin.post("/runs", {"db": "shop", "question": "Held?"}).ok()
    expect(page.locator(".statistic").first).to_contain_text("1 running")
    team.admin.post("/runs/last/cancel").ok()


def test_the_latest_evaluation_is_shown(visit, system, model):
    team = Team(system)
    page = visit(team.admin.key)
    go(page, "Evaluation")
    expect(page.get_by_text("No evaluation yet")).to_be_visible()
    questions = team.folder / "questions.csv"
    questions.write_text(f"question,sql\nRight?,SELECT 1\n{MARKUP},SELECT max(id) FROM orders\n")
    arguments = ["--questions", questions, "--db", "shop"]
    system.run("eval", "run", *arguments, key=team.admin.key).check()
    page.reload()
    expect(page.locator(".statistic strong")).to_have_text(["50%", "1 of 2", "100%"])
    page.get_by_text(MARKUP).last.click()
    expect(page.locator(".miss pre")).to_have_text(["SELECT 1", "SELECT max(id) FROM orders"])


def test_languages_and_themes(visit):
    page = visit()
    picker = page.locator("footer select")
    picker.select_option("ru")
    page.get_by_role("link", name="Базы данных").click()
    expect(page.locator(".schema-table summary")).to_contain_text("3 столбца · 3 строки")
    picker.select_option("fr")
    expect(page.get_by_role("heading", name="Bases de données")).to_be_visible()
    expect(page.locator("html")).to_have_attribute("lang", "fr")
    expect(page.locator("body")).to_have_css("background-color", re.compile(r"rgb\(2\d\d,"))
    page.get_by_role("button", name="Thème").click()
    expect(page.locator("body")).to_have_css("background-color", re.compile(r"rgb\(\d\d,"))


def test_a_phone_needs_no_sideways_scrolling(visit, model):
    page = visit(width=360)
    script(model, f"SELECT *, '{'wide' * 40}' AS long FROM orders")
    ask(page, "Everything?").get_by_text("Show working").click()
    fits = "main => main.scrollWidth <= innerWidth && document.body.scrollWidth <= innerWidth"
    assert page.locator("main").evaluate(fits)
    page.get_by_role("button", name="Menu").click()
    page.get_by_role("link", name="Databases").click()
    expect(page.locator(".schema-table")).to_be_visible()
    expect(page.locator("aside")).to_be_hidden()
    assert page.locator("main").evaluate(fits)


def test_signing_in_and_out_by_keyboard_alone(visit, system, model):
    team = Team(system)
    page = visit("wrong")
    expect(page.get_by_role("alert")).to_be_visible()
    expect(page.get_by_label("API key")).to_be_focused()
    page.keyboard.insert_text(team.member("ann").key)
    page.keyboard.press("Enter")
    expect(page.locator(".welcome")).to_be_visible()
    page.get_by_label("Your question").focus()
    for key in ("Tab", "Tab", "ArrowRight"):
        page.keyboard.press(key)
    expect(page.get_by_label("Accurate")).to_be_checked()
    page.get_by_role("button", name="Sign out").press("Enter")
    expect(page.get_by_label("API key")).to_have_value("")


def test_a_verified_query_is_marked_as_one(visit, system, model):
    admin = Team(system).admin
    admin.post("/databases/shop/examples", {"question": "Regions?", "sql": BY_REGION}).ok()
    turn = ask(visit(admin.key), "Regions?")
    expect(turn).to_contain_text("Verified query, no model")
    assert model.requests == []


def test_a_doubt_stands_above_the_answer_and_a_probe_in_the_working(visit, model):
    model.script([{"probe": ["SELECT '<b>seen</b>' AS found"]}, "SELECT 42 AS answer"])
    turn = ask(visit(), "What is the answer?")
    wait_for_runs(turn)  # the caption's arrival draws the doubt anew
    doubt = turn.get_by_role("alert")
    expect(doubt).to_contain_text("This answer may be wrong: no table was read")
    assert doubt.bounding_box()["y"] < turn.locator(".scalar").bounding_box()["y"]
    turn.get_by_text("Show working").click()
    expect(turn.locator(".probe td")).to_have_text("<b>seen</b>")
