find_library(PG_QUERY_LIBRARY pg_query REQUIRED)

askq_library(askq_sql)
target_link_libraries(askq_sql PUBLIC askq_proto ${PG_QUERY_LIBRARY})
askq_unit_tests(sql askq_sql PkgConfig::sqlite)
askq_fuzzer(sql_resolve askq_sql)
