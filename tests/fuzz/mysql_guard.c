/* Any bytes get a pass, or a refusal that can be shown to a person. What passes holds no variable
 * and no INTO by a second, plainer reading of the text, and is then safe to hold to the lists. */
#include "common/text.h"
#include "executor/guard/mysql.h"
#include "executor/guard/mysql_lists.h"
#include <assert.h>
#include <ctype.h>
#include <stdint.h>
#include <string.h>
#include <strings.h>

static const char *past_quoted(const char *at)
{
    char quote = *at++;
    for (; *at != quote; at++) {
        at += *at == '\\' && quote != '`';
        assert(*at);
    }
    return at + 1;
}

static void assert_harmless(const char *at)
{
    for (const char *start = at; *at;) {
        if (strchr("'\"`", *at)) {
            at = past_quoted(at);
        } else if (*at == '#' || (strncmp(at, "--", 2) == 0 && (unsigned char)at[2] <= ' ')) {
            at += strcspn(at, "\n");
        } else if (strncmp(at, "/*", 2) == 0) {
            assert(at[2] != '!' && at[2] != '+' && strstr(at + 2, "*/"));
            at = strstr(at + 2, "*/") + 2;
        } else {
            assert(*at != '@' && *at != '\\');
            assert(at == start || !isspace((unsigned char)at[-1]) ||
                   strncasecmp(at, "into ", 5) != 0);
            at++;
        }
    }
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    AUTO_BUFFER buffer query = {0};
    buffer_append(&query, data, size);
    failure why = {0};
    AUTO_MYSQL_TOKENS mysql_tokens tokens = {0};
    bool passed = mysql_tokens_read(buffer_text(&query), size, &tokens, &why) &&
                  mysql_guard_tokens(&tokens, (mysql_leave){0});
    if (passed) {
        assert_harmless(buffer_text(&query));
        json_auto_t *hidden = json_pack("{sb s{sb}}", "vault", true, "staff", "salary", true);
        passed = mysql_check_lists(&tokens, "shop", hidden);
    }
    if (!passed) {
        assert(failure_is(&why, KIND_INVALID_SQL));
        assert(why.message[0] && text_is_utf8(why.message, strlen(why.message)));
    }
    return 0;
}
