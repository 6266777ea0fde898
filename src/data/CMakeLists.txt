find_package(ZLIB REQUIRED)

graphkiln_library(data HOT "Metrics|Npy|SeededInputs" LINKS ZLIB::ZLIB)
target_compile_definitions(graphkiln_data PRIVATE ZLIB_CONST)
