#include "client/cli/home.h"
#include "common/digest.h"
#include "common/file.h"
#include "common/memory.h"
#include "common/settings.h"
#include "common/text.h"
#include <errno.h>
#include <fcntl.h>
#include <openssl/evp.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/statvfs.h>
#include <unistd.h>

enum {
    SMALL_FILE_MAX_BYTES = 1 << 16,
    SETTINGS_MAX_BYTES = 1 << 20,
    FERNET_KEY_BYTES = 32,
    FERNET_KEY_LETTERS = 44,
};

/* The broker reads format 1 too, and rewrites each record that it changes. */
#define HOME_FORMAT "2"

char *home_read_line(const char *relative)
{
    AUTO_FREE char *path = settings_home_path(relative);
    AUTO_BUFFER buffer text = {0};
    failure ignored;
    if (!file_read(path, SMALL_FILE_MAX_BYTES, &text, &ignored))
        return NULL;
    return text_copy_size(buffer_text(&text), strcspn(buffer_text(&text), "\r\n"));
}

bool home_write(const char *relative, const char *text, failure *why)
{
    AUTO_FREE char *path = settings_home_path(relative);
    return file_replace(path, text, strlen(text), 0600, why);
}

void home_remove(const char *relative)
{
    AUTO_FREE char *path = settings_home_path(relative);
    unlink(path);
}

bool home_remember(const char *variable, const char *value, failure *why)
{
    AUTO_FREE char *path = settings_home_path("settings");
    AUTO_BUFFER buffer before = {0};
    if (access(path, F_OK) == 0 && !file_read_text(path, SETTINGS_MAX_BYTES, &before, why))
        return false;
    AUTO_FREE char *assignment = text_format("%s=", variable);
    AUTO_BUFFER buffer after = {0};
    for (char *rest = before.data; rest && *rest;) {
        const char *line = strsep(&rest, "\n");
        if (!text_starts_with(line, assignment))
            buffer_printf(&after, "%s\n", line);
    }
    /* The last line wins, also over one that spells the variable in another way. */
    buffer_printf(&after, "%s%s\n", assignment, value);
    return home_write("settings", after.data, why);
}

static bool write_if_missing(const char *relative, const char *text, failure *why)
{
    AUTO_FREE char *path = settings_home_path(relative);
    return access(path, F_OK) == 0 || home_write(relative, text, why);
}

static char *api_key_line(void)
{
    return text_format("%s\n", digest_random().hex);
}

char *fernet_key_line(void)
{
    unsigned char raw[FERNET_KEY_BYTES];
    if (getentropy(raw, sizeof raw) != 0)
        abort();
    char letters[FERNET_KEY_LETTERS + 1];
    EVP_EncodeBlock((unsigned char *)letters, raw, sizeof raw);
    for (char *at = letters; (at = strpbrk(at, "+/"));)
        *at = *at == '+' ? '-' : '_';
    return text_format("%s\n", letters);
}

static bool make_private_folder(const char *relative, failure *why)
{
    AUTO_FREE char *path = settings_home_path(relative);
    return folder_make(path, why) &&
           (chmod(path, 0700) == 0 ||
            fail(why, KIND_INVALID_REQUEST, "cannot make %s private: %s", path, strerror(errno)));
}

bool home_check_format(const char *folder, failure *why)
{
    AUTO_FREE char *path = text_format("%s/format", folder);
    AUTO_BUFFER buffer text = {0};
    if (!file_read(path, SMALL_FILE_MAX_BYTES, &text, why))
        return false;
    return text_equal(buffer_text(&text), HOME_FORMAT "\n") ||
           text_equal(buffer_text(&text), "1\n") ||
           fail(why, KIND_INVALID_REQUEST,
                "the data was written by a newer askq: this one reads format " HOME_FORMAT);
}

/* The broker keeps some ballast, so that askq can start on a full disk and runs be deleted. */
static void drop_ballast_if_full(const char *home)
{
    enum { ROOM_TO_START_BYTES = 1 << 20 };
    struct statvfs disk;
    if (statvfs(home, &disk) == 0 && disk.f_bavail * disk.f_frsize < ROOM_TO_START_BYTES)
        home_remove("run/ballast");
}

bool home_prepare(failure *why)
{
    AUTO_FREE char *home = settings_home_path("");
    drop_ballast_if_full(home);
    AUTO_FREE char *owner_key = api_key_line();
    AUTO_FREE char *gateway_key = api_key_line();
    AUTO_FREE char *fernet_key = fernet_key_line();
    return write_if_missing("format", HOME_FORMAT "\n", why) && home_check_format(home, why) &&
           home_write("format", HOME_FORMAT "\n", why) && make_private_folder("logs", why) &&
           make_private_folder("redis", why) && write_if_missing("gateway.key", gateway_key, why) &&
           write_if_missing("fernet.key", fernet_key, why) &&
           write_if_missing("owner.key", owner_key, why);
}

/* A record lock, unlike flock, tells who holds it and is not inherited by children. */
bool home_lock(failure *why)
{
    if (!make_private_folder("run", why))
        return false;
    AUTO_FREE char *path = settings_home_path("run/up.lock");
    int fd = open(path, O_RDWR | O_CREAT | O_CLOEXEC, 0600);
    if (fd < 0)
        return fail(why, KIND_INVALID_REQUEST, "cannot open %s: %s", path, strerror(errno));
    struct flock whole = {.l_type = F_WRLCK};
    if (fcntl(fd, F_SETLK, &whole) == 0)
        return true;
    close(fd);
    AUTO_FREE char *home = settings_home_path("");
    return fail(why, KIND_INVALID_REQUEST,
                "askq is already running in %s (process %d); `askq down` stops it", home,
                (int)home_holder());
}

pid_t home_holder(void)
{
    AUTO_FREE char *path = settings_home_path("run/up.lock");
    AUTO_CLOSE int fd = open(path, O_RDONLY | O_CLOEXEC);
    struct flock whole = {.l_type = F_WRLCK};
    return fd >= 0 && fcntl(fd, F_GETLK, &whole) == 0 && whole.l_type != F_UNLCK ? whole.l_pid : 0;
}

json_t *home_processes(void)
{
    AUTO_FREE char *path = settings_home_path("run/processes.json");
    return home_holder() > 0 ? json_load_file(path, 0, NULL) : NULL;
}
