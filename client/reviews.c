#include "client/reviews.h"
#include "common/json.h"
#include "common/text.h"

json_t *reviews_read(connection *broker, const char *db, const char *state, failure *why)
{
    message *request = message_new("review.list");
    AUTO_MESSAGE message *reply = connection_call(broker, &request, why);
    if (!reply)
        return NULL;
    const bytes *text = message_part(reply, 0);
    json_auto_t *listing = json_loadb(bytes_data(text), bytes_size(text), 0, NULL);
    if (!listing) {
        fail(why, KIND_INVALID_REQUEST, "the broker sent a review list that cannot be read");
        return NULL;
    }
    json_t *chosen = json_array();
    size_t index;
    json_t *review;
    json_array_foreach (field(listing, "reviews"), index, review)
        if ((!db || text_equal(db, field_text(review, "db"))) &&
            (!state || text_equal(state, field_text(review, "state"))))
            json_array_append(chosen, review);
    return chosen;
}
