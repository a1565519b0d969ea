#include "client/cli/arguments.h"
#include "client/cli/flags.h"
#include "client/console/terminal.h"
#include "client/run_output.h"
#include "common/file.h"
#include "common/json_pool.h"
#include "common/memory.h"
#include "common/text.h"
#include <errno.h>
#include <string.h>
#include <unistd.h>

static const struct {
    const char *word;
    const char *program;
    bool keeps_word;
} siblings[] = {
    {"check", "askq-executor", true},
    {"eval", "askq-eval", false},
    {"mcp", "askq-gateway", true},
};

/* Flags that came before the command's word go last, after any subcommand. */
static int exec_sibling(size_t sibling, int argc, char **argv, int word)
{
    AUTO_FREE char *path = path_beside_program(siblings[sibling].program);
    AUTO_FREE char **arguments = memory_new((size_t)argc + 1, sizeof *arguments);
    size_t count = 0;
    arguments[count++] = path;
    for (int index = siblings[sibling].keeps_word ? word : word + 1; index < argc; index++)
        arguments[count++] = argv[index];
    for (int index = 1; index < word; index++)
        arguments[count++] = argv[index];
    execv(path, arguments);
    say(stderr, STYLE_PLAIN, "askq: cannot start %s: %s\n", path, strerror(errno));
    return EXIT_REFUSED;
}

static int report_failure(const invocation *call)
{
    if (failure_is(&call->why, KIND_USAGE)) {
        say(stderr, STYLE_PLAIN, "askq: %s\n", call->why.message);
        say(stderr, STYLE_DIM, "See `askq %s%s--help`.\n", call->command ? call->command->name : "",
            call->command ? " " : "");
        return EXIT_WRONG_USAGE;
    }
    json_auto_t *error = failure_to_json(&call->why);
    print_error(error);
    if (call->json) {
        json_auto_t *printed = command_flag(call->command, "csv")
                                   ? run_from_refusal(error)
                                   : json_pack("{s:O}", "error", error);
        print_json(printed);
    }
    return failure_is(&call->why, KIND_NO_BROKER) ? EXIT_NO_BROKER : EXIT_REFUSED;
}

int main(int argc, char **argv)
{
    json_pool_install();
    int word = arguments_find_command(argc, argv);
    for (size_t index = 0; word > 0 && index < COUNT_OF(siblings); index++)
        if (text_equal(argv[word], siblings[index].word))
            return exec_sibling(index, argc, argv, word);
    invocation call = {.flags = json_object()};
    bool done = arguments_parse(&call, argc, argv) && call.command->handler(&call);
    int status = done ? call.exit_status : report_failure(&call);
    connection_destroy(&call.broker);
    json_decref(call.flags);
    if (fflush(stdout) != 0 || ferror(stdout)) {
        say(stderr, STYLE_PLAIN, "askq: cannot write to standard output: %s\n", strerror(errno));
        return EXIT_REFUSED;
    }
    return status;
}
