/* The first byte says where the head ends and the chunk begins. */
#include "proto/assembler.h"
#include "proto/pack.h"
#include <assert.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    if (size == 0 || data[0] >= size)
        return 0;
    frame_pair frames = {data + 1, data[0], data + 1 + data[0], size - 1 - data[0]};
    assembler state = {0};
    AUTO_MESSAGE message *whole = NULL;
    failure why;
    if (assembler_feed(&state, frames, 1 << 16, &whole, &why) && !whole) {
        frames.head_size = 0;
        assembler_feed(&state, frames, 1 << 16, &whole, &why);
    }
    assembler_reset(&state);
    if (whole) {
        AUTO_BYTES bytes *packed = pack_document(whole->head);
        json_auto_t *again = unpack_document(bytes_data(packed), bytes_size(packed), &why);
        assert(json_equal(again, whole->head));
    }
    return 0;
}
