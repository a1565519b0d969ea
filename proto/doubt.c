#include "proto/doubt.h"
#include "common/json.h"
#include <stdlib.h>

const char *const doubt_cause_names[] = {
    "other",
    "fan_out",
    "join_without_key",
    "integer_division",
    "date_format",
    "null_order",
    "case_folding",
    "no_such_value",
    "nothing_aggregated",
    "filter_ignored",
    "row_security",
    "no_table_read",
    "part_dropped",
    NULL,
};
_Static_assert(COUNT_OF(doubt_cause_names) == DOUBT_PART_DROPPED + 2, "each cause has its name");

static const shape_field doubt_fields[] = {
    {"cause", AS_CHOICE(doubt, cause, doubt_cause_names)},
    {"message", AS_TEXT(doubt, message), .required = true},
    {"evidence", AS_TEXT(doubt, evidence)},
};
const shape doubt_shape = {SHAPE_OF(doubt, doubt_fields)};

const doubt doubt_of_dropped_python = {
    .cause = DOUBT_PART_DROPPED,
    .message = "The first plan used Python, and its repair has none, so a calculation or a chart "
               "may be missing from this answer.",
};

doubt *doubt_add(doubt_list *self, doubt_cause cause, const char *format, ...)
{
    buffer message = {0};
    va_list arguments;
    va_start(arguments, format);
    buffer_vprintf(&message, format, arguments);
    va_end(arguments);
    doubt *added = LIST_ADD(self);
    *added = (doubt){.cause = cause, .message = buffer_take(&message)};
    return added;
}

void doubt_list_add(doubt_list *self, const doubt *added)
{
    shape_copy(&doubt_shape, LIST_ADD(self), added);
}

void doubt_list_release(doubt_list *self)
{
    for (size_t i = 0; i < self->count; i++)
        shape_release(&doubt_shape, &self->items[i]);
    free(self->items);
    *self = (doubt_list){0};
}

/* No query gets past row-level security. A model that read no table had none to offer, or needed
 * none, as for today's date: pressed, it picks any, and the answer then looks well founded. */
bool doubt_is_repairable(const doubt *self)
{
    return self->cause != DOUBT_ROW_SECURITY && self->cause != DOUBT_NO_TABLE_READ;
}

json_t *doubt_to_warning(const doubt *self)
{
    json_t *warning = self->evidence ? notice_new("doubt", "%s %s", self->message, self->evidence)
                                     : notice_new("doubt", "%s", self->message);
    field_set_text(warning, "cause", doubt_cause_names[self->cause]);
    return warning;
}
