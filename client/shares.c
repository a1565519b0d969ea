#include "client/shares.h"
#include "common/json.h"
#include <string.h>

void share_add_link(json_t *share, const char *base)
{
    size_t size = strlen(base);
    while (size > 0 && base[size - 1] == '/')
        size--;
    json_object_set_new(share, "url",
                        json_sprintf("%.*s/#/shared/%s", (int)size, base, field_text(share, "id")));
}
