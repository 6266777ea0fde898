#pragma once

// How long XNNPACK takes for an op: counts of the work that its kernels do, times rates that
// `python -m bench cost-model fit` has measured. It never asks the machine that it runs on.

#include "lite/Values.h"

#include <array>

namespace graphkiln::runtime {

/// AVX2 and AVX-512, each with one thread and with two.
constexpr size_t machineCount = 4;
/// Nanoseconds on each machine.
using Times = std::array<double, machineCount>;

/// Whether only the runtime's own kernel takes the op in int8, and that one element at a time.
inline bool hasSlowIntegerKernel(Operation *op) {
  return isa<lite::SoftmaxOp, lite::HardSwishOp, lite::ReluOp, lite::Relu6Op, lite::ReluN1To1Op,
             lite::AbsOp, lite::SquaredDifferenceOp, lite::AveragePool2DOp>(op);
}

class CostModel {
public:
  /// Assumes a value for each open size in the function.
  explicit CostModel(FuncOp function);

  /// `ops` are in the order in which they run, and may be new.
  Times timesOf(ArrayRef<Operation *> ops);
  /// With the open ones as assumed.
  SmallVector<double> sizesOf(Value tensor) const;

private:
  void assumeSizes(Operation *op);

  llvm::DenseMap<lite::Dim::Symbol, double> assumed;
};

} // namespace graphkiln::runtime
