#include "eval/report/load.h"
#include "common/file.h"
#include "common/json.h"
#include "common/text.h"
#include "eval/report/report.h"

enum { REPORT_MAX_BYTES = 256 << 20 };

static bool load(const char *path, loaded_report *out, failure *why)
{
    AUTO_BUFFER buffer text = {0};
    if (!file_read_text(path, REPORT_MAX_BYTES, &text, why))
        return false;
    out->path = path;
    out->document = json_loadb(buffer_text(&text), text.size, JSON_ALLOW_NUL, NULL);
    if (field_integer(out->document, "version", 0) > REPORT_VERSION)
        return fail(why, KIND_INVALID_REQUEST, "%s was written by a newer askq", path);
    shape_decode(&eval_dataset_shape, field(out->document, "dataset"), &out->dataset,
                 (shape_rules){.lenient = true}, NULL);
    out->skipped = skip_list_decode(field(out->document, "skipped"));
    if (out->dataset.name && row_store_decode(field(out->document, "rows"), &out->rows))
        return true;
    return fail(
        why, KIND_INVALID_REQUEST,
        "%s is not a report of `askq eval`; `askq eval score -o FILE` makes one of predictions",
        path);
}

static bool same_dataset(const eval_dataset *left, const eval_dataset *right)
{
    return text_equal(left->name, right->name) &&
           (text_equal(left->dialect, right->dialect) || (!left->dialect && !right->dialect));
}

bool reports_load(const arguments *given, report_list *out, failure *why)
{
    *out = (report_list){0};
    for (size_t index = 0; index < given->files.count; index++) {
        loaded_report *report = LIST_ADD(out);
        if (!load(given->files.items[index], report, why))
            return false;
        const loaded_report *first = &out->items[0];
        if (!same_dataset(&first->dataset, &report->dataset))
            return fail(why, KIND_INVALID_REQUEST, "%s and %s are about different datasets",
                        first->path, report->path);
    }
    return true;
}

void reports_release(report_list *self)
{
    for (size_t index = 0; index < self->count; index++) {
        loaded_report *report = &self->items[index];
        json_decref(report->document);
        dataset_release(&report->dataset);
        row_store_release(&report->rows);
        skip_list_release(&report->skipped);
    }
    free(self->items);
    *self = (report_list){0};
}

void report_relocate(loaded_report *self, const arguments *given)
{
    if (!given->data)
        return;
    free(self->dataset.data);
    self->dataset.data = path_absolute(given->data);
}
