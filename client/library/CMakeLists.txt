include(GNUInstallDirs)

add_library(askq_shared SHARED client.c run.c)
target_link_libraries(askq_shared PRIVATE askq_client)
# Hidden visibility does not reach archives that were compiled elsewhere, such as gcov's runtime.
target_link_options(askq_shared PRIVATE -Wl,--exclude-libs,ALL)
target_include_directories(askq_shared INTERFACE ${CMAKE_CURRENT_SOURCE_DIR})
set_target_properties(askq_shared PROPERTIES
  OUTPUT_NAME askq VERSION ${PROJECT_VERSION} SOVERSION 0 PUBLIC_HEADER askq.h)
install(TARGETS askq_shared)

if(ASKQ_TESTS)
  add_executable(library_tour ${PROJECT_SOURCE_DIR}/tests/e2e/client/library_tour.c)
  target_link_libraries(library_tour PRIVATE askq_shared)
  set_target_properties(library_tour PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests)
endif()
