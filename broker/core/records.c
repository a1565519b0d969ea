#include "broker/core/records.h"
#include "proto/pack.h"

enum { RECORD_VERSION = 1 };

__attribute__((format(printf, 1, 0))) static short_text name_of(const char *format,
                                                                va_list arguments)
{
    short_text name;
    vsnprintf(name.text, sizeof name.text, format, arguments);
    return name;
}

json_t *record_find(broker *self, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    short_text name = name_of(format, arguments);
    va_end(arguments);
    return field(self->records, name.text);
}

json_t *record_change(broker *self, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    short_text name = name_of(format, arguments);
    va_end(arguments);
    if (!field(self->records, name.text))
        json_object_set_new(self->records, name.text, json_pack("{si}", "v", RECORD_VERSION));
    field_set_flag(self->changed_records, name.text, true);
    return field(self->records, name.text);
}

void record_remove(broker *self, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    short_text name = name_of(format, arguments);
    va_end(arguments);
    if (json_object_del(self->records, name.text) == 0)
        field_set_flag(self->changed_records, name.text, true);
}

json_t *records_under(broker *self, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    short_text prefix = name_of(format, arguments);
    va_end(arguments);
    json_t *found = json_object();
    const char *name;
    json_t *record;
    json_object_foreach (self->records, name, record) {
        if (text_starts_with(name, prefix.text))
            field_set(found, name, record);
    }
    return found;
}

void records_load(broker *self, findings names_and_values)
{
    for (size_t i = 0; i + 1 < names_and_values.count; i += 2) {
        const bytes *stored_name = names_and_values.values[i];
        const bytes *value = names_and_values.values[i + 1];
        AUTO_FREE char *name = text_copy_size(bytes_data(stored_name), bytes_size(stored_name));
        failure why;
        json_t *record = unpack_document(bytes_data(value), bytes_size(value), &why);
        if (!record) {
            broker_log(self, LEVEL_ERROR, NULL, "the stored record %s is damaged: %s", name,
                       why.message);
            continue;
        }
        json_object_set_new(self->records, name, record);
        if (text_starts_with(name, "source:"))
            field_set(self->sources_by_id, field_text_or(record, "id", ""), record);
    }
}

void records_write_changed(broker *self)
{
    const char *name;
    json_t *changed;
    json_object_foreach (self->changed_records, name, changed) {
        const json_t *record = field(self->records, name);
        AUTO_BYTES bytes *packed = record ? pack_document(record) : NULL;
        if (packed)
            store_put(self, CHANNEL_RECORDS, "records", name, packed);
        else
            store_do(self, CHANNEL_RECORDS, OP_REMOVE, "records", name);
    }
    json_object_clear(self->changed_records);
}

bool name_check(const char *name, const char *what, failure *why)
{
    bool fits = name && *name && strlen(name) <= NAME_MAX_BYTES && *name != '-' && *name != '.';
    for (const char *letter = name; fits && *letter; letter++)
        fits = isalnum((unsigned char)*letter) || (unsigned char)*letter >= 0x80 ||
               strchr("_-.@+", *letter);
    return fits ||
           fail(why, KIND_INVALID_REQUEST,
                "a %s's name has 1 to %d bytes: letters, digits and _ - . @ +, and does not "
                "begin with - or .",
                what, NAME_MAX_BYTES);
}

static int compare_names(const void *left, const void *right)
{
    return strcmp(*(const char *const *)left, *(const char *const *)right);
}

json_t *records_view(json_t *records, const request *asked, record_viewer *view)
{
    AUTO_FREE const char **names =
        (const char **)memory_new(json_object_size(records), sizeof(char *));
    size_t count = 0;
    const char *name;
    json_t *record;
    json_object_foreach (records, name, record)
        names[count++] = name;
    qsort((void *)names, count, sizeof *names, compare_names);
    json_t *views = json_array();
    for (size_t i = 0; i < count; i++)
        json_array_append_new(views, view(field(records, names[i]), asked));
    return views;
}
