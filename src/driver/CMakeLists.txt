graphkiln_library(driver)
set_source_files_properties(Version.cpp PROPERTIES COMPILE_DEFINITIONS GRAPHKILN_VERSION="${PROJECT_VERSION}")
