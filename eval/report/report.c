#include "eval/report/report.h"
#include "client/console/terminal.h"
#include "common/clock.h"
#include "common/file.h"
#include "common/json.h"
#include "common/memory.h"
#include "common/text.h"
#include "eval/metrics/summary.h"
#include "eval/report/page.h"
#include "eval/report/print.h"
#include <string.h>

enum { REPORT_MODE = 0644 };

eval_report report_new(const char *kind, const eval_dataset *dataset, const row_list *rows,
                       const skip_list *skipped)
{
    iso_time now = clock_format(clock_wall_us());
    json_t *document =
        json_pack("{s:i, s:s, s:s, s:s, s:o, s:n}", "version", REPORT_VERSION, "kind", kind,
                  "askq_version", ASKQ_VERSION, "created_at", now.text, "dataset",
                  shape_to_json(&eval_dataset_shape, dataset), "configuration");
    summary_add(document, rows);
    json_object_set_new(document, "skipped", skip_list_to_json(skipped));
    json_t *written = json_array();
    for (size_t index = 0; index < rows->count; index++)
        json_array_append_new(written, row_to_json(rows->items[index]));
    json_object_set_new(document, "rows", written);
    return (eval_report){document, rows, skipped};
}

void report_release(eval_report *self)
{
    json_decref(self->document);
    *self = (eval_report){0};
}

static json_t *gate_failures(const eval_report *self, const arguments *given)
{
    /* Allows for rounding, so that 7 of 100 meets 7%. */
    const double slack = 1e-12;
    json_t *failures = json_array();
    double accuracy = field_number(self->document, "accuracy", 0);
    double total = field_number(self->document, "total", 0);
    double missing = field_number(self->document, "missing", 0);
    double of_all = missing > 0 ? accuracy * total / (total + missing) : accuracy;
    double minimum = given->min_accuracy;
    if (accuracy + slack < minimum) {
        json_array_append_new(failures, json_sprintf("accuracy %.1f%% is below the minimum of %g%%",
                                                     100 * accuracy, 100 * minimum));
    } else if (of_all + slack < minimum) {
        json_array_append_new(
            failures,
            json_sprintf("with %.0f missing predictions counted as wrong, accuracy %.1f%% "
                         "is below the minimum of %g%%",
                         missing, 100 * of_all, 100 * minimum));
    }
    for (size_t index = 0; index < self->rows->count; index++) {
        const eval_row *row = self->rows->items[index];
        for (size_t position = 0; position < row->failed_checks.count; position++)
            json_array_append_new(failures,
                                  json_sprintf("question %s (%s): %s", row->id, row->question,
                                               row->failed_checks.items[position]));
    }
    return failures;
}

static bool save(const eval_report *self, const char *path, failure *why)
{
    AUTO_BUFFER buffer json = {0};
    json_append(&json, self->document);
    buffer_append_char(&json, '\n');

    const char *extension = strrchr(path, '.');
    int stem = (int)(text_equal(extension, ".json") ? (size_t)(extension - path) : strlen(path));
    AUTO_FREE char *page_path = text_format("%.*s.html", stem, path);
    AUTO_BUFFER buffer page = {0};
    if (!file_replace(path, json.data, json.size, REPORT_MODE, why) ||
        !page_append(&page, self->document, self->rows, self->skipped, why) ||
        !file_replace(page_path, page.data, page.size, REPORT_MODE, why))
        return false;
    say(stderr, STYLE_DIM, "Wrote %s and %s\n", path, page_path);
    return true;
}

bool report_deliver(eval_report *self, const char *path, const arguments *given, int *exit_status,
                    failure *why)
{
    json_auto_t *failures = gate_failures(self, given);
    field_set(self->document, "gate_failures", failures);
    *exit_status = json_array_size(failures) > 0 ? EXIT_REFUSED : 0;
    if (path && !save(self, path, why))
        return false;
    if (given->json)
        print_json(self->document);
    else
        print_report(self->document);
    print_skipped(self->skipped);
    print_report_problems(self->document);
    return true;
}
