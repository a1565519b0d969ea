/* The CPU time of resolving, doubting and mending each gold query. resolve.py runs it. */
#include "sql/doubt/doubt.h"
#include "sql/mend/mend.h"
#include "tests/unit/sql/public_data.h"
#include <time.h>

enum { REPEATS = 5 };

typedef void stage(const char *text, const source_catalog *catalog, const table *rows);

static void resolve(const char *text, const source_catalog *catalog, const table *rows)
{
    (void)rows;
    AUTO_QUERY sql_query *query = sql_resolve(text, catalog);
    (void)query;
}

static void resolve_and_doubt(const char *text, const source_catalog *catalog, const table *rows)
{
    AUTO_QUERY sql_query *query = sql_resolve(text, catalog);
    doubt_list found = {0};
    if (query)
        sql_find_doubts(&(sql_answer){.query = query, .rows = rows, .by_model = true}, &found);
    doubt_list_release(&found);
}

static void mend(const char *text, const source_catalog *catalog, const table *rows)
{
    (void)rows;
    AUTO_MENDED sql_mended mended = {0};
    sql_mend(text, catalog, NULL, &mended);
}

static double cpu_us(void)
{
    struct timespec now;
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
    return (double)now.tv_sec * 1e6 + (double)now.tv_nsec / 1e3;
}

static double mean_us(stage *run, const char *text, const source_catalog *catalog,
                      const table *rows)
{
    double started = cpu_us();
    for (int i = 0; i < REPEATS; i++)
        run(text, catalog, rows);
    return (cpu_us() - started) / REPEATS;
}

static table *one_row(void)
{
    table_builder *builder = table_builder_new(1);
    table_builder_set_column(builder, 0, "n", COLUMN_INTEGER);
    table_builder_add(builder, (cell){.kind = CELL_INTEGER, .integer = 1});
    AUTO_BYTES bytes *encoded = table_builder_finish(&builder, false);
    failure why;
    return table_open(encoded, &why);
}

/* Usage: QUESTIONS SCHEMAS DIALECT. Prints the three times of each query on a line. */
int main(int count, char **arguments)
{
    if (count != 4)
        return 2;
    json_auto_t *questions = public_file(arguments[1]);
    json_auto_t *schemas = public_file(arguments[2]);
    AUTO_TABLE table *rows = one_row();
    for (size_t i = 0; i < json_array_size(questions); i++) {
        const json_t *question = json_array_get(questions, i);
        const char *text = public_query(question);
        source_catalog catalog =
            public_catalog(schemas, field_text(question, "db_id"), arguments[3]);
        printf("%.1f %.1f %.1f\n", mean_us(resolve, text, &catalog, rows),
               mean_us(resolve_and_doubt, text, &catalog, rows),
               mean_us(mend, text, &catalog, rows));
        catalog_release(&catalog);
    }
    return 0;
}
