#include "planner/tasks/asker.h"
#include "common/json.h"
#include "common/text.h"
#include <string.h>
#include <utf8proc.h>

static const char *const first_person[] = {
    "i",      "me",     "my",     "mine",   "myself", "we",   "our", "ours", "je",   "j",
    "moi",    "mon",    "ma",     "mes",    "notre",  "nos",  "ich", "mir",  "mich", "mein",
    "meine",  "meiner", "meinen", "meinem", "mi",     "mis",  "yo",  "meu",  "meus", "minha",
    "minhas", "я",      "меня",   "мне",    "мной",   "мой",  "моя", "моё",  "мое",  "мои",
    "моих",   "моей",   "моего",  "моим",   "моём",   "моем", "мою", NULL,
};

static bool speaks_in_first_person(const char *questions)
{
    AUTO_FREE char *folded = (char *)utf8proc_NFKC_Casefold((const utf8proc_uint8_t *)questions);
    char *rest = NULL;
    static const char breaks[] = " \t\r\n'\",.;:!?()";
    for (char *word = folded ? strtok_r(folded, breaks, &rest) : NULL; word;
         word = strtok_r(NULL, breaks, &rest))
        if (text_in(word, first_person) || text_starts_with(word, "i’") ||
            text_starts_with(word, "j’"))
            return true;
    return false;
}

char *asker_describe(const task_asker *asker, const char *questions)
{
    if (!asker || (json_object_size(asker->attributes) == 0 && !speaks_in_first_person(questions)))
        return NULL;
    buffer text = {0};
    json_append_text(&text, "the user ", asker->user);
    const char *joint = ", with";
    const char *name;
    json_t *value;
    json_object_foreach (asker->attributes, name, value) {
        buffer_printf(&text, "%s %s ", joint, name);
        json_append(&text, value);
        joint = " and";
    }
    return buffer_take(&text);
}
