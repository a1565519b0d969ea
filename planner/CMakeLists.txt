askq_library(askq_planner)
target_link_libraries(askq_planner PUBLIC askq_sql PkgConfig::curl PkgConfig::sqlite PkgConfig::utf8proc
                                          PkgConfig::crypto m)
askq_program(askq-planner main.c askq_planner)

file(GLOB prompts CONFIGURE_DEPENDS prompts/*)
askq_data(prompts ${prompts})

askq_unit_tests(planner askq_planner)
askq_fuzzer(model_reply askq_planner)
