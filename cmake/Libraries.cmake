find_path(LLVM_ROOT include/mlir/IR/Operation.h PATHS /usr/lib/llvm-22 REQUIRED NO_DEFAULT_PATH
          DOC "Prefix of LLVM and MLIR 22")
find_program(MLIR_TBLGEN mlir-tblgen PATHS ${LLVM_ROOT}/bin /usr/lib/llvm-22/bin REQUIRED
             NO_DEFAULT_PATH)
find_package(Threads REQUIRED)

# MLIR's own CMake targets would bring in the 150 MB libLLVM.so, of which only Support is needed.
add_library(graphkiln_mlir INTERFACE)
target_include_directories(graphkiln_mlir SYSTEM INTERFACE ${LLVM_ROOT}/include)
foreach(name
    MLIRFuncDialect MLIRQuantDialect MLIRTransforms MLIRTransformUtils MLIRRewrite MLIRRewritePDL
    MLIRPDLToPDLInterp MLIRPDLInterpDialect MLIRPDLDialect MLIRPass MLIRAnalysis MLIRParser
    MLIRAsmParser MLIRBytecodeReader MLIRBytecodeOpInterface MLIRCallInterfaces
    MLIRControlFlowInterfaces MLIRDataLayoutInterfaces MLIRFunctionInterfaces
    MLIRInferTypeOpInterface MLIRLoopLikeInterface MLIRSideEffectInterfaces MLIRIR MLIRSupport
    LLVMSupport LLVMDemangle)
  target_link_libraries(graphkiln_mlir INTERFACE ${LLVM_ROOT}/lib/lib${name}.a)
endforeach()
target_link_libraries(graphkiln_mlir INTERFACE Threads::Threads ${CMAKE_DL_LIBS})

# Links every folder. They are object libraries, because lowerings, kernels and rewrites register
# themselves and an archive would drop them.
add_library(graphkiln_compiler INTERFACE)
target_link_libraries(graphkiln_compiler INTERFACE graphkiln_mlir)

function(graphkiln_add_objects target)
  add_library(${target} OBJECT ${ARGN})
  target_include_directories(${target} PUBLIC ${PROJECT_SOURCE_DIR}/src)
  target_include_directories(${target} SYSTEM PUBLIC ${PROJECT_BINARY_DIR}/src)
  target_link_libraries(${target} PUBLIC graphkiln_mlir)
  target_link_libraries(graphkiln_compiler INTERFACE ${target} $<TARGET_OBJECTS:${target}>)
endfunction()

function(graphkiln_use_dialect target)
  add_dependencies(${target} graphkiln_lite_records)
  if(NOT target STREQUAL "graphkiln_lite")
    target_precompile_headers(${target} REUSE_FROM graphkiln_lite)
  endif()
endfunction()

function(graphkiln_link_compiler program)
  target_link_libraries(${program} PRIVATE graphkiln_compiler)
  # The precompiled header is built for a library, and a program's flags must match it.
  set_target_properties(${program} PROPERTIES POSITION_INDEPENDENT_CODE OFF)
  target_compile_options(${program} PRIVATE -fPIC)
  graphkiln_use_dialect(${program})
endfunction()

# Replaces the files in the list `variable` by one for each folder, which includes them. Most of the
# time that a file takes goes into templates, and its neighbours need the same ones.
function(graphkiln_join_sources variable kind)
  if(NOT GRAPHKILN_UNITY)
    return()
  endif()
  foreach(source ${${variable}})
    cmake_path(GET source PARENT_PATH folder)
    string(MAKE_C_IDENTIFIER "${kind}_${folder}" name)
    set(path ${CMAKE_CURRENT_SOURCE_DIR}/${source})
    string(APPEND content_${name} "#include \"${path}\"\n")
    list(APPEND names ${name})
  endforeach()
  list(REMOVE_DUPLICATES names)
  foreach(name ${names})
    file(CONFIGURE OUTPUT joined/${name}.cpp CONTENT "${content_${name}}")
    list(APPEND joined ${CMAKE_CURRENT_BINARY_DIR}/joined/${name}.cpp)
  endforeach()
  set(${variable} ${joined} PARENT_SCOPE)
endfunction()

# graphkiln_library(NAME [NO_DIALECT] [FLAT] [HOT regex] [SOURCES generated...] [LINKS libraries...])
#
# Makes graphkiln_NAME from every .cpp file under the current folder, or with FLAT in it. Files whose
# path matches HOT loop over tensors, and are always optimised.
function(graphkiln_library name)
  cmake_parse_arguments(ARG "NO_DIALECT;FLAT" "HOT" "SOURCES;LINKS" ${ARGN})
  file(GLOB_RECURSE plain CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} *.cpp)
  if(ARG_FLAT)
    list(FILTER plain EXCLUDE REGEX "/")
  endif()
  if(ARG_HOT)
    set(hot ${plain})
    list(FILTER hot INCLUDE REGEX "${ARG_HOT}")
    list(FILTER plain EXCLUDE REGEX "${ARG_HOT}")
  endif()
  graphkiln_join_sources(plain plain)
  graphkiln_join_sources(hot hot)
  # Clang would refuse the precompiled header for its other -O level, on which it does not depend.
  set_source_files_properties(${hot} PROPERTIES COMPILE_OPTIONS
                              "-O2;-Xclang=-fno-validate-pch;${hot_sanitizers}")
  graphkiln_add_objects(graphkiln_${name} ${hot} ${plain} ${ARG_SOURCES})
  target_link_libraries(graphkiln_${name} PUBLIC ${ARG_LINKS})
  if(NOT ARG_NO_DIALECT)
    graphkiln_use_dialect(graphkiln_${name})
  endif()
endfunction()

# graphkiln_flatbuffers(SCHEMAS... [OBJECTS]) appends a header for each to `schemas`. OBJECTS adds a
# plain struct for each table.
function(graphkiln_flatbuffers)
  cmake_parse_arguments(ARG "OBJECTS" "" "" ${ARGN})
  find_program(FLATC flatc REQUIRED)
  set(flags --cpp --scoped-enums)
  if(ARG_OBJECTS)
    list(APPEND flags --gen-object-api)
  endif()
  foreach(source ${ARG_UNPARSED_ARGUMENTS})
    cmake_path(GET source STEM stem)
    set(header ${CMAKE_CURRENT_BINARY_DIR}/${stem}_generated.h)
    add_custom_command(
      OUTPUT ${header}
      COMMAND ${FLATC} ${flags} -o ${CMAKE_CURRENT_BINARY_DIR} ${CMAKE_CURRENT_SOURCE_DIR}/${source}
      DEPENDS ${source})
    list(APPEND schemas ${header})
  endforeach()
  set(schemas ${schemas} PARENT_SCOPE)
endfunction()

# graphkiln_tablegen(OUTPUT INPUT ARGUMENTS...) appends the generated file to `generated`.
function(graphkiln_tablegen output input)
  set(path ${CMAKE_CURRENT_BINARY_DIR}/${output})
  add_custom_command(
    OUTPUT ${path}
    COMMAND ${MLIR_TBLGEN} ${ARGN} -I ${LLVM_ROOT}/include -I ${PROJECT_SOURCE_DIR}/src/lite/ops
            ${CMAKE_CURRENT_SOURCE_DIR}/${input} --write-if-changed -o ${path} -d ${path}.d
    DEPENDS ${input}
    DEPFILE ${path}.d)
  set(generated ${generated} ${path} PARENT_SCOPE)
endfunction()
