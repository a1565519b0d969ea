#include "client/console/usage.h"
#include "common/memory.h"
#include "common/text.h"
#include <unistd.h>

char *path_absolute(const char *path)
{
    AUTO_FREE char *folder = path[0] == '/' ? NULL : getcwd(NULL, 0);
    return folder ? text_format("%s/%s", folder, path) : text_copy(path);
}
