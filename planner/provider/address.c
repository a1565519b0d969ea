#include "planner/provider/address.h"
#include "common/memory.h"
#include "common/text.h"
#include <assert.h>
#include <string.h>

static const char deployments[] = "/openai/deployments/";
/* The last of Azure's dated versions that is no preview. */
static const char azure_version[] = "api-version=2024-10-21";

typedef struct {
    buffer path;  /* all that comes before the query */
    buffer query; /* without its question mark */
} url_parts;

static void parts_release(url_parts *self)
{
    buffer_release(&self->path);
    buffer_release(&self->query);
}

#define AUTO_PARTS __attribute__((cleanup(parts_release)))

static url_parts split(const char *url)
{
    url_parts parts = {0};
    size_t size = strcspn(url, "?#");
    buffer_append(&parts.path, url, size);
    if (url[size] == '?')
        buffer_append(&parts.query, url + size + 1, strcspn(url + size + 1, "#"));
    return parts;
}

static char *join(const url_parts *parts)
{
    const char *path = buffer_text(&parts->path);
    if (parts->query.size == 0)
        return text_copy(path);
    return text_format("%s%c%s", path, strchr(path, '?') ? '&' : '?', parts->query.data);
}

/* Whether the text had that ending. */
static bool drop_ending(buffer *text, const char *ending)
{
    size_t size = ending ? strlen(ending) : 0;
    if (size == 0 || text->size < size || !text_equal(text->data + text->size - size, ending))
        return false;
    buffer_truncate(text, text->size - size);
    return true;
}

/* A deployment's URL needs a dated version. Any other leads to the v1 API, which takes none. */
static void complete_for_azure(url_parts *parts)
{
    if (strstr(buffer_text(&parts->path), deployments)) {
        if (!strstr(buffer_text(&parts->query), "api-version="))
            buffer_printf(&parts->query, "%s%s", parts->query.size > 0 ? "&" : "", azure_version);
        return;
    }
    drop_ending(&parts->path, "/responses");
    if (drop_ending(&parts->path, "/v1")) {
        buffer_append_text(&parts->path, "/v1");
        return;
    }
    drop_ending(&parts->path, "/openai");
    buffer_append_text(&parts->path, "/openai/v1");
    const char *query = buffer_text(&parts->query);
    if (text_starts_with(query, "api-version=") && !strchr(query, '&'))
        buffer_release(&parts->query);
}

char *address_base(const char *url, const wire_format *format)
{
    AUTO_PARTS url_parts parts = split(url);
    while (drop_ending(&parts.path, "/"))
        continue;
    if (!drop_ending(&parts.path, format->chat_path))
        drop_ending(&parts.path, format->embedding_path);
    if (format == &ollama_format || format == &anthropic_format)
        drop_ending(&parts.path, "/v1");
    if (format == &anthropic_format)
        buffer_append_text(&parts.path, "/v1");
    if (format == &azure_format)
        complete_for_azure(&parts);
    return join(&parts);
}

char *address_of(const char *base, const char *path)
{
    AUTO_PARTS url_parts parts = split(base);
    buffer_append_text(&parts.path, path);
    return join(&parts);
}

char *address_beside(const char *base, const char *path)
{
    AUTO_PARTS url_parts parts = split(base);
    if (!drop_ending(&parts.path, "/v1"))
        return NULL;
    buffer_append_text(&parts.path, path);
    return join(&parts);
}

static const char *find_deployment(const char *url, size_t *size)
{
    const char *found = strstr(url, deployments);
    if (!found)
        return NULL;
    found += strlen(deployments);
    *size = strcspn(found, "/?#");
    return *size > 0 ? found : NULL;
}

char *address_deployment(const char *url)
{
    size_t size = 0;
    const char *name = find_deployment(url, &size);
    return name ? text_copy_size(name, size) : NULL;
}

char *address_with_deployment(const char *url, const char *deployment)
{
    size_t size = 0;
    const char *name = find_deployment(url, &size);
    assert(name);
    return text_format("%.*s%s%s", (int)(name - url), url, deployment, name + size);
}
