#include "client/cli/up/revived.h"
#include "client/console/terminal.h"
#include "common/file.h"
#include "common/memory.h"
#include "common/settings.h"
#include "common/text.h"
#include <dirent.h>
#include <fnmatch.h>
#include <string.h>
#include <unistd.h>

enum { FILE_MAX_BYTES = 256 << 20 };

#define PEER_SUFFIX ".peer.json"

/* An absent file reads as an empty one. */
static bool read_in(const char *folder, const char *name, buffer *out, failure *why)
{
    AUTO_FREE char *path = text_format("%s/%s", folder, name);
    return access(path, F_OK) != 0 || file_read(path, FILE_MAX_BYTES, out, why);
}

typedef enum { HOME_LACKS_IT, SAME_IN_BOTH, DIFFERENT } likeness;

static likeness compare(const char *home, const char *staging, const char *name)
{
    AUTO_BUFFER buffer own = {0};
    AUTO_BUFFER buffer restored = {0};
    failure unreadable;
    if (!read_in(home, name, &own, &unreadable) || own.size == 0)
        return HOME_LACKS_IT;
    read_in(staging, name, &restored, &unreadable);
    return text_equal(buffer_text(&own), buffer_text(&restored)) ? SAME_IN_BOTH : DIFFERENT;
}

/* The broker drops every key that the file `revoked` lists, as lines of "HASH TENANT/NAME". */
static bool merge_revocations(const char *home, const char *staging, failure *why)
{
    AUTO_BUFFER buffer known = {0};
    AUTO_BUFFER buffer merged = {0};
    if (!read_in(home, "revoked", &known, why) || !read_in(staging, "revoked", &merged, why))
        return false;
    for (char *rest = known.data; rest && *rest;) {
        const char *line = strsep(&rest, "\n");
        if (!strchr(line, ' ') || strstr(buffer_text(&merged), line))
            continue;
        buffer_printf(&merged, "%s\n", line);
        say(stdout, STYLE_PLAIN, "The key%s was revoked since the backup, and stays revoked.\n",
            strchr(line, ' '));
    }
    AUTO_FREE char *path = text_format("%s/revoked", staging);
    return merged.size == 0 || file_replace(path, merged.data, merged.size, 0600, why);
}

static int is_peer_file(const struct dirent *entry)
{
    return fnmatch("*" PEER_SUFFIX, entry->d_name, FNM_PERIOD) == 0;
}

/* Revoking credentials removes their file, so what this same broker no longer has was revoked. */
static void drop_revoked_credentials(const char *home, const char *staging)
{
    if (compare(home, staging, "curve/broker.json") != SAME_IN_BOTH)
        return;
    AUTO_FREE char *folder = text_format("%s/curve", staging);
    AUTO_FREE struct dirent **entries = NULL;
    int count = scandir(folder, &entries, is_peer_file, alphasort);
    for (int index = 0; index < count; index++) {
        AUTO_FREE struct dirent *entry = entries[index];
        AUTO_FREE char *own = text_format("%s/curve/%s", home, entry->d_name);
        AUTO_FREE char *restored = text_format("%s/%s", folder, entry->d_name);
        if (access(own, F_OK) != 0 && unlink(restored) == 0)
            say(stdout, STYLE_PLAIN,
                "The credentials %.*s were revoked since the backup, and stay revoked.\n",
                (int)(strlen(entry->d_name) - strlen(PEER_SUFFIX)), entry->d_name);
    }
}

bool revived_keep_out(const char *staging, failure *why)
{
    AUTO_FREE char *home = settings_home_path("");
    if (!merge_revocations(home, staging, why))
        return false;
    drop_revoked_credentials(home, staging);
    if (compare(home, staging, "owner.key") == DIFFERENT)
        say(stderr, STYLE_WARNING, "warning: the owner's key is now the one in the backup.\n");
    say(stderr, STYLE_WARNING,
        "warning: a key that was revoked after the backup works again, unless this home has a "
        "record of that. Check `askq key list` and `askq credentials list`.\n");
    return true;
}
