# SPDX-License-Identifier: GPL-2.0
add_executable(verb-cost verb_cost.cpp)
target_link_libraries(verb-cost PRIVATE dca_verbs)
add_executable(sparse-region sparse_region.cpp)
target_link_libraries(sparse-region PRIVATE dca_workload)
