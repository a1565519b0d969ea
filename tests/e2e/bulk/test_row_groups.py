"""Large results, from the executor through the result store to each kind of reader."""

import http.client
import json

import pytest
from bulk_support import (
    COUNT,
    LARGE,
    ROWS,
    TABLE,
    csv_of,
    fetch,
    fetch_json,
    folders_in,
    numbers,
    open_url,
    rows_of,
)

from harness import wait_until

CHECKSUM_BYTES = 64


@pytest.fixture(scope="module")
def system_options():
    return {"http": True}


@pytest.fixture(scope="module")
def large(system):
    system.add_sqlite("d", TABLE)
    return system.json("sql", "-d", "d", LARGE)


def stored(system, run):
    return [name for name in folders_in(system.home / "results") if name.startswith(run["id"])]


def files_of(system, run):
    return sorted(system.home.glob(f"results/{run['id']}*/*"))


def test_the_rows_lie_in_the_store_in_groups(system, large):
    assert rows_of(large) == ROWS
    assert large["answer"]["types"] == ["integer", "text", "float"]
    (folder,) = stored(system, large)
    assert folders_in(system.home / "results" / folder) == ["0", "1", "2", "3"]


def test_a_small_result_stays_with_its_record(system, large):
    assert stored(system, system.json("sql", "-d", "d", "SELECT 1")) == []


def test_the_command_prints_every_group_in_each_form(system, large):
    assert system.run("get", large["id"], "--csv").check().stdout == csv_of(ROWS)
    lines = system.run("get", large["id"]).check().stdout.splitlines()
    assert [int(line.split()[0]) for line in lines[2 : 2 + COUNT]] == [row[0] for row in ROWS]
    runs = system.batch([{"db": "d", "sql": sql} for sql in ("SELECT 1", LARGE, "SELECT 2")])
    assert [rows_of(run) for run in runs] == [[[1]], ROWS, [[2]]]


def test_http_gives_every_group_in_each_form(system, large):
    run = fetch_json(system, f"/runs/{large['id']}")
    assert rows_of(run) == ROWS
    assert fetch(system, run["answer"]["csv_url"]) == (200, csv_of(ROWS))
    assert fetch_json(system, run["answer"]["json_url"])["rows"] == ROWS
    event, data, *end = fetch(system, f"/runs/{large['id']}/events")[1].split("\n")
    assert (event, end) == ("event: done", ["", ""])
    assert rows_of(json.loads(data.removeprefix("data: "))) == ROWS


@pytest.mark.parametrize("offset, limit", [(0, 3), (1900, 2500), (5998, 50), (9999, 5)])
def test_offset_and_limit_choose_rows(system, large, offset, limit):
    wanted = ROWS[offset : offset + limit]
    query = f"?offset={offset}&limit={limit}"
    answer = fetch_json(system, f"/runs/{large['id']}{query}")["answer"]
    assert (answer["rows"], answer["row_count"]) == (wanted, COUNT)
    assert answer["offset"] == min(offset, COUNT)
    assert fetch(system, answer["csv_url"] + query)[1] == csv_of(wanted)
    shown = system.run("get", large["id"], "--csv", "--offset", offset, "--limit", limit)
    assert shown.check().stdout == csv_of(wanted)


def test_a_range_of_a_small_answer_and_a_bad_range(system, large):
    body = {"db": "d", "sql": numbers(5)}
    run = fetch_json(system, "/ask?offset=1&limit=2", method="POST", body=body)
    assert rows_of(run) == ROWS[1:3]
    assert fetch_json(system, f"/runs/{run['id']}?offset=4")["answer"]["rows"] == ROWS[4:5]
    assert "rows" not in fetch_json(system, f"/runs/{run['id']}?limit=0")["answer"]
    assert fetch(system, f"/runs/{run['id']}?offset=-1")[0] == 400


def test_a_type_and_a_cut_that_only_the_last_group_shows(system, large):
    sql = f"SELECT iif(i = 5000, 'late', i) AS i, label FROM ({LARGE})"
    run = system.json("sql", "-d", "d", sql, "--row-cap", 5000)
    assert (run["answer"]["types"][0], run["answer"]["truncated"]) == ("mixed", True)
    first = system.run("get", run["id"], "--csv", "--limit", 1)
    assert first.status != 0 and "truncated" in first.stderr


def test_an_error_after_some_groups_gives_no_rows_and_leaves_none(system, large):
    sql = f"SELECT label, iif(i < 5000, i, abs(-9223372036854775807 - 1 + i - i)) FROM ({LARGE})"
    run = system.json("sql", "-d", "d", sql)
    assert (run["state"], run["answer"]) == ("failed", None)
    assert "overflow" in run["error"]["message"]
    wait_until(lambda: not stored(system, run), what="the groups to be deleted")


def test_a_caption_is_written_from_the_first_rows_and_not_the_last_group(system, model, large):
    model.script([LARGE, "Some rows."])
    run = system.json("ask", "-d", "d", "Which rows are there?")
    assert rows_of(run) == ROWS
    assert run["answer"]["caption"] == "Some rows."
    shown = model.requests[-1].body["messages"][-1]["content"]
    assert "part\n1 | x" in shown and "more rows follow" in shown


def test_a_download_whose_run_is_deleted_breaks_and_never_looks_whole(system, large):
    body = {"db": "d", "sql": numbers(40000), "row_cap": 40000}
    run = fetch_json(system, "/ask?limit=1", method="POST", body=body)
    with open_url(system, run["answer"]["csv_url"]) as stalled:
        stalled.read(100)
        assert fetch(system, "/healthz")[0] == 200
        system.run("delete", run["id"]).check()
        with pytest.raises(http.client.IncompleteRead):
            stalled.read()
    wait_until(lambda: not stored(system, run), what="the groups to be deleted")


def test_a_file_that_is_changed_cut_or_lost_gives_an_error_and_no_wrong_row(system, large):
    run = system.json("sql", "-d", "d", LARGE)
    file = files_of(system, run)[1]
    whole = file.read_bytes()
    number = (3000).to_bytes(8, "little")
    changed = whole.replace(number, (3001).to_bytes(8, "little"))
    assert changed != whole
    for content, words in (changed, "is damaged"), (whole[:10], "is damaged"), (None, "lost it"):
        file.write_bytes(content) if content else file.unlink()
        shown = system.run("get", run["id"], "--csv")
        assert shown.status == 1 and words in shown.stderr
        assert csv_of(ROWS).startswith(shown.stdout)


def test_a_tenant_has_a_quota_of_bytes(system, large):
    system.run("tenant", "create", "small", "--result-bytes", 5_000_000).check()
    key = system.json("key", "create", "k", "--tenant", "small")["key"]
    system.add_sqlite("own", TABLE, "--tenant", "small")

    def used():
        return system.json("usage", key=key)["limits"]["result_bytes"]["used"]

    kept = system.json("sql", "-d", "own", LARGE, key=key)
    size = sum(file.stat().st_size - CHECKSUM_BYTES for file in files_of(system, kept))
    assert used() == size
    refused = system.json("sql", "-d", "own", LARGE, key=key)
    assert refused["error"]["kind"] == "quota_exceeded"
    assert used() == size
    assert fetch(system, f"/runs/{large['id']}", key=key)[0] == 404
    assert system.json("delete", "--all", key=key) == {"deleted": 2}
    assert used() == 0
    assert system.json("get", large["id"], "--limit", 1)["state"] == "success"
    wait_until(lambda: not stored(system, kept) + stored(system, refused), what="the deletion")


def test_runs_are_listed_and_deleted_by_filter(system, large):
    system.add_sqlite("other", TABLE)
    sqls = ["SELECT 1", "SELECT wrong", "SELECT 2", "SELECT worse"]
    ids = [run["id"] for run in system.batch([{"db": "other", "sql": sql} for sql in sqls])]

    def listed(*flags):
        return {run["id"] for run in system.json("runs", "-d", "other", *flags)["runs"]}

    assert listed("--state", "failed") == {ids[1], ids[3]}
    assert system.run("delete").status == system.run("delete", ids[0], "--all").status == 2
    for query in "", "?db=", "?db=other&stat=failed", "?all=no", "?state=gone":
        assert fetch(system, f"/runs{query}", method="DELETE")[0] == 400
    assert system.json("delete", "-d", "other", "--older-than", "1h") == {"deleted": 0}
    assert system.json("delete", "-d", "other", "--state", "failed") == {"deleted": 2}
    assert (listed(), listed("--state", "failed")) == ({ids[0], ids[2]}, set())
    assert fetch_json(system, "/runs?db=other", method="DELETE") == {"deleted": 2}
    assert listed() == set()
