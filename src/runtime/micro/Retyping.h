#pragma once

// What the passes share that move a whole module to types that Micro has.

#include "builder/Builder.h"

namespace graphkiln::runtime {

/// A builder whose ops go before `op`.
class BuilderBefore : public Builder {
public:
  explicit BuilderBefore(Operation *op)
      : BuilderBefore(std::make_unique<mlir::OpBuilder>(op), op) {}

private:
  BuilderBefore(std::unique_ptr<mlir::OpBuilder> own, Operation *op)
      : Builder(*own, op->getLoc()), own(std::move(own)) {}

  std::unique_ptr<mlir::OpBuilder> own;
};

inline void setElementType(Value value, Type element) {
  value.setType(lite::tensorType(lite::shapeOf(value), element));
}

/// The arguments and results of every function and op, but for constants.
Values computedTensorsOf(ModuleOp module);

/// Gives each computed tensor of type `from` the type `to`, and warns of the ports among them.
/// Constants of that type are converted for the ops of which `convertsFor` holds.
void replaceType(ModuleOp module, DType from, DType to,
                 function_ref<bool(Operation *)> convertsFor);

/// Computes float16 and bfloat16 in float32.
void widenHalves(ModuleOp module, bool retypesInputs);
/// Computes with the two parts of complex numbers, and Fourier transforms as matrix products.
void separateComplexParts(ModuleOp module);

} // namespace graphkiln::runtime
