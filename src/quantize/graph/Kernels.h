#pragma once

// What the runtime's integer kernels take, beyond what the ops' records say.

#include "quantize/Grid.h"

namespace graphkiln::quantize {

/// Joining tensors whose ranges differ by more than this leaves the smaller too few steps.
constexpr double mixedScaleRatio = 16;

/// The float32 operands or results, which an integer form of the op has quantised.
Values realOperands(Operation *op);
Values realResults(Operation *op);

/// Whether the op's results are on the grid of its operands.
bool keepsScale(Operation *op);
/// The ops whose results reach an output at about their own scale, and the return itself.
llvm::DenseSet<Operation *> opsThatScaleOutputs(FuncOp function);

/// Why no kernel runs the op on activations of `storage`, whatever their ranges; else empty.
std::string whyNoIntegerKernel(Operation *op, DType storage);

/// The grid that the kernel dictates for the result of an op whose rule is `Fixed`.
Grid fixedResultGrid(Operation *op, DType storage);

/// The finest result scale that the kernels of an op whose rule is `Free` can reach from operands
/// on these grids. Beyond it they overflow or abort.
double leastResultScale(Operation *op, ArrayRef<Grid> operands);

/// Names the variable that a read or an assignment is of. Nothing if its handle is passed in.
std::optional<std::string> variableOf(Operation *op);

/// The operands of the fused LSTM.
namespace lstm {
constexpr unsigned gates = 4;
constexpr unsigned inputWeights = 1;
constexpr unsigned recurrentWeights = 5;
constexpr unsigned biases = 12;
constexpr unsigned outputState = 18;
constexpr unsigned cellState = 19;
} // namespace lstm

} // namespace graphkiln::quantize
