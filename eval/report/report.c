#include "eval/report/report.h"
#include "client/cli/show/terminal.h"
#include "common/clock.h"
#include "common/file.h"
#include "common/json.h"
#include "common/memory.h"
#include "common/text.h"
#include "eval/metrics/summary.h"
#include "eval/report/page.h"
#include "eval/report/print.h"
#include <string.h>

enum { REPORT_MAX_BYTES = 256 << 20, REPORT_MODE = 0644 };

json_t *report_new(const char *kind, const json_t *dataset, json_t *rows, json_t *skipped)
{
    iso_time now = clock_format(clock_wall_us());
    json_t *report = json_pack("{s:i, s:s, s:s, s:s, s:o, s:n}", "version", REPORT_VERSION, "kind",
                               kind, "askq_version", ASKQ_VERSION, "created_at", now.text,
                               "dataset", json_deep_copy(dataset), "configuration");
    summary_add(report, rows);
    field_set(report, "skipped", skipped);
    field_set(report, "rows", rows);
    return report;
}

static bool has_sound_rows(const json_t *report)
{
    const json_t *rows = field(report, "rows");
    for (size_t index = 0; index < json_array_size(rows); index++) {
        const char *text;
        int correct;
        if (json_unpack(json_array_get(rows, index), "{s:s, s:s, s:s, s:s, s:b, s:{s:s}, s:{s:s}}",
                        "key", &text, "id", &text, "db", &text, "question", &text, "correct",
                        &correct, "gold", "sql", &text, "prediction", "sql", &text) != 0)
            return false;
    }
    return json_array_size(rows) > 0;
}

static json_t *load(const char *path, failure *why)
{
    AUTO_BUFFER buffer text = {0};
    if (!file_read_text(path, REPORT_MAX_BYTES, &text, why))
        return NULL;
    json_auto_t *report = json_loadb(buffer_text(&text), text.size, JSON_ALLOW_NUL, NULL);
    if (field_integer(report, "version", 0) > REPORT_VERSION) {
        fail(why, KIND_INVALID_REQUEST, "%s was written by a newer askq", path);
        return NULL;
    }
    if (!field_text(field(report, "dataset"), "name") || !has_sound_rows(report)) {
        fail(
            why, KIND_INVALID_REQUEST,
            "%s is not a report of `askq eval`; `askq eval score -o FILE` makes one of predictions",
            path);
        return NULL;
    }
    field_set_text(report, "path", path);
    return json_incref(report);
}

static bool same_dataset(const json_t *left, const json_t *right)
{
    return json_equal(field(left, "name"), field(right, "name")) &&
           text_equal(field_text_or(left, "dialect", ""), field_text_or(right, "dialect", ""));
}

json_t *reports_load(const arguments *given, failure *why)
{
    json_auto_t *reports = json_array();
    for (size_t index = 0; index < json_array_size(given->files); index++) {
        json_t *report = load(json_string_value(json_array_get(given->files, index)), why);
        if (!report)
            return NULL;
        json_array_append_new(reports, report);
        const json_t *first = json_array_get(reports, 0);
        if (!same_dataset(field(first, "dataset"), field(report, "dataset"))) {
            fail(why, KIND_INVALID_REQUEST, "%s and %s are about different datasets",
                 field_text(first, "path"), field_text(report, "path"));
            return NULL;
        }
    }
    return json_incref(reports);
}

json_t *report_dataset(const json_t *report, const arguments *given)
{
    json_t *dataset = json_deep_copy(field(report, "dataset"));
    if (field(given->flags, "data")) {
        AUTO_FREE char *folder = path_absolute(field_text(given->flags, "data"));
        field_set_text(dataset, "data", folder);
    }
    return dataset;
}

static json_t *gate_failures(const json_t *report, const arguments *given)
{
    /* Allows for rounding, so that 7 of 100 meets 7%. */
    const double slack = 1e-12;
    json_t *failures = json_array();
    double accuracy = field_number(report, "accuracy", 0);
    double minimum = field_number(given->flags, "min_accuracy", 0);
    if (accuracy + slack < minimum) {
        json_array_append_new(failures, json_sprintf("accuracy %.1f%% is below the minimum of %g%%",
                                                     100 * accuracy, 100 * minimum));
    }
    size_t index;
    json_t *row;
    json_array_foreach (field(report, "rows"), index, row) {
        size_t position;
        json_t *problem;
        json_array_foreach (field(row, "failed_checks"), position, problem) {
            AUTO_FREE char *sentence =
                text_format("question %s (%s): %s", field_text(row, "id"),
                            field_text(row, "question"), json_string_value(problem));
            json_array_append_new(failures, json_string(sentence));
        }
    }
    return failures;
}

static bool save(const json_t *report, const char *path, failure *why)
{
    AUTO_BUFFER buffer json = {0};
    json_append(&json, report);
    buffer_append_char(&json, '\n');

    const char *extension = strrchr(path, '.');
    int stem = (int)(text_equal(extension, ".json") ? (size_t)(extension - path) : strlen(path));
    AUTO_FREE char *page_path = text_format("%.*s.html", stem, path);
    AUTO_BUFFER buffer page = {0};
    if (!file_replace(path, json.data, json.size, REPORT_MODE, why) ||
        !page_append(&page, report, why) ||
        !file_replace(page_path, page.data, page.size, REPORT_MODE, why))
        return false;
    say(stderr, STYLE_DIM, "Wrote %s and %s\n", path, page_path);
    return true;
}

bool report_deliver(json_t *report, const char *path, const arguments *given, int *exit_status,
                    failure *why)
{
    json_object_set_new(report, "gate_failures", gate_failures(report, given));
    *exit_status = json_array_size(field(report, "gate_failures")) > 0 ? EXIT_REFUSED : 0;
    if (path && !save(report, path, why))
        return false;
    if (field_flag(given->flags, "json"))
        print_json(report);
    else
        print_report(report);
    print_report_problems(report);
    return true;
}
