#include "client/audit_pages.h"
#include "common/json.h"

const char *const audit_filter_names[] = {"user",    "db",    "table", "event",
                                          "outcome", "since", "until", NULL};

json_t *audit_page_take(const message *reply, json_t *entries)
{
    const bytes *text = message_part(reply, 0);
    json_auto_t *page = json_loadb(bytes_data(text), bytes_size(text), JSON_ALLOW_NUL, NULL);
    json_array_extend(entries, page);
    return field(reply->head, "next");
}
