#pragma once

#include "builder/Builder.h"

namespace graphkiln::array {

/// What `abc` padded by two at its end becomes.
enum class PadMode : uint8_t {
  Constant,  ///< `abc00`
  Reflect,   ///< `abcba`
  Symmetric, ///< `abccb`
  Edge,      ///< `abccc`
  Wrap,      ///< `abcab`
};

/// `amounts` holds the integers that say what goes before and after each axis. An amount may
/// exceed the axis, and a negative one crops first. `value` is for `Constant`, and zero if null.
Value pad(Builder &b, Value input, Value amounts, PadMode mode, Value value = {});

} // namespace graphkiln::array
