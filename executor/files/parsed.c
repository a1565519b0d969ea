#include "executor/files/parsed.h"
#include "common/file.h"
#include "common/text.h"
#include "executor/files/workbook.h"
#include <fcntl.h>
#include <unistd.h>

enum { INDEX_MAX_BYTES = 16 << 20 };

static const shape_field table_fields[] = {
    {"sheet", AS_TEXT(parsed_table, sheet)},
    {"remarks", AS_STRUCTS(parsed_table, remarks, file_remark_shape)},
};
static const shape table_shape = {SHAPE_OF(parsed_table, table_fields)};
static const shape_field file_fields[] = {
    {"tables", AS_STRUCTS(parsed_file, tables, table_shape)},
};
static const shape file_shape = {SHAPE_OF(parsed_file, file_fields)};

void parsed_file_release(parsed_file *self)
{
    shape_release(&file_shape, self);
}

bool file_needs_parsing(const source_file *file)
{
    return file->format != FILE_PARQUET && file->format != FILE_DATABASE;
}

static char *table_path_in(const char *entry, size_t index)
{
    return text_format("%s/%zu.parquet", entry, index);
}

char *parsed_table_path(const file_cache *cache, const source_file *file, size_t index)
{
    AUTO_FREE char *entry = cache_entry_path(cache, file);
    return table_path_in(entry, index);
}

static bool parse_table(const source_file *file, parse_job job, parsed_file *made, failure *why)
{
    AUTO_FREE char *output = table_path_in(job.scratch, made->tables.count - 1);
    job.output = output;
    job.remarks = &made->tables.items[made->tables.count - 1].remarks;
    return file->format == FILE_JSON ? parse_json_lines(&job, why) : parse_delimited(&job, why);
}

static bool parse_sheets(const file_cache *cache, const source_file *file, const workbook *book,
                         parse_job job, parsed_file *made, failure *why)
{
    job.is_workbook = true;
    for (size_t i = 0; i < book->sheets.count; i++) {
        const workbook_sheet *each = &book->sheets.items[i];
        parsed_table *added = LIST_ADD(&made->tables);
        added->sheet = text_copy(each->name);
        if (each->caution)
            remark_add(&added->remarks, REMARK_TIDIED, NULL, "%s", each->caution);
        AUTO_FREE char *input = workbook_sheet_path(cache, file, i);
        job.input = input;
        if (each->refusal)
            remark_add(&added->remarks, REMARK_REFUSED, NULL, "%s", each->refusal);
        else if (!parse_table(file, job, made, why))
            return false;
    }
    return true;
}

static bool parse_tables(const file_cache *cache, const source_file *file, parse_job job,
                         parsed_file *made, failure *why)
{
    if (file->format != FILE_WORKBOOK) {
        *LIST_ADD(&made->tables) = (parsed_table){0};
        job.input = file->path;
        return parse_table(file, job, made, why);
    }
    workbook book = {0};
    bool is_parsed =
        workbook_read(cache, file, &book, why) && parse_sheets(cache, file, &book, job, made, why);
    shape_release(&workbook_shape, &book);
    return is_parsed;
}

static bool write_index(const char *entry, const parsed_file *made, failure *why)
{
    AUTO_FREE char *path = text_format("%s/index", entry);
    AUTO_BUFFER buffer packed = {0};
    shape_pack(&file_shape, made, &packed);
    AUTO_CLOSE int fd = open(path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
    return (fd >= 0 && file_write_all(fd, packed.data, packed.size)) ||
           cache_cannot_write(path, why);
}

static bool make_entry(const file_cache *cache, const source_file *file, parse_job job,
                       failure *why)
{
    AUTO_HELD held_folder entry = {0};
    AUTO_PARSED parsed_file made = {0};
    if (!cache_begin_entry(cache, file, &entry, why))
        return false;
    job.scratch = entry.path;
    bool is_parsed = parse_tables(cache, file, job, &made, why);
    if (source_file_has_changed(file))
        return listing_was_overwritten(file->path, why);
    return is_parsed && write_index(entry.path, &made, why) &&
           cache_publish(cache, file, &entry, why);
}

bool parsed_file_get(const file_cache *cache, const source_file *file, parse_job means,
                     parsed_file *out, failure *why)
{
    if (!cache_has(cache, file) && !make_entry(cache, file, means, why))
        return false;
    AUTO_FREE char *entry = cache_entry_path(cache, file);
    AUTO_FREE char *path = text_format("%s/index", entry);
    AUTO_BUFFER buffer packed = {0};
    return file_read(path, INDEX_MAX_BYTES, &packed, why) &&
           shape_unpack(&file_shape, packed.data, packed.size, out, (shape_rules){0}, why);
}
