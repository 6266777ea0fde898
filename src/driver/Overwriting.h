#pragma once

#include "driver/Settings.h"
#include "import/Source.h"

namespace graphkiln {

/// Refuses an output among `flags` that is also an input or another output. The source that is
/// returned refuses likewise when it comes to read a further file of the model, such as weights.
[[nodiscard]] Source refuseOverwriting(Source source, const Settings &settings,
                                       ArrayRef<const FlagGroup *> flags);

/// `flags` and `output`, for a caller that has no help to print.
std::vector<const FlagGroup *> withOutputFlag(std::vector<const FlagGroup *> flags);

} // namespace graphkiln
