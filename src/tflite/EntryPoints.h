#pragma once

#include "support/Bytes.h"
#include "support/DType.h"

namespace graphkiln::tflite {

/// Where a file keeps an entry function. Ports are numbers of tensors, in the function's order.
struct EntryPoint {
  std::string signature;
  int64_t subgraph;
  Ints inputs, outputs;
  SmallVector<DType> outputTypes;
};

std::vector<EntryPoint> entryPointsOf(const Bytes &content);

} // namespace graphkiln::tflite
