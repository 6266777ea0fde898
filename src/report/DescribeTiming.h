#pragma once

#include "check/Timing.h"
#include "report/Describe.h"

namespace graphkiln {

void describeTiming(Account &account, ModuleOp module, const check::Invocation &call,
                    unsigned threads, const check::Timing &timing);

} // namespace graphkiln
