graphkiln_library(driver)
target_include_directories(graphkiln_driver PUBLIC ${PROJECT_SOURCE_DIR}/include)
set_source_files_properties(Version.cpp PROPERTIES COMPILE_DEFINITIONS GRAPHKILN_VERSION="${PROJECT_VERSION}")
