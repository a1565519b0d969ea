file(GLOB worker_sources CONFIGURE_DEPENDS *.c)
list(FILTER worker_sources EXCLUDE REGEX "/main\\.c$")
add_library(askq_sandbox STATIC ${worker_sources})
target_link_libraries(askq_sandbox PUBLIC askq_proto)
askq_program(askq-sandbox main.c askq_sandbox)

add_subdirectory(jail)
add_dependencies(askq-sandbox askq_jail)

file(GLOB runner CONFIGURE_DEPENDS askq_runner/*.py)
askq_data(askq_runner ${runner})

if(ASKQ_TESTS)
  target_compile_definitions(askq_sandbox PRIVATE ASKQ_TEST_HOOKS)
  target_compile_definitions(askq_jail PRIVATE ASKQ_TEST_HOOKS)
endif()
askq_fuzzer(jail_reply askq_sandbox)
