#include "planner/context/index_cache.h"
#include "common/memory.h"
#include "common/text.h"
#include <sys/queue.h>

enum { IDLE_INDEXES_MAX = 64 };

typedef struct entry {
    const index_kind *kind;
    char *source;
    char *version;
    void *index; /* NULL until it is built */
    fiber_lock building;
    size_t borrowers;
    bool is_superseded;
    TAILQ_ENTRY(entry) by_use;
} entry;

/* The most recently used is first. */
static TAILQ_HEAD(, entry) entries = TAILQ_HEAD_INITIALIZER(entries);

static void drop_idle_beyond(size_t kept_max)
{
    size_t kept = 0;
    entry *next = NULL;
    for (entry *each = TAILQ_FIRST(&entries); each; each = next) {
        next = TAILQ_NEXT(each, by_use);
        if (each->borrowers > 0 || (each->index && !each->is_superseded && ++kept <= kept_max))
            continue;
        TAILQ_REMOVE(&entries, each, by_use);
        if (each->index)
            each->kind->destroy(each->index);
        free(each->source);
        free(each->version);
        free(each);
    }
}

static entry *find_or_add(const source_info *source, const index_kind *kind)
{
    /* Where anything is hidden, the catalog decides which notes are seen. */
    bool follows_catalog = kind->reads_catalog || source_options_hide(&source->options);
    char *version = text_format("%d %s %s %s", source->options.privacy, source->notes,
                                follows_catalog ? source->catalog : "",
                                kind->reads_catalog && source->names ? source->names : "");
    entry *found = NULL;
    for (entry *each = TAILQ_FIRST(&entries); each; each = TAILQ_NEXT(each, by_use)) {
        if (each->kind != kind || !text_equal(each->source, source->id))
            continue;
        each->is_superseded = !text_equal(each->version, version);
        if (!each->is_superseded)
            found = each;
    }
    if (found) {
        TAILQ_REMOVE(&entries, found, by_use);
        free(version);
    } else {
        found = NEW(entry);
        *found = (entry){.kind = kind, .source = text_copy(source->id), .version = version};
    }
    TAILQ_INSERT_HEAD(&entries, found, by_use);
    return found;
}

static void build_once(job *asker, const source_info *source, entry *wanted)
{
    if (!fiber_lock_take(&wanted->building)) {
        job_fail_cancelled(asker);
        return;
    }
    if (!wanted->index)
        wanted->index = wanted->kind->build(asker, source);
    fiber_lock_release(&wanted->building);
}

void *index_cache_borrow(job *asker, const source_info *source, const index_kind *kind)
{
    entry *wanted = find_or_add(source, kind);
    wanted->borrowers++;
    if (!wanted->index)
        build_once(asker, source, wanted);
    if (!wanted->index)
        wanted->borrowers--;
    return wanted->index;
}

void index_cache_give_back(const void *index)
{
    for (entry *each = TAILQ_FIRST(&entries); index && each; each = TAILQ_NEXT(each, by_use))
        if (each->index == index)
            each->borrowers--;
    drop_idle_beyond(IDLE_INDEXES_MAX);
}

void index_cache_clear(void)
{
    drop_idle_beyond(0);
}
