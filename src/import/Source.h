#pragma once

#include "import/FrontEnd.h"

namespace graphkiln {

/// A model file, an archive, a model's folder, or a folder of numbered versions of one.
Source openSource(const std::string &path);
/// A model file or an archive, held in memory.
Source openSource(Bytes content);
/// The one model among files that are held in memory, by their paths.
Source openSource(const std::map<std::string, Bytes> &files);

} // namespace graphkiln
