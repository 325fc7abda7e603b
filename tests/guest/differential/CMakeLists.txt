# SPDX-License-Identifier: GPL-2.0
# Runs only in a guest: lib.sh sets the devices up.
file(GLOB sources CONFIGURE_DEPENDS *.cpp)
add_executable(differential ${sources})
target_compile_options(differential PRIVATE -O1)
target_link_libraries(differential PRIVATE dca_verbs fmt::fmt)
compile_as_one(differential)
