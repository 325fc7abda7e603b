# SPDX-License-Identifier: GPL-2.0
# Two ways to compile a target faster. Call either after everything else about the target.
#
# clang-tidy and editors need a command for each file, and cannot use gcc's precompiled header.
# So compile_commands.json lists a twin of the target instead, which compiles each file alone and is
# built only when asked for, as TARGET-alone.

function(add_plain_twin target)
  add_library(${target}-alone OBJECT EXCLUDE_FROM_ALL)
  foreach(property SOURCES INCLUDE_DIRECTORIES COMPILE_DEFINITIONS COMPILE_OPTIONS LINK_LIBRARIES)
    get_target_property(value ${target} ${property})
    if(value)
      set_property(TARGET ${target}-alone PROPERTY ${property} ${value})
    endif()
  endforeach()
  set_target_properties(${target} PROPERTIES EXPORT_COMPILE_COMMANDS OFF)
endfunction()

# Joins the sources into one unit, so that each template is compiled once. Names in their unnamed
# namespaces must then differ.
function(compile_as_one target)
  add_plain_twin(${target})
  set_target_properties(${target} PROPERTIES UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 0)
endfunction()

# For a test program of many files, which stay apart so that one can be changed cheaply.
function(precompile_for_tests target)
  add_plain_twin(${target})
  target_precompile_headers(${target} PRIVATE
    <algorithm> <chrono> <filesystem> <fstream> <functional> <map> <random> <thread>
    <gtest/gtest.h> ${ARGN}
  )
endfunction()
