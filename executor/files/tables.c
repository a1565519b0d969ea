#include "executor/files/tables.h"
#include "common/text.h"
#include <string.h>
#include <strings.h>

/* It matches only the patterns that would match every column. */
#define ANY_COLUMN "\x01"

file_table *tables_add(table_list *self, const source_file *file, const char *schema,
                       const char *name)
{
    file_table *added = LIST_ADD(self);
    *added = (file_table){.file = file, .schema = text_copy(schema), .own_name = text_copy(name)};
    return added;
}

void tables_release(table_list *self)
{
    for (file_table *each = self->items; each != self->items + self->count; each++) {
        free(each->schema);
        free(each->own_name);
        free(each->name);
        free(each->from);
        free(each->refusal);
        remarks_release(&each->remarks);
        for (size_t i = 0; i < each->columns.count; i++) {
            free(each->columns.items[i].name);
            free(each->columns.items[i].type);
        }
        free(each->columns.items);
    }
    free(self->items);
    *self = (table_list){0};
}

static bool shares_own_name(const table_list *self, const file_table *one)
{
    for (const file_table *other = self->items; other != self->items + self->count; other++)
        if (other != one && strcasecmp(other->schema, one->schema) == 0 &&
            strcasecmp(other->own_name, one->own_name) == 0)
            return true;
    return false;
}

static char *long_name_of(const file_table *one)
{
    const source_file *file = one->file;
    if (!text_equal(one->own_name, file->stem))
        return text_format("%s_%s", file->stem, one->own_name);
    const char *ending = file->name + strlen(file->stem);
    return text_format("%s_%s", file->stem, *ending ? ending + 1 : "");
}

/* When two tables want one name, neither gets it, so that a new file cannot change what an old
 * query reads. */
static char *name_for(const table_list *self, const file_table *one)
{
    return shares_own_name(self, one) ? long_name_of(one) : text_copy(one->own_name);
}

static const char *first_name_of(const file_table *self, const char *column)
{
    for (size_t i = 0; i < self->remarks.count; i++) {
        const file_remark *remark = &self->remarks.items[i];
        if (remark->level == REMARK_RENAMED && text_equal(remark->column, column))
            return remark->message;
    }
    return column;
}

static bool is_denied_as(const file_table *self, const char *name, access_rules *rules,
                         const char *column)
{
    return access_denies(rules, (column_path){self->schema, name, column}) ||
           access_denies(rules, (column_path){self->schema, name, first_name_of(self, column)});
}

/* What is denied stays denied when a clash of names renames it, and when that clash ends. */
static bool is_column_shown(const file_table *self, access_rules *rules, const char *column)
{
    AUTO_FREE char *long_name = long_name_of(self);
    bool is_denied = is_denied_as(self, self->own_name, rules, column) ||
                     is_denied_as(self, long_name, rules, column);
    return access_shows(rules, (column_path){self->schema, self->name, column}) && !is_denied;
}

static void drop_hidden_remarks(file_table *self, access_rules *rules)
{
    remark_list kept = {0};
    for (size_t i = 0; i < self->remarks.count; i++) {
        const file_remark *remark = &self->remarks.items[i];
        if (!remark->column || is_column_shown(self, rules, remark->column))
            remark_add(&kept, remark->level, remark->column, "%s", remark->message);
    }
    remarks_release(&self->remarks);
    self->remarks = kept;
}

static char *remark_text(const file_remark *remark)
{
    if (!remark->column)
        return text_copy(remark->message);
    if (remark->level == REMARK_RENAMED)
        return text_format("a second column \"%s\" is named \"%s\"", remark->message,
                           remark->column);
    return text_format("the column \"%s\" %s", remark->column, remark->message);
}

static void take_refusal(file_table *self)
{
    for (size_t i = 0; !self->refusal && i < self->remarks.count; i++)
        if (self->remarks.items[i].level == REMARK_REFUSED)
            self->refusal = remark_text(&self->remarks.items[i]);
}

/* One broken table leaves the others usable. */
static bool refuse_if_broken(file_table *self, source_call *call, failure *why)
{
    if (why->cause == CAUSE_TOO_LARGE || failure_is(why, KIND_OVERLOADED) ||
        !call_may_continue(call, why))
        return false;
    self->refusal = text_copy(why->message);
    return true;
}

static bool read_columns(file_table *self, duck_engine *engine, source_call *call,
                         access_rules *rules, failure *why)
{
    json_auto_t *described = engine_rows(engine, call, why, "DESCRIBE FROM %s", self->from);
    size_t index;
    json_t *row;
    json_array_foreach (described, index, row)
        if (is_column_shown(self, rules, row_text(row, 0)))
            *LIST_ADD(&self->columns) =
                (file_column){text_copy(row_text(row, 0)), text_copy(row_text(row, 1))};
    return described != NULL;
}

static bool make_view(const file_table *self, duck_engine *engine, source_call *call, failure *why)
{
    AUTO_FREE char *schema = duck_quote_name(self->schema);
    AUTO_FREE char *name = duck_quote_name(self->name);
    AUTO_BUFFER buffer columns = {0};
    for (size_t i = 0; i < self->columns.count; i++) {
        AUTO_FREE char *column = duck_quote_name(self->columns.items[i].name);
        buffer_printf(&columns, "%s%s", i > 0 ? ", " : "", column);
    }
    return (text_equal(self->schema, DEFAULT_SCHEMA) ||
            engine_run(engine, call, why, "CREATE SCHEMA IF NOT EXISTS memory.%s", schema)) &&
           engine_run(engine, call, why, "CREATE OR REPLACE VIEW memory.%s.%s AS SELECT %s FROM %s",
                      schema, name, columns.data, self->from);
}

static bool publish(file_table *self, duck_engine *engine, source_call *call, access_rules *rules,
                    failure *why)
{
    if (self->from && !self->refusal && !read_columns(self, engine, call, rules, why) &&
        !refuse_if_broken(self, call, why))
        return false;
    drop_hidden_remarks(self, rules);
    take_refusal(self);
    self->is_shown =
        self->columns.count > 0 || (self->refusal && is_column_shown(self, rules, ANY_COLUMN));
    return !self->is_shown || self->refusal || make_view(self, engine, call, why) ||
           refuse_if_broken(self, call, why);
}

static void refuse_namesakes(table_list *self, file_table *one)
{
    for (file_table *other = self->items; other != self->items + self->count; other++)
        if (other != one && !one->refusal && strcasecmp(other->schema, one->schema) == 0 &&
            strcasecmp(other->name, one->name) == 0)
            one->refusal = text_copy("another table has its name: rename one of their files");
}

bool tables_publish(table_list *self, duck_engine *engine, source_call *call, access_rules *rules,
                    failure *why)
{
    for (size_t i = 0; i < self->count; i++)
        self->items[i].name = name_for(self, &self->items[i]);
    for (size_t i = 0; i < self->count; i++) {
        refuse_namesakes(self, &self->items[i]);
        if (!publish(&self->items[i], engine, call, rules, why))
            return false;
    }
    return true;
}

const file_table *tables_find(const table_list *self, const char *schema, const char *name)
{
    for (size_t i = 0; i < self->count; i++) {
        const file_table *each = &self->items[i];
        if (each->is_shown && strcasecmp(each->name, name) == 0 &&
            strcasecmp(each->schema, schema ? schema : DEFAULT_SCHEMA) == 0)
            return each;
    }
    return NULL;
}

char *file_table_full_name(const file_table *self)
{
    return text_equal(self->schema, DEFAULT_SCHEMA)
               ? text_copy(self->name)
               : text_format("%s.%s", self->schema, self->name);
}

static void add_once(json_t *warnings, json_t *warning)
{
    for (size_t i = 0; i < json_array_size(warnings); i++)
        if (json_equal(json_array_get(warnings, i), warning))
            return;
    json_array_append(warnings, warning);
}

void file_table_warn(const file_table *self, remark_level level, const char *kind,
                     const char *query, json_t *warnings)
{
    for (size_t i = 0; i < self->remarks.count; i++) {
        const char *column = self->remarks.items[i].column;
        if (self->remarks.items[i].level != level ||
            (query && column && !strcasestr(query, column)))
            continue;
        AUTO_FREE char *text = remark_text(&self->remarks.items[i]);
        json_auto_t *warning = notice_new(kind, "%s: %s", self->name, text);
        add_once(warnings, warning);
    }
}
