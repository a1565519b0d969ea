#include "common/log.h"
#include "common/clock.h"
#include "common/file.h"
#include "common/json.h"
#include "common/memory.h"
#include "common/settings.h"
#include "common/text.h"
#include <limits.h>
#include <unistd.h>

static const char *const level_names[] = {"debug", "info", "warning", "error"};
static const char *program_name = "askq";
static log_level least_level = LEVEL_INFO;
static _Thread_local bool is_gathering;
static _Thread_local buffer gathered;

void log_start(const char *program)
{
    program_name = program;
    for (size_t level = 0; level < COUNT_OF(level_names); level++) {
        if (text_equal(setting_text("log_level"), level_names[level])) {
            least_level = (log_level)level;
            return;
        }
    }
    log_write(LEVEL_WARNING, NULL, "ASKQ_LOG_LEVEL must be debug, info, warning or error");
}

static void write_gathered(void)
{
    file_write_all(STDERR_FILENO, gathered.data, gathered.size);
    buffer_release(&gathered);
}

void log_gather(bool on)
{
    is_gathering = on;
    write_gathered();
}

void log_text(log_level level, const char *run, const char *text)
{
    if (level < least_level)
        return;
    AUTO_BUFFER buffer line = {0};
    json_append_text(&line, "{\"time\": ", clock_format(clock_wall_us()).text);
    json_append_text(&line, ", \"level\": ", level_names[level]);
    json_append_text(&line, ", \"program\": ", program_name);
    if (run)
        json_append_text(&line, ", \"run\": ", run);
    json_append_text(&line, ", \"message\": ", text);
    buffer_append_text(&line, "}\n");

    /* Whole lines in writes that a pipe keeps whole, so that those of processes that share a log
     * never interleave. */
    if (gathered.size + line.size > PIPE_BUF)
        write_gathered();
    buffer_append(&gathered, line.data, line.size);
    if (!is_gathering || level > LEVEL_INFO)
        write_gathered();
}

void log_write(log_level level, const char *run, const char *format, ...)
{
    if (level < least_level)
        return;
    AUTO_BUFFER buffer text = {0};
    va_list arguments;
    va_start(arguments, format);
    buffer_vprintf(&text, format, arguments);
    va_end(arguments);
    log_text(level, run, buffer_text(&text));
}
