/* Zipping a large workbook takes seconds and cannot be done in pieces. So the gateway spools the
 * run and its row groups to a file, each after its size, and a child makes the workbook from that.
 */
#include "gateway/api/excel.h"
#include "client/row_text.h"
#include "client/workbook/xlsx.h"
#include "common/file.h"
#include "common/json.h"
#include "common/memory.h"
#include "common/text.h"
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

/* These bound the temporary files, which take about 100 bytes a cell. */
enum { EXPORTS_MAX = 4, CELLS_MAX = 20000000, RETRY_AFTER_S = 5 };

typedef struct {
    exchange *http;
    excel_handler *on_ready;
    json_t *run;
    int spool;
    int output; /* the workbook, or after a failure its error as JSON */
    child *writer;
} excel_job;

static size_t export_count;

/* The gateway's side. */

static int nameless_file(void)
{
    const char *folder = getenv("TMPDIR");
    AUTO_FREE char *path = text_format("%s/askq-XXXXXX", folder && *folder ? folder : P_tmpdir);
    int fd = mkostemp(path, O_CLOEXEC);
    if (fd >= 0)
        unlink(path);
    return fd;
}

static void job_release(void *state)
{
    excel_job *self = state;
    child_stop(&self->writer);
    if (self->spool >= 0) {
        close(self->spool);
        export_count--;
    }
    if (self->output >= 0)
        close(self->output);
    json_decref(self->run);
    free(self);
}

static bool spool(excel_job *self, const void *data, size_t size, failure *why)
{
    return (file_write_all(self->spool, &size, sizeof size) &&
            file_write_all(self->spool, data, size)) ||
           fail(why, KIND_OVERLOADED, "the gateway cannot write a temporary file: %m");
}

static void fail_as_writer_did(excel_job *self)
{
    failure why;
    json_auto_t *error = json_loadfd(self->output, 0, NULL);
    if (error)
        failure_from_json(&why, error);
    else
        fail(&why, KIND_OVERLOADED, "the workbook could not be made; see the gateway's log");
    exchange_fail(self->http, &why);
}

static void on_written(void *state, bool has_succeeded)
{
    excel_job *self = state;
    self->writer = NULL;
    close(self->spool);
    self->spool = -1;
    export_count--;
    struct stat facts;
    if (!has_succeeded || fstat(self->output, &facts) != 0) {
        fail_as_writer_did(self);
        return;
    }
    struct MHD_Response *file =
        MHD_create_response_from_fd64((uint64_t)facts.st_size, self->output);
    self->output = -1;
    self->on_ready(self->http, self->run, response_new(MHD_HTTP_OK, MEDIA_XLSX, file));
}

static void on_group(exchange *http, const message *reply)
{
    excel_job *self = exchange_attached(http);
    const bytes *group = message_part(reply, 0);
    failure why;
    if (!spool(self, bytes_data(group), bytes_size(group), &why)) {
        exchange_fail(http, &why);
        return;
    }
    message *next = next_group_request(reply);
    if (next) {
        field_set_text(next->head, "type", "redeem");
        field_set_text(next->head, "token", exchange_argument(http));
        exchange_call_as_gateway(http, &next, on_group);
        return;
    }
    lseek(self->spool, 0, SEEK_SET);
    child_order order = {EXCEL_WRITER_ARGUMENT, self->spool, self->output, on_written, self};
    self->writer = child_start(exchange_gateway(http)->offspring, order, &why);
    if (!self->writer)
        exchange_fail(http, &why);
}

static bool begin(exchange *http, const message *first, excel_handler *on_ready, failure *why)
{
    if (export_count >= EXPORTS_MAX) {
        fail(why, KIND_OVERLOADED, "the gateway is already making %d Excel files", EXPORTS_MAX);
        why->retry_after_s = RETRY_AFTER_S;
        return false;
    }
    excel_job *self = NEW(excel_job);
    *self = (excel_job){.http = http,
                        .on_ready = on_ready,
                        .run = json_incref(field(first->head, "run")),
                        .spool = nameless_file(),
                        .output = nameless_file()};
    export_count += self->spool >= 0;
    exchange_attach(http, self, job_release);
    if (self->spool < 0 || self->output < 0)
        return fail(why, KIND_OVERLOADED, "the gateway cannot make a temporary file: %m");
    AUTO_BUFFER buffer run = {0};
    json_append(&run, self->run);
    return spool(self, run.data, run.size, why);
}

void excel_export(exchange *http, const message *first, excel_handler *on_ready)
{
    failure why;
    if (xlsx_has_room(first, CELLS_MAX, &why) && begin(http, first, on_ready, &why))
        on_group(http, first);
    else
        exchange_fail(http, &why);
}

/* The child's side. */

/* NULL at the end of the spool. */
static bytes *read_spooled(void)
{
    size_t size;
    if (fread(&size, sizeof size, 1, stdin) != 1)
        return NULL;
    AUTO_FREE char *data = memory_new(size, 1);
    return fread(data, 1, size, stdin) == size ? bytes_copy(data, size) : NULL;
}

static bool write_workbook(const char *path, failure *why)
{
    AUTO_BYTES bytes *run_text = read_spooled();
    json_auto_t *run = json_loadb(bytes_data(run_text), bytes_size(run_text), JSON_ALLOW_NUL, NULL);
    AUTO_XLSX xlsx *book = xlsx_new(path, run, why);
    if (!book)
        return false;
    for (bytes *group; (group = read_spooled());) {
        bool is_added = xlsx_add(book, group, why);
        bytes_release(&group);
        if (!is_added)
            return false;
    }
    if (ferror(stdin))
        return fail(why, KIND_OVERLOADED, "the gateway cannot read its temporary file: %m");
    return xlsx_finish(book, why);
}

int excel_writer_main(void)
{
    /* libxlsxwriter takes only a name. Opening it anew also leaves the gateway's offset at 0. */
    static const char output[] = "/proc/self/fd/1";
    failure why;
    if (write_workbook(output, &why))
        return 0;
    json_auto_t *error = failure_to_json(&why);
    json_dump_file(error, output, 0);
    return 1;
}
