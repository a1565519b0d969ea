#include "executor/source/options.h"
#include "common/json.h"
#include "common/memory.h"
#include "common/settings.h"
#include "common/text.h"
#include <fcntl.h>
#include <string.h>
#include <unistd.h>

static bool check_list(const json_t *options, const char *name, const dialect *kind, failure *why)
{
    const json_t *list = field(options, name);
    bool well_formed = !list || json_is_array(list);
    for (size_t i = 0; i < json_array_size(list); i++)
        well_formed &= json_is_string(json_array_get(list, i));
    if (!well_formed)
        return fail(why, KIND_INVALID_REQUEST, "the option %s must be a list of strings", name);
    if (json_array_size(list) > 0 && !kind->takes_lists)
        return fail(why, KIND_INVALID_REQUEST,
                    "a %s source takes no %s list, since askq could not enforce it: restrict the "
                    "account with the server's own permissions instead",
                    kind->name, name);
    return true;
}

static bool is_zone(const char *name)
{
    if (text_equal(name, "UTC"))
        return true;
    if (!name || strchr(name, '.'))
        return false;
    AUTO_FREE char *path = text_format("/usr/share/zoneinfo/%s", name);
    AUTO_CLOSE int fd = open(path, O_RDONLY | O_CLOEXEC);
    char magic[4];
    return fd >= 0 && read(fd, magic, sizeof magic) == sizeof magic &&
           memcmp(magic, "TZif", sizeof magic) == 0;
}

bool options_check(const json_t *options, const dialect *kind, failure *why)
{
    static const char *const levels[] = {"schema", "samples", "results", NULL};
    if (field(options, "privacy") && !text_in(field_text(options, "privacy"), levels))
        return fail(why, KIND_INVALID_REQUEST, "privacy must be schema, samples or results");
    if (field(options, "timezone") && !is_zone(field_text(options, "timezone")))
        return fail(why, KIND_INVALID_REQUEST,
                    "'%s' is not a time zone: give a name such as UTC or Europe/Paris",
                    field_text_or(options, "timezone", ""));
    return check_list(options, "allow", kind, why) && check_list(options, "deny", kind, why) &&
           check_list(options, "functions", kind, why);
}

int64_t options_limit_ms(const json_t *options, int64_t wanted_ms)
{
    double ceiling_ms = field_number(options, "max_timeout", 0) * 1000;
    int64_t limit_ms =
        ceiling_ms > 0 && ceiling_ms < (double)wanted_ms ? (int64_t)ceiling_ms : wanted_ms;
    return limit_ms > 0 ? limit_ms : 1;
}

int64_t options_sample_rows(const json_t *options)
{
    if (text_equal(field_text(options, "privacy"), "schema"))
        return 0;
    int64_t rows = setting_integer("sample_rows");
    int64_t ceiling = field_integer(options, "max_rows", rows);
    return ceiling > 0 && ceiling < rows ? ceiling : rows;
}

bool path_confine(const char *path, const json_t *folders, failure *why)
{
    AUTO_FREE char *real = realpath(path, NULL);
    for (size_t i = 0; real && i < json_array_size(folders); i++) {
        const char *given = json_string_value(json_array_get(folders, i));
        AUTO_FREE char *folder = given ? realpath(given, NULL) : NULL;
        if (folder && text_starts_with(real, folder) &&
            (real[strlen(folder)] == '/' || text_equal(real, folder) || text_equal(folder, "/")))
            return true;
    }
    return fail(why, KIND_INVALID_REQUEST,
                "the path is not a file in one of this tenant's folders, and only the owner may "
                "name any other");
}
