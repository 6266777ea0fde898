#pragma once

#include "tflite/OptionLayout.h"
#include "tflite/read/ModelFile.h"

namespace graphkiln::tflite {

/// An op's options as attributes. A subgraph is left as its index, and several as an array of
/// indices. Refuses a field that the layout lacks, since its meaning would be lost.
mlir::NamedAttrList readOptions(MLIRContext *context, ModelFile &file, const schema::Operator &op,
                                const OptionLayout &layout);

} // namespace graphkiln::tflite
