#include "broker/runs/reviews.h"
#include "broker/runs/logic/view.h"
#include "broker/runs/state.h"
#include "common/clock.h"
#include "common/text_cut.h"
#include "proto/review.h"

enum {
    REVIEW_ID_SIZE = 12,
    TENANT_REVIEWS_MAX = 1000,
    USER_OPEN_MAX = 50,
    EARLIER_MAX_BYTES = 500
};

/* Stored as TENANT:ID. */
typedef struct {
    char id[REVIEW_ID_SIZE + 1];
    char run[RUN_ID_SIZE + 1];
    char source_id[SOURCE_ID_SIZE + 1];
    char user[NAME_MAX_BYTES + 1]; /* who reported it */
    int64_t created;
    char *db;
    char *comment;
    char *question;    /* NULL for a run of SQL or of a plan */
    text_list earlier; /* the questions that the run followed, oldest first */
    char *sql;         /* NULL when there was none, or too much */
    bool has_python;
    review_correction *correction;
    char corrected_by[NAME_MAX_BYTES + 1];
} review;

static const shape_field review_fields[] = {
    {"id", AS_CHARS(review, id)},
    {"run", AS_CHARS(review, run)},
    {"source_id", AS_CHARS(review, source_id)},
    {"user", AS_CHARS(review, user)},
    {"created_us", AS_INTEGER(review, created)},
    {"db", AS_TEXT(review, db)},
    {"comment", AS_TEXT(review, comment)},
    {"question", AS_TEXT(review, question)},
    {"earlier", AS_TEXTS(review, earlier)},
    {"sql", AS_TEXT(review, sql)},
    {"has_python", AS_FLAG(review, has_python)},
    {"correction", AS_OPTIONAL(review, correction, review_correction_shape)},
    {"corrected_by", AS_CHARS(review, corrected_by)},
};
const shape review_shape = {SHAPE_OF(review, review_fields)};

static short_text review_name(const char *tenant_name, const char *id)
{
    return short_join(tenant_name, ':', id);
}

static record_list reviews_of(const runs *self, const char *tenant_name)
{
    return records_under(self->reviews, review_name(tenant_name, "").text);
}

void reviews_remove_of(runs *self, const source *removed)
{
    AUTO_RECORDS record_list all = reviews_of(self, removed->tenant);
    for (size_t i = 0; i < all.count; i++)
        if (text_equal(((review *)all.items[i])->source_id, removed->id))
            record_remove(all.items[i]);
}

/* A query may name what is hidden from a member, now if not then. */
static json_t *review_view(const review *shown, const identity *who)
{
    static const char *const for_all[] = {"id", "run", "db", "user", "question", "comment", NULL};
    static const char *const for_admins[] = {"earlier",    "sql",          "has_python",
                                             "correction", "corrected_by", NULL};
    json_auto_t *stored = shape_to_json(&review_shape, shown);
    json_t *view = json_object();
    fields_copy(view, stored, for_all);
    field_set_text(view, "state", shown->correction ? "corrected" : "open");
    field_set_text(view, "created_at", clock_format(shown->created).text);
    if (who->admin)
        fields_copy(view, stored, for_admins);
    return view;
}

static void reply_with_review(call *asked, const review *shown)
{
    reply(asked, json_pack("{so}", "review", review_view(shown, &asked->who)));
}

static bool may_see_review(const identity *who, const review *shown)
{
    return who->admin || text_equal(who->user, shown->user);
}

static bool check_room(const runs *self, const identity *who, failure *why)
{
    AUTO_RECORDS record_list all = reviews_of(self, who->tenant);
    size_t own = 0;
    for (size_t i = 0; i < all.count; i++) {
        const review *each = all.items[i];
        own += !each->correction && text_equal(each->user, who->user);
    }
    if (all.count >= TENANT_REVIEWS_MAX)
        return fail(why, KIND_QUOTA_EXCEEDED,
                    "the review list is full at %d; an admin must remove some", TENANT_REVIEWS_MAX);
    return own < USER_OPEN_MAX ||
           fail(why, KIND_QUOTA_EXCEEDED, "%d of your reports already wait for an admin",
                USER_OPEN_MAX);
}

/* The caller frees it. NULL stays NULL. */
static char *beginning_of(const char *text, size_t most)
{
    return text ? text_copy_size(text, text_cut_size(text, most)) : NULL;
}

static void copy_plan(review *made, const json_t *plan)
{
    AUTO_BUFFER buffer queries = {0};
    size_t index;
    json_t *block;
    json_array_foreach (field(plan, "blocks"), index, block) {
        const char *sql = field_text(block, "sql");
        made->has_python |= field(block, "code") != NULL;
        if (!sql)
            continue;
        buffer_append_text(&queries, queries.size > 0 ? "\n\n" : "");
        if (field_text(block, "db"))
            buffer_printf(&queries, "-- %s\n", field_text(block, "db"));
        buffer_append_text(&queries, sql);
    }
    if (queries.size > 0 && queries.size <= REVIEW_SQL_MAX_BYTES)
        made->sql = buffer_take(&queries);
}

static void copy_run(review *made, const runs *self, const run *reported)
{
    SET_CHARS(made->run, reported->id);
    SET_CHARS(made->source_id, reported->source_id);
    made->db = text_copy(reported->request.db);
    made->question = beginning_of(reported->request.question, REVIEW_TEXT_MAX_BYTES);
    size_t index;
    json_t *turn;
    json_array_foreach (reported->history, index, turn)
        if (field_text(turn, "question"))
            *LIST_ADD(&made->earlier) =
                beginning_of(field_text(turn, "question"), EARLIER_MAX_BYTES);
    json_auto_t *view = run_view(reported, &self->on.env->config);
    copy_plan(made, field(view, "plan"));
}

/* A person's second report of a run changes their comment, and adds nothing. */
static void add_review(runs *self, const run *reported, void *context)
{
    call *asked = context;
    short_text subject = short_join(reported->id, '/', asked->who.user);
    short_text id =
        short_format("%.*s", REVIEW_ID_SIZE, digest_of(subject.text, strlen(subject.text)).hex);
    short_text name = review_name(asked->who.tenant, id.text);
    bool is_new = !record_find(self->reviews, name.text);
    failure why;
    if (!text_equal(reported->tenant, asked->who.tenant)) {
        refuse(asked, KIND_INVALID_REQUEST, "the run is of the tenant %s: act in that one",
               reported->tenant);
    } else if (!reported->finished && !run_answer(reported)) {
        refuse(asked, KIND_INVALID_REQUEST, "the run has no answer yet");
    } else if (is_new && !check_room(self, &asked->who, &why)) {
        refuse_with(asked, &why);
    } else {
        review *made = record_change(self->reviews, name.text);
        if (is_new) {
            SET_CHARS(made->id, id.text);
            SET_CHARS(made->user, asked->who.user);
            made->created = self->on.env->now;
            copy_run(made, self, reported);
        }
        free(made->comment);
        made->comment = text_copy(call_text(asked, "comment"));
        reply_with_review(asked, made);
    }
}

void on_review_add(runs *self, call *asked)
{
    const json_t *comment = call_field(asked, "comment");
    if (comment &&
        (!json_is_string(comment) || json_string_length(comment) > REVIEW_TEXT_MAX_BYTES))
        refuse(asked, KIND_INVALID_REQUEST, "\"comment\" must be text of at most %d bytes",
               REVIEW_TEXT_MAX_BYTES);
    else
        run_find_to_read(self, &asked->who, call_text(asked, "run"),
                         receiver_for_call(asked, add_review));
}

static int newest_first(const void *left, const void *right)
{
    const review *one = *(void *const *)left;
    const review *other = *(void *const *)right;
    return (one->created < other->created) - (one->created > other->created);
}

/* A full list is too large for a message's head. */
void on_review_list(runs *self, call *asked)
{
    AUTO_RECORDS record_list all = reviews_of(self, asked->who.tenant);
    if (all.count > 1)
        qsort(all.items, all.count, sizeof *all.items, newest_first);
    json_auto_t *listing = json_pack("{s[]}", "reviews");
    for (size_t i = 0; i < all.count; i++)
        if (may_see_review(&asked->who, all.items[i]))
            json_array_append_new(field(listing, "reviews"),
                                  review_view(all.items[i], &asked->who));
    buffer text = {0};
    json_append(&text, listing);
    AUTO_BYTES bytes *part = bytes_from_buffer(&text);
    message *answer = message_new("reply");
    message_add_part(answer, part);
    reply_with(asked, &answer);
}

/* With none, the call is refused. */
static review *review_requested(const runs *self, call *asked)
{
    const char *id = field_text_or(asked->body->head, "name", "");
    review *found = strlen(id) == REVIEW_ID_SIZE
                        ? record_find(self->reviews, review_name(asked->who.tenant, id).text)
                        : NULL;
    if (found && may_see_review(&asked->who, found))
        return found;
    refuse(asked, KIND_NOT_FOUND, "there is no such review; `askq review list` shows them");
    return NULL;
}

void on_review_get(runs *self, call *asked)
{
    const review *found = review_requested(self, asked);
    if (found)
        reply_with_review(asked, found);
}

static void set_correction(review *changed, const review_correction *given, const identity *who)
{
    record_touch(changed);
    if (changed->correction)
        shape_release(&review_correction_shape, changed->correction);
    else
        changed->correction = NEW(review_correction);
    shape_copy(&review_correction_shape, changed->correction, given);
    SET_CHARS(changed->corrected_by, who->user);
}

/* A question has one example, so an earlier correction of it gives way too. */
void on_review_correct(runs *self, call *asked)
{
    review *found = review_requested(self, asked);
    if (!found)
        return;
    review_correction given;
    failure why;
    if (!shape_decode(&review_correction_shape, asked->body->head, &given, (shape_rules){0},
                      &why)) {
        refuse_with(asked, &why);
        return;
    }
    AUTO_RECORDS record_list all = reviews_of(self, asked->who.tenant);
    for (size_t i = 0; i < all.count; i++) {
        review *each = all.items[i];
        if (each == found || (each->correction && text_equal(each->source_id, found->source_id) &&
                              text_equal(each->correction->question, given.question)))
            set_correction(each, &given, &asked->who);
    }
    shape_release(&review_correction_shape, &given);
    reply_with_review(asked, found);
}

void on_review_remove(runs *self, call *asked)
{
    review *found = review_requested(self, asked);
    if (found && found->correction && !asked->who.admin) {
        refuse(asked, KIND_UNAUTHORIZED, "only an admin may remove a review that was corrected");
    } else if (found) {
        record_remove(found);
        reply(asked, NULL);
    }
}
