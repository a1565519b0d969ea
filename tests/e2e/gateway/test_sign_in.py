"""Signing in through a real OpenID provider, in a browser and step by step."""

from contextlib import closing

import pytest
from gateway_api import SHOP, Api
from gateway_provider import Page, Visitor, attempt, running_provider, sign_in
from gateway_teams import Wire, redis_contents
from playwright.sync_api import expect

from harness import free_port, wait_until
from harness.browser import ask, go

RULES = {
    "ASKQ_OIDC_TENANTS": "groups=labs -> labs; groups=lost->gone; email=*@example.com -> default;",
    "ASKQ_OIDC_ADMINS": "groups=askq-admins",
    "ASKQ_OIDC_ATTRIBUTES": "region=org.region",
}
BUTTON = "Sign in with your company account"


@pytest.fixture(scope="module")
def provider():
    with running_provider() as running:
        yield running


@pytest.fixture(scope="module")
def system_options(provider):
    return {"http": provider.gateway, "env": {**provider.env, **RULES}}


@pytest.fixture(scope="module", autouse=True)
def owner(system):
    system.add_sqlite("shop", SHOP)
    system.run("grant", "add", "-d", "shop", "--group", "sales").check()
    system.run("tenant", "create", "labs").check()
    return Api(system.url, system.owner_key)


def last_sign_in(system):
    return system.json("audit", "--event", "signin", "--limit", 1)["entries"][0]


def another_gateway(system, **env):
    url_file = system.folder / f"gateway-{free_port()}.url"
    env = {"ASKQ_GATEWAY_KEY": system.key("gateway"), "ASKQ_PUBLIC_URL": system.url, **env}
    system.spawn("askq-gateway", "--http", "127.0.0.1:0", "--url-file", url_file, env=env)
    wait_until(url_file.exists)
    return url_file.read_text().strip()


def test_a_browser_signs_in_asks_and_signs_out(system, provider, model, tab):
    provider.describe("ann", groups=["sales", "askq-admins"])

    def log_in(login):
        tab.get_by_role("link", name=BUTTON).click()
        tab.get_by_label("Login").fill(login)
        tab.get_by_role("button", name="Continue").click()

    tab.goto(f"{system.url}/#/sign-ins")
    log_in("stranger")
    expect(tab.get_by_role("alert")).to_contain_text("Your provider did not allow the sign-in.")
    log_in("ann")
    expect(tab.get_by_role("row", name="ann@example.com")).to_contain_text("sales, askq-admins")
    assert tab.url == f"{system.url}/#/sign-ins"

    [cookie] = tab.context.cookies(system.url)
    assert (cookie["name"], cookie["httpOnly"], cookie["sameSite"]) == ("askq", True, "Strict")
    assert cookie["value"] not in tab.evaluate("document.cookie + JSON.stringify(localStorage)")
    stolen = Api(system.url, cookie["value"])

    provider.describe("zed")
    zed = sign_in(system, "zed")
    tab.reload()
    tab.get_by_role("row", name="zed@example.com").get_by_role("button").click()
    tab.get_by_role("dialog").get_by_role("button", name="Remove").click()
    expect(tab.get_by_role("row")).to_have_count(2)
    assert zed.get("/me").status == 401

    go(tab, "Audit")
    expect(tab.locator(".audit-entries li").first).to_contain_text("ann@example.com")
    tab.get_by_role("link", name="New").click()
    model.script("SELECT count(*) + 4000 FROM orders")
    expect(ask(tab, "How many orders?")).to_contain_text("4003")

    tab.route("**/auth/logout", lambda route: route.abort())
    tab.get_by_role("button", name="Sign out").click()
    expect(tab.locator(".banner")).to_contain_text("you are still signed in")
    tab.unroute("**/auth/logout")
    assert stolen.get("/me").status == 200
    tab.get_by_role("button", name="Sign out").click()
    tab.get_by_role("link", name=BUTTON).click()
    expect(tab.get_by_label("Login")).to_be_visible()  # though the provider remembers her
    assert stolen.get("/me").status == 401

    tab.goto(f"{system.url}/#key={system.owner_key}")
    expect(tab.locator("aside footer")).to_contain_text("owner")


def test_claims_give_the_tenant_groups_attributes_and_admin(system, provider):
    provider.describe("bob", groups=["sales"], org={"region": "EMEA"})
    provider.describe("cat", groups=["labs", "askq-admins"])
    provider.describe("dan")
    bob, cat, dan = (sign_in(system, login) for login in ("bob", "cat", "dan"))
    expected = {"tenant": "default", "user": "bob@example.com", "admin": False, "owner": False}
    assert bob.get("/me").ok() == expected | {"groups": ["sales"], "attributes": {"region": "EMEA"}}
    assert [cat.get("/me").ok()[name] for name in ("tenant", "admin")] == ["labs", True]
    assert bob.ask(sql="SELECT count(*) FROM orders").ok()["answer"]["rows"] == [[3]]
    assert dan.ask(sql="SELECT 1").refusal == (404, "not_found")
    assert cat.get("/keys").ok()["keys"] == []
    assert [person["user"] for person in cat.get("/people").ok()["people"]] == ["cat@example.com"]
    assert bob.get("/people").status == 401
    assert bob.cookie.partition("=")[2].encode() not in redis_contents(system)
    assert [last_sign_in(system)[name] for name in ("user", "outcome")] == [
        "dan@example.com",
        "success",
    ]


@pytest.mark.parametrize(
    ("claims", "trouble", "reason"),
    [
        ({"email": "eve@example.com.example.org"}, "unknown", "no rule"),
        ({"email_verified": False}, "refused", "no verified claim 'email'"),
        ({"email": "owner", "groups": ["labs"]}, "refused", "reserved"),
        ({"email": "a/b:c@example.com"}, "refused", "a user's name"),
        ({"groups": ["lost"]}, "refused", "no tenant named gone"),
    ],
)
def test_someone_who_fits_no_rule_gets_nothing(system, provider, claims, trouble, reason):
    provider.describe("eve", **claims)
    assert attempt(system, "eve") == {"trouble": trouble}
    entry = last_sign_in(system)
    assert entry["outcome"] == "refused"
    assert reason in entry["details"]["reason"]


def test_the_cookie_and_the_pages_key_count_only_together(system, provider):
    provider.describe("fay")
    provider.describe("gus")
    fay, gus = sign_in(system, "fay"), sign_in(system, "gus")
    for forged in (Page(system.url, None, fay.cookie), Page(system.url, gus.key, fay.cookie)):
        assert forged.post("/auth/logout").status == 401
    assert Api(system.url, fay.key).get("/me").status == 401
    assert fay.get("/me").status == 200


def test_an_answer_counts_once_and_only_in_the_browser_that_asked(system, provider):
    provider.describe("hal")
    asker, other = Visitor(system.url), Visitor(system.url)
    callback, others_callback = asker.callback_for("hal"), other.callback_for("hal")
    assert Visitor(system.url).arrive(callback) == {"trouble": "stale"}
    assert other.arrive(callback) == {"trouble": "stale"}
    assert asker.arrive(callback.replace("iss=http", "iss=ftp")) == {"trouble": "refused"}

    # Another's code under one's own state: PKCE refuses it.
    mixed = others_callback.partition("&state=")[0] + "&state=" + callback.partition("&state=")[2]
    assert asker.arrive(mixed) == {"trouble": "stale"}
    assert "invalid_grant" in last_sign_in(system)["details"]["reason"]

    kept = list(asker.jar)
    assert "key" in asker.arrive(callback)
    for cookie in kept:
        asker.jar.set_cookie(cookie)
    assert asker.arrive(callback) == {"trouble": "stale"}


def test_a_sign_in_crosses_gateways_and_ends_everywhere(system, provider):
    provider.describe("ida")
    second = another_gateway(system, ASKQ_OIDC_LIFETIME=1)
    laptop, phone = sign_in(system, "ida"), sign_in(system, "ida")
    assert Page(second, laptop.key, laptop.cookie).get("/me").status == 200

    visitor = Visitor(system.url)
    visitor.jar.clear_expired_cookies = lambda: None  # as a thief's copy would stay
    told = visitor.arrive(visitor.callback_for("ida").replace(system.url, second))
    brief = Page(system.url, told["key"], visitor.cookie)
    wait_until(lambda: brief.get("/me").status == 401, interval=0.2)
    assert "sign-in expired" in brief.get("/me").message

    assert Page(second, laptop.key, laptop.cookie).post("/auth/logout").status == 204
    assert [page.get("/me").status for page in (laptop, phone)] == [401, 401]


def test_behind_https_the_cookies_are_secure_and_the_hosts_own(system):
    api = Api(another_gateway(system, ASKQ_PUBLIC_URL="https://askq.example.com/"))
    assert api.get("/auth").ok() == {"login_url": "https://askq.example.com/auth/login"}
    cookie = api.get("/auth/login").headers["Set-Cookie"]
    assert cookie.startswith("__Host-askq_attempt=")
    assert cookie.endswith("Path=/; HttpOnly; SameSite=Lax; Secure")


def test_what_the_provider_says_now_holds_in_every_browser(system, provider):
    provider.describe("jon", groups=["sales", "askq-admins"])
    first = sign_in(system, "jon")
    provider.describe("jon", groups=["support"])
    sign_in(system, "jon")
    assert [first.get("/me").ok()[name] for name in ("admin", "groups")] == [False, ["support"]]
    provider.describe("jon", groups=["labs"])
    moved = sign_in(system, "jon")
    assert first.get("/me").status == 401
    system.run("person", "remove", "jon@example.com").check()
    assert moved.get("/me").ok()["tenant"] == "labs"
    provider.describe("jon", email="jon@example.org")
    assert attempt(system, "jon") == {"trouble": "unknown"}
    assert moved.get("/me").status == 401


def test_a_name_stays_with_its_account_until_an_admin_frees_it(system, provider):
    provider.describe("kim", groups=["sales"])
    provider.describe("kim2", email="kim@example.com", groups=["sales"])
    kim = sign_in(system, "kim")
    kim.post("/saved", {"name": "kims", "db": "shop", "sql": "SELECT 1"}).ok()
    kim.post("/schedules", {"saved": "kims", "cron": "0 0 1 1 *"}).ok()
    secret = kim.get("/webhook/secret").ok()["secret"]
    assert attempt(system, "kim2") == {"trouble": "refused"}
    assert kim.get("/me").status == 200
    assert "kim@example.com" in system.run("person", "list").check().stdout
    system.run("person", "remove", "kim@example.com").check()
    assert kim.get("/me").status == 401
    successor = sign_in(system, "kim2")
    (inherited,) = successor.get("/schedules").ok()["schedules"]
    assert inherited["state"] == "stopped"
    assert successor.get("/saved/kims").status == 200
    assert successor.get("/webhook/secret").ok()["secret"] != secret


def test_removing_nobody_leaves_a_keys_webhook_secret(owner):
    made = owner.post("/keys", {"name": "robot", "tenant": "default"}).ok()
    robot = owner.using(made["key"])
    secret = robot.get("/webhook/secret").ok()
    assert owner.delete("/people/robot").refusal == (404, "not_found")
    assert robot.get("/webhook/secret").ok() == secret


def test_links_end_with_a_sign_in_and_runs_with_its_person(system, provider, owner):
    system.add_sqlite("slow", SHOP)
    pages = {}
    for login in "oli", "pat", "quin":
        provider.describe(login)
        pages[login] = sign_in(system, login)
    link = pages["oli"].ask("slow", sql="SELECT 1").ok()["answer"]["csv_url"]
    owner.post("/databases/slow/pause").ok()
    request = {"db": "slow", "sql": "SELECT 1"}
    runs = {login: page.post("/runs", request).ok()["id"] for login, page in pages.items()}

    assert Api(system.url).get(link).status == 200
    assert pages["oli"].post("/auth/logout").status == 204
    assert Api(system.url).get(link).refusal == (401, "unauthorized")
    owner.delete("/people/pat@example.com").ok()
    assert owner.get(f"/runs/{runs['pat']}").ok()["error"]["kind"] == "unauthorized"
    provider.describe("quin", email="quin@example.org")
    assert attempt(system, "quin") == {"trouble": "unknown"}
    assert owner.get(f"/runs/{runs['quin']}").ok()["error"]["kind"] == "unauthorized"
    owner.post("/databases/slow/resume").ok()
    assert list(owner.events(runs["oli"]))[-1][1]["state"] == "success"


def test_a_schedule_outlasts_a_sign_in_but_not_its_persons_rights(system, provider, owner):
    provider.describe("ned", groups=["sales"])
    ned = sign_in(system, "ned")
    ned.post("/saved", {"name": "count", "db": "shop", "sql": "SELECT 1 FROM orders"}).ok()
    schedule = ned.post("/schedules", {"saved": "count", "cron": "0 0 1 1 *"}).ok()["id"]
    program = owner.post("/keys", {"name": "ned", "user": "ned@example.com", "tenant": "default"})
    starter = owner.using(program.ok()["key"])  # it has no group, so the rights are the schedule's
    assert ned.post("/auth/logout").status == 204
    assert starter.post(f"/schedules/{schedule}/run").status == 202
    provider.describe("ned", groups=[])
    sign_in(system, "ned")
    assert starter.post(f"/schedules/{schedule}/run").status == 404
    owner.delete("/people/ned@example.com").ok()
    assert "may no longer sign in" in starter.post(f"/schedules/{schedule}/run").message


def test_the_provider_may_change_its_keys(system, provider):
    provider.describe("lea")
    before = sign_in(system, "lea")
    provider.control(rotate="ES256")
    assert [page.get("/me").status for page in (before, sign_in(system, "lea"))] == [200, 200]


def test_a_provider_that_is_away_or_misnamed_is_reported(system, provider):
    for issuer, reason in [
        (f"{provider.url}/absent", "HTTP 404"),
        (f"http://127.0.0.1:{provider.port}", "calls itself"),
    ]:
        api = Api(another_gateway(system, ASKQ_OIDC_ISSUER=issuer))
        assert api.get("/auth/login").headers["Location"] == "/#trouble=provider"
        assert reason in last_sign_in(system)["details"]["reason"]


@pytest.mark.parametrize(
    ("name", "value", "advice"),
    [
        ("ASKQ_OIDC_ISSUER", "http://login.invalid", "https://"),
        ("ASKQ_OIDC_CLIENT_ID", None, "needs ASKQ_OIDC_CLIENT_ID"),
        ("ASKQ_OIDC_TENANTS", "groups=sales", "CLAIM=VALUE -> TENANT"),
        ("ASKQ_OIDC_ADMINS", "askq-admins", "CLAIM=VALUE"),
        ("ASKQ_OIDC_ATTRIBUTES", "Region=region", "lower-case"),
    ],
)
def test_a_gateway_does_not_start_on_a_wrong_setting(system, name, value, advice):
    env = {"ASKQ_GATEWAY_KEY": system.key("gateway"), name: value}
    result = system.run("--http", "127.0.0.1:0", program="askq-gateway", env=env)
    assert result.status == 1
    assert advice in result.stderr


def test_without_a_provider_nobody_can_be_vouched_for(system, provider, owner):
    provider.describe("max")
    page = sign_in(system, "max")
    person = {"issuer": "i", "subject": "s", "tenant": "default", "user": "u", "lifetime_s": 60}
    assert owner.post("/auth/logout").refusal == (400, "invalid_request")
    system.down()
    system.up()
    assert page.get("/me").status == 200
    system.down()
    system.up(env={"ASKQ_OIDC_ISSUER": None})
    assert page.get("/me").status == 401
    assert owner.get("/auth").ok() == {"login_url": None}
    assert owner.get("/auth/login").refusal == (404, "not_found")
    with closing(Wire(system)) as wire:
        head, _ = wire.call(system.key("gateway"), "signin", **person)
    assert head["error"]["kind"] == "unauthorized"
