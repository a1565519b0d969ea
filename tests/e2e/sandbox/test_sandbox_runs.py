"""Plans with Python blocks, through the whole system."""

import pytest

from harness import case_id, cases, wait_until

NUMBERS = """CREATE TABLE numbers AS
WITH RECURSIVE n(n) AS (SELECT 1 UNION ALL SELECT n + 1 FROM n WHERE n < 30000) SELECT n FROM n;"""


@pytest.fixture(scope="module")
def system_options():
    return {"sandboxes": 1, "planners": 0, "env": {"ASKQ_INPUT_ROW_CAP": 20000}}


@pytest.fixture(scope="module")
def numbers(system):
    system.add_sqlite("numbers", NUMBERS)
    return system


def query(sql, name="df"):
    return {"type": "sql", "id": f"q_{name}", "sql": sql, "output_var": name}


def python(step, code, inputs=("df",), outputs=("result",)):
    return {"type": "sandbox", "id": step, "code": code, "inputs": inputs, "outputs": outputs}


def run_plan(system, *blocks, flags=()):
    plan = {"version": "1", "blocks": blocks}
    return system.json("run", "-d", "numbers", "-", *flags, stdin=plan)


@pytest.mark.parametrize("case", cases("sandbox"), ids=case_id)
def test_field_case(system, request, case):
    if case["dialect"] == "sqlite":
        system.add_sqlite(case["id"], case["setup"])
    else:
        postgres = request.getfixturevalue("postgres")
        system.add(case["id"], postgres.url(postgres.create_database(case["setup"])))
    run = system.json("run", "-d", case["id"], "-", stdin=case["plan"])
    expected = case["expect"]
    assert run["state"] == expected.get("state", "success"), run["error"]
    if "rows" in expected:
        assert run["answer"]["rows"] == expected["rows"]
    cells = [cell for row in run["answer"]["rows"] for cell in row]
    assert all(cell in cells for cell in expected.get("cells", []))
    assert [each["media_type"] for each in run["artifacts"]] == expected.get("artifacts", [])
    assert expected.get("stdout_contains", "") in run["steps"][-1]["stdout"]


def test_blocks_chain_and_each_keeps_its_chart(numbers):
    run = run_plan(
        numbers,
        query("SELECT n FROM numbers WHERE n <= 4"),
        query("SELECT 10 AS factor", "scale"),
        python(
            "p1", "sums = df.groupby(df.n % 2).n.sum(); k = 1; sums.plot()", outputs=["sums", "k"]
        ),
        python(
            "p2",
            "result = sums.assign(value=sums.value * scale.factor[0] + k.k[0]); result.plot.bar()",
            ["sums", "scale", "k"],
        ),
    )
    assert run["answer"]["rows"] == [[0, 61], [1, 41]], run["error"]
    names = {artifact["name"] for artifact in run["artifacts"]}
    assert len(names) == 2
    for name in names:
        numbers.run("artifact", run["id"], name, "-o", name).check()
        assert (numbers.folder / name).read_bytes().startswith(b"\x89PNG")


def test_an_input_has_the_higher_row_cap(numbers):
    rows = query("SELECT n FROM numbers WHERE n <= 15000")
    run = run_plan(numbers, rows, python("p", "result = len(df)"))
    assert (run["answer"]["rows"], run["answer"]["truncated"]) == ([[15000]], False)
    assert run["warnings"] == []


@pytest.mark.parametrize(
    "last",
    [python("p2", "result = total", ["total"]), python("p2", "print(total)", ["total"], [])],
    ids=["returned", "printed"],
)
def test_a_total_over_a_cut_input_says_so(numbers, last):
    total = python("p1", "total = df.n.sum()", outputs=["total"])
    run = run_plan(numbers, query("SELECT n FROM numbers"), total, last)
    assert run["answer"]["truncated"]
    assert "truncated" in [warning["kind"] for warning in run["warnings"]]


def test_a_syntax_error_stops_the_plan_before_any_query(numbers):
    run = run_plan(numbers, query("SELECT n FROM numbers"), python("p", "result = ("))
    assert run["state"] == "failed"
    assert "SyntaxError" in run["error"]["message"]
    assert run["steps"][0]["state"] != "success"


def test_a_failed_block_leaves_a_partial_run(numbers):
    run = run_plan(numbers, query("SELECT 1 AS n"), python("p", "print('hi'); result = df.m"))
    assert (run["state"], run["error"]["kind"], run["answer"]) == (
        "partial",
        "sandbox_failed",
        None,
    )
    assert run["steps"][1]["stdout"] == "hi\n"


def test_cancelling_frees_the_sandbox(numbers):
    def running():
        return sum(w["running"] for w in numbers.status()["workers"] if w["role"] == "sandbox")

    waiting = python("p", "import time; time.sleep(600)", [], [])
    run = run_plan(numbers, waiting, flags=["--detach", "--timeout", "600"])
    wait_until(lambda: numbers.json("get", run["id"])["steps"][0]["state"] == "executing")
    assert numbers.json("cancel", run["id"])["error"]["kind"] == "cancelled"
    wait_until(lambda: running() == 0)


def test_queries_go_on_where_there_can_be_no_jail(start_system):
    system = start_system(sandboxes=1, planners=0, env={"ASKQ_PYTHON": "/no/such/python"})
    system.add_sqlite("numbers", "CREATE TABLE t (n)")
    assert system.json("sql", "-d", "numbers", "SELECT 1")["answer"]["rows"] == [[1]]
    assert "cannot run /no/such/python" in system.logs()
