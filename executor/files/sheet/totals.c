#include "executor/files/sheet/totals.h"
#include <math.h>
#include <sys/param.h>

enum { LABELLED_ROWS_MIN = 2, UNLABELLED_ROWS_MIN = 3 };

static const char *const labels[] = {"total",  "totals", "subtotal", "sub-total", "sum",   "totale",
                                     "totaal", "totaux", "gesamt",   "summe",     "suma",  "итого",
                                     "Итого",  "ИТОГО",  "всего",    "Всего",     "ВСЕГО", "合计",
                                     "合計",   "总计",   NULL};

static const char *const summaries[] = {"average", "avg", "mean", "median", "overall", "all", NULL};

/* Of the rows so far, and of those since the last total. */
enum { OF_ALL, OF_PART, EXTENTS };

typedef struct {
    double sums[MARK_COUNT][EXTENTS];
} column_sums;

struct totals {
    size_t width;
    column_sums *columns;
    int64_t rows[EXTENTS];
    size_t indent; /* the most empty cells that a row of data has begun with */
};

typedef enum { LABEL_NONE, LABEL_WITHIN, LABEL_ALONE } label_kind;

totals *totals_new(size_t width)
{
    totals *self = NEW(totals);
    *self = (totals){.width = width, .columns = memory_new(width, sizeof(column_sums))};
    return self;
}

void totals_destroy(totals **self)
{
    if (*self)
        free((*self)->columns);
    free(*self);
    *self = NULL;
}

/* Of "Total:" or "Grand total". */
static span bare_label(span text)
{
    if (text.size > 0 && text.text[text.size - 1] == ':')
        text.size--;
    span_take(&text, "grand ");
    return text;
}

/* A label may have a name before or after it, as in "North total". */
static label_kind label_of(span text)
{
    text = bare_label(text);
    if (span_in(text, labels))
        return LABEL_ALONE;
    const char *first_gap = memchr(text.text, ' ', text.size);
    if (!first_gap)
        return LABEL_NONE;
    span last = text;
    span_skip(&last, (size_t)((const char *)memrchr(text.text, ' ', text.size) - text.text) + 1);
    span first = {text.text, (size_t)(first_gap - text.text)};
    return span_in(first, labels) || span_in(last, labels) ? LABEL_WITHIN : LABEL_NONE;
}

static bool is_sum(const column_sums *column, const cell_readings *readings, int extent)
{
    for (int mark = 0; mark < MARK_COUNT; mark++) {
        if (!readings->fits[mark])
            continue;
        double sum = column->sums[mark][extent];
        if (sum != 0 && fabs(sum - readings->numbers[mark].value) <= fabs(sum) * 1e-9)
            return true;
    }
    return false;
}

static bool is_total(const totals *self, const cell_readings *readings, bool is_labelled,
                     int extent)
{
    size_t numbers = 0;
    size_t sums = 0;
    for (size_t i = 0; i < self->width; i++) {
        if (readings[i].form == FORM_DATE || (!is_labelled && readings[i].form == FORM_WORD))
            return false;
        numbers += readings[i].form == FORM_NUMBER;
        sums += readings[i].form == FORM_NUMBER && is_sum(&self->columns[i], &readings[i], extent);
    }
    if (!is_labelled)
        return sums > 0 && sums == numbers && self->rows[extent] >= UNLABELLED_ROWS_MIN;
    /* Some columns of a total hold averages. Once there has been a subtotal, one row may have one.
     */
    bool has_parts = self->rows[OF_PART] < self->rows[OF_ALL];
    return sums > 0 && sums * 2 >= numbers &&
           (has_parts || self->rows[extent] >= LABELLED_ROWS_MIN);
}

static void add_row(totals *self, const cell_readings *readings)
{
    for (int extent = 0; extent < EXTENTS; extent++) {
        self->rows[extent]++;
        for (size_t i = 0; i < self->width; i++)
            for (int mark = 0; readings[i].form == FORM_NUMBER && mark < MARK_COUNT; mark++)
                if (readings[i].fits[mark])
                    self->columns[i].sums[mark][extent] += readings[i].numbers[mark].value;
    }
}

static void begin_part(totals *self)
{
    self->rows[OF_PART] = 0;
    for (size_t i = 0; i < self->width; i++)
        for (int mark = 0; mark < MARK_COUNT; mark++)
            self->columns[i].sums[mark][OF_PART] = 0;
}

/* Statistics often have rows such as "2024, Total, 300" among their parts. */
static bool has_label(const totals *self, const span *cells, const cell_readings *readings)
{
    for (size_t i = 0; i < self->width; i++)
        if (readings[i].form == FORM_WORD && span_in(bare_label(cells[i]), labels))
            return true;
    return false;
}

total_verdict totals_judge(totals *self, const span *cells, const cell_readings *readings)
{
    size_t first = 0;
    while (first + 1 < self->width && cells[first].size == 0)
        first++;
    label_kind label = readings[first].form == FORM_WORD ? label_of(cells[first]) : LABEL_NONE;
    bool adds_up = (label || first > 0) && (is_total(self, readings, label, OF_ALL) ||
                                            is_total(self, readings, label, OF_PART));
    /* Where data also starts with empty cells, an amount may equal the balance by chance. */
    if (adds_up && (label || first > self->indent)) {
        begin_part(self);
        return ROW_IS_TOTAL;
    }
    add_row(self, readings);
    self->indent = MAX(self->indent, first);
    if (has_label(self, cells, readings))
        return ROW_SAYS_TOTAL;
    bool may_sum_up = adds_up || label || span_in(bare_label(cells[first]), summaries);
    return may_sum_up ? ROW_MAY_SUM_UP : ROW_IS_DATA;
}
