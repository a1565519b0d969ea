/* askq eval compare. */
#include "client/console/terminal.h"
#include "common/json.h"
#include "common/memory.h"
#include "eval/commands/commands.h"
#include "eval/data/rows.h"
#include "eval/metrics/statistics.h"
#include "eval/report/load.h"
#include "eval/report/wording.h"
#include <string.h>

static const double significance_level = 0.05;

/* Also lists in `changes` each question that only one of them got right. */
static paired_counts count_pairs(const loaded_report *first, const loaded_report *second,
                                 json_t *changes)
{
    paired_counts counts = {0};
    AUTO_ROWS row_list second_rows = row_store_list(&second->rows);
    AUTO_GROUPS row_groups others = rows_grouped(&second_rows, row_key);
    for (size_t index = 0; index < first->rows.count; index++) {
        const eval_row *row = &first->rows.items[index];
        const row_list *other = row_groups_find(&others, row->key);
        if (!other)
            continue;
        bool was_right = row->correct;
        bool is_right = other->items[0]->correct;
        counts.both += was_right && is_right;
        counts.only_first += was_right && !is_right;
        counts.only_second += !was_right && is_right;
        counts.neither += !was_right && !is_right;
        if (was_right != is_right) {
            json_t *change =
                json_pack("{s:s, s:s, s:s, s:s}", "right_in", is_right ? "second" : "first", "id",
                          row->id, "db", row->db, "question", row->question);
            json_array_append_new(changes, change);
        }
    }
    return counts;
}

static json_t *describe_side(const loaded_report *report, size_t correct, size_t alone,
                             size_t paired)
{
    AUTO_FREE char *title = wording_title(report->document);
    size_t unpaired = report->rows.count - paired;
    return json_pack("{s:o, s:s, s:I, s:f, s:I, s:I}", "path",
                     json_text(report->path, strlen(report->path)), "title", title, "correct",
                     (json_int_t)correct, "accuracy", (double)correct / (double)paired,
                     "alone_right", (json_int_t)alone, "unpaired", (json_int_t)unpaired);
}

static json_t *compare(const loaded_report *first, const loaded_report *second, failure *why)
{
    json_auto_t *changes = json_array();
    paired_counts counts = count_pairs(first, second, changes);
    size_t paired = counts.both + counts.only_first + counts.only_second + counts.neither;
    if (paired == 0) {
        fail(why, KIND_INVALID_REQUEST, "the two reports have no question in common");
        return NULL;
    }
    double gain = (double)counts.only_second - (double)counts.only_first;
    interval range = paired_interval(counts);
    double p_value = paired_p_value(counts);
    json_t *result =
        json_pack("{s:I, s:f, s:[f, f], s:f, s:b}", "paired", (json_int_t)paired, "difference",
                  gain / (double)paired, "interval", range.low, range.high, "p_value", p_value,
                  "significant", p_value < significance_level);
    json_object_set_new(
        result, "first",
        describe_side(first, counts.both + counts.only_first, counts.only_first, paired));
    json_object_set_new(
        result, "second",
        describe_side(second, counts.both + counts.only_second, counts.only_second, paired));
    field_set(result, "changes", changes);
    return result;
}

static void print_side(const json_t *side)
{
    say(stdout, STYLE_PLAIN, "%5.1f%%  %s (%s): %d right, %d of them alone",
        100 * field_number(side, "accuracy", 0), field_text(side, "path"),
        field_text(side, "title"), (int)field_integer(side, "correct", 0),
        (int)field_integer(side, "alone_right", 0));
    int unpaired = (int)field_integer(side, "unpaired", 0);
    if (unpaired > 0)
        say(stdout, STYLE_WARNING, "; %d left out, which the other lacks", unpaired);
    say(stdout, STYLE_PLAIN, "\n");
}

static void print_comparison(const json_t *result)
{
    print_side(field(result, "first"));
    print_side(field(result, "second"));
    const json_t *range = field(result, "interval");
    say(stdout, STYLE_BOLD, "%+.1f points on %d questions (95%% interval %+.1f to %+.1f)\n",
        100 * field_number(result, "difference", 0), (int)field_integer(result, "paired", 0),
        100 * json_number_value(json_array_get(range, 0)),
        100 * json_number_value(json_array_get(range, 1)));
    say(stdout, STYLE_PLAIN, "McNemar's exact p = %.2g: %s\n", field_number(result, "p_value", 1),
        field_flag(result, "significant") ? "significant" : "not significant, so it may be chance");
}

bool eval_compare(const arguments *given, int *exit_status, failure *why)
{
    AUTO_REPORTS report_list reports = {0};
    if (!reports_load(given, &reports, why))
        return false;
    json_auto_t *result = compare(&reports.items[0], &reports.items[1], why);
    if (!result)
        return false;
    (given->json ? print_json : print_comparison)(result);
    *exit_status = 0;
    return true;
}
