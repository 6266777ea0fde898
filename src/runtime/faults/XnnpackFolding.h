#pragma once

#include "lite/Pass.h"

namespace graphkiln::runtime {

/// Copies the tensors that XNNPACK would spoil as it simplifies its graph. Run it after the last
/// rewrite, since any of them can make such a tensor, or take the copy away.
extern const Pass guardXnnpackFolding;

} // namespace graphkiln::runtime
