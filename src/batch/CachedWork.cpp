// Which files a model consists of is known only once it has been read. So a result is found in two
// steps: the request (program, main file, data and options) leads to the list of files that were
// read for it, and the request together with their digests leads to the result.

#include "batch/CachedWork.h"

#include "driver/Conversion.h"
#include "support/System.h"

namespace graphkiln::batch {

namespace json = llvm::json;

/// The digest of every file that a front end asks about, from the first time that it does.
class SeenFiles {
public:
  SeenFiles(std::shared_ptr<const ModelFiles> inner, const FileDigests &digests)
      : inner(std::move(inner)), digests(digests) {}

  Digest digest(const std::string &path) const {
    if (!inner->contains(path))
      return FileDigests::absent;
    std::optional<std::string> onDisk = inner->pathOnDisk(path);
    return onDisk ? digests.of(*onDisk) : digestOf(inner->read(path));
  }

  void note(const std::string &path) {
    std::scoped_lock lock(mutex);
    if (!noted.contains(path))
      noted[path] = digest(path);
  }

  std::map<std::string, Digest> seen() const { return noted; }

private:
  std::shared_ptr<const ModelFiles> inner;
  const FileDigests &digests;
  std::mutex mutex;
  std::map<std::string, Digest> noted;
};

CachedWork::CachedWork(const Cache &cache, const Source &original, Settings settings,
                       StringRef kind, Flag::Trait idle)
    : cache(cache), files(std::make_shared<SeenFiles>(original.files, cache.files())),
      source(original), settings(std::move(settings)), kind(kind), idle(idle),
      request(requestKey()), lock(cache.lock(request)) {
  source.files =
      watchedFiles(original.files, [seen = files](const auto &path) { seen->note(path); });
}

std::optional<Cache::Entry> CachedWork::find() const {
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

void CachedWork::store(json::Object facts, ArrayRef<std::vector<Bytes>> blobs) const {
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

Digest CachedWork::requestKey() const {
  std::string key = text(kind, cache.files().of(ownProgram), files->digest(source.mainFile));
  // The environment may name the judge.
  if (std::optional<std::string> judge = checkOptions(settings).litert; judge && idle == Flag::Idle)
    key += cache.files().of(*judge);
  for (const FlagGroup *group : convertFlags()) {
    for (const Flag &flag : group->flags) {
      if (flag.is(idle))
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

Digest CachedWork::resultKey(const std::map<std::string, Digest> &digests) const {
  std::string key = request;
  for (const auto &[path, digest] : digests)
    key += text('\0', path, '\0', digest);
  return digestOf(key);
}

} // namespace graphkiln::batch
