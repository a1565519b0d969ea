#include "planner/caption/numbers.h"
#include "common/text.h"
#include "planner/caption/extremes.h"
#include "planner/context/words.h"

static const char span_words[] = "top bottom first last past premier* dernier* топ перв* последн*";
static const char bound_words[] = "than over above under below exceeding least most after before "
                                  "since более менее больше меньше свыше чем";

static bool question_has_pair(const hearing *self, const token *first, const token *second)
{
    for (size_t at = 0; at < self->question->count; at++)
        if (text_equal(token_at(self->question, at)->word, first->word) &&
            words_are_alike(token_at(self->question, at + 1)->word, second->word))
            return true;
    return false;
}

/* "Un client" and "no customers" are counts where the question is about clients or customers. */
static bool article_counts(const hearing *self, size_t at)
{
    const token *noun = said_at(self, at + 1);
    if (!self->answer->amounts || question_has_pair(self, said_at(self, at), noun))
        return false;
    return token_is(noun, "seul*") ||
           (word_weight(noun->word) == 1 && tokens_have_alike(self->question, noun->word) &&
            !token_is(said_at(self, at + 2), "de d moyen* total*"));
}

void settle_small_words(const hearing *self)
{
    for (size_t at = 0; at < self->caption->count; at++) {
        token *said = &self->caption->items[at];
        bool is_pronoun = token_is(said_at(self, at - 1), "the each every no which this that") ||
                          token_is(said_at(self, at + 1), "of из");
        if (token_states(said, 1) && !token_is(said, "1*") && is_pronoun) {
            said->kind = TOKEN_WORD;
        } else if (token_is(said, "un une no aucun aucune") && article_counts(self, at)) {
            said->kind = TOKEN_NUMBER;
            said->readings[0] = said->readings[1] = (reading){token_is(said, "un une"), 0};
        }
    }
}

bool follows_bound(const hearing *self, size_t at)
{
    const token *before = said_at(self, at - 1);
    if (token_is(before, "least most"))
        return token_is(said_at(self, at - 2), "at");
    return token_is(before, bound_words) || token_is(before, "moins") ||
           (token_is(before, "de d") && token_is(said_at(self, at - 2), "plus moins"));
}

static bool is_span(const hearing *self, size_t at)
{
    return token_is(said_at(self, at - 1), span_words) ||
           token_is(said_at(self, at + 1), span_words) ||
           (extreme_at(self->caption, at + 1) && !self->subjects[at].is_own_clause) ||
           (extreme_at(self->caption, at + 1) && token_is(said_at(self, at - 1), "the les"));
}

/* As in "the three that spent most are A, B and C". */
static bool announces_list(const hearing *self, size_t at)
{
    size_t next = at + 1;
    while (next < self->caption->count && said_at(self, next)->kind != TOKEN_NAME &&
           said_at(self, next)->kind != TOKEN_STOP)
        next++;
    size_t lead = next - 1 - token_is(said_at(self, next - 1), "the le la les l");
    bool is_announced = said_at(self, lead)->kind == TOKEN_COLON ||
                        token_is(said_at(self, lead), "are were sont это");
    return is_announced && (at == 0 || token_is(said_at(self, at - 1), "the les these ces"));
}

/* As in "24 countries", over a column of countries. */
static bool counts_labels(const hearing *self, size_t at)
{
    const token *noun =
        said_at(self, at + 1 + token_is(said_at(self, at + 1), "different distinct"));
    bit_set called = sheet_columns_called(self->answer, noun->word);
    bool is_of_rows = token_is(noun, "row rows result* record* ligne* строк*") ||
                      (called && !(called & self->answer->amounts)) || !self->answer->amounts;
    return is_of_rows && (!self->subjects[at].is_own_clause ||
                          token_is(said_at(self, at - 1), "the all these les ces of across из"));
}

static bool counts_rows(const hearing *self, size_t at)
{
    const token *number = said_at(self, at);
    double count = (double)table_row_count(self->answer->rows);
    if (is_span(self, at) && token_is(said_at(self, at - 1), "top the les топ"))
        return number->readings[0].value <= count;
    return !table_truncated(self->answer->rows) && !number->is_percentage &&
           number->readings[0].value == count &&
           (is_span(self, at) || counts_labels(self, at) || announces_list(self, at));
}

/* A number of the question passes only in the part that it has there. */
static bool repeats_from(const hearing *self, size_t at, const token_list *source)
{
    for (size_t i = 0; i < source->count; i++) {
        const token *given = &source->items[i];
        if (given->kind != TOKEN_NUMBER ||
            !token_states(said_at(self, at), given->readings[0].value))
            continue;
        const token *before = token_at(source, i - 1);
        bool has_same_lead = word_weight(before->word) == 1 &&
                             words_are_alike(before->word, said_at(self, at - 1)->word);
        bool has_same_noun =
            words_are_alike(token_at(source, i + 1)->word, said_at(self, at + 1)->word);
        bool can_be_value = self->answer->amounts &&
                            (self->subjects[at].count > 0 || self->answer->shown_row_count > 1);
        if (is_year(given->readings[0].value) || has_same_lead || follows_bound(self, at) ||
            is_span(self, at) || token_is(said_at(self, at - 1), "within during pendant за") ||
            (has_same_noun && !can_be_value))
            return true;
    }
    return false;
}

static bool is_aside(const hearing *self, size_t at)
{
    for (size_t column = 0; column < self->answer->column_count; column++)
        if (repeats_from(self, at, &self->answer->columns[column].name))
            return true;
    return repeats_from(self, at, self->question) || counts_rows(self, at);
}

void set_aside_given_numbers(const hearing *self)
{
    for (size_t at = 0; at < self->caption->count; at++)
        if (said_at(self, at)->kind == TOKEN_NUMBER && is_aside(self, at))
            self->caption->items[at].kind = TOKEN_WORD;
}
