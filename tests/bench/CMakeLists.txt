# SPDX-License-Identifier: GPL-2.0
add_executable(verb-cost verb_cost.cpp)
target_link_libraries(verb-cost PRIVATE dca_verbs)
