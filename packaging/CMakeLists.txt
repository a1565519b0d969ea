# What `cmake --install` and the Debian package hold besides the programs and the library.
include(GNUInstallDirs)
set(summary "Ask a database questions, with checked plans and read-only queries")

find_program(PYTHON python3 REQUIRED)
add_custom_command(OUTPUT askq.1
  COMMAND ${PYTHON} ${CMAKE_CURRENT_SOURCE_DIR}/manual.py $<TARGET_FILE:askq> ${summary} askq.1
  DEPENDS askq manual.py VERBATIM)
add_custom_target(manual ALL DEPENDS askq.1)
install(FILES ${CMAKE_CURRENT_BINARY_DIR}/askq.1 DESTINATION ${CMAKE_INSTALL_MANDIR}/man1)
install(FILES completion.bash DESTINATION share/bash-completion/completions RENAME askq)

# Paths in askq.pc are relative to itself, so they hold under any prefix.
file(RELATIVE_PATH prefix_from_pc ${CMAKE_INSTALL_FULL_LIBDIR}/pkgconfig ${CMAKE_INSTALL_PREFIX})
configure_file(askq.pc.in askq.pc @ONLY)
install(FILES ${CMAKE_CURRENT_BINARY_DIR}/askq.pc DESTINATION ${CMAKE_INSTALL_LIBDIR}/pkgconfig)

set(root ${PROJECT_SOURCE_DIR})
install(DIRECTORY ${root}/deploy/demo ${root}/deploy/systemd ${root}/deploy/monitoring
  DESTINATION share/askq OPTIONAL)

# `askq up --model` runs these, in a build as in an installation.
set(model ${root}/deploy/model)
askq_data(model ${model}/convert.py ${model}/defaults.txt ${model}/progress.sh ${model}/requirements.txt)
foreach(script choose fetch install-llama)
  configure_file(${model}/${script} ${PROJECT_BINARY_DIR}/share/askq/model/${script} COPYONLY)
  install(PROGRAMS ${model}/${script} DESTINATION share/askq/model)
endforeach()

configure_file(${root}/deploy/install-duckdb ${PROJECT_BINARY_DIR}/share/askq/install-duckdb COPYONLY)
install(PROGRAMS ${root}/deploy/install-duckdb DESTINATION share/askq)

install(DIRECTORY ${root}/docs DESTINATION share/doc/askq)
install(FILES ${root}/README.md DESTINATION share/doc/askq OPTIONAL)
install(FILES ${root}/LICENSE DESTINATION share/doc/askq RENAME copyright)

set(CPACK_GENERATOR DEB)
set(CPACK_PACKAGE_CONTACT "The askq contributors")
set(CPACK_PACKAGE_DESCRIPTION_SUMMARY ${summary})
set(CPACK_PACKAGE_DESCRIPTION
  "A model writes a plan of SQL and Python. askq checks the whole plan, runs the
queries read-only and the Python in a jail, and returns the answer.")
set(CPACK_STRIP_FILES ON)
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SECTION database)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
set(CPACK_DEBIAN_PACKAGE_GENERATE_SHLIBS ON)
set(CPACK_DEBIAN_PACKAGE_CONTROL_STRICT_PERMISSION ON)

# Shared libraries are found by dpkg-shlibdeps; the rest is the "To run" section of the list.
file(READ ${root}/deploy/packages.txt packages)
string(REGEX MATCH "# To run[^\n]*\n([^#]*)" section "${packages}")
string(STRIP "${CMAKE_MATCH_1}" packages)
string(REPLACE "\n" ", " CPACK_DEBIAN_PACKAGE_DEPENDS "${packages}")
include(CPack)
