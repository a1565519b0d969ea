#include "executor/profile/join_names.h"
#include "common/name_words.h"
#include "common/text.h"
#include <string.h>

enum { WHOLE_NAME = 4, SAME_COLUMN = 3, PART_OF_NAME = 2, ABBREVIATION = 1 };
enum { ABBREVIATION_BYTES = 4, STEM_MIN_BYTES = 3 };

/* The longer of two that end alike comes first. */
static const char *const key_endings[] = {"uuid",   "guid", "id", "key",  "code",
                                          "number", "num",  "no", "nr",   "ref",
                                          "fk",     "sk",   "cd", "name", NULL};

static bool ends_with(const char *text, const char *ending)
{
    size_t size = strlen(text);
    return size >= strlen(ending) && text_equal(text + size - strlen(ending), ending);
}

/* `mark` keeps the handles of one kind apart from those of another. */
static void add_handle(join_handles *self, const char *mark, const char *words, int weight)
{
    buffer text = {0};
    buffer_append_text(&text, mark);
    for (const char *at = words; *at; at++)
        if (*at != ' ')
            buffer_append_char(&text, *at);
    *LIST_ADD(self) = (join_handle){buffer_take(&text), weight};
}

static void make_singular(char *words)
{
    size_t size = strlen(words);
    if (ends_with(words, "ies"))
        memcpy(words + size - strlen("ies"), "y", sizeof "y");
    else if (ends_with(words, "sses") || ends_with(words, "xes") || ends_with(words, "ches") ||
             ends_with(words, "tuses"))
        words[size - strlen("es")] = '\0';
    else if (ends_with(words, "s") && !ends_with(words, "ss") && !ends_with(words, "us"))
        words[size - 1] = '\0';
}

/* Cuts off an ending such as "id", and gives whether there was one. */
static bool cut_key_ending(char *words)
{
    for (const char *const *ending = key_endings; *ending; ending++) {
        if (!ends_with(words, *ending) || strlen(words) < strlen(*ending) + STEM_MIN_BYTES)
            continue;
        size_t size = strlen(words) - strlen(*ending);
        words[size - (words[size - 1] == ' ')] = '\0';
        return true;
    }
    return false;
}

/* The same name at both ends, apart from a table's initials: o_custkey and c_custkey. */
static void add_column_handle(join_handles *self, const catalog_column *column)
{
    AUTO_FREE char *words = name_words(column->name);
    size_t first = strcspn(words, " ");
    bool has_initials = first <= 2 && words[first] && !name_starts(words, PHRASES("id")) &&
                        !text_in(words + first + 1, key_endings);
    const char *name = has_initials ? words + first + 1 : words;
    AUTO_FREE char *stem = text_copy(name);
    if (!ends_with(name, "name") && (cut_key_ending(stem) || text_starts_with(name, "id ")))
        add_handle(self, "=", name, SAME_COLUMN);
}

static void add_own_table_handle(join_handles *self, const catalog_table *entry)
{
    *LIST_ADD(self) = (join_handle){text_format("^%s", entry->name), PART_OF_NAME};
}

join_handles join_handles_of_parent(const catalog_table *entry, const catalog_column *column)
{
    join_handles handles = {0};
    const char *dot = strrchr(entry->name, '.');
    AUTO_FREE char *words = name_words(dot ? dot + 1 : entry->name);
    add_handle(&handles, "+", words, WHOLE_NAME);
    make_singular(words);
    add_handle(&handles, "", words, WHOLE_NAME);
    for (const char *space = words; (space = strchr(space, ' ')); space++)
        add_handle(&handles, "", space + 1, PART_OF_NAME);
    for (const char *const *prefix = PHRASES("dim", "tbl", "ref", "lkp"); *prefix; prefix++)
        if (text_starts_with(words, *prefix))
            add_handle(&handles, "", words + strlen(*prefix), WHOLE_NAME);
    if (strcspn(words, " ") > ABBREVIATION_BYTES) {
        words[ABBREVIATION_BYTES] = '\0';
        add_handle(&handles, "+", words, ABBREVIATION);
    }
    add_column_handle(&handles, column);
    add_own_table_handle(&handles, entry);
    return handles;
}

join_handles join_handles_of_child(const catalog_table *entry, const catalog_column *column)
{
    join_handles handles = {0};
    AUTO_FREE char *words = name_words(column->name);
    add_handle(&handles, "", words, PART_OF_NAME);
    const char *stem = words;
    if (name_starts(words, PHRASES("id", "fk")) && strchr(words, ' '))
        stem = strchr(words, ' ') + 1;
    if (cut_key_ending(words) || stem > words) {
        add_handle(&handles, "", stem, WHOLE_NAME);
        /* Only beside "id" is a plural or a clipped word a table's name: `orders` is a count. */
        add_handle(&handles, "+", stem, WHOLE_NAME);
        for (const char *space = stem; (space = strchr(space, ' ')); space++)
            add_handle(&handles, "", space + 1, PART_OF_NAME);
        if (text_equal(stem, "parent"))
            add_own_table_handle(&handles, entry);
    }
    add_column_handle(&handles, column);
    return handles;
}

void join_handles_release(join_handles *self)
{
    for (size_t i = 0; i < self->count; i++)
        free(self->items[i].text);
    free(self->items);
    *self = (join_handles){0};
}
