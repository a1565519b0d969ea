#include "broker/store/results/location.h"
#include "broker/base/names.h"
#include "common/settings.h"
#include "common/text.h"

enum { PAGE_FOLDERS = 1000 };

char *result_location(void)
{
    const char *given = setting_text("result_store");
    if (given)
        return text_equal(given, "redis") ? NULL : text_copy(given);
    return setting_text("redis_url") ? NULL : settings_home_path("results");
}

backend *backend_new(const char *location, const atomic_bool *stopping, failure *why)
{
    return text_starts_with(location, "s3://") ? s3_backend_new(location, stopping, why)
                                               : disk_backend_new(location, why);
}

static bool copy_folder(backend *from, backend *to, const char *folder, failure *why)
{
    AUTO_TEXTS text_list names = {0};
    if (!from->list(from, folder, "", INT32_MAX, &names, why))
        return false;
    for (size_t i = 0; i < names.count; i++) {
        AUTO_BYTES bytes *content = NULL; /* it stays so if its run has just been deleted */
        if (!from->get(from, folder, names.items[i], &content, why) ||
            (content && !to->put(to, folder, names.items[i], content, why)))
            return false;
    }
    return true;
}

static bool copy_folders(backend *from, backend *to, failure *why)
{
    for (short_text after = {""};;) {
        AUTO_TEXTS text_list folders = {0};
        if (!from->list(from, NULL, after.text, PAGE_FOLDERS, &folders, why))
            return false;
        for (size_t i = 0; i < folders.count; i++)
            if (folder_name_parse(folders.items[i], &(folder_name){0}) &&
                !copy_folder(from, to, folders.items[i], why))
                return false;
        if (folders.count < PAGE_FOLDERS)
            return true;
        SET_CHARS(after.text, folders.items[folders.count - 1]);
    }
}

static void backend_destroy(backend **self)
{
    if (*self)
        (*self)->destroy(*self);
}

bool results_copy(const char *from, const char *to, failure *why)
{
    static const atomic_bool never;
    __attribute__((cleanup(backend_destroy))) backend *source = backend_new(from, &never, why);
    __attribute__((cleanup(backend_destroy))) backend *target =
        source ? backend_new(to, &never, why) : NULL;
    return target && copy_folders(source, target, why);
}
