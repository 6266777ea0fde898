#pragma once

#include "lite/Ops.h"

namespace graphkiln::data {

/// Made-up inputs for a function, the same on every machine. Floats lie in (-1, 1), inputs that
/// are or get quantised and images of bytes span their range, and other integers are 0 or 1, which
/// nearly any index or mask may be. Every dynamic size is `dynamicSize`, and an unknown rank is 0.
std::vector<Tensor> seededInputs(FuncOp function, uint64_t seed, int64_t dynamicSize);
/// With open sizes as the file stores them.
std::vector<Tensor> seededInputs(FuncOp function, uint64_t seed);
std::vector<Tensor> seededInputs(FuncOp function, uint64_t seed, ArrayRef<Ints> shapes);

} // namespace graphkiln::data
