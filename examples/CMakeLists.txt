# Built for the tests only, and never installed.
if(ASKQ_TESTS)
  add_executable(example_ask ask.c)
  target_link_libraries(example_ask PRIVATE askq_shared)
  set_target_properties(example_ask PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/examples)
endif()
