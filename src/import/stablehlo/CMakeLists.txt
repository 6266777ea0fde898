graphkiln_flatbuffers(format/Exported.fbs)
graphkiln_library(stablehlo SOURCES ${schemas})
