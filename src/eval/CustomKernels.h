#pragma once

#include "eval/Kernel.h"

#include <functional>

namespace graphkiln::eval {

/// Sets every output of a `lite.custom` op. It may be called from several threads at once.
using CustomKernel = std::function<void(const KernelCall &call)>;

/// A custom op whose results depend only on its operands and options.
struct CustomOpDefinition {
  CustomKernel kernel;
  /// The tensor type of each result.
  std::function<SmallVector<Type>(MLIRContext *context, StringRef options, ValueRange operands)>
      inferTypes;
};

/// Holds for the current job.
void defineCustomOp(StringRef code, CustomOpDefinition definition);
/// Null or empty for a code that has no definition.
const CustomOpDefinition *customOpFor(StringRef code);
CustomKernel customKernelFor(StringRef code);

} // namespace graphkiln::eval
