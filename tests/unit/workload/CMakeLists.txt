# SPDX-License-Identifier: GPL-2.0
add_executable(workload-test workload_test.cpp)
target_link_libraries(workload-test PRIVATE dca_workload GTest::gtest_main)
target_compile_options(workload-test PRIVATE -O0)
gtest_discover_tests(workload-test)
