# SPDX-License-Identifier: GPL-2.0
add_executable(mesh mesh.cpp)
target_compile_options(mesh PRIVATE -O0)
target_link_libraries(mesh PRIVATE dca_verbs)
