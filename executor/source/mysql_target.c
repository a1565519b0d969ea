#include "executor/source/mysql_target.h"
#include "common/json.h"
#include "common/memory.h"
#include "common/text.h"
#include "executor/source/options.h"
#include <strings.h>

#define SYSTEM_ROOTS "/etc/ssl/certs/ca-certificates.crt"
#define HASHING_LOGINS                                                                             \
    "mysql_native_password,caching_sha2_password,sha256_password,client_ed25519,parsec"
#define AUTO_TARGET __attribute__((cleanup(mysql_target_release)))

enum { CLIENT_STACK_BYTES = 512 << 10 };

static const char *const file_parameters[] = {"sslrootcert", "sslcert", "sslkey", "sslcrl", NULL};

static const rest_syntax syntax = {
    .usage = "mysql://USER:PASSWORD@HOST:PORT/DATABASE, with any of the parameters sslmode, "
             "sslrootcert, sslcert, sslkey, sslcrl and socket",
    .default_port = "3306",
    .parameters = (const char *const[]){"sslmode", "ssl-mode", "sslrootcert", "sslcert", "sslkey",
                                        "sslcrl", "socket", NULL},
    .is_not_http = true,
};

/* Hosting services hand out URLs in MySQL's own spelling. */
static bool read_tls(const json_t *parameters, mysql_tls *out, failure *why)
{
    static const char *const spellings[][2] = {
        [TLS_DISABLE] = {"disable", "disabled"},
        [TLS_PREFER] = {"prefer", "preferred"},
        [TLS_REQUIRE] = {"require", "required"},
        [TLS_VERIFY_FULL] = {"verify-full", "verify_identity"},
    };
    bool has_roots = field(parameters, "sslrootcert") || field(parameters, "sslcrl");
    const char *mode =
        field_text_or(parameters, "sslmode",
                      field_text_or(parameters, "ssl-mode", has_roots ? "verify-full" : "prefer"));
    for (*out = TLS_DISABLE; *out <= TLS_VERIFY_FULL; (*out)++)
        if (strcasecmp(mode, spellings[*out][0]) == 0 || strcasecmp(mode, spellings[*out][1]) == 0)
            return !has_roots || *out == TLS_VERIFY_FULL ||
                   fail(why, KIND_INVALID_REQUEST,
                        "sslrootcert and sslcrl are used only with sslmode=verify-full");
    return fail(why, KIND_INVALID_REQUEST,
                "sslmode must be disable, prefer, require or verify-full");
}

static bool check_path(const json_t *parameters, const char *name, failure *why)
{
    return *field_text_or(parameters, name, "/") == '/' ||
           fail(why, KIND_INVALID_REQUEST, "%s must be an absolute path on the executor", name);
}

bool mysql_target_read(const char *target, mysql_target *out, failure *why)
{
    *out = (mysql_target){0};
    if (!rest_target_parse(&syntax, target, &out->url, why))
        return false;
    if (!out->url.user || !*out->url.path)
        return fail(why, KIND_INVALID_REQUEST, "the URL must name a user and a database. Write %s",
                    syntax.usage);
    const json_t *parameters = out->url.parameters;
    for (const char *const *name = file_parameters; *name; name++)
        if (!check_path(parameters, *name, why))
            return false;
    out->socket = field_text(parameters, "socket");
    return check_path(parameters, "socket", why) && read_tls(parameters, &out->tls, why);
}

void mysql_target_release(mysql_target *self)
{
    rest_target_release(&self->url);
}

bool mysql_parse_target(const char *given, char **target, char **password, failure *why)
{
    AUTO_TARGET mysql_target parsed = {0};
    return mysql_target_read(given, &parsed, why) &&
           rest_target_split(&syntax, given, target, password, why);
}

bool mysql_confine(const char *target, const text_list *folders, failure *why)
{
    AUTO_TARGET mysql_target parsed = {0};
    if (!mysql_target_read(target, &parsed, why))
        return false;
    if (parsed.socket)
        return fail(
            why, KIND_INVALID_REQUEST,
            "only the owner may use a Unix socket, which can log in as the executor itself");
    for (const char *const *name = file_parameters; *name; name++) {
        const char *path = field_text(parsed.url.parameters, *name);
        if (path && !path_confine(path, folders, why))
            return fail(why, KIND_INVALID_REQUEST, "%s: %s", *name, why->message);
    }
    return true;
}

static void set_tls(const mysql_target *self, MYSQL *client)
{
    const json_t *parameters = self->url.parameters;
    my_bool is_wanted = self->tls != TLS_DISABLE;
    my_bool verifies = self->tls == TLS_VERIFY_FULL;
    mysql_optionsv(client, MYSQL_OPT_SSL_ENFORCE, &is_wanted);
    mysql_optionsv(client, MYSQL_OPT_SSL_VERIFY_SERVER_CERT, &verifies);
    /* PAM, LDAP and a cloud's tokens send the password itself, so only to a server that is known.
     */
    mysql_optionsv(client, MARIADB_OPT_RESTRICTED_AUTH,
                   verifies ? HASHING_LOGINS ",mysql_clear_password" : HASHING_LOGINS);
    if (!is_wanted)
        return;
    mysql_optionsv(client, MYSQL_OPT_SSL_CERT, field_text(parameters, "sslcert"));
    mysql_optionsv(client, MYSQL_OPT_SSL_KEY, field_text(parameters, "sslkey"));
    /* Or an encrypted key would prompt on the terminal. */
    mysql_optionsv(client, MARIADB_OPT_TLS_PASSPHRASE, "none");
    if (!verifies)
        return;
    mysql_optionsv(client, MYSQL_OPT_SSL_CA,
                   field_text_or(parameters, "sslrootcert", SYSTEM_ROOTS));
    mysql_optionsv(client, MYSQL_OPT_SSL_CRL, field_text(parameters, "sslcrl"));
}

MYSQL *mysql_target_client(const mysql_target *self)
{
    MYSQL *client = memory_require(mysql_init(NULL));
    size_t stack_bytes = CLIENT_STACK_BYTES;
    unsigned off = 0;
    /* Left to itself, the client takes `localhost` for the default socket. */
    unsigned protocol = self->socket ? MYSQL_PROTOCOL_SOCKET : MYSQL_PROTOCOL_TCP;
    if (mysql_optionsv(client, MYSQL_OPT_NONBLOCK, &stack_bytes))
        abort(); /* out of memory */
    mysql_optionsv(client, MYSQL_OPT_PROTOCOL, &protocol);
    mysql_optionsv(client, MYSQL_OPT_LOCAL_INFILE, &off);
    mysql_optionsv(client, MYSQL_SET_CHARSET_NAME, "utf8mb4");
    mysql_optionsv(client, MYSQL_OPT_CONNECT_ATTR_ADD, "program_name", "askq");
    set_tls(self, client);
    return client;
}
