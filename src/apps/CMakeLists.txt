graphkiln_flatbuffers(AppMetadata.fbs OBJECTS)
graphkiln_library(apps SOURCES ${schemas})
