"""Schedules, and what they and other requests deliver. The simulator has their timing."""

import calendar
import csv
import io
import itertools
import os
import signal
import sqlite3
import ssl
import subprocess
from contextlib import closing
from datetime import date

import msgpack
import pytest
import redis
from gateway_api import BY_REGION, SHOP, Api
from gateway_teams import Team
from receivers import Hooks, MailServer

from harness import wait_until

RARELY = "0 0 29 2 *"
COUNTING = "WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < {}) "
_numbers = itertools.count()


@pytest.fixture(scope="module")
def certificate(tmp_path_factory):
    """With its key, for 127.0.0.1."""
    path = tmp_path_factory.mktemp("mail") / "server.pem"
    subprocess.run(
        ["openssl", "req", "-x509", "-newkey", "ed25519", "-nodes", "-subj", "/CN=mail"]
        + ["-addext", "subjectAltName=IP:127.0.0.1", "-keyout", path, "-out", path],
        check=True,
        capture_output=True,
    )
    return path


@pytest.fixture(scope="module")
def mail(certificate):
    tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    tls.load_cert_chain(certificate)
    with MailServer(tls_context=tls, require_starttls=True, auth_required=True) as server:
        yield server


@pytest.fixture(scope="module")
def hooks():
    with Hooks() as server:
        yield server


@pytest.fixture(scope="module")
def system_options(mail, certificate, hooks):
    env = {
        "ASKQ_SMTP_URL": f"smtp://askq:p%40ss@127.0.0.1:{mail.port}",
        "ASKQ_DELIVERY_CA": certificate,
        "ASKQ_MAIL_DOMAINS": "example.org, example.com",
        "ASKQ_WEBHOOK_HOSTS": f"127.0.0.1:{hooks.server_port}",
        "ASKQ_DELIVERY_ATTEMPTS": 2,
        "ASKQ_DELIVERY_MB": 1,
    }
    return {"http": True, "planners": 0, "sandboxes": 1, "env": env}


@pytest.fixture(scope="module")
def api(system):
    system.add_sqlite("shop", SHOP)
    return Api(system.url, system.owner_key)


def schedule(api, sql, question=None, **fields):
    name = f"report{next(_numbers)}"
    api.post("/saved", {"name": name, "db": "shop", "sql": sql, **(question or {})}).ok()
    return api.post("/schedules", {"saved": name, "cron": RARELY, **fields}).ok()


def run_now(api, added):
    run = api.post(f"/schedules/{added['id']}/run").ok()["run"]
    return list(api.events(run))[-1][1]


def deliveries(api, run):
    return api.get(f"/deliveries?run={run['id']}").ok()["deliveries"]


def settled(api, run):
    return wait_until(lambda: [one for one in deliveries(api, run) if one["finished_at"]])[0]


def listed(api, added):
    return api.get(f"/schedules?saved={added['saved']}").ok()["schedules"][0]


def test_a_mail_has_the_first_rows_the_chart_and_the_rest(system, api, mail):
    sql = COUNTING.format(30) + "SELECT date('2024-01-01', i || ' days') AS day, i AS sold FROM n"
    system.run(
        "saved", "add", "daily", "-d", "shop", "--sql", sql, "--description", "Sales"
    ).check()
    added = system.json("schedule", "add", "daily", RARELY, "--email", "ann@example.com")
    system.run("schedule", "run", added["schedule"]["id"]).check()
    letter = mail.wait_for("ann@example.com")
    parts = {part.get_content_type(): part for part in letter.walk()}
    assert letter["Subject"] == "daily: Sales"
    for form in parts["text/plain"].get_content(), parts["text/html"].get_content():
        assert "30 rows." in form and "2024-01-21" in form and "2024-01-22" not in form
    assert parts["image/png"].get_content().startswith(b"\x89PNG")
    assert f"cid:{parts['image/png']['Content-ID'][1:-1]}" in parts["text/html"].get_content()
    rows = list(csv.reader(io.StringIO(parts["text/csv"].get_content().lstrip("\ufeff"))))
    assert (len(rows), rows[0], rows[-1]) == (31, ["day", "sold"], ["2024-01-31", "30"])
    wait_until(lambda: "delivered" in system.run("delivery", "list").stdout)


def test_users_text_stays_text_in_a_mail(api, mail):
    words = "Résumé <b>\r\nBcc: eve@example.org\r\n\r\n.\r\n=?utf-8?q?x?= " + "é" * 40
    sql = """SELECT '<script>x</script>' AS "<img src=x>", '=1+1' AS f, '+33 1 23', 0.1 + 0.2"""
    run_now(api, schedule(api, sql, {"description": words}, emails=["bob@example.com"]))
    letter = mail.wait_for("bob@example.com")
    assert letter["Subject"].endswith(words.replace("\r\n", "  ")) and "Bcc" not in letter
    html = letter.get_body(["html"]).get_content()
    assert not any(tag in html for tag in ("<b>", "<script", "<img")) and "script" in html
    assert ">0.3<" in html
    attached = next(letter.iter_attachments()).get_content()
    assert list(csv.reader(io.StringIO(attached)))[1][1:3] == ['="=1+1"', '="+33 1 23"']


def test_a_refused_mailbox_is_a_dead_letter_at_once(api):
    dead = settled(api, run_now(api, schedule(api, "SELECT 1", emails=["nobody@example.com"])))
    assert (dead["state"], dead["attempts"]) == ("dead", 1) and "550" in dead["error"]["message"]


def test_the_mail_password_never_goes_in_the_clear(start_system):
    with MailServer(auth_require_tls=False) as plain:
        url = f"smtp://askq:p%40ss@127.0.0.1:{plain.port}"
        system = start_system(
            env={"ASKQ_SMTP_URL": url, "ASKQ_MAIL_DOMAINS": "example.com"}, planners=0, http=True
        )
        system.add_sqlite("shop", SHOP)
        api = Api(system.url, system.owner_key)
        run = run_now(api, schedule(api, "SELECT 1", emails=["ann@example.com"]))
        assert "STARTTLS" in wait_until(lambda: deliveries(api, run)[0]["error"])["message"]
        assert plain.passwords == plain.letters == []


def test_only_listed_places_are_accepted(api, hooks):
    added = schedule(api, "SELECT 1")
    own = hooks.url.removeprefix("http://")
    emails = ["a@example.net", "a@sub.example.com", "a@example.com.example.net", "example.com"]
    emails += ["a@example.net,b@example.com", "a%example.net@example.com", "a\r\nb@example.com"]
    urls = [f"http://localhost:{hooks.server_port}/", f"http://x@{own}/", f"ftp://{own}/", own]
    urls += [api.url, f"http://{own}@{api.url.removeprefix('http://')}/", f"{hooks.url}/\r\nX: y"]
    wrong = [{"emails": [one]} for one in emails] + [{"webhooks": [one]} for one in urls]
    wrong += [{"cron": "61 * * * *"}, {"timezone": "Mars/Base"}, {"params": {"x": 1}}]
    for fields in wrong:
        body = {"saved": added["saved"], "cron": RARELY, **fields}
        assert api.post("/schedules", body).refusal == (400, "invalid_request"), fields


def test_any_request_may_name_a_webhook(system, api, hooks):
    secret = system.json("webhook", "secret")["secret"]
    run = system.json("sql", "-d", "shop", BY_REGION, "--webhook", f"{hooks.url}/any")
    [post] = hooks.wait_for("/any")
    assert post.run == run and post.is_signed_with(secret)
    assert post.headers["webhook-id"] == settled(api, run)["id"]
    renewed = api.post("/webhook/secret").ok()["secret"]
    api.ask(sql="SELECT nope", webhook=f"{hooks.url}/failed")
    [post] = hooks.wait_for("/failed")
    assert post.run["state"] == "failed" and renewed != secret and post.is_signed_with(renewed)


def test_rows_go_whole_or_not_at_all(api, hooks):
    for path, count in ("/groups", 120_000), ("/huge", 200_000):
        sql = COUNTING.format(count) + "SELECT i % 10000 FROM n"
        api.post("/runs", {"db": "shop", "sql": sql, "row_cap": count, "webhook": hooks.url + path})
    assert len(hooks.wait_for("/groups")[0].run["answer"]["rows"]) == 120_000
    huge = hooks.wait_for("/huge")[0].run
    assert (huge["answer"]["rows"], huge["warnings"][0]["kind"]) == (None, "rows_omitted")


def test_it_tries_again_follows_no_redirect_and_keeps_a_dead_letter(system, api, hooks):
    hooks.statuses["/flaky"] = [500, 307]
    run = api.ask(sql="SELECT 1", webhook=f"{hooks.url}/flaky").ok()
    dead = settled(api, run)
    assert (dead["state"], dead["attempts"]) == ("dead", 2) and not hooks.at("/elsewhere")
    assert "follows no redirect" in system.run("delivery", "list", "--state", "dead").stdout
    stranger = Team(system).admin
    assert stranger.post(f"/deliveries/{dead['id']}/retry").refusal == (404, "not_found")
    assert stranger.get("/deliveries").ok()["deliveries"] == []
    system.run("delivery", "retry", dead["id"]).check()
    assert settled(api, run)["state"] == "delivered"
    assert [post.headers["webhook-id"] for post in hooks.at("/flaky")] == [dead["id"]] * 3


@pytest.mark.parametrize("part", ["courier", "broker"])
def test_a_delivery_outlives_whatever_was_making_it(system, api, hooks, part):
    hooks.statuses[f"/{part}"] = [None]
    run = api.ask(sql="SELECT 1", webhook=f"{hooks.url}/{part}").ok()
    hooks.wait_for(f"/{part}")
    status = system.status()
    pids = {worker["role"]: worker["pid"] for worker in status["workers"]}
    os.kill(pids.get(part, status["broker"]["pid"]), signal.SIGKILL)
    first, second = hooks.wait_for(f"/{part}", 2)
    assert first.headers["webhook-id"] == second.headers["webhook-id"] == settled(api, run)["id"]
    # A new broker refuses to add a database until an executor has found it.
    wait_until(lambda: {worker["role"] for worker in system.status()["workers"]} == set(pids))


def test_it_may_deliver_only_rows_or_only_a_change(system, hooks):
    team = Team(system)
    api, url = team.admin, f"{hooks.url}/rules"
    on_rows = schedule(api, "SELECT id FROM orders WHERE total > 9", when="rows", webhooks=[url])
    on_change = schedule(api, "SELECT sum(total) FROM orders", when="change", webhooks=[url])

    def told_after(change):
        with closing(sqlite3.connect(team.folder / "shop.sqlite")) as database:
            database.executescript(change)
        return [len(deliveries(api, run_now(api, each))) for each in (on_rows, on_change)]

    assert told_after("") == [0, 1]
    assert told_after("") == [0, 0]
    assert told_after("UPDATE orders SET total = 123456789.01 WHERE id = 1") == [1, 1]
    assert told_after("UPDATE orders SET total = 123456789.02 WHERE id = 1") == [1, 1]
    assert told_after("DROP TABLE orders") == [1, 1]
    assert told_after("") == [0, 0]


def fall_behind(system, tenant, added):
    """As though the broker had been away since 2016."""
    with redis.Redis(unix_socket_path=str(system.redis_socket)) as store:
        for each in added:
            name = f"schedule:{tenant}:{each['id']}"
            record = msgpack.unpackb(store.hget("askq:records", name))
            store.hset("askq:records", name, msgpack.packb({**record, "due": 1456704000 * 10**6}))
    os.kill(system.status()["broker"]["pid"], signal.SIGKILL)


def test_downtime_makes_one_run_under_the_makers_present_rights_and_quota(system, hooks):
    team = Team(system, questions=1)
    ann, bob = team.member("ann"), team.member("bob")
    question = {"params": [{"name": "day", "type": "date", "default": "yesterday"}]}
    pair = [schedule(ann, "SELECT :day", question, webhooks=[f"{hooks.url}/late"]) for _ in "ab"]
    revoked, paused = schedule(bob, "SELECT 1"), schedule(ann, "SELECT 1")
    assert bob.delete(f"/schedules/{paused['id']}").refusal == (404, "not_found")
    team.admin.post(f"/schedules/{paused['id']}/pause").ok()
    team.admin.delete("/keys/bob").ok()
    fall_behind(system, team.name, [*pair, revoked, paused])

    [post] = hooks.wait_for("/late")
    year = max(filter(calendar.isleap, range(2016, date.today().year + 1)))
    assert post.run["answer"]["rows"][0][0] in (f"{year}-02-28", f"{year - 4}-02-28")
    assert post.run["user"] == "ann" and post.is_signed_with(pair[0]["secret"])
    ran, starved = sorted((listed(ann, each) for each in pair), key=lambda one: one["state"])
    assert (ran["last_state"], ran["next_at"]) == ("success", pair[0]["next_at"])
    assert (starved["state"], starved["reason"]["kind"]) == ("stopped", "quota_exceeded")
    assert "revoked" in listed(team.admin, revoked)["reason"]["message"]
    assert len(team.admin.get("/runs").ok()["runs"]) == 1

    assert team.admin.post(f"/schedules/{revoked['id']}/resume").refusal == (401, "unauthorized")
    new_key = team.member("bob2", user="bob")
    assert new_key.post(f"/schedules/{revoked['id']}/resume").ok()["state"] == "active"
    new_key.delete(f"/saved/{revoked['saved']}").ok()
    assert "was removed" in listed(new_key, revoked)["reason"]["message"]


def test_a_backup_holds_questions_schedules_and_waiting_deliveries(start_system, hooks):
    env = {"ASKQ_WEBHOOK_HOSTS": "127.0.0.1"}
    old = start_system(env={**env, "ASKQ_COURIERS": 0}, planners=0)
    old.add_sqlite("shop", SHOP)
    old.run("saved", "add", "regions", "-d", "shop", "--sql", BY_REGION).check()
    added = old.json("schedule", "add", "regions", RARELY, "--webhook", f"{hooks.url}/kept")
    old.run("schedule", "run", "regions").check()
    assert "no courier" in old.json("delivery", "list")["deliveries"][0]["waiting"]
    old.run("backup", old.folder / "all.tar").check()

    new = start_system(env=env, planners=0, up=False)
    new.run("restore", old.folder / "all.tar").check()
    new.up()
    assert hooks.wait_for("/kept")[0].is_signed_with(added["schedule"]["secret"])
    assert new.json("schedule", "list") == old.json("schedule", "list")
    assert new.json("saved", "run", "regions")["answer"]["rows"] == [["north", 12], ["south", 7]]


def test_grants_hold_for_saving_running_and_scheduling(system, hooks):
    team = Team(system)
    admin = team.admin
    ann = admin.using(admin.post("/keys", {"name": "ann", "groups": ["staff"]}).ok()["key"])
    sums = {"name": "sums", "db": "shop", "sql": BY_REGION, "shared": True}
    admin.post("/saved", sums).ok()
    hooks.statuses["/granted"] = [410]
    added = schedule(ann, BY_REGION, webhooks=[f"{hooks.url}/granted"])
    before = run_now(ann, added)
    dead = settled(ann, before)

    admin.post("/databases/shop/grants", {"group": "staff", "deny": ["orders.total"]}).ok()
    assert ann.post("/saved", {**sums, "name": "own"}).refusal == (400, "invalid_sql")
    assert ann.post("/saved/sums/run").ok()["error"]["kind"] == "invalid_sql"
    ann.post(f"/deliveries/{dead['id']}/retry").ok()
    assert settled(ann, before)["error"]["kind"] == "unauthorized"
    assert len(hooks.at("/granted")) == 1
    assert run_now(ann, added)["error"]["kind"] == "invalid_sql"

    admin.delete("/databases/shop/grants/staff").ok()
    assert [one["name"] for one in ann.get("/saved").ok()["saved"]] == [added["saved"]]
    assert listed(ann, added)["state"] == "stopped"


def test_a_member_cannot_change_what_runs_with_anothers_rights(system):
    team = Team(system)
    admin, bob, cy = team.admin, team.member("bob"), team.member("cy")

    def save(by, name, sql):
        by.post(
            "/saved", {"name": name, "db": "shop", "sql": sql, "shared": True, "replace": True}
        ).ok()

    def schedule_of(by, name):
        return by.post("/schedules", {"saved": name, "cron": RARELY}).ok()

    save(bob, "bobs", "SELECT 1")
    save(admin, "official", "SELECT 1")
    borrowed, own = schedule_of(admin, "bobs"), schedule_of(bob, "bobs")
    official = schedule_of(cy, "official")
    save(bob, "bobs", "SELECT 2")
    save(admin, "official", "SELECT 3")
    assert admin.post(f"/schedules/{borrowed['id']}/run").refusal == (401, "unauthorized")
    states = {one["id"]: one for one in admin.get("/schedules").ok()["schedules"]}
    assert states[borrowed["id"]]["state"] == "stopped"
    assert "bob has changed" in states[borrowed["id"]]["reason"]["message"]
    assert run_now(bob, own)["answer"]["rows"] == [[2]]
    assert run_now(cy, official)["answer"]["rows"] == [[3]]
    admin.post(f"/schedules/{borrowed['id']}/resume").ok()
    assert run_now(admin, borrowed)["answer"]["rows"] == [[2]]
