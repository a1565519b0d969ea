# Python loads this module, and a sanitizer's runtime cannot be loaded into a running program.
foreach(property COMPILE_OPTIONS LINK_OPTIONS)
  get_directory_property(options ${property})
  list(FILTER options EXCLUDE REGEX "sanitize")
  set_directory_properties(PROPERTIES ${property} "${options}")
endforeach()

add_library(askq_jail MODULE jail.c ${PROJECT_SOURCE_DIR}/common/jail/paths.c
                                   ${PROJECT_SOURCE_DIR}/common/jail/syscalls.c)
target_link_libraries(askq_jail PRIVATE PkgConfig::seccomp)
set_target_properties(askq_jail PROPERTIES PREFIX "" OUTPUT_NAME jail
                                           LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib/askq)
install(TARGETS askq_jail LIBRARY DESTINATION lib/askq)
