/* askq db remove and askq tenant remove. The broker has no files, so it names the uploads that
 * nothing reads any more, and its client deletes them. */
#include "client/cli/commands.h"
#include "client/cli/show/grid.h"
#include "client/console/terminal.h"
#include "common/json.h"
#include "common/memory.h"
#include "common/settings.h"
#include "proto/upload_folder.h"

/* The home's uploads are its own broker's. A home that was restored from another broker's backup
 * has folders of the very same names, and still reads them. */
static bool knows_uploads(void)
{
    failure ignored;
    return settings_load(FOR_EXECUTOR, &ignored) &&
           (setting_text("uploads") || !(setting_text("broker") || setting_text("credentials")));
}

static bool remove_named(invocation *call, const char *type, const char *confirmation)
{
    AUTO_MESSAGE message *reply =
        invocation_request(call, type, invocation_fields(call, "name", NO_NAMES));
    if (!reply)
        return false;
    size_t index;
    json_t *each;
    json_array_foreach (field(reply->head, "unused_uploads"), index, each) {
        const char *folder = json_string_value(each);
        if (folder && !(knows_uploads() && upload_folder_remove(folder)))
            say(stderr, STYLE_PLAIN,
                "The uploaded files in %s cannot be deleted from here. Nothing reads them now.\n",
                folder);
    }
    if (call->json)
        print_reply(reply);
    else
        say(stdout, STYLE_PLAIN, "%s %s.\n", confirmation, call->arguments[0]);
    return true;
}

bool command_db_remove(invocation *call)
{
    return remove_named(call, "source.remove", "Removed");
}

bool command_tenant_remove(invocation *call)
{
    return remove_named(call, "tenant.remove", "Removed the tenant");
}
