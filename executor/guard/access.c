#include "executor/guard/access.h"
#include "common/memory.h"
#include "common/text.h"
#include <fnmatch.h>
#include <locale.h>
#include <string.h>

enum { PARTS_MAX = 3 };

typedef struct {
    char *text;
    char *parts[PARTS_MAX]; /* for fnmatch */
    size_t part_count;
    bool has_wildcard;
    bool matched;
} pattern;

typedef struct {
    pattern *patterns;
    size_t count;
} pattern_list;

struct access_rules {
    pattern_list allow;
    pattern_list deny;
    locale_t unicode; /* in which case and `?` go by letters, not bytes */
};

/* Reads up to the next dot outside double quotes. Only unquoted * and ? are wildcards. */
static bool parse_part(pattern *self, const char **cursor)
{
    AUTO_BUFFER buffer part = {0};
    bool quoted = false;
    const char *at = *cursor;
    for (; *at && (quoted || *at != '.'); at++) {
        if (*at == '"' && !(quoted && at[1] == '"')) {
            quoted = !quoted;
            continue;
        }
        at += *at == '"';
        bool wildcard = !quoted && (*at == '*' || *at == '?');
        self->has_wildcard |= wildcard;
        if (!wildcard && strchr("*?[\\", *at))
            buffer_append_char(&part, '\\');
        buffer_append_char(&part, *at);
    }
    *cursor = at;
    if (quoted || part.size == 0 || self->part_count == PARTS_MAX)
        return false;
    self->parts[self->part_count++] = buffer_take(&part);
    return true;
}

static bool parse_list(pattern_list *self, const text_list *texts, failure *why)
{
    self->patterns = memory_new(texts->count, sizeof(pattern));
    for (size_t i = 0; i < texts->count; i++) {
        pattern *parsed = &self->patterns[self->count++];
        parsed->text = text_copy(texts->items[i]);
        const char *at = parsed->text;
        do {
            if (!parse_part(parsed, &at))
                return fail(why, KIND_INVALID_REQUEST,
                            "the pattern '%s' is not TABLE, SCHEMA.TABLE, TABLE.COLUMN or "
                            "SCHEMA.TABLE.COLUMN",
                            parsed->text);
        } while (*at++ == '.');
    }
    return true;
}

access_rules *access_new(const source_options *options, failure *why)
{
    access_rules *self = NEW(access_rules);
    self->unicode = newlocale(LC_CTYPE_MASK, "C.UTF-8", (locale_t)0);
    if (!parse_list(&self->allow, &options->allow, why) ||
        !parse_list(&self->deny, &options->deny, why))
        access_destroy(&self);
    return self;
}

static void release_list(pattern_list *self)
{
    for (size_t i = 0; i < self->count; i++) {
        free(self->patterns[i].text);
        for (size_t part = 0; part < PARTS_MAX; part++)
            free(self->patterns[i].parts[part]);
    }
    free(self->patterns);
}

void access_destroy(access_rules **self)
{
    if (!*self)
        return;
    release_list(&(*self)->allow);
    release_list(&(*self)->deny);
    if ((*self)->unicode)
        freelocale((*self)->unicode);
    free(*self);
    *self = NULL;
}

bool access_restricts(const access_rules *self)
{
    return self->allow.count > 0 || self->deny.count > 0;
}

static bool parts_match(const pattern *self, const char *const *names)
{
    for (size_t i = 0; i < self->part_count; i++)
        if (fnmatch(self->parts[i], names[i], FNM_CASEFOLD) != 0)
            return false;
    return true;
}

static bool pattern_matches(const pattern *self, column_path path)
{
    const char *const names[PARTS_MAX] = {path.schema, path.table, path.column};
    /* A lone `p*` is about tables: it must not take in the whole of the schema `public`. */
    bool may_start_at_schema = self->part_count > 1 || !self->has_wildcard;
    return (may_start_at_schema && parts_match(self, names)) ||
           (self->part_count < PARTS_MAX && parts_match(self, names + 1));
}

static bool list_matches(pattern_list *self, locale_t locale, column_path path)
{
    locale_t previous = uselocale(locale);
    bool any = false;
    for (size_t i = 0; i < self->count; i++)
        if (pattern_matches(&self->patterns[i], path))
            any = self->patterns[i].matched = true;
    uselocale(previous);
    return any;
}

bool access_denies(access_rules *self, column_path path)
{
    return list_matches(&self->deny, self->unicode, path);
}

bool access_denies_name(const access_rules *self, const char *name)
{
    locale_t previous = uselocale(self->unicode);
    bool any = false;
    for (const pattern *each = self->deny.patterns; each < self->deny.patterns + self->deny.count;
         each++) {
        size_t last = each->part_count - 1;
        while (last > 0 && text_equal(each->parts[last], "*"))
            last--;
        any |= fnmatch(each->parts[last], name, FNM_CASEFOLD) == 0;
    }
    uselocale(previous);
    return any;
}

bool access_shows(access_rules *self, column_path path)
{
    bool allowed = self->allow.count == 0 || list_matches(&self->allow, self->unicode, path);
    return !access_denies(self, path) && allowed;
}

static void warn_of_list(const pattern_list *self, const char *name, json_t *warnings)
{
    for (size_t i = 0; i < self->count; i++) {
        if (!self->patterns[i].matched)
            json_array_append_new(warnings,
                                  notice_new("unmatched_pattern",
                                             "the %s pattern '%s' matches nothing; a column is "
                                             "written TABLE.COLUMN or *.COLUMN",
                                             name, self->patterns[i].text));
    }
}

void access_warn_unmatched(const access_rules *self, json_t *warnings)
{
    warn_of_list(&self->allow, "allow", warnings);
    warn_of_list(&self->deny, "deny", warnings);
}
