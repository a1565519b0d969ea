#include "client/cli/excel.h"
#include "client/cli/groups.h"
#include "client/workbook/xlsx.h"
#include "common/json.h"
#include "common/memory.h"
#include "common/text.h"
#include <libgen.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

bool excel_check_flags(invocation *call)
{
    const char *path = field_text(call->flags, "xlsx");
    if (!path)
        return true;
    const char *dot = strrchr(path, '.');
    if (!dot || strcasecmp(dot, ".xlsx") != 0)
        return fail(&call->why, KIND_USAGE, "--xlsx takes a file that ends in .xlsx");
    if (field(call->flags, "detach") || field(call->flags, "plan_only"))
        return fail(&call->why, KIND_USAGE,
                    "--xlsx needs an answer, which --detach and --plan-only do not give");
    AUTO_FREE char *copy = text_copy(path);
    return access(dirname(copy), W_OK | X_OK) == 0 ||
           fail(&call->why, KIND_USAGE, "cannot write %s: %m", path);
}

static bool add_group(const message *reply, void *book, failure *why)
{
    return xlsx_add(book, message_part(reply, 0), why);
}

bool excel_save(invocation *call, const message *reply)
{
    failure *why = &call->why;
    if (!xlsx_has_room(reply, INT64_MAX, why))
        return false;
    const char *path = field_text(call->flags, "xlsx");
    AUTO_FREE char *draft = text_format("%s.%d.part", path, getpid());
    AUTO_XLSX xlsx *book = xlsx_new(draft, field(reply->head, "run"), why);
    bool is_saved =
        book && groups_visit(call->broker, reply, add_group, book, why) && xlsx_finish(book, why) &&
        (rename(draft, path) == 0 || fail(why, KIND_INVALID_REQUEST, "cannot write %s: %m", path));
    if (!is_saved)
        unlink(draft);
    return is_saved;
}
