#include "planner/caption/check.h"
#include "common/memory.h"
#include "planner/caption/extremes.h"
#include "planner/caption/names.h"
#include "planner/caption/numbers.h"
#include "planner/context/words.h"
#include "planner/excerpt.h"
#include "planner/fiber.h"

enum { CELL_MAX_BYTES = 800, QUESTION_MAX_BYTES = 4000, CLAIM_REACH = 3 };

static const char range_words[] = "range* ranging vary varies varie* between entre от";
static const char each_words[] = "each both apiece chacun* по";
static const char arithmetic_words[] =
    "twice half double doubled triple tripled moitie вдвое втрое половин*";

static bool is_whole_result(const hearing *self)
{
    return !table_truncated(self->answer->rows);
}

/* Values */

static bool cell_holds(const hearing *self, size_t row, size_t column, const token *number)
{
    const sheet *answer = self->answer;
    column_role role = answer->columns[column].role;
    bool is_label = answer->amounts && (role == COLUMN_IS_KEY || role == COLUMN_IS_TIME);
    double amount = 0;
    if (table_cell_number(answer->rows, row, column, &amount))
        return !is_label && token_states(number, amount);
    cell value = table_cell(answer->rows, row, column);
    if (is_label || value.kind != CELL_TEXT || value.size > CELL_MAX_BYTES)
        return false;
    /* Beside amounts, the 66 of "Route 66" is no value, but "12.5%" is one. */
    AUTO_TOKENS token_list held = tokens_read(value.text);
    for (size_t i = 0; i < held.count && (held.count == 1 || !answer->amounts); i++) {
        const token *each = &held.items[i];
        if (each->kind == TOKEN_NUMBER && (token_states(number, each->readings[0].value) ||
                                           token_states(number, each->readings[1].value)))
            return true;
    }
    return false;
}

/* "13 invoices" must come from the column of invoices, if there is one. */
static bit_set columns_for(const hearing *self, size_t at)
{
    const token *noun = said_at(self, at + 1);
    bit_set called = sheet_columns_called(self->answer, noun->word) & self->answer->amounts;
    return called && word_weight(noun->word) == 1 ? called : bit(self->answer->column_count) - 1;
}

static bool rows_hold(hearing *self, bit_set rows, size_t at)
{
    bit_set columns = rows ? columns_for(self, at) : 0;
    for (size_t column = 0; column < self->answer->column_count; column++)
        for (size_t row = 0; row < self->answer->shown_row_count && columns & bit(column); row++)
            if (rows & bit(row) && !cell_holds(self, row, column, said_at(self, at)))
                columns &= ~bit(column);
    self->stated_columns |= columns;
    return columns != 0;
}

/* What the words before a number in its sentence make of it: a highest, a lowest or either. */
static extreme extreme_before(const hearing *self, size_t at)
{
    for (; at > 0 && said_at(self, at - 1)->kind != TOKEN_STOP; at--) {
        if (token_is(said_at(self, at - 1), range_words))
            return EXTREME_EITHER;
        if (extreme_at(self->caption, at - 1))
            return extreme_at(self->caption, at - 1);
    }
    return EXTREME_NONE;
}

static bool is_extreme_value(const hearing *self, size_t at, extreme end)
{
    bit_set columns = is_whole_result(self) ? columns_for(self, at) & self->answer->amounts : 0;
    for (size_t column = 0; column < self->answer->column_count; column++)
        if (columns & bit(column) && states_extreme(self->answer, column, said_at(self, at), end))
            return true;
    return false;
}

static bool unnamed_value_holds(hearing *self, size_t at)
{
    size_t shown = self->answer->shown_row_count;
    if (shown == table_row_count(self->answer->rows) && rows_hold(self, bit(shown) - 1, at))
        return true;
    return is_extreme_value(self, at, extreme_before(self, at));
}

/* "A and B have 5 and 4" gives each name its own number, and "A and B have 5" gives it to both.
 * Returns the member that the number at `at` is for, or the count of members if it is for all. */
static size_t member_for(const hearing *self, size_t at)
{
    const subject *meant = &self->subjects[at];
    size_t earlier = 0;
    size_t numbers = 0;
    for (size_t i = 0; i < self->caption->count; i++) {
        if (self->subjects[i].count == 0 || self->subjects[i].named_at != meant->named_at)
            continue;
        if (token_is(said_at(self, i), each_words))
            return meant->count;
        numbers += said_at(self, i)->kind == TOKEN_NUMBER;
        earlier += said_at(self, i)->kind == TOKEN_NUMBER && i < at;
    }
    return numbers % meant->count == 0 ? earlier % meant->count : meant->count;
}

static bool value_holds(hearing *self, size_t at)
{
    const subject *meant = &self->subjects[at];
    if (follows_bound(self, at))
        return false;
    if (meant->count == 0)
        return unnamed_value_holds(self, at);
    if (!meant->is_own_clause && meant->named_at > at && extreme_before(self, at) == EXTREME_EITHER)
        return is_extreme_value(self, at, EXTREME_EITHER);
    size_t member = member_for(self, at);
    for (size_t i = 0; i < meant->count; i++)
        if ((member == i || member == meant->count) && !rows_hold(self, meant->members[i], at))
            return false;
    return true;
}

/* Claims of a most or a least */

static bit_set columns_ranked(const hearing *self, size_t at)
{
    bit_set called = 0;
    for (size_t i = 1; i <= CLAIM_REACH && said_at(self, at + i)->kind == TOKEN_WORD && !called;
         i++)
        called =
            sheet_columns_called(self->answer, said_at(self, at + i)->word) & self->answer->amounts;
    if (called)
        return called;
    bit_set stated = self->stated_columns & self->answer->amounts;
    return stated ? stated : self->answer->amounts;
}

static bool claim_holds(const hearing *self, size_t at)
{
    const subject *meant = &self->subjects[at];
    ranking_claim claim = {.end = extreme_at(self->caption, at)};
    if (meant->count == 0)
        return true;
    /* The last of the three highest is not the lowest. */
    extreme asked = extremes_in(self->question);
    if (!is_whole_result(self) || (asked && !(asked & claim.end)))
        return false;
    for (size_t i = 0; i < meant->count; i++) {
        if (!meant->members[i])
            return false;
        claim.rows |= meant->members[i];
    }
    for (size_t i = 0; i < self->caption->count; i++)
        claim.may_tie |= said_at(self, i)->rows;
    const token *before = said_at(self, at - 1);
    claim.rows_ahead = token_is(before, "third") ? 2 : token_is(before, "second");
    bit_set columns = columns_ranked(self, at);
    for (size_t column = 0; column < self->answer->column_count; column++)
        if (columns & bit(column) && !ranking_holds(self->answer, column, claim))
            return false;
    return true;
}

/* Arithmetic, and comparisons of one row with another, are not checked. */
static bool is_beyond_checking(const hearing *self, size_t at)
{
    const token *said = said_at(self, at);
    if (token_is(said, arithmetic_words))
        return !tokens_have_alike(self->question, said->word);
    size_t next = at + 1 + token_is(said_at(self, at + 1), "the in le la les l en au aux в у");
    return self->answer->shown_row_count > 1 && said_at(self, next)->kind == TOKEN_NAME &&
           token_is(said, "than que qu чем") &&
           !token_is(said_at(self, at - 1), "tandis alors ainsi");
}

static bool hear(hearing *self)
{
    token_list *caption = self->caption;
    for (size_t at = 0; at < caption->count; at++) {
        if (is_beyond_checking(self, at) ||
            (caption->items[at].kind == TOKEN_NUMBER && !value_holds(self, at)))
            return false;
        fiber_breathe();
    }
    for (size_t at = 0; at < caption->count; at++) {
        if (extreme_at(caption, at) && !claim_holds(self, at))
            return false;
        fiber_breathe();
    }
    return true;
}

bool caption_is_borne_out(const char *caption, const table *rows, const char *question)
{
    AUTO_BUFFER buffer question_start = {0};
    excerpt_append(&question_start, question, QUESTION_MAX_BYTES);
    AUTO_TOKENS token_list asked = tokens_read(buffer_text(&question_start));
    AUTO_TOKENS token_list said = tokens_read(caption);
    AUTO_SHEET sheet answer = sheet_read(rows);
    hearing self = {.answer = &answer, .question = &asked, .caption = &said};
    names_find(&said, &answer, &asked);
    settle_small_words(&self);
    AUTO_FREE subject *subjects = subjects_find(&said);
    self.subjects = subjects;
    set_aside_given_numbers(&self);
    return hear(&self);
}
