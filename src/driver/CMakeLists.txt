graphkiln_library(driver)
target_include_directories(graphkiln_driver PUBLIC ${PROJECT_SOURCE_DIR}/include)
