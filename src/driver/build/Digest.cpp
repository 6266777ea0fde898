#include "driver/build/Digest.h"

#include "support/Error.h"
#include "support/OutputFile.h"

#include "llvm/Support/Format.h"
#include "llvm/Support/xxhash.h"

#include <fstream>
#include <sys/stat.h>

namespace graphkiln::build {
namespace {

namespace fs = std::filesystem;

constexpr size_t chunkBytes = 1 << 20;

Digest hashOf(StringRef content) {
  llvm::XXH128_hash_t hash = llvm::xxh3_128bits(llvm::arrayRefFromStringRef(content));
  return text(llvm::format_hex_no_prefix(hash.high64, 16),
              llvm::format_hex_no_prefix(hash.low64, 16));
}

/// A file that has only just changed could change again without its times showing it.
bool hasSettled(const struct stat &status) {
  constexpr time_t coarsestTickSeconds = 2;
  return std::max(status.st_mtim.tv_sec, status.st_ctim.tv_sec) + coarsestTickSeconds <
         time(nullptr);
}

} // namespace

Digest digestOf(ArrayRef<Bytes> pieces) {
  std::string hashes;
  std::string partial;
  for (const Bytes &piece : pieces) {
    StringRef rest = piece.str();
    while (!rest.empty()) {
      StringRef part = rest.take_front(chunkBytes - partial.size());
      rest = rest.drop_front(part.size());
      if (part.size() == chunkBytes) {
        hashes += hashOf(part);
      } else if ((partial += part).size() == chunkBytes) {
        hashes += hashOf(partial);
        partial.clear();
      }
    }
    piece.evict();
  }
  return hashOf(hashes + hashOf(partial));
}

Digest digestOf(StringRef content) { return digestOf(Bytes(nullptr, content)); }

Digest FileDigests::of(const fs::path &path) const {
  std::error_code error;
  if (!fs::is_directory(path, error))
    return ofFile(path);
  std::set<fs::path> files;
  for (fs::recursive_directory_iterator
           next(path, fs::directory_options::follow_directory_symlink, error),
       end;
       !error && next != end; next.increment(error))
    files.insert(next->path());
  if (error)
    throwError(ErrorKind::File, text("cannot list ", quote(path.string()), ": ", error.message()));
  std::string listing;
  for (const fs::path &file : files)
    listing += text(file.lexically_relative(path).string(), '\0', ofFile(file), '\n');
  return digestOf(listing);
}

Digest FileDigests::ofFile(const fs::path &path) const {
  struct stat status{};
  if (stat(path.c_str(), &status) != 0 || !S_ISREG(status.st_mode))
    return absent;
  if (folder.empty() || !hasSettled(status))
    return digestOf(Bytes::mapFile(path));

  Digest identity = hashOf(text(status.st_dev, ' ', status.st_ino, ' ', status.st_size, ' ',
                                status.st_mtim.tv_sec, '.', status.st_mtim.tv_nsec, ' ',
                                status.st_ctim.tv_sec, '.', status.st_ctim.tv_nsec));
  Digest digest;
  Digest check;
  if (std::ifstream(folder / identity) >> digest >> check && check == hashOf(identity + digest))
    return digest;
  digest = digestOf(Bytes::mapFile(path));
  try {
    writeFile(folder / identity, text(digest, ' ', hashOf(identity + digest), '\n'));
  } catch (const Error &error) {
    // A note that cannot be kept only costs time.
    if (error.kind() != ErrorKind::File)
      throw;
  }
  return digest;
}

} // namespace graphkiln::build
