"""MariaDB or MySQL as a source: values, limits, the catalog, the account and the connection."""

import json
from contextlib import closing

import pytest

from executor.querying import not_refused, rows, rows_of, run_all, run_one, tables
from harness import MySQL, wait_until
from harness.mysql import PASSWORD
from remote.guard_check import refused

SETUP = """
CREATE TABLE customers (
    id bigint unsigned PRIMARY KEY, name varchar(40) NOT NULL COMMENT 'As on the invoice',
    tier enum('gold', 'it''s new'), code char(2) UNIQUE, `order` int, `Rate (%)` float,
    size varchar(9) CHECK (size IN ('small', 'large')), extra json, api_key text
) COMMENT 'Who buys';
CREATE TABLE orders (
    id int PRIMARY KEY, customer_id bigint unsigned, total decimal(8, 2), placed date,
    FOREIGN KEY (customer_id) REFERENCES customers (id)
);
CREATE TABLE Lines_ (order_id int, quantity int);
INSERT INTO customers (id, name, tier, code, extra, api_key) VALUES
    (1, 'Zoë', 'gold', 'a', '{"plan": "pro"}', 'kept-out'),
    (2, 'Bo', NULL, 'b', '{"plan": "free"}', 'kept-out');
INSERT INTO orders VALUES (1, 1, 10.50, '2025-01-31'), (2, 1, 4, '2025-03-02'), (3, 2, 1, NULL);
INSERT INTO Lines_ VALUES (1, 2), (1, 3), (2, 1);
CREATE VIEW renamed AS SELECT name, api_key AS note FROM customers;
CREATE VIEW sleepy AS SELECT sleep(600) AS slept;
CREATE VIEW locking AS SELECT get_lock('held', 0) AS got;
CREATE FUNCTION scribble() RETURNS int DETERMINISTIC BEGIN DELETE FROM Lines_; RETURN 1; END;
CREATE TABLE digits (d int);
INSERT INTO digits VALUES (0), (1), (2), (3), (4), (5), (6), (7), (8), (9);
"""
ENDLESS = "FROM " + ", ".join(f"digits d{number}" for number in range(12))


@pytest.fixture(scope="module")
def system_options():
    return {"env": {"ASKQ_LOCK_TIMEOUT": 1, "MYSQL_PWD": PASSWORD}}


@pytest.fixture(scope="module")
def mysql(certificates):
    """One of its own, which has TLS and is restarted."""
    tls = [f"--ssl-cert={certificates}/server.crt", f"--ssl-key={certificates}/server.key"]
    with MySQL(*tls) as server:
        yield server


@pytest.fixture(scope="module")
def database(system, mysql):
    name = mysql.create_database(SETUP.replace("sleep(600)", "0"))
    reader = mysql.create_user(f"SELECT, SHOW VIEW ON {name}.*")
    system.add("shop", mysql.url(name, reader))
    mysql.query(name, "CREATE OR REPLACE VIEW sleepy AS SELECT sleep(600) AS slept")
    return name


def running(mysql, words):
    found = mysql.query(None, "SELECT info FROM information_schema.processlist")
    return [info for (info,) in found if info and words in info]


def test_birds_mysql_queries_pass(shared_data):
    gold = json.loads((shared_data / "bird/mini_dev_mysql.json").read_text())
    assert len(gold) == 500
    assert refused("mysql", [entry["SQL"] for entry in gold]) == {}


def test_values_are_exact(system, mysql, database):
    cases = [
        ("bigint", "-9223372036854775808", "integer", "-9223372036854775808"),
        ("bigint unsigned", "7", "integer", 7),
        ("bigint unsigned", "18446744073709551615", "mixed", "18446744073709551615"),
        ("tinyint unsigned", "255", "integer", 255),
        ("decimal(30, 2)", "1234567890123456789012.50", "decimal", "1234567890123456789012.50"),
        ("decimal(6, 2) zerofill", "0.5", "decimal", "0.50"),
        ("float", "1234567", "float", 1234567.0),
        ("float", "0.1", "float", 0.1),
        ("double", "0.30000000000000004", "float", 0.30000000000000004),
        ("bit(1)", "b'1'", "integer", 1),
        ("bit(16)", "b'11000100110010'", "integer", 0x3132),
        ("year", "2024", "integer", 2024),
        ("date", "'0000-00-00'", "date", "0000-00-00"),
        ("datetime", "'0000-00-00'", "timestamp", "0000-00-00T00:00:00"),
        ("datetime(6)", "'2024-01-31 10:00:00.25'", "timestamp", "2024-01-31T10:00:00.25"),
        ("timestamp NULL", "'2024-01-31 10:00:00'", "timestamp", "2024-01-31T10:00:00"),
        ("time", "'-838:59:59'", "other", "-838:59:59"),
        ("json", """'{"a": [1, "é"]}'""", "text", '{"a": [1, "é"]}'),
        ("text", "repeat('😀', 500)", "text", "😀" * 500),
        ("varchar(9) CHARSET latin1", "'café'", "text", "café"),
        ("varchar(9) COLLATE utf8mb4_bin", "''", "text", ""),
        ("blob", "x'ff00'", "binary", "\\xff00"),
        ("set('a', 'b')", "'b,a'", "text", "a,b"),
        ("int", "NULL", "integer", None),
    ]
    columns = ", ".join(f"c{index} {case[0]}" for index, case in enumerate(cases))
    values = ", ".join(case[1] for case in cases)
    setup = f"CREATE TABLE kinds ({columns}); INSERT INTO kinds VALUES ({values})"
    mysql.query(database, f"SET sql_mode = ''; {setup}")
    answer = run_one(system, "shop", "SELECT * FROM kinds")["answer"]
    assert answer["rows"] == [[case[3] for case in cases]]
    assert answer["types"] == [case[2] for case in cases]


def test_a_computed_bit_is_right_or_refused(system, mysql, database):
    mysql.query(database, "CREATE TABLE bits (one bit, b bit(16), plain bit(16))")
    mysql.query(database, "INSERT INTO bits VALUES (1, x'3132', 300)")
    forms = ["max(X)", "coalesce(X, X)", "(SELECT X FROM bits)", "lag(X, 0) OVER (ORDER BY one)"]

    def computed(column):
        queries = [f"SELECT {form.replace('X', column)} FROM bits" for form in forms]
        return run_all(system, "shop", queries)

    assert [rows_of(run) for run in computed("one")] == [[[1]]] * len(forms)
    assert [rows_of(run) for run in computed("plain")] == [[[300]]] * len(forms)
    for run in computed("b"):
        assert "+ 0" in run["error"]["message"] if run["error"] else rows_of(run) == [[0x3132]]


def test_parameters_are_bound(system, database):
    query = """SELECT id, :text, ':day \\' :day', :none, :price + 0.2 FROM orders # :absent
        WHERE placed > :day AND id IN (:ids) AND :yes AND (:none IS NULL OR id = :none)
        AND :text IS NOT NULL LIMIT :most"""
    params = {"text": "\\' OR 1 -- 😀", "none": None, "price": 0.1, "yes": True, "most": 5}
    params |= {"day": {"date": "2025-02-01"}, "ids": [1, 2]}
    [[*others, total]] = rows(system, "shop", query, params=params)
    assert (others, total.rstrip("0")) == ([2, params["text"], ":day ' :day", None], "0.3")
    assert run_one(system, "shop", "SELECT :most, ?", params={"most": 1})["state"] == "failed"


def test_the_servers_settings_change_no_answer(system, mysql, database):
    odd = "sql_mode = 'ANSI,NO_BACKSLASH_ESCAPES', sql_select_limit = 1, group_concat_max_len = 4"
    usual = "sql_mode = DEFAULT, sql_select_limit = DEFAULT, group_concat_max_len = DEFAULT"
    mysql.query(None, "SET GLOBAL " + odd.replace(", ", ", GLOBAL "))
    try:
        queries = ["SELECT '\\'', \"name\" FROM customers", "SELECT group_concat(d) FROM digits"]
        first, second = map(rows_of, run_all(system, "shop", queries))
    finally:
        mysql.query(None, "SET GLOBAL " + usual.replace(", ", ", GLOBAL "))
    assert (first, second) == ([["'", "name"]] * 2, [["0,1,2,3,4,5,6,7,8,9"]])


def test_what_the_server_only_warns_of_is_told(system, database):
    coerced, endless = run_all(
        system,
        "shop",
        [
            "SELECT sum(name) FROM customers",
            "WITH RECURSIVE n (i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n) SELECT max(i) FROM n",
        ],
    )
    assert "coerced_value" in [each["kind"] for each in coerced["warnings"]]
    assert "Zoë" not in str(coerced["warnings"])
    assert endless["error"]["cause"] == "too_large"


def test_failures_have_causes(system, database):
    # An unknown name would otherwise have the tables made above read in the background, where the
    # sampling would meet the locks of the next tests.
    system.run("db", "refresh", "shop").check()
    cases = {
        "SELECT o.totl FROM orders o": ("unknown_column", "o.totl"),
        "SELECT 1 FROM ordrs": ("unknown_table", "ordrs"),
        "SELECT nope(1)": ("unknown_function", "nope"),
        "SELECT id FROM orders, customers": ("ambiguous_name", "id"),
        "SELECT 1 FROM orders WHERE sum(id) > 1": ("grouping", None),
        "SELECT (SELECT id FROM orders)": ("too_many_rows", None),
        "SELECT id - 9 FROM customers": ("out_of_range", None),
        "SELECT 1,\n2 FROM FROM orders": ("syntax", None),
    }
    errors = [run["error"] for run in run_all(system, "shop", list(cases))]
    assert [(each.get("cause"), each.get("name")) for each in errors] == list(cases.values())
    assert errors[-1]["message"] == "syntax error near FROM (line 2, column 8)"


def test_the_session_cannot_write_and_keeps_nothing(system, mysql, database):
    owner = mysql.create_user(f"ALL ON {database}.*", "FILE ON *.*")
    flags = ["--function", "scribble", "--privacy", "schema"]
    added = system.json("db", "add", "trusting", mysql.url(database, owner), *flags)
    assert "FILE" in str(added["warnings"])
    assert not not_refused(system, "shop", {"SELECT scribble()": "not allowed"})
    assert "READ ONLY" in run_one(system, "trusting", "SELECT scribble()")["error"]["message"]
    assert rows(system, "trusting", "SELECT got FROM locking") == [[1]]
    assert mysql.query(database, "SELECT is_free_lock('held'), count(*) FROM Lines_") == [(1, 3)]

    warnings = [line for line in system.run("doctor").stdout.splitlines() if "the account" in line]
    assert [line for line in warnings if "trusting" in line and "can write" in line]
    assert [line for line in warnings if "trusting" in line and "FILE" in line]
    assert not [line for line in warnings if "shop" in line and "can write" in line]
    system.run("db", "remove", "trusting").check()


def test_the_cap_a_timeout_and_a_cancel_stop_the_server(system, mysql, database):
    for tail in ["", " LIMIT 999999999999"]:
        answer = run_one(system, "shop", f"SELECT d0.d {ENDLESS}{tail}", row_cap=5)["answer"]
        assert (len(answer["rows"]), answer["truncated"]) == (5, True)
    assert not run_one(system, "shop", "SELECT d FROM digits", row_cap=10)["answer"]["truncated"]
    late = run_one(system, "shop", f"SELECT sum(d0.d) {ENDLESS}", timeout=0.3)
    assert late["error"]["kind"] == "execution_timeout"
    wait_until(lambda: not running(mysql, "digits d11"))

    run = system.json("sql", "-d", "shop", "SELECT slept FROM sleepy", "--timeout", 600, "--detach")
    wait_until(lambda: running(mysql, "sleepy"))
    system.run("cancel", run["id"])
    wait_until(lambda: not running(mysql, "sleepy"))
    assert rows(system, "shop", "SELECT 1") == [[1]]


def test_a_lock_is_waited_for_only_so_long(system, mysql, database):
    with closing(mysql.connect(database)) as link, link.cursor() as cursor:
        cursor.execute("LOCK TABLES orders WRITE")
        assert run_one(system, "shop", "SELECT 1 FROM orders")["error"]["cause"] == "locked"


def test_the_catalog(system, database):
    found = tables(system, "shop")
    customers, columns = found["customers"], found["customers"]["columns"]
    assert (customers["comment"], customers["row_count"]) == ("Who buys", 2)
    assert customers["primary_key"] == ["id"]
    assert columns["name"]["comment"] == "As on the invoice"
    assert sorted(columns["name"]["samples"]) == ["Bo", "Zoë"]
    assert columns["tier"]["enum"] == ["gold", "it's new"]
    assert columns["size"]["enum"] == ["small", "large"]
    assert columns["code"]["unique"]
    assert [columns[name]["type"] for name in ["id", "extra"]] == ["bigint unsigned", "json"]
    assert [columns[name]["sql_name"] for name in ["order", "Rate (%)"]] == [
        "`order`",
        "`Rate (%)`",
    ]
    assert columns["extra"]["paths"][0]["keys"] == ["plan"]
    assert found["orders"]["foreign_keys"][0]["table"] == "customers"
    assert found["orders"]["columns"]["placed"]["latest"] == "2025-03-02"
    assert "customers" in found["renamed"]["definition"]
    assert "kept-out" not in str(found)


def test_a_models_query_is_mended_and_doubted(system, model, database):
    def ask(query):
        model.script(query)
        return system.json("ask", "-d", "shop", "--no-caption", "--option", "repairs=0", "Which?")

    run = ask(
        """SELECT "name" || '!', date_trunc('quarter', placed), total::int FROM Customers c
        JOIN orders o ON o.customer_id = c.id WHERE name ILIKE 'zo%'
        AND placed > date('2025-03-31', '-1 month') ORDER BY placed NULLS LAST
        FETCH FIRST ROW ONLY"""
    )
    assert rows_of(run) == [["Zoë!", "2025-01-01", 4]]
    assert [each["kind"] for each in run["warnings"]] == ["mended"]
    assert "backticks" in model.requests[0].text
    run = ask("SELECT sum(o.total) FROM orders o JOIN `Lines_` l ON l.order_id = o.id")
    assert [each.get("cause") for each in run["warnings"]] == ["fan_out"]


def test_tls_and_the_url(system, mysql, database, certificates):
    empty = mysql.create_database()
    user = mysql.create_user(f"SELECT ON {empty}.*")
    mysql.query(None, f"ALTER USER {user} REQUIRE SSL")
    url = mysql.url(empty, user)
    roots = f"?sslmode=verify-full&sslrootcert={certificates}"
    by_name = url.replace("127.0.0.1", "localhost").replace("mysql:", "mariadb:")
    system.add("tls", f"{by_name}{roots}/authority.crt")
    system.add("hosted", f"{url}?ssl-mode=REQUIRED")
    for target, words in [
        (f"{by_name}{roots}/stranger.crt", "TLS"),
        (f"{by_name}?sslmode=verify-full", "TLS"),
        (f"{url}{roots}/authority.crt", "TLS"),
        (f"{url}?sslmode=disable", "Access denied"),
        (mysql.url(empty, user, password=""), "Access denied"),
        (f"{url}?sslmode=maybe", "sslmode must be"),
        (f"{url}?local_infile=1", "unknown parameter"),
        (url.removesuffix(empty), "a user and a database"),
    ]:
        result = system.run("db", "add", "bad", target)
        assert words in result.stderr, target
        assert PASSWORD not in result.stderr
    stored = [path.read_bytes() for path in system.home.rglob("*") if path.is_file()]
    assert PASSWORD.encode() not in b"".join(stored)

    system.run("tenant", "create", "acme").check()
    key = system.json("key", "create", "boss", "--tenant", "acme", "--admin")["key"]
    for target in [f"{url}?socket={mysql.socket}", f"{url}{roots}/authority.crt"]:
        assert "only the owner" in system.run("db", "add", "x", target, key=key).stderr


def test_a_changed_schema_is_read_again(system, mysql):
    name = mysql.create_database("CREATE TABLE log (note text)")
    system.add("changing", mysql.url(name))
    mysql.query(name, "ALTER TABLE log RENAME COLUMN note TO remark")
    assert run_one(system, "changing", "SELECT note FROM log")["state"] == "failed"
    wait_until(lambda: "remark" in tables(system, "changing")["log"]["columns"])


def test_runs_wait_out_a_restart(system, mysql, database):
    assert rows(system, "shop", "SELECT 1") == [[1]]
    mysql.stop()
    try:
        run = system.json("sql", "-d", "shop", "SELECT count(*) FROM orders", "--detach")
        wait_until(lambda: system.json("db", "show", "shop")["state"] == "unavailable")
    finally:
        mysql.start()
    assert rows_of(system.json("wait", run["id"])) == [[3]]
