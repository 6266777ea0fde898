find_package(ZLIB REQUIRED)

graphkiln_library(data HOT "Metrics|Npy|SeededInputs" LINKS ZLIB::ZLIB)
