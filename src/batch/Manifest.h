#pragma once

#include "driver/Settings.h"

namespace graphkiln::batch {

/// One `[[model]]` of a manifest, with the defaults applied and its paths made absolute.
struct Task {
  /// The output as the manifest spells it.
  std::string name;
  std::string source;
  std::string output;
  Settings settings;
};

std::vector<Task> readManifest(const std::string &path);

} // namespace graphkiln::batch
