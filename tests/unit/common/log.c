/* The log's lines, and the times in them. */
#include "common/log.h"
#include "common/clock.h"
#include "common/json.h"
#include "common/memory.h"
#include <setjmp.h>
#include <string.h>
#include <sys/socket.h>
#include <unistd.h>

#include <cmocka.h>

static void times_are_right_within_and_across_seconds(void **state)
{
    (void)state;
    assert_string_equal(clock_format(0).text, "1970-01-01T00:00:00.000Z");
    assert_string_equal(clock_format(1706695200250999).text, "2024-01-31T10:00:00.250Z");
    assert_string_equal(clock_format(1706695200007000).text, "2024-01-31T10:00:00.007Z");
    assert_string_equal(clock_format(1706695201000000).text, "2024-01-31T10:00:01.000Z");
}

/* `expected` has the message of each line in the next write, followed by a space. */
static void assert_next_write(int fd, const char *expected)
{
    char text[1024] = "";
    assert_true(recv(fd, text, sizeof text - 1, MSG_DONTWAIT) > 0);
    AUTO_BUFFER buffer messages = {0};
    for (char *rest = text, *line; *(line = strsep(&rest, "\n"));) {
        json_auto_t *entry = json_loads(line, 0, NULL);
        buffer_printf(&messages, "%s ", field_text_or(entry, "message", "?"));
    }
    assert_string_equal(buffer_text(&messages), expected);
}

static void gathered_lines_share_a_write_and_a_warning_never_waits(void **state)
{
    (void)state;
    int ends[2];
    assert_int_equal(socketpair(AF_UNIX, SOCK_DGRAM, 0, ends), 0);
    AUTO_CLOSE int usual = dup(STDERR_FILENO);
    dup2(ends[1], STDERR_FILENO);
    log_gather(true);
    log_text(LEVEL_INFO, "run", "a\"");
    log_write(LEVEL_WARNING, NULL, "b%s", "\xFF");
    log_text(LEVEL_INFO, NULL, "c");
    log_gather(false);
    log_text(LEVEL_INFO, NULL, "d");
    dup2(usual, STDERR_FILENO);

    assert_next_write(ends[0], "a\" b\uFFFD ");
    assert_next_write(ends[0], "c ");
    assert_next_write(ends[0], "d ");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(times_are_right_within_and_across_seconds),
        cmocka_unit_test(gathered_lines_share_a_write_and_a_warning_never_waits),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
