#pragma once

#include "check/Runner.h"

namespace graphkiln::check {

/// Why LiteRT's library cannot run a sound file of `module`; empty if it can.
std::string whyLiteRtCannotJudge(ModuleOp module);

/// Runs `file`, which must outlive it, in a child process. A `File` error means that `library`
/// cannot be used, and a `Check` error that LiteRT has failed on the file.
std::unique_ptr<Runner> liteRtRunner(const File &file, std::string library, Kernels kernels,
                                     unsigned threads);

} // namespace graphkiln::check
