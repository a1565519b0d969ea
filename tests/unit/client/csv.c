#include "client/csv.h"
#include <setjmp.h>
#include <string.h>

#include <cmocka.h>

static const char *const columns[] = {"term", "meaning", NULL};

static void assert_reads_as(const char *text, const char *expected)
{
    failure why;
    json_auto_t *records = csv_parse(text, strlen(text), columns, &why);
    assert_non_null(records);
    json_auto_t *wanted = json_loads(expected, 0, NULL);
    assert_true(json_equal(records, wanted));
}

static void assert_refused(const char *text, const char *cause)
{
    failure why;
    assert_null(csv_parse(text, strlen(text), columns, &why));
    assert_non_null(strstr(why.message, cause));
}

static void every_way_of_saving_gives_the_same_records(void **state)
{
    (void)state;
    static const char *const files[] = {
        "term,meaning\nnet,\"a, b\"\n",
        "Term;Meaning\r\n\r\nnet;a, b\r\n;\r\n",
        "term\tmeaning\rnet\ta, b",
        "Our words,,\n,,\n\"term\",\"meaning\",\n net , \"a, b\" ,\n",
    };
    for (size_t index = 0; index < sizeof files / sizeof *files; index++)
        assert_reads_as(files[index], "[{\"term\":\"net\",\"meaning\":\"a, b\"}]");
}

static void quotes_keep_quotes_and_line_ends(void **state)
{
    (void)state;
    assert_reads_as("term,meaning\n5\" disk,\"say \"\"hi\"\"\r\ntwice\"\n",
                    "[{\"term\":\"5\\\" disk\",\"meaning\":\"say \\\"hi\\\"\\ntwice\"}]");
}

static void a_damaged_file_is_refused_by_line(void **state)
{
    (void)state;
    assert_refused("term,meaning\n\"a\nb\",c\nd,\"e\n", "line 4: a quote is opened");
    assert_refused("term,meaning\n\"a\"b,c\n", "line 2: text follows");
    assert_refused("term,meaning\na,b,c\n", "line 2 has more cells");
    assert_refused("a,b\n", "\"term\"");
    assert_refused("", "no header");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_way_of_saving_gives_the_same_records),
        cmocka_unit_test(quotes_keep_quotes_and_line_ends),
        cmocka_unit_test(a_damaged_file_is_refused_by_line),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
