#include "support/Version.h"

const char *graphkiln::version() {
  return
#include "support/Version.inc"
      ;
}
