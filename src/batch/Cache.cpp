// An entry is one file: a line with the format version, a line with the digest of the next line,
// a line of JSON that lists the blobs, and then the blobs.

#include "batch/Cache.h"

#include "support/Error.h"
#include "support/InputWatch.h"
#include "support/Job.h"
#include "support/OutputFile.h"
#include "support/System.h"

namespace graphkiln::batch {
namespace {

namespace fs = std::filesystem;
namespace json = llvm::json;

constexpr llvm::StringLiteral formatLine = "graphkiln cache 1\n";

struct StoredFile {
  fs::file_time_type lastUse;
  uint64_t bytes;
  fs::path path;
};

/// Only files with our own names, in case the folder is shared with something else.
std::vector<StoredFile> filesIn(const fs::path &folder) {
  std::vector<StoredFile> files;
  std::error_code error;
  for (fs::directory_iterator next(folder, error), end; !error && next != end;
       next.increment(error)) {
    std::string name = next->path().filename();
    bool isDigest = name.size() == digestOf("").size() && llvm::all_of(name, llvm::isHexDigit);
    std::error_code vanished;
    StoredFile file{next->last_write_time(vanished), next->file_size(vanished), next->path()};
    if (!vanished && (isDigest || name.starts_with(".graphkiln-")))
      files.push_back(file);
  }
  return files;
}

/// Without the entry's path, which would make each warning a different one.
StringRef reasonOf(const Error &error) {
  StringRef line = StringRef(error.what()).split('\n').first;
  return line.starts_with("cannot write") ? line.rsplit(": ").second : line;
}

} // namespace

fs::path Cache::defaultFolder() {
  auto variable = [](const char *name) { return fs::path(environmentVariable(name)); };
  if (!variable("GRAPHKILN_CACHE_DIR").empty())
    return variable("GRAPHKILN_CACHE_DIR");
  if (variable("XDG_CACHE_HOME").is_absolute())
    return variable("XDG_CACHE_HOME") / "graphkiln";
  if (variable("HOME").empty())
    usageError("there is no home folder for the cache; give --cache-dir or --no-cache");
  return variable("HOME") / ".cache" / "graphkiln";
}

Cache::Cache(const fs::path &folder)
    : entries(folder / "entries"), digests(folder / "digests"), lockFile(folder / "lock"),
      fileDigests(digests) {}

void Cache::createFolders() const {
  std::error_code reportedWhenWriting;
  fs::create_directories(entries, reportedWhenWriting);
  fs::create_directories(digests, reportedWhenWriting);
}

std::optional<Bytes> Cache::Entry::read(size_t blob) const {
  const auto &[digest, content] = blobs.at(blob);
  return digestOf(content) == digest ? std::optional(content) : std::nullopt;
}

std::optional<Cache::Entry> Cache::find(const Digest &key) const {
  try {
    Bytes file;
    // An entry is no input: its digests vouch for it, and its time is about to change.
    watchInputs([&] { file = Bytes::mapFile(entries / key); });
    StringRef rest = file.str();
    if (!rest.consume_front(formatLine))
      return std::nullopt;
    auto [check, afterCheck] = rest.split('\n');
    auto [header, content] = afterCheck.split('\n');
    if (check != digestOf(text(key, header)))
      return std::nullopt;
    std::optional<json::Value> parsed = llvm::expectedToOptional(json::parse(header));
    json::Object *fields = parsed ? parsed->getAsObject() : nullptr;
    if (!fields || !fields->getObject("facts") || !fields->getObject("blobs"))
      return std::nullopt;

    Entry entry;
    entry.storedFacts = std::move(*fields->getObject("facts"));
    std::vector<uint64_t> sizes;
    std::vector<Digest> blobDigests;
    json::Path::Root root;
    json::ObjectMapper blobs(*fields->get("blobs"), root);
    if (!blobs.map("sizes", sizes) || !blobs.map("digests", blobDigests))
      return std::nullopt;
    uint64_t offset = file.size() - content.size();
    for (auto [size, digest] : llvm::zip(sizes, blobDigests)) {
      entry.blobs.emplace_back(digest, file.slice(offset, size));
      offset += size;
    }
    std::error_code ignored;
    fs::last_write_time(entries / key, fs::file_time_type::clock::now(), ignored);
    return entry;
  } catch (const Error &) {
    return std::nullopt;
  }
}

void Cache::store(const Digest &key, json::Object facts, ArrayRef<std::vector<Bytes>> blobs) const {
  json::Array sizes;
  json::Array blobDigests;
  for (const std::vector<Bytes> &pieces : blobs) {
    sizes.push_back(llvm::sum_of(llvm::map_range(pieces, [](const Bytes &b) { return b.size(); })));
    blobDigests.push_back(digestOf(pieces));
  }
  json::Object listing{{"sizes", std::move(sizes)}, {"digests", std::move(blobDigests)}};
  std::string header =
      text(json::Value(json::Object{{"facts", std::move(facts)}, {"blobs", std::move(listing)}}));
  try {
    createFolders();
    OutputFile file(entries / key, Durability::Disposable);
    file.write(text(formatLine, digestOf(key + header), '\n', header, '\n'));
    for (const std::vector<Bytes> &pieces : blobs) {
      for (const Bytes &piece : pieces) {
        file.write(piece.str());
        piece.evict();
      }
    }
    file.commit();
  } catch (const Error &error) {
    if (error.kind() != ErrorKind::File)
      throw;
    warn(text("the result was not cached: ", reasonOf(error)));
  }
}

std::shared_ptr<const void> Cache::lock(const Digest &key) const {
  createFolders();
  // One byte of a single file stands for each key, so that no lock files pile up.
  constexpr size_t offsetDigits = 15;
  return lockByte(lockFile, std::stoll(key.substr(0, offsetDigits), nullptr, 16));
}

Cache::Usage Cache::usage() const {
  Usage usage;
  for (const fs::path &folder : {entries, digests}) {
    for (const StoredFile &file : filesIn(folder)) {
      usage.entries += folder == entries ? 1 : 0;
      usage.bytes += file.bytes;
    }
  }
  return usage;
}

void Cache::trim(uint64_t limit) const {
  std::vector<StoredFile> files = filesIn(entries);
  llvm::append_range(files, filesIn(digests));
  llvm::sort(files, [](const StoredFile &a, const StoredFile &b) { return a.lastUse > b.lastUse; });
  uint64_t total = 0;
  std::error_code ignored;
  for (const StoredFile &file : files) {
    // One entry that is too large by itself must not push out all the others.
    if (file.bytes > limit || (total += file.bytes) > limit || limit == 0)
      fs::remove(file.path, ignored);
  }
}

} // namespace graphkiln::batch
