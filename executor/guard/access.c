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

typedef struct {
    pattern_list allow;
    pattern_list deny;
} list_pair;

struct access_rules {
    list_pair own;
    bool is_granted;
    LIST_OF(list_pair) grants;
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

static bool parse_grants(access_rules *self, const grant_terms *terms, failure *why)
{
    self->is_granted = true;
    if (terms->lists.count == 0 || terms->lists.count > GRANTS_ADDED_MAX)
        return fail(why, KIND_INVALID_REQUEST, "a task runs under 1 to %d grants",
                    GRANTS_ADDED_MAX);
    for (size_t i = 0; i < terms->lists.count; i++) {
        list_pair *parsed = LIST_ADD(&self->grants);
        if (!parse_list(&parsed->allow, &terms->lists.items[i].allow, why) ||
            !parse_list(&parsed->deny, &terms->lists.items[i].deny, why))
            return false;
    }
    return true;
}

access_rules *access_new(const source_options *options, failure *why)
{
    access_rules *self = NEW(access_rules);
    self->unicode = newlocale(LC_CTYPE_MASK, "C.UTF-8", (locale_t)0);
    if (!parse_list(&self->own.allow, &options->allow, why) ||
        !parse_list(&self->own.deny, &options->deny, why) ||
        (options->grants && !parse_grants(self, options->grants, why)))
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
    release_list(&(*self)->own.allow);
    release_list(&(*self)->own.deny);
    for (size_t i = 0; i < (*self)->grants.count; i++) {
        release_list(&(*self)->grants.items[i].allow);
        release_list(&(*self)->grants.items[i].deny);
    }
    free((*self)->grants.items);
    if ((*self)->unicode)
        freelocale((*self)->unicode);
    free(*self);
    *self = NULL;
}

static bool has_patterns(const list_pair *self)
{
    return self->allow.count > 0 || self->deny.count > 0;
}

bool access_restricts(const access_rules *self)
{
    bool each_grant_does = self->is_granted;
    for (size_t i = 0; i < self->grants.count; i++)
        each_grant_does &= has_patterns(&self->grants.items[i]);
    return has_patterns(&self->own) || each_grant_does;
}

bool access_has_allow_list(const access_rules *self)
{
    bool any = self->own.allow.count > 0;
    for (size_t i = 0; i < self->grants.count; i++)
        any |= self->grants.items[i].allow.count > 0;
    return any;
}

bool access_has_deny_list(const access_rules *self)
{
    bool any = self->own.deny.count > 0;
    for (size_t i = 0; i < self->grants.count; i++)
        any |= self->grants.items[i].deny.count > 0;
    return any;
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

static bool is_allowed(const access_rules *self, list_pair *lists, column_path path)
{
    return lists->allow.count == 0 || list_matches(&lists->allow, self->unicode, path);
}

grant_votes access_votes(access_rules *self, column_path path)
{
    grant_votes votes = {0};
    for (size_t i = 0; i < self->grants.count; i++) {
        list_pair *lists = &self->grants.items[i];
        votes.allowing |= (uint32_t)is_allowed(self, lists, path) << i;
        votes.denying |= (uint32_t)list_matches(&lists->deny, self->unicode, path) << i;
    }
    return votes;
}

static bool votes_show(grant_votes votes)
{
    return (votes.allowing & ~votes.denying) != 0;
}

bool votes_deny(grant_votes votes)
{
    return votes.denying != 0 && !votes_show(votes);
}

bool access_denies(access_rules *self, column_path path)
{
    return list_matches(&self->own.deny, self->unicode, path) ||
           votes_deny(access_votes(self, path));
}

static bool ends_in_name(const pattern_list *self, const char *name)
{
    for (const pattern *each = self->patterns; each < self->patterns + self->count; each++) {
        size_t last = each->part_count - 1;
        while (last > 0 && text_equal(each->parts[last], "*"))
            last--;
        if (fnmatch(each->parts[last], name, FNM_CASEFOLD) == 0)
            return true;
    }
    return false;
}

bool access_denies_name(const access_rules *self, const char *name)
{
    locale_t previous = uselocale(self->unicode);
    bool any = ends_in_name(&self->own.deny, name);
    for (size_t i = 0; i < self->grants.count; i++)
        any |= ends_in_name(&self->grants.items[i].deny, name);
    uselocale(previous);
    return any;
}

/* Every list is tried, so that each pattern learns whether it has matched. */
bool access_shows(access_rules *self, column_path path)
{
    bool allowed = is_allowed(self, &self->own, path);
    bool denied = list_matches(&self->own.deny, self->unicode, path);
    bool granted = !self->is_granted || votes_show(access_votes(self, path));
    return allowed && !denied && granted;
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
    const list_pair *pairs = self->is_granted ? self->grants.items : &self->own;
    for (size_t i = 0; i < (self->is_granted ? self->grants.count : 1); i++) {
        warn_of_list(&pairs[i].allow, "allow", warnings);
        warn_of_list(&pairs[i].deny, "deny", warnings);
    }
}
