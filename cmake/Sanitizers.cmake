# The build that `make sanitize` and `make fuzz` use.
option(GRAPHKILN_SANITIZE "Build with ASan, UBSan and assertions, and build the fuzzer" OFF)
if(NOT GRAPHKILN_SANITIZE)
  add_compile_definitions(NDEBUG)
  # A wheel must run where the system's libraries are older. libgcc.a has the float16 conversions.
  add_link_options($<$<LINK_LANGUAGE:CXX>:-static-libstdc++>)
  link_libraries(gcc)
  return()
endif()

# ASan sees no overrun within the inline storage of a small vector. The assertions do.
add_compile_definitions(_GLIBCXX_ASSERTIONS)
# The two checks that are left out are slow to compile, and need instrumented libraries.
set(sanitizers -fsanitize=address,undefined,fuzzer-no-link -fno-sanitize=vptr,function)
add_compile_options(${sanitizers} -fno-omit-frame-pointer -gline-tables-only
                    -fno-sanitize-coverage=stack-depth,trace-cmp,indirect-calls)
add_link_options(${sanitizers})
# Only loops over tensors get every check of pointers, inline. Elsewhere that doubles the time to
# compile, and ASan sees a wild pointer anyway.
set(pointer_checks null,alignment,pointer-overflow)
add_compile_options(-fno-sanitize=${pointer_checks},object-size,nonnull-attribute,returns-nonnull-attribute
                    -fsanitize-address-outline-instrumentation)
set(hot_sanitizers -fsanitize=${pointer_checks} -fno-sanitize-address-outline-instrumentation)
