#pragma once

#include "support/Text.h"

namespace graphkiln {

/// Escapes whatever could steer a terminal or reorder a line, and bytes that are not UTF-8. Line
/// breaks and tabs stay, and JSON keeps its meaning.
std::string printable(StringRef content);

} // namespace graphkiln
