#pragma once

#include "driver/Describe.h"
#include "runtime/Partitions.h"

namespace graphkiln {

/// `delegate`, `clusters` and `left_out`. An op is named by its subgraph and its position there.
llvm::json::Object describePartitions(ModuleOp module, const runtime::Partitions &partitions);

/// A line for the clusters, and one for each of the commonest reasons to leave ops out.
SummaryLines summarizePartitions(const runtime::Partitions &partitions);

} // namespace graphkiln
