#pragma once

#include "lite/Ops.h"

namespace graphkiln {

/// Which of LiteRT's kernels a model may use.
enum class KernelSet : uint8_t {
  /// Those of the records. Any other op is rewritten or refused, whatever the target.
  Portable,
  /// Also those that came later, for a file that has chosen its ops. Fitting it to the target
  /// rewrites or refuses the ones that the target lacks.
  OfTarget,
};

/// Rewrites the ops that LiteRT's kernels do not take or get wrong, without changing any result.
void legalize(ModuleOp module, KernelSet kernels);

} // namespace graphkiln
