#pragma once

#include "batch/Cache.h"
#include "driver/Settings.h"
#include "import/Source.h"

namespace graphkiln::batch {

class SeenFiles;

/// The place in the cache of something that a model and settings decide. While this lives, other
/// processes that want the same wait for it.
class CachedWork {
public:
  /// `kind` keeps different products apart. Flags with the trait `idle` do not affect this one.
  CachedWork(const Cache &cache, const Source &original, Settings settings, StringRef kind,
             Flag::Trait idle);

  std::optional<Cache::Entry> find() const;
  /// The work must read the model through this, so that its files become a part of the key.
  const Source &watchedSource() const { return source; }
  /// Does nothing if an input has changed in the meantime.
  void store(llvm::json::Object facts, ArrayRef<std::vector<Bytes>> blobs) const;

private:
  Digest requestKey() const;
  Digest resultKey(const std::map<std::string, Digest> &digests) const;

  const Cache &cache;
  std::shared_ptr<SeenFiles> files;
  Source source;
  Settings settings;
  StringRef kind;
  Flag::Trait idle;
  Digest request;
  std::shared_ptr<const void> lock;
};

} // namespace graphkiln::batch
