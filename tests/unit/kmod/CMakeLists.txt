# SPDX-License-Identifier: GPL-2.0
find_package(ZLIB REQUIRED)

add_executable(kmod-test
  codec_test.cpp
  wire_test.cpp
  ${DCA_ROOT}/kmod/pool/codec.c
  ${DCA_ROOT}/kmod/transport/icrc.c
  ${DCA_ROOT}/kmod/transport/wire.c
)
target_include_directories(kmod-test SYSTEM PRIVATE shim ${DCA_ROOT}/kmod)
target_compile_options(kmod-test PRIVATE -O0 -fsanitize=address,undefined -fno-sanitize-recover=all)
target_link_options(kmod-test PRIVATE -fsanitize=address,undefined)
target_link_libraries(kmod-test PRIVATE GTest::gtest_main ZLIB::ZLIB)
gtest_discover_tests(kmod-test DISCOVERY_TIMEOUT 60)
