#include "executor/guard/mysql_functions.h"
#include "common/memory.h"
#include "executor/guard/mysql_lexer.h"

static const char grammar_words[] =
    " against all and any as between bigint binary both by case char character columns cube"
    " datetime dec decimal distinct distinctrow div double else escape except exists float for"
    " from group groups having in index int intersect interval join key lateral leading like mod"
    " nchar not numeric of on or over partition range regexp rlike rollup row rows select sets"
    " some straight_join then to trailing union using values varbinary varchar when where xor ";

static const char numbers[] =
    " abs acos asin atan atan2 bin bit_count ceil ceiling conv cos cot crc32 crc32c degrees exp"
    " floor greatest least ln log log10 log2 oct pi pow power radians rand round sign sin sqrt"
    " tan trunc truncate ";

static const char aggregates[] =
    " any_value avg bit_and bit_or bit_xor count cume_dist dense_rank first_value group_concat"
    " grouping json_arrayagg json_objectagg lag last_value lead max median min nth_value ntile"
    " percent_rank percentile_cont percentile_disc rank row_number std stddev stddev_pop"
    " stddev_samp sum var_pop var_samp variance ";

static const char strings[] =
    " ascii bin_to_uuid bit_length char_length character_length charset chr coercibility"
    " collation concat concat_ws elt export_set extractvalue field find_in_set format"
    " format_bytes from_base64 hex inet6_aton inet6_ntoa inet_aton inet_ntoa insert instr"
    " is_ipv4 is_ipv4_compat is_ipv4_mapped is_ipv6 is_uuid lcase left length lengthb locate"
    " lower lpad ltrim make_set match md5 mid natural_sort_key octet_length ord position quote"
    " regexp_instr regexp_like regexp_replace regexp_substr repeat replace reverse right rpad"
    " rtrim sformat sha sha1 sha2 soundex space strcmp substr substring substring_index"
    " to_base64 trim ucase uncompress uncompressed_length unhex upper uuid uuid_to_bin"
    " weight_string ";

static const char dates[] =
    " add_months adddate addtime convert_tz curdate current_date current_time current_timestamp"
    " curtime date date_add date_format date_sub datediff day dayname dayofmonth dayofweek"
    " dayofyear extract from_days from_unixtime get_format hour last_day localtime"
    " localtimestamp makedate maketime microsecond minute month monthname now period_add"
    " period_diff quarter sec_to_time second str_to_date subdate subtime sysdate time"
    " time_format time_to_sec timediff timestamp timestampadd timestampdiff to_char to_days"
    " to_seconds unix_timestamp utc_date utc_time utc_timestamp week weekday weekofyear year"
    " yearweek ";

static const char documents[] =
    " column_exists column_get column_json column_list json_array json_array_append"
    " json_array_insert json_compact json_contains json_contains_path json_depth json_detailed"
    " json_equals json_exists json_extract json_insert json_keys json_length json_loose"
    " json_merge json_merge_patch json_merge_preserve json_normalize json_object json_overlaps"
    " json_pretty json_query json_quote json_remove json_replace json_schema_valid json_search"
    " json_set json_table json_type json_unquote json_valid json_value ";

static const char places[] =
    " linestring mbrcontains mbrintersects mbrwithin point polygon st_area st_asbinary"
    " st_asgeojson st_astext st_aswkt st_buffer st_centroid st_contains st_crosses st_disjoint"
    " st_distance st_distance_sphere st_envelope st_equals st_geohash st_geometrytype"
    " st_geomfromgeojson st_geomfromtext st_geomfromwkb st_intersection st_intersects st_isempty"
    " st_isvalid st_latitude st_length st_longitude st_numpoints st_overlaps st_pointfromtext"
    " st_srid st_touches st_union st_within st_x st_y ";

static const char others[] =
    " cast coalesce convert current_role current_user database if ifnull isnull nullif nvl nvl2"
    " schema session_user user version ";

/* They wait, lock, read files, or use what a session or a sequence remembers. */
static const char barred[] =
    " benchmark binlog_gtid_pos des_decrypt des_encrypt found_rows get_lock is_free_lock"
    " is_used_lock last_insert_id lastval load_file master_gtid_wait master_pos_wait nextval"
    " release_all_locks release_lock row_count setval sleep source_pos_wait sys_eval sys_exec"
    " uuid_short wait_for_executed_gtid_set ";

bool mysql_is_grammar_word(const char *word)
{
    return mysql_word_in(word, grammar_words);
}

bool mysql_is_pure_function(const char *name)
{
    static const char *const groups[] = {aggregates, dates,     others, strings,
                                         numbers,    documents, places};
    for (size_t i = 0; i < COUNT_OF(groups); i++)
        if (mysql_word_in(name, groups[i]))
            return true;
    return false;
}

bool mysql_is_barred_function(const char *name)
{
    return mysql_word_in(name, barred);
}
