# The package as it is in a wheel, in the build folder: PYTHONPATH=build/python imports it.
set(package ${CMAKE_CURRENT_BINARY_DIR}/graphkiln)
file(GLOB_RECURSE sources CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} *.py)
foreach(source ${sources})
  add_custom_command(OUTPUT ${source} DEPENDS ${CMAKE_CURRENT_SOURCE_DIR}/${source}
                     COMMAND ${CMAKE_COMMAND} -E copy ${CMAKE_CURRENT_SOURCE_DIR}/${source} ${source})
  list(APPEND copies ${CMAKE_CURRENT_BINARY_DIR}/${source})
endforeach()
add_custom_target(graphkiln_python ALL DEPENDS ${copies} graphkiln graphkiln_shared)
file(MAKE_DIRECTORY ${package}/bin ${package}/lib)
file(CREATE_LINK ../../../graphkiln ${package}/bin/graphkiln SYMBOLIC)
file(CREATE_LINK ../../../libgraphkiln.so ${package}/lib/libgraphkiln.so SYMBOLIC)

add_library(graphkiln_old_glibc SHARED OldGlibc.c)
set_target_properties(graphkiln_old_glibc PROPERTIES PREFIX "" OUTPUT_NAME graphkiln-old-glibc)
# Before 2.34, these were not a part of libc.
target_link_libraries(graphkiln_old_glibc PRIVATE -Wl,--no-as-needed :libpthread.so.0 :libdl.so.2)

install(CODE "
  set(sysroot \"${CMAKE_SYSROOT}\")
  set(architecture \"${CMAKE_LIBRARY_ARCHITECTURE}\")
  set(program \"$<TARGET_FILE:graphkiln>\")
  set(library \"$<TARGET_FILE:graphkiln_shared>\")
  set(headers \"${PROJECT_SOURCE_DIR}/include\")
  set(strip \"${CMAKE_STRIP}\")
  set(linked_statically \"${LLVM_ROOT}/lib/libMLIRIR.a\" \"${ARCHIVE_LIBRARY}\"
      \"/usr/lib/${CMAKE_LIBRARY_ARCHITECTURE}/libstdc++.so.6\")
  include(\"${CMAKE_CURRENT_SOURCE_DIR}/Bundle.cmake\")"
  COMPONENT wheel EXCLUDE_FROM_ALL)
