#pragma once

#include "check/Runner.h"

namespace graphkiln::check {

/// Runs `file`, which must outlive it, in a child process. A `File` error means that `library`
/// cannot be used, and a `Check` error that LiteRT has failed on the file.
std::unique_ptr<Runner> liteRtRunner(const File &file, std::string library, Kernels kernels);

} // namespace graphkiln::check
