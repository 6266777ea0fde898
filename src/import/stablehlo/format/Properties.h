#pragma once

#include "support/Text.h"

namespace graphkiln::stablehlo {

/// A file holds an op's attributes without names, in the order of those names. Gives them with
/// spaces between, for a name such as `gather_v2`, and nothing for an op that is not listed.
StringRef propertiesOf(StringRef op);

} // namespace graphkiln::stablehlo
