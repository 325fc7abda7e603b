# SPDX-License-Identifier: GPL-2.0
# tests/fuzz/run builds these with clang, in a tree of their own. Other trees only
# know of them, so that the linters do.

# add_fuzzer(NAME SOURCES file... [LIBRARIES target...] [SEEDS directory])
function(add_fuzzer name)
  cmake_parse_arguments(FUZZER "" SEEDS "SOURCES;LIBRARIES" ${ARGN})
  add_executable(fuzz-${name} EXCLUDE_FROM_ALL ${FUZZER_SOURCES})
  target_link_libraries(fuzz-${name} PRIVATE ${FUZZER_LIBRARIES})
  target_link_options(fuzz-${name} PRIVATE -fsanitize=fuzzer)
  set_target_properties(fuzz-${name} PROPERTIES RUNTIME_OUTPUT_DIRECTORY .)
  file(APPEND "${CMAKE_CURRENT_BINARY_DIR}/fuzzers" "${name} ${FUZZER_SEEDS}\n")
endfunction()
file(WRITE "${CMAKE_CURRENT_BINARY_DIR}/fuzzers" "")

set(tool dca_parsers dca_views)
set(samples "${DCA_ROOT}/tests/unit/tool/samples")
add_fuzzer(debugfs SOURCES debugfs.cpp LIBRARIES ${tool} SEEDS "${samples}/debugfs")
add_fuzzer(trace SOURCES trace.cpp LIBRARIES ${tool} SEEDS "${samples}/traces")
add_fuzzer(bundle SOURCES bundle.cpp LIBRARIES ${tool} SEEDS "${samples}/bundles")
add_fuzzer(records SOURCES records.cpp LIBRARIES ${tool} SEEDS "${samples}/debugfs/rdma_dca_test")
add_fuzzer(dump SOURCES dump.cpp LIBRARIES ${tool} SEEDS "${samples}/dumps")
add_fuzzer(header SOURCES header.cpp LIBRARIES kmod_logic)
add_fuzzer(codec SOURCES codec.cpp LIBRARIES kmod_logic)
