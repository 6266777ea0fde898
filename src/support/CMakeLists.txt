graphkiln_library(support NO_DIALECT HOT "Tensor|Protobuf")
