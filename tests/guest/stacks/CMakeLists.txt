# SPDX-License-Identifier: GPL-2.0
add_executable(rds-pair rds_pair.cpp)

add_executable(smc-stream smc_stream.cpp)
pkg_check_modules(netlink REQUIRED IMPORTED_TARGET libnl-3.0)
add_executable(smc-enable-v2 smc_enable_v2.cpp)
target_link_libraries(smc-enable-v2 PRIVATE PkgConfig::netlink)

# Open MPI may be installed after the tree is configured, or never. The glob notices.
set(open_mpi "/usr/lib/${CMAKE_LIBRARY_ARCHITECTURE}/openmpi")
file(GLOB mpi_header CONFIGURE_DEPENDS "${open_mpi}/include/mpi.h")
add_executable(mpi-collectives mpi_collectives.cpp)
target_compile_definitions(mpi-collectives PRIVATE OMPI_SKIP_MPICXX)
target_include_directories(mpi-collectives SYSTEM PRIVATE "${open_mpi}/include")
target_link_options(mpi-collectives PRIVATE "-L${open_mpi}/lib")
target_link_libraries(mpi-collectives PRIVATE mpi)
if(NOT mpi_header)
  set_target_properties(mpi-collectives PROPERTIES EXCLUDE_FROM_ALL ON)
endif()
