#pragma once

#include "support/Error.h"
#include "support/ModelFiles.h"

namespace graphkiln {

/// Names the file in errors about its bytes.
template <typename Read> auto readingFile(const ModelFiles &files, StringRef path, Read read) {
  Bytes content = files.read(path);
  try {
    return read(content);
  } catch (const Error &error) {
    throw error.within(quote(files.describe(path)));
  }
}

} // namespace graphkiln
