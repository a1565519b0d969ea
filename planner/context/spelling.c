#include "planner/context/spelling.h"
#include "common/memory.h"
#include "common/text.h"
#include "planner/context/words.h"
#include <ctype.h>
#include <string.h>
#include <utf8proc.h>

/* "blue" and "Joe" keep their e, while "Mueller" is Müller. */
enum { UMLAUT_WORD_MIN_BYTES = 6 };

static const char *const abbreviations[][2] = {
    {"and", ""},
    {"associates", "assoc"},
    {"association", "assoc"},
    {"avenue", "ave"},
    {"boulevard", "blvd"},
    {"brothers", "bros"},
    {"centre", "center"},
    {"company", "co"},
    {"corporation", "corp"},
    {"ctr", "center"},
    {"department", "dept"},
    {"fort", "ft"},
    {"incorporated", "inc"},
    {"international", "intl"},
    {"laboratories", "labs"},
    {"limited", "ltd"},
    {"management", "mgmt"},
    {"manufacturing", "mfg"},
    {"mount", "mt"},
    {"national", "natl"},
    {"saint", "st"},
    {"services", "svcs"},
    {"street", "st"},
    {"university", "univ"},
};

/* Letters that are not a plain one with a mark. */
static const char *const letters[][2] = {
    {"ø", "o"}, {"æ", "ae"}, {"œ", "oe"}, {"ł", "l"},
    {"đ", "d"}, {"ð", "d"},  {"þ", "th"}, {"ı", "i"},
};

static const char *const legal_forms[] = {
    "inc", "ltd", "llc", "llp", "lp",   "plc",  "co",  "corp",  "gmbh",
    "ag",  "kg",  "sa",  "sas", "sarl", "srl",  "spa", "bv",    "nv",
    "ab",  "oy",  "pty", "pte", "kk",   "ltda", "ооо", "group", NULL,
};

static const char ordinary_words[] =
    "about above according across active actual add after again against ago almost along already "
    "also always among amount annual another anyone anything appear around available back based "
    "because before began begin being below best better between big biggest bottom bought break "
    "breakdown bring business buy calculate calendar call called came can cannot case cash "
    "category "
    "change changed cheapest close closed come common compare compared complete completed compute "
    "contain containing cost could created current currently customer daily data date day days "
    "decimal decimals describe detail difference display dollar down during earliest early either "
    "end ended english ever everyone everything exactly except excluding expensive far fewer "
    "fewest "
    "final first following found free frequent full get given go good got great greater greatest "
    "group grouped grow growth half happened he held her here high higher him his hold hour "
    "identify if include including increase indicate information into item just keep kind know "
    "large larger last late later latest leave left length less level like line live located long "
    "longer longest look lost low lower made main make may mean median minute missing money month "
    "monthly much must my name named need never new newest next none nothing now off often old "
    "older oldest once one only open opened order ordered other our out over overall own paid part "
    "past pay people percent period person place played point popular possible present previous "
    "price provide put quarter rank rate ratio received recent record related report result "
    "revenue "
    "right rounded run sale same second see sell separate several share she short shortest should "
    "sign since single size small smaller so sold some someone something sort sorted specific "
    "spend "
    "spent start started state status still such take taken them then they thing third three "
    "through time times today together too top trend two type under unique until up us use used "
    "user using value very want way we week weekly well went whatever whether while whole why will "
    "within without won work working worst would year yearly yesterday yet you young younger "
    "youngest your january february march april june july august september october november "
    "december monday tuesday wednesday thursday friday saturday sunday";

static bool is_initial(const char *text, const char *at)
{
    return isalpha((unsigned char)*at) &&
           (at == text || !(isalnum((unsigned char)at[-1]) || (at[-1] & 0x80) || at[-1] == '\''));
}

/* K.V.R. and K. V. R. become KVR. */
static char *with_initials_joined(const char *text)
{
    buffer out = {0};
    for (const char *at = text; *at; at++) {
        buffer_append_char(&out, *at);
        if (at[1] != '.' || !is_initial(text, at))
            continue;
        const char *next = at + 2 + (at[2] == ' ');
        if (isalpha((unsigned char)*next) &&
            (next[1] == '.' || (next == at + 2 && strchr(" ,?", next[1]))))
            at = next - 1;
    }
    return buffer_take(&out);
}

static const char *append_letter(buffer *out, const char *at)
{
    for (size_t i = 0; (*at & 0x80) && i < COUNT_OF(letters); i++) {
        if (!text_starts_with(at, letters[i][0]))
            continue;
        buffer_append_text(out, letters[i][1]);
        return at + strlen(letters[i][0]);
    }
    buffer_append_char(out, *at);
    return at + 1;
}

static void drop_umlauts(buffer *out, size_t start)
{
    size_t kept = start + 1;
    for (size_t i = kept; i < out->size; i++)
        if (out->data[i] != 'e' || !strchr("aou", out->data[kept - 1]))
            out->data[kept++] = out->data[i];
    buffer_truncate(out, kept);
}

static void append_word(buffer *out, const char *word)
{
    for (size_t i = 0; i < COUNT_OF(abbreviations); i++)
        if (*word == *abbreviations[i][0] && strcmp(word, abbreviations[i][0]) == 0)
            word = abbreviations[i][1];
    if (*word && out->size > 0)
        buffer_append_char(out, ' ');
    size_t start = out->size;
    while (*word)
        word = append_letter(out, word);
    if (out->size - start >= UMLAUT_WORD_MIN_BYTES)
        drop_umlauts(out, start);
}

char *spelling_of(const char *text)
{
    AUTO_FREE char *joined = strchr(text, '.') ? with_initials_joined(text) : NULL;
    AUTO_FREE char *words = words_fold(joined ? joined : text);
    buffer out = {0};
    char *rest = words;
    for (const char *word; (word = words_next(&rest));)
        append_word(&out, word);
    return buffer_take(&out);
}

size_t spelling_core_size(const char *words)
{
    size_t size = strlen(words);
    for (const char *space; (space = memrchr(words, ' ', size)); size = (size_t)(space - words)) {
        char last[sizeof "group"];
        size_t last_size = size - (size_t)(space + 1 - words);
        if (last_size >= sizeof last)
            break;
        memcpy(last, space + 1, last_size);
        last[last_size] = '\0';
        if (!text_in(last, legal_forms))
            break;
    }
    return size;
}

bool spelling_is_ordinary(const char *word)
{
    static char *spelt;
    if (!spelt)
        spelt = spelling_of(ordinary_words);
    size_t size = strlen(word);
    AUTO_FREE char *singular = text_copy_size(word, size - (size > 1 && word[size - 1] == 's'));
    return word_weight(word) < 1 || words_contain(spelt, word) || words_contain(spelt, singular);
}

char *spelling_of_capitals(const char *question)
{
    AUTO_BUFFER buffer capitals = {0};
    bool starts_sentence = true;
    for (const char *at = question; *(at += strspn(at, " \t\r\n\"'("));) {
        size_t size = strcspn(at, " \t\r\n");
        int32_t first = 0;
        utf8proc_iterate((const uint8_t *)at, (utf8proc_ssize_t)size, &first);
        bool is_quoted = at > question && strchr("\"'", at[-1]);
        bool is_telling = !starts_sentence || (size > 1 && isupper((unsigned char)at[1]));
        if (is_quoted || (is_telling && utf8proc_category(first) == UTF8PROC_CATEGORY_LU))
            buffer_printf(&capitals, "%.*s ", (int)size, at);
        starts_sentence = strchr("?!", at[size - 1]) ||
                          (at[size - 1] == '.' && size > strlen("Inc.") && at[size - 3] != '.');
        at += size;
    }
    return spelling_of(buffer_text(&capitals));
}
