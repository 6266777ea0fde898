#pragma once

#include "driver/Settings.h"
#include "driver/Trace.h"

namespace graphkiln::cli {

const FlagGroup &tracingFlags();

/// Runs `work` as the phase `name`, and honours --trace and --events whether or not it succeeds.
void traced(const Settings &settings, StringRef name, function_ref<void(Trace &)> work);

/// Prints a command's result as JSON if --json asks for that, else as `forPeople`. With --events
/// the standard output holds only lines of JSON.
void printResult(const Settings &settings, llvm::json::Value asJson, StringRef forPeople);

} // namespace graphkiln::cli
