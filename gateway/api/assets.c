#include "gateway/api/assets.h"
#include "common/digest.h"
#include "common/file.h"
#include "common/log.h"
#include "common/memory.h"
#include "common/settings.h"
#include "common/text.h"
#include <czmq.h>
#include <fts.h>

enum { ASSET_MAX_BYTES = 8 << 20 };

static const char page_policy[] =
    "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; "
    "base-uri 'none'; form-action 'none'; frame-ancestors 'none'; "
    "require-trusted-types-for 'script'";

static const struct {
    const char *extension;
    const char *media_type;
} media_types[] = {
    {".html", "text/html; charset=utf-8"},
    {".js", "text/javascript; charset=utf-8"},
    {".css", "text/css; charset=utf-8"},
    {".svg", "image/svg+xml"},
    {".json", MEDIA_JSON},
};

typedef struct {
    const char *media_type;
    bytes *content;
    char *tag;
} asset;

static zhashx_t *by_path;

static void asset_destroy(void **item)
{
    asset *self = *item;
    bytes_release(&self->content);
    free(self->tag);
    free(self);
    *item = NULL;
}

static const char *media_type_of(const char *file)
{
    for (size_t i = 0; i < COUNT_OF(media_types); i++)
        if (text_equal(strrchr(file, '.'), media_types[i].extension))
            return media_types[i].media_type;
    return "application/octet-stream";
}

static bool add_file(const char *path, const char *file, failure *why)
{
    AUTO_BUFFER buffer content = {0};
    if (!file_read(file, ASSET_MAX_BYTES, &content, why))
        return false;
    asset *added = NEW(asset);
    added->media_type = media_type_of(file);
    added->tag = text_format("\"%.32s\"", digest_of(buffer_text(&content), content.size).hex);
    added->content = bytes_from_buffer(&content);
    zhashx_update(by_path, path, added);
    return true;
}

static bool add_folder(const char *prefix, char *folder, failure *why)
{
    FTS *walk = fts_open((char *[]){folder, NULL}, FTS_LOGICAL, NULL);
    if (!walk)
        return fail(why, KIND_INVALID_REQUEST, "cannot read %s: %s", folder, strerror(errno));
    bool ok = true;
    for (const FTSENT *entry = fts_read(walk); ok && entry; entry = fts_read(walk)) {
        AUTO_FREE char *path = text_format("%s%s", prefix, entry->fts_path + strlen(folder));
        ok = entry->fts_info != FTS_F || add_file(path, entry->fts_path, why);
    }
    fts_close(walk);
    return ok;
}

bool assets_load(failure *why)
{
    by_path = zhashx_new();
    zhashx_set_destructor(by_path, asset_destroy);
    const char *charts = setting_text("chart_js");
    if (charts && !add_file("/web/chart.js", charts, why))
        log_write(LEVEL_WARNING, NULL,
                  "the web interface has no charts (install libjs-chart.js): %s", why->message);
    AUTO_FREE char *web = path_beside_program("../share/askq/web");
    AUTO_FREE char *page = path_beside_program("../share/askq/web/index.html");
    AUTO_FREE char *openapi = path_beside_program("../share/askq/gateway/openapi.json");
    return add_file("/", page, why) && add_file("/openapi.json", openapi, why) &&
           add_folder("/web", web, why);
}

void assets_unload(void)
{
    zhashx_destroy(&by_path);
}

void assets_serve(exchange *http)
{
    const asset *found = zhashx_lookup(by_path, exchange_path(http));
    if (!found) {
        exchange_respond(http, response_error(MHD_HTTP_NOT_FOUND, KIND_NOT_FOUND, "no such file"));
        return;
    }
    bool unchanged = text_equal(exchange_header(http, "If-None-Match"), found->tag);
    response outgoing = response_bytes(unchanged ? MHD_HTTP_NOT_MODIFIED : MHD_HTTP_OK,
                                       found->media_type, found->content);
    response_set_header(outgoing, "Content-Security-Policy", page_policy);
    response_set_header(outgoing, "Cache-Control", "no-cache");
    response_set_header(outgoing, "ETag", found->tag);
    exchange_respond(http, outgoing);
}
