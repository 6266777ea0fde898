#pragma once

#include "lite/Values.h"

namespace graphkiln::apps {

/// Stands for whole numbers of which no bound is known.
constexpr int64_t unbounded = INT32_MAX;

/// The highest number that a tensor of classes or indices can hold, whatever its type. Nothing for
/// one that holds amounts.
std::optional<int64_t> highestWholeNumber(Value value);

} // namespace graphkiln::apps
