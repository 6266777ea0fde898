/* What Debian 12's libraries call, and glibc 2.28 and its libstdc++ lack. Only the wheels of
 * `make dist` hold it. */

/* NOLINTBEGIN(bugprone-reserved-identifier, readability-identifier-naming): the names are given. */
#define _GNU_SOURCE

#include <dlfcn.h>
#include <link.h>
#include <linux/fcntl.h>
#include <stdint.h>
#include <stdlib.h>
#include <sys/random.h>
#include <sys/syscall.h>
#include <unistd.h>

char __libc_single_threaded = 0;

/* On x86-64 and aarch64, the kernel's `struct stat` is glibc's. */
int stat(const char *path, void *result) {
  return (int)syscall(SYS_newfstatat, AT_FDCWD, path, result, 0);
}
int lstat(const char *path, void *result) {
  return (int)syscall(SYS_newfstatat, AT_FDCWD, path, result, AT_SYMLINK_NOFOLLOW);
}
int fstat(int file, void *result) { return (int)syscall(SYS_fstat, file, result); }
int fstat64(int file, void *result) { return fstat(file, result); }

uint32_t arc4random(void) {
  uint32_t number = 0;
  if (getentropy(&number, sizeof number) != 0)
    abort();
  return number;
}

/* `std::__throw_bad_array_new_length`, for a length whose bytes would overflow 64 bits. */
void _ZSt28__throw_bad_array_new_lengthv(void) { abort(); }

typedef int Main(int count, char **arguments, char **environment);
typedef int Start(Main *main, int count, char **arguments, Main *initialize, void (*finish)(void),
                  void (*finishLoader)(void), void *stackEnd);

static int runConstructors(int count, char **arguments, char **environment) {
  const struct link_map *program = _r_debug.r_map;
  Main **constructors = NULL;
  size_t bytes = 0;
  for (const ElfW(Dyn) *entry = program->l_ld; entry->d_tag != DT_NULL; ++entry) {
    if (entry->d_tag == DT_INIT_ARRAY)
      constructors = (Main **)(program->l_addr + entry->d_un.d_ptr); /* NOLINT(*-int-to-ptr) */
    if (entry->d_tag == DT_INIT_ARRAYSZ)
      bytes = entry->d_un.d_val;
  }
  for (size_t i = 0; constructors && i < bytes / sizeof *constructors; ++i)
    constructors[i](count, arguments, environment);
  return 0;
}

/* Before 2.34, a program had to pass what runs its constructors. It still may. */
int __libc_start_main(Main *main, int count, char **arguments, Main *initialize,
                      void (*finish)(void), void (*finishLoader)(void), void *stackEnd) {
  Start *start = (Start *)dlsym(RTLD_NEXT, "__libc_start_main");
  return start(main, count, arguments, initialize ? initialize : runConstructors, finish,
               finishLoader, stackEnd);
}
/* NOLINTEND(bugprone-reserved-identifier, readability-identifier-naming) */
