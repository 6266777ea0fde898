function(graphkiln_tool name)
  file(GLOB sources CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} ${name}/*.cpp)
  graphkiln_join_sources(sources plain)
  add_executable(${name} ${sources})
  target_link_libraries(${name} PRIVATE graphkiln_compiler)
  add_dependencies(${name} graphkiln_lite_records)
  # The precompiled header is built for a library, and a program's flags must match it.
  set_target_properties(${name} PROPERTIES POSITION_INDEPENDENT_CODE OFF)
  target_compile_options(${name} PRIVATE -fPIC)
  graphkiln_use_dialect(${name})
endfunction()

graphkiln_tool(graphkiln)
graphkiln_tool(graphkiln-opt)
