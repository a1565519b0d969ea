#include "client/workbook/xlsx.h"
#include "client/workbook/sheet_cell.h"
#include "common/json.h"
#include "common/memory.h"
#include "common/text.h"
#include "proto/table_zone.h"
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <sys/statvfs.h>
#include <xlsxwriter.h>

enum {
    ROWS_MAX = LXW_ROW_MAX - 1, /* below the header */
    MEASURED_ROWS = 200,
    WIDTH_MARGIN = 3, /* room for the filter's button */
    WIDTH_MAX = 60,
    FACT_NAME_WIDTH = 12,
    FACT_WIDTH = 100,
    FACT_MAX_BYTES = 16 << 10,
};

struct xlsx {
    const json_t *run;
    const char *zone;
    lxw_workbook *book; /* NULL once it is finished */
    lxw_worksheet *rows_sheet;
    lxw_worksheet *facts_sheet;
    lxw_format *heading, *paragraph;
    lxw_format *by_kind[SHEET_MISFIT + 1];
    lxw_format *by_decimals[SHEET_DECIMALS_MAX + 1];
    lxw_row_t next_row, next_fact;
    lxw_col_t column_count;
    size_t misfit_count;
    buffer plain, escaped; /* for one cell at a time */
};

bool xlsx_has_room(const message *first, int64_t cells_max, failure *why)
{
    AUTO_TABLE table *rows = table_open(message_part(first, 0), why);
    if (!rows)
        return false;
    int64_t later = field_integer(field(first->head, "next"), "limit", 0);
    int64_t count = (int64_t)table_row_count(rows) + later;
    if (count > ROWS_MAX)
        return fail(why, KIND_INVALID_REQUEST,
                    "an Excel sheet holds %d rows, and these are %" PRId64
                    ": choose fewer with offset and limit, or take CSV",
                    ROWS_MAX, count);
    return count * (int64_t)table_column_count(rows) <= cells_max ||
           fail(why, KIND_INVALID_REQUEST,
                "a download for Excel holds %" PRId64
                " cells: choose fewer rows with offset and limit, or use `askq get --xlsx`",
                cells_max);
}

static lxw_format *number_format(xlsx *self, const char *pattern)
{
    lxw_format *format = workbook_add_format(self->book);
    format_set_num_format(format, pattern);
    return format;
}

static void add_formats(xlsx *self)
{
    self->heading = number_format(self, "@");
    format_set_bold(self->heading);
    format_set_align(self->heading, LXW_ALIGN_VERTICAL_TOP);
    self->paragraph = workbook_add_format(self->book);
    format_set_text_wrap(self->paragraph);
    /* With this format, text such as 007 stays text also when somebody edits it. */
    self->by_kind[SHEET_TEXT] = self->by_kind[SHEET_MISFIT] = number_format(self, "@");
    self->by_kind[SHEET_DATE] = number_format(self, "yyyy-mm-dd");
    self->by_kind[SHEET_TIME] = number_format(self, "yyyy-mm-dd hh:mm:ss");
    AUTO_FREE char *zoned = text_format("yyyy-mm-dd hh:mm:ss \"%.64s\"", self->zone);
    self->by_kind[SHEET_ZONED_TIME] = number_format(self, zoned);
    for (int decimals = 0; decimals <= SHEET_DECIMALS_MAX; decimals++) {
        AUTO_FREE char *zero = text_format("%.*f", decimals, 0.0);
        self->by_decimals[decimals] = number_format(self, zero);
    }
}

xlsx *xlsx_new(const char *path, const json_t *run, failure *why)
{
    const json_t *answer = field(run, "answer");
    lxw_workbook_options options = {.constant_memory = LXW_TRUE, .tmpdir = getenv("TMPDIR")};
    xlsx *self = NEW(xlsx);
    self->run = run;
    self->zone = field_text_or(answer, "timezone", "UTC");
    self->book = workbook_new_opt(path, &options);
    const char *name = field_flag(answer, "truncated") ? "Answer (truncated)" : "Answer";
    self->rows_sheet = self->book ? workbook_add_worksheet(self->book, name) : NULL;
    self->facts_sheet = self->rows_sheet ? workbook_add_worksheet(self->book, "About") : NULL;
    if (!self->facts_sheet) {
        fail(why, KIND_OVERLOADED, "cannot make a temporary file for the workbook: %m");
        xlsx_destroy(&self);
        return NULL;
    }
    add_formats(self);
    return self;
}

/* NULL when a cell cannot hold it. The result lasts until the next call. */
static const char *escaped(xlsx *self, const char *text, size_t size)
{
    buffer_truncate(&self->escaped, 0);
    return sheet_append_text(&self->escaped, text, size) ? buffer_text(&self->escaped) : NULL;
}

static bool write_text(xlsx *self, lxw_col_t column, cell value, lxw_format *format)
{
    buffer_truncate(&self->plain, 0);
    cell_append_text(&self->plain, value);
    const char *text = escaped(self, buffer_text(&self->plain), self->plain.size);
    return text && !worksheet_write_string(self->rows_sheet, self->next_row, column, text, format);
}

/* False only for a text that is too long. */
static bool write_cell(xlsx *self, const table *rows, size_t row, lxw_col_t column)
{
    sheet_cell made = sheet_cell_of(rows, row, column);
    lxw_format *format =
        made.kind == SHEET_FIXED ? self->by_decimals[made.decimals] : self->by_kind[made.kind];
    self->misfit_count += made.kind == SHEET_MISFIT;
    if (made.kind == SHEET_TEXT || made.kind == SHEET_MISFIT)
        return write_text(self, column, table_cell(rows, row, column), format);
    if (made.kind == SHEET_BOOLEAN)
        worksheet_write_boolean(self->rows_sheet, self->next_row, column, made.number != 0, NULL);
    else if (made.kind != SHEET_EMPTY)
        worksheet_write_number(self->rows_sheet, self->next_row, column, made.number, format);
    else if (column == 0) /* or a last row of nulls would be lost */
        worksheet_write_blank(self->rows_sheet, self->next_row, column, self->by_kind[SHEET_TEXT]);
    return true;
}

/* A number or a date that does not fit its column is shown as #####. */
static double width_of(xlsx *self, const table *rows, size_t column)
{
    size_t widest = strlen(table_column_name(rows, column));
    for (size_t row = 0; row < table_row_count(rows) && row < MEASURED_ROWS; row++) {
        buffer_truncate(&self->plain, 0);
        cell_append_text(&self->plain, table_cell(rows, row, column));
        widest = self->plain.size > widest ? self->plain.size : widest;
    }
    column_type type = table_column_type(rows, column);
    size_t least = sizeof "2024-01-31";
    if (type == COLUMN_TIMESTAMP || type == COLUMN_TIMESTAMPTZ)
        least = sizeof "2024-01-31 10:00:00" + (type == COLUMN_TIMESTAMP ? 0 : strlen(self->zone));
    size_t width = (widest > least ? widest : least) + WIDTH_MARGIN;
    return (double)(width < WIDTH_MAX ? width : WIDTH_MAX);
}

static bool write_header(xlsx *self, const table *rows, failure *why)
{
    self->column_count = (lxw_col_t)table_column_count(rows);
    for (lxw_col_t column = 0; column < self->column_count; column++) {
        worksheet_set_column(self->rows_sheet, column, column, width_of(self, rows, column), NULL);
        const char *name = table_column_name(rows, column);
        cell title = {.kind = CELL_TEXT, .text = name, .size = strlen(name)};
        if (!write_text(self, column, title, self->heading))
            return fail(why, KIND_INVALID_REQUEST, "the name of column %d is too long for Excel",
                        column + 1);
    }
    worksheet_freeze_panes(self->rows_sheet, 1, 0);
    self->next_row++;
    return true;
}

bool xlsx_add(xlsx *self, bytes *group, failure *why)
{
    AUTO_TABLE table *stored = table_open(group, why);
    if (!stored)
        return false;
    AUTO_TABLE table *local = table_in_zone(stored, self->zone);
    const table *rows = local ? local : stored;
    if (self->next_row == 0 && !write_header(self, rows, why))
        return false;
    for (size_t row = 0; row < table_row_count(rows); row++, self->next_row++)
        for (lxw_col_t column = 0; column < self->column_count; column++)
            if (!write_cell(self, rows, row, column))
                return fail(why, KIND_INVALID_REQUEST,
                            "\"%.100s\" in row %u is longer than the %d characters that a cell of "
                            "Excel holds: shorten it in the query, or take CSV",
                            table_column_name(rows, column), self->next_row, SHEET_TEXT_MAX);
    return true;
}

static void add_fact(xlsx *self, const char *name, const char *text)
{
    if (!text)
        return;
    size_t size = strlen(text);
    const char *shown = size <= FACT_MAX_BYTES ? escaped(self, text, size) : "(too long to show)";
    worksheet_write_string(self->facts_sheet, self->next_fact, 0, name, self->heading);
    worksheet_write_string(self->facts_sheet, self->next_fact++, 1, shown, self->paragraph);
}

/* A file is passed on without its run, so it says where its rows come from and what to beware of.
 */
static void add_facts(xlsx *self)
{
    const json_t *answer = field(self->run, "answer");
    worksheet_set_column(self->facts_sheet, 0, 0, FACT_NAME_WIDTH, NULL);
    worksheet_set_column(self->facts_sheet, 1, 1, FACT_WIDTH, NULL);
    add_fact(self, "Question", field_text(self->run, "question"));
    add_fact(self, "Caption", field_text(answer, "caption"));
    size_t index;
    json_t *warning;
    json_array_foreach (field(self->run, "warnings"), index, warning)
        add_fact(self, "Warning", field_text(warning, "message"));
    AUTO_FREE char *misfits = text_format(
        "Numbers and dates that Excel cannot hold are written as text, which formulas such as SUM "
        "leave out. Such cells: %zu",
        self->misfit_count);
    add_fact(self, "Warning", self->misfit_count > 0 ? misfits : NULL);
    AUTO_FREE char *count =
        text_format("%u of %" PRId64, self->next_row - 1, field_integer(answer, "row_count", 0));
    add_fact(self, "Rows", count);
    add_fact(self, "Database", field_text(self->run, "db"));
    add_fact(self, "Query", field_text(answer, "sql"));
    AUTO_BUFFER buffer params = {0};
    if (field(self->run, "params"))
        json_append(&params, field(self->run, "params"));
    add_fact(self, "Parameters", params.data);
    add_fact(self, "Asked at", field_text(self->run, "created_at"));
    add_fact(self, "Run", field_text(self->run, "id"));
}

/* libxlsxwriter does not look at the outcome of its writes to this file, nor to the copy of it that
 * it makes at the end. */
static bool check_spooled(FILE *spooled, failure *why)
{
    struct statvfs disk;
    if (fflush(spooled) != 0 || ferror(spooled) || fstatvfs(fileno(spooled), &disk) != 0)
        return fail(why, KIND_OVERLOADED, "cannot write the workbook's temporary file: %m");
    /* A file system with no limit has no blocks. */
    return disk.f_blocks == 0 || disk.f_bavail * disk.f_frsize > (size_t)ftell(spooled) ||
           fail(why, KIND_OVERLOADED, "the temporary folder has no room for the workbook");
}

bool xlsx_finish(xlsx *self, failure *why)
{
    if (self->column_count > 0)
        worksheet_autofilter(self->rows_sheet, 0, 0, self->next_row - 1,
                             (lxw_col_t)(self->column_count - 1));
    add_facts(self);
    if (!check_spooled(self->rows_sheet->optimize_tmpfile, why))
        return false;
    lxw_error error = workbook_close(self->book);
    self->book = NULL;
    return !error ||
           fail(why, KIND_OVERLOADED, "cannot write the workbook: %s", lxw_strerror(error));
}

void xlsx_destroy(xlsx **self)
{
    if (!*self)
        return;
    /* Only workbook_close would close these. */
    lxw_worksheet *sheets[] = {(*self)->rows_sheet, (*self)->facts_sheet};
    for (size_t i = 0; (*self)->book && i < COUNT_OF(sheets); i++)
        if (sheets[i])
            (void)fclose(sheets[i]->optimize_tmpfile);
    lxw_workbook_free((*self)->book);
    buffer_release(&(*self)->plain);
    buffer_release(&(*self)->escaped);
    free(*self);
    *self = NULL;
}
