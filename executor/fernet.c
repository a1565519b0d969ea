#include "executor/fernet.h"
#include "common/clock.h"
#include "common/digest.h"
#include "common/memory.h"
#include <assert.h>
#include <endian.h>
#include <openssl/crypto.h>
#include <openssl/evp.h>
#include <openssl/hmac.h>
#include <openssl/rand.h>
#include <string.h>

/* A token is: version, big-endian seconds, IV, AES-128-CBC ciphertext, HMAC-SHA256 of all that. */
enum {
    VERSION = 0x80,
    BLOCK_BYTES = 16,
    IV_OFFSET = 9,
    CIPHERTEXT_OFFSET = IV_OFFSET + BLOCK_BYTES,
    MAC_BYTES = 32,
    FRAME_BYTES = CIPHERTEXT_OFFSET + MAC_BYTES,
};

typedef struct {
    unsigned char signing[16];
    unsigned char encryption[16];
} key;

struct fernet {
    digest newest_id;
    key *keys;
    size_t key_count;
};

static void swap_characters(char *text, const char from[2], const char to[2])
{
    for (; *text; text++)
        if (*text == from[0])
            *text = to[0];
        else if (*text == from[1])
            *text = to[1];
}

static char *encode(const unsigned char *data, size_t size)
{
    char *text = memory_new((size + 2) / 3 * 4 + 1, 1);
    EVP_EncodeBlock((unsigned char *)text, data, (int)size);
    swap_characters(text, "+/", "-_");
    return text;
}

/* OpenSSL's decoder is lenient, so text counts only if encoding the result gives it back. */
static unsigned char *decode(const char *text, size_t length, size_t *size)
{
    if (length == 0 || length % 4 != 0)
        return NULL;
    AUTO_FREE char *standard = memory_new(length + 1, 1);
    memcpy(standard, text, length);
    swap_characters(standard, "-_", "+/");
    unsigned char *data = memory_new(length, 1);
    int decoded = EVP_DecodeBlock(data, (unsigned char *)standard, (int)length);
    if (decoded >= 3) {
        *size = (size_t)decoded - (text[length - 1] == '=') - (text[length - 2] == '=');
        AUTO_FREE char *again = encode(data, *size);
        if (strncmp(again, text, length) == 0)
            return data;
    }
    free(data);
    return NULL;
}

fernet *fernet_new(const char *keys, failure *why)
{
    static const char separators[] = ", \t\r\n";
    fernet *self = NEW(fernet);
    for (const char *at = keys ? keys : ""; *(at += strspn(at, separators));) {
        size_t length = strcspn(at, separators);
        size_t size = 0;
        AUTO_FREE unsigned char *raw = decode(at, length, &size);
        if (!raw || size != sizeof(key)) {
            fail(why, KIND_INVALID_REQUEST, "key %zu of fernet_keys is not 32 bytes in base64url",
                 self->key_count + 1);
            fernet_destroy(&self);
            return NULL;
        }
        if (self->key_count == 0)
            self->newest_id = digest_of(at, length);
        self->keys = memory_resize(self->keys, self->key_count + 1, sizeof(key));
        memcpy(&self->keys[self->key_count++], raw, sizeof(key));
        at += length;
    }
    return self;
}

void fernet_destroy(fernet **self)
{
    if (!*self)
        return;
    OPENSSL_clear_free((*self)->keys, (*self)->key_count * sizeof(key));
    free(*self);
    *self = NULL;
}

static void sign(const key *with, const unsigned char *data, size_t size, unsigned char *mac)
{
    const unsigned char *result =
        HMAC(EVP_sha256(), with->signing, sizeof with->signing, data, size, mac, NULL);
    assert(result);
}

/* Gives the size written to `out`, which has a spare block, or -1 for bad padding. */
static int run_cipher(const key *with, const unsigned char *iv, bool encrypt,
                      const unsigned char *in, size_t size, unsigned char *out)
{
    EVP_CIPHER_CTX *cipher = EVP_CIPHER_CTX_new();
    int body = 0;
    int tail = 0;
    bool done = cipher &&
                EVP_CipherInit_ex(cipher, EVP_aes_128_cbc(), NULL, with->encryption, iv, encrypt) &&
                EVP_CipherUpdate(cipher, out, &body, in, (int)size) &&
                EVP_CipherFinal_ex(cipher, out + body, &tail);
    EVP_CIPHER_CTX_free(cipher);
    return done ? body + tail : -1;
}

const char *fernet_newest_id(const fernet *self)
{
    return self->newest_id.hex;
}

char *fernet_seal(const fernet *self, const char *secret, failure *why)
{
    if (self->key_count == 0) {
        fail(why, KIND_INVALID_REQUEST,
             "the executor cannot seal a password: give it a key in ASKQ_FERNET_KEYS");
        return NULL;
    }
    size_t length = strlen(secret);
    AUTO_FREE unsigned char *token = memory_new(FRAME_BYTES + length + BLOCK_BYTES, 1);
    token[0] = VERSION;
    uint64_t seconds = htobe64((uint64_t)clock_wall_us() / 1000000);
    memcpy(token + 1, &seconds, sizeof seconds);
    int size = -1;
    if (RAND_bytes(token + IV_OFFSET, BLOCK_BYTES) == 1)
        size = run_cipher(self->keys, token + IV_OFFSET, true, (const unsigned char *)secret,
                          length, token + CIPHERTEXT_OFFSET);
    if (size < 0) {
        fail(why, KIND_EXECUTION_FAILED, "OpenSSL could not seal the password");
        return NULL;
    }
    size_t signed_size = CIPHERTEXT_OFFSET + (size_t)size;
    sign(self->keys, token, signed_size, token + signed_size);
    return encode(token, signed_size + MAC_BYTES);
}

static char *open_with(const key *with, const unsigned char *token, size_t size)
{
    unsigned char mac[MAC_BYTES];
    sign(with, token, size - MAC_BYTES, mac);
    if (CRYPTO_memcmp(mac, token + size - MAC_BYTES, MAC_BYTES) != 0)
        return NULL;
    unsigned char *secret = memory_new(size, 1);
    int length = run_cipher(with, token + IV_OFFSET, false, token + CIPHERTEXT_OFFSET,
                            size - FRAME_BYTES, secret);
    if (length < 0) {
        free(secret);
        return NULL;
    }
    secret[length] = '\0';
    return (char *)secret;
}

char *fernet_open(const fernet *self, const char *token, failure *why)
{
    size_t size = 0;
    AUTO_FREE unsigned char *raw = decode(token, strlen(token), &size);
    bool well_formed =
        raw && size > FRAME_BYTES && (size - FRAME_BYTES) % BLOCK_BYTES == 0 && raw[0] == VERSION;
    for (size_t i = 0; well_formed && i < self->key_count; i++) {
        char *secret = open_with(&self->keys[i], raw, size);
        if (secret)
            return secret;
    }
    fail(why, KIND_INVALID_REQUEST,
         "none of the executor's Fernet keys opens this source's password: restore the key, or "
         "give the password again with `askq db set`");
    return NULL;
}
