# SPDX-License-Identifier: GPL-2.0
# Compiled anew into each user, and so with that user's sanitizers.
add_library(kmod_logic INTERFACE)
target_sources(kmod_logic INTERFACE
  ${DCA_ROOT}/kmod/pool/codec.c
  ${DCA_ROOT}/kmod/wire/icrc.c
  ${DCA_ROOT}/kmod/wire/header.c
  ${DCA_ROOT}/kmod/wire/window.c
)
target_include_directories(kmod_logic SYSTEM INTERFACE . shim ${DCA_ROOT}/kmod)
target_link_libraries(kmod_logic INTERFACE z)

add_executable(kmod-test codec_test.cpp network.cpp window_test.cpp wire_test.cpp)
target_compile_options(kmod-test PRIVATE -O0 -fsanitize=undefined -fno-sanitize-recover=all)
set_source_files_properties(network.cpp PROPERTIES COMPILE_OPTIONS -O2)
target_link_options(kmod-test PRIVATE -fsanitize=undefined)
target_link_libraries(kmod-test PRIVATE kmod_logic GTest::gtest_main)
gtest_discover_tests(kmod-test DISCOVERY_TIMEOUT 60)
