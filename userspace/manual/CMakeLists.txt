# SPDX-License-Identifier: GPL-2.0
add_executable(generate-manual generate.cpp)
target_link_libraries(generate-manual PRIVATE dca_commands)
target_compile_options(generate-manual PRIVATE -O0)
set_target_properties(generate-manual PROPERTIES RUNTIME_OUTPUT_DIRECTORY .)

set(page "${CMAKE_CURRENT_BINARY_DIR}/rdma-dca-stat.1")
set(completion "${CMAKE_CURRENT_BINARY_DIR}/rdma-dca-stat.bash")
add_custom_command(
  OUTPUT "${page}" "${completion}"
  COMMAND generate-manual rdma-dca-stat.1.in "${page}" completion.bash "${completion}"
  DEPENDS generate-manual rdma-dca-stat.1.in completion.bash
  WORKING_DIRECTORY "${CMAKE_CURRENT_SOURCE_DIR}"
  VERBATIM
)
add_custom_target(manual ALL DEPENDS "${page}" "${completion}")

install(FILES "${page}" DESTINATION "${CMAKE_INSTALL_MANDIR}/man1")
install(FILES "${completion}" RENAME rdma-dca-stat
  DESTINATION "${CMAKE_INSTALL_DATADIR}/bash-completion/completions"
)
