#include "executor/source/postgres_extensions.h"
#include "common/memory.h"
#include "common/text.h"

#define NAMES(...) ((const char *const[]){__VA_ARGS__, NULL})

/* An extension's immutable functions compute and its others may not, with these exceptions. A
 * function is known by its extension too, so one of the database's own cannot borrow a name. */
static const struct {
    const char *extension;
    bool computes;
    const char *const *functions;
} exceptions[] = {
    /* These follow a dictionary, a setting, the clock or chance. */
    {"unaccent", true, NAMES("unaccent")},
    {"pg_trgm", true,
     NAMES("similarity_op", "word_similarity_op", "word_similarity_commutator_op",
           "strict_word_similarity_op", "strict_word_similarity_commutator_op")},
    {"pgcrypto", true,
     NAMES("gen_random_uuid", "gen_random_bytes", "gen_salt", "fips_mode", "pgp_sym_encrypt",
           "pgp_sym_encrypt_bytea", "pgp_pub_encrypt", "pgp_pub_encrypt_bytea")},
    {"uuid-ossp", true, NAMES("uuid_generate_v1", "uuid_generate_v1mc", "uuid_generate_v4")},
    {"tablefunc", true, NAMES("normal_rand")},
    {"intagg", true, NAMES("int_array_aggregate", "int_array_enum")},
    /* Marked immutable, but one changes the session and the other runs a stylesheet. */
    {"isn", false, NAMES("isn_weak")},
    {"xml2", false, NAMES("xslt_process")},
};

bool postgres_extension_computes(const char *extension, const char *function, bool is_immutable)
{
    for (size_t i = 0; i < COUNT_OF(exceptions); i++)
        if (text_equal(exceptions[i].extension, extension) &&
            text_in(function, exceptions[i].functions))
            return exceptions[i].computes;
    return is_immutable;
}
