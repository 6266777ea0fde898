#pragma once

// Where the kernels for quantised tensors wrap around or abort. Unless a release is named, it holds
// from 2.14 to 2.23, and on Micro.

#include "runtime/Target.h"

namespace graphkiln::runtime {

/// The first runtimes that read 4-bit weights with a scale for each row, and for each block.
constexpr lite::Release int4Release{2, 18};
constexpr lite::Release int4BlocksRelease{2, 20};
/// Without XNNPACK, a dense layer with fewer channels takes no blocks.
constexpr int64_t leastBlockwiseChannels = 4;
/// Earlier runtimes take the first scale of a dense layer for all its channels.
constexpr lite::Release denseScalesRelease{2, 11};

/// QUANTIZE rounds to int32 before it saturates, and so may wrap beyond this many steps.
constexpr double mostSteps = 0x1p30;
/// A softmax aborts on an input with a finer scale, and a comparison on one with a coarser.
constexpr double leastSoftmaxScale = 0x1p-26;
constexpr double largestComparedScale = 1 - 0x1p-24;

/// Why `op` could overflow on activations of `storage`, whatever their values and grids; else
/// empty. It may still be a float op. Layers are left out, as their weights decide.
std::string whyTooManyTerms(Operation *op, DType storage, Device device);

/// Why the kernel of a quantised `op` could wrap around or abort on some input; else empty.
std::string whyIntegersFail(Operation *op, Device device);

/// After fitting: refuses the ops that still fail, and repairs what no op shows by itself or only
/// XNNPACK gets wrong.
void avoidIntegerFaults(ModuleOp module, Device device);

} // namespace graphkiln::runtime
