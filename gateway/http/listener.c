#include "gateway/http/listener.h"
#include "common/memory.h"
#include "common/settings.h"
#include "common/text.h"
#include <errno.h>
#include <netdb.h>
#include <netinet/tcp.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>

/* Leaves errno set when it gives -1. */
static int listen_at(const struct addrinfo *address)
{
    AUTO_CLOSE int fd = socket(address->ai_family, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0);
    int on = 1;
    /* Or the kernel would take megabytes of rows for each reader that has stopped reading. */
    int unsent_max_bytes = 128 << 10;
    if (fd >= 0)
        setsockopt(fd, IPPROTO_TCP, TCP_NOTSENT_LOWAT, &unsent_max_bytes, sizeof unsent_max_bytes);
    if (fd < 0 || setsockopt(fd, SOL_SOCKET, SO_REUSEADDR, &on, sizeof on) < 0 ||
        bind(fd, address->ai_addr, address->ai_addrlen) < 0 || listen(fd, SOMAXCONN) < 0)
        return -1;
    int listening = fd;
    fd = -1;
    return listening;
}

static int listen_on(const char *host, const char *port, failure *why)
{
    struct addrinfo hints = {.ai_socktype = SOCK_STREAM, .ai_flags = AI_NUMERICSERV};
    struct addrinfo *found = NULL;
    int status = getaddrinfo(host, port, &hints, &found);
    if (status != 0) {
        fail(why, KIND_INVALID_REQUEST, "cannot listen on %s: %s", host, gai_strerror(status));
        return -1;
    }
    int fd = listen_at(found);
    if (fd < 0)
        fail(why, KIND_INVALID_REQUEST, "cannot listen on %s:%s: %s", host, port, strerror(errno));
    freeaddrinfo(found);
    return fd;
}

static char *url_of(int fd, const char *host)
{
    struct sockaddr_storage address;
    socklen_t size = sizeof address;
    char port[NI_MAXSERV] = "";
    if (getsockname(fd, (struct sockaddr *)&address, &size) == 0)
        getnameinfo((struct sockaddr *)&address, size, NULL, 0, port, sizeof port, NI_NUMERICSERV);
    if (text_equal(host, "0.0.0.0"))
        host = "127.0.0.1";
    if (text_equal(host, "::"))
        host = "::1";
    return text_format(strchr(host, ':') ? "http://[%s]:%s" : "http://%s:%s", host, port);
}

int listener_open(char **url, failure *why)
{
    const char *address = setting_text("http");
    const char *colon = strrchr(address, ':');
    if (!colon) {
        fail(why, KIND_INVALID_REQUEST, "ASKQ_HTTP is off, so a gateway has nothing to serve");
        return -1;
    }
    size_t bracket = address[0] == '[' && colon[-1] == ']';
    AUTO_FREE char *host =
        text_copy_size(address + bracket, (size_t)(colon - address) - 2 * bracket);
    int fd = listen_on(host, colon + 1, why);
    if (fd < 0 && !setting_is_given("http"))
        fd = listen_on(host, "0", why);
    if (fd >= 0)
        *url = url_of(fd, host);
    return fd;
}
