"""PostgreSQL: values, functions, sessions, limits and the catalog."""

from contextlib import closing

import pytest

from executor.querying import failures, not_refused, rows, rows_of, run_all, run_one, tables
from harness import System, wait_until

SETUP = """
CREATE EXTENSION pg_trgm;
CREATE EXTENSION citext;
CREATE EXTENSION dblink;
CREATE TYPE mood AS ENUM ('sad', 'glad');
CREATE TABLE log (id SERIAL PRIMARY KEY, note TEXT);
CREATE FUNCTION pure(int) RETURNS int IMMUTABLE RETURN $1 * 2;
CREATE FUNCTION steady() RETURNS bigint STABLE RETURN (SELECT count(*) FROM log);
CREATE FUNCTION busy(int) RETURNS int LANGUAGE sql AS 'SELECT $1';
CREATE FUNCTION touch(log) RETURNS int LANGUAGE sql AS 'SELECT 1';
CREATE FUNCTION round(text, text, text) RETURNS int LANGUAGE sql AS 'SELECT 1';
CREATE FUNCTION pg_read_file(int) RETURNS int IMMUTABLE RETURN 1;
CREATE FUNCTION step(int, int) RETURNS int LANGUAGE sql AS 'SELECT 1';
CREATE AGGREGATE fold(int) (sfunc = step, stype = int);
CREATE OPERATOR ### (function = step, leftarg = int, rightarg = int);
CREATE FUNCTION write() RETURNS int LANGUAGE sql AS 'INSERT INTO log DEFAULT VALUES RETURNING id';
CREATE FUNCTION liar() RETURNS int STABLE LANGUAGE sql AS 'SELECT write()';
"""
TRUSTED = ["pg_sleep", "public.busy", "set_config", "pg_advisory_lock"]
CONTRARY_DEFAULTS = {
    "DateStyle": "German",
    "IntervalStyle": "sql_standard",
    "extra_float_digits": "-5",
    "bytea_output": "escape",
    "standard_conforming_strings": "off",
    "client_encoding": "LATIN1",
    "TimeZone": "America/St_Johns",
}


@pytest.fixture(scope="module")
def system_options():
    env = {"ASKQ_EXECUTOR_SLOTS": 1, "ASKQ_RESULT_MB": 1, "ASKQ_LOCK_TIMEOUT": 0.2}
    return {"planners": 0, "env": env}


@pytest.fixture(scope="module")
def database(system, postgres):
    name = postgres.create_database(SETUP)
    for setting, value in CONTRARY_DEFAULTS.items():
        postgres.query(name, f"ALTER DATABASE {name} SET {setting} = '{value}'")
    system.add("plain", postgres.url(name))
    system.add("trusting", postgres.url(name), *(f"--function={each}" for each in TRUSTED))
    return name


def sleepers(postgres, database):
    sql = "SELECT application_name FROM pg_stat_activity WHERE datname = %s AND wait_event = %s"
    return [name for (name,) in postgres.query("postgres", sql, [database, "PgSleep"])]


VALUES = {
    "0.1::float8 + 0.2": ("float", 0.30000000000000004),
    "0.1::float4": ("float", 0.1),
    "'NaN'::float8": ("float", "NaN"),
    "'-Infinity'::float8": ("float", "-Infinity"),
    "'NaN'::numeric": ("decimal", "NaN"),
    "-9223372036854775807 - 1": ("integer", "-9223372036854775808"),
    "'\\xff00'::bytea": ("binary", "\\xff00"),
    "'a\\b é 東京'": ("text", "a\\b é 東京"),
    "''": ("text", ""),
    "NULL::int": ("integer", None),
    "'glad'::mood": ("text", "glad"),
    "'Ab'::citext": ("text", "Ab"),
    "'0044-03-15 BC'::date": ("date", "-0043-03-15"),
    "'12345-01-01'::date": ("date", "+12345-01-01"),
    "'-infinity'::date": ("date", "-Infinity"),
    "'2024-01-31 10:00:00.000001'::timestamp": ("timestamp", "2024-01-31T10:00:00.000001"),
    "'0001-01-01 10:00 BC'::timestamp": ("timestamp", "0000-01-01T10:00:00"),
    "'2023-12-31 23:00:00.25'::timestamptz": ("timestamptz", "2024-01-01T02:30:00.25Z"),
    "'1800-01-01 00:00+00'::timestamptz": ("timestamptz", "1800-01-01T00:00:00Z"),
    "'1 day 2 hours'::interval": ("other", "1 day 02:00:00"),
    "'10:00'::time": ("other", "10:00:00"),
}


def test_values_are_exact_whatever_the_databases_defaults(system, database):
    run = run_one(system, "plain", "SELECT " + ", ".join(VALUES))
    found = zip(run["answer"]["types"], rows_of(run)[0], strict=True)
    assert dict(zip(VALUES, found, strict=True)) == VALUES


def test_stray_bytes_in_a_sql_ascii_database_are_replaced(system, postgres):
    postgres.query("postgres", "CREATE DATABASE legacy ENCODING 'SQL_ASCII' TEMPLATE template0")
    postgres.psql("legacy", r"CREATE TABLE t (a TEXT); INSERT INTO t VALUES (E'caf\351'), ('thé')")
    system.add("legacy", postgres.url("legacy"))
    assert rows(system, "legacy", "TABLE t") == [["caf\ufffd"], ["thé"]]
    assert "caf\ufffd" in run_one(system, "legacy", "SELECT a::int FROM t")["error"]["message"]
    assert set(tables(system, "legacy")["t"]["columns"]["a"]["samples"]) == {"caf\ufffd", "thé"}


def test_the_sources_zone_wins(system, postgres, database):
    system.add("tokyo", postgres.url(database), "--timezone", "Asia/Tokyo")
    query = "SELECT '2024-01-01 20:00Z'::timestamptz::date, '2024-01-01'::timestamptz"
    assert rows(system, "tokyo", query) == [["2024-01-02", "2023-12-31T15:00:00Z"]]


def test_the_databases_functions_go_by_origin_and_volatility(system, database):
    honest = [
        "SELECT pure(1), public.steady(), similarity('a', 'b'), 'a' <% 'b', round(1.5, 1)",
        "SELECT replace('a'::citext, 'A', 'b'), s.busy FROM (SELECT 1 AS busy) s",
        "SELECT pg_size_pretty(pg_table_size('log')), current_setting('TimeZone')",
    ]
    assert failures(system, "plain", honest) == {}
    cases = {
        "SELECT busy(1)": "busy",
        "SELECT (1).busy": "busy",
        "SELECT l.touch FROM log l": "touch",
        "SELECT round('a', 'b', 'c')": "pg_catalog.round",
        "SELECT pg_read_file('PG_VERSION')": "pg_read_file",
        "SELECT fold(id) FROM log": "fold",
        "SELECT 1 ### 2": "###",
        "SELECT dblink_get_connections()": "dblink_get_connections",
        "SELECT set_limit(0.5)": "set_limit",
        "SELECT\n nothing FROM log": 'column "nothing" does not exist (line 2, column 2)',
        "SELECT FROM log": "no columns",
    }
    assert not_refused(system, "plain", cases) == {}
    assert rows(system, "trusting", "SELECT busy(3)") == [[3]]


def test_the_current_schema_is_the_users_yet_built_ins_come_first(system, postgres):
    setup = """CREATE TABLE pg_am (a INT);
               CREATE FUNCTION abs(int) RETURNS int IMMUTABLE RETURN 0"""
    system.add("current", postgres.url(postgres.create_database(setup)))
    query = "SELECT current_schema(), abs(-1), public.abs(-1), (SELECT count(*) > 0 FROM pg_am)"
    assert rows(system, "current", query) == [["public", 1, 0, True]]


def test_a_database_without_public_gets_no_temporary_schema(system, postgres):
    system.add("bare", postgres.url(postgres.create_database("DROP SCHEMA public")))
    assert rows(system, "bare", "SELECT current_schema()") == [["pg_catalog"]]


def test_a_function_that_a_built_in_shadows_does_not_block_it(system, postgres):
    setup = """CREATE EXTENSION pgcrypto;
               CREATE FUNCTION abs(int) RETURNS int LANGUAGE sql AS 'SELECT 0';
               CREATE FUNCTION abs(text) RETURNS int IMMUTABLE RETURN 0;
               CREATE FUNCTION sqrt(x float8) RETURNS int LANGUAGE sql AS 'SELECT 0'"""
    system.add("shadows", postgres.url(postgres.create_database(setup)))
    assert rows(system, "shadows", "SELECT length(gen_random_uuid()::text), abs(-1)") == [[36, 1]]
    cases = {"SELECT public.abs(-1)": "public.abs", "SELECT sqrt(x => 4)": "sqrt"}
    assert not_refused(system, "shadows", cases) == {}


def test_a_named_function_that_does_not_exist_is_pointed_out(system, postgres, database):
    flags = ["--function", "busy(int)", "--function", "Public.Pure"]
    added = system.run("db", "add", "misnamed", postgres.url(database), *flags).check()
    assert "no function 'busy(int)'" in added.stderr
    assert "Pure" not in added.stderr


def test_the_session_stops_a_write_that_the_guard_cannot_see(system, postgres, database):
    assert "read-only" in run_one(system, "plain", "SELECT liar()")["error"]["message"]
    escape = "SELECT set_config('transaction_read_only', 'off', true), liar()"
    assert run_one(system, "trusting", escape)["state"] == "failed"
    assert postgres.query(database, "SELECT count(*) FROM log") == [(0,)]


def test_a_kept_connection_has_no_state(system, database):
    dirty = "SELECT pg_backend_pid(), set_config('work_mem', '77MB', false), pg_advisory_lock(7)"
    first = rows(system, "trusting", dirty)[0]
    locks = "(SELECT count(*) FROM pg_locks WHERE locktype = 'advisory' AND pid = pg_backend_pid())"
    later = rows(
        system, "trusting", f"SELECT pg_backend_pid(), current_setting('work_mem'), {locks}"
    )
    assert later == [[first[0], "4MB", 0]]


def test_the_whole_plan_is_checked_before_any_of_it_runs(system, database):
    queries = ["SELECT pg_sleep(600)", "SELECT nothing FROM log"]
    blocks = [
        {"type": "sql", "id": f"q{i}", "sql": sql, "output_var": f"v{i}"}
        for i, sql in enumerate(queries)
    ]
    run = system.json("run", "-d", "trusting", "-", stdin={"version": "1", "blocks": blocks})
    assert run["error"]["kind"] == "invalid_sql"


def test_caps_cut_an_endless_result_and_leave_the_connection_usable(system, database):
    endless = "WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n) SELECT {} FROM n"
    queries = [endless.format("i"), endless.format("repeat('x', 600000)"), "VALUES (1), (2), (3)"]
    answers = [run["answer"] for run in run_all(system, "plain", queries, row_cap=3)]
    assert [(each["row_count"], each["truncated"]) for each in answers] == [
        (3, True),
        (2, True),
        (3, False),
    ]
    assert "one row" in run_one(system, "plain", "SELECT repeat('x', 3000000)")["error"]["message"]
    late = run_one(system, "plain", "SELECT 1 / (2000 - g) FROM generate_series(1, 2000) g")
    assert (late["answer"], late["error"]["message"]) == (None, "division by zero")


def test_a_sources_ceilings_cannot_be_raised(system, postgres, database):
    system.add("capped", postgres.url(database), "--function", "pg_sleep", "--max-rows", 2)
    assert rows(system, "capped", "VALUES (1), (2), (3)", row_cap=100) == [[1], [2]]
    system.run("db", "set", "capped", "--max-timeout", 2).check()
    run = run_one(system, "capped", "SELECT pg_sleep(600)", timeout=500)
    assert run["error"]["kind"] == "execution_timeout"
    wait_until(lambda: not sleepers(postgres, database))


def test_a_cancel_stops_the_query_on_the_server(system, postgres, database):
    run = system.json("sql", "-d", "trusting", "SELECT pg_sleep(600)", "--timeout", 600, "--detach")
    assert wait_until(lambda: sleepers(postgres, database)) == [f"askq {run['id']}"]
    system.run("cancel", run["id"])
    wait_until(lambda: not sleepers(postgres, database))
    assert rows(system, "trusting", "SELECT 1") == [[1]]


def test_a_lock_is_waited_for_only_so_long(system, postgres, database):
    with closing(postgres.connect(database)) as link, link.cursor() as cursor:
        cursor.execute("BEGIN; LOCK log")
        assert "lock timeout" in run_one(system, "plain", "TABLE log")["error"]["message"]
        system.run("db", "refresh", "plain").check()
    assert "log" in tables(system, "plain")


def test_a_changed_schema_is_read_again(system, postgres, database):
    postgres.psql(database, "CREATE FUNCTION newer() RETURNS int IMMUTABLE RETURN 5")
    assert rows(system, "plain", "SELECT newer()") == [[5]]
    postgres.psql(database, "ALTER TABLE log RENAME note TO remark")
    # This comes right after the refresh that found the function, so its own has to wait.
    assert run_one(system, "plain", "SELECT note FROM log")["state"] == "failed"
    wait_until(lambda: "remark" in tables(system, "plain")["log"]["columns"])


def test_a_table_that_is_altered_during_a_refresh_stays(postgres):
    name = postgres.create_database("CREATE TABLE log (id INT, note TEXT)")
    waiting = "SELECT 1 FROM pg_stat_activity WHERE datname = %s AND wait_event = 'relation'"
    with System({"ASKQ_LOCK_TIMEOUT": 30}, planners=0) as system:
        system.add("migrated", postgres.url(name))
        with closing(postgres.connect(name)) as link, link.cursor() as cursor:
            cursor.execute("BEGIN; ALTER TABLE log RENAME note TO remark")
            refresh = system.spawn("askq", "db", "refresh", "migrated")
            wait_until(lambda: postgres.query("postgres", waiting, [name]))
            cursor.execute("COMMIT")
        assert refresh.wait() == 0
        assert "log" in tables(system, "migrated")


def test_the_catalog(system, postgres):
    name = postgres.create_database("""
        CREATE SCHEMA "Sales";
        CREATE TABLE seats (hall INT, num INT, PRIMARY KEY (num, hall));
        CREATE TABLE "Sales"."order" (state TEXT, card TEXT, seat INT, hall INT NOT NULL DEFAULT 1,
            doc JSON, FOREIGN KEY (seat, hall) REFERENCES seats,
            CONSTRAINT declared_again FOREIGN KEY (seat, hall) REFERENCES seats (num, hall));
        COMMENT ON TABLE seats IS 'Where people sit';
        COMMENT ON COLUMN seats.num IS 'From the aisle';
        INSERT INTO "Sales"."order" (state) VALUES ('new'), ('paid'), ('paid'), (NULL);
        CREATE TABLE big AS SELECT g AS id, g / 20000 AS era FROM generate_series(0, 99999) g;
        ANALYZE big;
        CREATE VIEW failing AS SELECT 1 / (id - id) AS n FROM big;
        CREATE MATERIALIZED VIEW unfilled AS SELECT 1 AS n WITH NO DATA;
        CREATE ROLE catalog_reader;
        GRANT USAGE ON SCHEMA "Sales" TO catalog_reader;
        GRANT SELECT ON ALL TABLES IN SCHEMA public TO catalog_reader;
        GRANT SELECT (state, seat, hall, doc) ON "Sales"."order" TO catalog_reader;
    """)
    added = system.run("db", "add", "shape", postgres.url(name, "catalog_reader")).check()
    assert "failing is left out" in added.stderr
    catalog = tables(system, "shape")
    assert list(catalog) == ["big", "seats", "Sales.order"]
    seats, order = catalog["seats"], catalog["Sales.order"]
    assert seats["primary_key"] == ["num", "hall"]
    assert seats["comment"] == "Where people sit"
    assert seats["columns"]["num"]["comment"] == "From the aisle"
    assert order["sql_name"] == '"Sales"."order"'
    assert list(order["columns"]) == ["state", "seat", "hall", "doc"]
    assert order["foreign_keys"] == [
        {"columns": ["seat", "hall"], "table": "seats", "references": ["num", "hall"]}
    ]
    state = order["columns"]["state"]
    assert (state["null_count"], state["distinct_count"]) == (1, 2)
    assert state["samples"] == ["paid", "new"]
    assert catalog["big"]["row_count"] == 100_000
    assert [each["distinct_count"] for each in catalog["big"]["columns"].values()] == [100_000, 5]

    def role_warning():
        output = system.run("doctor").stdout
        return [line for line in output.splitlines() if "can write" in line and "shape" in line]

    assert not role_warning()
    postgres.psql(name, "GRANT UPDATE (num) ON seats TO catalog_reader")
    assert "seats" in role_warning()[0]
