#include "data/Archive.h"
#include "data/DataFile.h"
#include "support/Job.h"

#include "llvm/ADT/StringSwitch.h"

#include <set>

namespace graphkiln::data {
namespace {

namespace fs = std::filesystem;

std::string extensionOf(const fs::path &path) {
  return StringRef(path.extension().string()).lower();
}

bool isHidden(const fs::path &name) { return name.string().starts_with('.') || name == "__MACOSX"; }

/// `above` holds the folders that lead here, so that a link back up ends the walk.
void walkFolder(const fs::path &folder, std::set<fs::path> above, DataFiles &files) {
  std::error_code error;
  if (!above.insert(fs::canonical(folder, error)).second)
    return;
  throwIfCancelled();
  for (fs::directory_iterator entry(folder, error), end; !error && entry != end;
       entry.increment(error)) {
    std::error_code unknownKind;
    if (isHidden(entry->path().filename()))
      continue;
    if (entry->is_directory(unknownKind))
      walkFolder(entry->path(), above, files);
    else
      files.push_back({entry->path()});
  }
  if (error)
    throwError(ErrorKind::File,
               text("cannot list ", quote(folder.string()), ": ", error.message()));
}

/// Moves `root` into the folder that was packed, if there is one.
DataFiles unpackData(fs::path &root) {
  DataFiles files;
  std::set<fs::path> tops;
  Bytes archive = Bytes::mapFile(root);
  try {
    for (auto &[name, content] : unpackArchive(archive)) {
      fs::path inside(name);
      if (llvm::any_of(inside, isHidden))
        continue;
      tops.insert(inside.has_parent_path() ? root / *inside.begin() : root);
      files.push_back({root / inside, content});
    }
  } catch (const Error &error) {
    throw error.within(quote(root.string()));
  }
  if (tops.size() == 1)
    root = *tops.begin();
  return files;
}

/// Notes, lists and annotations stand beside samples, and nobody takes them for some.
bool isCompanion(const DataFile &file) {
  return llvm::is_contained<std::initializer_list<StringRef>>(
      {"", ".txt", ".md", ".json", ".xml", ".yaml", ".yml", ".toml", ".db", ".ini", ".py", ".html",
       ".pdf", ".cache", ".names", ".labels"},
      extensionOf(file.path));
}

void warnOfSkipped(const fs::path &root, ArrayRef<DataFile> skipped) {
  std::set<std::string> extensions;
  for (const DataFile &file : skipped)
    extensions.insert(extensionOf(file.path));
  if (!skipped.empty())
    warn(text(quote(root.string()), " has ", counted(std::ssize(skipped), "file"),
              " of a kind that is not read: ", quoteList(llvm::to_vector(extensions))));
}

} // namespace

DataKind dataKindOf(const fs::path &path) {
  using enum DataKind;
  return llvm::StringSwitch<DataKind>(extensionOf(path))
      .Cases({".npy", ".npz"}, Arrays)
      .Cases({".csv", ".tsv"}, Table)
      .Cases({".jpg", ".jpeg", ".jpe", ".jfif", ".png", ".webp", ".bmp"}, Picture)
      .Cases({".wav", ".wave", ".flac", ".ogg"}, Sound)
      .Cases({".zip", ".tar", ".tgz", ".gz"}, Archive)
      .Default(Other);
}

Listing listData(const fs::path &root) {
  using enum DataKind;
  Listing listing{root};
  DataFiles all;
  std::error_code absent;
  if (DataKind kind = dataKindOf(root); fs::is_directory(root, absent))
    walkFolder(root, {}, all);
  else if (kind == Archive)
    all = unpackData(listing.root);
  else
    return {root.parent_path(), kind == Picture || kind == Sound ? kind : Arrays, {{root}}};
  llvm::sort(all, [](const DataFile &a, const DataFile &b) { return a.path < b.path; });

  std::map<DataKind, DataFiles> byKind;
  for (DataFile &file : all)
    if (!isCompanion(file))
      byKind[dataKindOf(file.path) == Archive ? Other : dataKindOf(file.path)].push_back(file);
  std::string name = quote(root.string());
  require(byKind[Picture].empty() || byKind[Sound].empty(), name,
          " holds both images and sounds\nput them in separate folders");
  for (DataKind kind : {Table, Arrays, Sound, Picture})
    listing.kind = byKind[kind].empty() ? listing.kind : kind;
  listing.files = byKind[listing.kind];
  require(!listing.files.empty(), name,
          " holds no .npy, .npz, CSV, JPEG, PNG, WebP, BMP, WAV, FLAC or Ogg files");
  if (listing.kind == Table)
    listing.kind = Arrays;
  if (const DataFiles &arrays = byKind[Arrays]; listing.kind != Arrays && !arrays.empty()) {
    require(arrays.size() == 1 && namesLabels(arrays.front().path.stem().string()), name,
            " holds both arrays and ", listing.kind == Picture ? "images" : "sounds",
            "\nput them in separate folders; only labels.npy may stay");
    listing.labels = arrays.front();
  }
  warnOfSkipped(root, byKind[Other]);
  return listing;
}

} // namespace graphkiln::data
