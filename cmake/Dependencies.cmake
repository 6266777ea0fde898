# Names everything that is missing at once, before the first search for any of it fails.

set(missing "")
macro(graphkiln_need package kind)
  cmake_language(CALL find_${kind} found NAMES ${ARGN} PATHS ${LLVM_ROOT} /usr/lib/llvm-22
                 PATH_SUFFIXES bin include NO_CACHE)
  if(NOT found)
    string(APPEND missing " ${package}")
  endif()
  unset(found)
endmacro()

graphkiln_need(clang-22 program clang++-22 clang++)
graphkiln_need(lld-22 program ld.lld-22 ld.lld)
graphkiln_need(mlir-22-tools program mlir-tblgen)
graphkiln_need(flatbuffers-compiler program flatc)
graphkiln_need(protobuf-compiler program protoc)
# No compiler has been chosen yet, so CMake does not know the system's header folders.
macro(graphkiln_need_header package header)
  graphkiln_need(${package} file ${header} HINTS /usr /usr/local)
endmacro()
graphkiln_need_header(libcli11-dev CLI/CLI.hpp)
graphkiln_need_header(libeigen3-dev eigen3/Eigen/Core)
graphkiln_need_header(libflatbuffers-dev flatbuffers/flatbuffers.h)
graphkiln_need_header(libjpeg62-turbo-dev jpeglib.h)
graphkiln_need_header(libmlir-22-dev mlir/IR/Operation.h)
graphkiln_need_header(libpng-dev png.h)
graphkiln_need_header(libprotobuf-dev google/protobuf/message.h)
graphkiln_need_header(libsnappy-dev snappy.h)
graphkiln_need_header(libtomlplusplus-dev toml++/toml.h)
graphkiln_need_header(llvm-22-dev llvm/Support/JSON.h)
graphkiln_need_header(zlib1g-dev zlib.h)

if(missing)
  file(STRINGS ${CMAKE_CURRENT_LIST_DIR}/../scripts/build-packages.txt all REGEX "^[^#]")
  list(JOIN all " " all)
  message(FATAL_ERROR "Building graphkiln needs these, which are missing:${missing}\n"
          "On Debian 12 this installs everything:\n  apt-get install ${all}\n")
endif()
