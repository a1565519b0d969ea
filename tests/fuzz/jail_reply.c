/* What a jail sends back: the envelope, and the tables in it. */
#include "sandbox/envelope.h"
#include "sandbox/outputs.h"
#include <stdint.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    AUTO_BYTES bytes *received = bytes_copy(data, size);
    AUTO_MESSAGE message *reply = envelope_open(received);
    if (!reply)
        return 0;
    json_auto_t *fields =
        json_pack("{s[s]sisbsb}", "outputs", "result", "row_cap", 100, "format", 1, "digest", 1);
    AUTO_MESSAGE message *done = message_with("done", json_pack("{s[]}", "warnings"));
    failure why;
    (void)outputs_accept(&(block_request){.fields = fields}, reply, done, &why);
    return 0;
}
