#include "gateway/http/cookies.h"
#include "common/digest.h"
#include "common/memory.h"
#include "common/settings.h"
#include "common/text.h"
#include <inttypes.h>
#include <string.h>

static const char page_prefix[] = "page.";

/* A browser takes a __Host- cookie only from this very host, over HTTPS. The provider's redirect
 * comes from another site, and must bring the attempt's cookie along. */
static const struct {
    const char *name;
    const char *secure_name;
    const char *same_site;
} cookies[] = {
    [COOKIE_SIGN_IN] = {"askq", "__Host-askq", "Strict"},
    [COOKIE_ATTEMPT] = {"askq_attempt", "__Host-askq_attempt", "Lax"},
};

static bool is_secure(void)
{
    const char *url = setting_text("public_url");
    return url && strncasecmp(url, "https:", strlen("https:")) == 0;
}

static const char *name_of(cookie_kind which)
{
    return is_secure() ? cookies[which].secure_name : cookies[which].name;
}

const char *cookie_find(struct MHD_Connection *request, cookie_kind which)
{
    return MHD_lookup_connection_value(request, MHD_COOKIE_KIND, name_of(which));
}

void cookie_set(response outgoing, cookie_kind which, const char *value, int64_t lifetime_s)
{
    AUTO_FREE char *header =
        text_format("%s=%s; Max-Age=%" PRId64 "; Path=/; HttpOnly; SameSite=%s%s", name_of(which),
                    value, lifetime_s, cookies[which].same_site, is_secure() ? "; Secure" : "");
    MHD_add_response_header(outgoing.content, MHD_HTTP_HEADER_SET_COOKIE, header);
}

static digest mark_of(const char *secret)
{
    return digest_hmac(secret, page_prefix, strlen(page_prefix));
}

char *page_key_of(const char *secret)
{
    return text_format("%s%s", page_prefix, mark_of(secret).hex);
}

const char *page_key_resolve(struct MHD_Connection *request, const char *key)
{
    const char *secret =
        text_starts_with(key, page_prefix) ? cookie_find(request, COOKIE_SIGN_IN) : NULL;
    if (!secret)
        return key;
    digest expected = mark_of(secret);
    return digest_matches(&expected, key + strlen(page_prefix)) ? secret : key;
}
