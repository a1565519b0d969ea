#include "sql/mend/near.h"
#include "common/memory.h"
#include "common/text.h"
#include "sql/names.h"
#include <ctype.h>
#include <string.h>
#include <strings.h>

/* In a shorter word, one letter makes another word: date and rate, dept and debt. */
enum { TYPO_WORD_MIN = 5 };

/* In lower case, without what parts its words. */
static char *squeezed(const char *name)
{
    buffer out = {0};
    for (; *name; name++)
        if (!strchr("_ -", *name))
            buffer_append_char(&out, (char)tolower((unsigned char)*name));
    return buffer_take(&out);
}

static bool is_plural_of(const char *plural, const char *singular)
{
    size_t size = strlen(singular);
    if (size < 3 || strncmp(plural, singular, size - 1) != 0)
        return false;
    const char *ending = plural + size - 1;
    if (singular[size - 1] == 'y' && text_equal(ending, "ies"))
        return true;
    return *ending == singular[size - 1] &&
           (text_equal(ending + 1, "s") || text_equal(ending + 1, "es"));
}

static bool same_noun(const char *left, const char *right)
{
    return text_equal(left, right) || is_plural_of(left, right) || is_plural_of(right, left);
}

/* Whether `longer` is the table's name and then `shorter`. */
static bool adds_table(const char *longer, const char *shorter, const catalog_table *table)
{
    size_t size = strlen(longer);
    size_t tail = strlen(shorter);
    if (!table || tail == 0 || size <= tail || !text_equal(longer + size - tail, shorter))
        return false;
    AUTO_FREE char *prefix = text_copy_size(longer, size - tail);
    AUTO_FREE char *owner = squeezed(sql_table_own_name(table));
    return same_noun(prefix, owner);
}

static bool is_letter(char character)
{
    return isalpha((unsigned char)character);
}

/* Words of schemas that are one letter from another such word. Whoever wrote one meant it. */
static const char *const real_words[] = {
    "change",  "charge", "chart", "contact", "content", "context", "contract", "contest", "count",
    "country", "county", "court", "expert",  "export",  "grace",   "grade",    "grand",   "grant",
    "lease",   "modal",  "model", "place",   "plane",   "plant",   "plate",    "payer",   "player",
    "price",   "prime",  "prize", "quota",   "quote",   "scale",   "score",    "scope",   "shape",
    "share",   "stack",  "stage", "stars",   "start",   "state",   "stats",    "status",  "stock",
    "store",   "story",  "trace", "track",   "trail",   "train",   "trial",    "truck",   NULL};

/* Whether the word round `at` is one in its own right, or another role: employee and employer. */
static bool is_another_word(const char *written, const char *real, size_t at)
{
    size_t start = at;
    while (start > 0 && is_letter(written[start - 1]))
        start--;
    size_t end = at;
    while (is_letter(written[end]))
        end++;
    AUTO_FREE char *letters = text_copy_size(written + start, end - start);
    AUTO_FREE char *word = squeezed(letters);
    for (const char *const *known = real_words; *known; known++)
        if (text_equal(word, *known) || is_plural_of(word, *known))
            return true;
    bool is_ending = at > 0 && tolower((unsigned char)written[at - 1]) == 'e' &&
                     (end == at + 1 || (end == at + 2 && written[at + 1] == 's'));
    return is_ending && real[at] && strchr("edrEDR", written[at]) && strchr("edrEDR", real[at]);
}

/* A first letter or a digit that differs tells columns apart: fname and lname, line1 and line2. */
static bool is_typo(const char *written, const char *real)
{
    if (text_distance(written, real) != 1)
        return false;
    size_t at = 0;
    while (tolower((unsigned char)written[at]) == tolower((unsigned char)real[at]))
        at++;
    if (isdigit((unsigned char)written[at]) || isdigit((unsigned char)real[at]))
        return false;
    size_t start = at;
    while (start > 0 && is_letter(real[start - 1]))
        start--;
    size_t end = at;
    while (is_letter(real[end]))
        end++;
    bool is_swap =
        written[at] && real[at] && written[at] == real[at + 1] && written[at + 1] == real[at];
    return at > start && end - start + is_swap >= TYPO_WORD_MIN &&
           !is_another_word(written, real, at);
}

nearness near_name(const char *written, const char *real, const catalog_table *table)
{
    AUTO_FREE char *left = squeezed(written);
    AUTO_FREE char *right = squeezed(real);
    if (text_equal(left, right))
        return *left ? NEAR_LAYOUT : NEAR_NOT;
    if (same_noun(left, right) || adds_table(left, right, table) || adds_table(right, left, table))
        return NEAR_FORM;
    return is_typo(written, real) ? NEAR_TYPO : NEAR_NOT;
}

bool near_is_kind_of(const char *real, const char *written)
{
    size_t size = strlen(real);
    size_t tail = strlen(written);
    if (size <= tail || strcasecmp(real + size - tail, written) != 0)
        return false;
    const char *word = real + size - tail;
    return !is_letter(word[-1]) ||
           (isupper((unsigned char)word[0]) && islower((unsigned char)word[-1]));
}

bool near_names_table(const char *column, const catalog_table *table)
{
    AUTO_FREE char *name = squeezed(column);
    AUTO_FREE char *owner = squeezed(sql_table_own_name(table));
    size_t size = strlen(owner);
    if (size > 3 && owner[size - 1] == 's') /* what every plural shares with its singular */
        owner[size - (text_equal(owner + size - 3, "ies") ? 3 : 1)] = '\0';
    return strstr(name, owner) != NULL;
}

void near_offer(near_choice *self, const void *candidate, nearness level)
{
    if (level > self->level)
        *self = (near_choice){candidate, level};
    else if (level == self->level)
        self->best = NULL;
}
