#pragma once

// What a command tells of its work, step by step.

#include "check/Check.h"
#include "quantize/Quantization.h"
#include "report/Describe.h"
#include "runtime/Partitions.h"

namespace graphkiln {

/// The signatures, the size and the ops.
void describeFile(Account &account, ModuleOp module, StringRef sourceFormat, uint64_t bytes);
/// The ops written, and the rewrites of the current job.
void describeStats(Account &account);
void describeQuantization(Account &account, ModuleOp module, const quantize::Request &request,
                          const quantize::Quantization &quantization);
/// An op is named by its subgraph and its position there.
void describePartitions(Account &account, ModuleOp module, const runtime::Partitions &partitions);
void describeMemory(Account &account, int64_t arenaBytes, uint64_t flashBytes);
void describeCheck(Account &account, const check::Verdict &verdict);
/// The warnings of the current job, but for the first `skipped`.
void describeWarnings(Account &account, size_t skipped);

} // namespace graphkiln
