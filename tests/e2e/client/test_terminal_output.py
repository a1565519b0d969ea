"""What a person sees, and the pictures that are saved."""

import re
import signal
import subprocess
import threading
from pathlib import Path
from xml.etree import ElementTree

import pytest
from client_support import BY_REGION, SHOP, Terminal, counting, python_plan

from harness import Reply

PNG = b"\x89PNG"


@pytest.fixture(scope="module")
def system_options():
    return {"sandboxes": 1}


@pytest.fixture(scope="module", autouse=True)
def shop(system):
    system.add_sqlite("shop", SHOP)


def shown(system, query, columns=80):
    terminal = Terminal(system, "sql", "-d", "shop", query, columns=columns)
    assert terminal.finish() == 0
    return terminal


def test_ask_shows_progress_then_the_table_the_chart_and_the_query(system, model):
    release = threading.Event()
    model.script(BY_REGION, hold=release)
    terminal = Terminal(system, "ask", "-d", "shop", "Totals?", "--no-caption")
    terminal.expect("waiting for the model to write the query")
    release.set()
    assert terminal.finish() == 0
    assert terminal.text.startswith("name   total\n")
    north, south = (len(bar) for bar in re.findall("█+", terminal.text))
    assert south / north == pytest.approx(7 / 12, abs=0.03)
    assert BY_REGION in terminal.text


def test_each_wait_is_named_and_the_rows_come_before_the_caption(system, model):
    repair, caption = threading.Event(), threading.Event()
    replies = [Reply(BY_REGION, hold=repair), Reply("north has 12.", hold=caption)]
    model.script(["SELECT nothing", *replies])
    terminal = Terminal(system, "ask", "-d", "shop", "Totals?")
    terminal.expect(" s  waiting for the model to repair the query")
    repair.set()
    terminal.expect("south")
    terminal.expect(" s  waiting for the caption")
    caption.set()
    assert terminal.finish() == 0
    assert terminal.text.startswith("name   total\n")
    assert terminal.text.count("name   total") == 1
    assert f"\nnorth has 12.\n\n{BY_REGION}" in terminal.text


def test_a_pipe_gets_the_rows_at_once_and_ctrl_c_keeps_them(system, model):
    model.script([BY_REGION, Reply("Never.", hold=threading.Event())])
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    asking = system.spawn("askq", "ask", "-d", "shop", "Totals?", **pipes)
    table = [asking.stdout.readline().split() for _ in range(4)]
    assert table[2:] == [[b"north", b"12"], [b"south", b"7"]]
    asking.send_signal(signal.SIGINT)
    assert asking.stdout.read().decode().strip() == BY_REGION
    assert re.fullmatch(r"run \S+ · success · [^\r\n]*\n", asking.stderr.read().decode())
    assert asking.wait(60) == 0


def test_a_missing_worker_is_named(start_system):
    lacking = start_system(planners=0)
    lacking.add_sqlite("shop", SHOP)
    terminal = Terminal(lacking, "ask", "-d", "shop", "Totals?")
    terminal.expect(" s  waiting: no planner worker is connected")
    terminal.process.send_signal(signal.SIGINT)
    assert terminal.finish() == 1


def test_a_time_series_is_drawn_as_a_line(system):
    text = shown(system, "SELECT day, total FROM orders").text
    assert re.search(r"7 ┤ +[⠁-⣿]+\n", text)
    assert re.search(r"2024-01-01 +2024-01-05", text)


def test_unlike_measures_are_drawn_apart_and_so_is_a_null_period(system):
    query = "VALUES ('2024-02', 9000, 2), (NULL, 7, 7), ('2024-01', 5000, 1)"
    text = shown(system, query).text
    assert re.findall(r"(\d+) ┤", text) == ["9000", "5000", "2", "1"]
    assert re.search(
        r"2024-01 +2024-02\nNot drawn, since column1 is NULL: column2 7, column3 7", text
    )


def test_cells_cannot_drive_the_terminal(system):
    attack = "char(27) || ']0;x' || char(7, 13, 10, 155, 8238)"
    terminal = shown(system, f'SELECT {attack} AS "\x1b[2J", 1 UNION ALL SELECT 2 || 2, 2')
    assert not re.search("[\x1b\x07\x9b\u202e]", terminal.text)
    assert r"\x1b]0;x\x07\x0d\n\u009b\u202e" in terminal.text


def test_wide_characters_line_up_and_long_cells_are_cut_to_fit(system):
    query = "SELECT '東京' AS a, 'x' AS b UNION ALL SELECT 'e\u0301', printf('%.200c', 'y')"
    _, rule, tokyo, accent, *rest = shown(system, query, columns=40).text.splitlines()
    assert tokyo == "東京  x"
    assert accent == "e\u0301     " + "y" * 33 + "…"
    assert len(rule) == 40
    assert "cut to fit" in rest[0]


def test_rows_too_wide_for_the_terminal_are_stacked(system):
    query = "SELECT 0.1 + 0.2 AS first_of_three, 2 AS second_of_three, 3 AS third"
    assert shown(system, query, columns=30).text.splitlines()[1:4] == [
        "first_of_three   0.3",
        "second_of_three  2",
        "third            3",
    ]


def test_a_long_answer_shows_its_start_and_how_to_get_the_rest(system):
    assert "Showing 100 of 500 rows" in shown(system, counting(500)).text


def test_figures_are_saved_and_fetched(system):
    plan = python_plan("totals.plot.bar(x='name')\nprint('drawn')\nresult = totals")
    printed = system.run("run", "-d", "shop", "-", stdin=plan).check().stdout
    assert "drawn" in printed.split("a1 printed:")[1]
    kept = Path(re.search("Saved (.*)", printed)[1])
    assert kept.read_bytes().startswith(PNG)
    system.run("artifact", "last", kept.name, "-o", "copy.png").check()
    system.run("get", "last", "--chart", "chart.png").check()
    for copy in ("copy.png", "chart.png"):
        assert (system.folder / copy).read_bytes() == kept.read_bytes()
    assert "PNG" in system.run("artifact", "last", kept.name).check().stdout[:4]
    assert system.run("artifact", "last", "absent.png").status == 1
    system.run("delete", "last").check()
    assert not kept.parent.exists()


@pytest.mark.parametrize(
    ("query", "word"),
    [
        (BY_REGION, "north"),
        ("SELECT day, total FROM orders", "total"),
        ("SELECT name, 0.5 AS share FROM regions", "50.0%"),
        ("SELECT total * 1.5 AS weight, total AS price FROM orders", "weight"),
        ("SELECT 41 + 1", "42"),
        ("SELECT name, '$\"\\Привет$''' AS odd FROM regions", "Привет"),
        ("SELECT * FROM regions WHERE 0", "No rows"),
    ],
)
def test_chart_draws_any_answer(system, query, word):
    run = system.run("sql", "-d", "shop", query, "--chart", "any.svg", "--json").check().json
    picture = (system.folder / "any.svg").read_text()
    assert ElementTree.fromstring(picture).tag.endswith("svg")
    assert word in picture
    assert system.json("get", "last")["id"] == run["id"]


def test_chart_draws_a_png_of_a_stored_run(system):
    system.run("sql", "-d", "shop", BY_REGION).check()
    system.run("get", "last", "--chart", "stored.png").check()
    assert (system.folder / "stored.png").read_bytes().startswith(PNG)


def test_doctor_checks_every_part(system):
    report = system.run("doctor", "--json").check().json
    subjects = {check["name"].split(",")[0] for check in report["checks"]}
    assert subjects == {
        "broker",
        "redis",
        "storage",
        "result store",
        "planner",
        "sandbox",
        "database shop",
    }
