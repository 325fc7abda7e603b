# SPDX-License-Identifier: GPL-2.0
add_executable(workload-guest-test verification_test.cpp)
target_link_libraries(workload-guest-test PRIVATE dca_workload GTest::gtest_main)
target_compile_options(workload-guest-test PRIVATE -O0)

add_executable(ring-meddler ring_meddler.cpp)
target_link_libraries(ring-meddler PRIVATE dca_workload)
target_include_directories(ring-meddler PRIVATE ../verbs)
target_compile_options(ring-meddler PRIVATE -O0)
