#pragma once

namespace graphkiln {

/// Such as `0.1.0`.
const char *version();

} // namespace graphkiln
