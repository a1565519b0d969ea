#include "client/cli/up/llama.h"
#include "client/cli/up/environment.h"
#include "client/console/usage.h"
#include "common/file.h"
#include "common/memory.h"
#include "common/settings.h"
#include "common/text.h"
#include <errno.h>
#include <netinet/in.h>
#include <string.h>
#include <unistd.h>

/* The planner's defaults for llama.cpp, schema and reply included, fit in this. */
#define WINDOW_TOKENS "8192"
/* For the prompts of databases other than the last one asked. The server's default is 8 GiB. */
#define PROMPT_CACHE_MIB "1024"

static struct sockaddr_in loopback(int port)
{
    return (struct sockaddr_in){.sin_family = AF_INET,
                                .sin_port = htons((uint16_t)port),
                                .sin_addr.s_addr = htonl(INADDR_LOOPBACK)};
}

int llama_free_port(failure *why)
{
    AUTO_CLOSE int fd = socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0);
    struct sockaddr_in address = loopback(0);
    socklen_t size = sizeof address;
    if (fd < 0 || bind(fd, (struct sockaddr *)&address, size) != 0 ||
        getsockname(fd, (struct sockaddr *)&address, &size) != 0) {
        fail(why, KIND_INVALID_REQUEST, "no loopback port is free for the model: %s",
             strerror(errno));
        return 0;
    }
    return ntohs(address.sin_port);
}

void llama_configure(process *server, int port, const char *key)
{
    AUTO_FREE char *port_text = text_format("%d", port);
    /* Without --poll 0 an idle server spins on the cores that executors need. */
    const char *const *arguments =
        NAMES("--model", setting_text("llama_model"), "--host", "127.0.0.1", "--port", port_text,
              "--ctx-size", WINDOW_TOKENS, "--parallel", "1", "--poll", "0");
    for (; *arguments; arguments++)
        json_array_append_new(server->arguments, json_string_nocheck(*arguments));
    environment_set(server->environment, "LLAMA_API_KEY", key);
    /* Variables, because an older server would refuse these as flags. */
    environment_set(server->environment, "LLAMA_ARG_REASONING", "off");
    environment_set(server->environment, "LLAMA_ARG_CACHE_RAM", PROMPT_CACHE_MIB);
}

void llama_direct_planner(json_t *environment, int port, const char *key)
{
    AUTO_FREE char *url = text_format("http://127.0.0.1:%d/v1", port);
    const char *file = basename(setting_text("llama_model"));
    const char *extension = strstr(file, ".gguf");
    AUTO_FREE char *model =
        text_copy_size(file, extension ? (size_t)(extension - file) : strlen(file));
    environment_set(environment, "ASKQ_LLM_PROVIDER", "llamacpp");
    environment_set(environment, "ASKQ_LLM_URL", url);
    environment_set(environment, "ASKQ_LLM_KEY", key);
    environment_set(environment, "ASKQ_LLM_MODEL", model);
}

bool llama_is_ready(int port)
{
    static const char request[] = "GET /health HTTP/1.0\r\n\r\n";
    AUTO_CLOSE int fd = socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0);
    struct sockaddr_in address = loopback(port);
    struct timeval patience = {.tv_sec = 1};
    char status_line[sizeof "HTTP/1.1 200"] = {0};
    return fd >= 0 && setsockopt(fd, SOL_SOCKET, SO_RCVTIMEO, &patience, sizeof patience) == 0 &&
           connect(fd, (struct sockaddr *)&address, sizeof address) == 0 &&
           file_write_all(fd, request, strlen(request)) &&
           recv(fd, status_line, sizeof status_line - 1, MSG_WAITALL) > 0 &&
           strstr(status_line, " 200");
}
