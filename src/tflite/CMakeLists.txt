find_program(FLATC flatc REQUIRED)

foreach(source Schema.fbs bundle/Bundle.fbs)
  cmake_path(GET source STEM stem)
  set(header ${CMAKE_CURRENT_BINARY_DIR}/${stem}_generated.h)
  add_custom_command(
    OUTPUT ${header}
    COMMAND ${FLATC} --cpp --scoped-enums -o ${CMAKE_CURRENT_BINARY_DIR}
            ${CMAKE_CURRENT_SOURCE_DIR}/${source}
    DEPENDS ${source})
  list(APPEND schemas ${header})
endforeach()

graphkiln_library(tflite HOT "Encoding" SOURCES ${schemas})
# Lets the reader tell where the flatbuffer ends.
target_compile_definitions(graphkiln_tflite PRIVATE FLATBUFFERS_TRACK_VERIFIER_BUFFER_SIZE)
