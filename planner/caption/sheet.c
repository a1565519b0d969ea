#include "planner/caption/sheet.h"
#include "common/memory.h"
#include "common/text.h"
#include "planner/context/words.h"
#include "planner/fiber.h"
#include <math.h>
#include <string.h>

enum { YEAR_MIN = 1800, YEAR_MAX = 2100, MONTHS = 12 };

static const char count_words[] = "count cnt n nb nombre количество число";
static const char measure_words[] =
    "sum total avg average mean per par amount price revenue sales cost quantity number num somme "
    "moyenne montant prix сумма среднее цена выручка";
static const char key_words[] = "id ids key pk fk code no number num numero zip zipcode postcode "
                                "phone rank rang index by to lat latitude lon lng longitude sku "
                                "isbn ид код номер место";
static const char year_words[] = "year yr annee год";
static const char month_words[] = "month mois месяц";
static const char time_words[] = "year yr annee год month mois месяц quarter trimestre квартал "
                                 "week semaine неделя day weekday dow jour день hour heure час "
                                 "date дата decade timestamp at";

bool is_year(double number)
{
    return number >= YEAR_MIN && number <= YEAR_MAX && number == floor(number);
}

bool sheet_column_is(const sheet *self, size_t column, const char *words)
{
    const token_list *name = &self->columns[column].name;
    for (size_t i = 0; i < name->count; i++)
        if (token_is(&name->items[i], words))
            return true;
    return false;
}

/* PostgreSQL folds CustomerId to customerid. */
static bool ends_in_id(const token *word)
{
    size_t size = strlen(word->word);
    return size > 2 && text_equal(word->word + size - 2, "id") &&
           !token_is(word, "paid unpaid prepaid repaid bid valid invalid void aid liquid covid");
}

static bool is_named_as_key(const sheet *self, size_t column)
{
    const token_list *name = &self->columns[column].name;
    const token *last = token_at(name, name->count - 1);
    /* The parts of a name such as postalCode are followed by the whole. */
    const token *last_part = token_at(name, name->count - 2);
    size_t size = strlen(last->word);
    size_t part_size = strlen(last_part->word);
    if (part_size > 0 && part_size < size &&
        text_equal(last->word + size - part_size, last_part->word))
        last = last_part;
    if (token_is(last, "number num") && (name->count == 1 || token_is(name->items, measure_words)))
        return false;
    return token_is(last, key_words) || ends_in_id(last) ||
           token_is(token_at(name, 0), "id code numero код номер");
}

/* Whether the text starts as 2024, 2024-03 or 2024-Q1 does. */
static bool starts_with_year(const char *text)
{
    size_t digits = strspn(text, "0123456789");
    return digits == strlen("2024") && (!text[digits] || text[digits] == '-') &&
           is_year(strtod(text, NULL));
}

typedef struct {
    size_t filled;
    size_t numbers;
    size_t texts;
    size_t years; /* numbers that could be years, and texts that start with one */
} census;

static census take_census(const table *rows, size_t column)
{
    census found = {0};
    for (size_t row = 0; row < table_row_count(rows); row++) {
        cell value = table_cell(rows, row, column);
        double number = 0;
        found.filled += value.kind != CELL_NULL;
        if (table_cell_number(rows, row, column, &number)) {
            found.numbers++;
            found.years += is_year(number);
        } else if (value.kind == CELL_TEXT) {
            found.texts++;
            found.years += starts_with_year(value.text);
        }
        fiber_breathe();
    }
    return found;
}

static column_role role_of_numbers(const sheet *self, size_t column, bool are_years)
{
    if (sheet_column_is(self, column, count_words))
        return COLUMN_IS_AMOUNT;
    if (is_named_as_key(self, column))
        return COLUMN_IS_KEY;
    if (token_is(token_at(&self->columns[column].name, 0), "is has"))
        return COLUMN_IS_OTHER;
    if (sheet_column_is(self, column, measure_words))
        return COLUMN_IS_AMOUNT;
    bool is_time = are_years || sheet_column_is(self, column, time_words);
    return is_time ? COLUMN_IS_TIME : COLUMN_IS_AMOUNT;
}

static column_role role_of(const sheet *self, size_t column)
{
    census found = take_census(self->rows, column);
    bool are_years = found.years == found.filled;
    if (found.filled > 0 && found.numbers == found.filled)
        return role_of_numbers(self, column, are_years);
    if (found.filled == 0 || found.texts < found.filled)
        return COLUMN_IS_OTHER;
    bool is_time = are_years || sheet_column_is(self, column, month_words);
    return is_time ? COLUMN_IS_TIME : COLUMN_IS_TEXT;
}

/* In a histogram, such as ratings and their counts, the first column says what is counted. */
static bool is_histogram(const sheet *self)
{
    return self->column_count > 1 && self->amounts == bit(self->column_count) - 1 &&
           self->shown_row_count > 1 && table_column_type(self->rows, 0) == COLUMN_INTEGER &&
           !sheet_column_is(self, 0, count_words) && !sheet_column_is(self, 0, measure_words);
}

sheet sheet_read(const table *rows)
{
    size_t width = table_column_count(rows);
    size_t height = table_row_count(rows);
    sheet self = {
        .rows = rows,
        .column_count = width < COLUMNS_SHOWN ? width : COLUMNS_SHOWN,
        .shown_row_count = height < ROWS_SHOWN ? height : ROWS_SHOWN,
    };
    for (size_t column = 0; column < self.column_count; column++) {
        column_sense *sense = &self.columns[column];
        sense->split_name = words_split_names(table_column_name(rows, column));
        sense->name = tokens_read(sense->split_name);
        sense->role = role_of(&self, column);
        self.amounts |= sense->role == COLUMN_IS_AMOUNT ? bit(column) : 0;
    }
    if (is_histogram(&self)) {
        self.columns[0].role = COLUMN_IS_KEY;
        self.amounts &= ~bit(0);
    }
    return self;
}

void sheet_release(sheet *self)
{
    for (size_t column = 0; column < self->column_count; column++) {
        tokens_release(&self->columns[column].name);
        free(self->columns[column].split_name);
    }
}

bit_set sheet_columns_called(const sheet *self, const char *word)
{
    bit_set called = 0;
    for (size_t column = 0; word_weight(word) > 0 && column < self->column_count; column++)
        if (tokens_have_alike(&self->columns[column].name, word))
            called |= bit(column);
    return called;
}

int sheet_date_part(const sheet *self, size_t row, size_t column, date_part part)
{
    if (self->columns[column].role != COLUMN_IS_TIME)
        return 0;
    AUTO_BUFFER buffer text = {0};
    cell_append_text(&text, table_cell(self->rows, row, column));
    long parts[DATE_PARTS] = {0};
    char *at = NULL;
    long first = strtol(buffer_text(&text), &at, 10);
    if (is_year((double)first)) {
        parts[DATE_YEAR] = first;
        for (date_part next = DATE_MONTH; next < DATE_PARTS && *at == '-'; next++)
            parts[next] = strtol(at + 1, &at, 10);
    } else if (first <= MONTHS && sheet_column_is(self, column, month_words) &&
               !sheet_column_is(self, column, year_words)) {
        parts[DATE_MONTH] = first;
    }
    return (int)parts[part];
}

bool sheet_is_sorted_by(const sheet *self, size_t column)
{
    bool rises = false;
    bool falls = false;
    double last = 0;
    for (size_t row = 0; row < table_row_count(self->rows); row++) {
        double number = 0;
        if (!table_cell_number(self->rows, row, column, &number))
            return false;
        rises |= row > 0 && number > last;
        falls |= row > 0 && number < last;
        last = number;
    }
    return rises != falls;
}
