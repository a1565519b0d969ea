#include "common/memory.h"
#include "common/text.h"
#include "executor/guard/mysql.h"
#include "executor/guard/mysql_lists.h"
#include <setjmp.h>
#include <string.h>

#include <cmocka.h>

/* A query, and words of its refusal; NULL where it must pass. */
typedef const char *const verdict[2];

static void check(const verdict *cases, size_t count, mysql_leave leave, const json_t *hidden)
{
    size_t wrong = 0;
    for (size_t i = 0; i < count; i++) {
        failure why = {0};
        AUTO_MYSQL_TOKENS mysql_tokens tokens = {0};
        bool passed = mysql_tokens_read(cases[i][0], strlen(cases[i][0]), &tokens, &why) &&
                      mysql_guard_tokens(&tokens, leave) &&
                      (!hidden || mysql_check_lists(&tokens, "shop", hidden));
        if (passed ? cases[i][1] != NULL : !cases[i][1] || !strstr(why.message, cases[i][1])) {
            print_error("%s\n  %s\n", cases[i][0], passed ? "passed" : why.message);
            wrong++;
        }
    }
    assert_int_equal(wrong, 0);
}

#define CHECK(cases) check(cases, COUNT_OF(cases), (mysql_leave){0}, NULL)

static void queries_that_only_read_pass(void **state)
{
    (void)state;
    static const verdict cases[] = {
        {"SELECT 1; -- the end", NULL},
        {"(SELECT 1) UNION (SELECT 2) # INTO @x", NULL},
        {"WITH RECURSIVE n (i) AS (SELECT 1), m(a, b) AS (SELECT 1, 2) SELECT * FROM n, m", NULL},
        {"SELECT 'it\\'s; @x', 'a''b', \"INTO\", `for update`, `a``b`, N'x', x'41', _utf8mb4'y'",
         NULL},
        {"SELECT 1--1, 1.5e-3, .5, 5., 0x1F, 0b10, a->>'$.b', a <=> b, t.order, t.`2019`", NULL},
        {"SELECT insert('abc', 1, 1, 'x'), replace(a, 'b', 'c'), substring(a FROM 1 FOR 2)", NULL},
        {"SELECT CAST(a AS DECIMAL(10, 2)), CONVERT(a, CHAR(3)), rank() OVER (ORDER BY (a))", NULL},
        {"SELECT * FROM json_table(j, '$[*]' COLUMNS (n FOR ORDINALITY, a varchar(9) PATH '$')) AS "
         "j",
         NULL},
        {"SELECT * FROM (SELECT 1) AS t (a) JOIN u USING (a) WHERE MATCH (b) AGAINST ('c')", NULL},
        {"SELECT имя FROM клиенты /* sleep(1) */", NULL},
    };
    CHECK(cases);
}

static void all_else_is_refused(void **state)
{
    (void)state;
    static const verdict cases[] = {
        {"", "empty"},
        {"DROP TABLE t", "DROP is not allowed"},
        {"SET STATEMENT max_statement_time = 0 FOR SELECT 1", "SET is not allowed"},
        {"WITH a AS (SELECT 1) DELETE FROM t", "DELETE is not allowed"},
        {"WITH a AS (SELECT 1) UPDATE t SET b = 1", "UPDATE is not allowed"},
        {"SELECT 1; SELECT 2", "second statement"},
        {"SELECT 1 INTO OUTFILE 'f'", "INTO"},
        {"SELECT 1 FROM t PROCEDURE ANALYSE()", "PROCEDURE"},
        {"SELECT 1 FROM t FOR/**/UPDATE", "locking"},
        {"SELECT 1 FROM t FOR SHARE", "locking"},
        {"SELECT 1 FROM t LOCK IN SHARE MODE", "locking"},
        {"SELECT NEXT VALUE FOR s", "sequence"},
        {"SELECT @v := 1", "variable"},
        {"SELECT @@datadir", "variable"},
        {"SELECT * FROM `mysql`.user", "passwords"},
        {"SELECT ?", "parameter"},
        {"SELECT 1 /*! INTO OUTFILE 'f' */", "executes"},
        {"SELECT 1 /*!50000 , 2 */", "executes"},
        {"SELECT 1 /*M! , 2 */", "executes"},
        {"SELECT /*+ MAX_EXECUTION_TIME(0) */ 1", "hint"},
        {"SELECT sleep(1)", "sleep is not allowed"},
        {"SELECT `sleep`(1)", "sleep is not allowed"},
        {"SELECT load_file /* */ ('f')", "load_file is not allowed"},
        {"SELECT 1, get_lock(a, b) AS c", "get_lock is not allowed"},
        {"SELECT shop.abs(1)", "shop.abs does not exist"},
        {"SELECT `abs`(1)", "abs does not exist"},
        {"SELECT {fn sleep(1)}", "unexpected character"},
    };
    CHECK(cases);
}

static void the_text_is_split_as_the_server_splits_it(void **state)
{
    (void)state;
    static const verdict cases[] = {
        {"SELECT 1--sleep(1)", "sleep"},
        {"SELECT 1 -- a\n, sleep(1)", "sleep"},
        {"SELECT 1 # a\r, sleep(1)", NULL},
        {"SELECT '\\'', sleep(1) -- '", "sleep"},
        {"SELECT '\\\\', sleep(1) -- '", "sleep"},
        {"SELECT `\\`, sleep(1) -- `", "sleep"},
        {"SELECT 'a\\'", "not closed"},
        {"SELECT 1e1into outfile 'f'", "space after this number"},
        {"SELECT 1.into outfile 'f'", "space after this number"},
        {"SELECT 1.e(sleep)(1)", "space after this number"},
        {"SELECT \\Ninto outfile 'f'", "unexpected character"},
        {"SELECT $$'$$, sleep(1) -- '", "unexpected character"},
        {"SELECT 1 /* /* */ , 2 */", "hold another"},
        {"SELECT 1 /* ", "not closed"},
        {"SELECT 1 --\x01 '\n, sleep(1) -- '", "unexpected character"},
        {"SELECT (1", "not closed"},
        {"SELECT 1)", "closes nothing"},
    };
    CHECK(cases);
}

static void leave_is_given_for_functions_and_values(void **state)
{
    (void)state;
    static const verdict cases[] = {
        {"SELECT Margin(1), tools.fee(?)", NULL},
        {"SELECT fee(1)", "fee does not exist"},
        {"SELECT other.margin(1)", "does not exist"},
        {"SELECT ?, ?", "parameter"},
        {"SELECT a || b", "means OR"},
        {"SELECT \"total\" FROM t", "double quotes"},
        {"SELECT 1 AS \"total\"", NULL},
    };
    AUTO_TEXTS text_list functions = {0};
    text_list_add(&functions, "margin");
    text_list_add(&functions, "tools.fee");
    check(cases, COUNT_OF(cases), (mysql_leave){&functions, 1, true}, NULL);
}

static void nothing_hidden_can_be_named(void **state)
{
    (void)state;
    static const verdict cases[] = {
        {"SELECT name, count(*), 2 * id AS salary FROM staff", NULL},
        {"SELECT vault, salary FROM orders o WHERE extract(YEAR FROM o.day) = 1 ORDER BY a, vault",
         NULL},
        {"SELECT o.*, o.salary FROM shop.orders AS o JOIN staff s ON (s.id = o.id)", NULL},
        {"SELECT * FROM (SELECT name FROM staff) t", NULL},
        {"SELECT 1 FROM vault", "no such table: vault"},
        {"SELECT 1 FROM orders, (orders b STRAIGHT_JOIN (`VAULT`))", "no such table"},
        {"SELECT 1 FROM a JOIN b ON a.where = (SELECT 1), shop.vault", "no such table"},
        {"SELECT 1 UNION TABLE vault", "no such table"},
        {"SELECT 1 FROM .vault", "a dot"},
        {"SELECT 1 FROM.`vault`", "a dot"},
        {"SELECT 1 FROM a USE INDEX FOR ORDER BY (i), vault", "index hint"},
        {"SELECT 1 FROM information_schema.columns", "only its own database"},
        {"SELECT 1 FROM orders, SHOP.staff", "only its own database"},
        {"SELECT salary FROM staff", "no such column: salary"},
        {"SELECT name FROM staff ORDER BY `SÄLARY `", "no such column"},
        {"SELECT `ßalary` FROM staff", "no such column"},
        {"SELECT _rowid FROM staff", "no such column"},
        {"SELECT shop.staff.salary FROM staff", "no such column"},
        {"SELECT (SELECT o.salary FROM staff o) FROM orders o", "no such column"},
        {"SELECT orders.salary FROM staff PARTITION (p) orders, shop.orders x", "no such column"},
        {"SELECT nth_value(id, 1) FROM FIRST OVER (), salary FROM staff", "no such column"},
        {"SELECT 1 FROM staff JOIN orders USING (salary)", "no such column"},
        {"SELECT staff.2019 FROM staff", "a dot"},
        {"SELECT DISTINCT * FROM ((SELECT 1) d, staff)", "hidden columns"},
        {"SELECT s.*, 1 FROM staff s", "hidden columns"},
        {"SELECT b FROM (TABLE staff) AS t (a, b)", "hidden columns"},
        {"SELECT 1 FROM staff NATURAL JOIN orders", "NATURAL"},
    };
    json_auto_t *hidden = json_pack("{sb s{sb}}", "vault", true, "staff", "salary", true);
    check(cases, COUNT_OF(cases), (mysql_leave){0}, hidden);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(queries_that_only_read_pass),
        cmocka_unit_test(all_else_is_refused),
        cmocka_unit_test(the_text_is_split_as_the_server_splits_it),
        cmocka_unit_test(leave_is_given_for_functions_and_values),
        cmocka_unit_test(nothing_hidden_can_be_named),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
