cmake_minimum_required(VERSION 3.22)
project(askq VERSION 0.1.0 LANGUAGES C)

option(ASKQ_TESTS "Build the tests, and the hooks that only tests may have" OFF)
option(ASKQ_SANITIZE "Build with ASan and UBSan" OFF)
option(ASKQ_FUZZ "Build the libFuzzer targets (needs Clang)" OFF)
option(ASKQ_WERROR "Treat warnings as errors" ${ASKQ_TESTS})

if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "Build type" FORCE)
endif()

include(cmake/compiler.cmake)
include(cmake/libraries.cmake)
include(cmake/helpers.cmake)

file(GLOB parts CONFIGURE_DEPENDS RELATIVE ${PROJECT_SOURCE_DIR} */CMakeLists.txt)
foreach(part IN LISTS parts)
  get_filename_component(folder ${part} DIRECTORY)
  add_subdirectory(${folder})
endforeach()
