#include "sandbox/outputs.h"
#include "common/json.h"
#include "common/text.h"
#include "proto/pack.h"
#include "proto/preview.h"
#include "proto/table_header.h"
#include <ctype.h>
#include <string.h>

enum { WARNINGS_MAX = 8, WARNING_MAX_BYTES = 500, COLUMN_NAMES_MAX_BYTES = 256 << 10 };

/* Reads the flag alone: opening an input would cost a pass over a million rows. */
static bool is_cut(const bytes *encoded)
{
    static const char key[] = "truncated";
    msgpack_unpacked unpacked;
    msgpack_unpacked_init(&unpacked);
    failure ignored;
    bool cut = false;
    if (unpack_checked(bytes_data(encoded), bytes_size(encoded), &unpacked, &ignored) &&
        unpacked.data.type == MSGPACK_OBJECT_MAP) {
        msgpack_object_map map = unpacked.data.via.map;
        msgpack_object wanted = {.type = MSGPACK_OBJECT_STR, .via.str = {sizeof key - 1, key}};
        for (size_t i = 0; i < map.size; i++)
            if (msgpack_object_equal(map.ptr[i].key, wanted))
                cut = map.ptr[i].val.type == MSGPACK_OBJECT_BOOLEAN && map.ptr[i].val.via.boolean;
    }
    msgpack_unpacked_destroy(&unpacked);
    return cut;
}

static bool any_input_is_cut(const block_request *request)
{
    for (size_t i = 0; i < request->input_count; i++)
        if (is_cut(request->inputs[i]))
            return true;
    return false;
}

static size_t row_cap(const block_request *request)
{
    return (size_t)field_integer(request->fields, "row_cap", INT64_MAX);
}

static size_t names_size(const table *output)
{
    size_t size = 0;
    for (size_t column = 0; column < table_column_count(output); column++)
        size += strlen(table_column_name(output, column));
    return size;
}

static bool add_output(const block_request *request, bytes *encoded, bool from_cut_input,
                       message *done, failure *why)
{
    AUTO_TABLE table *output = table_open(encoded, why);
    if (!output)
        return fail(why, KIND_SANDBOX_FAILED, "the block returned a damaged table: %s",
                    why->message);
    if (table_row_count(output) > row_cap(request) || (from_cut_input && !table_truncated(output)))
        return fail(why, KIND_SANDBOX_FAILED, "the block returned a table that ignores a row cap");
    if (names_size(output) > COLUMN_NAMES_MAX_BYTES)
        return fail(why, KIND_SANDBOX_FAILED, "the names of an output's columns are too long");
    json_t *header = table_header(output, field_flag(request->fields, "format"), false);
    if (field_flag(request->fields, "digest")) {
        row_sums sums = {.is_exact = field_flag(request->fields, "exact_digest")};
        table_add_to_sums(output, &sums);
        field_set_text(header, "digest", row_sums_digest(&sums).hex);
    }
    json_array_append_new(field(done->head, "outputs"), header);
    int64_t previewed = field_integer(request->fields, "preview", 0);
    if (previewed > 0 && !field(done->head, "preview")) {
        table_preview *first_rows = preview_new(output, (size_t)previewed);
        json_object_set_new(done->head, "preview", shape_to_json(&table_preview_shape, first_rows));
        preview_destroy(&first_rows);
    }
    message_add_part(done, encoded);
    return true;
}

static bytes *sentence_table(const char *text, size_t size, bool cut)
{
    table_builder *builder = table_builder_new(1);
    table_builder_set_column(builder, 0, "text", COLUMN_TEXT);
    if (size > 0)
        table_builder_add(builder, (cell){.kind = CELL_TEXT, .text = text, .size = size});
    return table_builder_finish(&builder, cut);
}

static bytes *first_rows(const table *whole, size_t cap, bool cut)
{
    size_t columns = table_column_count(whole);
    table_builder *builder = table_builder_like(whole);
    for (size_t row = 0; row < table_row_count(whole) && row < cap; row++)
        for (size_t column = 0; column < columns; column++)
            table_builder_add(builder, table_cell(whole, row, column));
    return table_builder_finish(&builder, cut || table_row_count(whole) > cap);
}

/* The answer of a last block that returns nothing: what it printed, else its first input. */
static bool add_implied_output(const block_request *request, bool cut, message *done, failure *why)
{
    const char *printed = field_text_or(done->head, "stdout", "");
    size_t size = strlen(printed);
    while (size > 0 && isspace((unsigned char)printed[size - 1]))
        size--;
    if (size == 0 && request->input_count > 0) {
        AUTO_TABLE table *input = table_open(request->inputs[0], why);
        AUTO_BYTES bytes *rows = input ? first_rows(input, row_cap(request), cut) : NULL;
        return rows && add_output(request, rows, cut, done, why);
    }
    AUTO_BYTES bytes *sentence = sentence_table(printed, size, cut);
    if (!add_output(request, sentence, cut, done, why))
        return false;
    if (size > 0)
        field_set_text(json_array_get(field(done->head, "outputs"), 0), "format", "sentence");
    return true;
}

/* A jail chooses the words of these warnings, but not their kind. */
static void add_warnings(const message *reply, message *done)
{
    const char *missing = field_text_or(reply->head, "missing", "");
    if (*missing)
        json_array_append_new(
            field(done->head, "warnings"),
            notice_new("missing_glyphs",
                       "a chart shows empty boxes in place of characters that the "
                       "sandbox has no font for: %.*s",
                       WARNING_MAX_BYTES, missing));
    const json_t *texts = field(reply->head, "precision_lost");
    for (size_t i = 0; i < json_array_size(texts) && i < WARNINGS_MAX; i++) {
        const char *text = json_string_value(json_array_get(texts, i));
        if (text)
            json_array_append_new(field(done->head, "warnings"),
                                  notice_new("precision_lost", "%.*s", WARNING_MAX_BYTES, text));
    }
}

bool outputs_accept(const block_request *request, const message *reply, message *done, failure *why)
{
    size_t declared = json_array_size(field(request->fields, "outputs"));
    bool owes_answer = declared == 0 && field_flag(request->fields, "last");
    /* The value of its last line. */
    if (owes_answer && reply->part_count == 1)
        declared = 1;
    if (reply->part_count != declared)
        return fail(why, KIND_SANDBOX_FAILED, "the block returned %zu outputs, but declares %zu",
                    reply->part_count, declared);
    json_object_set_new(done->head, "outputs", json_array());
    add_warnings(reply, done);
    bool cut = any_input_is_cut(request);
    if (owes_answer && declared == 0)
        return add_implied_output(request, cut, done, why);
    for (size_t i = 0; i < declared; i++)
        if (!add_output(request, reply->parts[i], cut, done, why))
            return false;
    return true;
}
