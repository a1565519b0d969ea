#include "executor/check_command.h"
#include "common/file.h"
#include "common/json.h"
#include "common/memory.h"
#include "common/text.h"
#include "executor/guard/text.h"
#include "executor/source/driver.h"
#include "proto/message.h"
#include <ctype.h>
#include <getopt.h>
#include <string.h>

enum { EXIT_REFUSED = 1, EXIT_USAGE = 2 };

static void print_usage(FILE *out)
{
    const char *separator = "Usage: askq check --dialect ";
    for (size_t i = 0; i < dialect_count(); i++) {
        if (!driver_of(dialect_at(i))->guard)
            continue;
        fprintf(out, "%s%s", separator, dialect_at(i)->name);
        separator = "|";
    }
    fputs(" [--lines] [--json]\n"
          "\n"
          "Runs the guard on the query on standard input, and exits 0 if it passes or 1 if not.\n"
          "\n"
          "  --lines  read {\"query\"} lines, write {\"ok\", \"message\"} lines, and exit 0\n"
          "  --json   write the verdict on one query as {\"ok\", \"message\"}\n",
          out);
}

static bool judge(const driver *engine, const char *query, size_t size, failure *why)
{
    return query_text_check(query, size, why) && engine->guard(query, size, why);
}

static void print_verdict(bool passed, const failure *why)
{
    json_t *verdict = json_pack("{sb}", "ok", passed);
    field_set_text(verdict, "message", passed ? "" : why->message);
    AUTO_BUFFER buffer line = {0};
    json_append(&line, verdict);
    json_decref(verdict);
    puts(line.data);
    fflush(stdout); /* the caller may wait for this line before it writes the next */
}

static bool judge_line(const driver *engine, const char *line, size_t size, failure *why)
{
    json_error_t error;
    json_t *entry = json_loadb(line, size, JSON_ALLOW_NUL, &error);
    if (!entry)
        return fail(why, KIND_INVALID_REQUEST, "the line is not JSON: %s", error.text);
    const json_t *query = field(entry, "query");
    bool passed = json_is_string(query)
                      ? judge(engine, json_string_value(query), json_string_length(query), why)
                      : fail(why, KIND_INVALID_REQUEST, "the line has no \"query\" string");
    json_decref(entry);
    return passed;
}

static int check_lines(const driver *engine)
{
    AUTO_FREE char *line = NULL;
    size_t capacity = 0;
    for (ssize_t size; (size = getline(&line, &capacity, stdin)) >= 0;) {
        size_t start = text_starts_with(line, "\xEF\xBB\xBF") ? 3 : 0;
        start += strspn(line + start, " \t\r\n");
        if (start == (size_t)size)
            continue;
        failure why;
        print_verdict(judge_line(engine, line + start, (size_t)size - start, &why), &why);
    }
    return 0;
}

static int check_one(const driver *engine, bool as_json)
{
    AUTO_BUFFER buffer query = {0};
    failure why;
    bool passed = file_read_text("-", CLIENT_BODY_MAX_BYTES, &query, &why) &&
                  judge(engine, buffer_text(&query), query.size, &why);
    if (as_json) {
        print_verdict(passed, &why);
    } else if (passed) {
        puts("ok");
    } else {
        /* A refusal quotes the query, which must not steer the terminal. */
        for (char *at = why.message; *at; at++)
            if (iscntrl((unsigned char)*at))
                *at = ' ';
        fprintf(stderr, "askq: refused: %s\n", why.message);
    }
    return passed ? 0 : EXIT_REFUSED;
}

int check_command(int argc, char **argv)
{
    /* Any command takes --home and --tenant, though the guard has no use for them. */
    static const struct option flags[] = {{"dialect", required_argument, NULL, 'd'},
                                          {"home", required_argument, NULL, 'i'},
                                          {"tenant", required_argument, NULL, 'i'},
                                          {"lines", no_argument, NULL, 'l'},
                                          {"json", no_argument, NULL, 'j'},
                                          {"help", no_argument, NULL, 'h'},
                                          {0}};
    const char *name = NULL;
    bool by_line = false;
    bool as_json = false;
    bool understood = true;
    for (int flag; (flag = getopt_long(argc, argv, "h", flags, NULL)) != -1;) {
        if (flag == 'h') {
            print_usage(stdout);
            return 0;
        }
        name = flag == 'd' ? optarg : name;
        by_line |= flag == 'l';
        as_json |= flag == 'j';
        understood &= flag != '?';
    }
    const dialect *language = dialect_find(name);
    const driver *engine = language ? driver_of(language) : NULL;
    if (engine && !engine->guard) {
        fprintf(stderr, "askq: the %s guard needs the database: use `askq sql`\n", name);
        return EXIT_USAGE;
    }
    if (!understood || !engine || (optind < argc && !text_equal(argv[optind], "-"))) {
        print_usage(stderr);
        return EXIT_USAGE;
    }
    return by_line ? check_lines(engine) : check_one(engine, as_json);
}
