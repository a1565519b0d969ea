#include "executor/files/library.h"
#include "common/file.h"
#include "common/memory.h"
#include "common/settings.h"
#include "common/text.h"
#include <dlfcn.h>

/* The guard's lists were drawn up for this series. deploy/install-duckdb pins its release. */
#define SERIES "1.5"

duck_functions duck;

static bool find_functions(void *library, duck_functions *found)
{
    bool has_all = true;
#define DUCK_FIND(result, name, ...)                                                               \
    *(void **)&found->name = dlsym(library, "duckdb_" #name);                                      \
    has_all &= found->name != NULL;
    DUCK_FUNCTIONS(DUCK_FIND)
#undef DUCK_FIND
    return has_all;
}

bool duck_load(failure *why)
{
    if (duck.open_ext)
        return true;
    const char *path = setting_text("duckdb_library");
    void *library = path ? dlopen(path, RTLD_NOW) : NULL;
    if (!library) {
        AUTO_FREE char *installer = path_beside_program("../share/askq/install-duckdb");
        return fail(why, KIND_INVALID_REQUEST,
                    "files are read with DuckDB, which the executor cannot load (%s): run %s on "
                    "its machine",
                    path ? dlerror() : "the setting duckdb_library is empty", installer);
    }
    duck_functions found;
    if (!find_functions(library, &found) ||
        !text_starts_with(found.library_version(), "v" SERIES "."))
        return fail(why, KIND_INVALID_REQUEST, "%s is not DuckDB " SERIES, path);
    duck = found;
    return true;
}
