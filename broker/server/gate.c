#include "broker/server/gate.h"
#include "common/file.h"
#include "common/json.h"
#include "common/log.h"
#include "common/memory.h"
#include "common/text.h"
#include "proto/wire.h"
#include <dirent.h>
#include <fnmatch.h>
#include <stdlib.h>
#include <string.h>

enum { KEY_BYTES = 32, Z85_KEY_SIZE = 40, KEY_FILE_MAX_BYTES = 4096 };
/* The frames of a ZAP request. */
enum {
    ZAP_REQUEST_ID = 1,
    ZAP_ADDRESS = 3,
    ZAP_KEY = 6,
    ZAP_FRAMES = 7,
    ZAP_FRAME_MAX_BYTES = 255
};

struct gate {
    void *socket;
    char *folder;
    json_t *roles; /* by public key */
};

static json_t *read_key_file(const char *path, failure *why)
{
    AUTO_BUFFER buffer text = {0};
    return file_read_text(path, KEY_FILE_MAX_BYTES, &text, why)
               ? json_loadb(text.data, text.size, 0, NULL)
               : NULL;
}

static int is_peer_file(const struct dirent *entry)
{
    return fnmatch("*.peer.json", entry->d_name, FNM_PERIOD) == 0;
}

void gate_reload(gate *self)
{
    AUTO_FREE struct dirent **entries = NULL;
    int count = scandir(self->folder, &entries, is_peer_file, alphasort);
    json_object_clear(self->roles);
    for (int i = 0; i < count; i++) {
        AUTO_FREE struct dirent *entry = entries[i];
        AUTO_FREE char *path = text_format("%s/%s", self->folder, entry->d_name);
        failure why;
        json_auto_t *admitted = read_key_file(path, &why);
        if (field_text(admitted, "public_key") && field_text(admitted, "role"))
            field_set(self->roles, field_text(admitted, "public_key"), field(admitted, "role"));
    }
}

gate *gate_new(void *context, void *router, const char *folder, failure *why)
{
    AUTO_FREE char *path = text_format("%s/broker.json", folder);
    json_auto_t *keys = read_key_file(path, why);
    const char *secret = field_text_or(keys, "secret_key", "");
    wire_set_option(router, ZMQ_CURVE_SERVER, 1);
    if (strlen(secret) != Z85_KEY_SIZE ||
        zmq_setsockopt(router, ZMQ_CURVE_SECRETKEY, secret, Z85_KEY_SIZE + 1) != 0) {
        fail(why, KIND_INVALID_REQUEST,
             "the broker listens on a network address only with CURVE, and %s holds no key. "
             "`askq credentials create ROLE` makes one",
             path);
        return NULL;
    }
    zmq_setsockopt(router, ZMQ_ZAP_DOMAIN, "askq", strlen("askq"));

    gate *self = NEW(gate);
    self->folder = text_copy(folder);
    self->roles = json_object();
    self->socket = zmq_socket(context, ZMQ_REP);
    wire_set_option(self->socket, ZMQ_LINGER, 0);
    /* With no handler bound here, CURVE would let every key in. */
    if (zmq_bind(self->socket, "inproc://zeromq.zap.01") != 0) {
        fail(why, KIND_INVALID_REQUEST, "cannot start authentication: %s",
             zmq_strerror(zmq_errno()));
        gate_destroy(&self);
    }
    return self;
}

void gate_destroy(gate **self)
{
    if (!*self)
        return;
    zmq_close((*self)->socket);
    json_decref((*self)->roles);
    free((*self)->folder);
    free(*self);
    *self = NULL;
}

void *gate_socket(const gate *self)
{
    return self->socket;
}

const char *gate_role(const gate *self, const char *user_id)
{
    return field_text(self->roles, user_id);
}

static bool has_more(void *socket)
{
    int more = 0;
    size_t size = sizeof more;
    return zmq_getsockopt(socket, ZMQ_RCVMORE, &more, &size) == 0 && more;
}

void gate_answer(gate *self)
{
    char frames[ZAP_FRAMES + 1][ZAP_FRAME_MAX_BYTES + 1] = {0};
    int sizes[ZAP_FRAMES + 1] = {0};
    size_t index = 0;
    do {
        sizes[index] = zmq_recv(self->socket, frames[index], ZAP_FRAME_MAX_BYTES, ZMQ_DONTWAIT);
        if (sizes[index] < 0)
            return;
        index += index < ZAP_FRAMES;
    } while (has_more(self->socket));

    char key[Z85_KEY_SIZE + 1] = "";
    if (sizes[ZAP_KEY] == KEY_BYTES)
        zmq_z85_encode(key, (const uint8_t *)frames[ZAP_KEY], KEY_BYTES);
    if (!gate_role(self, key))
        gate_reload(self);
    bool admitted = gate_role(self, key) != NULL;
    if (!admitted)
        log_write(LEVEL_WARNING, NULL, "refused an unknown key from %s", frames[ZAP_ADDRESS]);

    const char *answer[] = {"1.0", frames[ZAP_REQUEST_ID], admitted ? "200" : "400",
                            "",    admitted ? key : "",    ""};
    for (size_t i = 0; i < COUNT_OF(answer); i++)
        zmq_send(self->socket, answer[i], strlen(answer[i]),
                 i + 1 < COUNT_OF(answer) ? ZMQ_SNDMORE : 0);
}
