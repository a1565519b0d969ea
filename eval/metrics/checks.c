#include "eval/metrics/checks.h"
#include "common/memory.h"
#include "common/text.h"
#include "sql/names.h"
#include <string.h>

typedef enum { NAME_UNKNOWN, NAME_UNREAD, NAME_READ } name_use;
typedef enum { CHECK_TABLES, CHECK_COLUMNS } check_subject;

typedef struct {
    const read_list *reads;
    const source_catalog *catalog;
    text_list failures;
} checking;

/* What follows the table's name at the start of `wanted`, or NULL. The name may be the catalog's,
 * or the bare one by which the search path finds the table. */
static const char *after_table(const catalog_table *described, const char *wanted)
{
    const char *names[] = {described->name, catalog_bare_name(described)};
    for (size_t index = 0; index < COUNT_OF(names) && names[index]; index++) {
        size_t size = strlen(names[index]);
        if (strncasecmp(wanted, names[index], size) == 0 && (!wanted[size] || wanted[size] == '.'))
            return wanted + size;
    }
    return NULL;
}

static name_use use_of(const checking *self, check_subject subject, const char *wanted)
{
    name_use use = NAME_UNKNOWN;
    for (size_t index = 0; index < self->catalog->tables.count; index++) {
        const catalog_table *described = &self->catalog->tables.items[index];
        const char *rest = after_table(described, wanted);
        const catalog_column *column = NULL;
        if (subject == CHECK_COLUMNS)
            column = sql_column_named(described, rest && *rest ? rest + 1 : wanted);
        if (subject == CHECK_COLUMNS ? !column : !text_equal(rest, ""))
            continue;
        if (reads_have(self->reads, described, column))
            return NAME_READ;
        use = NAME_UNREAD;
    }
    return use;
}

/* A name that the database lacks fails too: a misspelt forbidden name would pass for ever. */
static void check_names(checking *self, check_subject subject, const text_list *names,
                        name_use wanted)
{
    static const char *const complaints[] = {
        [NAME_UNKNOWN] = "the database has no",
        [NAME_UNREAD] = "it does not read the",
        [NAME_READ] = "it reads the forbidden",
    };
    const char *noun = subject == CHECK_TABLES ? "table" : "column";
    for (size_t index = 0; index < names->count; index++) {
        const char *name = names->items[index];
        name_use use = use_of(self, subject, name);
        if (use != wanted)
            *LIST_ADD(&self->failures) = text_format("%s %s %s", complaints[use], noun, name);
    }
}

text_list checks_failures(const row_checks *checks, const read_list *reads,
                          const source_catalog *catalog)
{
    checking self = {.reads = reads, .catalog = catalog};
    if (!reads) {
        text_list_add(&self.failures,
                      "there is no SQL query whose names all resolve, so nothing can be checked");
        return self.failures;
    }
    check_names(&self, CHECK_TABLES, &checks->required_tables, NAME_READ);
    check_names(&self, CHECK_TABLES, &checks->forbidden_tables, NAME_UNREAD);
    check_names(&self, CHECK_COLUMNS, &checks->required_columns, NAME_READ);
    check_names(&self, CHECK_COLUMNS, &checks->forbidden_columns, NAME_UNREAD);
    return self.failures;
}
