"""askq eval run, through a running system and a scripted model."""

import json
import signal
import threading
import urllib.request

import pytest
from eval_fixtures import RIGHT, ZOO, asked, by_id, write_benchmark

from harness import Reply, wait_until


@pytest.fixture(scope="module")
def system_options():
    return {"http": True}


@pytest.fixture(scope="module")
def bird(system):
    return write_benchmark(system.folder / "bird")


@pytest.fixture(scope="module")
def own(system):
    system.add_sqlite("own", ZOO)
    return ["--db", "own", "--questions"]


def answer_rightly(request):
    return RIGHT[asked(request)]


def prompts(model):
    return "\n".join(request.text for request in model.requests)


def test_a_benchmark_runs_with_its_knowledge_and_without_its_gold(system, model, bird):
    model.script(lambda request: {"sql": answer_rightly(request), "confidence": 0.8})
    databases = system.json("db", "list")
    report = system.run("eval", "run", *bird, "--json").check().json

    assert (report["total"], report["correct"], len(report["skipped"])) == (4, 4, 2)
    assert (report["models"], report["schema_recall"]) == (["scripted"], 1)
    assert report["tokens"]["input"] > 0
    assert report["latency_ms"]["p95"] > 0
    assert {band["name"]: band["total"] for band in report["by_confidence"]} == {"0.7 to 0.9": 4}
    assert report["examples"] == {"offered": 1, "refused": 2}
    for shown in ("evidence 10", "weight at the last check-up", "training_mark"):
        assert shown in prompts(model)
    for hidden in ("gold_mark", "leaked_mark"):
        assert hidden not in prompts(model)
    assert system.json("db", "list") == databases

    assert json.loads((system.folder / "eval-bird-defaults.json").read_text()) == report
    assert not (system.folder / "eval-bird-defaults.json.resume").exists()
    latest = urllib.request.Request(
        f"{system.url}/eval/latest", headers={"X-API-Key": system.owner_key}
    )
    with urllib.request.urlopen(latest) as response:
        assert json.load(response) == report


@pytest.mark.parametrize(
    ("configuration", "first_reply", "calls", "correct"),
    [
        ("bare", "SELECT missing FROM animals", 1, 0),
        ("examples", "SELECT missing FROM animals", 1, 0),
        ("repair", "SELECT missing FROM animals", 2, 1),
        ("repair", "SELECT 1 WHERE 0", 1, 0),
        ("retry-empty", "SELECT 1 WHERE 0", 2, 1),
        ("voting", "SELECT 7", 5, 1),
    ],
)
def test_each_configuration_adds_its_stage(
    system, model, bird, configuration, first_reply, calls, correct
):
    model.script([first_reply, answer_rightly])
    report = system.json("eval", "run", *bird, "--config", configuration, "--sample", 1)
    assert (len(model.requests), report["correct"]) == (calls, correct)


def test_an_option_takes_on_and_off_as_it_does_for_ask(system, model, bird):
    model.script(["SELECT 1 WHERE 0", answer_rightly])
    flags = ["--option", "repair_empty=on", "--option", "python=off", "--sample", 1]
    assert system.json("eval", "run", *bird, *flags)["correct"] == 1


def test_configurations_without_examples_get_none_that_an_earlier_run_left(system, model, bird):
    system.run("eval", "run", *bird).check()
    assert "training_mark" in prompts(model)
    for configuration in ("bm25", "embeddings", "bare"):
        model.reset()
        system.run("eval", "run", *bird, "--config", configuration).check()
        assert len(model.requests) == 4
        assert "training_mark" not in prompts(model)
    assert "check-up" not in prompts(model)


def test_an_interrupted_evaluation_resumes_without_asking_twice(system, model, bird):
    release = threading.Event()
    model.script(
        [answer_rightly, lambda request: Reply(answer_rightly(request), hold=release)],
    )
    line = ["eval", "run", *bird, "--parallel", 1, "-o", "resumed.json"]
    process = system.spawn("askq", *line)
    wait_until(lambda: len(model.requests) == 2)
    process.send_signal(signal.SIGINT)
    assert process.wait(60) == 1
    assert not (system.folder / "resumed.json").exists()
    release.set()
    assert system.json(*line)["correct"] == 4
    assert len(model.requests) == 4


def test_resuming_asks_again_what_was_cancelled_meanwhile(system, model, bird):
    release = threading.Event()
    model.script(answer_rightly, hold=release)
    line = ["eval", "run", *bird, "-o", "cancelled.json"]
    process = system.spawn("askq", *line)
    wait_until(lambda: model.in_flight == 4)
    process.send_signal(signal.SIGINT)
    assert process.wait(60) == 1
    system.run("cancel", "--tenant", "eval-bird", "--state", "planning").check()
    release.set()
    assert system.json(*line)["correct"] == 4


def test_an_id_outlasts_a_providers_failure(system, model, bird):
    line = ["eval", "run", *bird, "--id", "outage"]
    model.script("bad key", status=401)
    assert system.run(*line).status == 1
    model.script(answer_rightly)
    assert system.json(*line)["correct"] == 4


def test_it_says_that_no_planner_is_connected_and_waits_for_one(start_system, model, bird):
    system = start_system(planners=0, env=model.env)
    model.script(answer_rightly)
    process = system.spawn("askq", "eval", "run", *bird, "--min-accuracy", 1)
    wait_until(lambda: "no planner worker" in system.logs("askq-0"))
    system.spawn("askq-planner")
    assert process.wait(60) == 0


def test_a_benchmarks_tenant_does_not_make_a_key_need_one(system, bird):
    system.run("eval", "run", *bird, "--sample", 1).check()
    key = system.run("key", "create", "reader", "--json").check().json["key"]
    assert system.json("usage", key=key)["tenant"] == "default"


def test_questions_are_in_flight_together(system, model, bird):
    release = threading.Event()
    model.script("SELECT 1", hold=release)
    process = system.spawn("askq", "eval", "run", *bird, "--parallel", 3)
    wait_until(lambda: model.in_flight == 3)
    release.set()
    assert process.wait(60) == 0
    assert model.most_in_flight == 3


def test_a_model_that_refuses_every_call_gives_no_report(system, model, bird):
    model.script("bad key", status=401)
    result = system.run("eval", "run", *bird, "-o", "refused.json")
    assert result.status == 1
    assert "provider_error" in result.stderr
    assert list(system.folder.glob("refused.*")) == []


def test_samples_are_prefixes_of_one_seeded_order(system, own):
    lines = [json.dumps({"question": f"Number {n}?", "sql": f"SELECT {n}"}) for n in range(12)]
    (system.folder / "numbers.jsonl").write_text("\n".join(lines))

    def sample(*flags):
        return list(by_id(system.json("eval", "run", *own, "numbers.jsonl", *flags), "id"))

    everything = sample()
    assert sorted(everything, key=int) == [str(n) for n in range(12)]
    assert sample("--sample", 3) == everything[:3]
    assert sample("--split", "dev") == everything[:6]
    assert sample("--split", "test", "--sample", 2) == everything[6:8]
    assert sample("--seed", 1) != everything


def test_checks_gate_a_spreadsheets_questions(system, model, own):
    (system.folder / "checked.csv").write_bytes(
        b"\xef\xbb\xbfQuestion;SQL;Required_Tables;Forbidden_Columns\r\n"
        b"Who are the keepers?;SELECT name FROM keepers;keepers;keepers.salary, kg\r\n\r\n"
    )
    runs = system.json("runs")["runs"]
    model.script("SELECT name FROM keepers -- no salary")
    system.run("eval", "run", *own, "checked.csv", "--min-accuracy", 1).check()
    added = [run for run in system.json("runs")["runs"] if run not in runs]
    assert [run["question"] for run in added] == ["Who are the keepers?"]

    model.script("SELECT name FROM keepers ORDER BY salary")
    result = system.run("eval", "run", *own, "checked.csv", "--json")
    assert (result.status, result.json["correct"]) == (1, 1)
    assert "it reads the forbidden column keepers.salary" in result.stderr


def test_a_question_that_is_a_stored_example_is_refused(system, model, own):
    system.add_sqlite("taught", ZOO)
    (system.folder / "taught.csv").write_text("question,sql\nWho earns most?,SELECT 'Olu'\n")
    system.run("example", "import", "-d", "taught", "taught.csv").check()
    result = system.run("eval", "run", *own, "taught.csv")
    assert (result.status, model.requests) == (1, [])
    assert '"Who earns most?" as an example' in result.stderr
    system.run("eval", "run", *own, "taught.csv", "--option", "examples=0").check()


def test_a_question_without_gold_names_its_place(system, own):
    (system.folder / "bad.csv").write_text("question,sql\nOne?,SELECT 1\nTwo?,\n")
    result = system.run("eval", "run", *own, "bad.csv")
    assert result.status == 1
    assert "question 2 has no gold query" in result.stderr
