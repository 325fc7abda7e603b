# SPDX-License-Identifier: GPL-2.0
add_executable(leaker leaker.cpp)
target_link_libraries(leaker PRIVATE dca_verbs)
