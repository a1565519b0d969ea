#include "eval/metrics/checks.h"
#include "common/text.h"
#include "eval/data/names.h"
#include <string.h>

typedef enum { NAME_UNKNOWN, NAME_UNREAD, NAME_READ } name_use;
typedef enum { CHECK_TABLES, CHECK_COLUMNS } check_subject;

typedef struct {
    const read_list *reads;
    const source_catalog *catalog;
    text_list failures;
} checking;

static name_use table_use(const checking *self, const char *wanted)
{
    const catalog_table *described = table_named(self->catalog, wanted);
    if (!described)
        return NAME_UNKNOWN;
    return reads_have(self->reads, described, NULL) ? NAME_READ : NAME_UNREAD;
}

static name_use column_use(const checking *self, const char *wanted)
{
    name_use use = NAME_UNKNOWN;
    for (size_t index = 0; index < self->catalog->tables.count; index++) {
        const catalog_table *described = &self->catalog->tables.items[index];
        size_t size = strlen(described->name);
        bool qualified = strncasecmp(wanted, described->name, size) == 0 && wanted[size] == '.';
        const catalog_column *column =
            column_named(described, qualified ? wanted + size + 1 : wanted);
        if (column && reads_have(self->reads, described, column))
            return NAME_READ;
        use = column ? NAME_UNREAD : use;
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
        name_use use = subject == CHECK_TABLES ? table_use(self, name) : column_use(self, name);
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
                      "there is no SQL query that parses, so nothing can be checked");
        return self.failures;
    }
    check_names(&self, CHECK_TABLES, &checks->required_tables, NAME_READ);
    check_names(&self, CHECK_TABLES, &checks->forbidden_tables, NAME_UNREAD);
    check_names(&self, CHECK_COLUMNS, &checks->required_columns, NAME_READ);
    check_names(&self, CHECK_COLUMNS, &checks->forbidden_columns, NAME_UNREAD);
    return self.failures;
}
