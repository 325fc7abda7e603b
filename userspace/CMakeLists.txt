# SPDX-License-Identifier: GPL-2.0
cmake_minimum_required(VERSION 3.18)
project(rdma-dca VERSION 1.0.0 LANGUAGES C CXX)

option(DCA_TESTS "Build the tests and benchmarks" OFF)
option(DCA_WERROR "Treat warnings as errors" ON)

include(GNUInstallDirs)
find_package(PkgConfig REQUIRED)
find_package(Threads REQUIRED)
find_package(fmt REQUIRED)
find_package(nlohmann_json REQUIRED)
find_package(CLI11 REQUIRED)
pkg_check_modules(ibverbs REQUIRED IMPORTED_TARGET GLOBAL libibverbs)

get_filename_component(DCA_ROOT "${PROJECT_SOURCE_DIR}" DIRECTORY)
if(NOT CMAKE_RUNTIME_OUTPUT_DIRECTORY)
  get_filename_component(CMAKE_RUNTIME_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/../bin" ABSOLUTE)
endif()

set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
add_compile_options(-Wall -Wextra -Wno-missing-field-initializers $<$<BOOL:${DCA_WERROR}>:-Werror>)
if(NOT CMAKE_BUILD_TYPE)
  add_compile_options(-O2)
endif()

# Errors, parsing, output: what every other part stands on.
add_library(dca_util STATIC
  util/error.cpp
  util/histogram.cpp
  util/json_writer.cpp
  util/output.cpp
  util/text.cpp
  util/units.cpp
)
target_include_directories(dca_util PUBLIC "${PROJECT_SOURCE_DIR}")
target_compile_definitions(dca_util PUBLIC DCA_VERSION="${PROJECT_VERSION}")
target_link_libraries(dca_util PUBLIC fmt::fmt nlohmann_json::nlohmann_json Threads::Threads)

# The whole tool but main(), so that tests can link it.
add_library(dca_tool STATIC
  cli/cli.cpp
  cli/spec.cpp
  commands/commands.cpp
)
target_link_libraries(dca_tool PUBLIC dca_util PRIVATE CLI11::CLI11)
# The argument parser runs once and is by far the slowest unit to optimise.
set_source_files_properties(cli/cli.cpp PROPERTIES COMPILE_OPTIONS -O0)

add_executable(rdma-dca-stat main.cpp)
target_link_libraries(rdma-dca-stat PRIVATE dca_tool)
install(TARGETS rdma-dca-stat)

if(EXISTS "${PROJECT_SOURCE_DIR}/workload/CMakeLists.txt")
  add_subdirectory(workload)
else()
  add_subdirectory(workload/verbs)
endif()

if(DCA_TESTS)
  enable_testing()
  find_package(GTest REQUIRED)
  include(GoogleTest)
  file(GLOB test_lists CONFIGURE_DEPENDS RELATIVE "${DCA_ROOT}"
    "${DCA_ROOT}/tests/unit/*/CMakeLists.txt"
    "${DCA_ROOT}/tests/guest/*/CMakeLists.txt"
    "${DCA_ROOT}/tests/bench/CMakeLists.txt"
  )
  foreach(list IN LISTS test_lists)
    get_filename_component(directory "${list}" DIRECTORY)
    add_subdirectory("${DCA_ROOT}/${directory}" "${directory}")
  endforeach()
endif()
