#include "client/cli/figures.h"
#include "client/chart_code.h"
#include "client/cli/progress.h"
#include "client/console/terminal.h"
#include "common/file.h"
#include "common/json.h"
#include "common/memory.h"
#include "common/settings.h"
#include "common/text.h"
#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <strings.h>
#include <unistd.h>

enum { CHART_DEADLINE_S = 60 };

bool figures_fetch(invocation *call, const char *run_id, const char *name, const char *path)
{
    json_t *fields = json_object();
    field_set_text(fields, "run", run_id);
    field_set_text(fields, "name", name);
    AUTO_MESSAGE message *reply = invocation_request(call, "artifact", fields);
    if (!reply)
        return false;
    const bytes *content = message_part(reply, 0);
    AUTO_CLOSE int fd = text_equal(path, "-")
                            ? dup(STDOUT_FILENO)
                            : open(path, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0666);
    return (fd >= 0 && file_write_all(fd, bytes_data(content), bytes_size(content))) ||
           fail(&call->why, KIND_INVALID_REQUEST, "cannot write %s: %s", path, strerror(errno));
}

/* The caller frees the result. `name` may be "", for the folder. */
static char *kept_path(const char *run_id, const char *name)
{
    AUTO_FREE char *relative = text_format("artifacts/%s/%s", basename(run_id), basename(name));
    return settings_home_path(relative);
}

void figures_keep(invocation *call, const json_t *run)
{
    const char *run_id = field_text_or(run, "id", "");
    AUTO_FREE char *folder = kept_path(run_id, "");
    size_t index;
    json_t *artifact;
    json_array_foreach (field(run, "artifacts"), index, artifact) {
        const char *name = field_text_or(artifact, "name", "");
        AUTO_FREE char *path = kept_path(run_id, name);
        if (folder_make(folder, &call->why) && figures_fetch(call, run_id, name, path))
            say(stdout, STYLE_PLAIN, "Saved %s\n", path);
        else
            say(stderr, STYLE_WARNING, "warning: %s was not saved: %s\n", name, call->why.message);
    }
}

void figures_discard(const char *run_id)
{
    if (!run_id || !*run_id || run_id[strspn(run_id, "0123456789abcdef")])
        return;
    AUTO_FREE char *path = kept_path(run_id, "");
    DIR *folder = opendir(path);
    if (!folder)
        return;
    for (const struct dirent *entry; (entry = readdir(folder));)
        unlinkat(dirfd(folder), entry->d_name, 0);
    closedir(folder);
    rmdir(path);
}

/* "png", "svg" or NULL. */
static const char *picture_kind(const char *path)
{
    const char *dot = strrchr(path, '.');
    if (dot && strcasecmp(dot, ".png") == 0)
        return "png";
    return dot && strcasecmp(dot, ".svg") == 0 ? "svg" : NULL;
}

bool figures_check_chart(invocation *call)
{
    const char *path = field_text(call->flags, "chart");
    if (path && !picture_kind(path))
        return fail(&call->why, KIND_USAGE, "--chart takes a file that ends in .png or .svg");
    if ((path || field(call->flags, "csv")) &&
        (field(call->flags, "detach") || field(call->flags, "plan_only"))) {
        return fail(&call->why, KIND_USAGE,
                    "--csv and --chart need an answer, which --detach and --plan-only do not give");
    }
    return true;
}

/* The sandbox has matplotlib and this program has no graphics, so a short-lived run draws it. */
static bool draw_chart(invocation *call, const json_t *run, const table *rows, const char *path)
{
    AUTO_FREE char *name = text_format("chart.%s", picture_kind(path));
    AUTO_BUFFER buffer code = {0};
    if (!chart_code_append(&code, run, rows, name, &call->why))
        return false;
    json_t *plan =
        json_pack("{s:s, s:[{s:s, s:s, s:[], s:[], s:s}]}", "version", "1", "blocks", "type",
                  "sandbox", "id", "chart", "inputs", "outputs", "code", code.data);
    AUTO_MESSAGE message *reply =
        await_run(call, "submit",
                  json_pack("{s:{s:O?, s:o, s:i}}", "request", "db", field(run, "db"), "plan", plan,
                            "deadline", CHART_DEADLINE_S),
                  NULL);
    if (!reply)
        return false;
    const json_t *drawing = field(reply->head, "run");
    print_warnings(field(drawing, "warnings"));
    bool saved = field(drawing, "error")
                     ? failure_from_json(&call->why, field(drawing, "error"))
                     : figures_fetch(call, field_text(drawing, "id"), name, path);
    message *removal = message_with("delete", json_pack("{s:O?}", "run", field(drawing, "id")));
    removal = connection_exchange(call->broker, &removal);
    message_destroy(&removal);
    return saved;
}

static bool save_chart(invocation *call, const json_t *run, const table *rows, const char *path)
{
    size_t index;
    json_t *artifact;
    json_array_foreach (field(run, "artifacts"), index, artifact) {
        const char *name = field_text_or(artifact, "name", "");
        if (text_equal(picture_kind(name), picture_kind(path)) && !field(call->flags, "step"))
            return figures_fetch(call, field_text(run, "id"), name, path);
    }
    return rows ? draw_chart(call, run, rows, path)
                : fail(&call->why, KIND_INVALID_REQUEST, "the run has no answer to draw");
}

void figures_save_chart(invocation *call, const json_t *run, const table *rows)
{
    const char *path = field_text(call->flags, "chart");
    if (save_chart(call, run, rows, path)) {
        say(stderr, STYLE_PLAIN, "Saved the chart as %s\n", path);
    } else {
        say(stderr, STYLE_ERROR, "askq: no chart was saved: %s\n", call->why.message);
        call->exit_status = EXIT_REFUSED;
    }
}
