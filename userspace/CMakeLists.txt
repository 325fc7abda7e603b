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
pkg_check_modules(archives REQUIRED IMPORTED_TARGET libarchive zlib)
pkg_check_modules(system REQUIRED IMPORTED_TARGET libnl-3.0 libtracefs ncursesw)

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
  util/file.cpp
  util/histogram.cpp
  util/json_writer.cpp
  util/output.cpp
  util/stop_signals.cpp
  util/text.cpp
  util/units.cpp
)
target_include_directories(dca_util PUBLIC "${PROJECT_SOURCE_DIR}")
target_compile_definitions(dca_util PUBLIC DCA_VERSION="${PROJECT_VERSION}")
target_link_libraries(dca_util PUBLIC fmt::fmt nlohmann_json::nlohmann_json Threads::Threads)

# The model, and the sources that only parse: with the views, what the fuzzers link.
add_library(dca_model STATIC
  model/diagnosis.cpp
  model/dump.cpp
  model/failures.cpp
  model/model.cpp
  model/trace_event.cpp
  model/trace_spans.cpp
  model/waits.cpp
  sources/bundle_archive.cpp
  sources/bundle_devices.cpp
  sources/dca_tables.cpp
  sources/debugfs.cpp
  sources/dump_reader.cpp
  sources/labelled_files.cpp
  sources/line_reader.cpp
  sources/saved_json.cpp
  sources/text_table.cpp
  sources/trace_reader.cpp
  sources/tree.cpp
)
target_include_directories(dca_model PRIVATE "${DCA_ROOT}/kmod") # for the dump's format
target_link_libraries(dca_model PUBLIC dca_util PRIVATE PkgConfig::archives)

add_library(dca_views STATIC
  views/dump.cpp
  views/metrics.cpp
  views/perfetto.cpp
  views/summary.cpp
  views/table.cpp
  views/tables.cpp
  views/trace.cpp
)
target_link_libraries(dca_views PUBLIC dca_model)

# The rest of the tool but main(), so that tests can link it.
add_library(dca_tool STATIC
  cli/cli.cpp
  cli/spec.cpp
  commands/commands.cpp
  commands/dca_tables.cpp
  commands/diagnose.cpp
  commands/dumps.cpp
  commands/listing.cpp
  commands/support.cpp
  commands/top.cpp
  commands/trace.cpp
  commands/usage.cpp
  doctor/checks.cpp
  doctor/finding.cpp
  doctor/firewall.cpp
  doctor/host.cpp
  sources/capture.cpp
  sources/dumps.cpp
  sources/netlink.cpp
  sources/procfs.cpp
  sources/source.cpp
  sources/trace_instance.cpp
  top/failure_log.cpp
  top/monitor.cpp
  top/overview.cpp
  top/pages.cpp
  top/qp_report.cpp
  top/screen.cpp
  top/terminal.cpp
)
target_link_libraries(dca_tool PUBLIC dca_views PRIVATE CLI11::CLI11 PkgConfig::ibverbs PkgConfig::system)

add_executable(rdma-dca-stat main.cpp)
target_link_libraries(rdma-dca-stat PRIVATE dca_tool)
install(TARGETS rdma-dca-stat)

add_subdirectory(inject)
add_subdirectory(workload)
add_subdirectory(manual)

if(DCA_TESTS)
  enable_testing()
  find_package(GTest REQUIRED)
  include(GoogleTest)
  file(GLOB test_lists CONFIGURE_DEPENDS RELATIVE "${DCA_ROOT}"
    "${DCA_ROOT}/tests/unit/*/CMakeLists.txt"
    "${DCA_ROOT}/tests/guest/*/CMakeLists.txt"
    "${DCA_ROOT}/tests/bench/CMakeLists.txt"
    "${DCA_ROOT}/tests/fuzz/CMakeLists.txt"
  )
  foreach(list IN LISTS test_lists)
    get_filename_component(directory "${list}" DIRECTORY)
    add_subdirectory("${DCA_ROOT}/${directory}" "${directory}")
  endforeach()
endif()
