#include "gateway/http/row_stream.h"
#include "common/json.h"
#include "common/memory.h"
#include "common/text.h"
#include <stdlib.h>
#include <string.h>

enum { BLOCK_BYTES = 32 << 10 };

typedef struct {
    table *rows;
    size_t next_row;
    buffer text;
    size_t text_sent;
    char *closing; /* what follows the rows; NULL once it is in `text` */
} row_stream;

static void append_next_row(row_stream *self)
{
    buffer_append_text(&self->text, self->next_row > 0 ? ", [" : "[");
    for (size_t column = 0; column < table_column_count(self->rows); column++) {
        json_auto_t *value = cell_to_json(table_cell(self->rows, self->next_row, column));
        if (column > 0)
            buffer_append_text(&self->text, ", ");
        json_append(&self->text, value);
    }
    buffer_append_char(&self->text, ']');
    self->next_row++;
}

static void refill(row_stream *self)
{
    buffer_truncate(&self->text, 0);
    self->text_sent = 0;
    while (self->text.size < BLOCK_BYTES && self->next_row < table_row_count(self->rows))
        append_next_row(self);
    if (self->text.size == 0 && self->closing) {
        buffer_append_text(&self->text, self->closing);
        free(self->closing);
        self->closing = NULL;
    }
}

static ssize_t read_block(void *context, uint64_t position, char *out, size_t room)
{
    (void)position;
    row_stream *self = context;
    if (self->text_sent == self->text.size)
        refill(self);
    size_t left = self->text.size - self->text_sent;
    if (left == 0)
        return MHD_CONTENT_READER_END_OF_STREAM;
    size_t size = left < room ? left : room;
    memcpy(out, self->text.data + self->text_sent, size);
    self->text_sent += size;
    return (ssize_t)size;
}

static void release(void *context)
{
    row_stream *self = context;
    table_destroy(&self->rows);
    buffer_release(&self->text);
    free(self->closing);
    free(self);
}

response row_stream_response(unsigned status, const json_t *document, table **rows)
{
    row_stream *self = NEW(row_stream);
    self->rows = *rows;
    *rows = NULL;
    json_append(&self->text, document);
    const char *array_end = strrchr(buffer_text(&self->text), ']');
    self->closing = text_format("%s\n", array_end);
    buffer_truncate(&self->text, (size_t)(array_end - self->text.data));
    return response_new(status, MEDIA_JSON,
                        MHD_create_response_from_callback(MHD_SIZE_UNKNOWN, BLOCK_BYTES, read_block,
                                                          self, release));
}
