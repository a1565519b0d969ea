find_library(PG_QUERY_LIBRARY pg_query REQUIRED)

askq_library(askq_sql)
target_link_libraries(askq_sql PUBLIC askq_proto ${PG_QUERY_LIBRARY})
askq_unit_tests(sql askq_sql PkgConfig::sqlite)
askq_fuzzer(sql_resolve askq_sql)

add_executable(bench_resolve EXCLUDE_FROM_ALL ${PROJECT_SOURCE_DIR}/tests/bench/resolve.c)
target_link_libraries(bench_resolve PRIVATE askq_sql)
set_target_properties(bench_resolve PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})
