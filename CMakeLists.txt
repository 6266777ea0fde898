cmake_minimum_required(VERSION 3.25)

include(cmake/Dependencies.cmake)

# The precompiled header and the link need Clang and LLD, whatever the system's default is.
if(NOT CMAKE_CXX_COMPILER)
  find_program(CMAKE_C_COMPILER NAMES clang-22 clang REQUIRED)
  find_program(CMAKE_CXX_COMPILER NAMES clang++-22 clang++ REQUIRED)
endif()

project(graphkiln VERSION 0.1.0 LANGUAGES C CXX)

include(GNUInstallDirs)
include(cmake/Toolchain.cmake)
include(cmake/Sanitizers.cmake)
include(cmake/Libraries.cmake)

# The folders that make up the compiler, in the order in which a model meets them.
foreach(folder support lite eval builder decompose data import tflite optimize runtime quantize
               check apps language report driver batch capi)
  add_subdirectory(src/${folder})
endforeach()

add_subdirectory(tools)
add_subdirectory(tests/fuzz)
add_subdirectory(python)
include(cmake/Install.cmake)
