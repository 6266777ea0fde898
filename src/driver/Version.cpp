#include "driver/Version.h"

const char *graphkiln::version() { return GRAPHKILN_VERSION; }
