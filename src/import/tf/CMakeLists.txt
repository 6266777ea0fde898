find_package(Protobuf REQUIRED)
find_library(SNAPPY_LIBRARY snappy REQUIRED)

foreach(schema graph saved_model)
  set(stem ${CMAKE_CURRENT_BINARY_DIR}/format/${schema}.pb)
  add_custom_command(
    OUTPUT ${stem}.cc ${stem}.h
    COMMAND protobuf::protoc -I ${PROJECT_SOURCE_DIR}/src --cpp_out ${PROJECT_BINARY_DIR}/src
            ${CMAKE_CURRENT_SOURCE_DIR}/format/${schema}.proto
    DEPENDS format/${schema}.proto format/graph.proto)
  set_source_files_properties(${stem}.cc PROPERTIES SKIP_PRECOMPILE_HEADERS ON COMPILE_OPTIONS -w)
  list(APPEND generated ${stem}.cc ${stem}.h)
endforeach()

graphkiln_tablegen(Dialect.h.inc dialect/Dialect.td -gen-dialect-decls -dialect=tf)
graphkiln_tablegen(Dialect.cpp.inc dialect/Dialect.td -gen-dialect-defs -dialect=tf)
graphkiln_tablegen(Types.h.inc dialect/Dialect.td -gen-typedef-decls -typedefs-dialect=tf)
graphkiln_tablegen(Types.cpp.inc dialect/Dialect.td -gen-typedef-defs -typedefs-dialect=tf)
graphkiln_tablegen(Attrs.h.inc dialect/Dialect.td -gen-attrdef-decls -attrdefs-dialect=tf)
graphkiln_tablegen(Attrs.cpp.inc dialect/Dialect.td -gen-attrdef-defs -attrdefs-dialect=tf)
graphkiln_tablegen(Ops.h.inc dialect/Dialect.td -gen-op-decls -op-include-regex=^tf)
graphkiln_tablegen(Ops.cpp.inc dialect/Dialect.td -gen-op-defs -op-include-regex=^tf)

graphkiln_library(tf HOT "Crc32c" SOURCES ${generated}
                  LINKS ${Protobuf_LIBRARIES} ${SNAPPY_LIBRARY})
