#pragma once

#include "Fuzz.h"

namespace graphkiln::fuzz {

/// Changes one value in the JSON of a .pt2 archive, and zips it again without checksums.
std::string mutateProgram(StringRef input, Random &random);

} // namespace graphkiln::fuzz
