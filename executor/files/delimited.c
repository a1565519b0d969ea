/* parse_delimited, of parsing.h. DuckDB splits the text into cells, with all its guessing turned
 * off, and sheet/ says what the cells mean. */
#include "common/file.h"
#include "common/text.h"
#include "executor/files/cache.h"
#include "executor/files/sheet/sheet.h"
#include "executor/files/stage.h"
#include <fcntl.h>
#include <sys/param.h>
#include <unistd.h>

enum { FIRST_WIDTH = 32, SPARE_FIELDS = 4, FLUSH_BYTES = 1 << 20, LINE_MAX_BYTES = 2 << 20 };
enum { GROUP_CELLS = 2 << 20, GROUP_ROWS_MIN = 2048, GROUP_ROWS_MAX = 122880 };

/* Of two that split a file equally well, the first wins: a comma may also be a decimal mark. */
static const char delimiters[] = "\t;|,";

/* One pass over the rows. */
typedef struct grid grid;
struct grid {
    const parse_job *job;
    const staged_text *staged;
    char delimiter;
    size_t width; /* the most fields that a row may have */
    bool is_strict;
    bool (*visit)(grid *self, sheet_row row); /* false ends the pass */
    void *context;

    span *cells;
    buffer *unmarked;
    int64_t row_count;
    bool reached_end;
};

static span without_marks(span text, buffer *scratch)
{
    static const char marked[] = "\n" BLANK_MARK "\n";
    if (span_equal(text, span_of(BLANK_MARK)))
        return span_of("");
    if (!memchr(text.text, *BLANK_MARK, text.size))
        return text;
    buffer_truncate(scratch, 0);
    for (const char *at; (at = memmem(text.text, text.size, marked, strlen(marked)));) {
        size_t size = (size_t)(at - text.text) + 1;
        buffer_append(scratch, text.text, size);
        span_skip(&text, size + 1);
    }
    buffer_append(scratch, text.text, text.size);
    return (span){scratch->data, scratch->size};
}

/* Exports write ="007" so that Excel keeps the zeros. */
static span without_formula(span text)
{
    span inner = text;
    if (!span_take(&inner, "=\"") || span_count(inner, '"') != 1 ||
        inner.text[inner.size - 1] != '"')
        return text;
    inner.size--;
    return inner;
}

/* Only the fields that a row lacks are NULL. */
static bool take_row(void *context, const cell *cells, size_t count)
{
    grid *self = context;
    while (count > 0 && cells[count - 1].kind == CELL_NULL)
        count--;
    self->reached_end =
        count == 1 && span_equal((span){cells->text, cells->size}, span_of(END_MARK));
    if (self->reached_end)
        return true;
    for (size_t i = 0; i < count; i++) {
        span text = {cells[i].kind == CELL_NULL ? "" : cells[i].text, cells[i].size};
        self->cells[i] = without_formula(sheet_trim(without_marks(text, &self->unmarked[i])));
    }
    return self->visit(self, (sheet_row){++self->row_count, self->cells, count});
}

static void append_reader(buffer *sql, const char *path, char delimiter)
{
    AUTO_FREE char *quoted = duck_quote_text(path);
    buffer_printf(sql,
                  "read_csv(%s, auto_detect = false, header = false, hive_partitioning = false, "
                  "compression = 'none', delim = chr(%d), quote = '\"', escape = '\"', "
                  "new_line = '\\n'",
                  quoted, delimiter);
}

static bool grid_read(grid *self, failure *why)
{
    AUTO_BUFFER buffer sql = {0};
    buffer_append_text(&sql, "FROM ");
    append_reader(&sql, self->staged->path, self->delimiter);
    buffer_printf(&sql,
                  ", strict_mode = %s, null_padding = true, parallel = false, nullstr = chr(1), "
                  "max_line_size = %d, buffer_size = %d, columns = {",
                  self->is_strict ? "true" : "false", LINE_MAX_BYTES, 2 * LINE_MAX_BYTES);
    for (size_t i = 0; i < self->width; i++)
        buffer_printf(&sql, "%sc%zu: 'VARCHAR'", i > 0 ? ", " : "", i);
    buffer_append_text(&sql, "})");
    self->cells = memory_new(self->width, sizeof(span));
    self->unmarked = memory_new(self->width, sizeof(buffer));
    self->row_count = 0;
    bool is_read = engine_read(self->job->engine, self->job->call, sql.data, take_row, self, why);
    for (size_t i = 0; i < self->width; i++)
        buffer_release(&self->unmarked[i]);
    free(self->unmarked);
    free(self->cells);
    return is_read;
}

static bool add_to_head(grid *self, sheet_row row)
{
    sheet_head *head = self->context;
    text_list *cells = LIST_ADD(head);
    for (size_t i = 0; i < row.count; i++)
        *LIST_ADD(cells) = text_copy_size(row.cells[i].text, row.cells[i].size);
    return head->count < HEAD_ROWS;
}

/* A reader that is not strict cuts a row to its width, so the width grows until none fills it. */
static bool read_head(const grid *base, char delimiter, sheet_head *head, failure *why)
{
    grid pass = {base->job, base->staged, delimiter, .visit = add_to_head, .context = head};
    for (pass.width = FIRST_WIDTH;; pass.width *= 4) {
        sheet_head_release(head);
        if (!grid_read(&pass, why))
            return false;
        if (head_width(head) < pass.width || pass.width > SHEET_COLUMNS_MAX)
            return true;
    }
}

static char given_delimiter(const parse_job *job)
{
    const char *given = job->is_workbook ? "," : job->options->delimiter;
    return text_equal(given, "tab") ? '\t' : *(given ? given : "");
}

static bool choose_delimiter(grid *self, sheet_head *head, failure *why)
{
    self->delimiter = given_delimiter(self->job);
    size_t best = 0;
    for (const char *each = self->delimiter ? "" : delimiters; *each; each++) {
        AUTO_HEAD sheet_head tried = {0};
        if (self->staged->has_byte[(unsigned char)*each] && !read_head(self, *each, &tried, why))
            return false;
        if (head_regularity(&tried) <= best)
            continue;
        best = head_regularity(&tried);
        self->delimiter = *each;
    }
    if (!self->delimiter)
        self->delimiter = ',';
    return read_head(self, self->delimiter, head, why);
}

/* DuckDB's own message quotes the row, with any hidden columns. */
static bool refuse_if_malformed(const parse_job *job, sheet *layout, const failure *why)
{
    static const char before_row[] = "CSV Error on Line: ";
    if (why->cause != CAUSE_INVALID_VALUE || !text_starts_with(why->message, before_row))
        return false;
    long long row = strtoll(why->message + strlen(before_row), NULL, 10);
    if (layout && strstr(why->message, "Expected Number of Columns"))
        sheet_refuse_long_row(layout, row);
    else
        remark_add(job->remarks, REMARK_REFUSED, NULL,
                   "row %lld has a quote out of place, or is longer than %d MiB; inside quotes, a "
                   "quote is written twice",
                   row, LINE_MAX_BYTES >> 20);
    return true;
}

static bool observe(grid *self, sheet_row row)
{
    return sheet_observe(self->context, row);
}

typedef struct {
    sheet *layout;
    int fd;
    buffer lines;
    int64_t row_count;
    bool has_failed;
} plain_copy;

static bool flush(plain_copy *self)
{
    self->has_failed |= !file_write_all(self->fd, self->lines.data, self->lines.size);
    buffer_truncate(&self->lines, 0);
    return !self->has_failed;
}

static bool copy_row(grid *self, sheet_row row)
{
    plain_copy *copy = self->context;
    copy->row_count += sheet_append(copy->layout, row, &copy->lines);
    return copy->lines.size < FLUSH_BYTES || flush(copy);
}

static bool write_plain(grid *self, plain_copy *copy, const char *path, failure *why)
{
    AUTO_CLOSE int fd = open(path, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0600);
    if (fd < 0)
        return cache_cannot_write(path, why);
    copy->fd = fd;
    self->visit = copy_row;
    self->context = copy;
    bool is_written = grid_read(self, why) && (flush(copy) || cache_cannot_write(path, why));
    buffer_release(&copy->lines);
    return is_written;
}

static bool write_parquet(const parse_job *job, const plain_copy *copy, const char *plain_path,
                          failure *why)
{
    AUTO_BUFFER buffer names = {0};
    AUTO_BUFFER buffer types = {0};
    size_t width = sheet_width(copy->layout);
    for (size_t i = 0; i < width; i++) {
        const sheet_column *column = sheet_column_at(copy->layout, i);
        if (!column)
            continue;
        AUTO_FREE char *name = duck_quote_name(column->name);
        buffer_printf(&names, "%sc%zu AS %s", names.size > 0 ? ", " : "", i, name);
        buffer_printf(&types, ", c%zu: '%s'", i, column->type);
    }
    AUTO_BUFFER buffer reader = {0};
    append_reader(&reader, plain_path, ',');
    AUTO_FREE char *output = duck_quote_text(job->output);
    json_auto_t *copied =
        engine_rows(job->engine, job->call, why,
                    "COPY (SELECT %s FROM %s, max_line_size = %d, buffer_size = %d, "
                    "columns = {filler: 'VARCHAR'%s})) TO %s (FORMAT parquet, ROW_GROUP_SIZE %zu)",
                    buffer_text(&names), reader.data, 2 * LINE_MAX_BYTES, 4 * LINE_MAX_BYTES,
                    buffer_text(&types), output,
                    MAX(GROUP_ROWS_MIN, MIN(GROUP_ROWS_MAX, GROUP_CELLS / MAX(width, 1))));
    int64_t count = json_integer_value(json_array_get(json_array_get(copied, 0), 0));
    return copied && (count == copy->row_count ||
                      fail(why, KIND_EXECUTION_FAILED, "DuckDB kept %lld of the %lld rows of %s",
                           (long long)count, (long long)copy->row_count, job->input));
}

static bool parse_sheet(grid *self, sheet *layout, failure *why)
{
    const parse_job *job = self->job;
    self->visit = observe;
    self->context = layout;
    if (!grid_read(self, why))
        return refuse_if_malformed(job, layout, why);
    if (!remarks_refuse_table(job->remarks) && !self->reached_end)
        remark_add(job->remarks, REMARK_REFUSED, NULL,
                   "a quote that opens in row %lld or the next is never closed",
                   (long long)self->row_count);
    if (remarks_refuse_table(job->remarks))
        return true;
    sheet_settle(layout);
    AUTO_STAGED staged_text plain = {.path = text_format("%s/plain", job->scratch)};
    plain_copy copy = {.layout = layout};
    return write_plain(self, &copy, plain.path, why) && write_parquet(job, &copy, plain.path, why);
}

bool parse_delimited(const parse_job *job, failure *why)
{
    AUTO_STAGED staged_text staged = {0};
    if (!stage_text(job, true, &staged, why))
        return false;
    if (!staged.path)
        return true;
    grid whole = {job, &staged, .is_strict = true};
    AUTO_HEAD sheet_head head = {0};
    if (!choose_delimiter(&whole, &head, why))
        return refuse_if_malformed(job, NULL, why);
    if (head_width(&head) > SHEET_COLUMNS_MAX) {
        remark_add(job->remarks, REMARK_REFUSED, NULL, "it has more than %d columns",
                   SHEET_COLUMNS_MAX);
        return true;
    }
    whole.width = head_width(&head) + SPARE_FIELDS;
    sheet_habits habits = {job->options, whole.delimiter == ',' && !job->is_workbook};
    AUTO_SHEET sheet *layout = sheet_new(&head, habits, job->remarks);
    return !layout || parse_sheet(&whole, layout, why);
}
