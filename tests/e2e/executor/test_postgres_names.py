"""The role's search path, extensions' functions, and syntax that is newer than the parser."""

import pytest

from executor.querying import WITHOUT_PLANNER, failures, not_refused, rows, tables
from harness import wait_until

SETUP = """
CREATE ROLE {role} LOGIN; CREATE SCHEMA marts; CREATE SCHEMA aside;
CREATE TABLE public.orders AS SELECT 1 AS total; CREATE TABLE public.solo AS SELECT 7 AS n;
CREATE TABLE marts.orders AS SELECT 500 AS total;
CREATE FUNCTION public.rate() RETURNS int STABLE RETURN 1;
CREATE FUNCTION marts.rate() RETURNS int STABLE RETURN 2;
CREATE FUNCTION marts.lower(text) RETURNS text VOLATILE RETURN 'theirs';
CREATE FUNCTION marts.nap(int, int) RETURNS int VOLATILE RETURN 0;
CREATE OPERATOR marts.### (FUNCTION = marts.nap, LEFTARG = int, RIGHTARG = int);
GRANT USAGE ON SCHEMA marts TO {role}; GRANT SELECT ON ALL TABLES IN SCHEMA public, marts TO {role};
ALTER ROLE {role} SET search_path = {path};
"""


@pytest.fixture(scope="module")
def system_options():
    return WITHOUT_PLANNER


def add_with_path(system, postgres, name, path, *flags):
    """Gives the database, and the warnings about its search path."""
    database = postgres.create_database(SETUP.format(role=name, path=path))
    added = system.json("db", "add", name, postgres.url(database, name), *flags)
    return database, [
        each["message"] for each in added["warnings"] if each["kind"] == "search_path"
    ]


def test_bare_names_follow_the_path_and_each_change_is_told(system, postgres):
    database, warnings = add_with_path(system, postgres, "first", "marts, public")
    assert [message.split(", ")[1] for message in warnings] == [
        "orders means marts.orders and not public.orders",
        "rate() means marts.rate() and not public.rate()",
    ]
    assert all(message in system.run("doctor", "--json").stdout for message in warnings)
    assert rows(system, "first", "SELECT total, n, rate() FROM orders, solo") == [[500, 7, 2]]
    shown = tables(system, "first")
    assert {name: (each["sql_name"], each.get("bare_name")) for name, each in shown.items()} == {
        "orders": ("public.orders", ""),
        "solo": ("solo", None),
        "marts.orders": ("marts.orders", "orders"),
    }

    postgres.psql(database, "ALTER ROLE first SET search_path = public")
    wait_until(lambda: rows(system, "first", "SELECT total FROM orders") == [[1]])
    wait_until(lambda: tables(system, "first")["orders"]["sql_name"] == "orders")


def test_a_path_opens_no_way_round_the_guard(system, postgres):
    _, warnings = add_with_path(system, postgres, "second", "marts, pg_catalog")
    assert any("solo must be written public.solo" in message for message in warnings)
    assert any("searches pg_catalog first" in message for message in warnings)
    assert rows(system, "second", "SELECT lower('A'), n FROM public.solo") == [["a", 7]]
    refused = {
        "SELECT * FROM solo": "does not exist",
        "SELECT nap(1, 2)": "--function",
        "SELECT marts.lower('A')": "not allowed",
        "SELECT 1 ### 2": "not allowed",
    }
    assert not not_refused(system, "second", refused)


def test_a_denied_table_hides_its_bare_name(system, postgres):
    add_with_path(system, postgres, "third", "marts, public", "--deny", "marts.orders")
    assert not not_refused(system, "third", {"SELECT total FROM orders": "hidden"})
    spelt = tables(system, "third")["orders"]["sql_name"]
    assert rows(system, "third", f"SELECT total FROM {spelt}") == [[1]]


def test_changes_that_the_catalog_does_not_show_leave_it_alone(system, postgres):
    database, _ = add_with_path(system, postgres, "fourth", "public", "--deny", "solo")
    before = system.json("db", "show", "fourth")["refreshed_at"]
    for number in range(3):
        postgres.psql(database, f"CREATE TABLE aside.t{number} (n int)")
        assert rows(system, "fourth", "SELECT total FROM orders") == [[1]]
    assert system.json("db", "show", "fourth")["refreshed_at"] == before


def test_stock_extensions_compute_and_do_nothing_else(system, postgres):
    names = "unaccent pg_trgm fuzzystrmatch citext hstore ltree cube earthdistance intarray"
    names += ' pgcrypto "uuid-ossp" tablefunc isn dblink intagg'
    setup = "".join(f"CREATE EXTENSION {name};" for name in names.split())
    system.add("stock", postgres.url(postgres.create_database(setup)), "--deny", "nothing")
    calls = [
        "unaccent('é'), unaccent('unaccent', 'é')",
        "similarity('a', 'b'), 'a' % 'b', 'a' <% 'b'",
        "levenshtein('a', 'b'), soundex('a'), dmetaphone('a')",
        "strpos('A'::citext, 'a'), akeys('a=>1'::hstore), hstore_to_jsonb('a=>1')",
        "nlevel('a.b'::ltree), 'a.b'::ltree ~ 'a.*'::lquery",
        "earth_distance(ll_to_earth(0, 0), ll_to_earth(1, 1)), cube_dim(cube(1))",
        "icount(ARRAY[1]), uniq(sort(ARRAY[2, 1])), int_array_aggregate(1)",
        "digest('a', 'sha256'), hmac('a', 'k', 'md5'), crypt('a', gen_salt('md5'))",
        "uuid_generate_v4(), normal_rand(1, 0, 1)",
    ]
    assert not failures(system, "stock", [f"SELECT {each}" for each in calls])
    refused = [
        "set_limit(0.1)",
        "crosstab2('SELECT 1')",
        "isn_weak(true)",
        "dblink_get_connections()",
    ]
    assert not not_refused(system, "stock", {f"SELECT {each}": "--function" for each in refused})


@pytest.mark.parametrize(
    "query",
    [
        "SELECT '1' IS JSON",
        "SELECT 1_000",
        "SELECT 0x1F",
        "SELECT * FROM (SELECT 1)",
        "SELECT JSON_OBJECT('a': 1)",
        "SELECT JSON_VALUE('1', '$')",
        "SELECT * FROM JSON_TABLE('[]', '$' COLUMNS (a int))",
        "SELECT now() AT LOCAL",
    ],
)
def test_newer_syntax_passes_or_is_called_so(system, query):
    checked = system.run("check", "--dialect", "postgres", stdin=query)
    assert checked.status == 0 or "newer than askq's parser" in checked.stderr
