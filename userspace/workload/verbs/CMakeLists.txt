# SPDX-License-Identifier: GPL-2.0
add_library(dca_verbs STATIC device.cpp qp.cpp region.cpp)
target_compile_features(dca_verbs PUBLIC cxx_std_20)
target_include_directories(dca_verbs PUBLIC ../..)
target_link_libraries(dca_verbs PUBLIC ibverbs)
