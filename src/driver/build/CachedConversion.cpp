// Which files a model consists of is known only once it has been read. So a result is found in two
// steps: the request (program, main file, data and options) leads to the list of files that were
// read for it, and the request together with their digests leads to the result.

#include "driver/build/CachedConversion.h"

#include "driver/Conversion.h"
#include "support/Job.h"
#include "support/OutputFile.h"

namespace graphkiln::build {
namespace {

namespace fs = std::filesystem;
namespace json = llvm::json;

/// Notes the digest of every file that a front end asks about.
class WatchedFiles final : public ModelFiles {
public:
  WatchedFiles(std::shared_ptr<const ModelFiles> inner, const FileDigests &digests)
      : inner(std::move(inner)), digests(digests) {}

  std::string describe(StringRef path) const override { return inner->describe(path); }

  Digest digest(const std::string &path) const {
    if (!inner->contains(path))
      return FileDigests::absent;
    std::optional<std::string> onDisk = inner->pathOnDisk(path);
    return onDisk ? digests.of(*onDisk) : digestOf(inner->read(path));
  }

  std::map<std::string, Digest> seen() const { return watched; }

private:
  bool has(const std::string &path) const override {
    std::scoped_lock lock(mutex);
    if (!watched.contains(path))
      watched[path] = digest(path);
    return inner->contains(path);
  }
  Bytes load(const std::string &path) const override { return inner->read(path); }

  std::shared_ptr<const ModelFiles> inner;
  const FileDigests &digests;
  mutable std::mutex mutex;
  mutable std::map<std::string, Digest> watched;
};

/// One conversion's place in the cache.
class CachedWork {
public:
  CachedWork(const Cache &cache, Source original, Settings settings)
      : cache(cache), files(std::make_shared<WatchedFiles>(original.files, cache.files())),
        source{files, original.mainFile, original.format}, settings(std::move(settings)),
        request(requestKey()), lock(cache.lock(request)) {}

  std::optional<Cache::Entry> find() const {
    std::optional<Cache::Entry> listing = cache.find(request);
    const json::Array *paths = listing ? listing->facts().getArray("files") : nullptr;
    if (!paths)
      return std::nullopt;
    std::map<std::string, Digest> current;
    for (const json::Value &path : *paths) {
      std::string name = llvm::fromHex(path.getAsString().value_or(""));
      current[name] = files->digest(name);
    }
    return cache.find(resultKey(current));
  }

  const Source &watchedSource() const { return source; }

  void store(json::Object facts, ArrayRef<std::vector<Bytes>> blobs) const {
    std::map<std::string, Digest> seen = files->seen();
    auto isUnchanged = [&](const auto &file) { return files->digest(file.first) == file.second; };
    if (requestKey() != request || !llvm::all_of(seen, isUnchanged))
      return;
    cache.store(resultKey(seen), std::move(facts), blobs);
    json::Array paths;
    for (const auto &[path, digest] : seen)
      paths.push_back(llvm::toHex(path));
    cache.store(request, json::Object{{"files", std::move(paths)}});
  }

private:
  Digest requestKey() const {
    std::string key = text(cache.files().of("/proc/self/exe"), files->digest(source.mainFile));
    for (const FlagGroup *group : convertFlags()) {
      for (const Flag &flag : group->flags) {
        if (StringRef(flag.name) == "threads")
          continue;
        for (const std::string &value : settings.all(flag.name)) {
          key += text('\0', flag.name, '=',
                      flag.kind == FlagKind::InputPath ? cache.files().of(value) : value);
          // A report names its source.
          if (flag.kind == FlagKind::OutputPath)
            key += source.files->describe(source.mainFile);
        }
      }
    }
    return digestOf(key);
  }

  Digest resultKey(const std::map<std::string, Digest> &digests) const {
    std::string key = request;
    for (const auto &[path, digest] : digests)
      key += text('\0', path, '\0', digest);
    return digestOf(key);
  }

  const Cache &cache;
  std::shared_ptr<const WatchedFiles> files;
  Source source;
  Settings settings;
  Digest request;
  std::shared_ptr<const void> lock;
};

void createParentFolder(const std::string &path) {
  std::error_code reportedWhenWriting;
  fs::create_directories(fs::path(path).parent_path(), reportedWhenWriting);
}

/// Writes the files of an entry that are not in place already. False if the entry is damaged.
bool restore(const Cache &cache, const Cache::Entry &entry, const std::string &output) {
  Phase phase("restore");
  std::vector<std::string> paths{output};
  if (const json::Array *sideFiles = entry.facts().getArray("side_files"))
    for (const json::Value &path : *sideFiles)
      paths.push_back(llvm::fromHex(path.getAsString().value_or("")));
  if (paths.size() != entry.blobCount() || !entry.facts().getObject("report"))
    return false;
  std::vector<std::unique_ptr<OutputFile>> files;
  for (auto [blob, path] : llvm::enumerate(paths)) {
    if (cache.files().of(path) == entry.digest(blob))
      continue;
    std::optional<Bytes> content = entry.read(blob);
    if (!content)
      return false;
    createParentFolder(path);
    files.push_back(std::make_unique<OutputFile>(path));
    files.back()->write(content->str());
  }
  for (const std::unique_ptr<OutputFile> &file : files)
    file->commit();
  return true;
}

void saveWithFolders(const Conversion &conversion, const std::string &output) {
  createParentFolder(output);
  for (const auto &[path, content] : conversion.sideFiles)
    createParentFolder(path);
  save(conversion, output);
}

void storeResult(const CachedWork &work, const Conversion &conversion) {
  Phase phase("store");
  std::vector<std::vector<Bytes>> blobs{conversion.image.pieces};
  json::Array paths;
  for (const auto &[path, content] : conversion.sideFiles) {
    paths.push_back(llvm::toHex(path));
    blobs.push_back({Bytes(nullptr, content)});
  }
  work.store(
      json::Object{{"report", json::Object(conversion.report)}, {"side_files", std::move(paths)}},
      blobs);
}

void repeatWarnings(const json::Object &report) {
  if (const json::Array *warnings = report.getArray("warnings"))
    for (const json::Value &warning : *warnings)
      warn(warning.getAsString().value_or("").str());
}

} // namespace

TaskResult runTask(const Task &task, const Cache *cache) {
  Source source = openSource(task.source);
  refuseOverwriting(source, task.output);
  if (!cache) {
    Conversion conversion = convert(source, task.settings);
    saveWithFolders(conversion, task.output);
    return {std::move(conversion.report)};
  }

  std::optional<Phase> lookup(std::in_place, "look up");
  CachedWork work(*cache, source, task.settings);
  std::optional<Cache::Entry> entry = work.find();
  lookup.reset();
  if (entry && restore(*cache, *entry, task.output)) {
    repeatWarnings(*entry->facts().getObject("report"));
    return {*entry->facts().getObject("report"), true};
  }
  Conversion conversion = convert(work.watchedSource(), task.settings);
  saveWithFolders(conversion, task.output);
  storeResult(work, conversion);
  return {std::move(conversion.report)};
}

} // namespace graphkiln::build
