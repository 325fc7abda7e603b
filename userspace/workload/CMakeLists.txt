# SPDX-License-Identifier: GPL-2.0
add_subdirectory(verbs)
pkg_check_modules(rdmacm REQUIRED IMPORTED_TARGET GLOBAL librdmacm)

add_library(dca_workload STATIC
  crew.cpp
  endpoint.cpp
  limits.cpp
  link.cpp
  payload.cpp
  protocol.cpp
  receive_plan.cpp
  remote.cpp
  report.cpp
  requester.cpp
  responder.cpp
  run.cpp
  schedule.cpp
  session.cpp
  spec.cpp
  system_memory.cpp
)
target_link_libraries(dca_workload PUBLIC dca_util dca_verbs PkgConfig::rdmacm)

target_sources(dca_tool PRIVATE command.cpp)
target_link_libraries(dca_tool PRIVATE dca_workload)
