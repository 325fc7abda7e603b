# SPDX-License-Identifier: GPL-2.0
add_executable(qp-by-thread qp_by_thread.cpp)
target_compile_options(qp-by-thread PRIVATE -O0)
target_link_libraries(qp-by-thread PRIVATE dca_verbs Threads::Threads)
