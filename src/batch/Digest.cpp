#include "batch/Digest.h"

#include "support/Error.h"
#include "support/InputWatch.h"
#include "support/OutputFile.h"

#include "llvm/Support/Format.h"
#include "llvm/Support/xxhash.h"

#include <fstream>

namespace graphkiln::batch {
namespace {

namespace fs = std::filesystem;

constexpr size_t chunkBytes = 1 << 20;

Digest hashOf(StringRef content) {
  llvm::XXH128_hash_t hash = llvm::xxh3_128bits(llvm::arrayRefFromStringRef(content));
  return text(llvm::format_hex_no_prefix(hash.high64, 16),
              llvm::format_hex_no_prefix(hash.low64, 16));
}

/// The file need hold still only this long: it may be an output that is about to be replaced.
Digest digestOfFile(const fs::path &path) {
  Digest digest;
  watchInputs([&] { digest = digestOf(Bytes::mapFile(path)); });
  return digest;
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
  std::optional<FileStamp> stamp = FileStamp::of(path);
  if (!stamp)
    return absent;
  if (folder.empty() || !stamp->hasSettled())
    return digestOfFile(path);

  Digest identity = hashOf(text(stamp->device, ' ', stamp->inode, ' ', stamp->size, ' ',
                                stamp->modified, ' ', stamp->changed));
  Digest digest;
  Digest check;
  if (std::ifstream(folder / identity) >> digest >> check && check == hashOf(identity + digest))
    return digest;
  digest = digestOfFile(path);
  if (FileStamp::of(path) != stamp)
    return digest;
  try {
    writeFile(folder / identity, text(digest, ' ', hashOf(identity + digest), '\n'),
              Durability::Disposable);
  } catch (const Error &error) {
    // A note that cannot be kept only costs time.
    if (error.kind() != ErrorKind::File)
      throw;
  }
  return digest;
}

} // namespace graphkiln::batch
