/* askq credentials: the CURVE keys with which other hosts join. It needs no running broker. */
#include "client/cli/commands.h"
#include "client/cli/show/grid.h"
#include "client/console/terminal.h"
#include "common/digest.h"
#include "common/file.h"
#include "common/json.h"
#include "common/memory.h"
#include "common/settings.h"
#include "common/text.h"
#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <fnmatch.h>
#include <string.h>
#include <sys/file.h>
#include <unistd.h>
#include <zmq.h>

enum { Z85_KEY_SIZE = 40 };

#define PEER_SUFFIX ".peer.json"

static char *curve_path(const char *name, const char *suffix)
{
    const char *given = setting_text("curve_dir");
    AUTO_FREE char *folder = given ? text_copy(given) : settings_home_path("curve");
    return text_format("%s/%s%s", folder, name, suffix);
}

static json_t *new_key_pair(void)
{
    char public_key[Z85_KEY_SIZE + 1];
    char secret_key[Z85_KEY_SIZE + 1];
    if (zmq_curve_keypair(public_key, secret_key) != 0)
        abort();
    return json_pack("{s:s, s:s}", "public_key", public_key, "secret_key", secret_key);
}

static bool write_private(const char *path, const json_t *value, failure *why)
{
    AUTO_BUFFER buffer text = {0};
    json_append(&text, value);
    buffer_append_char(&text, '\n');
    return file_replace(path, text.data, text.size, 0600, why);
}

/* The broker's key pair, made on first use. The lock keeps two commands from making two. */
static json_t *broker_keys(failure *why)
{
    AUTO_FREE char *folder = curve_path("", "");
    if (!folder_make(folder, why))
        return NULL;
    AUTO_CLOSE int lock = open(folder, O_RDONLY | O_CLOEXEC);
    flock(lock, LOCK_EX);
    AUTO_FREE char *path = curve_path("broker", ".json");
    if (access(path, F_OK) != 0) {
        json_auto_t *made = new_key_pair();
        return write_private(path, made, why) ? json_incref(made) : NULL;
    }
    json_auto_t *found = json_load_file(path, 0, NULL);
    if (!field_text(found, "public_key")) {
        fail(why, KIND_INVALID_REQUEST, "%s cannot be read, or holds no public_key", path);
        return NULL;
    }
    return json_incref(found);
}

bool command_credentials_create(invocation *call)
{
    const char *role = call->arguments[0];
    if (!text_in(role, NAMES("client", "planner", "executor", "sandbox", "courier"))) {
        return fail(&call->why, KIND_USAGE,
                    "the role is client, planner, executor, sandbox or courier, not \"%s\"", role);
    }
    json_auto_t *broker = broker_keys(&call->why);
    if (!broker)
        return false;
    json_auto_t *credentials = new_key_pair();
    const char *public_key = field_text(credentials, "public_key");
    AUTO_FREE char *name = text_format("%s-%.8s", role, digest_of(public_key, Z85_KEY_SIZE).hex);
    field_set_text(credentials, "role", role);
    field_set_text(credentials, "name", name);
    field_set(credentials, "broker_key", field(broker, "public_key"));

    const char *output = field_text(call->flags, "output");
    json_auto_t *peer = json_pack("{s:s, s:s}", "role", role, "public_key", public_key);
    AUTO_FREE char *peer_path = curve_path(name, PEER_SUFFIX);
    if ((output && !write_private(output, credentials, &call->why)) ||
        !write_private(peer_path, peer, &call->why))
        return false;
    if (!output)
        print_json(credentials);
    say(stderr, STYLE_DIM, "Admitted %s. On its host, name the file in ASKQ_CREDENTIALS.\n", name);
    return true;
}

static int is_peer_file(const struct dirent *entry)
{
    return fnmatch("*" PEER_SUFFIX, entry->d_name, FNM_PERIOD) == 0;
}

bool command_credentials_list(invocation *call)
{
    AUTO_FREE char *folder = curve_path("", "");
    AUTO_FREE struct dirent **entries = NULL;
    int count = scandir(folder, &entries, is_peer_file, alphasort);
    if (count < 0 && errno != ENOENT) {
        return fail(&call->why, KIND_INVALID_REQUEST, "cannot read %s: %s", folder,
                    strerror(errno));
    }
    json_auto_t *peers = json_array();
    for (int index = 0; index < count; index++) {
        AUTO_FREE struct dirent *entry = entries[index];
        AUTO_FREE char *path = curve_path(entry->d_name, "");
        json_auto_t *stored = json_load_file(path, 0, NULL);
        json_t *peer = json_pack(
            "{s:o}", "name", json_text(entry->d_name, strlen(entry->d_name) - strlen(PEER_SUFFIX)));
        fields_copy(peer, stored, NAMES("role", "public_key"));
        json_array_append_new(peers, peer);
    }
    if (call->json) {
        json_auto_t *listing = json_pack("{s:O}", "credentials", peers);
        print_json(listing);
    } else {
        print_records(peers, NAMES("name", "role", "public_key"));
    }
    return true;
}

bool command_credentials_revoke(invocation *call)
{
    const char *name = call->arguments[0];
    AUTO_FREE char *path = curve_path(basename(name), PEER_SUFFIX);
    if (unlink(path) != 0) {
        return fail(&call->why, KIND_NOT_FOUND,
                    "cannot revoke %s: %s; `askq credentials list` shows the names", name,
                    strerror(errno));
    }
    say(stdout, STYLE_PLAIN, "Revoked %s.\n", name);
    return true;
}
