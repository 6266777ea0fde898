#include "support/ModelFiles.h"

#include "support/Error.h"
#include "support/InputWatch.h"

#include <filesystem>

namespace graphkiln {
namespace {

namespace fs = std::filesystem;

std::optional<std::string> normalized(StringRef path) {
  fs::path normal = fs::path(path.str()).lexically_normal();
  if (normal.empty() || normal.is_absolute() || *normal.begin() == ".." || path.contains('\0'))
    return std::nullopt;
  return normal.generic_string();
}

bool liesIn(const fs::path &folder, const fs::path &file) {
  return !folder.empty() && std::ranges::mismatch(folder, file).in1 == folder.end();
}

/// Hugging Face's cache has links in `snapshots`, and their content in `blobs` further up.
bool isBlobOfSnapshot(const fs::path &folder, const fs::path &file) {
  for (fs::path above = folder; above.has_relative_path(); above = above.parent_path())
    if (fs::path repository = above.parent_path(); above.filename() == "snapshots")
      if (liesIn(repository / "blobs", file) || liesIn(repository.parent_path() / "blobs", file))
        return true;
  return false;
}

class FolderFiles final : public ModelFiles {
public:
  explicit FolderFiles(const fs::path &mainFile)
      : folder(mainFile.parent_path()), mainName(mainFile.filename()) {
    std::error_code ignored;
    realFolder = fs::canonical(folder / ".", ignored);
    realMainFile = fs::canonical(mainFile, ignored);
  }
  std::string describe(StringRef path) const override { return folder / path.str(); }
  std::optional<std::string> pathOnDisk(StringRef path) const override { return describe(path); }

private:
  bool has(const std::string &path) const override {
    std::error_code error;
    if (!fs::exists(folder / path, error))
      return false;
    require(belongs(path, fs::canonical(folder / path, error)), "the model refers to ", quote(path),
            ", a link that leads outside its folder\nif that is meant, put a copy in its place");
    return true;
  }
  Bytes load(const std::string &path) const override {
    // A larger file is nearly all weights, which lie after its structure.
    constexpr size_t mostCopied = size_t{2} << 30U;
    Bytes mapped = Bytes::mapFile(folder / path);
    if (path != mainName || exitsOnCrashFromChangedInput() || mapped.size() > mostCopied)
      return mapped;
    if (!mainCopy)
      mainCopy = Bytes::copyOf(mapped.str());
    return *mainCopy;
  }

  bool belongs(const std::string &path, const fs::path &target) const {
    fs::path home = realMainFile.parent_path();
    return liesIn(realFolder, target) || target == realMainFile || target == home / path ||
           (home.filename() == "blobs" && target.parent_path() == home) ||
           isBlobOfSnapshot(realFolder, target);
  }

  fs::path folder;
  std::string mainName;
  mutable std::optional<Bytes> mainCopy;
  /// Without links.
  fs::path realFolder, realMainFile;
};

class MemoryFiles final : public ModelFiles {
public:
  MemoryFiles(std::string label, std::map<std::string, Bytes> files)
      : label(std::move(label)), files(std::move(files)) {}
  std::string describe(StringRef path) const override { return label / path.str(); }

private:
  bool has(const std::string &path) const override { return files.contains(path); }
  Bytes load(const std::string &path) const override { return files.at(path); }

  fs::path label;
  std::map<std::string, Bytes> files;
};

class WatchedFiles final : public ModelFiles {
public:
  using Watch = std::function<void(const std::string &)>;
  WatchedFiles(std::shared_ptr<const ModelFiles> inner, Watch watch)
      : inner(std::move(inner)), watch(std::move(watch)) {}

  std::string describe(StringRef path) const override { return inner->describe(path); }
  std::optional<std::string> pathOnDisk(StringRef path) const override {
    return inner->pathOnDisk(path);
  }

private:
  bool has(const std::string &path) const override {
    watch(path);
    return inner->contains(path);
  }
  Bytes load(const std::string &path) const override { return inner->read(path); }

  std::shared_ptr<const ModelFiles> inner;
  Watch watch;
};

} // namespace

bool ModelFiles::contains(StringRef path) const {
  std::optional<std::string> normal = normalized(path);
  return normal && has(*normal);
}

Bytes ModelFiles::read(StringRef path) const {
  std::optional<std::string> normal = normalized(path);
  if (!normal)
    refuse("the model refers to ", quote(path), ", which is outside its folder");
  if (!has(*normal))
    throwError(ErrorKind::File, text(quote(describe(path)), " does not exist"));
  Bytes content = load(*normal);
  if (content.str().starts_with("version https://git-lfs.github.com/spec/"))
    refuse(quote(describe(path)), " is a Git LFS pointer, not the file itself\n",
           "run `git lfs pull` in its repository");
  return content;
}

std::unique_ptr<ModelFiles> filesBeside(const std::string &mainFile) {
  return std::make_unique<FolderFiles>(mainFile);
}

std::unique_ptr<ModelFiles> filesInMemory(std::string label, std::map<std::string, Bytes> files) {
  return std::make_unique<MemoryFiles>(std::move(label), std::move(files));
}

std::unique_ptr<ModelFiles> watchedFiles(std::shared_ptr<const ModelFiles> inner,
                                         std::function<void(const std::string &)> watch) {
  return std::make_unique<WatchedFiles>(std::move(inner), std::move(watch));
}

} // namespace graphkiln
