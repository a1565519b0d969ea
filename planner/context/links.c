#include "planner/context/links.h"
#include "common/json.h"
#include "common/memory.h"
#include "common/text.h"
#include "planner/context/words.h"
#include <ctype.h>

enum {
    NAME_MIN_BYTES = 3,
    NAME_PART_MIN_BYTES = 4,
    NAMESAKES_MAX = 4, /* past this many tables, a name does not say which one it means */
    SHARERS_MAX = 8,
};

static const float BY_KEY = 1;
static const float BY_NAME = 0.9F;
static const float BY_PART_OF_NAME = 0.6F;

static const char *const key_endings[] = {"uuid", "guid", "id",  "key", "code", "number", "num",
                                          "nbr",  "no",   "ref", "sk",  "fk",   "cd"};

static void add_one_way(schema_table *self, table_link added)
{
    for (size_t i = 0; i < self->links.count; i++) {
        table_link *known = &self->links.items[i];
        if (known->table != added.table)
            continue;
        known->strength = added.strength > known->strength ? added.strength : known->strength;
        known->is_parent |= added.is_parent;
        return;
    }
    *LIST_ADD(&self->links) = added;
}

static void add_link(schema *database, size_t child, size_t parent, float strength)
{
    if (child == parent)
        return;
    add_one_way(&database->tables[child], (table_link){parent, strength, true});
    add_one_way(&database->tables[parent], (table_link){child, strength, false});
}

static void link_by_name(schema *database, size_t child, const char *name)
{
    const schema_table *parent = schema_find_table(database, name);
    if (parent)
        add_link(database, child, (size_t)(parent - database->tables), BY_KEY);
}

/* The name's letters with nothing between them, less any number at its end. */
static char *run_together(const char *name)
{
    AUTO_FREE char *words = words_fold(name);
    buffer out = {0};
    for (const char *at = words; *at; at++)
        if (*at != ' ')
            buffer_append_char(&out, *at);
    while (out.size > 0 && isdigit((unsigned char)out.data[out.size - 1]))
        buffer_truncate(&out, out.size - 1);
    return buffer_take(&out);
}

static bool cut_ending(char *name, const char *ending)
{
    size_t size = strlen(name);
    size_t cut = strlen(ending);
    if (size < cut || !text_equal(name + size - cut, ending))
        return false;
    name[size - cut] = '\0';
    return true;
}

/* To what a singular and its plural share: countr for country and countries. */
static void cut_number(char *name)
{
    while (strlen(name) > NAME_MIN_BYTES && strchr("seiy", name[strlen(name) - 1]))
        name[strlen(name) - 1] = '\0';
}

static bool cut_key_ending(char *name)
{
    for (size_t i = 0; i < COUNT_OF(key_endings); i++)
        if (cut_ending(name, key_endings[i]))
            return true;
    return false;
}

/* Each is an object of lists of tables. */
typedef struct {
    json_t *by_name;
    json_t *by_part; /* by each start and each end of the name: customer for dimcustomer */
    json_t *by_key;  /* by the names of their key-like columns */
} directory;

static void file_under(json_t *lists, const char *name, size_t size, size_t table)
{
    json_t *list = json_object_getn(lists, name, size);
    if (!list)
        json_object_setn_new_nocheck(lists, name, size, list = json_array());
    const json_t *last = json_array_get(list, json_array_size(list) - 1);
    if (json_array_size(list) <= SHARERS_MAX &&
        (!last || json_integer_value(last) != (json_int_t)table))
        json_array_append_new(list, json_integer((json_int_t)table));
}

static void file_table(const directory *self, const schema_table *table, size_t place)
{
    AUTO_FREE char *name = run_together(table->subject);
    cut_number(name);
    size_t size = strlen(name);
    file_under(self->by_name, name, size, place);
    for (size_t part = NAME_PART_MIN_BYTES; part < size; part++) {
        file_under(self->by_part, name, part, place);
        file_under(self->by_part, name + size - part, part, place);
    }
    for (size_t i = 0; i < table->entry->columns.count; i++) {
        AUTO_FREE char *column = run_together(table->entry->columns.items[i].name);
        AUTO_FREE char *subject = text_copy(column);
        /* Every table has an id or a code of its own. */
        if (cut_key_ending(subject) &&
            (subject[0] || strlen(column) > strlen("code") || text_equal(column, "uuid")))
            file_under(self->by_key, column, strlen(column), place);
    }
}

/* Whether the list says which tables are meant. */
static bool link_to_all(schema *database, size_t child, const json_t *tables, size_t most,
                        float strength)
{
    size_t count = json_array_size(tables);
    for (size_t i = 0; count <= most && i < count; i++)
        add_link(database, child, (size_t)json_integer_value(json_array_get(tables, i)), strength);
    return count > 0 && count <= most;
}

/* customer_id, billing_customer_id and customer all point to customers, and customer_key to
 * dimcustomer. Failing that, a column such as sku_code ties the few tables that have it. */
static void guess_from_column(schema *database, const directory *known, size_t child,
                              const char *column)
{
    AUTO_FREE char *whole = run_together(column);
    AUTO_FREE char *subject = text_copy(whole);
    bool is_key = cut_key_ending(subject);
    cut_number(subject);
    for (const char *end = subject; strlen(end) >= NAME_MIN_BYTES; end++) {
        bool is_sure = is_key || end == subject;
        if ((is_sure || strlen(end) >= NAME_PART_MIN_BYTES) &&
            link_to_all(database, child, json_object_get(known->by_name, end), NAMESAKES_MAX,
                        is_key ? BY_NAME : BY_PART_OF_NAME))
            return;
    }
    if (!is_key)
        return;
    link_to_all(database, child, json_object_get(known->by_part, subject), NAMESAKES_MAX,
                BY_PART_OF_NAME);
    link_to_all(database, child, json_object_get(known->by_key, whole), SHARERS_MAX,
                BY_PART_OF_NAME);
}

/* order_items and ordersarchive go with orders, whatever their columns are called. */
static void guess_from_name(schema *database, const directory *known, size_t child)
{
    AUTO_FREE char *name = run_together(database->tables[child].subject);
    cut_number(name);
    size_t size = strlen(name);
    for (size_t part = NAME_MIN_BYTES; part + NAME_MIN_BYTES <= size; part++) {
        link_to_all(database, child, json_object_getn(known->by_name, name, part), NAMESAKES_MAX,
                    BY_PART_OF_NAME);
        link_to_all(database, child, json_object_get(known->by_name, name + size - part),
                    NAMESAKES_MAX, BY_PART_OF_NAME);
    }
}

static bool declares_keys(const catalog_table *entry)
{
    for (size_t i = 0; i < entry->foreign_keys.count; i++)
        if (!entry->foreign_keys.items[i].is_inferred)
            return true;
    return false;
}

void links_find(schema *database)
{
    json_auto_t *by_name = json_object();
    json_auto_t *by_part = json_object();
    json_auto_t *by_key = json_object();
    directory known = {by_name, by_part, by_key};
    for (size_t i = 0; i < database->table_count; i++) {
        const catalog_table *entry = database->tables[i].entry;
        for (size_t k = 0; k < entry->foreign_keys.count; k++)
            link_by_name(database, i, entry->foreign_keys.items[k].table);
        for (size_t k = 0; k < entry->reads.count; k++)
            link_by_name(database, i, entry->reads.items[k].table);
        file_table(&known, &database->tables[i], i);
        fiber_breathe();
    }
    for (size_t i = 0; i < database->table_count; i++) {
        const catalog_table *entry = database->tables[i].entry;
        if (declares_keys(entry) || entry->reads.count > 0)
            continue;
        for (size_t k = 0; k < entry->columns.count; k++)
            guess_from_column(database, &known, i, entry->columns.items[k].name);
        guess_from_name(database, &known, i);
        fiber_breathe();
    }
}
