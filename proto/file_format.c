#include "proto/file_format.h"
#include "common/memory.h"
#include "common/settings.h"
#include "common/text.h"
#include <string.h>
#include <strings.h>

static const struct {
    const char *ending;
    file_format format;
} endings[] = {
    {".csv", FILE_DELIMITED},      {".tsv", FILE_DELIMITED},       {".jsonl", FILE_JSON},
    {".ndjson", FILE_JSON},        {".parquet", FILE_PARQUET},     {".xlsx", FILE_WORKBOOK},
    {".xlsm", FILE_WORKBOOK},      {".duckdb", FILE_DATABASE},     {".ddb", FILE_DATABASE},
    {".xls", FILE_OTHER_WORKBOOK}, {".xlsb", FILE_OTHER_WORKBOOK}, {".ods", FILE_OTHER_WORKBOOK},
};

file_format file_format_of(const char *path)
{
    const char *ending = strrchr(path, '.');
    for (size_t i = 0; ending && i < COUNT_OF(endings); i++)
        if (strcasecmp(ending, endings[i].ending) == 0)
            return endings[i].format;
    return FILE_NONE;
}

char *uploads_path(void)
{
    const char *given = setting_text("uploads");
    return given ? text_copy(given) : settings_home_path("uploads");
}
