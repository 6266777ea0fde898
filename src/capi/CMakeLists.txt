add_library(graphkiln_shared SHARED Api.cpp)
target_link_libraries(graphkiln_shared PRIVATE graphkiln_compiler)
target_include_directories(graphkiln_shared INTERFACE $<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}>)
target_link_options(graphkiln_shared PRIVATE LINKER:--no-undefined
                    LINKER:--version-script=${CMAKE_CURRENT_SOURCE_DIR}/exports.map)
set_target_properties(graphkiln_shared PROPERTIES OUTPUT_NAME graphkiln EXPORT_NAME graphkiln
                      VERSION ${PROJECT_VERSION} SOVERSION 0 DEFINE_SYMBOL "")
graphkiln_use_dialect(graphkiln_shared)
