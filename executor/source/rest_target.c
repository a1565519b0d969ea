#include "executor/source/rest_target.h"
#include "common/json.h"
#include "common/memory.h"
#include "common/text.h"
#include "executor/source/options.h"
#include <curl/curl.h>
#include <stdlib.h>
#include <string.h>

static void release_url(CURLU **url)
{
    curl_url_cleanup(*url);
}

#define AUTO_URL __attribute__((cleanup(release_url)))

/* Never quotes the target, in which a mistyped secret may stand anywhere. */
static bool refuse(const rest_syntax *syntax, const char *reason, failure *why)
{
    return fail(why, KIND_INVALID_REQUEST, "the target is not valid: %s. Write %s", reason,
                syntax->usage);
}

static CURLU *read_url(const rest_syntax *syntax, const char *text, failure *why)
{
    CURLU *url = curl_url();
    CURLUcode code = curl_url_set(url, CURLUPART_URL, text, CURLU_NON_SUPPORT_SCHEME);
    if (code == CURLUE_OK)
        return url;
    curl_url_cleanup(url);
    refuse(syntax, curl_url_strerror(code), why);
    return NULL;
}

/* NULL when the part is missing or empty. The caller frees it. */
static char *url_part(CURLU *url, CURLUPart part, unsigned flags)
{
    char *found = NULL;
    curl_url_get(url, part, &found, flags);
    char *copy = found && *found ? text_copy(found) : NULL;
    curl_free(found);
    return copy;
}

static bool read_parameters(const rest_syntax *syntax, char *query, json_t *out, failure *why)
{
    for (char *value; (value = strsep(&query, "&"));) {
        const char *name = strsep(&value, "=");
        bool known = !syntax->is_not_http && (text_equal(name, "tls") || text_equal(name, "ca"));
        if (!value || !(known || text_in(name, syntax->parameters)))
            return refuse(syntax, "it has an unknown parameter", why);
        char *decoded = curl_easy_unescape(NULL, value, 0, NULL);
        field_set_text(out, name, decoded);
        curl_free(decoded);
    }
    const char *tls = field_text_or(out, "tls", "on");
    return text_equal(tls, "on") || text_equal(tls, "off") ||
           refuse(syntax, "tls must be on or off", why);
}

bool rest_target_parse(const rest_syntax *syntax, const char *target, rest_target *out,
                       failure *why)
{
    *out = (rest_target){.parameters = json_object()};
    AUTO_URL CURLU *url = read_url(syntax, target, why);
    if (!url)
        return false;
    AUTO_FREE char *query = url_part(url, CURLUPART_QUERY, 0);
    if (!read_parameters(syntax, query, out->parameters, why))
        return false;
    AUTO_FREE char *host = url_part(url, CURLUPART_HOST, 0);
    AUTO_FREE char *given_port = url_part(url, CURLUPART_PORT, 0);
    AUTO_FREE char *path = url_part(url, CURLUPART_PATH, CURLU_URLDECODE);
    AUTO_FREE char *fragment = url_part(url, CURLUPART_FRAGMENT, 0);
    if (!host || !path || fragment || strchr(path, '@'))
        return refuse(syntax, "percent-encode any of / ? # @ in a user or secret", why);

    const char *port = given_port ? given_port : syntax->default_port;
    bool plain = text_equal(field_text(out->parameters, "tls"), "off");
    out->origin = text_format("%s://%s%s%s", plain ? "http" : "https", host, port ? ":" : "",
                              port ? port : "");
    out->host = text_copy(host);
    out->port = text_copy(port);
    out->user = url_part(url, CURLUPART_USER, CURLU_URLDECODE);
    size_t size = strlen(path + 1);
    out->path = text_copy_size(path + 1, size > 0 && path[size] == '/' ? size - 1 : size);
    return true;
}

void rest_target_release(rest_target *self)
{
    free(self->origin);
    free(self->host);
    free(self->port);
    free(self->user);
    free(self->path);
    json_decref(self->parameters);
    *self = (rest_target){0};
}

bool rest_target_split(const rest_syntax *syntax, const char *given, char **target, char **password,
                       failure *why)
{
    __attribute__((cleanup(rest_target_release))) rest_target parsed = {0};
    if (!rest_target_parse(syntax, given, &parsed, why))
        return false;
    AUTO_URL CURLU *url = read_url(syntax, given, why);
    *password = url_part(url, CURLUPART_PASSWORD, CURLU_URLDECODE);
    curl_url_set(url, CURLUPART_PASSWORD, NULL, 0);
    if (!parsed.user)
        curl_url_set(url, CURLUPART_USER, NULL, 0);
    *target = url_part(url, CURLUPART_URL, 0);
    return true;
}

bool rest_target_confine(const rest_syntax *syntax, const char *target, const text_list *folders,
                         failure *why)
{
    __attribute__((cleanup(rest_target_release))) rest_target parsed = {0};
    if (!rest_target_parse(syntax, target, &parsed, why))
        return false;
    const char *ca_file = field_text(parsed.parameters, "ca");
    return !ca_file || path_confine(ca_file, folders, why);
}

void rest_append_escaped(buffer *out, const char *text)
{
    char *escaped = curl_easy_escape(NULL, text, 0);
    buffer_append_text(out, escaped);
    curl_free(escaped);
}
