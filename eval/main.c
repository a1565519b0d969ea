#include "client/console/terminal.h"
#include "common/json.h"
#include "common/json_pool.h"
#include "eval/commands/commands.h"
#include <errno.h>
#include <string.h>

#define QUESTIONS "(--dataset NAME --data DIR | --questions FILE)"
#define SOURCE_FLAGS "dataset questions db "
#define EXECUTION_FLAGS "data postgres row-cap timeout "
#define REPORT_FLAGS "min-accuracy output"

static const subcommand subcommands[] = {
    {"run", "(--dataset NAME --data DIR | --questions FILE | --reviewed)",
     SOURCE_FLAGS EXECUTION_FLAGS
     "reviewed sample seed split config option parallel id " REPORT_FLAGS,
     "Ask the model each question, and score its answers", 0, 0, eval_run},
    {"score", QUESTIONS " --predictions FILE",
     SOURCE_FLAGS EXECUTION_FLAGS "predictions keys " REPORT_FLAGS, "Score a file of predictions",
     0, 0, eval_score},
    {"compare", "REPORT REPORT", "",
     "Give the paired difference of two reports, and its significance", 2, 2, eval_compare},
    {"vote", "REPORT REPORT...", REPORT_FLAGS,
     "Take the answer on which most reports agree, blind to the gold", 2, SIZE_MAX, eval_vote},
    {"merge", "REPORT...", EXECUTION_FLAGS REPORT_FLAGS,
     "Join reports into one, and execute every row again", 1, SIZE_MAX, eval_merge},
    {"audit", "REPORT", EXECUTION_FLAGS,
     "Execute every row of a report again, and list the mismatches", 1, 1, eval_audit},
    {0},
};

static int report_failure(const arguments *given, const subcommand *chosen, const failure *why)
{
    if (failure_is(why, KIND_USAGE)) {
        say(stderr, STYLE_PLAIN, "askq eval: %s\nSee `askq eval %s%s--help`.\n", why->message,
            chosen ? chosen->name : "", chosen ? " " : "");
        return EXIT_WRONG_USAGE;
    }
    json_auto_t *printed = json_pack("{s:o}", "error", failure_to_json(why));
    print_error(field(printed, "error"));
    if (given->json)
        print_json(printed);
    return failure_is(why, KIND_NO_BROKER) ? EXIT_NO_BROKER : EXIT_REFUSED;
}

int main(int argc, char **argv)
{
    json_allocator_install();
    __attribute__((cleanup(arguments_release))) arguments given = {0};
    const subcommand *chosen = NULL;
    failure why;
    int status = 0;
    if (!arguments_read(&given, argc, argv, subcommands, &chosen, &why) ||
        (chosen && !chosen->handler(&given, &status, &why)))
        return report_failure(&given, chosen, &why);
    if (fflush(stdout) != 0) {
        say(stderr, STYLE_PLAIN, "askq eval: cannot write its output: %s\n", strerror(errno));
        return EXIT_REFUSED;
    }
    return status;
}
