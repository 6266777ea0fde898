#include "support/PeakMemory.h"

#include <sys/resource.h>

namespace graphkiln {

int64_t peakResidentBytes() {
  rusage usage{};
  getrusage(RUSAGE_SELF, &usage);
  return int64_t{usage.ru_maxrss} * 1024;
}

} // namespace graphkiln
