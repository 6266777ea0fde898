#pragma once

// The zip file that `torch.export.save` writes. Nothing in it is ever unpickled.

#include "import/FrontEnd.h"

namespace graphkiln::torch {

/// Refuses PyTorch's other files, with advice.
Format::Match recognizeArchive(StringRef content);

/// Paths leave out the root folder.
class Archive {
public:
  explicit Archive(const Bytes &file);

  /// The names of the programs, in order.
  std::vector<std::string> programs() const;
  bool contains(const std::string &path) const { return members.contains(path); }
  /// Refuses a member that is missing or damaged.
  Bytes read(const std::string &path) const;

private:
  struct Member {
    Bytes content;
    /// 0 once it is checked, or if PyTorch was told to write none.
    mutable uint32_t checksum = 0;
  };
  std::map<std::string, Member> members;
};

} // namespace graphkiln::torch
