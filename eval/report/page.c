#include "eval/report/page.h"
#include "common/file.h"
#include "common/json.h"
#include "common/memory.h"
#include "common/text.h"
#include "eval/report/wording.h"

enum { STYLE_MAX_BYTES = 64 << 10 };

/* `opening` and `closing` are markup. `text` never is, and may be NULL. */
static void append_element(buffer *out, const char *opening, const char *text, const char *closing)
{
    buffer_append_text(out, opening);
    for (; text && *text; text++)
        if (*text == '<' || *text == '>' || *text == '&' || *text == '"')
            buffer_printf(out, "&#%d;", *text);
        else
            buffer_append_char(out, *text);
    buffer_append_text(out, closing);
}

static void append_headline(buffer *out, const json_t *report)
{
    AUTO_FREE char *accuracy = wording_accuracy(report);
    append_element(out, "<p class=\"headline\">", accuracy, "</p>\n");
    buffer_printf(out, "<p class=\"note\">Execution accuracy with its 95%% interval: %d of %d, ",
                  (int)field_integer(report, "correct", 0), (int)field_integer(report, "total", 0));
    append_element(out, "measured ", field_text(report, "created_at"), "</p>\n");

    size_t index;
    json_t *item;
    json_array_foreach (field(report, "gate_failures"), index, item)
        append_element(out, "<p class=\"error\">Gate failed: ", json_string_value(item), "</p>\n");
    json_auto_t *figures = wording_figures(report);
    const char *label;
    buffer_append_text(out, "<dl>\n");
    json_object_foreach (figures, label, item) {
        append_element(out, "<div><dt>", label, "</dt>");
        append_element(out, "<dd>", json_string_value(item), "</dd></div>\n");
    }
    buffer_append_text(out, "</dl>\n");
}

/* `range` is the interval to draw over the bar, or NULL. */
static void append_bar(buffer *out, const char *name, double share, const json_t *range)
{
    append_element(out, "<tr><th>", name, "</th>");
    buffer_printf(
        out, "<td class=\"bar\"><svg aria-hidden=\"true\"><rect height=\"16\" width=\"%.1f%%\"/>",
        100 * share);
    if (range) {
        buffer_printf(out, "<line x1=\"%.1f%%\" x2=\"%.1f%%\" y1=\"50%%\" y2=\"50%%\"/>",
                      100 * json_number_value(json_array_get(range, 0)),
                      100 * json_number_value(json_array_get(range, 1)));
    }
    buffer_append_text(out, "</svg></td>");
}

static void append_accuracy_plot(buffer *out, const json_t *groups, const char *title)
{
    if (json_array_size(groups) == 0)
        return;
    append_element(out, "<h2>", title, "</h2>\n<table class=\"plot\">\n");
    for (size_t index = 0; index < json_array_size(groups); index++) {
        const json_t *group = json_array_get(groups, index);
        AUTO_FREE char *accuracy = wording_accuracy(group);
        append_bar(out, field_text(group, "name"), field_number(group, "accuracy", 0),
                   field(group, "interval"));
        buffer_printf(out, "<td>%s, %d of %d</td></tr>\n", accuracy,
                      (int)field_integer(group, "correct", 0),
                      (int)field_integer(group, "total", 0));
    }
    buffer_append_text(out, "</table>\n");
}

static void append_error_plot(buffer *out, const json_t *errors)
{
    double most = field_number(json_array_get(errors, 0), "count", 1);
    buffer_append_text(out, "<table class=\"plot errors\">\n");
    for (size_t index = 0; index < json_array_size(errors); index++) {
        const json_t *error = json_array_get(errors, index);
        double count = field_number(error, "count", 0);
        append_bar(out, field_text(error, "name"), count / most, NULL);
        buffer_printf(out, "<td>%.0f</td></tr>\n", count);
    }
    buffer_append_text(out, "</table>\n");
}

static void append_cells(buffer *out, const json_t *cells, const char *opening, const char *closing)
{
    buffer_append_text(out, "<tr>");
    for (size_t index = 0; index < json_array_size(cells); index++) {
        const json_t *value = json_array_get(cells, index);
        AUTO_BUFFER buffer text = {0};
        if (json_is_string(value))
            buffer_append_text(&text, json_string_value(value));
        else
            json_append(&text, value);
        append_element(out, opening, text.data, closing);
    }
    buffer_append_text(out, "</tr>\n");
}

static void append_outcome(buffer *out, const char *title, const query_outcome *outcome)
{
    append_element(out, "<section><h4>", title, "</h4>");
    append_element(out, "<pre>", outcome->sql, "</pre>\n");
    if (outcome->error) {
        append_element(out, "<p class=\"error\">", outcome->error->message, "</p></section>\n");
        return;
    }
    const json_t *preview = outcome->preview;
    buffer_append_text(out, "<div class=\"rows\"><table>");
    append_cells(out, outcome->columns, "<th>", "</th>");
    for (size_t index = 0; index < json_array_size(preview); index++)
        append_cells(out, json_array_get(preview, index), "<td>", "</td>");
    long long count = outcome->row_count;
    buffer_printf(out, "</table></div><p class=\"note\">%s%lld row%s</p></section>\n",
                  outcome->truncated ? "Cut at " : "", count, count == 1 ? "" : "s");
}

static void append_miss(buffer *out, const eval_row *row)
{
    append_element(out, "<article><h3>", row->question, "</h3>\n");
    append_element(out, "<p class=\"note\"><b>", row->category, "</b>");
    append_element(out, " · ", row->db, "");
    append_element(out, " · question ", row->id, "</p>\n");
    if (row->evidence && *row->evidence)
        append_element(out, "<p class=\"note\">Evidence: ", row->evidence, "</p>\n");
    buffer_append_text(out, "<div class=\"sides\">");
    append_outcome(out, "Prediction", &row->prediction);
    append_outcome(out, "Gold", &row->gold);
    buffer_append_text(out, "</div></article>\n");
}

static void append_misses(buffer *out, const json_t *report, const row_list *rows)
{
    if (json_array_size(field(report, "errors")) == 0)
        return;
    buffer_append_text(out, "<h2>Misses</h2>\n");
    append_error_plot(out, field(report, "errors"));
    for (size_t index = 0; index < rows->count; index++)
        if (!rows->items[index]->correct)
            append_miss(out, rows->items[index]);
}

static void append_skipped(buffer *out, const skip_list *skipped)
{
    json_auto_t *counts = wording_skipped(skipped);
    if (json_object_size(counts) == 0)
        return;
    buffer_append_text(out, "<h2>Skipped</h2>\n<ul>\n");
    const char *reason;
    json_t *count;
    json_object_foreach (counts, reason, count) {
        buffer_printf(out, "<li>%lld, for ", json_integer_value(count));
        append_element(out, "", reason, "</li>\n");
    }
    buffer_append_text(out, "</ul>\n");
}

bool page_append(buffer *out, const json_t *report, const row_list *rows, const skip_list *skipped,
                 failure *why)
{
    AUTO_FREE char *title = wording_title(report);
    AUTO_FREE char *style_sheet = path_beside_program("../share/askq/eval/report.css");
    buffer_append_text(out,
                       "<!doctype html>\n<html lang=\"en\">\n<meta charset=\"utf-8\">\n"
                       "<meta name=\"viewport\" content=\"width=device-width, initial-scale=1\">\n"
                       "<meta http-equiv=\"Content-Security-Policy\" "
                       "content=\"default-src 'none'; style-src 'unsafe-inline'\">\n");
    append_element(out, "<title>askq eval: ", title, "</title>\n<style>\n");
    if (!file_read(style_sheet, STYLE_MAX_BYTES, out, why))
        return false;
    append_element(out, "</style>\n<main>\n<h1>", title, "</h1>\n");
    append_headline(out, report);
    for (const breakdown *part = wording_breakdowns(); part->field; part++)
        append_accuracy_plot(out, field(report, part->field), part->title);
    append_skipped(out, skipped);
    append_misses(out, report, rows);
    buffer_append_text(out, "</main>\n</html>\n");
    return true;
}
