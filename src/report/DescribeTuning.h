#pragma once

#include "report/Describe.h"
#include "runtime/speed/Tune.h"

namespace graphkiln {

/// The summary has a line only where speed was asked for.
void describeTuning(Account &account, runtime::Goal goal, const runtime::Tuning &tuning);

} // namespace graphkiln
