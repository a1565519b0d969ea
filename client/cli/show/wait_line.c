#include "client/cli/show/wait_line.h"
#include "client/console/terminal.h"
#include "common/clock.h"
#include "common/json.h"
#include "common/memory.h"
#include "common/text.h"

enum { FRAME_MS = 100, QUIET_START_MS = 150, NOTABLE_MS = 1000 };

static const struct {
    const char *waiting_for;
    const char *words;
} waits[] = {
    {"plan", "planning: waiting for the model to write the query"},
    {"repair", "waiting for the model to repair the query"},
    {"probe", "planning: running the model's probes"},
    {"check", "checking the plan"},
    {"query", "running the query"},
    {"python", "running Python"},
    {"critique", "waiting for the model to review the answer"},
    {"caption", "waiting for the caption"},
};

wait_line wait_line_start(void)
{
    int64_t now_ms = clock_monotonic_ms();
    return (wait_line){.started_ms = now_ms, .wait_started_ms = now_ms};
}

static void append_wait(buffer *out, const json_t *run)
{
    /* Whatever the run needs next, nobody is working on it. */
    if (field_text(run, "waiting")) {
        buffer_printf(out, "waiting: %s", field_text(run, "waiting"));
        return;
    }
    const char *words = field_text_or(run, "state", "waiting for the broker");
    for (size_t i = 0; i < COUNT_OF(waits); i++)
        if (text_equal(field_text(run, "waiting_for"), waits[i].waiting_for))
            words = waits[i].words;
    buffer_append_text(out, words);
}

static void append_steps(buffer *out, const json_t *steps)
{
    size_t index;
    json_t *step;
    json_array_foreach (steps, index, step) {
        const char *state = field_text_or(step, "state", "");
        const char *mark = text_equal(state, "failed") ? "✗" : "…";
        buffer_printf(out, "  %s %s", field_text_or(step, "id", ""),
                      text_equal(state, "success") ? "✓" : mark);
    }
}

static void note_wait(wait_line *self, const json_t *run, int64_t now_ms)
{
    AUTO_BUFFER buffer wait = {0};
    append_wait(&wait, run);
    if (!text_equal(wait.data, self->wait.data)) {
        buffer_truncate(&self->wait, 0);
        buffer_append_text(&self->wait, buffer_text(&wait));
        self->wait_started_ms = now_ms;
    }
}

void wait_line_draw(wait_line *self, const json_t *run)
{
    static const char *const frames[] = {"⠋", "⠙", "⠹", "⠸", "⠼", "⠴", "⠦", "⠧", "⠇", "⠏"};
    int64_t now_ms = clock_monotonic_ms();
    int64_t total_ms = now_ms - self->started_ms;
    note_wait(self, run, now_ms);
    if (!terminal_is_live(stderr) || total_ms < QUIET_START_MS)
        return;
    int64_t wait_ms = now_ms - self->wait_started_ms;
    AUTO_BUFFER buffer raw = {0};
    buffer_printf(&raw, "%s %.1f s  %s", frames[(size_t)(total_ms / FRAME_MS) % COUNT_OF(frames)],
                  (double)wait_ms / 1000, buffer_text(&self->wait));
    if (total_ms - wait_ms >= NOTABLE_MS)
        buffer_printf(&raw, " (%.1f s in all)", (double)total_ms / 1000);
    if (json_array_size(field(run, "steps")) > 1)
        append_steps(&raw, field(run, "steps"));
    AUTO_BUFFER buffer line = {0};
    append_harmless(&line, raw.data, raw.size);
    wait_line_erase();
    print_within(stderr, STYLE_DIM, line.data, terminal_width(stderr) - 1);
}

void wait_line_erase(void)
{
    if (terminal_is_live(stderr))
        (void)fputs("\r\033[K", stderr);
}

void wait_line_end(wait_line *self)
{
    wait_line_erase();
    buffer_release(&self->wait);
}
