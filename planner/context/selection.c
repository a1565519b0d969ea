#include "planner/context/selection.h"
#include "common/memory.h"

enum { MISFITS_MAX = 8, NARROWED_COLUMNS_MAX = 12 };

/* False when there is no room for it. A likely table gives up columns rather than its place. */
static bool add_card(selection *self, const schema *database, size_t table, bool is_likely,
                     card_format format, size_t max_bytes)
{
    size_t start = self->cards.size;
    card_append_kept(&self->cards, database, &database->tables[table], &format);
    if (self->cards.size > max_bytes && is_likely) {
        buffer_truncate(&self->cards, start);
        format.columns_max = NARROWED_COLUMNS_MAX;
        card_append(&self->cards, database, &database->tables[table], &format);
    }
    if (self->cards.size > max_bytes && start > 0) {
        buffer_truncate(&self->cards, start);
        return false;
    }
    *LIST_ADD(&self->tables) = table;
    *LIST_ADD(&self->starts) = start;
    return true;
}

void selection_fill(selection *self, const schema *database, const ranking *ranked,
                    const card_format *format, selection_limits limits)
{
    bool takes_any = limits.rule == TAKES_ALL || ranked->matched == 0;
    size_t end = takes_any ? database->table_count : ranked->related;
    size_t misfits = 0;
    for (size_t i = 0; i < end && self->tables.count < limits.most && misfits < MISFITS_MAX; i++) {
        size_t table = ranked->tables[i];
        bool is_likely = ranked->is_likely[table];
        if (takes_any || is_likely || limits.rule == TAKES_RELATED)
            misfits += !add_card(self, database, table, is_likely, *format, limits.max_bytes);
    }
}

bool selection_shrink(selection *self, size_t max_bytes)
{
    size_t before = self->tables.count;
    while (self->cards.size > max_bytes && self->tables.count > 1) {
        self->tables.count--;
        buffer_truncate(&self->cards, self->starts.items[--self->starts.count]);
    }
    return self->tables.count < before;
}

void selection_append_others(buffer *out, table_list *outlined, const selection *self,
                             const schema *database, const ranking *ranked, size_t max_bytes)
{
    AUTO_FREE bool *is_shown = memory_new(database->table_count + 1, sizeof(bool));
    for (size_t i = 0; i < self->tables.count; i++)
        is_shown[self->tables.items[i]] = true;
    size_t needed = 0;
    for (size_t i = 0; i < database->table_count; i++)
        needed += is_shown[i] ? 0 : strlen(database->tables[i].entry->sql_name) + 1;

    size_t start = out->size;
    size_t left_out = 0;
    for (size_t i = 0; i < database->table_count; i++) {
        const schema_table *table = &database->tables[ranked->tables[i]];
        if (is_shown[ranked->tables[i]])
            continue;
        size_t name_size = strlen(table->entry->sql_name) + 1;
        needed -= name_size;
        AUTO_BUFFER buffer outline = {0};
        if (out->size - start + needed < max_bytes)
            card_append_outline(&outline, table);
        if (outline.size > 0 && out->size - start + outline.size + needed <= max_bytes) {
            buffer_append_text(out, outline.data);
            *LIST_ADD(outlined) = ranked->tables[i];
        } else if (out->size - start + name_size <= max_bytes) {
            buffer_printf(out, "%s\n", table->entry->sql_name);
        } else {
            left_out++;
        }
    }
    if (left_out > 0)
        buffer_printf(out, "and %zu more\n", left_out);
}

void selection_release(selection *self)
{
    free(self->tables.items);
    free(self->starts.items);
    buffer_release(&self->cards);
    *self = (selection){0};
}
