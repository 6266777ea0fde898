# The build that `make sanitize` and `make fuzz` use.
option(GRAPHKILN_SANITIZE "Build with ASan, UBSan and assertions, and build the fuzzer" OFF)
if(NOT GRAPHKILN_SANITIZE)
  add_compile_definitions(NDEBUG)
  return()
endif()

# ASan sees no overrun within the inline storage of a small vector. The assertions do.
add_compile_definitions(_GLIBCXX_ASSERTIONS)
# The two checks that are left out are slow to compile, and need instrumented libraries.
set(sanitizers -fsanitize=address,undefined,fuzzer-no-link -fno-sanitize=vptr,function)
add_compile_options(${sanitizers} -fno-omit-frame-pointer -gline-tables-only
                    -fno-sanitize-coverage=stack-depth,trace-cmp,indirect-calls)
add_link_options(${sanitizers})
