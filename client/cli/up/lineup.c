#include "client/cli/up/lineup.h"
#include "client/cli/home.h"
#include "client/cli/up/environment.h"
#include "client/cli/up/llama.h"
#include "client/console/usage.h"
#include "common/digest.h"
#include "common/file.h"
#include "common/memory.h"
#include "common/settings.h"
#include "common/text.h"
#include <string.h>

enum { WORKERS_MAX = 256 };

static const struct {
    const char *role;
    const char *count_setting;
    unsigned program;
} roles[] = {
    {"sandbox", "sandboxes", FOR_SANDBOX},
    {"executor", "executors", FOR_EXECUTOR},
    {"planner", "planners", FOR_PLANNER},
    {"courier", "couriers", FOR_COURIER},
};

/* The pointer is good until the next addition. */
static process *add(lineup *self, const char *name, stage when, unsigned program,
                    const char *const *arguments)
{
    self->members = memory_resize(self->members, self->count + 1, sizeof *self->members);
    process *added = &self->members[self->count++];
    *added = (process){.name = text_copy(name),
                       .stage = when,
                       .arguments = json_array(),
                       .environment = environment_for(program)};
    for (; *arguments; arguments++)
        json_array_append_new(added->arguments, json_string_nocheck(*arguments));
    return added;
}

static process *add_sibling(lineup *self, const char *name, const char *part, stage when,
                            unsigned program)
{
    AUTO_FREE char *file = text_format("askq-%s", part);
    AUTO_FREE char *path = path_beside_program(file);
    return add(self, name, when, program, NAMES(path));
}

static bool add_redis(lineup *self, failure *why)
{
    const char *fsync = setting_text("redis_fsync");
    if (!text_in(fsync, NAMES("always", "everysec")))
        return fail(why, KIND_USAGE, "ASKQ_REDIS_FSYNC must be always or everysec");
    AUTO_FREE char *memory = text_format("%lldmb", (long long)setting_integer("redis_memory_mb"));
    /* A socket's path is limited to about 100 bytes, so it is relative to Redis's own folder. */
    process *redis =
        add(self, "redis", STAGE_STORE, 0,
            NAMES("redis-server", "--port", "0", "--unixsocket", "../run/redis.sock",
                  "--unixsocketperm", "700", "--save", "", "--appendonly", "yes", "--appendfsync",
                  fsync, "--maxmemory", memory, "--maxmemory-policy", "noeviction"));
    redis->folder = settings_home_path("redis");
    redis->essential = true;
    return true;
}

static bool may_deliver(void)
{
    return setting_text("webhook_hosts") || setting_text("mail_domains");
}

static bool add_workers(lineup *self, failure *why)
{
    for (size_t index = 0; index < COUNT_OF(roles); index++) {
        int64_t count = setting_integer(roles[index].count_setting);
        if (count > WORKERS_MAX) {
            return fail(why, KIND_USAGE, "--%s may be at most %d", roles[index].count_setting,
                        WORKERS_MAX);
        }
        if (roles[index].program == FOR_COURIER && !may_deliver())
            continue;
        for (int number = 1; number <= count; number++) {
            const char *role = roles[index].role;
            AUTO_FREE char *name = text_format("%s-%d", role, number);
            add_sibling(self, name, role, STAGE_WORKERS, roles[index].program)->role = role;
        }
    }
    return true;
}

static void add_gateway(lineup *self)
{
    process *gateway = add_sibling(self, "gateway", "gateway", STAGE_WORKERS, FOR_GATEWAY);
    AUTO_FREE char *url_file = settings_home_path("run/gateway.url");
    environment_set(gateway->environment, "ASKQ_URL_FILE", url_file);
}

static bool add_llama(lineup *self, failure *why)
{
    self->model_port = llama_free_port(why);
    if (self->model_port == 0)
        return false;
    digest key = digest_random();
    for (size_t index = 0; index < self->count; index++)
        if (text_equal(self->members[index].role, "planner"))
            llama_direct_planner(self->members[index].environment, self->model_port, key.hex);
    process *server = add(self, "llama", STAGE_SERVICES, 0, NAMES(setting_text("llama_server")));
    llama_configure(server, self->model_port, key.hex);
    return true;
}

bool lineup_has_provider(void)
{
    return setting_is_given("llm_provider") || setting_is_given("llm_url");
}

bool lineup_from_settings(lineup *out, failure *why)
{
    if (!setting_text("redis_url") && !add_redis(out, why))
        return false;
    add_sibling(out, "broker", "broker", STAGE_SERVICES, FOR_BROKER)->essential = true;
    if (!add_workers(out, why))
        return false;
    if (!text_equal(setting_text("http"), "off"))
        add_gateway(out);
    bool needs_model = setting_integer("planners") > 0 && !lineup_has_provider();
    return !needs_model || !setting_text("llama_model") || add_llama(out, why);
}

void lineup_keep_gateway_port(const lineup *self)
{
    const process *gateway = lineup_find(self, "gateway");
    AUTO_FREE char *url = home_read_line("run/gateway.url");
    const char *wanted = setting_text("http");
    const char *host_end = wanted ? strrchr(wanted, ':') : NULL;
    const char *port = url ? strrchr(url, ':') : NULL;
    if (gateway && host_end && port) {
        AUTO_FREE char *address = text_format("%.*s%s", (int)(host_end - wanted), wanted, port);
        environment_set(gateway->environment, "ASKQ_HTTP", address);
    }
}

void lineup_release(lineup *self)
{
    for (size_t index = 0; index < self->count; index++)
        process_release(&self->members[index]);
    free(self->members);
}

process *lineup_find(const lineup *self, const char *name)
{
    for (size_t index = 0; index < self->count; index++)
        if (text_equal(self->members[index].name, name))
            return &self->members[index];
    return NULL;
}
