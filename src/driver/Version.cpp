#include "driver/Version.h"

const char *graphkiln::version() {
  return
#include "driver/Version.inc"
      ;
}
