find_package(ZLIB REQUIRED)
graphkiln_library(torch LINKS ZLIB::ZLIB)
