/* askq batch: requests in, runs out, in the same order, with a window of them in flight. */
#include "client/cli/commands.h"
#include "client/cli/groups.h"
#include "client/console/terminal.h"
#include "client/run_output.h"
#include "common/json.h"
#include "common/memory.h"
#include "common/text.h"
#include <errno.h>
#include <poll.h>
#include <string.h>
#include <unistd.h>

enum { WINDOW_DEFAULT = 256, WINDOW_MAX = 100000, READ_BYTES = 1 << 16, USUAL_LINE_BYTES = 1000 };

typedef struct {
    buffer pending;
    size_t consumed;
    size_t number; /* of the last line taken */
    bool overlong; /* the line being read was too long, and its start has been dropped */
    bool ended;
} line_reader;

typedef struct {
    invocation *call;
    line_reader input;
    size_t window;
    /* Lines are numbered as they start, and line N has the place N % window until it is written. */
    char **outputs;
    message **long_runs;  /* in place of an output: a reply whose rows are written from groups */
    connection *for_rows; /* which no other request shares; made when first needed */
    size_t started;
    size_t written;
    /* Request ids rise by one, so those in flight never share id % window. */
    size_t *place_of_request;
    json_t *outage; /* the first no_broker error */
} batch;

static bool read_more(line_reader *self, failure *why)
{
    size_t kept = self->pending.size - self->consumed;
    if (kept > HEAD_MAX_BYTES) {
        self->overlong = true;
        kept = 0;
    } else if (kept > 0) {
        memmove(self->pending.data, self->pending.data + self->consumed, kept);
    }
    buffer_truncate(&self->pending, kept);
    self->consumed = 0;
    char chunk[READ_BYTES];
    ssize_t got = read(STDIN_FILENO, chunk, sizeof chunk);
    if (got < 0) {
        return errno == EINTR || errno == EAGAIN ||
               fail(why, KIND_INVALID_REQUEST, "cannot read standard input: %s", strerror(errno));
    }
    self->ended = got == 0;
    buffer_append(&self->pending, self->ended ? "\n" : chunk, self->ended ? 1 : (size_t)got);
    return true;
}

/* The next whole line, borrowed, or NULL when more must be read. */
static const char *next_line(line_reader *self, size_t *size)
{
    const char *start = buffer_text(&self->pending) + self->consumed;
    const char *end = memchr(start, '\n', self->pending.size - self->consumed);
    if (!end)
        return NULL;
    self->consumed += (size_t)(end - start) + 1;
    if (++self->number == 1 && text_starts_with(start, "\xEF\xBB\xBF"))
        start += 3;
    *size = (size_t)(end - start);
    return start;
}

/* Takes `run`. */
static void finish_line(batch *self, size_t place, json_t *run)
{
    buffer line = {0};
    buffer_reserve(&line, USUAL_LINE_BYTES);
    json_append(&line, run);
    buffer_append_char(&line, '\n');
    self->outputs[place] = buffer_take(&line);
    json_decref(run);
}

static json_t *run_from_failure(const failure *why)
{
    json_auto_t *error = failure_to_json(why);
    return run_from_refusal(error);
}

static json_t *parse_request(line_reader *input, const char *line, size_t size, failure *why)
{
    if (input->overlong) {
        input->overlong = false;
        fail(why, KIND_INVALID_REQUEST, "line %zu is longer than %d bytes", input->number,
             HEAD_MAX_BYTES);
        return NULL;
    }
    json_error_t error;
    json_t *request = json_loadb(line, size, 0, &error);
    if (!json_is_object(request)) {
        fail(why, KIND_INVALID_REQUEST, "line %zu is not a JSON object%s%s", input->number,
             request ? "" : ": ", request ? "" : error.text);
        json_decref(request);
        return NULL;
    }
    return request;
}

static void start_line(batch *self, const char *line, size_t size)
{
    size_t place = self->started++ % self->window;
    failure why;
    json_t *request = parse_request(&self->input, line, size, &why);
    if (!request) {
        finish_line(self, place, run_from_failure(&why));
        return;
    }
    if (!field(request, "db") && !field(request, "db_id"))
        fields_copy(request, self->call->flags, NAMES("db"));
    message *submission = message_new("submit");
    json_object_set_new(submission->head, "request", request);
    field_set_flag(submission->head, "wait", !field_flag(self->call->flags, "detach"));
    field_set_flag(submission->head, "groups", true);
    int64_t id = connection_send(self->call->broker, &submission);
    self->place_of_request[(size_t)id % self->window] = place;
}

static bool has_room(const batch *self)
{
    return self->started - self->written < self->window;
}

static void start_lines(batch *self)
{
    size_t size;
    for (const char *line; has_room(self) && (line = next_line(&self->input, &size));)
        if (self->input.overlong || strspn(line, " \t\r") < size)
            start_line(self, line, size);
}

/* May take *reply. */
static void take_reply(batch *self, message **reply)
{
    json_t *error = field((*reply)->head, "error");
    if (!self->outage && text_equal(field_text(error, "kind"), KIND_NO_BROKER))
        self->outage = json_incref(error);
    size_t id = (size_t)field_integer((*reply)->head, "id", 0);
    size_t place = self->place_of_request[id % self->window];
    if (run_is_long(*reply)) {
        self->long_runs[place] = *reply;
        *reply = NULL;
        return;
    }
    failure why;
    json_t *run = error ? run_from_refusal(error) : run_to_json(*reply, &why);
    finish_line(self, place, run ? run : run_from_failure(&why));
}

static bool write_long_run(batch *self, const message *reply)
{
    if (!self->for_rows)
        self->for_rows = connection_from_settings(&self->call->why);
    AUTO_ROW_TEXT row_text *text = row_text_run(field(reply->head, "run"));
    return self->for_rows && groups_print(self->for_rows, reply, text, &self->call->why);
}

static bool write_finished(batch *self)
{
    for (message *reply; (reply = connection_receive(self->call->broker, 0));) {
        take_reply(self, &reply);
        message_destroy(&reply);
    }
    for (;; self->written++) {
        size_t place = self->written % self->window;
        if (self->outputs[place])
            (void)fputs(self->outputs[place], stdout);
        else if (!self->long_runs[place])
            return true;
        else if (!write_long_run(self, self->long_runs[place]))
            return false;
        free(self->outputs[place]);
        self->outputs[place] = NULL;
        message_destroy(&self->long_runs[place]);
    }
}

static bool wait_for_work(batch *self)
{
    bool wants_input = has_room(self) && !self->input.ended;
    struct pollfd sources[] = {
        {.fd = wants_input ? STDIN_FILENO : -1, .events = POLLIN},
        {.fd = connection_fd(self->call->broker), .events = POLLIN},
    };
    if (fflush(stdout) != 0) {
        return fail(&self->call->why, KIND_INVALID_REQUEST, "stopped after line %zu",
                    self->input.number);
    }
    poll(sources, COUNT_OF(sources), connection_timeout_ms(self->call->broker));
    return !sources[0].revents || read_more(&self->input, &self->call->why);
}

static bool pump(batch *self)
{
    for (;;) {
        start_lines(self);
        size_t before = self->written;
        if (!write_finished(self))
            return false;
        if (self->written > before) /* that has made room for more */
            continue;
        if (self->input.ended && self->written == self->started)
            return true;
        if (!wait_for_work(self))
            return false;
    }
}

bool command_batch(invocation *call)
{
    int64_t window = field_integer(call->flags, "window", WINDOW_DEFAULT);
    if (window < 1 || window > WINDOW_MAX)
        return fail(&call->why, KIND_USAGE, "--window takes a number from 1 to %d", WINDOW_MAX);
    if (!invocation_broker(call))
        return false;
    static char output_space[READ_BYTES];
    (void)setvbuf(stdout, output_space, _IOFBF, sizeof output_space);
    batch self = {.call = call, .window = (size_t)window};
    self.outputs = memory_new(self.window, sizeof *self.outputs);
    self.long_runs = memory_new(self.window, sizeof(message *));
    self.place_of_request = memory_new(self.window, sizeof *self.place_of_request);
    bool finished = pump(&self);
    if (self.outage) {
        print_error(self.outage);
        call->exit_status = EXIT_NO_BROKER;
    }
    for (size_t place = 0; place < self.window; place++) {
        free(self.outputs[place]);
        message_destroy(&self.long_runs[place]);
    }
    free(self.long_runs);
    connection_destroy(&self.for_rows);
    free(self.outputs);
    free(self.place_of_request);
    json_decref(self.outage);
    buffer_release(&self.input.pending);
    return finished;
}
