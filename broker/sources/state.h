/* Shared by the files behind sources.h. */
#pragma once
#include "broker/sources/grants.h"
#include "common/text.h"
#include <czmq.h>

struct sources {
    broker_env *env;
    storage *store;
    accounts *owners;
    dispatcher *workers;
    errands *runner;
    record_set *by_name; /* TENANT:NAME */
    zhashx_t *by_id;
    bool any_outdated;

    record_set *books;    /* of grants, by their sources' ids */
    record_set *narrowed; /* SOURCE:GRANTS */
    zhashx_t *narrowed_by_id;
    bool any_troubled;
    int64_t next_retry;
    source_watcher *watcher;
    void *watcher_context;
};

extern const shape source_shape;

short_text source_record_name(const char *tenant_name, const char *name);
short_text documents_key(const char *source_id);
/* Those of the tenant of which any part is open to `who`. */
record_list sources_open_to(const sources *self, const identity *who);
/* New. */
json_t *source_view(const sources *self, const source *shown, const identity *who);

/* relays.c: lets a planner get ready for the first question about a new source. */
void source_warm(sources *self, const source *added);

/* connecting.c: reads the schema in the background. With `is_try`, it reports to outage_tried. */
void source_read_again(sources *self, const source *subject, bool is_try);
