pkg_check_modules(hiredis REQUIRED IMPORTED_TARGET hiredis)
pkg_check_modules(ssl REQUIRED IMPORTED_TARGET libssl)
find_package(Threads REQUIRED)
askq_library(askq_broker)
target_link_libraries(askq_broker PUBLIC askq_proto PkgConfig::hiredis PkgConfig::ssl
  PkgConfig::curl Threads::Threads)
askq_program(askq-broker main.c askq_broker)
askq_unit_tests(broker askq_broker)
if(ASKQ_TESTS)
  add_test(NAME broker_layers
    COMMAND python3 ${PROJECT_SOURCE_DIR}/tests/unit/broker/layers.py $<TARGET_OBJECTS:askq_broker>
    COMMAND_EXPAND_LISTS)
  add_executable(due_times ${PROJECT_SOURCE_DIR}/tests/e2e/saved/due_times.c)
  target_link_libraries(due_times PRIVATE askq_broker)
  set_target_properties(due_times PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests)
  add_subdirectory(${PROJECT_SOURCE_DIR}/tests/sim sim)
endif()
