#include "executor/source/mysql_socket.h"
#include "common/memory.h"
#include "common/text.h"
#include <poll.h>
#include <string.h>
#include <sys/socket.h>

void mysql_rows_release(MYSQL_RES **rows)
{
    mysql_free_result(*rows);
    *rows = NULL;
}

/* An operation cannot be dropped halfway, but it ends by itself on a socket that is shut. */
void mysql_socket_cut(mysql_socket *self)
{
    shutdown(mysql_get_socket(self->client), SHUT_RDWR);
    self->is_cut = true;
}

int mysql_socket_wait(mysql_socket *self, int wanted)
{
    short events = (short)((wanted & MYSQL_WAIT_READ ? POLLIN : 0) |
                           (wanted & MYSQL_WAIT_WRITE ? POLLOUT : 0));
    struct pollfd watched[] = {{.fd = mysql_get_socket(self->client), .events = events},
                               {.fd = self->call->cancel_fd, .events = POLLIN}};
    while (!watched[0].revents) {
        poll(watched, COUNT_OF(watched), call_remaining_ms(self->call));
        if (watched[1].revents || call_remaining_ms(self->call) == 0) {
            mysql_socket_cut(self);
            return MYSQL_WAIT_TIMEOUT;
        }
    }
    return wanted & (MYSQL_WAIT_READ | MYSQL_WAIT_WRITE);
}

bool mysql_socket_open(mysql_socket *self, const mysql_target *target, const char *password)
{
    const rest_target *url = &target->url;
    /* An IPv6 address loses its brackets. */
    const char *name = url->host + (*url->host == '[');
    AUTO_FREE char *host = text_copy_size(name, strcspn(name, "]"));
    self->client = mysql_target_client(target);
    self->is_cut = false;
    MYSQL *connected;
    /* With no password at all, the client would take MYSQL_PWD. */
    MYSQL_AWAIT(self, mysql_real_connect, &connected, self->client,
                target->socket ? "localhost" : host, url->user, password ? password : "", url->path,
                (unsigned)strtoul(url->port, NULL, 10), target->socket, 0);
    return connected != NULL;
}

void mysql_socket_close(mysql_socket *self)
{
    if (self->client)
        mysql_close(self->client);
    self->client = NULL;
}

bool mysql_socket_send(mysql_socket *self, const char *sql, MYSQL_RES **rows)
{
    int failed;
    MYSQL_AWAIT(self, mysql_real_query, &failed, self->client, sql, strlen(sql));
    if (failed || !rows)
        return !failed;
    MYSQL_AWAIT(self, mysql_store_result, rows, self->client);
    return *rows != NULL;
}
