#include "broker/server/audit_search.h"
#include "common/clock.h"
#include "common/json.h"
#include "common/memory.h"
#include "common/text.h"
#include "common/whole_word.h"
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

enum { WINDOW_BYTES = 256 << 10, LINE_MAX_BYTES = 16 << 20, ROTATIONS_MAX = 1000 };
/* Lines are in the order of their times, unless the clock was set back. */
#define DISORDER_MAX (INT64_C(86400) * 1000000)

/* A cursor names its file by inode, which a rotation does not change. */
typedef struct {
    int rotation;
    struct stat file;
    int64_t end; /* of what is still unread */
} place;

typedef struct {
    const audit_filter *wanted;
    iso_time since, until, too_old;
    const char *table; /* without its schema */
    int64_t found;
    bool is_over;
    buffer *entries;
} search;

static char *path_of(const char *path, int rotation)
{
    return rotation ? text_format("%s.%d", path, rotation) : text_copy(path);
}

/* The log itself is absent from its rotation until the next line. */
static bool find_file(const char *path, int rotation, place *out)
{
    AUTO_FREE char *name = path_of(path, rotation);
    if (rotation > ROTATIONS_MAX || stat(name, &out->file) != 0 || !S_ISREG(out->file.st_mode))
        return rotation == 0 && find_file(path, 1, out);
    out->rotation = rotation;
    out->end = out->file.st_size;
    return true;
}

static bool find_cursor(const char *path, const char *cursor, place *out)
{
    char *rest;
    uintmax_t inode = strtoumax(cursor, &rest, 16);
    int64_t end = *rest == '-' ? strtoll(rest + 1, &rest, 16) : -1;
    bool exists = end >= 0 && !*rest && find_file(path, 0, out);
    while (exists && out->file.st_ino != inode)
        exists = find_file(path, out->rotation + 1, out);
    out->end = end;
    return exists && end <= out->file.st_size;
}

static bool has(const json_t *entry, const char *name, const char *wanted)
{
    return !wanted || text_equal(field_text(entry, name), wanted);
}

/* `key` also stands for `key.create`. Version 0.1.0 wrote only queries, and no event. */
static bool is_event(const json_t *entry, const char *wanted)
{
    const char *event = field_text_or(entry, "event", "query");
    return text_starts_with(event, wanted) && strchr(".", event[strlen(wanted)]);
}

/* A table is sought in the text, which also finds a query that was refused, or that no parser
 * takes. */
static bool matches(const search *self, const json_t *entry)
{
    const audit_filter *wanted = self->wanted;
    const char *time = field_text(entry, "time");
    return time && has(entry, "tenant", wanted->tenant) && has(entry, "user", wanted->user) &&
           has(entry, "db", wanted->db) && has(entry, "outcome", wanted->outcome) &&
           (!wanted->event || is_event(entry, wanted->event)) &&
           (!self->table || whole_word_find(field_text_or(entry, "sql", ""), self->table)) &&
           (!wanted->since || strcmp(time, self->since.text) >= 0) &&
           (!wanted->until || strcmp(time, self->until.text) < 0);
}

/* Spares most lines the parser. A user's, a tenant's or a database's name needs no escape. */
static bool may_match(const search *self, const char *line)
{
    const audit_filter *wanted = self->wanted;
    const char *const needed[] = {wanted->user, wanted->outcome, wanted->db, wanted->tenant};
    for (size_t i = 0; i < COUNT_OF(needed); i++)
        if (needed[i] && !strstr(line, needed[i]))
            return false;
    return !self->table || strpbrk(self->table, "\"\\") || strcasestr(line, self->table);
}

static void consider(search *self, const char *line)
{
    static const char opening[] = "{\"time\": \"";
    if (self->wanted->since && text_starts_with(line, opening))
        self->is_over = strcmp(line + strlen(opening), self->too_old.text) < 0;
    json_auto_t *entry = may_match(self, line) ? json_loads(line, JSON_ALLOW_NUL, NULL) : NULL;
    if (!matches(self, entry))
        return;
    if (self->found++ > 0)
        buffer_append_char(self->entries, ',');
    buffer_append_text(self->entries, line);
}

/* Takes the window's whole lines from its end, and gives the size of what is left. */
static size_t scan(search *self, char *window, size_t size, bool begins_file)
{
    while (size > 0 && self->found < self->wanted->limit && !self->is_over) {
        const char *line_break = memrchr(window, '\n', size - 1);
        if (!line_break && !begins_file)
            break;
        size_t start = line_break ? (size_t)(line_break + 1 - window) : 0;
        window[size] = '\0';
        consider(self, window + start);
        size = start;
    }
    return size;
}

static bool read_window(search *self, const char *path, place *at, failure *why)
{
    AUTO_FREE char *name = path_of(path, at->rotation);
    AUTO_CLOSE int fd = open(name, O_RDONLY | O_CLOEXEC);
    for (int64_t most = WINDOW_BYTES;; most *= 4) {
        int64_t start = at->end > most ? at->end - most : 0;
        size_t size = (size_t)(at->end - start);
        AUTO_FREE char *window = memory_new(size + 1, 1);
        if (fd < 0 || pread(fd, window, size, start) < 0)
            return fail(why, KIND_INVALID_REQUEST, "the audit log cannot be read: %s",
                        strerror(errno));
        size_t left = scan(self, window, size, start == 0 || most >= LINE_MAX_BYTES);
        if (left < size || size == 0) {
            at->end = start + (int64_t)left;
            return true;
        }
    }
}

bool audit_search(const char *path, const audit_filter *wanted, audit_page *out, failure *why)
{
    place at;
    if (wanted->cursor && !find_cursor(path, wanted->cursor, &at))
        return fail(why, KIND_INVALID_REQUEST,
                    "the cursor is of no audit log that this broker has; search afresh");
    const char *dot = wanted->table ? strrchr(wanted->table, '.') : NULL;
    search self = {
        .wanted = wanted,
        .since = clock_format(wanted->since),
        .until = clock_format(wanted->until),
        .too_old = clock_format(wanted->since > DISORDER_MAX ? wanted->since - DISORDER_MAX : 0),
        .table = dot ? dot + 1 : wanted->table,
        .entries = &out->entries};
    bool exists = wanted->cursor || find_file(path, 0, &at);
    buffer_append_char(&out->entries, '[');
    if (exists && !read_window(&self, path, &at, why))
        return false;
    buffer_append_char(&out->entries, ']');
    if (exists && !self.is_over && (at.end > 0 || find_file(path, at.rotation + 1, &at)))
        out->next = short_format("%jx-%" PRIx64, (uintmax_t)at.file.st_ino, at.end);
    return true;
}
