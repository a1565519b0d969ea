#include "executor/files/sheet/sheet.h"
#include "common/text.h"
#include "executor/files/sheet/totals.h"
#include <ctype.h>
#include <utf8proc.h>

enum { FOOTER_ROWS_MAX = 10, SENTENCE_GAPS_MIN = 3 };

/* A row with only a word, where the table begins. At the end of the sheet it may be a note. */
typedef struct {
    int64_t number;
    size_t column;
    bool is_short;
    bool reads_as_note;
} lone_row;

struct sheet {
    const sheet_head *head;
    sheet_habits habits;
    remark_list *remarks;
    int64_t header_row;
    int64_t units_row;
    size_t width;
    sheet_column *columns;
    bool *is_named;
    size_t margin; /* the columns before the first with a name */

    span *cells; /* of the row at hand, made up to the width */
    cell_readings *readings;
    totals *sums;
    LIST_OF(lone_row) lone_rows; /* since the last other row */
    LIST_OF(int64_t) left_out;   /* in order */
    size_t next_left_out;
    int64_t last_data_row;

    row_tally preamble;
    row_tally repeats;
    row_tally total_rows;
    row_tally said_totals;
    row_tally last_summaries; /* since the last other row of data */
    row_tally short_rows;
    row_tally long_rows;
    row_tally joined_rows;
    row_tally full_rows;
};

span sheet_trim(span text)
{
    static const char *const blanks[] = {"\u00a0", "\ufeff", "\u200b"};
    for (size_t before = 0; before != text.size;) {
        before = text.size;
        while (text.size > 0 && isspace((unsigned char)*text.text))
            span_skip(&text, 1);
        while (text.size > 0 &&
               (isspace((unsigned char)text.text[text.size - 1]) || !text.text[text.size - 1]))
            text.size--;
        bool is_ascii = text.size == 0 || !((text.text[0] | text.text[text.size - 1]) & 0x80);
        for (size_t i = 0; !is_ascii && i < COUNT_OF(blanks); i++) {
            span blank = span_of(blanks[i]);
            span_take(&text, blank.text);
            if (text.size >= blank.size &&
                span_equal((span){text.text + text.size - blank.size, blank.size}, blank))
                text.size -= blank.size;
        }
    }
    return text;
}

static bool is_name_taken(const sheet *self, const char *name, size_t index)
{
    for (size_t i = 0; i < index; i++)
        if (strcasecmp(self->columns[i].name, name) == 0)
            return true;
    return false;
}

/* On one line, with accents joined to their letters. */
static char *tidy_name(const char *written)
{
    char *name = (char *)utf8proc_NFC((const utf8proc_uint8_t *)written);
    name = name ? name : text_copy(written);
    name[without_number_mark(span_of(name)).size] = '\0';
    for (char *at = name; *at; at++)
        if (iscntrl((unsigned char)*at))
            *at = ' ';
    return name;
}

static void name_column(sheet *self, size_t index, const char *written)
{
    self->is_named[index] = *written || self->header_row == 0;
    AUTO_FREE char *wanted = *written ? tidy_name(written) : text_format("column%zu", index + 1);
    char *name = text_copy(wanted);
    for (int copy = 2; is_name_taken(self, name, index); copy++) {
        free(name);
        name = text_format("%s_%d", wanted, copy);
    }
    self->columns[index].name = name;
    if (text_equal(name, wanted))
        return;
    remark_add(self->remarks, REMARK_RENAMED, name, "%s", wanted);
}

sheet *sheet_new(const sheet_head *head, sheet_habits habits, remark_list *remarks)
{
    int64_t header_row;
    if (!head_find_header(head, habits.options, &header_row, remarks))
        return NULL;
    const text_list *header = header_row > 0 ? &head->items[header_row - 1] : NULL;
    size_t width = header ? header->count : head_width(head);
    sheet *self = NEW(sheet);
    *self = (sheet){.head = head,
                    .habits = habits,
                    .remarks = remarks,
                    .header_row = header_row,
                    .units_row = head_has_units(head, header_row) ? header_row + 1 : 0,
                    .width = width,
                    .columns = memory_new(width, sizeof(sheet_column)),
                    .is_named = memory_new(width, sizeof(bool)),
                    .cells = memory_new(width, sizeof(span)),
                    .readings = memory_new(width, sizeof(cell_readings)),
                    .sums = totals_new(width)};
    for (size_t i = 0; i < width; i++)
        name_column(self, i, header ? header->items[i] : "");
    while (self->margin + 1 < width && !self->is_named[self->margin])
        self->margin++;
    return self;
}

void sheet_destroy(sheet **self)
{
    sheet *ended = *self;
    *self = NULL;
    if (!ended)
        return;
    for (size_t i = 0; i < ended->width; i++)
        free(ended->columns[i].name);
    free(ended->columns);
    free(ended->is_named);
    free(ended->cells);
    free(ended->readings);
    totals_destroy(&ended->sums);
    free(ended->lone_rows.items);
    free(ended->left_out.items);
    free(ended);
}

/* One past the last cell that holds anything. */
static size_t extent_of(sheet_row row)
{
    size_t extent = row.count;
    while (extent > 0 && row.cells[extent - 1].size == 0)
        extent--;
    return extent;
}

static bool equals_head_row(sheet_row row, const text_list *other)
{
    for (size_t i = 0; i < row.count || i < other->count; i++)
        if (!span_equal(i < row.count ? row.cells[i] : span_of(""),
                        span_of(i < other->count ? other->items[i] : "")))
            return false;
    return true;
}

/* As where pages or exports were joined. */
static bool repeats_heading(const sheet *self, sheet_row row)
{
    int64_t last = self->units_row ? self->units_row : self->header_row;
    for (int64_t i = 0; i < last; i++)
        if (equals_head_row(row, &self->head->items[i]))
            return true;
    return false;
}

/* Lone rows with data after them are data too. */
static void keep_lone_rows(sheet *self)
{
    static const cell_readings word = {.form = FORM_WORD};
    for (size_t i = 0; i < self->lone_rows.count; i++) {
        const lone_row *each = &self->lone_rows.items[i];
        column_observe(&self->columns[each->column], &word, each->number);
        if (each->is_short)
            tally_add(&self->short_rows, each->number);
    }
    free(self->lone_rows.items);
    self->lone_rows.items = NULL;
    self->lone_rows.count = 0;
}

static void leave_out(sheet *self, row_tally *reason, int64_t number)
{
    tally_add(reason, number);
    *LIST_ADD(&self->left_out) = number;
}

/* "Source: the shop", "* estimated" or a sentence, where a name would have few words. */
static bool reads_as_note(span text)
{
    return span_count(text, ' ') >= SENTENCE_GAPS_MIN || *text.text == '*' ||
           memmem(text.text, text.size, ": ", 2);
}

static bool is_lone(const sheet *self, size_t last)
{
    for (size_t i = 0; i < last; i++)
        if (self->cells[i].size > 0)
            return false;
    return last <= self->margin && last + 1 < self->width && self->readings[last].form == FORM_WORD;
}

/* Many programs write tabs between cells and never quote. Two stray quotes then make one cell of
 * the rows between them. */
static bool holds_rows(const sheet *self, span text)
{
    size_t breaks = span_count(text, '\n');
    return breaks > 0 && self->width > 1 && span_count(text, '\t') == breaks * (self->width - 1);
}

static void observe_data(sheet *self, sheet_row row)
{
    for (size_t i = 0; i < self->width; i++) {
        self->cells[i] = i < row.count ? row.cells[i] : span_of("");
        cell_read(self->cells[i], &self->readings[i]);
        if (self->readings[i].form == FORM_WORD && holds_rows(self, self->cells[i]))
            tally_add(&self->joined_rows, row.number);
    }
    size_t last = extent_of(row) - 1;
    if (is_lone(self, last)) {
        *LIST_ADD(&self->lone_rows) =
            (lone_row){row.number, last, row.count < self->width, reads_as_note(row.cells[last])};
        return;
    }
    keep_lone_rows(self);
    total_verdict verdict = totals_judge(self->sums, self->cells, self->readings);
    if (verdict == ROW_IS_TOTAL) {
        leave_out(self, &self->total_rows, row.number);
        return;
    }
    if (verdict == ROW_SAYS_TOTAL)
        tally_add(&self->said_totals, row.number);
    if (verdict == ROW_MAY_SUM_UP)
        tally_add(&self->last_summaries, row.number);
    else
        self->last_summaries = (row_tally){0};
    self->last_data_row = row.number;
    bool lacks_named_cell = row.count < self->width && self->is_named[row.count];
    if (lacks_named_cell)
        tally_add(&self->short_rows, row.number);
    else
        tally_add(row.count > self->width ? &self->long_rows : &self->full_rows, row.number);
    for (size_t i = 0; i < self->width; i++)
        column_observe(&self->columns[i], &self->readings[i], row.number);
}

void sheet_refuse_long_row(sheet *self, int64_t number)
{
    remark_add(self->remarks, REMARK_REFUSED, NULL,
               "row %lld has more cells than the %zu of the header: put quotes round a value that "
               "holds the delimiter, or give --delimiter or --header-row",
               (long long)number, self->width);
}

bool sheet_observe(sheet *self, sheet_row row)
{
    size_t extent = extent_of(row);
    if (extent == 0 || row.number == self->header_row || row.number == self->units_row)
        return true;
    if (row.number < self->header_row) {
        tally_add(&self->preamble, row.number);
    } else if (repeats_heading(self, row)) {
        leave_out(self, &self->repeats, row.number);
    } else if (extent > self->width) {
        sheet_refuse_long_row(self, row.number);
        return false;
    } else {
        observe_data(self, row);
    }
    return true;
}

static int compare_rows(const void *one, const void *other)
{
    int64_t difference = *(const int64_t *)one - *(const int64_t *)other;
    return (difference > 0) - (difference < 0);
}

/* Three things tell notes from last rows of data: they stand apart, they read as notes, and they
 * are the only words in their column. One alone leaves a doubt. */
static void settle_footer(sheet *self)
{
    const lone_row *rows = self->lone_rows.items;
    size_t count = self->lone_rows.count;
    if (count == 0 || count > FOOTER_ROWS_MAX || self->last_data_row == 0) {
        keep_lone_rows(self);
        return;
    }
    bool is_apart = rows[0].number > self->last_data_row + 1;
    bool is_typed = self->columns[rows[0].column].forms[FORM_WORD].count == 0;
    int signs = is_apart + rows[0].reads_as_note + is_typed;
    row_tally footer = {(int64_t)count, rows[0].number};
    if (signs < 2 && !is_typed) {
        if (signs > 0)
            remark_rows(self->remarks, REMARK_DOUBTFUL, NULL, footer,
                        "a last row with only its first cell is kept, but may be a note");
        keep_lone_rows(self);
        return;
    }
    remark_rows(self->remarks, signs < 2 ? REMARK_DOUBTFUL : REMARK_TIDIED, NULL, footer,
                "what seems a note below the table is left out");
    for (size_t i = 0; i < count; i++)
        *LIST_ADD(&self->left_out) = rows[i].number;
    qsort(self->left_out.items, self->left_out.count, sizeof(int64_t), compare_rows);
}

static void remark_on_rows(const sheet *self)
{
    const struct {
        remark_level level;
        row_tally rows;
        const char *what;
    } kinds[] = {
        {REMARK_TIDIED, self->preamble,
         "what stands above the header is left out; --header-row names another row"},
        {REMARK_TIDIED, {self->units_row > 0, self->units_row}, "a row of units is left out"},
        {REMARK_TIDIED, self->repeats, "a repeated header is left out"},
        {REMARK_DOUBTFUL, self->total_rows, "a total of the rows above it is left out"},
        {REMARK_DOUBTFUL, self->said_totals,
         "a row that is labelled as a total is kept, and may count other rows again"},
        {REMARK_DOUBTFUL, self->last_summaries,
         "a last row is kept, but may sum up those above it"},
        {REMARK_DOUBTFUL, self->joined_rows,
         "a cell in quotes seems to hold whole rows, as when a quote was meant as text"},
        {REMARK_DOUBTFUL, self->short_rows,
         "a row has fewer cells than the header, and the rest are read as NULL"},
        {REMARK_DOUBTFUL, self->full_rows.count > 0 ? self->long_rows : (row_tally){0},
         "a row has more cells than the header; the extra ones are empty, but the others may have "
         "shifted"},
    };
    for (size_t i = 0; i < COUNT_OF(kinds); i++)
        remark_rows(self->remarks, kinds[i].level, NULL, kinds[i].rows, kinds[i].what);
}

void sheet_settle(sheet *self)
{
    settle_footer(self);
    remark_on_rows(self);
    columns_settle(self->columns, self->width, self->habits, self->remarks);
    for (size_t i = 1; i < self->width; i++)
        if (!self->is_named[i] && sheet_column_at(self, i))
            remark_add(self->remarks, REMARK_TIDIED, self->columns[i].name,
                       "has values, and no name in the header");
}

size_t sheet_width(const sheet *self)
{
    return self->width;
}

const sheet_column *sheet_column_at(const sheet *self, size_t index)
{
    const sheet_column *column = &self->columns[index];
    bool is_kept = self->is_named[index];
    for (int form = FORM_MISSING; !is_kept && form <= FORM_WORD; form++)
        is_kept = column->forms[form].count > 0;
    return is_kept ? column : NULL;
}

bool sheet_append(sheet *self, sheet_row row, buffer *out)
{
    if (row.number <= self->header_row || row.number == self->units_row || extent_of(row) == 0)
        return false;
    if (self->next_left_out < self->left_out.count &&
        self->left_out.items[self->next_left_out] == row.number) {
        self->next_left_out++;
        return false;
    }
    /* The first field is never empty, so that no row is a blank line. */
    buffer_append_char(out, '0');
    for (size_t i = 0; i < self->width; i++) {
        const sheet_column *column = sheet_column_at(self, i);
        if (!column)
            continue;
        buffer_append_char(out, ',');
        if (i < row.count)
            column_append(column, row.cells[i], out);
    }
    buffer_append_char(out, '\n');
    return true;
}
