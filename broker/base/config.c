#include "broker/base/config.h"
#include "common/settings.h"
#include <math.h>

static int64_t duration(const char *name, double seconds_per_unit)
{
    /* About 300 years, so that adding it to a time cannot overflow. */
    static const double longest_s = 1e10;
    return (int64_t)(fmin(setting_number(name) * seconds_per_unit, longest_s) * (double)SECOND);
}

broker_config config_from_settings(void)
{
    enum { DAY_S = 86400, MIB = 1 << 20 };
    return (broker_config){
        .owner_key = setting_text("owner_key"),
        .gateway_key = setting_text("gateway_key"),
        .row_cap = setting_integer("row_cap"),
        .max_row_cap = setting_integer("max_row_cap"),
        .input_row_cap = setting_integer("input_row_cap"),
        .timeout = duration("timeout", 1),
        .max_timeout = duration("max_timeout", 1),
        .deadline = duration("deadline", 1),
        .repairs = setting_integer("repairs"),
        .max_repairs = setting_integer("max_repairs"),
        .candidates = setting_integer("candidates"),
        .max_candidates = setting_integer("max_candidates"),
        .max_sql_blocks = setting_integer("max_sql_blocks"),
        .max_python_blocks = setting_integer("max_python_blocks"),
        .max_run_tokens = setting_integer("max_run_tokens"),
        .repair_empty = setting_on("repair_empty"),
        .critique = setting_on("critique"),
        .mend = setting_on("mend"),
        .doubts = setting_on("doubts"),
        .low_confidence = setting_number("low_confidence"),
        .requests_per_minute = setting_integer("requests_per_minute"),
        .max_queued = setting_integer("max_queued"),
        .source_patience = duration("source_patience", 1),
        .lease = duration("lease", 1),
        .retention = duration("retention", DAY_S),
        .catalog_refresh = duration("catalog_refresh", 1),
        .link_lifetime = duration("link_lifetime", 1),
        .webhook_hosts = setting_text("webhook_hosts"),
        .mail_domains = setting_text("mail_domains"),
        .delivery_attempts = setting_integer("delivery_attempts"),
        .takes_sign_ins = setting_text("oidc_issuer") != NULL,
        .absence = duration("oidc_absence", DAY_S),
        .currency = setting_text("currency") ? setting_text("currency") : "",
        .cache_bytes = setting_integer("cache_mb") * MIB,
        .held_bytes = setting_integer("held_mb") * MIB,
    };
}
