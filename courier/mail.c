/* Sends a letter and its attachments over SMTP. */
#include "common/json.h"
#include "common/settings.h"
#include "common/text.h"
#include "common/text_cut.h"
#include "courier/letter.h"
#include <openssl/evp.h>

/* An encoded word has at most 75 characters, and these bytes take 56 of them. */
enum { WORD_MAX_BYTES = 42, SUBJECT_MAX_BYTES = 200, PLAIN_SUBJECT_MAX_BYTES = 68 };

/* Encoded unless it is plain, so that no text of a user's can end the header or begin another. */
static void add_subject(transfer *mail, const char *subject)
{
    AUTO_FREE char *line = text_copy_size(subject, text_cut_size(subject, SUBJECT_MAX_BYTES));
    bool is_plain = strlen(line) <= PLAIN_SUBJECT_MAX_BYTES && !strstr(line, "=?");
    for (char *at = line; *at; at++) {
        if ((unsigned char)*at < ' ' || *at == '\x7F')
            *at = ' ';
        is_plain &= (*at & 0x80) == 0;
    }
    AUTO_BUFFER buffer words = {0};
    for (const char *at = line; !is_plain && *at;) {
        size_t size = text_cut_size(at, WORD_MAX_BYTES);
        unsigned char encoded[2 * WORD_MAX_BYTES];
        EVP_EncodeBlock(encoded, (const unsigned char *)at, (int)size);
        buffer_printf(&words, "%s=?UTF-8?B?%s?=", words.size ? "\r\n " : "", encoded);
        at += size;
    }
    transfer_add_header(mail, "Subject: %s", is_plain ? line : words.data);
}

static void add_headers(transfer *mail, const parcel *sent, const char *from, const char *subject)
{
    struct tm now;
    char date[64];
    gmtime_r(&(time_t){time(NULL)}, &now);
    (void)strftime(date, sizeof date, "%a, %d %b %Y %H:%M:%S +0000", &now);
    transfer_add_header(mail, "Date: %s", date);
    transfer_add_header(mail, "From: askq <%s>", from);
    transfer_add_header(mail, "To: <%s>", sent->to);
    /* The same in every attempt, so that a mailbox can drop a repeat. */
    transfer_add_header(mail, "Message-ID: <%s%s>", sent->id, strchr(from, '@'));
    transfer_add_header(mail, "Auto-Submitted: auto-generated");
    add_subject(mail, subject);
}

/* The caller frees it. */
static char *header_token(const char *text, const char *punctuation)
{
    char *token = text_copy(text);
    for (char *at = token; *at; at++)
        if (!isalnum((unsigned char)*at) && !strchr(punctuation, *at))
            *at = '_';
    return token;
}

static curl_mimepart *add_part(curl_mime *to, const char *media_type, const char *data, size_t size)
{
    curl_mimepart *part = memory_require(curl_mime_addpart(to));
    curl_mime_data(part, size ? data : "", size);
    curl_mime_type(part, media_type);
    curl_mime_encoder(part, "base64");
    return part;
}

static curl_mimepart *add_file(curl_mime *to, const parcel_file *file)
{
    AUTO_FREE char *media_type = header_token(file->media_type, "/.+-");
    AUTO_FREE char *name = header_token(file->name, ".+-");
    curl_mimepart *part =
        add_part(to, media_type, bytes_data(file->content), bytes_size(file->content));
    curl_mime_filename(part, name);
    return part;
}

static void add_group(curl_mime *to, curl_mime *members, const char *media_type)
{
    curl_mimepart *part = memory_require(curl_mime_addpart(to));
    curl_mime_subparts(part, members);
    curl_mime_type(part, media_type);
}

static void add_html(CURL *curl, curl_mime *to, const parcel *sent, const buffer *html)
{
    curl_mime *related = memory_require(curl_mime_init(curl));
    add_part(related, "text/html; charset=utf-8", html->data, html->size);
    for (size_t i = 0; i < sent->files.count; i++) {
        if (!letter_shows(&sent->files.items[i]))
            continue;
        AUTO_FREE char *id = text_format("Content-ID: <file%zu>", i);
        struct curl_slist *headers = curl_slist_append(NULL, id);
        headers = curl_slist_append(headers, "Content-Disposition: inline");
        curl_mime_headers(add_file(related, &sent->files.items[i]), headers, true);
    }
    add_group(to, related, "multipart/related");
}

static void attach_rows(curl_mime *to, const parcel *sent)
{
    AUTO_FREE char *stem = header_token(field_text_or(sent->run, "saved", "answer"), ".+-");
    AUTO_FREE char *name = text_format("%s.csv", stem);
    curl_mime_filename(add_part(to, "text/csv; charset=utf-8", sent->rows.data, sent->rows.size),
                       name);
}

static void add_body(transfer *mail, const parcel *sent, const letter *written)
{
    mail->mime = memory_require(curl_mime_init(mail->curl));
    curl_mime *forms = memory_require(curl_mime_init(mail->curl));
    add_part(forms, "text/plain; charset=utf-8", written->text.data, written->text.size);
    add_html(mail->curl, forms, sent, &written->html);
    add_group(mail->mime, forms, "multipart/alternative");
    if (sent->rows.size > 0)
        attach_rows(mail->mime, sent);
    for (size_t i = 0; i < sent->files.count; i++)
        if (!letter_shows(&sent->files.items[i]))
            add_file(mail->mime, &sent->files.items[i]);
    curl_easy_setopt(mail->curl, CURLOPT_MIMEPOST, mail->mime);
}

static transfer *prepare(parcel *sent, failure *why)
{
    const char *url = setting_text("smtp_url");
    const char *from = setting_text("mail_from");
    if (!url || !from || !strchr(from, '@') || strpbrk(from, "<> \r\n")) {
        fail(why, KIND_DELIVERY_FAILED, "the courier needs %s",
             url ? "one plain address in ASKQ_MAIL_FROM" : "a mail server in ASKQ_SMTP_URL");
        return NULL;
    }
    transfer *mail = transfer_new(url, "smtp,smtps");
    bool has_password = strchr(url, '@') != NULL;
    curl_easy_setopt(mail->curl, CURLOPT_USE_SSL,
                     (long)(has_password ? CURLUSESSL_ALL : CURLUSESSL_TRY));
    curl_easy_setopt(mail->curl, CURLOPT_MAIL_FROM, from);
    mail->recipients = memory_require(curl_slist_append(NULL, sent->to));
    curl_easy_setopt(mail->curl, CURLOPT_MAIL_RCPT, mail->recipients);
    AUTO_LETTER letter written = letter_write(sent);
    add_headers(mail, sent, from, written.subject.data);
    add_body(mail, sent, &written);
    return mail;
}

/* 55x refuses this message or mailbox for good. Other refusals, as of a password, can be mended. */
static bool judge(const transfer *ended, bool *is_final, failure *why)
{
    if (ended->result == CURLE_OK)
        return true;
    long status = transfer_status(ended);
    *is_final = status / 10 == 55;
    if (status >= 400)
        return fail(why, KIND_DELIVERY_FAILED, "the mail server answered %ld: %s", status,
                    transfer_error(ended));
    return fail(why, KIND_DELIVERY_FAILED, "the mail was not sent: %s", transfer_error(ended));
}

const way by_mail = {.is_for_people = true, .prepare = prepare, .judge = judge};
