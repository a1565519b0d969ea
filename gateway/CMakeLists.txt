pkg_check_modules(microhttpd REQUIRED IMPORTED_TARGET libmicrohttpd)

askq_library(askq_gateway)
target_link_libraries(askq_gateway PUBLIC askq_client PkgConfig::microhttpd)
askq_program(askq-gateway main.c askq_gateway)
askq_fuzzer(mcp_message askq_gateway)

askq_data(gateway api/openapi.json mcp/tools.json)
foreach(folder "" answer chat core locales pages style)
  file(GLOB files CONFIGURE_DEPENDS LIST_DIRECTORIES false web/${folder}/*)
  askq_data(web/${folder} ${files})
endforeach()
