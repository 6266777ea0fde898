#pragma once

#include "builder/Builder.h"
#include "lite/QuantizedTypes.h"

namespace graphkiln::nn {

/// The type for a source's scales and zero points. Null unless they are constant and the runtime
/// has such a type. `zeroPoints` is null for 0, and one may stand for all.
Type runtimeQuantizedType(lite::Storage storage, Value scales, Value zeroPoints, int64_t axis);

} // namespace graphkiln::nn
