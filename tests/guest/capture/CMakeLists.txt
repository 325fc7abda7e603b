# SPDX-License-Identifier: GPL-2.0
find_package(ZLIB REQUIRED)
add_executable(list-packets list_packets.cpp)
target_link_libraries(list-packets PRIVATE fmt::fmt ZLIB::ZLIB)
