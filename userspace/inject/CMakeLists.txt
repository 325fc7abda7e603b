# SPDX-License-Identifier: GPL-2.0
target_sources(dca_model PRIVATE records.cpp)
target_sources(dca_views PRIVATE report.cpp views.cpp)
target_sources(dca_tool PRIVATE family.cpp inject_command.cpp module.cpp run_command.cpp)
