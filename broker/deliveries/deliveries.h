/* Finished runs on their way to a mailbox or a webhook. Each is stored in the batch that ends its
 * run, and is tried until a courier says that it arrived, or it becomes a dead letter. */
#pragma once
#include "broker/deliveries/destination.h"
#include "broker/runs/runs.h"

typedef struct deliveries deliveries;

deliveries *deliveries_new(runs_ground ground, runs *all_runs);
/* After the runs and errands, and before the records. */
void deliveries_destroy(deliveries **self);
/* Once the records are loaded. */
void deliveries_open(deliveries *self);

/* Whether the tenant may add to those that wait. */
bool deliveries_have_room(const deliveries *self, const char *tenant_name, failure *why);
/* The same run and destination again add nothing. */
void delivery_add(deliveries *self, const run *ended, delivery_kind kind, const char *to);
/* On each tick: finds those whose time has come. */
void deliveries_wake(deliveries *self);
/* Starts their attempts. It costs next to nothing when there are none. */
void deliveries_send(deliveries *self);
void deliveries_remove_tenant(deliveries *self, const char *tenant_name);
bool deliveries_have_courier(const deliveries *self);
/* Of all tenants for NULL. */
int64_t deliveries_pending(const deliveries *self, const char *tenant_name);
int64_t deliveries_dead(const deliveries *self);

/* What signs this user's webhooks; made on first use. Borrowed. */
const char *webhook_secret(deliveries *self, const char *tenant_name, const char *user);
/* Its next use makes a new one. */
void webhook_secret_discard(deliveries *self, const char *tenant_name, const char *user);

/* Each ends its call, now or later. */
typedef void deliveries_handler(deliveries *self, call *asked);
deliveries_handler on_delivery_list, on_delivery_retry, on_delivery_draw, on_webhook_secret;
