#include "executor/source/postgres_target.h"
#include "common/memory.h"
#include "common/text.h"
#include "executor/source/options.h"
#include <ctype.h>
#include <string.h>

/* An empty value would make libpq look in the executor's home. */
#define NO_FILE "/dev/null/none"
#define SYSTEM_ROOTS "/etc/ssl/certs/ca-certificates.crt"

static const char *const file_parameters[] = {"sslrootcert", "sslcert", "sslkey", "sslcrl", NULL};
static const char *const plain_parameters[] = {"host",
                                               "hostaddr",
                                               "port",
                                               "dbname",
                                               "user",
                                               "options",
                                               "application_name",
                                               "connect_timeout",
                                               "target_session_attrs",
                                               "channel_binding",
                                               "sslmode",
                                               "sslsni",
                                               "ssl_min_protocol_version",
                                               "keepalives_idle",
                                               NULL};

static void release_parameters(PQconninfoOption **parameters)
{
    PQconninfoFree(*parameters);
}

#define AUTO_PARAMETERS __attribute__((cleanup(release_parameters)))

/* "" when it is unset. */
static const char *parameter(const PQconninfoOption *all, const char *keyword)
{
    for (; all && all->keyword; all++)
        if (all->val && text_equal(all->keyword, keyword))
            return all->val;
    return "";
}

static void append_escaped(buffer *url, const char *text, const char *also_plain)
{
    for (const unsigned char *at = (const unsigned char *)text; *at; at++) {
        bool plain = isalnum(*at) || strchr("-._~", *at) || strchr(also_plain, *at);
        buffer_printf(url, plain ? "%c" : "%%%02X", *at);
    }
}

/* Several hosts, a socket's folder or an IPv6 address go among the parameters. */
static char *url_without_password(const PQconninfoOption *all)
{
    static const char *const always_placed[] = {"user", "dbname", "password", NULL};
    const char *host = parameter(all, "host");
    const char *port = parameter(all, "port");
    bool plain_host = *host && !strpbrk(host, ",/:") && !strchr(port, ',');
    buffer url = {0};
    buffer_append_text(&url, "postgres://");
    append_escaped(&url, parameter(all, "user"), "");
    buffer_append_text(&url, *parameter(all, "user") ? "@" : "");
    if (plain_host) {
        append_escaped(&url, host, "");
        buffer_append_text(&url, *port ? ":" : "");
        append_escaped(&url, port, "");
    }
    buffer_append_char(&url, '/');
    append_escaped(&url, parameter(all, "dbname"), "");
    for (char separator = '?'; all->keyword; all++) {
        bool is_address = text_equal(all->keyword, "host") || text_equal(all->keyword, "port");
        if (!all->val || text_in(all->keyword, always_placed) || (is_address && plain_host))
            continue;
        buffer_printf(&url, "%c%s=", separator, all->keyword);
        append_escaped(&url, all->val, "/,:");
        separator = '&';
    }
    return buffer_take(&url);
}

static bool check_parameters(const PQconninfoOption *all, failure *why)
{
    for (; all->keyword; all++) {
        if (!all->val || text_equal(all->keyword, "password") ||
            text_in(all->keyword, plain_parameters))
            continue;
        if (!text_in(all->keyword, file_parameters))
            return fail(why, KIND_INVALID_REQUEST, "a source's URL may not have the parameter %s",
                        all->keyword);
        bool system_roots =
            text_equal(all->keyword, "sslrootcert") && text_equal(all->val, "system");
        /* OpenSSL takes a name with a colon for an engine to load. */
        if (!system_roots && (all->val[0] != '/' || strchr(all->val, ':')))
            return fail(why, KIND_INVALID_REQUEST, "%s must be an absolute path on the executor",
                        all->keyword);
    }
    return true;
}

bool postgres_parse_target(const char *given, char **target, char **password, failure *why)
{
    /* After an unescaped @ or / in a password, libpq would take the rest of it for the host, and
     * quote it in errors. Its own parse errors quote the URL too, so they are not passed on. */
    const char *authority = strstr(given, "://") + strlen("://");
    const char *login_end = authority + strcspn(authority, "@/");
    AUTO_PARAMETERS PQconninfoOption *all = PQconninfoParse(given, NULL);
    const char *port = parameter(all, "port");
    if (!all || (*login_end && strchr(login_end + 1, '@')) || port[strspn(port, "0123456789,")])
        return fail(
            why, KIND_INVALID_REQUEST,
            "the URL is not postgres://USER:PASSWORD@HOST:PORT/DATABASE with parameters that "
            "libpq knows; percent-encode any @, / or %% in a password, or use "
            "--password-stdin");
    if (!check_parameters(all, why))
        return false;
    *target = url_without_password(all);
    if (*parameter(all, "password"))
        *password = text_copy(parameter(all, "password"));
    return true;
}

static bool names_only_network_hosts(const char *hosts)
{
    for (const char *at = hosts;; at++) {
        if (strchr("/@,",
                   *at)) /* a path, an abstract socket, or none, which is the default socket */
            return false;
        at = strchr(at, ',');
        if (!at)
            return true;
    }
}

bool postgres_confine(const char *target, const text_list *folders, failure *why)
{
    AUTO_PARAMETERS PQconninfoOption *all = PQconninfoParse(target, NULL);
    if (!names_only_network_hosts(parameter(all, "host")) || !*parameter(all, "user"))
        return fail(why, KIND_INVALID_REQUEST,
                    "name a user and a host: only the owner may use a Unix socket or the default "
                    "user, which log in as the executor itself");
    for (const char *const *keyword = file_parameters; *keyword; keyword++) {
        const char *path = parameter(all, *keyword);
        if (*path == '/' && !path_confine(path, folders, why))
            return fail(why, KIND_INVALID_REQUEST, "%s: %s", *keyword, why->message);
    }
    return true;
}

PGconn *postgres_connect(const source_config *config, int timeout_s)
{
    enum { PARAMETERS_MAX = 48 };
    AUTO_PARAMETERS PQconninfoOption *all = PQconninfoParse(config->target, NULL);
    AUTO_FREE char *timeout = text_format("%d", timeout_s);
    bool system_roots = text_equal(parameter(all, "sslrootcert"), "system");
    bool verifies = text_starts_with(parameter(all, "sslmode"), "verify-");
    const char *const defaults[][2] = {
        {"password", config->password},
        {"passfile", NO_FILE},
        {"sslcert", NO_FILE},
        {"sslkey", NO_FILE},
        {"sslcrl", NO_FILE},
        {"sslpassword", "none"}, /* or an encrypted key would prompt on the terminal */
        {"sslrootcert", verifies || system_roots ? SYSTEM_ROOTS : NO_FILE},
        {"sslmode", system_roots ? "verify-full" : "prefer"},
        {"gssencmode", "disable"},
        {"client_encoding", "UTF8"},
        {"application_name", "askq"},
        {"keepalives_idle", "30"},
        {"connect_timeout", timeout},
    };
    const char *keywords[PARAMETERS_MAX + 1] = {0};
    const char *values[PARAMETERS_MAX + 1] = {0};
    size_t count = 0;
    for (; count < COUNT_OF(defaults); count++) {
        keywords[count] = defaults[count][0];
        values[count] = defaults[count][1];
    }
    /* Of a repeated keyword, the last one counts. */
    for (const PQconninfoOption *at = all; at && at->keyword && count < PARAMETERS_MAX; at++) {
        if (!at->val || (system_roots && text_equal(at->keyword, "sslrootcert")))
            continue;
        keywords[count] = at->keyword;
        values[count++] = at->val;
    }
    return all ? PQconnectdbParams(keywords, values, false) : NULL;
}
