/* A handler for each type of request in docs/protocol.md. Each ends the request, now or later. */
#pragma once
#include "broker/core/request.h"

typedef void request_handler(broker *self, request *asked);

/* submit.c */
request_handler on_submit;
/* run_requests.c */
request_handler on_wait, on_get, on_cancel, on_delete, on_artifact, on_dead_retry, on_redeem;
/* run_lists.c */
request_handler on_runs, on_dead_list, on_cancel_matching;
/* sources.c */
request_handler on_source_remove, on_source_list;
/* connecting.c */
request_handler on_source_add, on_source_set, on_source_refresh;
/* documents.c */
request_handler on_source_show, on_notes_get, on_notes_put, on_report_put, on_report_get,
    on_document;
/* errands.c */
request_handler on_context, on_describe, on_probe;
/* cache.c */
request_handler on_cache_get, on_cache_put;
/* status.c */
request_handler on_status, on_health, on_metrics;
/* budget/keys.c */
request_handler on_whoami, on_key_create, on_key_list, on_key_revoke;
/* budget/tenants.c */
request_handler on_tenant_create, on_tenant_set, on_tenant_list, on_tenant_remove, on_quota_set,
    on_quota_list;
/* budget/quota.c */
request_handler on_usage;
/* budget/permits.c */
request_handler on_permit, on_backoff;
