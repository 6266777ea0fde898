#pragma once

#include "support/Text.h"

#include "llvm/ADT/StringMap.h"

namespace graphkiln::tf {

/// Every entry of a checkpoint's index, which is a table of checksummed blocks.
llvm::StringMap<std::string> readSortedTable(StringRef file);

} // namespace graphkiln::tf
