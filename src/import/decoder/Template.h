#pragma once

#include "support/Text.h"

#include <map>

namespace graphkiln::decoder {

/// A chat template that was written for `transformers`, as LiteRT-LM needs it. `specials` are the
/// variables such as `eos_token`, and `turnEnds` the texts of the stop tokens.
std::string adaptTemplate(StringRef original, const std::map<StringRef, StringRef> &specials,
                          ArrayRef<StringRef> turnEnds);

/// Removes a `bos_token` that the template begins with.
bool dropLeadingStart(std::string &promptTemplate);

} // namespace graphkiln::decoder
