find_program(FLATC flatc REQUIRED)

set(schema ${CMAKE_CURRENT_BINARY_DIR}/Schema_generated.h)
add_custom_command(
  OUTPUT ${schema}
  COMMAND ${FLATC} --cpp --scoped-enums -o ${CMAKE_CURRENT_BINARY_DIR}
          ${CMAKE_CURRENT_SOURCE_DIR}/Schema.fbs
  DEPENDS Schema.fbs)

graphkiln_library(tflite HOT "Encoding" SOURCES ${schema})
# Lets the reader tell where the flatbuffer ends.
target_compile_definitions(graphkiln_tflite PRIVATE FLATBUFFERS_TRACK_VERIFIER_BUFFER_SIZE)
