#pragma once

#include "support/Bytes.h"

#include <functional>
#include <map>
#include <optional>

namespace graphkiln {

/// The files of one model, wherever they are kept. Paths are relative and use `/`.
class ModelFiles {
public:
  virtual ~ModelFiles() = default;

  bool contains(StringRef path) const;
  /// Refuses a missing file, a path that leaves the model's folder, and a Git LFS pointer.
  Bytes read(StringRef path) const;
  /// How to name the file to the user.
  virtual std::string describe(StringRef path) const = 0;
  /// Nothing for a file that exists only in memory.
  virtual std::optional<std::string> pathOnDisk(StringRef path) const { return std::nullopt; }

protected:
  virtual bool has(const std::string &path) const = 0;
  virtual Bytes load(const std::string &path) const = 0;
};

/// The folder of `mainFile`. A symbolic link must not bring other files into a result, so one that
/// leads outside is refused, unless the whole model consists of links to one place.
std::unique_ptr<ModelFiles> filesBeside(const std::string &mainFile);
/// `label` stands for their folder in messages.
std::unique_ptr<ModelFiles> filesInMemory(std::string label, std::map<std::string, Bytes> files);
/// `inner`, but `watch` is first told each path that is asked about or read, and may throw.
std::unique_ptr<ModelFiles> watchedFiles(std::shared_ptr<const ModelFiles> inner,
                                         std::function<void(const std::string &path)> watch);

} // namespace graphkiln
