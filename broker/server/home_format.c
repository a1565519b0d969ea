#include "broker/server/home_format.h"
#include "broker/runs/logic/run.h"
#include "common/file.h"
#include "common/memory.h"
#include "common/settings.h"
#include "common/text.h"
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { FILE_MAX_BYTES = 64 };

bool home_raise_format(failure *why)
{
    AUTO_FREE char *path = settings_home_path("format");
    if (access(path, F_OK) != 0)
        return true;
    AUTO_BUFFER buffer stated = {0};
    if (!file_read(path, FILE_MAX_BYTES, &stated, why))
        return false;
    if (strtol(buffer_text(&stated), NULL, 10) >= RUN_FORMAT)
        return true;
    AUTO_FREE char *own = text_format("%d\n", RUN_FORMAT);
    return file_replace(path, own, strlen(own), 0600, why);
}
