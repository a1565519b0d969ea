#include "client/cli/misfits.h"
#include "client/console/terminal.h"
#include "client/knowledge/edit.h"
#include "client/knowledge/kinds.h"
#include "common/json.h"
#include "common/text.h"

json_t *misfits_find(connection *broker, const char *source, failure *why)
{
    json_auto_t *outcome =
        note_edit_run(broker, (edit_order){.action = EDIT_REVIEW, .source = source}, why);
    return json_incref(field(outcome, "misfits"));
}

static const note_kind *kind_of(const json_t *misfit)
{
    return note_kind_of(note_list_named(field_text(misfit, "kind")));
}

char *misfit_describe(const json_t *misfit)
{
    return text_format("the %s \"%s\" no longer fits: %s", kind_of(misfit)->noun,
                       field_text(misfit, "note"), field_text(misfit, "reason"));
}

/* By id, since removing one note changes the numbers of the rest. */
char *misfit_remedy(const json_t *misfit, const char *source)
{
    return text_format("Correct it, or run `askq %s remove -d %s %s`", kind_of(misfit)->command,
                       source, field_text(misfit, "id"));
}

void misfits_print(const json_t *misfits, const char *source)
{
    size_t index;
    json_t *misfit;
    json_array_foreach (misfits, index, misfit) {
        AUTO_FREE char *text = misfit_describe(misfit);
        AUTO_FREE char *remedy = misfit_remedy(misfit, source);
        say(stdout, STYLE_WARNING, "  %s\n", text);
        say(stdout, STYLE_DIM, "    %s\n", remedy);
    }
}
