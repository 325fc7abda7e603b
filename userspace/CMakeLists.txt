# SPDX-License-Identifier: GPL-2.0
cmake_minimum_required(VERSION 3.18)
project(rdma-dca VERSION 1.0.0 LANGUAGES C CXX)

option(DCA_TESTS "Build the tests and benchmarks" OFF)
# Another compiler's new warning must not stop a user's build.
string(REGEX MATCH "^GNU 12[.]" ci_compiler "${CMAKE_CXX_COMPILER_ID} ${CMAKE_CXX_COMPILER_VERSION}")
string(COMPARE NOTEQUAL "${ci_compiler}" "" is_ci_compiler)
option(DCA_WERROR "Treat warnings as errors" ${is_ci_compiler})

include(GNUInstallDirs)
find_package(PkgConfig REQUIRED)
find_package(Threads REQUIRED)
find_package(fmt REQUIRED)
find_package(nlohmann_json REQUIRED)
find_package(CLI11 REQUIRED)
find_package(pugixml REQUIRED)
pkg_check_modules(ibverbs REQUIRED IMPORTED_TARGET GLOBAL libibverbs)
pkg_check_modules(rdmacm REQUIRED IMPORTED_TARGET GLOBAL librdmacm)
pkg_check_modules(archives REQUIRED IMPORTED_TARGET libarchive zlib)
pkg_check_modules(route REQUIRED IMPORTED_TARGET libnl-route-3.0)
pkg_check_modules(system REQUIRED IMPORTED_TARGET libnl-3.0 libtracefs libdw ncursesw)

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
  set(cold -O1) # for code that no benchmark waits for
endif()
include(build_time.cmake)

# add_part(NAME file-or-pattern... [OPTIONS option...] [USES target...]): the library dca_NAME.
function(add_part name)
  cmake_parse_arguments(PART "" "" "OPTIONS;USES" ${ARGN})
  file(GLOB sources CONFIGURE_DEPENDS ${PART_UNPARSED_ARGUMENTS})
  add_library(dca_${name} STATIC ${sources})
  target_include_directories(dca_${name} PUBLIC "${PROJECT_SOURCE_DIR}"
    PRIVATE "${DCA_ROOT}/kmod" "${PROJECT_BINARY_DIR}"
  )
  target_compile_definitions(dca_${name} PUBLIC DCA_VERSION="${PROJECT_VERSION}")
  target_compile_options(dca_${name} PRIVATE ${PART_OPTIONS})
  target_link_libraries(dca_${name} PUBLIC ${PART_USES})
  compile_as_one(dca_${name})
endfunction()

# A folder includes only those before it, which tests/unit/tool/layers_test.sh checks.
add_part(util util/*.cpp USES fmt::fmt nlohmann_json::nlohmann_json Threads::Threads)
add_part(cli cli/*.cpp OPTIONS ${cold} USES dca_util CLI11::CLI11)
add_part(model model/*.cpp USES dca_util)
# The sources that only parse: with the views, what the fuzzers link.
add_part(parsers
  sources/cluster_record.cpp
  sources/dca_tables.cpp
  sources/debugfs.cpp
  sources/dump_reader.cpp
  sources/injector_records.cpp
  sources/labelled_files.cpp
  sources/line_reader.cpp
  sources/note_records.cpp
  sources/strict_files.cpp
  sources/term_line.cpp
  sources/text_table.cpp
  sources/trace_reader.cpp
  sources/tree.cpp
  USES dca_model dca_bundles
)
file(GLOB nics CONFIGURE_DEPENDS sources/nics/*.conf)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${nics})
foreach(nic IN LISTS nics)
  get_filename_component(name "${nic}" NAME_WE)
  file(READ "${nic}" text)
  string(APPEND nic_table "{\"${name}\", R\"nic(${text})nic\"},\n")
endforeach()
file(CONFIGURE OUTPUT nics.inc CONTENT "${nic_table}" @ONLY)
add_part(bundles sources/bundle_*.cpp OPTIONS ${cold} USES dca_model PkgConfig::archives)
add_part(sources
  sources/capture.cpp
  sources/collect.cpp
  sources/dumps.cpp
  sources/family.cpp
  sources/injector.cpp
  sources/netlink.cpp
  sources/notes.cpp
  sources/procfs.cpp
  sources/source.cpp
  sources/symbols.cpp
  sources/trace_instance.cpp
  sources/user.cpp
  OPTIONS ${cold}
  USES dca_parsers PkgConfig::system
)
add_part(views views/*.cpp USES dca_model pugixml)
add_part(cluster cluster/*.cpp OPTIONS ${cold} USES dca_sources PkgConfig::route)
add_part(doctor doctor/*.cpp OPTIONS ${cold} USES dca_sources PkgConfig::ibverbs ${CMAKE_DL_LIBS})
add_part(top top/*.cpp OPTIONS ${cold} USES dca_sources dca_views)
add_part(verbs workload/verbs/*.cpp USES PkgConfig::ibverbs)
add_part(workload workload/*.cpp USES dca_util dca_verbs PkgConfig::rdmacm)
add_part(commands commands/*.cpp OPTIONS ${cold} USES dca_cli dca_cluster dca_doctor dca_top dca_workload)

# gcc inlines less in a large unit, and each line of a trace would take a third longer.
set_source_files_properties(
  model/trace_spans.cpp sources/trace_reader.cpp views/perfetto.cpp views/trace.cpp
  PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON
)

# The linker keeps the first copy of each inline function, which must not be a cold part's.
add_executable(rdma-dca-stat main.cpp)
foreach(hot util parsers views model workload)
  target_sources(rdma-dca-stat PRIVATE $<TARGET_OBJECTS:dca_${hot}>)
endforeach()
target_link_libraries(rdma-dca-stat PRIVATE dca_commands)
install(TARGETS rdma-dca-stat)
add_subdirectory(preload)

# The manual and the unit tests run programs while they build.
if(NOT CMAKE_CROSSCOMPILING)
  add_subdirectory(manual)
endif()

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
  if(CMAKE_CROSSCOMPILING)
    list(FILTER test_lists INCLUDE REGEX "^tests/(guest|bench)/")
  endif()
  foreach(list IN LISTS test_lists)
    get_filename_component(directory "${list}" DIRECTORY)
    add_subdirectory("${DCA_ROOT}/${directory}" "${directory}")
  endforeach()
endif()
