#include "proto/chart/part.h"
#include "common/text.h"
#include "proto/chart/period.h"
#include "proto/meaning.h"
#include <math.h>
#include <string.h>
#include <utf8proc.h>

enum { DAY_OF_YEAR_MAX = 366, UNNAMED_YEAR_MIN = 1900, UNNAMED_YEAR_MAX = 2100 };

static const char *const total_words[] = {
    "count", "cnt",     "n",      "nb",         "sum",   "total", "avg",     "average", "mean",
    "somme", "moyenne", "nombre", "количество", "число", "сумма", "среднее", NULL};
static const char *const amount_words[] = {
    "amount", "price",  "revenue", "sales",   "cost", "quantity", "qty",     "salary", "per",
    "value",  "weight", "score",   "montant", "prix", "цена",     "выручка", NULL};
/* These end the name of a key. */
static const char *const key_words[] = {"id",     "key",   "pk",  "fk",      "code",     "no",
                                        "number", "num",   "zip", "zipcode", "postcode", "phone",
                                        "rank",   "index", "sku", "isbn",    "numero",   "ид",
                                        "код",    "номер", NULL};
static const char *const words_in_id[] = {"paid",  "unpaid",  "prepaid", "repaid", "bid",   "aid",
                                          "valid", "invalid", "void",    "liquid", "covid", "acid",
                                          "grid",  "hybrid",  "solid",   "fluid",  "mid",   NULL};
static const char *const period_words[] = {
    "year",    "yr",        "decade", "quarter", "qtr",  "month", "mon",    "week",
    "weekday", "day",       "dow",    "doy",     "hour", "date",  "season", "année",
    "annee",   "trimestre", "mois",   "semaine", "jour", "heure", "год",    "квартал",
    "месяц",   "неделя",    "день",   "час",     "年",   "月",    NULL};

/* Appends the words of a name in lower case: "unitPrice_2" has "unit" and "price". */
static void add_words(text_list *words, const char *name)
{
    AUTO_BUFFER buffer word = {0};
    int32_t previous = 0;
    for (int32_t letter = 1; letter > 0; previous = letter) {
        name += utf8proc_iterate((const uint8_t *)name, -1, &letter);
        utf8proc_category_t category = utf8proc_category(letter);
        bool is_letter = category >= UTF8PROC_CATEGORY_LU && category <= UTF8PROC_CATEGORY_LO;
        if (word.size > 0 &&
            (!is_letter || (utf8proc_isupper(letter) && utf8proc_islower(previous)))) {
            text_list_add(words, word.data);
            buffer_truncate(&word, 0);
        }
        uint8_t lower[4];
        if (is_letter)
            buffer_append(&word, lower,
                          (size_t)utf8proc_encode_char(utf8proc_tolower(letter), lower));
    }
}

static bool has_any(const text_list *words, const char *const *wanted)
{
    for (size_t i = 0; i < words->count; i++)
        if (text_in(words->items[i], wanted))
            return true;
    return false;
}

/* PostgreSQL folds CustomerId to customerid. */
static bool ends_in_id(const char *word)
{
    size_t size = strlen(word);
    return size > 2 && text_equal(word + size - 2, "id") && !text_in(word, words_in_id);
}

static bool names_a_key(const text_list *words)
{
    if (words->count == 0)
        return false;
    const char *last = words->items[words->count - 1];
    /* Alone, these are what a count is called. */
    if (words->count == 1 && (text_equal(last, "number") || text_equal(last, "num")))
        return false;
    return text_in(last, key_words) || ends_in_id(last) || text_equal(words->items[0], "id");
}

bool column_is_named_as_total(const table *rows, size_t column)
{
    AUTO_TEXTS text_list words = {0};
    add_words(&words, table_column_name(rows, column));
    return has_any(&words, total_words);
}

typedef struct {
    size_t filled;
    size_t amounts;
    size_t wholes;
    size_t labels;
    size_t forms[PERIOD_NAME + 1];
    double lowest; /* of the numbers, and of the texts that are numbers */
    double highest;
} census;

static census take_census(const table *rows, size_t column)
{
    census found = {.lowest = INFINITY, .highest = -INFINITY};
    for (size_t row = 0; row < table_row_count(rows); row++) {
        cell_kind kind = table_cell(rows, row, column).kind;
        if (kind == CELL_NULL)
            continue;
        found.filled++;
        double amount;
        if (table_cell_amount(rows, row, column, &amount))
            found.amounts++;
        else
            found.labels += kind == CELL_TEXT || kind == CELL_BOOLEAN;
        /* One cell that is no period settles that question. */
        period when = found.forms[PERIOD_NONE] ? (period){0} : period_of(rows, row, column);
        found.forms[when.form]++;
        if (when.form == PERIOD_NUMBER) {
            found.wholes += when.place == floor(when.place);
            found.lowest = fmin(found.lowest, when.place);
            found.highest = fmax(found.highest, when.place);
        }
    }
    return found;
}

static bool lies_within(const census *found, double lowest, double highest)
{
    return found->lowest >= lowest && found->highest <= highest;
}

/* Such as 202403 or 20240315, besides years and the numbers of months, weeks and days. */
static bool could_be_periods(const census *found)
{
    return lies_within(found, 0, DAY_OF_YEAR_MAX) ||
           (period_is_year(found->lowest) && period_is_year(found->highest)) ||
           lies_within(found, UNNAMED_YEAR_MIN * 1e2, UNNAMED_YEAR_MAX * 1e2) ||
           lies_within(found, UNNAMED_YEAR_MIN * 1e4, UNNAMED_YEAR_MAX * 1e4);
}

/* PART_NONE when the name says nothing. */
static column_part part_by_name(const char *name, const census *found)
{
    AUTO_TEXTS text_list words = {0};
    add_words(&words, name ? name : "");
    if (has_any(&words, total_words))
        return PART_AMOUNT;
    bool is_amount = has_any(&words, amount_words);
    bool are_years = lies_within(found, UNNAMED_YEAR_MIN, UNNAMED_YEAR_MAX);
    /* "sales_year" is a year, and "sales_this_year" is not. */
    if (has_any(&words, period_words) && (is_amount ? are_years : could_be_periods(found)))
        return PART_PERIOD;
    if (names_a_key(&words))
        return PART_KEY;
    return is_amount ? PART_AMOUNT : PART_NONE;
}

static column_part part_of_whole_numbers(const char *name, const column_origin *origin,
                                         const census *found)
{
    if (origin->kind == ORIGIN_AMOUNT)
        return PART_AMOUNT;
    if (origin->kind == ORIGIN_PERIOD)
        return PART_PERIOD;
    column_part named = part_by_name(origin->stored_name, found);
    if (named == PART_NONE)
        named = part_by_name(name, found);
    /* A year is often a part of a table's key. */
    if (origin->kind == ORIGIN_KEY && named != PART_PERIOD)
        return PART_KEY;
    if (named != PART_NONE)
        return named;
    return lies_within(found, UNNAMED_YEAR_MIN, UNNAMED_YEAR_MAX) ? PART_PERIOD : PART_AMOUNT;
}

column_part column_part_of(const table *rows, size_t column, const column_origin *origin)
{
    census found = take_census(rows, column);
    if (found.filled == 0)
        return PART_NONE;
    if (found.wholes == found.filled) {
        column_part part = part_of_whole_numbers(table_column_name(rows, column), origin, &found);
        if (part == PART_PERIOD || found.amounts == found.filled)
            return part;
    }
    if (found.amounts == found.filled)
        return PART_AMOUNT;
    if (found.forms[PERIOD_DATE] + found.forms[PERIOD_OF_YEAR] == found.filled ||
        found.forms[PERIOD_NAME] == found.filled)
        return PART_PERIOD;
    return found.labels == found.filled ? PART_LABEL : PART_NONE;
}
