#include "planner/caption/subjects.h"
#include "common/memory.h"

static const char clause_words[] =
    "and but while whereas followed then than ahead behind versus vs "
    "compared against et mais tandis suivi* puis devant contre и но "
    "затем против тогда";
/* These divide "10 in May to 20 in June", but not "10 belong to Ana". */
static const char weak_clause_words[] = "to a а до";
static const char list_words[] = "and et и the le la les l in en au aux du de des d в у";

/* What has been said so far of the rows that are meant. */
typedef struct {
    subject list;
    bit_set list_facets;
    bit_set within; /* the rows that other names leave, as 2023 does in "In 2023, A and B" */
    bit_set within_facets;
} topic;

#define ANY_ROW (~(bit_set)0)

/* The index of the name that follows the one at `at` in a list, or 0. */
static size_t next_in_list(const token_list *caption, size_t at)
{
    size_t next = at + 1;
    while (token_at(caption, next)->kind == TOKEN_COMMA ||
           token_is(token_at(caption, next), list_words))
        next++;
    return token_at(caption, next)->facets & token_at(caption, at)->facets ? next : 0;
}

static size_t list_end(const token_list *caption, size_t at)
{
    for (size_t next; (next = next_in_list(caption, at));)
        at = next;
    return at + 1;
}

static size_t clause_end(const token_list *caption, size_t start)
{
    bool has_name = false;
    bool has_number = false;
    size_t at = start;
    while (at < caption->count) {
        const token *said = &caption->items[at];
        has_name |= said->kind == TOKEN_NAME;
        has_number |= said->kind == TOKEN_NUMBER;
        at = said->kind == TOKEN_NAME ? list_end(caption, at) : at + 1;
        if (said->kind == TOKEN_COMMA || said->kind == TOKEN_STOP || token_is(said, clause_words) ||
            (has_name && has_number && token_is(said, weak_clause_words)))
            break;
    }
    return at;
}

static bit_set rows_of(const subject *list)
{
    bit_set rows = 0;
    for (size_t i = 0; i < list->count; i++)
        rows |= list->members[i];
    return rows;
}

static void narrow(topic *self, bit_set rows, bit_set facets)
{
    self->within &= rows;
    self->within_facets |= facets;
}

static void add_list(topic *self, const token_list *caption, size_t start)
{
    subject list = {.members = {caption->items[start].rows}, .count = 1, .named_at = start};
    for (size_t at = start; list.count < ROWS_SHOWN && (at = next_in_list(caption, at));)
        list.members[list.count++] = caption->items[at].rows;
    if (list.count <= self->list.count) {
        narrow(self, rows_of(&list), caption->items[start].facets);
        return;
    }
    if (self->list.count > 0)
        narrow(self, rows_of(&self->list), self->list_facets);
    self->list = list;
    self->list_facets = caption->items[start].facets;
}

static topic topic_of_clause(const token_list *caption, size_t start, size_t end)
{
    topic found = {.within = ANY_ROW};
    for (size_t at = start; at < end; at++) {
        if (caption->items[at].kind == TOKEN_NAME) {
            add_list(&found, caption, at);
            at = list_end(caption, at) - 1;
        }
    }
    return found;
}

/* "Brazil had 5 in 2023 and 7 in 2024" is still about Brazil at its end. */
static void inherit(topic *self, const topic *earlier)
{
    bit_set said = self->list_facets | self->within_facets;
    if (earlier->list.count > 0 && !(earlier->list_facets & said))
        narrow(self, rows_of(&earlier->list), earlier->list_facets);
    if (!(earlier->within_facets & said))
        narrow(self, earlier->within, earlier->within_facets);
}

/* "With 13 customers, the USA leads" names its subject late. */
static topic topic_ahead(const token_list *caption, size_t start)
{
    topic found = {0};
    for (size_t end; found.list.count == 0 && start < caption->count &&
                     token_at(caption, start - 1)->kind != TOKEN_STOP;
         start = end) {
        end = clause_end(caption, start);
        found = topic_of_clause(caption, start, end);
    }
    return found;
}

static subject subject_of(const topic *self, bool is_own_clause)
{
    subject meant = self->list;
    for (size_t i = 0; i < meant.count; i++)
        meant.members[i] &= self->within;
    meant.is_own_clause = is_own_clause;
    return meant;
}

subject *subjects_find(const token_list *caption)
{
    subject *subjects = memory_new(caption->count + 1, sizeof(subject));
    topic current = {.within = ANY_ROW};
    bool has_sentence_named = false;
    for (size_t start = 0, end; start < caption->count; start = end) {
        end = clause_end(caption, start);
        topic found = topic_of_clause(caption, start, end);
        bool is_own_clause = found.list.count > 0;
        if (!is_own_clause && !has_sentence_named)
            found = topic_ahead(caption, end);
        if (found.list.count > 0) {
            inherit(&found, &current);
            current = found;
        }
        for (size_t at = start; at < end; at++)
            subjects[at] = subject_of(&current, is_own_clause);
        has_sentence_named =
            (has_sentence_named || is_own_clause) && caption->items[end - 1].kind != TOKEN_STOP;
    }
    return subjects;
}
