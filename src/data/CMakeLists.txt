find_package(ZLIB REQUIRED)

graphkiln_library(data HOT "Metrics|Npy|SeededInputs" LINKS ZLIB::ZLIB)
target_compile_definitions(graphkiln_data PRIVATE ZLIB_CONST)
if(GRAPHKILN_SANITIZE)
  # Leads the fuzzer to the magic numbers of headers. Elsewhere it only costs time.
  target_compile_options(graphkiln_data PRIVATE -fsanitize-coverage=trace-cmp)
endif()
