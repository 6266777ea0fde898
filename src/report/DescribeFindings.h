#pragma once

#include "check/Verifier.h"
#include "report/Describe.h"

namespace graphkiln {

/// Returns the first bound that was missed, as the message of an error; empty if none was.
std::string describeFindings(Account &account, const check::Findings &findings,
                             const check::Judges &judges, bool isAgainstSource);

} // namespace graphkiln
