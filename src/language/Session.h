#pragma once

#include "check/Runner.h"

namespace graphkiln::language {

/// Drives a file as LiteRT-LM does.
class Session {
public:
  Session(ModuleOp module, check::Runner &runner) : module(module), runner(runner) {}

  /// Whether `decode` has the ports that are known here, and no others.
  static bool canDecode(ModuleOp module);
  /// Gives the logits, if the signature has them.
  Tensor feed(StringRef signature, ArrayRef<int32_t> tokens);

private:
  ModuleOp module;
  check::Runner &runner;
  int64_t position = 0;
  std::map<std::string, Tensor> kept;
};

} // namespace graphkiln::language
