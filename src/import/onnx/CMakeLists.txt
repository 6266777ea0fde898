find_package(Protobuf REQUIRED)
graphkiln_library(onnx HOT "Wire" LINKS ${Protobuf_LIBRARIES})
