#pragma once

#include "tflite/read/ModelFile.h"

namespace graphkiln::tflite {

/// Rewrites what only old or careless files say into the one form that the runtime takes it for.
/// An op or constant that this needs goes to `builder`.
void repairOperator(mlir::OpBuilder &builder, ModelFile &file, const schema::Operator &op,
                    const lite::OpInfo &info, mlir::OperationState &state);

/// How the runtime stores a result whose tensor declares `declared`.
DType actualStorage(const lite::OpInfo &info, ValueRange operands, DType declared);

} // namespace graphkiln::tflite
