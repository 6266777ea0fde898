find_program(FLATC flatc REQUIRED)

set(schema ${CMAKE_CURRENT_BINARY_DIR}/Exported_generated.h)
add_custom_command(
  OUTPUT ${schema}
  COMMAND ${FLATC} --cpp --scoped-enums -o ${CMAKE_CURRENT_BINARY_DIR}
          ${CMAKE_CURRENT_SOURCE_DIR}/format/Exported.fbs
  DEPENDS format/Exported.fbs)

graphkiln_library(stablehlo SOURCES ${schema})
