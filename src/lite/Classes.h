#pragma once

#include "lite/Ops.h"

namespace graphkiln::lite {

/// On a result: an array of the names of a classifier's classes, in the order of the result's last
/// axis, or of the numbers that the result gives for them.
constexpr llvm::StringLiteral classesAttr = "lite.classes";

} // namespace graphkiln::lite
