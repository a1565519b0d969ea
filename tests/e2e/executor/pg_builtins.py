"""Which of PostgreSQL's built-in functions the guard passes, worked out from a server's pg_proc.

To write the guard's lists again, in tests/e2e:

    python3 -m executor.pg_builtins > ../../executor/guard/postgres_builtins.inc
"""

import re
import textwrap

from harness import Postgres

CALLABLE = """
SELECT proname, bool_and(provolatile = 'i'),
       bool_or(1 BETWEEN pronargs - pronargdefaults AND pronargs)
FROM pg_proc
WHERE pronamespace = 'pg_catalog'::regnamespace AND prorettype <> 'internal'::regtype
  AND NOT 'internal'::regtype::oid = ANY (proargtypes)
GROUP BY proname
"""

# Not immutable, but only because they follow the clock, chance, the zone, the locale or a type.
# ts_rewrite also has a form that runs query text, which the guard refuses by its argument count.
ALSO_COMPUTING = re.compile(
    r"""age | anytextcat | textanycat | array_to_(json|string) | concat(_ws)? | format | length
    | convert(_from|_to)? | quote_(literal|nullable) | enum_(first|last|range) | money | numeric
    | (date|time|timestamp|timestamptz|timetz|interval)(_(cmp|eq|ne|[lg][et]|pl|mi)_\w+)?
    | date_(part|trunc) | extract | generate_series | in_range | overlaps | make_timestamptz
    | now | (clock|statement|transaction)_timestamp | timeofday | timezone | random
    | gen_random_uuid | jsonb?_\w+ | row_to_json | xml | xml_is_well_formed | aclexplode
    | to_(char|date|jsonb?|number|timestamp|tsquery|tsvector) | \w+to_tsquery
    | ts_(debug|headline|match_t[qt]|parse|rewrite|token_type) | get_current_ts_config
    | pg_(typeof|collation_for|column_size|char_to_encoding|encoding_to_char|options_to_table)
    | pg_timezone_(names|abbrevs) | \w+(send|_in|_out) | aclitem(in|out) | current_(user|database)
    | session_user | current_schemas? | version | getdatabaseencoding | pg_client_encoding
    | pg_backend_pid""",
    re.VERBOSE,
)
# They describe the database's objects or settings, and change nothing.
DESCRIBING = re.compile(
    r"""(col|obj|shobj)_description | current_setting | format_type | oidvectortypes | regclass
    | has_\w+_privilege | pg_has_role | row_security_active | to_reg\w+ | pg_\w+_is_visible
    | pg_get_(\w+def|expr|function_\w+|keywords|serial_sequence|userbyid) | pg_describe_object
    | pg_(database|indexes|relation|table|total_relation)_size | pg_partition_(ancestors|tree)
    | pg_is_in_recovery | pg_postmaster_start_time | inet_(client|server)_(addr|port)
    | pg_column_compression""",
    re.VERBOSE,
)
# What later releases added, and casts that are written like calls.
NOT_IN_EVERY_CATALOG = """
    any_value array_reverse array_sample array_shuffle array_sort casefold crc32 crc32c date_add
    date_subtract erf erfc gamma inet json json_agg_strict json_object_agg_strict
    json_object_agg_unique json_object_agg_unique_strict jsonb jsonb_agg_strict
    jsonb_object_agg_strict jsonb_object_agg_unique jsonb_object_agg_unique_strict lgamma
    random_normal system_user to_bin to_oct unicode_assigned unicode_version uuid
    uuid_extract_timestamp uuid_extract_version uuidv4 uuidv7 xmltext
"""


def classify(server):
    """Sets of names: computing, describing, refused, and the refused that take one argument."""
    computing, describing, refused, unary = set(NOT_IN_EVERY_CATALOG.split()), set(), set(), set()
    for name, immutable, takes_one in server.query("postgres", CALLABLE):
        if immutable or name in computing or ALSO_COMPUTING.fullmatch(name):
            computing.add(name)
        elif DESCRIBING.fullmatch(name):
            describing.add(name)
        else:
            refused.add(name)
            if takes_one:
                unary.add(name)
    return computing, describing, refused, unary


def print_list(variable, names):
    lines = textwrap.wrap(" ".join(sorted(names)), 92)
    print(f"\nstatic const char {variable}[] =")
    print("\n".join(f'    "{line} "' for line in lines) + ";")


if __name__ == "__main__":
    with Postgres() as cluster:
        computes, describes, _, refused_unary = classify(cluster)
    print("/* Written by tests/e2e/executor/pg_builtins.py. Sorted; each ends in a space. */")
    print_list("computing_names", computes)
    print_list("describing_names", describes)
    print_list("refused_unary_names", refused_unary)
