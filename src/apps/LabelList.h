#pragma once

#include "support/Text.h"

#include <optional>
#include <vector>

namespace graphkiln::apps {

/// The names in a file of labels, in the order of their classes. Where its text can be read in
/// several ways, the one that gives `expected` names is taken.
std::vector<std::string> readLabels(const std::string &path, ArrayRef<int64_t> expected);

} // namespace graphkiln::apps
