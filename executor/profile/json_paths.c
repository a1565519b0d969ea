#include "executor/profile/json_paths.h"
#include "common/json.h"
#include "common/name_words.h"
#include "common/text.h"
#include "proto/secrets.h"
#include <ctype.h>
#include <string.h>

enum {
    PARSED_MAX_BYTES = 4 << 20,
    DEPTH_MAX = 6,
    NODES_MAX = 2000,
    /* An object with more keys than this is a map whose keys are data. */
    KEYS_MAX = 100,
    KEY_MAX_BYTES = 48,
    ITEMS_READ_MAX = 20,
    PATHS_MAX = 60,
    VALUES_COUNTED_MAX = 60,
    VALUES_MAX = 20,
    EXAMPLES_MAX = 3,
    VALUE_MAX_BYTES = 60,
    /* Among more documents than this, a key that one alone has is a stray. */
    FEW_DOCUMENTS = 50,
};

typedef struct node {
    char *key;
    struct node *parent;
    LIST_OF(struct node *) children;
    bool is_map;
    bool is_withheld; /* with all that is under it */
    bool is_password;
    const char *type; /* NULL until a value other than an object or null is met here */
    int64_t documents;
    int64_t last_document;
    json_t *counts; /* by value */
    bool has_more_values;
} node;

struct json_paths {
    LIST_OF(node *) nodes; /* the root first */
    int64_t documents;
    size_t parsed_bytes;
    bool met_secret;
};

static node *add_node(json_paths *self, node *parent, const char *key)
{
    node *added = NEW(node);
    *added = (node){.key = text_copy(key), .parent = parent, .counts = json_object()};
    added->is_withheld = secret_by_name(key, false);
    added->is_password = secret_by_name(key, true);
    *LIST_ADD(&self->nodes) = added;
    if (parent)
        *LIST_ADD(&parent->children) = added;
    return added;
}

json_paths *json_paths_new(void)
{
    json_paths *self = NEW(json_paths);
    add_node(self, NULL, "");
    return self;
}

static bool is_data(const char *key)
{
    bool is_address = *key != '@' && strchr(key, '@');
    return strlen(key) > KEY_MAX_BYTES || isdigit((unsigned char)*key) || is_address ||
           secret_possibly(key);
}

/* NULL for a key that is not followed. */
static node *child_of(json_paths *self, node *parent, const char *key)
{
    for (size_t i = 0; i < parent->children.count; i++)
        if (strcmp(parent->children.items[i]->key, key) == 0)
            return parent->children.items[i];
    parent->is_map |= parent->children.count >= KEYS_MAX;
    if (parent->is_map || self->nodes.count >= NODES_MAX || is_data(key))
        return NULL;
    return add_node(self, parent, key);
}

static void count_value(json_paths *self, node *at, const char *text)
{
    json_t *count = json_object_get(at->counts, text);
    if (count)
        json_integer_set(count, json_integer_value(count) + 1);
    else if (json_object_size(at->counts) >= VALUES_COUNTED_MAX)
        at->has_more_values = true;
    else if (secret_possibly(text))
        self->met_secret = true;
    else if (*text && strlen(text) <= VALUE_MAX_BYTES)
        field_set_integer(at->counts, text, 1);
}

static void note(const json_paths *self, node *at, const char *type)
{
    if (!at->type || text_equal(type, "string"))
        at->type = type;
    at->documents += at->last_document != self->documents;
    at->last_document = self->documents;
}

/* {"name": "DB_PASSWORD", "value": "..."} */
static bool is_secret_setting(const json_t *object)
{
    const json_t *value = field(object, "value") ? field(object, "value") : field(object, "Value");
    for (const char *const *key = PHRASES("name", "key", "Name", "Key"); value && *key; key++)
        if (secret_by_name(field_text_or(object, *key, ""), false))
            return true;
    return false;
}

static void walk(json_paths *self, node *at, json_t *value, int depth)
{
    if (!at || depth > DEPTH_MAX || json_is_null(value))
        return;
    bool is_harmless = json_is_boolean(value) || (json_is_number(value) && !at->is_password);
    if ((at->is_withheld && !is_harmless) || is_secret_setting(value)) {
        self->met_secret = true;
    } else if (json_is_object(value)) {
        const char *key;
        json_t *member;
        json_object_foreach (value, key, member)
            walk(self, child_of(self, at, key), member, depth + 1);
    } else if (json_is_array(value)) {
        for (size_t i = 0; i < json_array_size(value) && i < ITEMS_READ_MAX; i++)
            walk(self, child_of(self, at, "[]"), json_array_get(value, i), depth + 1);
    } else if (json_is_string(value)) {
        note(self, at, "string");
        count_value(self, at, json_string_value(value));
    } else {
        note(self, at, json_is_boolean(value) ? "boolean" : "number");
    }
}

void json_paths_add(json_paths *self, const char *text, size_t size)
{
    if (size > JSON_DOCUMENT_MAX_BYTES || self->parsed_bytes > PARSED_MAX_BYTES)
        return;
    self->parsed_bytes += size;
    json_auto_t *document = json_loadb(text, size, JSON_DECODE_INT_AS_REAL, NULL);
    if (!document)
        return;
    self->documents++;
    walk(self, self->nodes.items[0], document, 0);
}

bool json_paths_met_secret(const json_paths *self)
{
    return self->met_secret;
}

static bool is_shown(const json_paths *self, const node *leaf)
{
    for (const node *above = leaf->parent; above; above = above->parent)
        if (above->is_map)
            return false;
    return leaf->type && (leaf->documents > 1 || self->documents <= FEW_DOCUMENTS);
}

static void add_keys(text_list *keys, const node *at)
{
    if (!at->parent)
        return;
    add_keys(keys, at->parent);
    text_list_add(keys, at->key);
}

/* Empties the node's counts. */
static void take_common_values(text_list *out, node *from)
{
    size_t most = from->has_more_values ? EXAMPLES_MAX : VALUES_MAX;
    while (out->count < most && json_object_size(from->counts) > 0) {
        const char *commonest = NULL;
        const char *text;
        json_t *count;
        json_object_foreach (from->counts, text, count)
            if (!commonest || json_integer_value(count) > field_integer(from->counts, commonest, 0))
                commonest = text;
        text_list_add(out, commonest);
        json_object_del(from->counts, commonest);
    }
}

/* NULL when no path is left to show. */
static node *commonest_left(const json_paths *self)
{
    node *best = NULL;
    for (size_t i = 0; i < self->nodes.count; i++) {
        node *each = self->nodes.items[i];
        if (is_shown(self, each) && (!best || each->documents > best->documents))
            best = each;
    }
    return best;
}

void json_paths_finish(json_paths **handle, catalog_column *column)
{
    json_paths *self = *handle;
    for (node *leaf; column->paths.count < PATHS_MAX && (leaf = commonest_left(self));) {
        catalog_path *path = LIST_ADD(&column->paths);
        add_keys(&path->keys, leaf);
        path->type = text_copy(leaf->type);
        path->percent = (leaf->documents * 100 + self->documents - 1) / self->documents;
        take_common_values(&path->values, leaf);
        leaf->type = NULL;
    }
    for (size_t i = 0; i < self->nodes.count; i++) {
        node *each = self->nodes.items[i];
        json_decref(each->counts);
        free((void *)each->children.items);
        free(each->key);
        free(each);
    }
    free((void *)self->nodes.items);
    free(self);
    *handle = NULL;
}
