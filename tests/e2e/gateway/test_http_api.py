"""The routes of the HTTP API. `Api` checks each response against openapi.json."""

import csv
import io
import json
import re
import threading
from contextlib import closing

import jsonschema
import pytest
from gateway_api import BY_REGION, OPENAPI, OPERATIONS, SHOP, Api, python_plan
from gateway_teams import Team, Wire

from harness import ROOT, Reply, wait_until


@pytest.fixture(scope="module")
def system_options():
    return {"http": True, "sandboxes": 1}


@pytest.fixture(scope="module")
def api(system):
    system.add_sqlite("shop", SHOP)
    return Api(system.url, system.owner_key)


@pytest.fixture(scope="module")
def files(api):
    """The artifacts of a run that writes several kinds of file, by name."""
    code = """
plt.plot(orders['total'])
open('drawing.svg', 'w').write('<svg xmlns="http://www.w3.org/2000/svg"><script>1</script></svg>')
open('page.md', 'w').write('<script>1</script>')
open('code.txt', 'w').write('alert(1)')
"""
    run = api.ask(plan=python_plan(code)).ok()
    assert run["state"] == "success", run["error"]
    return {artifact["name"]: artifact for artifact in run["artifacts"]}


def test_openapi_describes_exactly_the_routes_that_are_served(api):
    table = (ROOT / "gateway/api/routes.c").read_text()
    assert set(re.findall(r'\{"([A-Z]+)", +"(/[^"]*)"', table)) == set(OPERATIONS)
    assert api.using(None).get("/openapi.json").json == OPENAPI
    for schema in OPENAPI["components"]["schemas"].values():
        jsonschema.Draft202012Validator.check_schema(schema)


@pytest.mark.parametrize("key", [None, "wrong"])
def test_every_route_that_openapi_secures_refuses_a_missing_or_wrong_key(api, key):
    for (method, template), operation in OPERATIONS.items():
        if operation.get("security") == []:
            continue
        body = {"question": "q", "sql": "SELECT 1"} if "examples" in template else {}
        response = api.using(key).call(method, re.sub(r"\{\w+\}", "shop", template), body)
        assert response.refusal == (401, "unauthorized"), template
        assert response.headers["WWW-Authenticate"].startswith("Bearer")


def test_the_gateways_own_key_opens_nothing(api, system):
    gateway = api.using(system.key("gateway"))
    assert gateway.get("/databases").status == 401
    assert gateway.ask(sql="SELECT 1").status == 401


def test_a_bearer_key_works(api):
    me = api.using(None).get("/me", headers={"Authorization": f"bearer {api.key}"}).ok()
    assert (me["tenant"], me["owner"]) == ("default", True)


def test_ask_gives_the_same_run_as_the_command(api, system, model):
    model.script(BY_REGION)
    run = api.post("/ask", {"db_id": "shop", "question": "Totals?", "caption": False}).ok()
    assert run["answer"]["rows"] == [["north", 12], ["south", 7]]
    del run["answer"]["csv_url"], run["answer"]["json_url"], run["answer"]["xlsx_url"]
    assert run == system.json("get", run["id"])


def test_an_admitted_run_that_fails_is_a_200(api):
    response = api.ask(sql="DELETE FROM orders")
    assert (response.status, response.json["state"]) == (200, "failed")
    assert response.json["error"]["kind"] == "invalid_sql"


@pytest.mark.parametrize(
    ("body", "cause"),
    [
        (b"", "not valid JSON"),
        (b'{"db": "shop", "sql": ', "not valid JSON"),
        (b'{"db": "shop", "sql": "SELECT \xff"}', "not valid JSON"),
        (b'{"db": "shop", "sql": "SELECT 1\\u0000"}', "u0000"),
        (b'{"db": "shop", "db": "other", "sql": "SELECT 1"}', "duplicate"),
        (b"[]", "object"),
        (b'{"db": "shop", "plan": ' + b"[" * 40 + b"]" * 40 + b"}", "nested"),
        (b'{"sql": "SELECT 1"}', "db"),
        (b'{"db": "shop", "sql": "SELECT 1", "row_cap": "many"}', "row_cap"),
    ],
)
def test_a_bad_body_is_a_400_that_names_the_cause(api, body, cause):
    response = api.post("/ask", body)
    assert response.refusal == (400, "invalid_request")
    assert cause in response.message


def test_a_body_as_an_editor_saves_it_is_read(api):
    body = '\ufeff{\r\n"db": "shop",\r\n"sql": "SELECT \'é\'"\r\n}\r\n\r\n'.encode()
    assert api.post("/ask", body).ok()["answer"]["rows"] == [["é"]]


def test_what_is_absent_is_a_404(api):
    assert api.ask(db="nowhere", sql="SELECT 1").refusal == (404, "not_found")
    paths = ["/runs/none", "/runs/none/events", "/databases/shop%00", "/databases/%FF", "/nothing"]
    for path in [*paths, "/web/../gateway/tools.json", "/eval/latest"]:
        assert api.get(path).refusal == (404, "not_found"), path


def test_another_method_is_a_405_that_lists_the_right_ones(api):
    response = api.call("PUT", "/runs")
    assert (response.status, response.headers["Allow"]) == (405, "POST, GET, DELETE")


def test_events_follow_a_run_to_its_answer(api, model):
    release = threading.Event()
    model.script(BY_REGION, hold=release)
    response = api.post("/runs", {"db": "shop", "question": "Totals?", "caption": False})
    run = response.json["id"]
    assert (response.status, response.headers["Location"]) == (202, f"/runs/{run}")

    events = api.events(run)
    name, first = next(events)
    assert name == "progress"
    assert first["state"] in ("pending", "planning")
    release.set()
    *between, (name, last) = events
    assert "executing" in [data["state"] for _, data in between]
    assert (name, last["answer"]["rows"]) == ("done", [["north", 12], ["south", 7]])
    assert [name for name, _ in api.events(run)][-1] == "done"


@pytest.mark.parametrize("caption", ["north has 12.", None])
def test_events_bring_the_rows_before_the_caption(api, model, caption):
    release = threading.Event()
    model.script([BY_REGION, Reply("north has 12.", hold=release)])
    run = api.post("/runs", {"db": "shop", "question": "Totals?"}).ok()["id"]
    events = api.events(run)
    name, early = next(event for event in events if event[1]["answer"])
    assert (name, early["waiting_for"], early["answer"]["caption"]) == ("progress", "caption", None)
    assert early["answer"]["rows"] == [["north", 12], ["south", 7]]
    assert api.using(None).get(early["answer"]["csv_url"]).status == 200
    if caption:
        release.set()
    else:
        api.post(f"/runs/{run}/cancel").ok()
    *_, (name, last) = events
    assert (name, last["state"]) == ("done", "success")
    assert (last["answer"]["rows"], last["answer"]["caption"]) == (early["answer"]["rows"], caption)


def test_a_run_is_cancelled_and_deleted(api, model):
    model.script(BY_REGION, hold=threading.Event())
    run = api.post("/runs", {"db": "shop", "question": "Totals?"}).ok()["id"]
    assert api.post(f"/runs/{run}/cancel").ok()["error"]["kind"] == "cancelled"
    assert api.delete(f"/runs/{run}").status == 204
    assert api.get(f"/runs/{run}").status == 404


def test_the_list_of_runs_pages_and_filters(system):
    api = Team(system).admin
    made = [api.ask(sql=f"SELECT {n}").ok()["id"] for n in range(5)]
    failed = api.ask(sql="SELECT nothing").ok()["id"]
    listed, cursor = [], ""
    while cursor is not None:
        page = api.get(f"/runs?limit=2&state=success&cursor={cursor}").ok()
        assert len(page["runs"]) <= 2
        listed += [run["id"] for run in page["runs"]]
        cursor = page["next"]
    assert listed == made[::-1]
    assert [run["id"] for run in api.get("/runs?state=failed&db=shop").ok()["runs"]] == [failed]
    assert api.get("/runs?limit=-1").refusal == (400, "invalid_request")


def test_a_steps_result_can_be_read(api):
    run = api.ask(plan=python_plan("result = len(orders)", ["result"])).ok()
    assert run["answer"]["rows"] == [[3]]
    step = api.get(f"/runs/{run['id']}?step=q").ok()["answer"]
    assert step["columns"] == ["id", "region", "total"]
    assert "json_url" not in step


def test_an_artifacts_link_needs_no_key(api, files):
    response = api.using(None).get(files["figure-1.png"]["url"])
    assert response.headers["Content-Type"] == "image/png"
    assert response.body.startswith(b"\x89PNG")
    assert len(response.body) == files["figure-1.png"]["bytes"]


def test_a_link_changed_anywhere_is_refused(api, files):
    folder, token = files["figure-1.png"]["url"].rsplit("/", 1)
    swapped = [token[:at] + "01"[token[at] == "0"] + token[at + 1 :] for at in range(len(token))]
    for changed in [*swapped, token[:-1], token + "0"]:
        assert api.get(f"{folder}/{changed}").status in (401, 404), changed
    assert api.get(f"/exports/csv/{token}").status == 404


def test_no_artifact_is_served_as_something_that_runs(api, files):
    expected = {
        "drawing.svg": "image/svg+xml",
        "page.md": "application/octet-stream",
        "code.txt": "text/plain",
    }
    for name, media_type in expected.items():
        headers = api.get(files[name]["url"]).headers
        assert headers["Content-Type"] == media_type
        assert headers["Content-Security-Policy"].startswith("sandbox;")
        assert headers["X-Content-Type-Options"] == "nosniff"
        assert (headers.get_content_disposition(), headers.get_filename()) == ("attachment", name)


def test_exports_keep_values_exact_and_say_when_they_are_cut(api):
    sql = "SELECT '=1+1' AS \"é,x\", 9007199254740993 AS big, -total AS n FROM orders"
    answer = api.ask(sql=sql, row_cap=2).ok()["answer"]
    as_csv = api.using(None).get(answer["csv_url"])
    header, first, _ = csv.reader(io.StringIO(as_csv.body.decode("utf-8-sig")))
    assert (header, first) == (["é,x", "big", "n"], ["'=1+1", "9007199254740993", "-5"])
    assert as_csv.headers["X-Askq-Truncated"] == "true"
    assert as_csv.headers.get_filename().endswith("-truncated.csv")
    as_json = api.using(None).get(answer["json_url"]).json
    assert (as_json["rows"], as_json["truncated"]) == (answer["rows"], True)


def test_a_large_answer_is_streamed_whole(api):
    sql = """WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n LIMIT 300)
             SELECT i, printf('%.*c', 5000, ']') AS wide, NULL AS nothing_here FROM n"""
    response = api.ask(sql=sql)
    assert response.headers["Transfer-Encoding"] == "chunked"
    answer = response.json["answer"]
    assert answer["rows"] == [[i, "]" * 5000, None] for i in range(1, 301)]
    assert api.get(answer["json_url"]).json["rows"] == answer["rows"]
    assert api.get(api.ask(sql="SELECT 1 WHERE 0").json["answer"]["json_url"]).json["rows"] == []


def test_a_link_dies_with_its_run(api):
    run = api.ask(sql="SELECT 1").ok()
    api.delete(f"/runs/{run['id']}").ok()
    assert api.get(run["answer"]["csv_url"]).refusal == (404, "not_found")


def test_an_admin_adds_changes_and_removes_a_database(system):
    team = Team(system, setup=None)
    added = team.add_database("shop", SHOP + "CREATE TABLE secrets (word TEXT);")
    assert (added.status, added.json["table_count"]) == (201, 2)
    api = team.admin
    assert [one["name"] for one in api.get("/databases").ok()["databases"]] == ["shop"]
    assert api.patch("/databases/shop", {"options": {"deny": ["secrets"]}}).ok()["table_count"] == 1
    assert api.post("/databases/shop/refresh").ok()["options"]["deny"] == ["secrets"]
    (orders,) = api.get("/databases/shop").ok()["tables"]
    assert [column["name"] for column in orders["columns"]] == ["id", "region", "total"]
    assert api.delete("/databases/shop").status == 204
    assert api.get("/databases").ok() == {"databases": []}


def test_a_misplaced_option_is_refused_and_not_ignored(api):
    response = api.patch("/databases/shop", {"deny": ["orders"]})
    assert response.refusal == (400, "invalid_request")
    assert "'deny'" in response.message


def test_verified_examples_saved_at_once_are_all_kept_and_reach_the_model(system):
    team = Team(system)
    examples = [{"question": f"Orders of kind {n}?", "sql": f"SELECT {n}00"} for n in range(5)]
    saved = team.admin.post_together("/databases/shop/examples", examples)
    assert [status for status, _ in saved] == [201] * 5
    questions = team.member("ann").get("/databases/shop/questions").ok()["questions"]
    assert sorted(questions) == [example["question"] for example in examples]
    context = system.json("context", "-d", "shop", "Orders of kind 3?", key=team.admin.key)
    assert "SELECT 300" in context["prompt"]
    assert team.admin.post("/databases/shop/examples", {"question": "Only?"}).status == 400


def test_the_latest_evaluation_is_passed_on(system):
    team = Team(system, setup=None)
    with closing(Wire(system)) as wire:
        wire.call(team.admin.key, "report.put", json.dumps({"accuracy": 0.5}).encode())
    assert team.admin.get("/eval/latest").ok() == {"accuracy": 0.5}


def test_probes_need_no_key_and_name_nobody(api, system):
    team = Team(system, name="quiet-tenant")
    team.admin.ask(question="A private question?").ok()
    anyone = api.using(None)
    assert anyone.get("/healthz").ok() == {"status": "ok"}
    wait_until(lambda: anyone.get("/readyz").status == 200)
    metrics = anyone.get("/metrics").body.decode()
    assert 'askq_queue_depth{role="planner"}' in metrics
    assert "quiet-tenant" not in metrics
    assert "private question" not in metrics
    assert set(api.get("/status").ok()["queues"]) == {"planner", "executor", "sandbox"}
