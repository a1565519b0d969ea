/* On whose behalf something is done. */
#pragma once
#include "broker/base/names.h"
#include "common/digest.h"

typedef struct {
    char tenant[NAME_MAX_BYTES + 1];
    char user[NAME_MAX_BYTES + 1];
    bool admin;
    bool owner;
    bool spans_tenants; /* the owner, naming no tenant */
    digest key_hash;
} identity;
