#include "planner/caption/reply.h"
#include "common/text.h"
#include "planner/caption/check.h"
#include "planner/caption/tokens.h"
#include "planner/excerpt.h"
#include "planner/reply/reply.h"
#include <string.h>

enum { CAPTION_MAX_BYTES = 800, SENTENCES_MAX = 2 };

static void keep_first_sentences(buffer *text)
{
    int sentences = 0;
    for (size_t i = 0; i < text->size; i++)
        if (ends_sentence(text->data, text->data + i) && ++sentences == SENTENCES_MAX)
            buffer_truncate(text, i + 1);
}

char *caption_from_reply(const char *reply, const table *answer, const char *question)
{
    const char *text = reply_after_reasoning(reply);
    if (text_starts_with(text, "Caption:"))
        text += strlen("Caption:");
    AUTO_BUFFER buffer caption = {0};
    excerpt_append_line(&caption, text, (size_t)2 * CAPTION_MAX_BYTES);
    keep_first_sentences(&caption);
    const char *kept = buffer_text(&caption);
    bool is_code = kept[0] == '{' || strstr(kept, "```") || text_starts_with(kept, "SELECT ");
    if (!kept[0] || is_code || caption.size > CAPTION_MAX_BYTES ||
        !caption_is_borne_out(kept, answer, question))
        return NULL;
    return buffer_take(&caption);
}
