#pragma once

#include "tflite/Format.h"
#include "tflite/OptionLayout.h"

namespace graphkiln::tflite {

using SubgraphIndices = llvm::StringMap<int>;

/// The table of an op's options, or null if it has none.
Offset<schema::AnyTable> writeOptions(FlatBufferBuilder &builder, Operation *op,
                                      const OptionLayout &layout, const SubgraphIndices &subgraphs);

} // namespace graphkiln::tflite
