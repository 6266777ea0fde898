#pragma once

#include "lite/Ops.h"

namespace graphkiln::quantize {

/// A float input that is to take integers of a scale that the user knows.
struct QuantizedInput {
  std::string name;
  DType storage = DType::UInt8;
  double scale = 1;
  int64_t zeroPoint = 0;
};

void quantizeInputs(ModuleOp module, ArrayRef<QuantizedInput> inputs);

} // namespace graphkiln::quantize
