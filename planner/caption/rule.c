#include "planner/caption/rule.h"
#include "common/memory.h"
#include "common/text.h"
#include "planner/caption/sheet.h"
#include "planner/caption/wording.h"
#include "planner/context/words.h"
#include "planner/excerpt.h"
#include "planner/fiber.h"
#include <ctype.h>
#include <string.h>
#include <utf8proc.h>

enum {
    ROW_COLUMNS_MAX = 4,
    RANKING_COLUMNS_MAX = 6,
    LABEL_COLUMNS_MAX = 2,
    NAMES_MAX = 3,
    TEXT_MAX_BYTES = 80,
    SENTENCE_MAX_BYTES = 800,
};

/* A row with such a label sums up the others, and cannot be ranked among them. */
static const char *const summary_labels[] = {
    "total", "grand total", "all", "overall", "sum",   "count", "mean", "average",
    "std",   "min",         "max", "median",  "итого", "всего", NULL,
};

/* Python's scalar and its printed text come under such names. */
static const char *const empty_titles[] = {"result", "text", "value", NULL};

typedef struct {
    buffer text;
    const wording *language;
    const sheet *answer;
    size_t amount;  /* the column that is summed up */
    bit_set labels; /* the columns that name a row */
} sentence;

/* The rows that share the highest or the lowest amount. */
typedef struct {
    size_t first_rows[NAMES_MAX];
    size_t count;
} tie;

static void say(sentence *self, const char *words)
{
    buffer_append_text(&self->text, words);
}

static cell cell_of(const sentence *self, size_t row, size_t column)
{
    return table_cell(self->answer->rows, row, column);
}

static bool is_expression(const char *name)
{
    bool starts_with_letter = isalpha((unsigned char)*name) || !isascii((unsigned char)*name);
    return !starts_with_letter || strpbrk(name, "(*/+|'\"") || strlen(name) > TEXT_MAX_BYTES;
}

static const char *title_of_expression(const wording *language, const char *expression)
{
    const char *close = strchr(expression, ')');
    if (!close || close[1])
        return language->value;
    if (strncasecmp(expression, "count(", strlen("count(")) == 0)
        return language->count;
    if (strncasecmp(expression, "sum(", strlen("sum(")) == 0)
        return language->sum;
    if (strncasecmp(expression, "avg(", strlen("avg(")) == 0)
        return language->average;
    return language->value;
}

static void capitalise_from(buffer *text, size_t start)
{
    AUTO_FREE char *tail = text_copy(text->data + start);
    int32_t letter = 0;
    utf8proc_ssize_t size = utf8proc_iterate((const uint8_t *)tail, -1, &letter);
    if (size < 1)
        return;
    uint8_t capital[4];
    buffer_truncate(text, start);
    buffer_append(text, capital, (size_t)utf8proc_encode_char(utf8proc_toupper(letter), capital));
    buffer_append_text(text, tail + size);
}

static void say_title(sentence *self, size_t column)
{
    const char *name = table_column_name(self->answer->rows, column);
    size_t start = self->text.size;
    if (is_expression(name))
        name = title_of_expression(self->language, name);
    excerpt_append_line(&self->text, name, TEXT_MAX_BYTES);
    for (char *underscore = self->text.data + start; (underscore = strchr(underscore, '_'));)
        *underscore = ' ';
    if (start == 0)
        capitalise_from(&self->text, start);
}

/* False for a cell that a sentence cannot hold. */
static bool say_cell(sentence *self, size_t row, size_t column)
{
    cell value = cell_of(self, row, column);
    if (value.kind == CELL_NULL || value.kind == CELL_BINARY)
        return false;
    if (self->answer->amounts & bit(column)) {
        wording_append_amount(&self->text, self->language, value);
        return true;
    }
    AUTO_BUFFER buffer text = {0};
    if (value.kind == CELL_FLOAT)
        buffer_printf(&text, "%.15g", value.real);
    else
        cell_append_text(&text, value);
    size_t start = self->text.size;
    excerpt_append_line(&self->text, buffer_text(&text), TEXT_MAX_BYTES);
    return self->text.size > start && strlen(text.data) == text.size;
}

/* "Value: 52" and "Result: 52" tell no more than the cell does. */
static bool is_untitled(const sentence *self, size_t column)
{
    const char *name = table_column_name(self->answer->rows, column);
    if (is_expression(name))
        return title_of_expression(self->language, name) == self->language->value;
    return self->answer->column_count == 1 && text_in(name, empty_titles);
}

static bool say_one_row(sentence *self)
{
    size_t width = table_column_count(self->answer->rows);
    /* A text that stands alone is its own caption. */
    if (width > ROW_COLUMNS_MAX || (width == 1 && self->answer->columns[0].role == COLUMN_IS_TEXT &&
                                    cell_of(self, 0, 0).size > TEXT_MAX_BYTES))
        return false;
    for (size_t column = 0; column < width; column++) {
        say(self, column > 0 ? self->language->semicolon : "");
        say_title(self, column);
        say(self, self->language->colon);
        if (is_untitled(self, column) || !say_cell(self, 0, column))
            return false;
    }
    return true;
}

static bool is_summary(cell label)
{
    if (label.kind != CELL_TEXT || label.size > TEXT_MAX_BYTES)
        return false;
    AUTO_FREE char *words = words_fold(label.text);
    return text_in(words, summary_labels);
}

/* A bare 6 says nothing, so it becomes "customer id 6". */
static bool needs_title(const sentence *self, size_t row, size_t column)
{
    double number = 0;
    cell label = cell_of(self, row, column);
    bool is_number = table_cell_number(self->answer->rows, row, column, &number) ||
                     (label.kind == CELL_TEXT && strspn(label.text, "0123456789") == label.size);
    return is_number && !is_expression(table_column_name(self->answer->rows, column)) &&
           !sheet_date_part(self->answer, row, column, DATE_YEAR);
}

static bool say_label(sentence *self, size_t row)
{
    const char *divider = "";
    for (size_t column = 0; column < self->answer->column_count; column++) {
        if (!(self->labels & bit(column)))
            continue;
        say(self, divider);
        if (needs_title(self, row, column)) {
            say_title(self, column);
            say(self, " ");
        }
        if (is_summary(cell_of(self, row, column)) || !say_cell(self, row, column))
            return false;
        bool is_first_name = sheet_column_is(self->answer, column, "first firstname prenom имя");
        divider = is_first_name ? " " : " / ";
    }
    return true;
}

static void say_count(sentence *self, size_t count)
{
    cell number = {CELL_INTEGER, .integer = (int64_t)count};
    wording_append_amount(&self->text, self->language, number);
}

/* Such as "highest 5 (France, Brazil)". */
static bool say_rows(sentence *self, const char *lead, tie rows)
{
    say(self, lead);
    if (!say_cell(self, rows.first_rows[0], self->amount))
        return false;
    for (size_t i = 0; i < rows.count && i < NAMES_MAX; i++) {
        say(self, i == 0 ? " (" : ", ");
        if (!say_label(self, rows.first_rows[i]))
            return false;
    }
    if (rows.count > NAMES_MAX) {
        say(self, self->language->more_before);
        say_count(self, rows.count - NAMES_MAX);
        say(self, self->language->more_after);
    }
    say(self, ")");
    return true;
}

static bool amount_of(const sentence *self, size_t row, double *amount)
{
    if (!table_cell_number(self->answer->rows, row, self->amount, amount))
        return false;
    if (cell_of(self, row, self->amount).kind == CELL_FLOAT)
        *amount = without_noise(*amount);
    return true;
}

/* Large integers and decimals can differ past what a double holds. */
static bool may_differ(cell left, cell right)
{
    if (left.kind == CELL_INTEGER && right.kind == CELL_INTEGER)
        return left.integer != right.integer;
    return left.kind == CELL_TEXT && right.kind == CELL_TEXT && !text_equal(left.text, right.text);
}

/* A sign of -1 finds the lowest. The count is 0 when it cannot be told. */
static tie find_highest(const sentence *self, double sign)
{
    tie best = {0};
    double highest = 0;
    bool is_unsure = false;
    for (size_t row = 0; row < table_row_count(self->answer->rows); row++) {
        double amount = 0;
        fiber_breathe();
        if (!amount_of(self, row, &amount) || (best.count > 0 && sign * amount < highest))
            continue;
        if (best.count == 0 || sign * amount > highest) {
            best.count = 0;
            highest = sign * amount;
            is_unsure = false;
        }
        if (best.count < NAMES_MAX)
            best.first_rows[best.count] = row;
        best.count++;
        is_unsure |= may_differ(cell_of(self, best.first_rows[0], self->amount),
                                cell_of(self, row, self->amount));
    }
    return is_unsure ? (tie){0} : best;
}

static bool comes_before(const sentence *self, size_t column, size_t row)
{
    double number = 0;
    double next = 0;
    if (table_cell_number(self->answer->rows, row, column, &number) &&
        table_cell_number(self->answer->rows, row + 1, column, &next))
        return number < next;
    cell date = cell_of(self, row, column);
    cell next_date = cell_of(self, row + 1, column);
    return date.kind == CELL_TEXT && next_date.kind == CELL_TEXT &&
           isdigit((unsigned char)date.text[0]) && strcmp(date.text, next_date.text) < 0;
}

/* One amount for each time, in order. */
static bool is_series(const sentence *self)
{
    size_t column = (size_t)__builtin_ctz(self->labels);
    size_t last = table_row_count(self->answer->rows) - 1;
    if (self->labels != bit(column) || self->answer->columns[column].role != COLUMN_IS_TIME)
        return false;
    for (size_t row = 0; row < last; row++)
        if (!comes_before(self, column, row))
            return false;
    return cell_of(self, 0, self->amount).kind != CELL_NULL &&
           cell_of(self, last, self->amount).kind != CELL_NULL;
}

static bit_set columns_that_are(const sheet *answer, column_role role)
{
    bit_set found = 0;
    for (size_t column = 0; column < answer->column_count; column++)
        found |= answer->columns[column].role == role ? bit(column) : 0;
    return found;
}

static bit_set choose_labels(const sheet *answer)
{
    bit_set texts = columns_that_are(answer, COLUMN_IS_TEXT);
    bit_set labels = texts | columns_that_are(answer, COLUMN_IS_TIME);
    if (!texts)
        labels |= columns_that_are(answer, COLUMN_IS_KEY);
    while (__builtin_popcount(labels) > LABEL_COLUMNS_MAX)
        labels &= ~bit((size_t)(31 - __builtin_clz(labels)));
    return labels;
}

/* The amount that orders the rows is what was asked about; failing that, the first is. */
static size_t choose_amount(const sheet *answer)
{
    for (size_t column = answer->column_count; column-- > 0;)
        if (answer->amounts & bit(column) && sheet_is_sorted_by(answer, column))
            return column;
    return (size_t)__builtin_ctz(answer->amounts);
}

/* It speaks of "these rows" only, since the query may have left others out. */
static bool say_many_rows(sentence *self)
{
    const wording *language = self->language;
    size_t count = table_row_count(self->answer->rows);
    self->labels = choose_labels(self->answer);
    if (!self->labels || !self->answer->amounts ||
        self->answer->column_count > RANKING_COLUMNS_MAX ||
        sheet_column_is(self->answer, 0, "metric statistic stat measure"))
        return false;
    self->amount = choose_amount(self->answer);
    tie highest = find_highest(self, 1);
    tie lowest = find_highest(self, -1);
    if (highest.count == 0 || lowest.count == 0)
        return false;

    say_title(self, self->amount);
    say(self, language->rows_before);
    say_count(self, count);
    say(self, language->rows_after);
    say(self, language->colon);
    if (highest.first_rows[0] == lowest.first_rows[0]) {
        say(self, language->always);
        return highest.count == count && say_cell(self, 0, self->amount);
    }
    if (is_series(self)) {
        if (!say_rows(self, language->from, (tie){{0}, 1}) ||
            !say_rows(self, language->to, (tie){{count - 1}, 1}))
            return false;
        if (sheet_is_sorted_by(self->answer, self->amount))
            return true;
        say(self, language->semicolon);
    }
    if (!say_rows(self, language->highest, highest))
        return false;
    say(self, language->semicolon);
    return say_rows(self, language->lowest, lowest);
}

char *caption_by_rule(const table *rows, const char *question)
{
    if (table_truncated(rows) || table_row_count(rows) == 0 || table_column_count(rows) == 0)
        return NULL;
    AUTO_SHEET sheet answer = sheet_read(rows);
    sentence self = {.language = wording_for(question), .answer = &answer};
    bool is_said = table_row_count(rows) == 1 ? say_one_row(&self) : say_many_rows(&self);
    if (!is_said || self.text.size > SENTENCE_MAX_BYTES) {
        buffer_release(&self.text);
        return NULL;
    }
    if (self.text.data[self.text.size - 1] != '.')
        say(&self, ".");
    return buffer_take(&self.text);
}
