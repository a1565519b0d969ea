#include "broker/server/results_command.h"
#include "broker/store/results/location.h"
#include "common/file.h"
#include "common/settings.h"
#include "common/text.h"
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define LOCATION_FILE "run/result-store"

bool is_results_command(int argc, char **argv)
{
    return argc > 1 &&
           (text_equal(argv[1], "export-results") || text_equal(argv[1], "import-results"));
}

void results_note_location(const char *location)
{
    AUTO_FREE char *path = settings_home_path(LOCATION_FILE);
    failure ignored;
    if (location && setting_text("result_store"))
        file_replace(path, location, strlen(location), 0600, &ignored);
    else
        unlink(path);
}

static char *store_to_export(void)
{
    AUTO_FREE char *path = settings_home_path(LOCATION_FILE);
    AUTO_BUFFER buffer noted = {0};
    failure absent;
    return !setting_text("result_store") && file_read(path, PATH_MAX, &noted, &absent)
               ? buffer_take(&noted)
               : result_location();
}

/* The home's own folder needs no copying: a backup holds it, and a restore puts it back. */
static bool copy(bool exports, const char *given, failure *why)
{
    AUTO_FREE char *folder = realpath(given, NULL);
    if (!folder)
        return fail(why, KIND_INVALID_REQUEST, "cannot use the folder %s: %m", given);
    AUTO_FREE char *store = exports ? store_to_export() : result_location();
    AUTO_FREE char *own = settings_home_path("results");
    if (!store || text_equal(store, own))
        return true;
    return exports ? results_copy(store, folder, why) : results_copy(folder, store, why);
}

int results_command(int argc, char **argv)
{
    failure why;
    if (argc != 3) {
        (void)fprintf(stderr, "usage: askq-broker %s FOLDER\n", argv[1]);
        return 2;
    }
    if (settings_load(FOR_BROKER, &why) &&
        copy(text_equal(argv[1], "export-results"), argv[2], &why))
        return EXIT_SUCCESS;
    (void)fprintf(stderr, "askq-broker: %s\n", why.message);
    return EXIT_FAILURE;
}
