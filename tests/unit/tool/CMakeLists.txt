# SPDX-License-Identifier: GPL-2.0
add_executable(tool-test
  bundle_test.cpp
  capture_test.cpp
  cluster_test.cpp
  commands_test.cpp
  diagnosis_test.cpp
  doctor_test.cpp
  dump_test.cpp
  formats_test.cpp
  inject_test.cpp
  output_file_test.cpp
  owners_test.cpp
  strict_test.cpp
  top_test.cpp
  trace_test.cpp
)
target_link_libraries(tool-test PRIVATE dca_commands GTest::gmock_main)
target_compile_definitions(tool-test PRIVATE SAMPLES="${CMAKE_CURRENT_SOURCE_DIR}/samples")
target_compile_options(tool-test PRIVATE -O0)
compile_as_one(tool-test)
gtest_discover_tests(tool-test DISCOVERY_TIMEOUT 60)

add_test(NAME Manual.CoversEveryCommand
  COMMAND "${CMAKE_CURRENT_SOURCE_DIR}/manual_test.sh" "${PROJECT_BINARY_DIR}/manual" $<TARGET_FILE:rdma-dca-stat>
)
add_test(NAME Layers.ToolFoldersDependOneWay COMMAND "${CMAKE_CURRENT_SOURCE_DIR}/layers_test.sh")
