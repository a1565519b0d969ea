#include "tests/sim/world.h"
#include <stdlib.h>

typedef struct packet {
    TAILQ_ENTRY(packet) entry;
    int peer;
    bool to_broker;
    int64_t due;
    message *content;
} packet;

static TAILQ_HEAD(, packet) in_flight = TAILQ_HEAD_INITIALIZER(in_flight);
static int64_t last_due[FIRST_WORKER_PEER + WORKER_COUNT][2];

static void post(int peer_index, bool to_broker, const message *sent, int64_t due)
{
    packet *posted = NEW(packet);
    *posted = (packet){.peer = peer_index, .to_broker = to_broker, .due = due};
    posted->content = message_with(message_type(sent), json_deep_copy(sent->head));
    for (size_t i = 0; i < sent->part_count; i++)
        message_add_part(posted->content, sent->parts[i]);
    TAILQ_INSERT_TAIL(&in_flight, posted, entry);
}

static void transmit(int peer_index, bool to_broker, const message *sent)
{
    if (fault(40))
        return;
    int64_t *due = &last_due[peer_index][to_broker];
    int64_t earliest = sim.now + (fault(60) ? random_below(3000) * MS : 0);
    *due = *due > earliest ? *due : earliest;
    post(peer_index, to_broker, sent, *due);
    if (fault(40))
        post(peer_index, to_broker, sent, *due + random_below(8000) * MS);
}

void network_to_broker(int from, const message *sent)
{
    transmit(from, true, sent);
}

bool network_to_peer(void *context, const peer *to, const message *sent)
{
    (void)context;
    transmit(to->route[0], false, sent);
    return true;
}

bool network_carries(const char *type, int id)
{
    const packet *each;
    TAILQ_FOREACH (each, &in_flight, entry)
        if (message_is(each->content, type) && field_integer(each->content->head, "id", -1) == id)
            return true;
    return false;
}

static void discard(packet *done)
{
    TAILQ_REMOVE(&in_flight, done, entry);
    message_destroy(&done->content);
    free(done);
}

void network_deliver(broker *target)
{
    for (packet *next = TAILQ_FIRST(&in_flight); next;) {
        packet *current = next;
        next = TAILQ_NEXT(current, entry);
        if (current->due > sim.now)
            continue;
        peer from = {.size = 1, .route = {(uint8_t)current->peer}};
        if (current->to_broker && target)
            broker_receive(target, &from, NULL, &current->content, sim.now);
        else if (!current->to_broker && current->peer == CLIENT_PEER)
            client_receive(current->content);
        else if (!current->to_broker && current->peer == OWNER_PEER)
            owner_receive(current->content);
        else if (!current->to_broker && current->peer == COURIER_PEER)
            courier_receive(current->content);
        else if (!current->to_broker)
            workers_receive(current->peer - FIRST_WORKER_PEER, current->content);
        discard(current);
    }
}

void network_clear(void)
{
    while (!TAILQ_EMPTY(&in_flight))
        discard(TAILQ_FIRST(&in_flight));
    memset(last_due, 0, sizeof last_due);
}
