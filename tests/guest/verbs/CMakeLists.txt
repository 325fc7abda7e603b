# SPDX-License-Identifier: GPL-2.0
# verbs-test runs only in a guest: the scripts in tests/guest/cases set the devices up and choose
# the suites.
file(GLOB sources CONFIGURE_DEPENDS *_test.cpp support/*.cpp)
add_executable(verbs-test ${sources})
target_include_directories(verbs-test PRIVATE .)
# The tests spend their time in the kernel, and optimising them would triple the build.
target_compile_options(verbs-test PRIVATE -O0)
target_link_libraries(verbs-test PRIVATE dca_verbs rdmacm GTest::gtest_main Threads::Threads)
precompile_for_tests(verbs-test <infiniband/verbs.h>)
