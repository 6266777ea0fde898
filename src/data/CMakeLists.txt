find_package(JPEG REQUIRED)
find_package(PNG REQUIRED)
find_package(ZLIB REQUIRED)
# Of the static library only the tar reader is linked. The shared one would load libxml2 and ICU.
find_library(ARCHIVE_LIBRARY libarchive.a REQUIRED)
find_library(BMP_LIBRARY stb REQUIRED)
find_library(CSV_LIBRARY csv REQUIRED)
find_library(DEFLATE_LIBRARY deflate REQUIRED)
find_library(SOUND_LIBRARY sndfile REQUIRED)
find_library(WEBP_LIBRARY webp REQUIRED)
find_library(WEBP_DEMUX_LIBRARY webpdemux REQUIRED)

graphkiln_library(data HOT "Metrics|Npy|SeededInputs|Resizing|ImageSamples"
  LINKS ${ARCHIVE_LIBRARY} ${BMP_LIBRARY} ${CSV_LIBRARY} ${DEFLATE_LIBRARY} ${SOUND_LIBRARY}
        ${WEBP_DEMUX_LIBRARY} ${WEBP_LIBRARY} JPEG::JPEG PNG::PNG ZLIB::ZLIB)
target_compile_definitions(graphkiln_data PRIVATE ZLIB_CONST)
if(GRAPHKILN_SANITIZE)
  # Leads the fuzzer to the magic numbers of headers. Elsewhere it only costs time.
  target_compile_options(graphkiln_data PRIVATE -fsanitize-coverage=trace-cmp)
endif()
