pkg_check_modules(pq REQUIRED IMPORTED_TARGET libpq)
pkg_check_modules(mariadb REQUIRED IMPORTED_TARGET libmariadb>=3.3)
pkg_check_modules(pcre2 REQUIRED IMPORTED_TARGET libpcre2-8)
find_package(Threads REQUIRED)

askq_library(askq_executor)
target_link_libraries(askq_executor PUBLIC askq_sql PkgConfig::sqlite PkgConfig::pq PkgConfig::curl
                                           PkgConfig::crypto PkgConfig::pcre2 PkgConfig::utf8proc
                                           PkgConfig::mariadb Threads::Threads m
                                           ${CMAKE_DL_LIBS})
askq_data(files files/workbook.py)
askq_program(askq-executor main.c askq_executor)
askq_unit_tests(executor askq_executor)
askq_fuzzer(kql_guard askq_executor)
askq_fuzzer(esql_guard askq_executor)
askq_fuzzer(mysql_guard askq_executor)
askq_fuzzer(postgres_guard askq_executor)
askq_fuzzer(sqlite_guard askq_executor)
