graphkiln_library(support NO_DIALECT HOT "Tensor|Protobuf")
file(CONFIGURE OUTPUT Version.inc CONTENT "\"@PROJECT_VERSION@\"" @ONLY)
