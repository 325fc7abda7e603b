# SPDX-License-Identifier: GPL-2.0
# The tool finds this in ../lib from itself, both built and installed.
file(GLOB sources CONFIGURE_DEPENDS *.c)
add_library(rdma-dca-preload MODULE ${sources})
target_compile_definitions(rdma-dca-preload PRIVATE _GNU_SOURCE)
target_include_directories(rdma-dca-preload PRIVATE "${DCA_ROOT}/kmod")
target_link_libraries(rdma-dca-preload PRIVATE Threads::Threads ${CMAKE_DL_LIBS})
target_link_options(rdma-dca-preload PRIVATE -static-libgcc)
set_target_properties(rdma-dca-preload PROPERTIES
  C_VISIBILITY_PRESET hidden
  LIBRARY_OUTPUT_DIRECTORY "${CMAKE_RUNTIME_OUTPUT_DIRECTORY}/../lib"
)
add_dependencies(rdma-dca-stat rdma-dca-preload)
install(TARGETS rdma-dca-preload LIBRARY DESTINATION lib)
