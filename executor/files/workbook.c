#include "executor/files/workbook.h"
#include "common/file.h"
#include "common/settings.h"
#include "common/text.h"
#include "executor/source/file_jail.h"
#include <errno.h>
#include <fcntl.h>
#include <libgen.h>
#include <poll.h>
#include <signal.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

enum { LIST_MAX_BYTES = 1 << 20, COMPLAINT_MAX_BYTES = 1000 };

static const shape_field sheet_fields[] = {
    {"name", AS_TEXT(workbook_sheet, name)},
    {"refusal", AS_TEXT(workbook_sheet, refusal)},
    {"caution", AS_TEXT(workbook_sheet, caution)},
};
static const shape sheet_shape = {SHAPE_OF(workbook_sheet, sheet_fields)};
static const shape_field workbook_fields[] = {
    {"sheets", AS_STRUCTS(workbook, sheets, sheet_shape)},
};
const shape workbook_shape = {SHAPE_OF(workbook, workbook_fields)};

static char *folder_of(const file_cache *cache, const source_file *file)
{
    return text_format("%s/%s", cache->work.path, file->version.hex);
}

/* The script writes it last. */
static char *list_path_of(const file_cache *cache, const source_file *file)
{
    return text_format("%s/%s/sheets.json", cache->work.path, file->version.hex);
}

char *workbook_sheet_path(const file_cache *cache, const source_file *file, size_t index)
{
    return text_format("%s/%s/%zu.csv", cache->work.path, file->version.hex, index);
}

bool workbook_is_unpacked(const file_cache *cache, const source_file *file)
{
    AUTO_FREE char *path = list_path_of(cache, file);
    return access(path, F_OK) == 0;
}

bool workbook_read(const file_cache *cache, const source_file *file, workbook *out, failure *why)
{
    AUTO_FREE char *path = list_path_of(cache, file);
    AUTO_BUFFER buffer text = {0};
    if (!file_read(path, LIST_MAX_BYTES, &text, why))
        return false;
    json_auto_t *list = json_loadb(buffer_text(&text), text.size, 0, NULL);
    return shape_decode(&workbook_shape, list, out, (shape_rules){0}, why);
}

/* The folder above a program's `bin`, unless that is the root. */
static void allow_prefix(file_jail *jail, const char *program)
{
    AUTO_FREE char *copy = text_copy(program);
    AUTO_FREE char *prefix = copy ? realpath(dirname(dirname(copy)), NULL) : NULL;
    if (prefix && !text_equal(prefix, "/"))
        file_jail_allow_folder(jail, prefix, PATHS_RUN);
}

static bool enter_jail(const char *python, const char *script, const char *folder, failure *why)
{
    file_jail jail = file_jail_begin();
    jail.needs = NEEDS_PROGRAM;
    AUTO_FREE char *real_python = realpath(python, NULL);
    AUTO_FREE char *real_script = realpath(script, NULL);
    allow_prefix(&jail, python);
    allow_prefix(&jail, real_python);
    file_jail_allow_folder(&jail, "/usr", PATHS_RUN);
    file_jail_allow_file(&jail, "/etc/ld.so.cache", PATHS_READ);
    file_jail_allow_file(&jail, real_script ? real_script : script, PATHS_READ);
    file_jail_allow_folder(&jail, folder, PATHS_WRITE);
    return file_jail_enter(&jail, why) != JAIL_FAILED;
}

/* The workbook is its standard input, and the folder its only argument. */
static _Noreturn void become_script(int input, int complaints, const char *folder)
{
    dup2(input, STDIN_FILENO);
    dup2(complaints, STDERR_FILENO);
    closefrom(STDERR_FILENO + 1);
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    char *python = text_copy(setting_text("python"));
    char *script = path_beside_program("../share/askq/files/workbook.py");
    rlim_t disk_bytes = (rlim_t)setting_integer("file_spill_mb") << 20;
    setrlimit(RLIMIT_FSIZE, &(struct rlimit){disk_bytes, disk_bytes});
#ifndef __SANITIZE_ADDRESS__ /* whose shadow memory counts as data until the exec */
    rlim_t memory_bytes = (rlim_t)setting_integer("query_memory_mb") << 20;
    setrlimit(RLIMIT_DATA, &(struct rlimit){memory_bytes, memory_bytes});
#endif
    failure why;
    if (!setting_on("file_jail") || enter_jail(python, script, folder, &why)) {
        execle(python, python, "-I", "-B", script, folder, NULL, (char *[]){NULL});
        fail(&why, KIND_EXECUTION_FAILED, "%s: %s", python, strerror(errno));
    }
    dprintf(STDERR_FILENO, "%s", why.message);
    _exit(1);
}

/* Until the child closes its end, by ending. */
static bool gather_complaints(int fd, source_call *call, buffer *complaints, failure *why)
{
    struct pollfd events[] = {{.fd = fd, .events = POLLIN},
                              {.fd = call->cancel_fd, .events = POLLIN}};
    while (call_may_continue(call, why)) {
        if (poll(events, COUNT_OF(events), call_remaining_ms(call) + 1) <= 0 || !events[0].revents)
            continue;
        char part[COMPLAINT_MAX_BYTES];
        ssize_t got = read(fd, part, sizeof part);
        if (got <= 0)
            return true;
        if (complaints->size < COMPLAINT_MAX_BYTES)
            buffer_append(complaints, part, (size_t)got);
    }
    return false;
}

bool workbook_unpack(const file_cache *cache, const source_file *file, source_call *call,
                     failure *why)
{
    AUTO_FREE char *folder = folder_of(cache, file);
    if (!folder_make(folder, why))
        return false;
    AUTO_CLOSE int input = open_without_links(file->path, O_RDONLY | O_NONBLOCK, 0);
    int ends[2];
    if (input < 0 || pipe2(ends, O_CLOEXEC) != 0)
        return fail(why, KIND_EXECUTION_FAILED, "cannot open %s: %s", file->path, strerror(errno));
    AUTO_CLOSE int ours = ends[0];
    pid_t child = fork();
    if (child == 0)
        become_script(input, ends[1], folder);
    close(ends[1]);
    if (child < 0)
        return fail(why, KIND_OVERLOADED, "the executor cannot start a process");
    AUTO_BUFFER buffer complaints = {0};
    bool has_ended = gather_complaints(ours, call, &complaints, why);
    if (!has_ended)
        kill(child, SIGKILL);
    waitpid(child, NULL, 0);
    return has_ended && (workbook_is_unpacked(cache, file) ||
                         fail(why, KIND_EXECUTION_FAILED,
                              "%s is read by Python's openpyxl (the setting python), which failed: "
                              "%s",
                              file->name, buffer_text(&complaints)));
}
