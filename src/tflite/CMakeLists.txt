graphkiln_flatbuffers(Schema.fbs bundle/Bundle.fbs)
graphkiln_library(tflite HOT "Encoding" SOURCES ${schemas})
# Lets the reader tell where the flatbuffer ends.
target_compile_definitions(graphkiln_tflite PRIVATE FLATBUFFERS_TRACK_VERIFIER_BUFFER_SIZE)
