find_library(SIMDJSON_LIBRARY simdjson REQUIRED)
graphkiln_library(torch LINKS ${SIMDJSON_LIBRARY})
