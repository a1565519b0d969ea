#include "executor/files/sheet/remarks.h"
#include "common/text.h"

static const char *const level_names[] = {"tidied", "doubtful", "refused", "unit", "renamed", NULL};

static const shape_field remark_fields[] = {
    {"level", AS_CHOICE(file_remark, level, level_names)},
    {"column", AS_TEXT(file_remark, column)},
    {"message", AS_TEXT(file_remark, message), .required = true},
};
const shape file_remark_shape = {SHAPE_OF(file_remark, remark_fields)};

void remark_add(remark_list *self, remark_level level, const char *column, const char *format, ...)
{
    buffer message = {0};
    va_list arguments;
    va_start(arguments, format);
    buffer_vprintf(&message, format, arguments);
    va_end(arguments);
    *LIST_ADD(self) = (file_remark){level, text_copy(column), buffer_take(&message)};
}

void remark_on_text_column(remark_list *self, const char *column, const char *reason)
{
    remark_add(self, REMARK_DOUBTFUL, column,
               "is read as text, and so sorts and compares as text: %s", reason);
}

bool remarks_refuse_table(const remark_list *self)
{
    for (size_t i = 0; i < self->count; i++)
        if (self->items[i].level == REMARK_REFUSED && !self->items[i].column)
            return true;
    return false;
}

void remarks_release(remark_list *self)
{
    for (size_t i = 0; i < self->count; i++)
        shape_release(&file_remark_shape, &self->items[i]);
    free(self->items);
    *self = (remark_list){0};
}

void remark_rows(remark_list *self, remark_level level, const char *column, row_tally rows,
                 const char *what)
{
    if (rows.count == 1)
        remark_add(self, level, column, "%s (row %lld)", what, (long long)rows.first);
    else if (rows.count > 1)
        remark_add(self, level, column, "%s (row %lld and %lld more)", what, (long long)rows.first,
                   (long long)rows.count - 1);
}
