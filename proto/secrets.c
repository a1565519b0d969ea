#include "proto/secrets.h"
#include "common/name_words.h"
#include "common/text.h"
#include <ctype.h>
#include <string.h>

enum {
    KEY_BODY_MIN_BYTES = 12,
    RANDOM_MIN_BYTES = 24,
    DIGEST_MIN_BYTES = 32,
    ASSIGNED_NAME_MAX_BYTES = 64,
};

static const char *const password_pieces[] = {
    "password", "passwd", "passphrase", "passcode",   "passwort", "kennwort", "motdepasse",
    "contrase", "пароль", "Пароль",     "wachtwoord", "密码",     NULL,
};
static const char *const password_words[] = {
    "pwd",         "pw",         "pswd", "pin",   "otp",   "totp",          "cvv",
    "cvc",         "mdp",        "psk",  "parol", "senha", "security code", "recovery code",
    "backup code", "reset code", NULL,
};
static const char *const key_pieces[] = {
    "apikey",       "accesskey",        "secretkey",    "privatekey",   "privkey",
    "signingkey",   "encryptionkey",    "licensekey",   "licencekey",   "authkey",
    "sessionkey",   "masterkey",        "sshkey",       "hmackey",      "appkey",
    "accesstoken",  "authtoken",        "apitoken",     "refreshtoken", "sessiontoken",
    "resettoken",   "clientsecret",     "apisecret",    "appsecret",    "passhash",
    "pwhash",       "pwdhash",          "recoverycode", "backupcode",   "securityanswer",
    "secretanswer", "connectionstring", NULL,
};
static const char *const key_words[] = {
    "secret",        "secrets",  "token",    "tokens",      "credential", "credentials",
    "creds",         "salt",     "jwt",      "bearer",      "cookie",     "dsn",
    "authorization", "key hash", "mnemonic", "seed phrase", NULL,
};
/* With one of these, a column says something about a secret and does not hold it. */
static const char *const describing_starts[] = {
    "is", "has", "num", "total", "max", "min", "must", "needs", "require", "requires", NULL,
};
static const char *const describing_ends[] = {
    "at",      "on",       "date",     "time",      "ts",       "count",    "type",
    "kind",    "status",   "state",    "id",        "name",     "label",    "length",
    "expires", "expiry",   "expired",  "enabled",   "required", "used",     "policy",
    "symbol",  "limit",    "changed",  "updated",   "created",  "attempts", "scope",
    "scopes",  "strength", "provider", "algorithm", "days",     "usage",    "price",
    "method",  "by",       "level",    "version",   "reason",   NULL,
};

static bool words_are_secret(const char *words, bool is_number)
{
    if (name_starts(words, describing_starts) || name_ends(words, describing_ends))
        return false;
    if (name_holds(words, password_pieces) || name_has(words, password_words))
        return true;
    return !is_number && (name_holds(words, key_pieces) || name_has(words, key_words) ||
                          name_ends(words, PHRASES("pass")));
}

bool secret_by_name(const char *name, bool is_number)
{
    AUTO_FREE char *words = name_words(name);
    return words_are_secret(words, is_number);
}

bool secret_column(const catalog_table *entry, const catalog_column *column)
{
    AUTO_FREE char *type = name_words(column->type);
    if (name_starts(type,
                    PHRASES("bool", "boolean", "date", "datetime", "timestamp", "timestamptz")))
        return false;
    bool is_number = name_has(type, PHRASES("int", "integer", "bigint", "smallint", "real", "float",
                                            "double", "numeric", "decimal", "long"));
    AUTO_FREE char *words = name_words(column->name);
    if (words_are_secret(words, is_number))
        return true;
    if (is_number || !text_in(words, PHRASES("key", "value", "hash", "digest", "code", "data")))
        return false;
    AUTO_FREE char *table_words = name_words(entry->name);
    return words_are_secret(table_words, false) ||
           name_ends(table_words, PHRASES("keys", "sessions"));
}

static bool is_token_byte(char byte)
{
    return isalnum((unsigned char)byte) || byte == '_' || byte == '-';
}

static size_t token_size(const char *at)
{
    size_t size = 0;
    while (is_token_byte(at[size]))
        size++;
    return size;
}

/* The prefixes that makers give their keys, so that leaks can be found. */
static bool starts_key(const char *at)
{
    static const char *const prefixes[] = {
        "sk_live_", "sk_test_", "rk_live_", "rk_test_",    "whsec_",  "sk-",    "ghp_",
        "gho_",     "ghs_",     "ghu_",     "github_pat_", "glpat-",  "xoxb-",  "xoxp-",
        "xoxa-",    "xapp-",    "AKIA",     "ASIA",        "AIza",    "ya29.",  "SG.",
        "hf_",      "npm_",     "shpat_",   "eyJ",         "Bearer ", "gAAAAA",
    };
    for (size_t i = 0; i < COUNT_OF(prefixes); i++) {
        if (*at != *prefixes[i] || !text_starts_with(at, prefixes[i]))
            continue;
        const char *body = at + strlen(prefixes[i]);
        size_t size = token_size(body);
        bool is_unmistakable = strlen(prefixes[i]) >= strlen("sk_live_");
        if (is_unmistakable || (size >= KEY_BODY_MIN_BYTES && (strcspn(body, "0123456789") < size ||
                                                               strcspn(body, "-_") >= size)))
            return true;
    }
    return false;
}

static bool is_password_hash(const char *value)
{
    static const char *const prefixes[] = {
        "$2a$",  "$2b$",    "$2y$",  "$argon2", "$scrypt",  "$pbkdf2",    "$1$",     "$5$",
        "$6$",   "$y$",     "$P$",   "$apr1$",  "pbkdf2_",  "pbkdf2:",    "scrypt:", "bcrypt$",
        "sha1$", "argon2$", "{SSHA", "{SHA",    "{bcrypt}", "SCRAM-SHA-",
    };
    for (size_t i = 0; i < COUNT_OF(prefixes); i++)
        if (*value == *prefixes[i] && text_starts_with(value, prefixes[i]))
            return strlen(value) > strlen(prefixes[i]) + KEY_BODY_MIN_BYTES;
    return false;
}

/* scheme://user:password@host */
static bool has_url_password(const char *value)
{
    for (const char *at = value; (at = strstr(at, "://")); at++) {
        const char *login = at + strlen("://");
        size_t size = strcspn(login, "@/ ");
        if (login[size] == '@' && memchr(login, ':', size))
            return true;
    }
    return false;
}

/* password=..., "api_key": ..., or Token: ... */
static bool starts_assignment(const char *at)
{
    size_t size = token_size(at);
    const char *sign = at + size + strspn(at + size, "\\\"' ");
    if (size > ASSIGNED_NAME_MAX_BYTES || (*sign != ':' && *sign != '=') || sign[1] == ':')
        return false;
    const char *assigned = sign + 1 + strspn(sign + 1, "> ");
    AUTO_FREE char *name = text_copy_size(at, size);
    size_t digits = strspn(assigned, "0123456789.");
    return *assigned && secret_by_name(name, digits > 0 && digits >= token_size(assigned));
}

bool secret_by_form(const char *value)
{
    if (strstr(value, "PRIVATE KEY") || has_url_password(value) ||
        strstr(value, "hooks.slack.com/"))
        return true;
    for (const char *at = value; *at; at++) {
        if (at > value && is_token_byte(at[-1]))
            continue;
        if (is_password_hash(at) || starts_key(at) || (is_token_byte(*at) && starts_assignment(at)))
            return true;
    }
    return false;
}

/* In words run together, a capital or a digit comes seldom. In random text one comes all the time.
 */
static bool is_random(const char *run, size_t size)
{
    size_t changes = 0;
    size_t capitals = 0;
    size_t hex = 0;
    for (size_t i = 0; i < size; i++) {
        unsigned char byte = (unsigned char)run[i];
        unsigned char before = (unsigned char)run[i > 0 ? i - 1 : 0];
        capitals += isupper(byte) != 0;
        hex += isxdigit(byte) != 0;
        changes += !isdigit(byte) != !isdigit(before) || (isupper(byte) && islower(before));
    }
    if (hex == size)
        return size >= DIGEST_MIN_BYTES && changes > 0;
    return size >= RANDOM_MIN_BYTES && changes * (capitals > 0 ? 4 : 5) >= size;
}

bool secret_possibly(const char *value)
{
    for (const char *at = value; *at;) {
        size_t size = 0;
        while (isalnum((unsigned char)at[size]) || at[size] == '+')
            size++;
        if (size >= RANDOM_MIN_BYTES && is_random(at, size))
            return true;
        at += size > 0 ? size : 1;
    }
    return secret_by_form(value);
}

void secret_withhold(catalog_column *column)
{
    catalog_column known = *column;
    shape_init(&catalog_column_shape, column);
    column->name = text_copy(known.name);
    column->sql_name = text_copy(known.sql_name);
    column->type = text_copy(known.type);
    column->comment = text_copy(known.comment);
    column->nullable = known.nullable;
    column->is_unique = known.is_unique;
    column->is_secret = true;
    shape_release(&catalog_column_shape, &known);
}

static void drop_secret_values(text_list *values)
{
    size_t kept = 0;
    for (size_t i = 0; i < values->count; i++)
        if (secret_possibly(values->items[i]))
            free(values->items[i]);
        else
            values->items[kept++] = values->items[i];
    values->count = kept;
}

void secrets_scrub(source_catalog *catalog)
{
    for (size_t t = 0; t < catalog->tables.count; t++) {
        catalog_table *entry = &catalog->tables.items[t];
        for (size_t i = 0; i < entry->columns.count; i++) {
            catalog_column *column = &entry->columns.items[i];
            if (column->samples.count > 0 && secret_column(entry, column))
                secret_withhold(column);
            drop_secret_values(&column->samples);
            drop_secret_values(&column->values);
        }
    }
}
