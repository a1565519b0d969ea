file(GLOB sources CONFIGURE_DEPENDS *.c)
add_library(askq_client STATIC ${sources})
target_link_libraries(askq_client PUBLIC askq_proto)
askq_unit_tests(client askq_client)
