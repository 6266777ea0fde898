#pragma once

#include "driver/Conversion.h"

namespace graphkiln {

/// Whether the source is a Hugging Face folder or a bundle. Refuses to make a bundle of any other.
bool isLanguageModel(const Source &source, const ConvertOptions &options);

/// `convert` for those. A decoder is quantised as weights and then built, in its final form.
Conversion convertLanguageModel(const Source &source, const ConvertOptions &options);

} // namespace graphkiln
