graphkiln_library(import FLAT)
target_include_directories(graphkiln_import PUBLIC ${PROJECT_SOURCE_DIR}/include)

# Every folder here is a front end.
file(GLOB front_ends CONFIGURE_DEPENDS */CMakeLists.txt)
foreach(list ${front_ends})
  cmake_path(GET list PARENT_PATH folder)
  add_subdirectory(${folder})
endforeach()
