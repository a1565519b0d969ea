#include "sql/parse/tree.h"
#include "common/memory.h"
#include <stdlib.h>
#include <string.h>

/* A subquery takes about seven levels, and an operator two. */
enum { DEPTH_MAX = 4096 };

/* libpg_query writes no white space, and escapes nothing beyond ASCII. */
typedef struct {
    char *at;
    tree *unused;
} parser;

static char take_escaped(parser *self)
{
    static const char letters[] = "bfnrt";
    char letter = *self->at++;
    if (letter == 'u' && strnlen(self->at, 4) == 4) {
        char digits[] = {self->at[2], self->at[3], '\0'};
        self->at += 4;
        return (char)strtol(digits, NULL, 16);
    }
    const char *found = strchr(letters, letter);
    return found ? "\b\f\n\r\t"[found - letters] : letter;
}

/* From its opening quote. NULL if it never ends. */
static const char *take_string(parser *self)
{
    char *start = ++self->at;
    char *end = start;
    while (*self->at != '"') {
        char character = *self->at++;
        if (character == '\0' || (character == '\\' && *self->at == '\0'))
            return NULL;
        *end++ = character == '\\' ? take_escaped(self) : character;
    }
    self->at++;
    *end = '\0';
    return start;
}

static bool take_value(parser *self, tree *into, int depth);

static bool take_children(parser *self, tree *into, int depth)
{
    bool keyed = *self->at++ == '{';
    char closing = keyed ? '}' : ']';
    for (const tree **link = &into->first; *self->at != closing; into->count++) {
        if (into->count > 0 && *self->at++ != ',')
            return false;
        tree *child = self->unused++;
        *child = (tree){.key = ""};
        if (keyed && (*self->at != '"' || !(child->key = take_string(self)) || *self->at++ != ':'))
            return false;
        if (!take_value(self, child, depth + 1))
            return false;
        *link = child;
        link = &child->next;
    }
    self->at++;
    return true;
}

static bool take_value(parser *self, tree *into, int depth)
{
    if (*self->at == '{' || *self->at == '[')
        return depth < DEPTH_MAX && take_children(self, into, depth);
    if (*self->at == '"')
        return (into->text = take_string(self)) != NULL;
    into->number = *self->at == 't' ? 1 : strtol(self->at, NULL, 10);
    self->at += strcspn(self->at, ",]}");
    return *self->at != '\0';
}

tree *tree_read(char *json)
{
    /* Every value but the root follows one of these. */
    size_t most = 1;
    for (const char *at = json; *at; at++)
        most += *at == ',' || *at == '{' || *at == '[';
    tree *root = memory_resize(NULL, most, sizeof *root);
    *root = (tree){.key = ""};
    parser cursor = {.at = json, .unused = root + 1};
    if (take_value(&cursor, root, 0) && *cursor.at == '\0')
        return root;
    free(root);
    return NULL;
}

const tree *tree_field(const tree *self, const char *key)
{
    const tree *child = self ? self->first : NULL;
    while (child && strcmp(child->key, key) != 0)
        child = child->next;
    return child;
}

const char *tree_text(const tree *self, const char *key)
{
    const tree *found = tree_field(self, key);
    return found ? found->text : NULL;
}

bool tree_flag(const tree *self, const char *key)
{
    const tree *found = tree_field(self, key);
    return found && found->number;
}

size_t tree_count(const tree *self, const char *key)
{
    const tree *found = tree_field(self, key);
    return found ? found->count : 0;
}

const tree *tree_first(const tree *self, const char *key)
{
    const tree *found = tree_field(self, key);
    return found ? found->first : NULL;
}

const char *tree_name(const tree *self)
{
    return tree_text(tree_field(self, "String"), "sval");
}

const char *tree_name_from_end(const tree *self, const char *key, size_t distance)
{
    const tree *list = tree_field(self, key);
    if (!list || distance >= list->count)
        return NULL;
    const tree *item = list->first;
    for (size_t skipped = list->count - 1 - distance; skipped > 0; skipped--)
        item = item->next;
    return tree_name(item);
}
