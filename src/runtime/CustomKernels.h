#pragma once

#include "lite/Ops.h"

namespace graphkiln::runtime {

/// The code of the first custom op for which stock LiteRT has no kernel.
inline std::optional<StringRef> firstForeignCustomOp(ModuleOp module) {
  for (FuncOp function : module.getOps<FuncOp>())
    for (lite::CustomOp op : function.getOps<lite::CustomOp>())
      if (!llvm::is_contained<StringRef>(
              {"TFLite_Detection_PostProcess", "AudioSpectrogram", "Mfcc"}, op.getCode()))
        return op.getCode();
  return std::nullopt;
}

} // namespace graphkiln::runtime
