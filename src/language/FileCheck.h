#pragma once

#include "check/Check.h"
#include "language/Divergence.h"

namespace graphkiln::language {

/// Prefills and decodes with `image`, and compares its logits with those of `model`, which it was
/// built of. `original` is that before it was quantised. Puts the bytes that were run in its place.
check::Verdict checkFile(MLIRContext &context, tflite::FileImage &image, const Decoder &original,
                         const Decoder &model, const decoder::GraphOptions &shape,
                         const check::Options &options);

/// On a little text that `reference` writes, for a model of which only the signatures are known.
/// `Session::canDecode` must hold for both.
Divergence divergenceOfFiles(const check::File &reference, const check::File &file,
                             const std::optional<std::string> &litert);

} // namespace graphkiln::language
