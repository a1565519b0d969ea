/* Posts a run as JSON, signed by the rules of Standard Webhooks. */
#include "common/clock.h"
#include "common/json.h"
#include "common/text.h"
#include "courier/parcel.h"
#include <openssl/evp.h>
#include <openssl/hmac.h>

#define SECRET_PREFIX "whsec_"

enum { SECRET_MAX_BYTES = 128, HTTP_GONE = 410 };

static void write_without_rows(parcel *sent)
{
    if (field(sent->run, "answer"))
        field_set(field(sent->run, "answer"), "rows", NULL);
    for (size_t i = 0; i < sent->omissions.count; i++)
        json_array_append_new(
            field(sent->run, "warnings"),
            notice_new("rows_omitted", "%s Get the run by its id.", sent->omissions.items[i]));
    json_append(&sent->rows, sent->run);
}

static bool sign(transfer *post, const parcel *sent, failure *why)
{
    unsigned char key[SECRET_MAX_BYTES];
    size_t size = strlen(sent->secret);
    int key_size =
        text_starts_with(sent->secret, SECRET_PREFIX) && size <= SECRET_MAX_BYTES
            ? EVP_DecodeBlock(key, (const unsigned char *)sent->secret + strlen(SECRET_PREFIX),
                              (int)(size - strlen(SECRET_PREFIX)))
            : -1;
    int64_t now_s = clock_wall_us() / 1000000;
    AUTO_BUFFER buffer claim = {0};
    buffer_printf(&claim, "%s.%" PRId64 ".", sent->id, now_s);
    buffer_append(&claim, sent->rows.data, sent->rows.size);
    unsigned char hash[EVP_MAX_MD_SIZE];
    unsigned hash_size = 0;
    if (key_size <= 0 || !HMAC(EVP_sha256(), key, key_size, (const unsigned char *)claim.data,
                               claim.size, hash, &hash_size))
        return fail(why, KIND_DELIVERY_FAILED, "the webhook's secret cannot sign");
    unsigned char signature[2 * EVP_MAX_MD_SIZE];
    EVP_EncodeBlock(signature, hash, (int)hash_size);
    transfer_add_header(post, "Webhook-Id: %s", sent->id);
    transfer_add_header(post, "Webhook-Timestamp: %" PRId64, now_s);
    transfer_add_header(post, "Webhook-Signature: v1,%s", signature);
    return true;
}

static transfer *prepare(parcel *sent, failure *why)
{
    if (sent->rows.size == 0)
        write_without_rows(sent);
    transfer *post = transfer_new(sent->to, "http,https");
    curl_easy_setopt(post->curl, CURLOPT_USERAGENT, "askq/" ASKQ_VERSION);
    curl_easy_setopt(post->curl, CURLOPT_POSTFIELDSIZE_LARGE, (curl_off_t)sent->rows.size);
    curl_easy_setopt(post->curl, CURLOPT_POSTFIELDS, sent->rows.data);
    transfer_add_header(post, "Content-Type: application/json");
    transfer_add_header(post, "Expect:");
    if (!sign(post, sent, why))
        transfer_destroy(&post);
    return post;
}

static bool judge(const transfer *ended, bool *is_final, failure *why)
{
    long status = transfer_status(ended);
    if (status / 100 == 2)
        return true;
    if (ended->result != CURLE_OK)
        return fail(why, KIND_DELIVERY_FAILED, "the webhook was not reached: %s",
                    transfer_error(ended));
    fail(why, KIND_DELIVERY_FAILED, "the webhook answered %ld%s", status,
         status / 100 == 3 ? ", and askq follows no redirect" : "");
    curl_off_t wait_s = 0;
    curl_easy_getinfo(ended->curl, CURLINFO_RETRY_AFTER, &wait_s);
    why->retry_after_s = wait_s > 0 ? (double)wait_s : 0;
    *is_final = status == HTTP_GONE;
    return false;
}

const way by_webhook = {.prepare = prepare, .judge = judge};
