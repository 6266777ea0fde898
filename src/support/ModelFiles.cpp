#include "support/ModelFiles.h"

#include "support/Error.h"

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

class FolderFiles final : public ModelFiles {
public:
  explicit FolderFiles(std::string folder) : folder(std::move(folder)) {}
  std::string describe(StringRef path) const override { return folder / path.str(); }
  std::optional<std::string> pathOnDisk(StringRef path) const override { return describe(path); }

private:
  bool has(const std::string &path) const override {
    std::error_code ignored;
    return fs::exists(folder / path, ignored);
  }
  Bytes load(const std::string &path) const override { return Bytes::mapFile(folder / path); }

  fs::path folder;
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

std::unique_ptr<ModelFiles> filesInFolder(std::string folder) {
  return std::make_unique<FolderFiles>(std::move(folder));
}

std::unique_ptr<ModelFiles> filesInMemory(std::string label, std::map<std::string, Bytes> files) {
  return std::make_unique<MemoryFiles>(std::move(label), std::move(files));
}

std::unique_ptr<ModelFiles> watchedFiles(std::shared_ptr<const ModelFiles> inner,
                                         std::function<void(const std::string &)> watch) {
  return std::make_unique<WatchedFiles>(std::move(inner), std::move(watch));
}

} // namespace graphkiln
