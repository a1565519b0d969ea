#include "sandbox/inmate.h"
#include "common/clock.h"
#include "common/digest.h"
#include "common/memory.h"
#include "sandbox/envelope.h"
#include <fcntl.h>
#include <sys/wait.h>

enum {
    NAME_BYTES = 24,
    READ_BYTES = 64 << 10,
    BULK_PIPE_BYTES = 1 << 20,
    /* The kernel's count for its limit and the one that it reports differ by a few ticks. */
    CPU_SLACK_MS = 100,
};

typedef enum { INMATE_SPARE, INMATE_WORKING, INMATE_DONE, INMATE_DYING } inmate_state;

struct inmate {
    const prison *place;
    char name[NAME_BYTES + 1];
    /* Random, and kept from the fork server, whose memory each jail inherits: a jail that could
     * name another's folder could learn the sizes of the files in it. */
    char folder[NAME_BYTES + 1];
    inmate_state state;
    bool forked;
    int pipes[JAIL_PIPE_COUNT]; /* -1 once closed */

    message *job;
    bytes *job_start;
    size_t pieces_sent; /* the start, then each part */
    size_t piece_offset;
    int64_t timeout_ms;
    int64_t started_ms;
    job_handler *handler;
    void *context;

    buffer printed;
    buffer reply;
};

static void close_pipe(inmate *self, int which)
{
    if (self->pipes[which] < 0)
        return;
    zloop_poller_end(self->place->loop, &(zmq_pollitem_t){.fd = self->pipes[which]});
    close(self->pipes[which]);
    self->pipes[which] = -1;
}

static void release_job(inmate *self)
{
    for (int which = 0; which < JAIL_PIPE_COUNT; which++)
        close_pipe(self, which);
    message_destroy(&self->job);
    bytes_release(&self->job_start);
    buffer_release(&self->printed);
    buffer_release(&self->reply);
}

static bool open_pipes(inmate *self, int theirs[JAIL_PIPE_COUNT], failure *why)
{
    for (int which = 0; which < JAIL_PIPE_COUNT; which++) {
        int ends[2];
        if (pipe2(ends, O_CLOEXEC) != 0)
            return fail(why, KIND_OVERLOADED, "the sandbox cannot make a pipe: %s",
                        strerror(errno));
        bool we_write = which == JAIL_JOB;
        self->pipes[which] = ends[we_write];
        theirs[which] = ends[!we_write];
        (void)fcntl(self->pipes[which], F_SETFL, O_NONBLOCK);
    }
    return true;
}

inmate *inmate_new(const prison *place, failure *why)
{
    inmate *self = NEW(inmate);
    *self = (inmate){.place = place, .pipes = {-1, -1, -1}};
    memcpy(self->name, digest_random().hex, NAME_BYTES);
    memcpy(self->folder, digest_random().hex, NAME_BYTES);
    int theirs[JAIL_PIPE_COUNT] = {-1, -1, -1};
    AUTO_CLOSE int folder = scratch_add(place->folders, self->folder, why);
    if (folder >= 0 && open_pipes(self, theirs, why))
        fork_server_fork(place->server, self->name, folder, theirs);
    else
        inmate_destroy(&self);
    for (int which = 0; which < JAIL_PIPE_COUNT; which++)
        memory_close_fd(&theirs[which]);
    return self;
}

void inmate_destroy(inmate **self)
{
    if (!*self)
        return;
    release_job(*self);
    scratch_remove((*self)->place->folders, (*self)->folder);
    free(*self);
    *self = NULL;
}

const char *inmate_name(const inmate *self)
{
    return self->name;
}

bool inmate_is_spare(const inmate *self)
{
    return self->state == INMATE_SPARE;
}

bool inmate_is_working(const inmate *self)
{
    return self->state == INMATE_WORKING;
}

bool inmate_awaits_server(const inmate *self)
{
    return !self->forked || self->state == INMATE_DYING;
}

/* Reads what is waiting. False once `into` holds more than `max_bytes`. */
static bool drain(inmate *self, int which, buffer *into, size_t max_bytes)
{
    while (self->pipes[which] >= 0 && into->size <= max_bytes) {
        char chunk[READ_BYTES];
        ssize_t size = read(self->pipes[which], chunk, sizeof chunk);
        if (size > 0)
            buffer_append(into, chunk, (size_t)size);
        else if (size < 0 && errno == EAGAIN)
            break;
        else if (size == 0 || errno != EINTR)
            close_pipe(self, which);
    }
    return into->size <= max_bytes;
}

static bool read_printed(inmate *self, failure *why)
{
    size_t max_bytes = self->place->limits.print_bytes;
    if (drain(self, JAIL_PRINTED, &self->printed, max_bytes))
        return true;
    buffer_truncate(&self->printed, max_bytes);
    close_pipe(self, JAIL_PRINTED);
    return fail(why, KIND_SANDBOX_FAILED,
                "the block printed more than %zu KiB (setting sandbox_print_kb). Print a summary, "
                "and return rows as an output",
                max_bytes / KIB);
}

static void kill_process(inmate *self)
{
    self->state = INMATE_DYING;
    fork_server_kill(self->place->server, self->name);
}

/* Tearing a process down takes milliseconds from the run, so one that has replied is left for the
 * next patrol. Nothing that it does until then matters, since its folder is never trusted. */
static void conclude(inmate *self, const message *reply, const failure *why)
{
    bool had_job = self->state == INMATE_WORKING;
    if (reply)
        self->state = INMATE_DONE;
    else
        kill_process(self);
    if (had_job)
        self->handler(&(job_outcome){reply, why, &self->printed, self->place, self->folder},
                      self->context);
    release_job(self);
}

void inmate_stop(inmate *self, const failure *why)
{
    failure ignored;
    if (self->state == INMATE_DYING)
        return;
    (void)read_printed(self, &ignored);
    conclude(self, NULL, why);
}

static bool check_folder(const inmate *self, failure *why)
{
    return scratch_check(self->place->folders, self->folder, &self->place->limits, why);
}

static void accept_reply(inmate *self)
{
    failure why;
    AUTO_BYTES bytes *received = bytes_from_buffer(&self->reply);
    AUTO_MESSAGE message *reply = envelope_open(received);
    if (!reply)
        fail(&why, KIND_SANDBOX_FAILED,
             "the block's reply is damaged. Do not write to descriptors that it did not open");
    bool within_limits = reply && read_printed(self, &why) && check_folder(self, &why);
    conclude(self, within_limits ? reply : NULL, &why);
}

static void read_reply(inmate *self)
{
    size_t max_bytes = self->place->limits.output_bytes;
    if (!drain(self, JAIL_REPLY, &self->reply, max_bytes)) {
        failure why;
        fail(&why, KIND_SANDBOX_FAILED,
             "the block's outputs are larger than %zu MiB (setting sandbox_output_mb). Return "
             "fewer rows or columns",
             max_bytes / MIB);
        inmate_stop(self, &why);
    } else if (envelope_is_complete(&self->reply)) {
        accept_reply(self);
    }
}

static void write_job(inmate *self)
{
    while (self->pieces_sent <= self->job->part_count) {
        const bytes *piece =
            self->pieces_sent == 0 ? self->job_start : self->job->parts[self->pieces_sent - 1];
        ssize_t size = write(self->pipes[JAIL_JOB], bytes_data(piece) + self->piece_offset,
                             bytes_size(piece) - self->piece_offset);
        if (size < 0 && (errno == EAGAIN || errno == EINTR))
            return;
        if (size < 0)
            break; /* it has died, and the fork server will say how */
        self->piece_offset += (size_t)size;
        if (self->piece_offset == bytes_size(piece)) {
            self->pieces_sent++;
            self->piece_offset = 0;
        }
    }
    close_pipe(self, JAIL_JOB);
}

static int on_pipe(zloop_t *loop, zmq_pollitem_t *item, void *argument)
{
    (void)loop;
    inmate *self = argument;
    failure why;
    if (item->fd == self->pipes[JAIL_JOB])
        write_job(self);
    else if (item->fd == self->pipes[JAIL_REPLY])
        read_reply(self);
    else if (item->fd == self->pipes[JAIL_PRINTED] && !read_printed(self, &why))
        inmate_stop(self, &why);
    return 0;
}

void inmate_assign(inmate *self, message **job, int64_t timeout_ms, job_handler *handler,
                   void *context)
{
    assert(self->state == INMATE_SPARE);
    self->state = INMATE_WORKING;
    self->job = *job;
    *job = NULL;
    self->job_start = envelope_start(self->job);
    self->timeout_ms = timeout_ms;
    self->started_ms = clock_monotonic_ms();
    self->handler = handler;
    self->context = context;
    if (message_body_size(self->job) > BULK_PIPE_BYTES)
        (void)fcntl(self->pipes[JAIL_JOB], F_SETPIPE_SZ, BULK_PIPE_BYTES);
    for (int which = 0; which < JAIL_PIPE_COUNT; which++) {
        zmq_pollitem_t item = {.fd = self->pipes[which],
                               .events = which == JAIL_JOB ? ZMQ_POLLOUT : ZMQ_POLLIN};
        zloop_poller(self->place->loop, &item, on_pipe, self);
        /* zloop takes a pipe whose other end has closed for a fault. */
        zloop_poller_set_tolerant(self->place->loop, &item);
    }
    write_job(self);
}

void inmate_patrol(inmate *self)
{
    if (self->state == INMATE_DONE)
        kill_process(self);
    if (self->state != INMATE_WORKING || !self->forked)
        return;
    failure why;
    if (clock_monotonic_ms() - self->started_ms >= self->timeout_ms)
        fail(
            &why, KIND_EXECUTION_TIMEOUT,
            "the block passed its time limit of %g s. Aggregate in the query, and use whole-column "
            "operations in place of loops",
            (double)self->timeout_ms / 1000);
    else if (check_folder(self, &why))
        return;
    inmate_stop(self, &why);
}

void inmate_forked(inmate *self)
{
    self->forked = true;
    self->started_ms = clock_monotonic_ms();
}

static void explain_exit(const block_limits *limits, int status, int64_t cpu_ms, failure *why)
{
    int signal_number = WIFSIGNALED(status) ? WTERMSIG(status) : 0;
    if (signal_number == SIGXCPU || cpu_ms + CPU_SLACK_MS >= limits->cpu_seconds * 1000)
        fail(why, KIND_SANDBOX_FAILED,
             "the block used more than %lld s of processor time (setting sandbox_cpu). Aggregate "
             "in the query, and use whole-column operations in place of loops",
             (long long)limits->cpu_seconds);
    else if (signal_number == SIGKILL) {
        fail(why, KIND_SANDBOX_FAILED,
             "the block's process was killed from outside, as the kernel does when the machine is "
             "short of memory");
        failure_explain(why, CAUSE_INTERRUPTED, NULL);
    } else if (signal_number)
        fail(why, KIND_SANDBOX_FAILED,
             "the block crashed (%s). The usual causes are deep recursion and a lack of memory, "
             "of which it has %zu MiB",
             strsignal(signal_number), limits->memory_bytes / MIB);
    else
        fail(why, KIND_SANDBOX_FAILED,
             "the block ended its process with status %d before it gave a result",
             WEXITSTATUS(status));
}

void inmate_exited(inmate *self, int wait_status, int64_t cpu_ms)
{
    if (self->state == INMATE_WORKING)
        read_reply(self);
    failure why;
    explain_exit(&self->place->limits, wait_status, cpu_ms, &why);
    inmate_stop(self, &why);
}
