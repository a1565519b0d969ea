#include "eval/report/print.h"
#include "client/console/terminal.h"
#include "common/json.h"
#include "common/memory.h"
#include "common/text.h"
#include "eval/report/wording.h"

enum { LABEL_WIDTH = 30 };

static void print_line(const char *label, const char *value)
{
    int used = (int)text_width(label);
    say(stdout, STYLE_PLAIN, "  %s%*s %s\n", label, used < LABEL_WIDTH ? LABEL_WIDTH - used : 0, "",
        value);
}

static void print_group(const char *label, const json_t *group)
{
    AUTO_FREE char *accuracy = wording_accuracy(group);
    AUTO_FREE char *value =
        text_format("%-24s %d of %d", accuracy, (int)field_integer(group, "correct", 0),
                    (int)field_integer(group, "total", 0));
    print_line(label, value);
}

static void print_breakdown(const json_t *groups, const char *title)
{
    if (json_array_size(groups) < 2)
        return;
    say(stdout, STYLE_BOLD, "\n%s\n", title);
    for (size_t index = 0; index < json_array_size(groups); index++) {
        const json_t *group = json_array_get(groups, index);
        print_group(field_text(group, "name"), group);
    }
}

static void print_errors(const json_t *errors)
{
    for (size_t index = 0; index < json_array_size(errors); index++) {
        const json_t *error = json_array_get(errors, index);
        AUTO_FREE char *count = text_format("%d", (int)field_integer(error, "count", 0));
        if (index == 0)
            say(stdout, STYLE_BOLD, "\nMisses\n");
        print_line(field_text(error, "name"), count);
    }
}

void print_report(const json_t *report)
{
    AUTO_FREE char *title = wording_title(report);
    say(stdout, STYLE_BOLD, "%s\n", title);
    print_group("Accuracy (95% interval)", report);
    json_auto_t *figures = wording_figures(report);
    const char *label;
    json_t *figure;
    json_object_foreach (figures, label, figure)
        print_line(label, json_string_value(figure));
    for (const breakdown *part = wording_breakdowns(); part->field; part++)
        print_breakdown(field(report, part->field), part->title);
    print_errors(field(report, "errors"));
}

void print_skipped(const skip_list *skipped)
{
    (void)fflush(stdout);
    json_auto_t *counts = wording_skipped(skipped);
    const char *reason;
    json_t *item;
    json_object_foreach (counts, reason, item) {
        say(stderr, STYLE_WARNING, "warning: %lld skipped, for %s\n", json_integer_value(item),
            reason);
    }
}

void print_report_problems(const json_t *report)
{
    size_t index;
    json_t *item;
    json_array_foreach (field(report, "errors"), index, item) {
        if (text_equal(field_text(item, "name"), KIND_PROVIDER_ERROR)) {
            say(stderr, STYLE_WARNING, "warning: %d counted as wrong because the provider failed\n",
                (int)field_integer(item, "count", 0));
        }
    }
    json_array_foreach (field(report, "gate_failures"), index, item)
        say(stderr, STYLE_ERROR, "gate failed: %s\n", json_string_value(item));
}
