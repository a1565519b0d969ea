#include "proto/table_header.h"
#include <assert.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    AUTO_BYTES bytes *encoded = bytes_copy(data, size);
    failure why;
    AUTO_TABLE table *opened = table_open(encoded, &why);
    /* With no column, a few bytes can claim many rows. */
    if (!opened || table_column_count(opened) == 0)
        return 0;
    json_auto_t *header = table_header(opened, true, true);
    json_auto_t *rows = table_rows_to_json(opened, SIZE_MAX);
    assert(json_array_size(rows) == table_row_count(opened));
    assert(json_array_size(json_object_get(header, "types")) == table_column_count(opened));
    return 0;
}
