#pragma once

#include "lite/ShapeRules.h"
#include "tflite/OptionLayout.h"
#include "tflite/read/ModuleReader.h"

namespace graphkiln::tflite {

/// Turns the indices of subgraphs among an op's attributes into references to functions. Gives the
/// shapes of the op's results if they are those of a subgraph.
std::optional<lite::Shapes> readCallees(ModuleReader &reader, mlir::OperationState &state,
                                        const OptionLayout &layout);

} // namespace graphkiln::tflite
