#include "executor/profile/joins.h"
#include "common/json.h"
#include "common/text.h"
#include "executor/profile/join_names.h"
#include <string.h>
#include <strings.h>

enum {
    KEY_MAX_BYTES = 64,
    CHILD_HASHES_MAX = 256,
    HASHES_MAX = 8 << 20,
    CANDIDATES_MAX = 64,
    CHECKS_PER_COLUMN_MAX = 3,
    /* With no help from names, fewer values than these could agree by chance. */
    UNNAMED_VALUES_MIN = 4,
    UNDECLARED_PARENT_VALUES_MIN = 20,
};

/* Real data has orphans, and stand-ins such as -1. */
static const double AGREEMENT_MIN = 0.9;

typedef struct {
    const char *table_name;
    catalog_table *entry; /* set when inference begins */
    const catalog_column *column;
    bool is_number; /* whole numbers, also as text: so many columns share them that names must help
                     */
    cell_kind kind;
    bool is_whole;
    bool has_repeats;
    size_t distinct;
    uint32_t *hashes; /* sorted: of every sampled value, or with repeats the lowest few */
    size_t hash_count;
} sketch;

typedef struct {
    uint32_t hash;
    uint32_t sketch;
} posting;

struct join_finder {
    LIST_OF(sketch) sketches;
    size_t hash_count;
    json_t *by_handle; /* arrays of [a parent's place, its weight] */
    buffer by_value;   /* the postings of parents that hold text, sorted */
};

join_finder *join_finder_new(void)
{
    join_finder *self = NEW(join_finder);
    self->by_handle = json_object();
    return self;
}

void join_finder_destroy(join_finder **self)
{
    for (size_t i = 0; i < (*self)->sketches.count; i++)
        free((*self)->sketches.items[i].hashes);
    free((*self)->sketches.items);
    json_decref((*self)->by_handle);
    buffer_release(&(*self)->by_value);
    free(*self);
    *self = NULL;
}

static int by_hash(const void *left, const void *right)
{
    uint32_t a = *(const uint32_t *)left;
    uint32_t b = *(const uint32_t *)right;
    return (a > b) - (a < b);
}

void join_finder_add(join_finder *self, const catalog_table *entry, const catalog_column *column,
                     sample_values values, bool is_whole)
{
    if (values.count == 0 || self->hash_count > HASHES_MAX)
        return;
    sketch made = {.table_name = entry->name,
                   .column = column,
                   .is_number = true,
                   .kind = values.items[0].kind,
                   .is_whole = is_whole};
    if (made.kind != CELL_INTEGER && made.kind != CELL_TEXT)
        return;
    AUTO_FREE uint32_t *hashes = memory_new(values.count, sizeof *hashes);
    for (const sample_value *at = values.items; at < values.items + values.count; at++) {
        if (at->size > KEY_MAX_BYTES)
            return;
        if (at->size == 0)
            continue;
        made.has_repeats |= at->count > 1;
        made.is_number &= strspn(at->text, "0123456789-.") == at->size;
        hashes[made.distinct++] = text_hash(at->text, at->size);
    }
    if (made.distinct == 0)
        return;
    qsort(hashes, made.distinct, sizeof *hashes, by_hash);
    bool is_cut = made.has_repeats && made.distinct > CHILD_HASHES_MAX;
    made.hash_count = is_cut ? CHILD_HASHES_MAX : made.distinct;
    made.hashes = memory_new(made.hash_count, sizeof *hashes);
    memcpy(made.hashes, hashes, made.hash_count * sizeof *hashes);
    self->hash_count += made.hash_count;
    *LIST_ADD(&self->sketches) = made;
}

void join_finder_forget(join_finder *self, const catalog_table *entry)
{
    while (self->sketches.count > 0 &&
           self->sketches.items[self->sketches.count - 1].table_name == entry->name)
        free(self->sketches.items[--self->sketches.count].hashes);
}

static bool is_primary(const sketch *self)
{
    const text_list *key = &self->entry->primary_key;
    return key->count == 1 && text_equal(key->items[0], self->column->name);
}

static bool is_declared_unique(const sketch *self)
{
    return self->column->is_unique || is_primary(self);
}

/* Where no key is declared, the first column usually is one. */
static bool identifies_rows(const sketch *self)
{
    bool leads = self->entry->primary_key.count == 0 && self->column == self->entry->columns.items;
    return !self->has_repeats && (is_primary(self) || leads);
}

static bool may_be_parent(const sketch *self)
{
    return !self->has_repeats &&
           (!self->is_number || is_declared_unique(self) || identifies_rows(self) ||
            strcasecmp(self->column->name, "id") == 0);
}

static bool is_view(const sketch *self)
{
    return text_equal(self->entry->kind, "view");
}

static void index_parent(join_finder *self, size_t place)
{
    const sketch *parent = &self->sketches.items[place];
    AUTO_HANDLES join_handles handles = join_handles_of_parent(parent->entry, parent->column);
    for (size_t i = 0; i < handles.count; i++) {
        const join_handle *handle = &handles.items[i];
        if (!field(self->by_handle, handle->text))
            json_object_set_new(self->by_handle, handle->text, json_array());
        json_array_append_new(field(self->by_handle, handle->text),
                              json_pack("[Ii]", (json_int_t)place, handle->weight));
    }
    if (parent->is_number || is_view(parent) ||
        (!is_declared_unique(parent) && parent->distinct < UNDECLARED_PARENT_VALUES_MIN))
        return;
    for (size_t i = 0; i < parent->hash_count; i++)
        buffer_append(&self->by_value, &(posting){parent->hashes[i], (uint32_t)place},
                      sizeof(posting));
}

typedef struct {
    const sketch *parent;
    int rank;
} candidate;

typedef struct {
    candidate items[CANDIDATES_MAX];
    size_t count;
} candidates;

static bool share_schema(const char *left, const char *right)
{
    size_t size = strchr(left, '.') ? strcspn(left, ".") + 1 : 0;
    return size > 0 ? strncmp(left, right, size) == 0 : !strchr(right, '.');
}

/* `weight` is that of the names, or 0 when only the values speak for the join. */
static void propose(candidates *found, const sketch *child, const sketch *parent, int weight)
{
    if (parent == child || parent->kind != child->kind || parent->is_number != child->is_number)
        return;
    /* A view's rows come from tables, so no table refers to them. */
    if (is_view(parent) && !is_view(child))
        return;
    /* Of two unique columns, one may be a mere copy of the other. */
    bool repeats = child->has_repeats ||
                   (!child->is_whole && child->entry->row_count > parent->entry->row_count);
    if (!repeats && weight == 0 && (!is_declared_unique(parent) || is_declared_unique(child)))
        return;
    int rank = weight * 16 + !is_view(parent) * 32 + is_declared_unique(parent) * 4 +
               share_schema(child->table_name, parent->table_name) * 8 + identifies_rows(parent);
    for (size_t i = 0; i < found->count; i++) {
        if (found->items[i].parent != parent)
            continue;
        found->items[i].rank = rank > found->items[i].rank ? rank : found->items[i].rank;
        return;
    }
    if (found->count < CANDIDATES_MAX)
        found->items[found->count++] = (candidate){parent, rank};
}

/* Whether a column is named for its own table, as customers.customer_id is. */
static bool names_own_table(const join_handles *refers, const sketch *child)
{
    AUTO_HANDLES join_handles own = join_handles_of_parent(child->entry, child->column);
    for (size_t i = 0; i < own.count; i++)
        for (size_t n = 0; n < refers->count; n++)
            if (!strchr("=^", own.items[i].text[0]) &&
                text_equal(own.items[i].text, refers->items[n].text))
                return true;
    return false;
}

static void propose_by_name(const join_finder *self, const sketch *child, candidates *found)
{
    AUTO_HANDLES join_handles handles = join_handles_of_child(child->entry, child->column);
    bool is_own_key = identifies_rows(child);
    if (is_own_key && names_own_table(&handles, child))
        return;
    for (size_t i = 0; i < handles.count; i++) {
        const join_handle *handle = &handles.items[i];
        if (is_own_key && handle->text[0] == '=')
            continue;
        size_t index;
        json_t *pair;
        json_array_foreach (field(self->by_handle, handle->text), index, pair)
            propose(found, child,
                    &self->sketches.items[json_integer_value(json_array_get(pair, 0))],
                    handle->weight + (int)json_integer_value(json_array_get(pair, 1)));
    }
}

static size_t probe_count(const sketch *child)
{
    return child->hash_count < CHILD_HASHES_MAX ? child->hash_count : CHILD_HASHES_MAX;
}

static void propose_by_value(const join_finder *self, const sketch *child, candidates *found)
{
    const posting *all = (const posting *)self->by_value.data;
    size_t count = self->by_value.size / sizeof *all;
    if (count == 0 || child->is_number || child->distinct < UNNAMED_VALUES_MIN)
        return;
    for (size_t i = 0; i < probe_count(child); i++) {
        const posting *at = bsearch(&child->hashes[i], all, count, sizeof *all, by_hash);
        for (size_t back = 0; at && at > all && at[-1].hash == at->hash && back < CANDIDATES_MAX;
             back++)
            at--;
        for (size_t n = 0; at && n < CANDIDATES_MAX && at + n < all + count; n++) {
            const sketch *parent = &self->sketches.items[at[n].sketch];
            if (at[n].hash != child->hashes[i])
                break;
            if (parent->entry != child->entry || is_declared_unique(parent))
                propose(found, child, parent, 0);
        }
    }
}

static int by_rank(const void *left_pointer, const void *right_pointer)
{
    const candidate *left = left_pointer;
    const candidate *right = right_pointer;
    if (left->rank != right->rank)
        return right->rank - left->rank;
    /* The larger of two tables is the likelier original. */
    int64_t left_rows = left->parent->entry->row_count;
    int64_t right_rows = right->parent->entry->row_count;
    if (left_rows != right_rows)
        return left_rows > right_rows ? -1 : 1;
    return left->parent < right->parent ? -1 : 1;
}

static double sampled_agreement(const sketch *child, const sketch *parent)
{
    size_t found = 0;
    for (size_t i = 0; i < probe_count(child); i++)
        found += bsearch(&child->hashes[i], parent->hashes, parent->hash_count, sizeof(uint32_t),
                         by_hash) != NULL;
    return (double)found / (double)probe_count(child);
}

static bool has_key(const catalog_table *entry, const char *column)
{
    for (size_t i = 0; i < entry->foreign_keys.count; i++)
        if (text_list_has(&entry->foreign_keys.items[i].columns, column))
            return true;
    return false;
}

/* NULL when the rows bear out no candidate. */
static const sketch *find_parent(const join_finder *self, const sketch *child, join_check *check,
                                 void *context)
{
    candidates found = {0};
    propose_by_name(self, child, &found);
    propose_by_value(self, child, &found);
    qsort(found.items, found.count, sizeof *found.items, by_rank);
    for (size_t i = 0, checks = 0; i < found.count; i++) {
        const sketch *parent = found.items[i].parent;
        if (sampled_agreement(child, parent) >= AGREEMENT_MIN)
            return parent;
        if (!parent->is_whole && checks++ < CHECKS_PER_COLUMN_MAX &&
            check(context, (join_end){child->entry, child->column},
                  (join_end){parent->entry, parent->column}) >= AGREEMENT_MIN)
            return parent;
    }
    return NULL;
}

/* Sketches are in the order of the catalog's tables. */
static void find_tables(join_finder *self, const source_catalog *catalog)
{
    catalog_table *entry = catalog->tables.items;
    for (size_t i = 0; i < self->sketches.count; i++) {
        while (entry->name != self->sketches.items[i].table_name)
            entry++;
        self->sketches.items[i].entry = entry;
    }
}

void join_finder_infer(join_finder *self, source_catalog *catalog, join_check *check, void *context)
{
    find_tables(self, catalog);
    for (size_t i = 0; i < self->sketches.count; i++)
        if (may_be_parent(&self->sketches.items[i]))
            index_parent(self, i);
    if (self->by_value.size > 0)
        qsort(self->by_value.data, self->by_value.size / sizeof(posting), sizeof(posting), by_hash);
    for (size_t i = 0; i < self->sketches.count; i++) {
        const sketch *child = &self->sketches.items[i];
        const sketch *parent = has_key(child->entry, child->column->name)
                                   ? NULL
                                   : find_parent(self, child, check, context);
        if (!parent)
            continue;
        catalog_key *key = LIST_ADD(&child->entry->foreign_keys);
        text_list_add(&key->columns, child->column->name);
        key->table = text_copy(parent->table_name);
        text_list_add(&key->references, parent->column->name);
        key->is_inferred = true;
    }
}
