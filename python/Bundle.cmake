# Fills a wheel with the program, the library, and the libraries that those need.

set(package $ENV{DESTDIR}${CMAKE_INSTALL_PREFIX}/graphkiln)
find_program(patchelf patchelf REQUIRED)

# Each library gets a name of its own, so that it cannot be taken for another copy in the process.
file(GET_RUNTIME_DEPENDENCIES LIBRARIES ${library} RESOLVED_DEPENDENCIES_VAR needed
     DIRECTORIES ${sysroot}/usr/lib/${architecture} ${sysroot}/lib/${architecture}
     PRE_EXCLUDE_REGEXES "^(ld-linux.*|lib(c|m|dl|rt|pthread|z|gcc_s|stdc\\+\\+))\\.so")
foreach(path ${needed})
  cmake_path(GET path FILENAME name)
  list(APPEND renames --replace-needed ${name} graphkiln-${name})
endforeach()

function(bundle source destination)
  file(REAL_PATH ${source} source)
  file(COPY_FILE ${source} ${destination})
  file(CHMOD ${destination} PERMISSIONS OWNER_READ OWNER_WRITE OWNER_EXECUTE GROUP_READ
       GROUP_EXECUTE WORLD_READ WORLD_EXECUTE)
  execute_process(COMMAND ${strip} ${destination} COMMAND_ERROR_IS_FATAL ANY)
  foreach(change "${renames}" "--set-rpath;$ORIGIN/../lib" "${ARGN}")
    if(change)
      execute_process(COMMAND ${patchelf} ${change} ${destination} COMMAND_ERROR_IS_FATAL ANY)
    endif()
  endforeach()
endfunction()

# Debian keeps the licence of each package under its name.
function(bundle_licence path)
  file(REAL_PATH ${path} path)
  cmake_path(GET path FILENAME name)
  execute_process(COMMAND dpkg-query --search "*/${name}" OUTPUT_VARIABLE owner ERROR_QUIET)
  string(REGEX MATCH "^[^:]+" owner "${owner}")
  if(EXISTS /usr/share/doc/${owner}/copyright)
    file(COPY_FILE /usr/share/doc/${owner}/copyright ${package}/licences/${owner}.txt)
  endif()
endfunction()

file(MAKE_DIRECTORY ${package}/bin ${package}/lib ${package}/licences)
file(COPY ${headers} DESTINATION ${package})
bundle(${program} ${package}/bin/graphkiln)
bundle(${library} ${package}/lib/libgraphkiln.so)
foreach(path ${linked_statically})
  bundle_licence(${path})
endforeach()
foreach(path ${needed})
  cmake_path(GET path FILENAME name)
  bundle(${path} ${package}/lib/graphkiln-${name} --set-soname graphkiln-${name})
  bundle_licence(${path})
endforeach()
