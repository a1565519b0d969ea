/* askq-gateway serves HTTP. `askq-gateway mcp` serves MCP on standard input and output. */
#include "common/json_pool.h"
#include "common/log.h"
#include "common/settings.h"
#include "common/text.h"
#include "gateway/api/assets.h"
#include "gateway/api/excel.h"
#include "gateway/api/routes.h"
#include "gateway/http/server.h"
#include "gateway/mcp/over_stdio.h"
#include "gateway/mcp/tools.h"
#include "gateway/signin/sign_in.h"

enum { EXIT_NO_BROKER = 4 };

static bool serve_http(failure *why)
{
    if (!setting_text("gateway_key"))
        return fail(why, KIND_INVALID_REQUEST,
                    "ASKQ_GATEWAY_KEY is not set; it must be the same as the broker's");
    broker_link *link = sign_in_load(why) && assets_load(why) ? link_from_settings(why) : NULL;
    bool served = link && server_run(&link, routes_dispatch, routes_is_upload, why);
    assets_unload();
    sign_in_unload();
    return served;
}

int main(int argc, char **argv)
{
    json_allocator_install();
    if (argc == 2 && text_equal(argv[1], EXCEL_WRITER_ARGUMENT))
        return excel_writer_main();
    /* Only the stdio server is a client in its own right, and so only it loads a user's key. */
    bool stdio = argc > 1 && text_equal(argv[1], "mcp");
    if (stdio)
        settings_start_program("askq mcp", FOR_CLIENT, argc - 1, argv + 1);
    else
        settings_start_program("askq-gateway", FOR_GATEWAY, argc, argv);

    failure why;
    bool served = tools_load(&why) && (stdio ? mcp_serve_stdio(&why) : serve_http(&why));
    tools_unload();
    if (served)
        return 0;
    log_write(LEVEL_ERROR, NULL, "%s", why.message);
    return failure_is(&why, KIND_NO_BROKER) ? EXIT_NO_BROKER : 1;
}
