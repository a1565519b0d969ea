#include "planner/caption/names.h"
#include "common/memory.h"
#include "common/text.h"
#include "planner/context/words.h"
#include <string.h>

enum { LABEL_MAX_BYTES = 400, SHORT_WORD_MAX_BYTES = 2, DAYS_MAX = 31 };

#define EVERY_FACET (~(bit_set)0)

/* Words that may have a capital and yet name nothing. */
static const char common_words[] =
    "i id usd eur gbp rub here they overall together only across among between over out after "
    "during followed next then however also while based according altogether top values results "
    "counts totals amounts sales revenue il ils elle elles on ce c ces cet cette l d au aux avec "
    "dans sur parmi "
    "entre voici chaque tous toutes seul* ensuite puis viennent vient suivent всего это эти из за "
    "от среди вот все он она они далее затем больше меньше сам* наиб* наим* максим* миним* кажд* "
    "лидир* итого общ* только значения";

typedef struct {
    size_t length; /* in tokens */
    bool is_exact;
    bit_set rows;
    bit_set facets;
} match;

/* The state IN and the grade A are not the words "in" and "a". */
static bool differs_in_telling_case(const token *said, const token *label)
{
    size_t size = strlen(label->word);
    bool is_short = size <= SHORT_WORD_MAX_BYTES || word_weight(label->word) == 0;
    return is_short && strncmp(said->written, label->written, size) != 0;
}

static match match_label(const token_list *caption, size_t start, const token_list *label)
{
    if (label->count == 1 && (label->items->kind != TOKEN_WORD ||
                              differs_in_telling_case(token_at(caption, start), label->items)))
        return (match){0};
    match found = {.is_exact = true};
    for (size_t i = 0; i < label->count; i++) {
        const token *wanted = &label->items[i];
        const token *said = token_at(caption, start + found.length);
        if (!wanted->word[0]) {
            found.length += found.length > 0 && said->kind == wanted->kind;
            continue;
        }
        if (!words_are_alike(said->word, wanted->word))
            return (match){0};
        found.is_exact &= text_equal(said->word, wanted->word);
        found.length++;
    }
    return found;
}

/* The longest label wins, as New York does over York, and then the one spelt exactly. */
static void keep_better(match *best, match found)
{
    size_t score = 2 * found.length + found.is_exact;
    size_t best_score = 2 * best->length + best->is_exact;
    if (found.length == 0 || score < best_score)
        return;
    if (score > best_score)
        *best = found;
    best->rows |= found.rows;
    best->facets |= found.facets;
}

static void find_labels(token_list *caption, const sheet *answer)
{
    AUTO_FREE match *best = memory_new(caption->count + 1, sizeof(match));
    for (size_t column = 0; column < answer->column_count; column++) {
        for (size_t row = 0; row < answer->shown_row_count; row++) {
            cell value = table_cell(answer->rows, row, column);
            if (answer->amounts & bit(column) || value.kind != CELL_TEXT ||
                value.size > LABEL_MAX_BYTES)
                continue;
            AUTO_TOKENS token_list label = tokens_read(value.text);
            for (size_t start = 0; start < caption->count; start++) {
                match found = match_label(caption, start, &label);
                found.rows = bit(row);
                found.facets = bit(column);
                keep_better(&best[start], found);
            }
        }
    }
    for (size_t at = 0, original = 0; at < caption->count; at++) {
        match found = best[original];
        if (found.length > 0)
            tokens_replace(caption, at, found.length, found.rows, found.facets);
        original += found.length > 0 ? found.length : 1;
    }
}

/* The rows whose date has that part, or with `value` 0 any such part. */
static bit_set rows_dated(const sheet *answer, date_part part, double value)
{
    bit_set rows = 0;
    for (size_t column = 0; column < answer->column_count; column++) {
        for (size_t row = 0; row < answer->shown_row_count; row++) {
            int held = sheet_date_part(answer, row, column, part);
            if (held > 0 && (value == 0 || held == value))
                rows |= bit(row);
        }
    }
    return rows;
}

static date_part date_part_at(const token_list *caption, size_t at)
{
    const token *said = token_at(caption, at);
    if (said->kind != TOKEN_NUMBER)
        return token_month(said) ? DATE_MONTH : DATE_NONE;
    if (said->part != DATE_NONE)
        return said->part;
    if (is_year(said->readings[0].value) && strlen(said->word) == strlen("2024"))
        return DATE_YEAR;
    bool is_by_month = token_month(token_at(caption, at + 1)) ||
                       token_at(caption, at - 1)->facets == bit(COLUMNS_SHOWN + DATE_MONTH);
    return is_by_month && said->readings[0].value <= DAYS_MAX ? DATE_DAY : DATE_NONE;
}

static void find_dates(token_list *caption, const sheet *answer)
{
    for (size_t at = 0; at < caption->count; at++) {
        date_part part = date_part_at(caption, at);
        if (part == DATE_NONE || !rows_dated(answer, part, 0))
            continue;
        const token *said = &caption->items[at];
        double value = said->kind == TOKEN_NUMBER ? said->readings[0].value : token_month(said);
        bit_set rows = value > 0 ? rows_dated(answer, part, value) : 0;
        /* A number that is no row's date may yet be an amount. */
        if (rows || said->kind == TOKEN_WORD)
            tokens_replace(caption, at, 1, rows, bit(COLUMNS_SHOWN + part));
    }
}

/* "Customer 5" and "5 stars" name a row, but "5 customers" does not name customer_id 5. */
static bool is_called_by_column(const token_list *caption, size_t at, const sheet *answer,
                                size_t column)
{
    const token *before = token_at(caption, at - 1);
    if (token_is(before, "id no n number numero номер*") ||
        sheet_columns_called(answer, before->word) & bit(column))
        return true;
    return answer->columns[column].name.count == 1 &&
           sheet_columns_called(answer, token_at(caption, at + 1)->word) & bit(column);
}

static bit_set rows_numbered(const sheet *answer, size_t column, const token *number)
{
    bit_set rows = 0;
    for (size_t row = 0; row < answer->shown_row_count; row++) {
        AUTO_BUFFER buffer text = {0};
        cell_append_text(&text, table_cell(answer->rows, row, column));
        char *end = NULL;
        double value = strtod(buffer_text(&text), &end);
        if (text.size > 0 && !*end && value == number->readings[0].value)
            rows |= bit(row);
    }
    return rows;
}

static void find_keys(token_list *caption, const sheet *answer)
{
    for (size_t column = 0; column < answer->column_count; column++) {
        for (size_t at = 0; at < caption->count && !(answer->amounts & bit(column)); at++) {
            if (caption->items[at].kind != TOKEN_NUMBER ||
                !is_called_by_column(caption, at, answer, column))
                continue;
            bit_set rows = rows_numbered(answer, column, &caption->items[at]);
            if (rows)
                tokens_replace(caption, at, 1, rows, bit(column));
        }
    }
}

/* Makes one name of "Ana Silva", "Ana (Brazil)" and "March 9, 2024". */
static void join_neighbours(token_list *caption)
{
    for (size_t at = 0; at < caption->count;) {
        const token *first = token_at(caption, at);
        const token *between = token_at(caption, at + 1);
        bool has_gap =
            token_is(between, "from of by de из th st nd rd er") ||
            (between->kind == TOKEN_COMMA && first->facets & bit(COLUMNS_SHOWN + DATE_DAY));
        const token *second = token_at(caption, at + 1 + has_gap);
        if (first->kind == TOKEN_NAME && second->kind == TOKEN_NAME &&
            !(first->facets & second->facets))
            tokens_replace(caption, at, 2 + has_gap, first->rows & second->rows,
                           first->facets | second->facets);
        else
            at++;
    }
}

static bool has_text_column(const sheet *answer)
{
    for (size_t column = 0; column < answer->column_count; column++)
        if (answer->columns[column].role == COLUMN_IS_TEXT)
            return true;
    return false;
}

static bool is_proper_name_in(const token_list *question, const char *word)
{
    for (size_t at = 1; at < question->count; at++)
        if (question->items[at].is_capital && words_are_alike(question->items[at].word, word))
            return true;
    return false;
}

static bool ends_phrase(const token *said)
{
    return said->kind == TOKEN_NOTHING || said->kind == TOKEN_COMMA || said->kind == TOKEN_STOP ||
           token_is(said, "and et и");
}

/* Whether the phrase around a word has a number, and no row to give it to. */
static bool has_loose_number(const token_list *caption, size_t at)
{
    while (!ends_phrase(token_at(caption, at - 1)))
        at--;
    bool has_number = false;
    for (; !ends_phrase(token_at(caption, at)); at++) {
        if (caption->items[at].kind == TOKEN_NAME)
            return false;
        has_number |= caption->items[at].kind == TOKEN_NUMBER;
    }
    return has_number;
}

/* A label that the model translated or made up cannot be checked. Nor can "Peru has 2", when the
 * question asks about Peru and no row is for it. */
static void find_strangers(token_list *caption, const sheet *answer, const token_list *question)
{
    for (size_t at = 0; at < caption->count; at++) {
        const token *said = &caption->items[at];
        if (said->kind != TOKEN_WORD || !said->is_capital || word_weight(said->word) < 1 ||
            token_is(said, common_words) || token_month(said) ||
            sheet_columns_called(answer, said->word))
            continue;
        if (!tokens_have_alike(question, said->word) ||
            (is_proper_name_in(question, said->word) && has_loose_number(caption, at)))
            tokens_replace(caption, at, 1, 0, EVERY_FACET);
    }
}

static void find_the_others(token_list *caption, const sheet *answer)
{
    bool are_all_shown =
        answer->shown_row_count == table_row_count(answer->rows) && !table_truncated(answer->rows);
    bit_set others = are_all_shown ? bit(answer->shown_row_count) - 1 : 0;
    for (size_t at = 0; at < caption->count; at++)
        others &= ~caption->items[at].rows;
    for (size_t at = 0; at < caption->count; at++)
        if (token_is(&caption->items[at], "other others rest remaining autres остальн* друг*"))
            tokens_replace(caption, at, 1, others, EVERY_FACET);
}

void names_find(token_list *caption, const sheet *answer, const token_list *question)
{
    find_labels(caption, answer);
    find_dates(caption, answer);
    find_keys(caption, answer);
    join_neighbours(caption);
    if (answer->shown_row_count > 1)
        find_the_others(caption, answer);
    if (answer->amounts && has_text_column(answer))
        find_strangers(caption, answer, question);
}
