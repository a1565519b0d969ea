/* One table of a struct's fields, which serves decoding, validation, encoding, copying and freeing.
 *
 *     typedef struct { char *name; int64_t legs; text_list toys; } pet;
 *     static const shape_field pet_fields[] = {
 *         {"name", AS_TEXT(pet, name), .required = true, .max = 64},
 *         {"legs", AS_INTEGER(pet, legs), .fallback = 4, .max = 8},
 *         {"toys", AS_TEXTS(pet, toys)},
 *     };
 *     const shape pet_shape = {SHAPE_OF(pet, pet_fields)};
 *
 * A struct owns everything that its listed members point to. Members that the table does not list
 * are left alone, except that shape_init, and so decoding and copying, zeroes them. */
#pragma once
#include "common/bytes.h"
#include "common/failure.h"
#include "common/memory.h"
#include <stdint.h>

#define LIST_OF(type)                                                                              \
    struct {                                                                                       \
        type *items; /* NOLINT(bugprone-macro-parentheses) */                                      \
        size_t count;                                                                              \
    }

typedef LIST_OF(char *) text_list;

/* Appends a zeroed item and gives its address. Earlier items may move. */
#define LIST_ADD(list)                                                                             \
    ((list)->items = list_grow((list)->items, (list)->count, sizeof *(list)->items),               \
     &(list)->items[(list)->count++])
/* Only for memory that this function gave, since the capacity follows from the count. */
void *list_grow(void *items, size_t count, size_t item_size);

/* Copies `text`. */
void text_list_add(text_list *self, const char *text);
bool text_list_has(const text_list *self, const char *text);
void text_list_copy(text_list *out, const text_list *from);
void text_list_release(text_list *self);
#define AUTO_TEXTS __attribute__((cleanup(text_list_release)))

typedef enum {
    SHAPE_FLAG,     /* bool */
    SHAPE_INTEGER,  /* int64_t */
    SHAPE_NUMBER,   /* double */
    SHAPE_CHOICE,   /* an enum, which travels as its name */
    SHAPE_TEXT,     /* char *, NULL when absent */
    SHAPE_CHARS,    /* char[N], empty when absent: for short names, at no allocation */
    SHAPE_JSON,     /* json_t *, any value, shared and not copied; NULL when absent */
    SHAPE_OBJECT,   /* the same, but it must be an object */
    SHAPE_FAILURE,  /* failure *, NULL when absent */
    SHAPE_STRUCT,   /* a struct in place, with its defaults when absent. It is always written */
    SHAPE_OPTIONAL, /* a pointer to a struct, NULL when absent */
    SHAPE_TEXTS,    /* text_list */
    SHAPE_STRUCTS,  /* LIST_OF(a struct) */
} shape_type;

/* What encoding does with a member that holds its default. */
typedef enum { DEFAULT_OMITTED, DEFAULT_WRITTEN, DEFAULT_AS_NULL } shape_default;

typedef struct shape shape;

typedef struct {
    const char *name;
    shape_type type;
    size_t offset;
    bool required;  /* it is also always written */
    bool is_stored; /* its value is decoded leniently, whatever the rules */
    shape_default when_default;
    double fallback; /* of a flag, a number or a choice. It may lie outside the bounds */
    /* A number's range, or the most bytes of a text or items of a list. A `max` of 0 is no limit.
     * Negative numbers are refused unless `min` allows them. */
    double min;
    double max;
    const char *const *choices; /* names by the enum's value; ends in NULL */
    const shape *inner;
    const char *expected; /* replaces what an error says that the value must be */
} shape_field;

enum { SHAPE_FIELDS_MAX = 64 };

struct shape {
    size_t size;
    const shape_field *fields;
    size_t field_count;
    /* With KEEPS_ORIGINAL, decoding shares the whole object into a json_t * member, and encoding
     * gives that back with nothing lost. Such a struct is a view: change its JSON instead. */
    bool keeps_original;
    size_t original_offset;
};

/* These do not compile unless the member has the right type. */
// NOLINTBEGIN(bugprone-macro-parentheses)
#define MEMBER_OF(owner, member) (((owner *)0)->member)
#define OFFSET_AS(owner, member, c_type)                                                           \
    _Generic(&MEMBER_OF(owner, member), c_type * : offsetof(owner, member))
#define OFFSET_OF_SIZE(owner, member, bytes)                                                       \
    (offsetof(owner, member) +                                                                     \
     0 * sizeof(char[sizeof MEMBER_OF(owner, member) == (bytes) ? 1 : -1]))

#define AS_FLAG(owner, member) .type = SHAPE_FLAG, .offset = OFFSET_AS(owner, member, bool)
#define AS_INTEGER(owner, member) .type = SHAPE_INTEGER, .offset = OFFSET_AS(owner, member, int64_t)
#define AS_NUMBER(owner, member) .type = SHAPE_NUMBER, .offset = OFFSET_AS(owner, member, double)
#define AS_TEXT(owner, member) .type = SHAPE_TEXT, .offset = OFFSET_AS(owner, member, char *)
#define AS_JSON(owner, member) .type = SHAPE_JSON, .offset = OFFSET_AS(owner, member, json_t *)
#define AS_OBJECT(owner, member) .type = SHAPE_OBJECT, .offset = OFFSET_AS(owner, member, json_t *)
#define AS_TEXTS(owner, member) .type = SHAPE_TEXTS, .offset = OFFSET_AS(owner, member, text_list)
#define AS_FAILURE(owner, member)                                                                  \
    .type = SHAPE_FAILURE, .offset = OFFSET_AS(owner, member, failure *)
#define AS_CHARS(owner, member)                                                                    \
    .type = SHAPE_CHARS, .max = sizeof MEMBER_OF(owner, member) - 1,                               \
    .offset = OFFSET_AS(owner, member[0], char)
#define AS_CHOICE(owner, member, names)                                                            \
    .type = SHAPE_CHOICE, .choices = (names), .offset = OFFSET_OF_SIZE(owner, member, sizeof(int))
#define AS_STRUCT(owner, member, of)                                                               \
    .type = SHAPE_STRUCT, .inner = &(of), .offset = offsetof(owner, member)
#define AS_OPTIONAL(owner, member, of)                                                             \
    .type = SHAPE_OPTIONAL, .inner = &(of), .offset = OFFSET_OF_SIZE(owner, member, sizeof(void *))
#define AS_STRUCTS(owner, member, of)                                                              \
    .type = SHAPE_STRUCTS, .inner = &(of), .offset = offsetof(owner, member.items)
// NOLINTEND(bugprone-macro-parentheses)
/* A duration. */
#define AS_SECONDS(owner, member)                                                                  \
    AS_NUMBER(owner, member), .min = 1e-300, .expected = "a number of seconds above 0"

#define SHAPE_OF(owner, table)                                                                     \
    .size = sizeof(owner), .fields = (table), .field_count = COUNT_OF(table)
#define KEEPS_ORIGINAL(owner, member)                                                              \
    .keeps_original = true, .original_offset = OFFSET_AS(owner, member, json_t *)

/* How to decode. {0} checks every known field and ignores the others. */
typedef struct {
    /* For what is stored, and so cannot be refused: decoding never fails. Bounds and `required` do
     * not apply, text ends at a NUL, a value of the wrong type counts as absent, and such an item
     * is left out of its list. */
    bool lenient;
    bool refuses_unknown;
    json_t *warnings; /* an array that gets `unknown_field` for the first few unknown fields */
    const char *kind; /* of a failure; invalid_request when NULL */
    const char *noun; /* what messages call a field, such as "option" */
    const char *name; /* of the value itself, with which a message begins the path of a field */
} shape_rules;

/* Gives every member its default. */
void shape_init(const shape *self, void *out);
/* Frees what the struct owns, and zeroes those members. Accepts a zeroed struct. */
void shape_release(const shape *self, void *value);
void shape_copy(const shape *self, void *out, const void *from);

/* Fills *out, which need not be initialised. A null field is an absent one, and a NULL object an
 * empty one. After a failure, which names the field, *out owns nothing. `why` may be NULL when the
 * rules are lenient. */
bool shape_decode(const shape *self, const json_t *from, void *out, shape_rules rules,
                  failure *why);
/* The same from MessagePack. Bytes that are no map fail under any rules. */
bool shape_unpack(const shape *self, const void *data, size_t size, void *out, shape_rules rules,
                  failure *why);

/* Appends one MessagePack map. Both encoders mend invalid UTF-8. */
void shape_pack(const shape *self, const void *value, buffer *out);
/* A new object. */
json_t *shape_to_json(const shape *self, const void *value);
/* Sets the fields in an object that exists, such as a message's head. */
void shape_add_to_json(const shape *self, const void *value, json_t *object);
