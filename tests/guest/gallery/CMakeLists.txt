# SPDX-License-Identifier: GPL-2.0
# The same programs as users build them: for debugging, and optimised.
file(GLOB sources CONFIGURE_DEPENDS *.c)
foreach(level 0 2)
  add_executable(gallery-O${level} ${sources})
  target_compile_options(gallery-O${level} PRIVATE -g -O${level} -fno-optimize-sibling-calls)
  target_link_libraries(gallery-O${level} PRIVATE PkgConfig::ibverbs)
endforeach()

add_executable(cm-actor others/cm_actor.c)
target_compile_options(cm-actor PRIVATE -g -O0)
target_link_libraries(cm-actor PRIVATE PkgConfig::ibverbs PkgConfig::rdmacm)

add_executable(completion-order others/order.c rig.c)
target_link_libraries(completion-order PRIVATE PkgConfig::ibverbs)

# The same kinds of bug, in programs of other styles.
file(GLOB sources CONFIGURE_DEPENDS styles/*.c)
add_executable(gallery-styles main.c rig.c ${sources})
target_compile_options(gallery-styles PRIVATE -g -O2 -fno-optimize-sibling-calls)
target_link_libraries(gallery-styles PRIVATE PkgConfig::ibverbs Threads::Threads)

add_executable(mishaps others/mishaps.c rig.c)
target_compile_options(mishaps PRIVATE -g -O0)
target_link_libraries(mishaps PRIVATE PkgConfig::ibverbs)

# Programs that a preloaded library could upset. A guest's own root has no sanitizer's runtime.
add_executable(bystander-foreign others/bystander.c)
target_link_options(bystander-foreign PRIVATE -Wl,--dynamic-linker=/run/foreign-loader)
target_link_libraries(bystander-foreign PRIVATE PkgConfig::ibverbs)

add_executable(bystander-asan others/bystander.c)
target_link_libraries(bystander-asan PRIVATE PkgConfig::ibverbs)
if(NOT CMAKE_CROSSCOMPILING)
  target_compile_options(bystander-asan PRIVATE -g -fsanitize=address)
  target_link_options(bystander-asan PRIVATE -fsanitize=address)
endif()
