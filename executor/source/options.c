#include "executor/source/options.h"
#include "common/clock.h"
#include "common/memory.h"
#include "common/settings.h"
#include "common/text.h"
#include <string.h>

/* An older broker passes on whatever it was sent, and a list of the wrong type would hide nothing.
 * It also stored any value for `immutable`. */
static bool check_types(const source_options *options, failure *why)
{
    json_auto_t *given = json_copy(options->given);
    json_object_del(given, "immutable");
    source_options checked;
    if (!shape_decode(&source_options_shape, given, &checked, (shape_rules){.noun = "option"}, why))
        return false;
    shape_release(&source_options_shape, &checked);
    return true;
}

static bool check_list(const text_list *list, const char *name, const dialect *language,
                       failure *why)
{
    return list->count == 0 || language->takes_lists ||
           fail(why, KIND_INVALID_REQUEST,
                "a %s source takes no %s list, since askq could not enforce it: restrict the "
                "account with the server's own permissions instead",
                language->name, name);
}

static bool check_file_options(const file_options *files, const dialect *language, failure *why)
{
    bool has_any = files->delimiter || files->encoding || files->decimal || files->date_order ||
                   files->header_row != HEADER_ROW_UNSAID;
    return !has_any || language->reads_formats ||
           fail(why, KIND_INVALID_REQUEST,
                "the options delimiter, encoding, decimal, date_order and header_row are for CSV "
                "files and workbooks, and not for a %s source",
                language->name);
}

static bool check_grants(const grant_terms *terms, const dialect *language, failure *why)
{
    for (size_t i = 0; i < terms->lists.count; i++)
        if (!check_list(&terms->lists.items[i].allow, "allow", language, why) ||
            !check_list(&terms->lists.items[i].deny, "deny", language, why))
            return false;
    return !terms->role || language->takes_role ||
           fail(why, KIND_INVALID_REQUEST, "a %s source takes no role", language->name);
}

bool options_check(const source_options *options, const dialect *language, failure *why)
{
    if (!check_types(options, why) || !check_file_options(&options->files, language, why))
        return false;
    if (options->timezone && !clock_check_zone(options->timezone, why))
        return false;
    return check_list(&options->allow, "allow", language, why) &&
           check_list(&options->deny, "deny", language, why) &&
           check_list(&options->functions, "functions", language, why) &&
           (!options->grants || check_grants(options->grants, language, why));
}

int64_t options_limit_ms(const source_options *options, int64_t wanted_ms)
{
    double ceiling_ms = options->max_timeout * 1000;
    int64_t limit_ms =
        ceiling_ms > 0 && ceiling_ms < (double)wanted_ms ? (int64_t)ceiling_ms : wanted_ms;
    return limit_ms > 0 ? limit_ms : 1;
}

int64_t options_sample_rows(const source_options *options)
{
    if (options->privacy == PRIVACY_LEVEL_SCHEMA)
        return 0;
    int64_t rows = setting_integer("sample_rows");
    return options->max_rows > 0 && options->max_rows < rows ? options->max_rows : rows;
}

bool path_parse_target(const char *given, char **target, char **password, failure *why)
{
    (void)password;
    if (given[0] != '/') {
        AUTO_FREE char *schemes = dialect_list_schemes();
        return fail(why, KIND_INVALID_REQUEST,
                    "a source is the absolute path of a file or a folder, or a %s URL", schemes);
    }
    /* A missing file is reported when it is opened, once the tenant's folders have been checked. */
    *target = realpath(given, NULL);
    if (!*target)
        *target = text_copy(given);
    return true;
}

bool path_confine(const char *path, const text_list *folders, failure *why)
{
    AUTO_FREE char *real = realpath(path, NULL);
    for (size_t i = 0; real && i < folders->count; i++) {
        AUTO_FREE char *folder = realpath(folders->items[i], NULL);
        if (folder && text_starts_with(real, folder) &&
            (real[strlen(folder)] == '/' || text_equal(real, folder) || text_equal(folder, "/")))
            return true;
    }
    return fail(why, KIND_INVALID_REQUEST,
                "the path is not a file in one of this tenant's folders, and only the owner may "
                "name any other. Check the path, or ask the owner to allow its folder with "
                "`askq tenant set TENANT --folder FOLDER`");
}
