/* A share in a broker's reply. */
#pragma once
#include <jansson.h>

/* Adds `url`, its address in the web page of the gateway at `base`, which may be "". */
void share_add_link(json_t *share, const char *base);
