#pragma once

#include "support/ModelFiles.h"
#include "support/Tensor.h"

#include "llvm/ADT/StringMap.h"

namespace graphkiln::tf {

/// A tensor of a checkpoint, as `RestoreV2` names it.
struct CheckpointKey {
  std::string name;
  /// Empty for the whole tensor, else like `8 3 0,4:-`: its shape, then a range of each axis.
  std::string slice;
};

/// Reads the checkpoint at `prefix`, verifying only the tensors that are asked for. They stay in
/// the mapped file where they can.
std::vector<Tensor> readCheckpoint(const ModelFiles &files, StringRef prefix,
                                   ArrayRef<CheckpointKey> keys);

/// Every entry of a checkpoint's index, which is a table of checksummed blocks.
llvm::StringMap<std::string> readSortedTable(StringRef file);

} // namespace graphkiln::tf
