#pragma once

#include "eval/Kernel.h"

#include <functional>

namespace graphkiln::eval {

/// Sets every output of a `lite.custom` op, whose shapes are not known beforehand. It may be called
/// from several threads at once.
using CustomKernel = std::function<void(const KernelCall &call)>;

/// Supplies the kernel for custom ops with this code, for the whole process.
void setCustomKernel(StringRef code, CustomKernel kernel);
/// Empty where none was supplied.
CustomKernel customKernelFor(StringRef code);

} // namespace graphkiln::eval
