pkg_check_modules(microhttpd REQUIRED IMPORTED_TARGET libmicrohttpd)
pkg_check_modules(cjose REQUIRED IMPORTED_TARGET cjose)

askq_library(askq_gateway)
target_link_libraries(askq_gateway PUBLIC askq_workbook PkgConfig::microhttpd PkgConfig::cjose
                                          PkgConfig::curl)
askq_program(askq-gateway main.c askq_gateway)
askq_unit_tests(gateway askq_gateway)
askq_fuzzer(mcp_message askq_gateway)

askq_data(gateway api/openapi.json mcp/tools.json)
file(GLOB_RECURSE web_files CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} web/*)
foreach(file IN LISTS web_files)
  get_filename_component(folder ${file} DIRECTORY)
  askq_data(${folder} ${file})
endforeach()
