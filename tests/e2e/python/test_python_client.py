"""The Python client, against a real system."""

import json
import multiprocessing
import os
import pickle
import re
import shutil
import signal
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, date, datetime, timedelta
from decimal import Decimal

import askq
import numpy as np
import pandas as pd
import pytest

from harness import ROOT, free_port, wait_until

LISTEN = f"tcp://127.0.0.1:{free_port()}"
SHOP = """CREATE TABLE orders (region TEXT, month TEXT, total NUMERIC);
INSERT INTO orders VALUES
    ('north', '2024-01', 5), ('<b>$x$', '2024-02', 7.5), ('east', '2024-04', 1);
"""
COUNTING = "WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n LIMIT {}) "
ENDLESS = COUNTING.format(-1) + "SELECT max(i) FROM n"

pytestmark = pytest.mark.filterwarnings("error::askq.RunWarning")


@pytest.fixture(scope="module")
def system_options():
    return {"up": False}


@pytest.fixture(scope="module")
def shop(system):
    system.run("credentials", "create", "client", "-o", "client.json").check()
    system.up("--listen", LISTEN)
    system.add_sqlite("shop", SHOP)
    return system


@pytest.fixture(autouse=True)
def own_environment(monkeypatch, shop):
    for name in [name for name in os.environ if name.startswith("ASKQ_")]:
        monkeypatch.delenv(name)
    monkeypatch.setenv("ASKQ_HOME", str(shop.home))


@pytest.fixture
def client():
    with askq.connect() as connected:
        yield connected


@pytest.fixture(scope="module")
def pg(shop, postgres):
    url = postgres.url(postgres.create_database("CREATE TABLE t (n int)"))
    shop.add("pg", url)
    shop.add("tokyo", url, "--timezone", "Asia/Tokyo")


TYPES = [
    ("9007199254740993::int8", 9007199254740993, "Int64"),
    ("true", True, "boolean"),
    ("0.1::float8", 0.1, "float64"),
    ("12345678901234567890.10", Decimal("12345678901234567890.10"), "object"),
    ("(-1200.5)::numeric::money", Decimal("-1200.50"), "object"),
    ("date '2024-02-29'", date(2024, 2, 29), "datetime64[ns]"),
    (
        "timestamp '2024-02-29 10:00:00.25'",
        datetime(2024, 2, 29, 10, 0, 0, 250000),
        "datetime64[ns]",
    ),
    ("timestamptz '2024-01-01 09:00+09'", datetime(2024, 1, 1, tzinfo=UTC), "datetime64[ns, UTC]"),
    ("interval '-2 days 03:00:00.5'", timedelta(-2, 10800.5), "timedelta64[ns]"),
    ("interval '-00:00:01.5'", timedelta(seconds=-1.5), "timedelta64[ns]"),
    ("interval '1 month'", "1 mon", "object"),
    ("date 'infinity'", "Infinity", "object"),
    ("date '5874897-01-01'", "+5874897-01-01", "object"),
    ("date '0044-03-15 BC'", "-0043-03-15", "object"),
    ("'\\x00ff'::bytea", b"\0\xff", "object"),
]


def test_every_type_comes_exact_with_and_without_nulls(client, pg):
    expressions, values, dtypes = zip(*TYPES, strict=True)
    nulls = ", ".join(["NULL"] * len(TYPES))
    run = client.sql("pg", f"SELECT {', '.join(expressions)} UNION ALL SELECT {nulls}")
    assert repr(run.rows) == repr([values, (None,) * len(TYPES)])
    frame = run.frame()
    assert list(frame.columns) == run.columns
    assert tuple(map(str, frame.dtypes)) == dtypes
    expected = [pd.Timestamp(value) if type(value) is date else value for value in values]
    assert [frame.iloc[0, place] for place in range(len(TYPES))] == expected
    assert frame.iloc[1].isna().all()
    plain = client.sql("pg", f"SELECT {', '.join(expressions)}")
    assert plain.rows == [values]
    assert list(map(str, plain.frame().dtypes))[:2] == ["int64", "bool"]
    empty = client.sql("pg", f"SELECT {', '.join(expressions)} WHERE false").frame()
    assert empty.shape == (0, len(TYPES))


def test_decimals_add_up_and_far_dates_and_zones_are_kept(client, pg):
    frame = client.sql("pg", "SELECT 1.50 AS amount FROM generate_series(1, 2)").frame()
    assert frame.amount.sum() == Decimal("3.00")
    assert str(client.sql("pg", "SELECT date '9999-12-31' AS d").frame().d[0])[:10] == "9999-12-31"
    zoned = client.sql("tokyo", "SELECT timestamptz '2026-08-31 15:00Z' AS t")
    assert zoned.value.isoformat() == zoned.frame().t[0].isoformat() == "2026-09-01T00:00:00+09:00"


def test_cells_of_several_kinds_lose_nothing(client):
    assert client.sql("shop", "SELECT total FROM orders").frame().total.dtype == "float64"
    for sql, cells in [
        ("VALUES (9007199254740993), (0.5)", [9007199254740993, 0.5]),
        ("VALUES (1), ('1'), (x'00'), (NULL)", [1, "1", b"\0", None]),
        ("VALUES ('a' || char(0) || 'é'), ('')", ["a\0é", ""]),
    ]:
        run = client.sql("shop", f"SELECT * FROM ({sql})")
        assert [cell for (cell,) in run] == run.frame().iloc[:, 0].tolist() == cells


def test_row_groups_are_joined_and_a_cut_answer_warns(client):
    sql = COUNTING.format(60_000) + "SELECT nullif(i, 59999) AS i, 'row ' || i AS name FROM n"
    with askq.connect() as closed_early:
        run = closed_early.sql("shop", sql, row_cap=60_000)
    frame = run.frame()
    assert (str(frame.i.dtype), frame.i.sum()) == ("Int64", sum(range(60_001)) - 59_999)
    assert (
        frame.name.tolist() == [name for _, name in run] == [f"row {i + 1}" for i in range(60_000)]
    )
    cut = client.sql("shop", sql)
    for read in (askq.Run.frame, list, lambda run: run.rows):
        with pytest.warns(askq.TruncatedWarning, match="row_cap") as caught:
            assert len(read(cut)) == 10_000
        assert caught[0].filename == __file__
    with pytest.warns(askq.RunWarning, match="did you mean"):
        assert client.sql("shop", "SELECT 1", rowcap=5).value == 1


def test_parameters_are_bound_and_a_saved_question_runs(client, shop, pg):
    params = {"day": date(2024, 2, 28), "price": Decimal("19.99"), "ids": np.array([2, 3])}
    sql = "SELECT :day + 1, :price * 3, 3 IN (:ids), :at > timestamp '2024-01-01 09:00'"
    run = client.sql("pg", sql, {**params, "at": pd.Timestamp("2024-01-01 10:00")})
    assert run.rows == [(date(2024, 2, 29), Decimal("59.97"), True, True)]
    assert client.sql("pg", "SELECT 1 / :share", {"share": Decimal("2.00")}).value == Decimal("0.5")
    sql = "SELECT total FROM orders WHERE region = :region"
    shop.run("saved", "add", "total", "-d", "shop", "--sql", sql, "--param", "region:text").check()
    assert client.saved("total", {"region": "north"}).value == 5


def test_a_question_and_its_follow_up(client, model):
    model.script("SELECT count(*) FROM orders")
    first = client.ask("shop", "How many orders?", caption=False)
    model.script("SELECT max(total) FROM orders")
    second = client.ask("shop", "And the largest?", follow=first, caption=False)
    assert (first.value, second.value, second.fields["follows"]) == (3, 7.5, first.id)


def test_each_kind_of_error_has_a_class(client):
    kinds = re.findall(r'#define KIND_\w+ "(\w+)"', (ROOT / "common/failure.h").read_text())
    assert [getattr(askq, kind.title().replace("_", "")).kind for kind in kinds] == kinds
    with pytest.raises(askq.InvalidSql) as caught:
        client.sql("shop", "SELECT totl FROM orders")
    for error in (caught.value, pickle.loads(pickle.dumps(caught.value))):
        assert (error.cause, error.name, error.run.state) == ("unknown_column", "totl", "failed")
    assert client.get(error.run).error.kind == "invalid_sql"
    with pytest.raises(askq.NotFound, match="nowhere"):
        client.sql("nowhere", "SELECT 1")
    for key in ("wrong", ""):
        with pytest.raises(askq.Unauthorized):
            askq.connect(key=key).databases()


@pytest.mark.parametrize(
    "value",
    [float("nan"), 2**64, Decimal("0.12345678901234567890"), b"x", "\ud800", "a\0", pd.NaT, pd.NA]
    + [np.datetime64(1, "ns"), json.loads("[" * 40 + "]" * 40), "x" * (5 << 20)],
    ids=lambda value: type(value).__name__,
)
def test_what_a_message_cannot_hold_is_refused_at_once(client, value):
    with pytest.raises(askq.InvalidRequest):
        client.sql("shop", "SELECT :v", {"v": value})


def test_submit_wait_cancel_and_delete(client):
    endless = client.submit("shop", sql=ENDLESS, timeout=100)
    with pytest.raises(askq.InvalidRequest, match="wait"):
        endless.frame()
    with pytest.raises(TimeoutError):
        client.wait(endless, timeout=0.05)
    client.cancel(endless)
    with pytest.raises(askq.Cancelled):
        client.wait(endless.id)
    assert client.wait(client.submit({"db": "shop", "sql": "SELECT 2"})).value == 2
    client.delete(endless)
    with pytest.raises(askq.NotFound):
        client.get(endless)


def test_an_interrupt_cancels_the_run(client, shop):
    def interrupt():
        wait_until(lambda: shop.json("runs", "--state", "executing")["runs"])
        signal.pthread_kill(threading.main_thread().ident, signal.SIGINT)

    before = signal.signal(signal.SIGINT, signal.default_int_handler)
    try:
        with ThreadPoolExecutor() as pool, pytest.raises(KeyboardInterrupt):
            pool.submit(interrupt)
            client.sql("shop", ENDLESS, timeout=100)
    finally:
        signal.signal(signal.SIGINT, before)
    with pytest.raises(askq.Cancelled):
        client.wait("last")


def test_map_keeps_order_and_goes_on_after_a_failure(client, capsys):
    requests = [{"sql": f"SELECT {number}"} for number in range(40)]
    requests[3:5] = [{"sql": "SELECT wrong"}, {"sql": "SELECT 1", "db": "nowhere"}]
    with pytest.warns(askq.RunWarning, match="2 of 40 runs failed"):
        runs = client.map(iter(requests), db="shop", window=7, progress=True)
    assert [run.value for run in runs if not run.error] == [0, 1, 2, *range(5, 40)]
    assert re.search(r"#\] 40/40 in .*, 2 failed\n$", capsys.readouterr().err)
    assert runs[4].id is None
    with pytest.raises(askq.InvalidSql):
        runs[3].frame()
    assert client.map([]) == []


def test_a_rate_limit_is_waited_out(shop):
    shop.run("tenant", "create", "slow", "--requests-per-minute", 120).check()
    shop.add_sqlite("shop", SHOP, "--tenant", "slow")
    key = shop.json("key", "create", "ann", "--tenant", "slow")["key"]
    requests = [{"db": "shop", "sql": "SELECT 1"}] * 122
    assert [run.value for run in askq.connect(key=key).map(requests)] == [1] * 122
    # At the old rate, the last request might be the one that finds room again.
    shop.run("tenant", "set", "slow", "--requests-per-minute", 1).check()
    with pytest.warns(askq.RunWarning, match="a minute"):
        runs = askq.connect(key=key, reconnect_timeout=0).map(requests)
    assert isinstance(runs[-1].error, askq.RateLimited)


def test_map_makes_each_run_once_across_a_restart_of_the_broker(client, shop):
    shop.add_sqlite("paused", SHOP)
    shop.run("db", "pause", "paused").check()

    def listed():
        return shop.json("runs", "-d", "paused")["runs"]

    with ThreadPoolExecutor() as pool:
        requests = [{"db": "paused", "sql": f"SELECT {number}"} for number in range(20)]
        mapping = pool.submit(client.map, requests, window=10)
        wait_until(lambda: len(listed()) == 10)
        processes = json.loads((shop.home / "run/processes.json").read_text())
        os.kill(next(each["pid"] for each in processes if each["name"] == "broker"), signal.SIGKILL)
        wait_until(lambda: shop.run("db", "resume", "paused").status == 0)
        assert [run.value for run in mapping.result()] == list(range(20))
    assert len(listed()) == 20


def test_threads_and_forks_share_a_client(client):
    def select(number):
        return client.sql("shop", f"SELECT {number}").value

    assert select(1) == 1
    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(select, range(20))) == list(range(20))
    child = multiprocessing.get_context("fork").Process(target=lambda: os._exit(select(7)))
    child.start()
    child.join()
    assert (child.exitcode, select(2)) == (7, 2)


def test_a_remote_system_is_found_from_the_settings_file(shop, tmp_path):
    (tmp_path / "key").write_text(shop.owner_key + "\n")
    lines = [
        f"export ASKQ_BROKER='tcp://127.0.0.1:{free_port()}, {LISTEN}'",
        "",
        "# ASKQ_KEY=old",
        f"ASKQ_CREDENTIALS = {shop.folder}/client.json",
        f"ASKQ_KEY_FILE={tmp_path}/key",
    ]
    (tmp_path / "settings").write_text("\r\n".join(lines), "utf-8-sig")
    assert askq.connect(home=tmp_path).sql("shop", "SELECT count(*) FROM orders").value == 3
    with pytest.raises(askq.Unauthorized):  # the owner's key stays at home
        askq.connect(LISTEN, credentials=shop.folder / "client.json").databases()
    with pytest.raises(askq.InvalidRequest, match="askq credentials create"):
        askq.connect(LISTEN, credentials=tmp_path / "key")


def test_a_home_with_a_long_name_and_homes_with_no_broker(shop, tmp_path):
    (tmp_path / ("long" * 30)).symlink_to(shop.home)
    assert askq.connect(home=tmp_path / ("long" * 30)).sql("shop", "SELECT 1").value == 1
    with pytest.raises(askq.NoBroker, match="askq up"):
        askq.connect(home=tmp_path)
    with pytest.raises(askq.NoBroker, match="no broker answers"):
        askq.connect(f"ipc://{shop.folder}/none.sock").databases()


def test_a_notebook_shows_the_table_and_the_chart(client):
    bars = client.sql("shop", "SELECT region, sum(total) AS total FROM orders GROUP BY 1")
    html = bars._repr_html_()
    assert "<td>&lt;b&gt;$x$</td>" in html and "<b>" not in html
    assert '<img src="data:image/png;base64,iVBOR' in html
    assert [bar.get_width() for bar in bars.chart().axes[0].patches] == [7.5, 1, 5]
    months = client.sql("shop", "SELECT month, sum(total) FROM orders GROUP BY 1 ORDER BY 1 DESC")
    (line,) = months.chart().axes[0].lines
    assert [moment.month for moment in line.get_xdata()] == [1, 2, 4]
    assert list(line.get_ydata()) == [5, 7.5, 1]


def test_it_installs_from_a_git_url_by_way_of_a_wheel_and_needs_no_pandas(shop, tmp_path):
    def run(*command, **env):
        env = shop.environment(env)
        return subprocess.run(command, cwd=tmp_path, env=env, check=True, stdout=subprocess.PIPE)

    shutil.copytree(ROOT / "client/python", tmp_path / "origin/client/python")
    git = ["git", "-C", "origin", "-c", "user.name=test", "-c", "user.email=test@example.org"]
    for arguments in (["init", "-q"], ["add", "."], ["commit", "-qm", "Add the client"]):
        run(*git, *arguments)
    pip = [sys.executable, "-m", "pip", "--quiet", "--disable-pip-version-check"]
    url = f"git+file://{tmp_path}/origin#subdirectory=client/python"
    run(*pip, "wheel", "--no-index", "--no-deps", "--no-build-isolation", url)
    (wheel,) = tmp_path.glob("askq-*-py3-none-any.whl")
    assert wheel.name.split("-")[1] in shop.run("--version").stdout
    run(*pip, "install", "--no-index", "--no-deps", "--target", "site", wheel)
    program = (
        "import sys; sys.modules['pandas'] = sys.modules['numpy'] = None; import askq;"
        "print(askq.connect().sql('shop', 'SELECT 6 * 7').value, askq.__file__)"
    )
    printed = run(sys.executable, "-c", program, PYTHONPATH=tmp_path / "site").stdout.decode()
    assert printed == f"42 {tmp_path}/site/askq/__init__.py\n"
