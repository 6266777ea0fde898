#pragma once

#include "import/tf/dialect/Dialect.h"

namespace graphkiln::tf {

/// A serialised AttrValue as an attribute. A function becomes a reference to its name in the
/// library.
mlir::Attribute decodeAttribute(MLIRContext *context, StringRef wire);
std::string encodeAttribute(mlir::Attribute attribute);

} // namespace graphkiln::tf
