#include "eval/configurations.h"
#include "client/console/flag.h"
#include "client/console/usage.h"
#include "common/json.h"
#include "common/memory.h"
#include "common/text.h"
#include "proto/request.h"

static const configuration configurations[] = {
    {"defaults", NULL, "{}", "what `askq ask` does on this system"},
    {"bare", NULL,
     "{\"options\": {\"style\": \"bare\", \"retrieval\": \"never\", \"examples\": 0,"
     " \"python\": false, \"structured\": false, \"skeleton\": false, \"repairs\": 0,"
     " \"repair_empty\": false, \"critique\": false, \"mend\": false, \"doubts\": false,"
     " \"probes\": 0}}",
     "the whole schema as CREATE TABLE, the question, and nothing else"},
    {"cards", NULL,
     "{\"options\": {\"style\": \"cards\", \"retrieval\": \"never\", \"examples\": 0,"
     " \"repairs\": 0, \"repair_empty\": false, \"critique\": false}}",
     "askq's prompt, with a card for every table"},
    {"bm25", "cards",
     "{\"options\": {\"retrieval\": \"always\", \"bm25\": true, \"embeddings\": false,"
     " \"key_hop\": false}}",
     "cards, for only the tables that BM25 finds"},
    {"embeddings", "bm25", "{\"options\": {\"embeddings\": true, \"key_hop\": true}}",
     "bm25, with embeddings if a model is set, and one foreign-key hop"},
    {"examples", "embeddings", "{\"options\": {\"examples\": 3}}",
     "embeddings, with the 3 nearest examples"},
    {"repair", "examples", "{\"options\": {\"repairs\": 1}}", "examples, with one repair"},
    {"retry-empty", "repair", "{\"options\": {\"repair_empty\": true}}",
     "repair, also of an answer with no rows"},
    {"voting", "retry-empty",
     "{\"mode\": \"accurate\", \"candidates\": 5, \"options\": {\"vary\": \"temperature\"}}",
     "retry-empty, with a vote among 5 temperatures"},
    {0},
};

const configuration *configurations_table(void)
{
    return configurations;
}

static bool apply_named(json_t *request, const char *name)
{
    for (const configuration *row = configurations; row->name; row++) {
        if (text_equal(row->name, name)) {
            apply_named(request, row->base);
            json_auto_t *changes = json_loads(row->changes, 0, NULL);
            json_object_update_recursive(request, changes);
            return true;
        }
    }
    return false;
}

static bool apply_override(json_t *request, const char *assignment, failure *why)
{
    json_auto_t *change = json_object();
    if (!flag_store_option(assignment, change, why))
        return false;
    const char *name = json_object_iter_key(json_object_iter(change));
    bool is_of_request = text_in(name, NAMES("mode", "candidates"));
    /* A run only warns of a misspelt name, and would measure the wrong thing. */
    if (!is_of_request && !request_knows_option(name))
        return fail(why, KIND_USAGE, "there is no option \"%s\"; docs/planner.md lists them", name);
    json_object_update(is_of_request ? request : field(request, "options"), change);
    return true;
}

json_t *configuration_request(const char *name, const text_list *overrides, failure *why)
{
    json_auto_t *request =
        json_pack("{s:s, s:b, s:{}}", "mode", "fast", "caption", false, "options");
    if (!apply_named(request, name)) {
        fail(why, KIND_USAGE, "there is no configuration \"%s\"", name);
        return NULL;
    }
    for (size_t index = 0; index < overrides->count; index++)
        if (!apply_override(request, overrides->items[index], why))
            return NULL;
    return json_incref(request);
}
