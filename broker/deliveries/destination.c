#include "broker/deliveries/destination.h"
#include "common/memory.h"
#include "common/text.h"
#include <ctype.h>
#include <curl/curl.h>
#include <string.h>

enum { ADDRESS_MAX_BYTES = 254 };

static bool is_listed(const char *list, const char *wanted)
{
    static const char separators[] = ", \t\r\n";
    for (const char *at = list; at && *(at += strspn(at, separators));) {
        size_t size = strcspn(at, separators);
        if (size == strlen(wanted) && strncasecmp(at, wanted, size) == 0)
            return true;
        at += size;
    }
    return false;
}

/* The caller frees it; NULL when the URL has none. */
static char *url_part(CURLU *url, CURLUPart which)
{
    char *part = NULL;
    curl_url_get(url, which, &part, CURLU_DEFAULT_PORT);
    char *copy = text_copy(part);
    curl_free(part);
    return copy;
}

static bool lists_server(const char *list, const char *scheme, const char *host, const char *port)
{
    bool is_usual = text_equal(port, text_equal(scheme, "https") ? "443" : "80");
    AUTO_FREE char *with_port = text_format("%s:%s", host, port);
    AUTO_FREE char *with_scheme = text_format("%s://%s", scheme, host);
    AUTO_FREE char *with_both = text_format("%s://%s", scheme, with_port);
    return is_listed(list, host) || is_listed(list, with_port) || is_listed(list, with_both) ||
           (is_usual && is_listed(list, with_scheme));
}

/* The courier reads the URL with the same parser, so both mean the same host. */
static bool check_webhook(const char *hosts, const char *to, short_text *server, failure *why)
{
    CURLU *url = memory_require(curl_url());
    bool is_url = strlen(to) <= URL_MAX_BYTES && curl_url_set(url, CURLUPART_URL, to, 0) == 0;
    AUTO_FREE char *scheme = url_part(url, CURLUPART_SCHEME);
    AUTO_FREE char *user = url_part(url, CURLUPART_USER);
    AUTO_FREE char *host = url_part(url, CURLUPART_HOST);
    AUTO_FREE char *port = url_part(url, CURLUPART_PORT);
    curl_url_cleanup(url);
    if (!is_url || user || !host || !(text_equal(scheme, "https") || text_equal(scheme, "http")))
        return fail(why, KIND_INVALID_REQUEST,
                    "a webhook is an https:// or http:// URL of at most %d bytes, with no user or "
                    "password",
                    URL_MAX_BYTES);
    *server = short_join(host, ':', port);
    return lists_server(hosts, scheme, host, port) ||
           fail(why, KIND_INVALID_REQUEST,
                "webhooks may not go to %s://%.200s:%s: the owner lists their hosts in "
                "ASKQ_WEBHOOK_HOSTS",
                scheme, host, port);
}

/* Without quotes, and without the % and ! by which a server could be asked to pass it on. */
static bool is_plain_address(const char *address, const char *at_sign)
{
    bool fits = at_sign && at_sign > address && at_sign[1] && strlen(address) <= ADDRESS_MAX_BYTES;
    for (const char *at = address; fits && *at; at++)
        fits = at == at_sign || isalnum((unsigned char)*at) || strchr("._+-'", *at);
    return fits;
}

static bool check_email(const char *domains, const char *to, short_text *server, failure *why)
{
    const char *at_sign = strchr(to, '@');
    if (!is_plain_address(to, at_sign))
        return fail(why, KIND_INVALID_REQUEST,
                    "'%.100s' is not one plain address, such as ann@example.com", to);
    *server = short_format("mail");
    return is_listed(domains, at_sign + 1) ||
           fail(why, KIND_INVALID_REQUEST,
                "mail may not go to %s: the owner lists its domains in ASKQ_MAIL_DOMAINS",
                at_sign + 1);
}

bool destination_check(const broker_config *config, delivery_kind kind, const char *to,
                       short_text *server, failure *why)
{
    short_text unwanted;
    server = server ? server : &unwanted;
    return kind == BY_EMAIL ? check_email(config->mail_domains, to, server, why)
                            : check_webhook(config->webhook_hosts, to, server, why);
}
