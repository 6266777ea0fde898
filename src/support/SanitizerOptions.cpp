// The defaults of the build with sanitizers. A finding must not look like a refusal, which exits
// with 1.

#if __has_feature(address_sanitizer)

// MLIR's archives are not instrumented, so they would not undo the poisoning that its headers do.
// Each exception sweeps the stack that catches a use after return, so that stack is kept small.
extern "C" [[gnu::visibility("default")]] const char *__asan_default_options() {
  return "allow_user_poisoning=0:allocator_may_return_null=1:max_uar_stack_size_log=16:exitcode=70";
}

extern "C" [[gnu::visibility("default")]] const char *__ubsan_default_options() {
  return "halt_on_error=1:print_stacktrace=1:exitcode=70";
}

#endif
