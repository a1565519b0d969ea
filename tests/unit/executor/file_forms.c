/* Text files as people save them, through the real parsers and DuckDB. */
#include "common/clock.h"
#include "common/file.h"
#include "common/json.h"
#include "common/settings.h"
#include "common/text.h"
#include "executor/files/parsing.h"
#include <setjmp.h>
#include <stdarg.h>
#include <string.h>
#include <unistd.h>

#include <cmocka.h>

static duck_engine *engine;
static char folder[] = "/tmp/askq-file-forms-XXXXXX";
static source_call call = {.deadline_ms = INT64_MAX / 2, .cancel_fd = -1};
static const file_options unsaid = {.header_row = HEADER_ROW_UNSAID};

typedef struct {
    const char *text;
    const char *table; /* "name TYPE, ...: rows", or NULL for a refusal */
    const char *said;  /* some of a remark, or NULL when there must be none but of tidying */
} form;

static char *describe(const char *path)
{
    failure why;
    json_auto_t *columns = engine_rows(engine, &call, &why, "DESCRIBE FROM '%s'", path);
    json_auto_t *rows = engine_rows(engine, &call, &why, "FROM '%s'", path);
    assert_non_null(rows);
    buffer out = {0};
    for (size_t i = 0; i < json_array_size(columns); i++)
        buffer_printf(&out, "%s%s %s", i > 0 ? ", " : "", row_text(json_array_get(columns, i), 0),
                      row_text(json_array_get(columns, i), 1));
    buffer_append_text(&out, ": ");
    AUTO_FREE char *dumped = json_dumps(rows, JSON_COMPACT);
    buffer_append_text(&out, dumped);
    for (char *at = out.data; (at = strchr(at, '"'));)
        *at = '\'';
    return buffer_take(&out);
}

static bool reads_rightly(bool (*parse)(const parse_job *, failure *), const form *expected,
                          file_options options)
{
    AUTO_FREE char *input = text_format("%s/input", folder);
    AUTO_FREE char *output = text_format("%s/output.parquet", folder);
    FILE *file = fopen(input, "we");
    fputs(expected->text, file);
    fclose(file);
    __attribute__((cleanup(remarks_release))) remark_list remarks = {0};
    parse_job job = {engine,
                     &call,
                     &options,
                     .input = input,
                     .scratch = folder,
                     .output = output,
                     .remarks = &remarks};
    job.decoder = options.encoding ? iconv_open("UTF-8", options.encoding) : NULL;
    failure why;
    if (!parse(&job, &why))
        fail_msg("%s failed: %s", expected->text, why.message);
    if (job.decoder)
        iconv_close(job.decoder);
    AUTO_BUFFER buffer said = {0};
    bool is_refused = false;
    for (const file_remark *each = remarks.items; each != remarks.items + remarks.count; each++) {
        is_refused |= each->level == REMARK_REFUSED;
        if (expected->said || each->level != REMARK_TIDIED)
            buffer_printf(&said, "%s; ", each->message);
    }
    AUTO_FREE char *found = is_refused ? text_copy("refused") : describe(output);
    unlink(input);
    unlink(output);
    bool is_right = text_equal(found, expected->table ? expected->table : "refused") &&
                    (expected->said ? !!strstr(buffer_text(&said), expected->said) : !said.size);
    if (!is_right)
        print_error("%s\ngave %s\nand said: %s\n", expected->text, found, buffer_text(&said));
    return is_right;
}

static void expect_each(const form *forms, file_options options)
{
    bool are_right = true;
    for (; forms->text; forms++)
        are_right &= reads_rightly(parse_delimited, forms, options);
    assert_true(are_right);
}

#define EXPECT(...) expect_each((const form[]){__VA_ARGS__, {0}}, unsaid)
#define EXPECT_WITH(option, ...)                                                                   \
    do {                                                                                           \
        file_options options = unsaid;                                                             \
        options.option;                                                                            \
        expect_each((const form[]){__VA_ARGS__, {0}}, options);                                    \
    } while (0)

#define HEAD "code,day,amount\n"
#define ROWS "007,2025-01-31,1234.50\n012,2025-02-03,-2.25\n"
#define CLEAN                                                                                      \
    "code VARCHAR, day DATE, amount DECIMAL(18,2): "                                               \
    "[['007','2025-01-31','1234.50'],['012','2025-02-03','-2.25']]"

static void lines_and_delimiters_make_no_difference(void **state)
{
    (void)state;
    EXPECT(
        {HEAD ROWS, CLEAN, NULL}, {"\ufeff" HEAD ROWS "\n\n,,\n  \n", CLEAN, NULL},
        {"code,day,amount\r\n007,2025-01-31,1234.50\n\n012,2025-02-03,-2.25\r", CLEAN, NULL},
        {"code , day, amount,\n007 , 2025-01-31, \"1234.50\",\n012,2025-02-03,-2.25,", CLEAN, NULL},
        {"code\tday\tamount\n007\t2025-01-31\t1234.50\n012\t2025-02-03\t-2.25\n", CLEAN, NULL},
        {HEAD "=\"007\",2025-01-31,1234.50\n\"=\"\"012\"\"\",2025-02-03,-2.25\n", CLEAN, NULL},
        {"sep=;\ncode;day;amount\n007;31.01.2025;1.234,50\n012;03.02.2025;-2,25\n", CLEAN, NULL},
        {"a,b\n1,\"x\r\n\r\n\r\ny\"\n2,5\" \n",
         "a BIGINT, b VARCHAR: [[1,'x\\n\\n\\ny'],[2,'5\\'']]", NULL},
        {"name\nBo\n\nAl;x\nCy\n", "name VARCHAR: [['Bo'],['Al;x'],['Cy']]", NULL},
        {"a,b\n", "a VARCHAR, b VARCHAR: []", NULL});
}

static void what_surrounds_the_table_is_left_out_and_told(void **state)
{
    (void)state;
    EXPECT({"Sales, by day\n\n" HEAD ROWS, CLEAN, "above the header is left out"},
           {"Made by,Shop\nOn,2025-03-01\n\n" HEAD ROWS, CLEAN, "(row 1 and 1 more)"},
           {"Sale,,Money\n" HEAD ROWS, CLEAN, "above the header"},
           {HEAD "-,,EUR\n" ROWS, CLEAN, "units is left out (row 2)"},
           {HEAD "007,2025-01-31,1234.50\n\ufeff" HEAD "012,2025-02-03,-2.25\n", CLEAN,
            "repeated header is left out (row 3)"},
           {HEAD ROWS "\nTotal,,1232.25\nSource: the shop\n", CLEAN,
            "total of the rows above it is left out (row 5)"},
           {"Made,2025-03-01\n\nname,n\nx,1\n", "name VARCHAR, n BIGINT: [['x',1]]",
            "above the header"},
           {"k,n\na,1\nb,2\nSubtotal,3\nc,4\nSubtotal,4\nGrand total,7\n",
            "k VARCHAR, n BIGINT: [['a',1],['b',2],['c',4]]", "(row 4 and 2 more)"},
           {"k,n\na,1\nb,2\nc,4\n,7\n", "k VARCHAR, n BIGINT: [['a',1],['b',2],['c',4]]", "total"});
}

static void data_that_resembles_those_is_kept(void **state)
{
    (void)state;
    EXPECT({"firm,n\nShell,5\nTotal,5\n", "firm VARCHAR, n BIGINT: [['Shell',5],['Total',5]]",
            "labelled as a total is kept"},
           {"k,n\na,1\nb,\n", "k VARCHAR, n BIGINT: [['a',1],['b',null]]", NULL},
           {"k,n\na,\n\nb,x\nc,2\nd,y\n",
            "k VARCHAR, n VARCHAR: [['a',null],['b','x'],['c','2'],['d','y']]", NULL},
           {",n\n0,5\n1,6\n", "column1 BIGINT, n BIGINT: [[0,5],[1,6]]", NULL},
           {"k,2024,2025\na,5,6\n", "k VARCHAR, 2024 BIGINT, 2025 BIGINT: [['a',5,6]]", NULL},
           {"a,b,c,d\nx,,,\ny,,,\nz,p,q,r\n",
            "a VARCHAR, b VARCHAR, c VARCHAR, d VARCHAR: "
            "[['x',null,null,null],['y',null,null,null],['z','p','q','r']]",
            NULL},
           {"n,N,n\n1,2,3\n", "n BIGINT, N_2 BIGINT, n_3 BIGINT: [[1,2,3]]", "n"},
           {"a,b,c\n1,2,3\n4,5", "a BIGINT, b BIGINT, c BIGINT: [[1,2,3],[4,5,null]]",
            "fewer cells than the header, and the rest are read as NULL (row 3)"});
}

static void notes_under_a_column_of_names_are_left_out_or_doubted(void **state)
{
    (void)state;
    EXPECT({"k,n\na,1\n\nSource: the shop,\nDraft,\n", "k VARCHAR, n BIGINT: [['a',1]]",
            "note below the table is left out (row 4 and 1 more)"},
           {"k,n\na,1\n* rounded,\n", "k VARCHAR, n BIGINT: [['a',1],['* rounded',null]]",
            "may be a note (row 3)"},
           {"k,n\na,1\n\nb,\n", "k VARCHAR, n BIGINT: [['a',1],['b',null]]", "may be a note"},
           {",k,n\n,a,1\n\n,Source: the shop,\n", "k VARCHAR, n BIGINT: [['a',1]]", "is left out"},
           {"k,n\n5,1\n\nDraft\n", "k BIGINT, n BIGINT: [[5,1]]", NULL});
}

static void a_summary_that_is_kept_is_doubted(void **state)
{
    (void)state;
    EXPECT({"y,k,n\n1,a,5\n1,Total,5\n2,a,6\n",
            "y BIGINT, k VARCHAR, n BIGINT: [[1,'a',5],[1,'Total',5],[2,'a',6]]",
            "may count other rows again (row 3)"},
           {"k,n\na,1\nb,2\nTotal sales,4\nAverage:,2\n",
            "k VARCHAR, n BIGINT: [['a',1],['b',2],['Total sales',4],['Average:',2]]",
            "may sum up those above it (row 4 and 1 more)"},
           {"k,n\na,9\n,-9\n,5\n,5\n,7\n",
            "k VARCHAR, n BIGINT: [['a',9],[null,-9],[null,5],[null,5],[null,7]]", NULL},
           {"k,n\nTotal Recall,1\nUp,2\n", "k VARCHAR, n BIGINT: [['Total Recall',1],['Up',2]]",
            NULL});
}

static void a_first_row_of_data_is_no_header_or_units(void **state)
{
    (void)state;
    EXPECT({",a,b\nx,n/a,n/a\ny,1,2\n",
            "column1 VARCHAR, a BIGINT, b BIGINT: [['x',null,null],['y',1,2]]", NULL},
           {"n\nlost\n5\n6\n", "n VARCHAR: [['lost'],['5'],['6']]", "is a number (row 2)"},
           {"k,n\nA1,\n5,1\n6,2\n", "k VARCHAR, n BIGINT: [['A1',null],['5',1],['6',2]]",
            "is a number (row 2)"},
           {"k,n\n(none),\na,1\n", "k VARCHAR, n BIGINT: [['(none)',null],['a',1]]", NULL});
}

static void a_broken_file_is_refused_with_its_row(void **state)
{
    (void)state;
    EXPECT({"", NULL, "empty"}, {"\n,,\n", NULL, "empty"},
           {"a,b\n1,x\n\n2,y,z\n3,w\n", NULL, "row 4 has more cells"},
           {"a,b\n1,x\n2,\"y\n3,z\n", NULL, "never closed"},
           {"a,b\n1,x\n2,\"y\" z\n", NULL, "row 3 has a quote out of place"},
           {"a,b\n1,x\n2,caf\xe9\n", NULL, "line 3 is not UTF-8"},
           {"name\nBo\nLee, Al\nCy\n", NULL, "row 3 has more cells"},
           {"k,n\na,1\nb,x,y\nc,2\n", NULL, "row 3 has more cells"},
           {"n\n1,5\n2,25\n", NULL, "--delimiter ';'"},
           {"k\tn\n\"a\t1\nb\"\t2\n", "k VARCHAR, n BIGINT: [['a\\t1\\nb',2]]", "hold whole rows"},
           {"Bo,5\nAl,6\n", NULL, "--header-row 0"});
    EXPECT_WITH(header_row = 0,
                {"Bo,5\nAl,6\n", "column1 VARCHAR, column2 BIGINT: [['Bo',5],['Al',6]]", NULL});
    EXPECT_WITH(header_row = 2, {"x,y\nk,1\na,6\n", "k VARCHAR, 1 BIGINT: [['a',6]]", NULL});
    EXPECT_WITH(delimiter = ":", {"k:n\na,b:6\n", "k VARCHAR, n BIGINT: [['a,b',6]]", NULL});
    EXPECT_WITH(encoding = "windows-1252", {"k\ncaf\xe9 \x80\n", "k VARCHAR: [['café €']]", NULL},
                {"k\ncafe\u0301\n", "k VARCHAR: [['café']]", NULL});
}

static void numbers_are_read_as_they_were_meant(void **state)
{
    (void)state;
    EXPECT({"n\n\"1,234.5\"\n(2)\n3-\n\u22124\n.5\n\"12,34,567\"\n1'000\n",
            "n DECIMAL(18,1): [['1234.5'],['-2.0'],['-3.0'],['-4.0'],['0.5'],['1234567.0'],"
            "['1000.0']]",
            NULL},
           {"k;n\na;1\u00a0234,5 €\nb;2\n",
            "k VARCHAR, n DECIMAL(18,1): [['a','1234.5'],['b','2.0']]", "in €"},
           {"n\n1.5e3\n-inf\n", "n DOUBLE: [[1500.0],['-Infinity']]", NULL},
           {"k,n\nNA,1\nFR,n/a\n", "k VARCHAR, n BIGINT: [['NA',1],['FR',null]]",
            "read as NULL (row 3)"},
           {"a,b,c,d,e\n+442079460000,12345678901234567890,12E3,10.100.100.200,9007199254740993\n",
            "a VARCHAR, b VARCHAR, c VARCHAR, d VARCHAR, e BIGINT: "
            "[['+442079460000','12345678901234567890','12E3','10.100.100.200','9007199254740993']]",
            "text"},
           {"n\n1\n2\nabout 3\n", "n VARCHAR: [['1'],['2'],['about 3']]", "is a number (row 4)"},
           {"n\n$1\n€2\n", "n VARCHAR: [['$1'],['€2']]", "same unit"},
           {"n\n12%\n0.5\n", "n VARCHAR: [['12%'],['0.5']]", "same unit"},
           {"k;n\na;1.5\nb;2,5\n", "k VARCHAR, n VARCHAR: [['a','1.5'],['b','2,5']]", "same way"},
           {"n\n01.10\n10.20\n", "n VARCHAR: [['01.10'],['10.20']]", "as codes do"},
           {"n\n+12000000\n-3\n", "n VARCHAR: [['+12000000'],['-3']]", "as codes do"},
           {"n\nCHF 1'200\n-CHF 3\n", "n BIGINT: [[1200],[-3]]", "in CHF"},
           {"n\n9 °C\n12°C\n", "n BIGINT: [[9],[12]]", "in °C"},
           {"n\nINV 12\nEUR12\n", "n VARCHAR: [['INV 12'],['EUR12']]", NULL},
           {"b\nTRUE\nfalse\n", "b BOOLEAN: [[true],[false]]", NULL});
}

static void a_mark_that_could_be_either_needs_evidence(void **state)
{
    (void)state;
    EXPECT({"m,n\n\"2,5\",1.234\n", "m DECIMAL(18,1), n BIGINT: [['2.5',1234]]", NULL},
           {"k;n\na;1.234\n", NULL, "--decimal point or --decimal comma"},
           {"m;n\n2,5;1.234\n", "m DECIMAL(18,1), n BIGINT: [['2.5',1234]]", NULL},
           {"m;n\n2.5;1.234\n", "m DECIMAL(18,1), n DECIMAL(18,3): [['2.5','1.234']]", NULL},
           {"k,n\na,1.234\n", "k VARCHAR, n DECIMAL(18,3): [['a','1.234']]", NULL},
           {"k,n\na,\"1,234\"\n", "k VARCHAR, n BIGINT: [['a',1234]]", "give --decimal comma"});
    EXPECT_WITH(decimal = DECIMAL_COMMA,
                {"k;n\na;1.234\n", "k VARCHAR, n BIGINT: [['a',1234]]", NULL},
                {"m,n\n2.5,1.234\n", "m DECIMAL(18,1), n DECIMAL(18,3): [['2.5','1.234']]", NULL},
                {"k,n\na,\"1,234\"\n", "k VARCHAR, n DECIMAL(18,3): [['a','1.234']]", NULL});
}

static void dates_are_read_in_the_order_that_the_file_shows(void **state)
{
    (void)state;
    EXPECT(
        {"d\n01/02/2025\n03/04/2025\n", NULL, "--date-order dmy"},
        {"d\n31/01/24\n", NULL, "dmy, mdy or ymd"},
        {"d\n01/02/2025\n13/02/2025\n", "d DATE: [['2025-02-01'],['2025-02-13']]", NULL},
        {"d,e\n1/2/2025,2/13/2025\n", "d DATE, e DATE: [['2025-01-02','2025-02-13']]", NULL},
        {"d\n01.02.2025\n", "d DATE: [['2025-02-01']]", NULL},
        {"d\n2 Jan 2024\n\"Mon, March 4th, 2024\"\n2024/02/29\n05-SEP-99\n",
         "d DATE: [['2024-01-02'],['2024-03-04'],['2024-02-29'],['1999-09-05']]", "1950 to 2049"},
        {"d\n1/31/2025 12:05 AM\n2025-02-01T13:00:01.25\n2025-02-02\n",
         "d TIMESTAMP: "
         "[['2025-01-31T00:05:00'],['2025-02-01T13:00:01.25'],['2025-02-02T00:00:00']]",
         NULL},
        {"d\n2025-01-01 10:00:00+05:30\n2025-01-01T10:00Z\n",
         "d TIMESTAMP WITH TIME ZONE: [['2025-01-01T04:30:00Z'],['2025-01-01T10:00:00Z']]", NULL},
        {"d\n13/01/2025\n01/13/2025\n", "d VARCHAR: [['13/01/2025'],['01/13/2025']]", "day first"},
        {"d\n2025-01-01\n2025-02-29\n", "d VARCHAR: [['2025-01-01'],['2025-02-29']]", "(row 3)"},
        {"v\n1.2.10\n", "v VARCHAR: [['1.2.10']]", NULL},
        {"date\n45688\n", "date BIGINT: [[45688]]", "serial"});
    EXPECT_WITH(
        date_order = DATE_ORDER_MDY, {"d\n01/02/2025\n", "d DATE: [['2025-01-02']]", NULL},
        {"d,e\n1/2/2025,13/2/2025\n", "d DATE, e DATE: [['2025-02-01','2025-02-13']]", NULL});
}

static void json_gets_no_guessed_dates(void **state)
{
    (void)state;
    const form forms[] = {
        {"\ufeff{\"a\":\"01-02-2025\",\"b\":\"2025-01-02\",\"c\":\"2025-01-02T10:00:00+02:00\"}"
         "\r\n\n"
         "{\"d\":18446744073709551615}\n{\"d\":-1}\n",
         "a VARCHAR, b DATE, c TIMESTAMP WITH TIME ZONE, d DECIMAL(38,0): "
         "[['01-02-2025','2025-01-02','2025-01-02T08:00:00Z',null],"
         "[null,null,null,'18446744073709551615'],[null,null,null,'-1']]",
         "ISO 8601"},
        {"{\"a\":1}\n{\"a\":\n", NULL, "is not one JSON object"},
        {"{\"a\":\"9.50\"}\n", "a VARCHAR: [['9.50']]", "numbers are in quotes"},
        {"{\"a\":\"007\"}\n", "a VARCHAR: [['007']]", NULL},
        {"[1,2]\n", NULL, "JSON"},
        {"", NULL, "JSON"},
    };
    for (size_t i = 0; i < COUNT_OF(forms); i++)
        assert_true(reads_rightly(parse_json_lines, &forms[i], unsaid));
}

static int start(void **state)
{
    (void)state;
    failure why;
    engine = mkdtemp(folder) && setting_override("home", folder, &why) &&
                     settings_load(FOR_EXECUTOR, &why)
                 ? engine_open(&why)
                 : NULL;
    engine_bounds bounds = {"UTC", folder, .spill = folder};
    if (engine && engine_lock(engine, &call, &bounds, &why))
        return 0;
    fprintf(stderr, "%s\n", why.message);
    return 1;
}

static int stop(void **state)
{
    (void)state;
    engine_close(&engine);
    rmdir(folder);
    return 0;
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(lines_and_delimiters_make_no_difference),
        cmocka_unit_test(what_surrounds_the_table_is_left_out_and_told),
        cmocka_unit_test(data_that_resembles_those_is_kept),
        cmocka_unit_test(notes_under_a_column_of_names_are_left_out_or_doubted),
        cmocka_unit_test(a_summary_that_is_kept_is_doubted),
        cmocka_unit_test(a_first_row_of_data_is_no_header_or_units),
        cmocka_unit_test(a_broken_file_is_refused_with_its_row),
        cmocka_unit_test(numbers_are_read_as_they_were_meant),
        cmocka_unit_test(a_mark_that_could_be_either_needs_evidence),
        cmocka_unit_test(dates_are_read_in_the_order_that_the_file_shows),
        cmocka_unit_test(json_gets_no_guessed_dates),
    };
    return cmocka_run_group_tests(tests, start, stop);
}
