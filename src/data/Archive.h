#pragma once

#include "support/Bytes.h"

#include <map>

namespace graphkiln::data {

/// Whether this starts like a .zip, .tar or .tar.gz file.
bool isArchive(StringRef content);

/// The regular files of an archive, in memory, by their normalised paths. Refuses a path that
/// leaves the archive, and contents out of proportion to its size. A tar's hard link is read as
/// the member that it names, and symbolic links are left out.
std::map<std::string, Bytes> unpackArchive(const Bytes &archive);

} // namespace graphkiln::data
