#include "client/console/terminal.h"
#include "common/json.h"
#include "common/text.h"
#include <string.h>
#include <sys/ioctl.h>
#include <unistd.h>
#include <utf8proc.h>

enum { FALLBACK_WIDTH = 80, REPLACEMENT_CHARACTER = 0xFFFD };

static const char *const style_codes[STYLE_SERIES + SERIES_STYLES] = {
    "0", "1", "2", "32", "33", "1;31", "36", "35", "33", "32", "34",
};

bool terminal_is_live(FILE *stream)
{
    return isatty(fileno(stream)) && !text_equal(getenv("TERM"), "dumb");
}

size_t terminal_width(FILE *stream)
{
    struct winsize size;
    if (ioctl(fileno(stream), TIOCGWINSZ, &size) != 0)
        return SIZE_MAX;
    return size.ws_col > 0 ? size.ws_col : FALLBACK_WIDTH;
}

/* Returns the character's size in bytes, which is 1 for an invalid one. */
static size_t next_character(const char *text, size_t size, utf8proc_int32_t *code)
{
    utf8proc_ssize_t used =
        utf8proc_iterate((const utf8proc_uint8_t *)text, (utf8proc_ssize_t)size, code);
    if (used < 1) {
        *code = REPLACEMENT_CHARACTER;
        return 1;
    }
    return (size_t)used;
}

/* Direction overrides count: they can make a query read as another. */
static bool is_control(utf8proc_int32_t code)
{
    return code < 0x20 || (code >= 0x7F && code < 0xA0) || (code >= 0x2028 && code <= 0x202E) ||
           (code >= 0x2066 && code <= 0x2069);
}

static void append_escaped(buffer *out, const char *text, size_t size, bool keep_layout)
{
    for (size_t at = 0, used; at < size; at += used) {
        utf8proc_int32_t code;
        used = next_character(text + at, size - at, &code);
        bool is_layout = code == '\n' || code == '\t';
        if (!is_control(code) || (is_layout && keep_layout))
            text_append_utf8(out, text + at, used);
        else if (is_layout)
            buffer_append_text(out, code == '\n' ? "\\n" : "\\t");
        else if (!(keep_layout && code == '\r' && at + 1 < size && text[at + 1] == '\n'))
            buffer_printf(out, code < 0x80 ? "\\x%02x" : "\\u%04x", (unsigned)code);
    }
}

void append_harmless(buffer *out, const char *text, size_t size)
{
    append_escaped(out, text, size, false);
}

void say(FILE *stream, style look, const char *format, ...)
{
    AUTO_BUFFER buffer raw = {0};
    va_list arguments;
    va_start(arguments, format);
    buffer_vprintf(&raw, format, arguments);
    va_end(arguments);
    AUTO_BUFFER buffer text = {0};
    append_escaped(&text, buffer_text(&raw), raw.size, true);
    if (stream == stderr)
        (void)fflush(stdout);
    if (look != STYLE_PLAIN && !getenv("NO_COLOR") && terminal_is_live(stream))
        (void)fprintf(stream, "\033[%sm%s\033[0m", style_codes[look], buffer_text(&text));
    else
        (void)fputs(buffer_text(&text), stream);
}

/* Returns how many bytes fit in `limit` columns, and sets *width to the columns that they take. */
static size_t measure(const char *text, size_t limit, size_t *width)
{
    size_t size = strlen(text);
    size_t at = 0;
    for (*width = 0; at < size;) {
        utf8proc_int32_t code;
        size_t used = next_character(text + at, size - at, &code);
        size_t wider = *width + (size_t)utf8proc_charwidth(code);
        if (wider > limit)
            break;
        *width = wider;
        at += used;
    }
    return at;
}

size_t text_width(const char *text)
{
    size_t width;
    measure(text, SIZE_MAX, &width);
    return width;
}

size_t print_within(FILE *stream, style look, const char *text, size_t width)
{
    size_t used;
    if (text[measure(text, width, &used)] == '\0') {
        say(stream, look, "%s", text);
        return used;
    }
    size_t size = measure(text, width > 0 ? width - 1 : 0, &used);
    say(stream, look, "%.*s…", (int)size, text);
    return used + 1;
}

void print_json(const json_t *value)
{
    AUTO_BUFFER buffer line = {0};
    json_append(&line, value);
    buffer_append_char(&line, '\n');
    (void)fwrite(line.data, 1, line.size, stdout);
}

void print_reply(const message *reply)
{
    static const char *const envelope[] = {"v", "type", "id", "parts", NULL};
    json_auto_t *fields = json_copy(reply->head);
    for (const char *const *name = envelope; *name; name++)
        json_object_del(fields, *name);
    print_json(fields);
}

void print_error(const json_t *error)
{
    say(stderr, STYLE_ERROR, "askq: %s: ", field_text_or(error, "kind", "error"));
    say(stderr, STYLE_PLAIN, "%s\n", field_text_or(error, "message", ""));
}

void print_warnings(const json_t *warnings)
{
    size_t index;
    json_t *warning;
    json_array_foreach (warnings, index, warning) {
        say(stderr, STYLE_WARNING, "warning: %s: %s\n", field_text_or(warning, "kind", ""),
            field_text_or(warning, "message", ""));
    }
}
