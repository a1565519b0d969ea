#include "common/memory.h"
#include "common/text.h"
#include "executor/guard/sqlite_additions.h"
#include <stdlib.h>
#define PCRE2_CODE_UNIT_WIDTH 8
#include <pcre2.h>

/* These bound one try at one place of a text. The query's time limit bounds their sum. */
enum { PATTERN_MAX_BYTES = 10000, STEPS_MAX = 1000000, HEAP_MAX_KIB = 32 << 10 };

typedef struct {
    pcre2_code *code;
    pcre2_match_data *match;
    pcre2_match_context *limits;
} pattern;

static void pattern_free(void *compiled)
{
    pattern *self = compiled;
    pcre2_match_context_free(self->limits);
    pcre2_match_data_free(self->match);
    pcre2_code_free(self->code);
    free(self);
}

static void report(sqlite3_context *context, const char *what, int error)
{
    PCRE2_UCHAR reason[160];
    pcre2_get_error_message(error, reason, sizeof reason);
    AUTO_FREE char *message = text_format("%s: %s", what, (const char *)reason);
    sqlite3_result_error(context, message, -1);
}

static pattern *pattern_new(sqlite3_context *context, sqlite3_value *source)
{
    const uint32_t options = PCRE2_UTF | PCRE2_UCP | PCRE2_MATCH_INVALID_UTF |
                             PCRE2_DOLLAR_ENDONLY | PCRE2_NEVER_BACKSLASH_C;
    PCRE2_SPTR text = sqlite3_value_text(source);
    PCRE2_SIZE size = (PCRE2_SIZE)sqlite3_value_bytes(source);
    int error = PCRE2_ERROR_PATTERN_STRING_TOO_LONG;
    PCRE2_SIZE place;
    pcre2_code *code =
        size > PATTERN_MAX_BYTES ? NULL : pcre2_compile(text, size, options, &error, &place, NULL);
    if (!code) {
        report(context, "invalid regular expression", error);
        return NULL;
    }
    pattern *self = NEW(pattern);
    *self = (pattern){code, memory_require(pcre2_match_data_create(1, NULL)),
                      memory_require(pcre2_match_context_create(NULL))};
    pcre2_set_match_limit(self->limits, STEPS_MAX);
    pcre2_set_heap_limit(self->limits, HEAP_MAX_KIB);
    return self;
}

/* `place` is that of the pattern among the two arguments. */
static void search(sqlite3_context *context, sqlite3_value **values, int place)
{
    sqlite3_value *subject = values[1 - place];
    if (sqlite3_value_type(subject) == SQLITE_NULL ||
        sqlite3_value_type(values[place]) == SQLITE_NULL)
        return;
    pattern *kept = sqlite3_get_auxdata(context, place);
    pattern *used = kept ? kept : pattern_new(context, values[place]);
    if (!used)
        return;
    PCRE2_SPTR text = sqlite3_value_text(subject);
    int found = pcre2_match(used->code, text, (PCRE2_SIZE)sqlite3_value_bytes(subject), 0, 0,
                            used->match, used->limits);
    if (found >= PCRE2_ERROR_NOMATCH)
        sqlite3_result_int(context, found >= 0);
    else
        report(context, "the regular expression is too costly", found);
    if (!kept)
        sqlite3_set_auxdata(context, place, used, pattern_free);
}

static void regexp(sqlite3_context *context, int count, sqlite3_value **values)
{
    (void)count;
    search(context, values, 0);
}

static void regexp_like(sqlite3_context *context, int count, sqlite3_value **values)
{
    (void)count;
    search(context, values, 1);
}

void sqlite_add_regexp(sqlite3 *handle)
{
    sqlite3_create_function(handle, "regexp", 2, ADDITION_FLAGS, NULL, regexp, NULL, NULL);
    sqlite3_create_function(handle, "regexp_like", 2, ADDITION_FLAGS, NULL, regexp_like, NULL,
                            NULL);
}
