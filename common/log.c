#include "common/log.h"
#include "common/clock.h"
#include "common/file.h"
#include "common/json.h"
#include "common/memory.h"
#include "common/settings.h"
#include "common/text.h"
#include <unistd.h>

static const char *const level_names[] = {"debug", "info", "warning", "error"};
static const char *program_name = "askq";
static log_level least_level = LEVEL_INFO;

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

void log_write(log_level level, const char *run, const char *format, ...)
{
    if (level < least_level)
        return;
    AUTO_BUFFER buffer text = {0};
    va_list arguments;
    va_start(arguments, format);
    buffer_vprintf(&text, format, arguments);
    va_end(arguments);

    json_auto_t *entry = json_object();
    field_set_text(entry, "time", clock_format(clock_wall_us()).text);
    field_set_text(entry, "level", level_names[level]);
    field_set_text(entry, "program", program_name);
    if (run)
        field_set_text(entry, "run", run);
    field_set_text(entry, "message", buffer_text(&text));

    /* One write, so that the lines of processes that share a log never interleave. */
    AUTO_BUFFER buffer line = {0};
    json_append(&line, entry);
    buffer_append_char(&line, '\n');
    file_write_all(STDERR_FILENO, line.data, line.size);
}
