set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_CXX_VISIBILITY_PRESET hidden)
set(CMAKE_VISIBILITY_INLINES_HIDDEN ON)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
set(CMAKE_LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})

# Loops over tensors are compiled at -O2 whatever this says. The rest gains little from more.
set(GRAPHKILN_OPTIMIZE "-O1" CACHE STRING "Optimisation of the code that is not marked as hot")

option(GRAPHKILN_UNITY "Compile each folder as one file: quicker in all, slower for one edit" ON)

find_program(CCACHE ccache)
if(CCACHE)
  set(CMAKE_CXX_COMPILER_LAUNCHER env CCACHE_SLOPPINESS=pch_defines,time_macros,include_file_mtime,include_file_ctime ${CCACHE})
endif()

# Without contraction, the same input gives the same bytes on every processor.
add_compile_options(-Wall -Wextra -Wno-unused-parameter -Wno-missing-field-initializers
                    -ffp-contract=off -fno-math-errno -ffunction-sections -fdata-sections
                    "$<$<COMPILE_LANGUAGE:CXX>:SHELL:-Xclang -fno-pch-timestamp>" ${GRAPHKILN_OPTIMIZE})
# libstdc++ 12 deprecates a function that its own stable_sort calls.
add_compile_options(-Wno-deprecated-declarations)
# FlatBuffers is used through its headers alone, and its locale is the one part in a library.
add_compile_definitions(FLATBUFFERS_LOCALE_INDEPENDENT=0)
add_link_options(-fuse-ld=lld LINKER:--gc-sections LINKER:--as-needed)
