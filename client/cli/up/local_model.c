#include "client/cli/up/local_model.h"
#include "client/cli/home.h"
#include "client/cli/up/lineup.h"
#include "client/console/terminal.h"
#include "common/file.h"
#include "common/json.h"
#include "common/memory.h"
#include "common/settings.h"
#include "common/text.h"
#include <errno.h>
#include <fcntl.h>
#include <spawn.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

enum { PRINTED_MAX_BYTES = 1 << 14 };

/* The settings that the script reads from its environment, and whose new values it prints, a line
 * for each. */
static const char *const results[] = {"llama_server", "llama_model"};

static void export_results(void)
{
    for (size_t index = 0; index < COUNT_OF(results); index++) {
        const char *name = results[index];
        if (setting_is_given(name) && setting_text(name)) {
            AUTO_FREE char *variable = setting_variable(setting_find(name));
            setenv(variable, setting_text(name), 1);
        }
    }
}

/* The script keeps the user's environment, for its proxies and mirrors, and standard error. */
static bool start_script(const char *model, int output, pid_t *child, failure *why)
{
    AUTO_FREE char *script = path_beside_program("../share/askq/model/choose");
    AUTO_FREE char *home = settings_home_path("");
    char *arguments[] = {script, home, (char *)model, NULL};
    export_results();
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_adddup2(&actions, output, STDOUT_FILENO);
    int error = posix_spawn(child, script, &actions, NULL, arguments, environ);
    posix_spawn_file_actions_destroy(&actions);
    return error == 0 ||
           fail(why, KIND_INVALID_REQUEST, "cannot run %s: %s", script, strerror(error));
}

static bool run_script(const char *model, buffer *printed, failure *why)
{
    int ends[2];
    if (pipe2(ends, O_CLOEXEC) != 0)
        return fail(why, KIND_INVALID_REQUEST, "cannot make a pipe: %s", strerror(errno));
    AUTO_CLOSE int input = ends[0];
    pid_t child = 0;
    bool started = start_script(model, ends[1], &child, why);
    close(ends[1]);
    if (!started)
        return false;
    AUTO_FREE char *path = text_format("/dev/fd/%d", input);
    bool has_read = file_read(path, PRINTED_MAX_BYTES, printed, why);
    int status = 0;
    waitpid(child, &status, 0);
    return (has_read && status == 0 && printed->size > 0) ||
           fail(why, KIND_INVALID_REQUEST, "no model was set up, so askq was not started");
}

static bool adopt_results(char *lines, failure *why)
{
    for (size_t index = 0; index < COUNT_OF(results); index++) {
        const char *value = strsep(&lines, "\n");
        AUTO_FREE char *variable = setting_variable(setting_find(results[index]));
        if (!setting_override(results[index], value, why) || !home_remember(variable, value, why))
            return false;
    }
    return true;
}

static bool set_up(const char *model, failure *why)
{
    AUTO_BUFFER buffer printed = {0};
    if (!run_script(model, &printed, why) || !adopt_results(printed.data, why))
        return false;
    say(stderr, STYLE_PLAIN, "Using %s, served by llama.cpp.\n",
        basename(setting_text("llama_model")));
    return true;
}

/* Whoever asks for a local model must not have their questions go elsewhere unawares. */
static bool yield_to_provider(bool by_flag, failure *why)
{
    const char *variable = setting_is_given("llm_provider") ? "ASKQ_LLM_PROVIDER" : "ASKQ_LLM_URL";
    if (by_flag) {
        return fail(why, KIND_USAGE,
                    "--model cannot be used while %s is set: remove that from the environment or "
                    "from the home's settings file",
                    variable);
    }
    say(stderr, STYLE_WARNING, "warning: %s is set, so ASKQ_LOCAL_MODEL is not used\n", variable);
    return true;
}

bool local_model_set_up(invocation *call)
{
    const char *flag = field_text(call->flags, "model");
    if (text_equal(flag, ""))
        return fail(&call->why, KIND_USAGE, "--model needs a model, and this one is empty");
    const char *model = flag ? flag : setting_text("local_model");
    if (!model || (!flag && setting_outranks("llama_model", "local_model")))
        return true;
    if (text_equal(model, "off"))
        return setting_override("llama_model", "", &call->why);
    return lineup_has_provider() ? yield_to_provider(flag != NULL, &call->why)
                                 : set_up(model, &call->why);
}
