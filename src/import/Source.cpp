// Finds the model that a path means, and tells its format from its content.

#include "import/Source.h"

#include "data/Archive.h"

namespace graphkiln {
namespace {

namespace fs = std::filesystem;

std::string knownFormats() { return "\ngraphkiln reads " + titlesOfFrontEnds(); }

/// Null unless a front end is at least that sure of the file.
const FrontEnd *recognize(const ModelFiles &files, StringRef file, Format::Match least) {
  Bytes content = files.read(file);
  require(content.size() > 0, quote(files.describe(file)), " is empty");
  try {
    for (Format::Match match : {Format::Match::Certain, least})
      for (const auto &[name, frontEnd] : allFrontEnds())
        if (frontEnd->recognize(content.str()) == match)
          return frontEnd;
  } catch (const Error &error) {
    throwError(error.kind(), text(quote(files.describe(file)), ' ', error.what()));
  }
  return nullptr;
}

Source openModel(std::shared_ptr<const ModelFiles> files, std::string mainFile) {
  const FrontEnd *format = recognize(*files, mainFile, Format::Match::Likely);
  require(format != nullptr, quote(files->describe(mainFile)), " is not a model", knownFormats());
  return {std::move(files), std::move(mainFile), format};
}

/// The front end that claims an extension, or the whole name of a folder's main file.
const FrontEnd *claimantOf(const fs::path &name) {
  for (const auto &[key, frontEnd] : allFrontEnds())
    if (llvm::is_contained(llvm::split(frontEnd->fileNames, ' '), StringRef(name.string())))
      return frontEnd;
  return nullptr;
}

/// Of models side by side in numbered folders, as TensorFlow Serving keeps them, the latest.
std::optional<std::string> latestVersion(ArrayRef<std::string> models) {
  std::map<uint64_t, std::string> versions;
  for (const std::string &model : models) {
    fs::path folder = fs::path(model).parent_path();
    uint64_t number = 0;
    if (!claimantOf(fs::path(model).filename()) ||
        StringRef(folder.filename().string()).getAsInteger(10, number) ||
        folder.parent_path() != fs::path(models.front()).parent_path().parent_path())
      return std::nullopt;
    versions[number] = model;
  }
  return versions.empty() ? std::nullopt : std::optional(versions.rbegin()->second);
}

/// The one model among `paths`. A folder goes before the files that are often shipped with it.
std::string chooseModel(ArrayRef<std::string> paths, StringRef place) {
  std::vector<std::string> folders;
  std::vector<std::string> others;
  std::vector<std::string> configs;
  for (const std::string &path : paths) {
    fs::path file(path);
    // macOS packs a hidden twin beside each file.
    if (file.filename().string().starts_with('.'))
      continue;
    // Models of every format are shipped with one.
    if (file.filename() == "config.json")
      configs.push_back(path);
    else if (claimantOf(file.filename()))
      folders.push_back(path);
    else if (claimantOf(file.extension()))
      others.push_back(path);
  }
  if (std::optional<std::string> latest = latestVersion(folders))
    return *latest;
  const std::vector<std::string> &models = !folders.empty() ? folders
                                           : others.empty() ? configs
                                                            : others;
  require(!models.empty(), place, " holds no model", knownFormats());
  require(models.size() == 1, place, " holds several models: ", quoteList(models),
          "\nunpack it, and name one");
  return models.front();
}

Source openAmong(const std::map<std::string, Bytes> &files, const std::string &label) {
  fs::path model = chooseModel(llvm::to_vector(llvm::make_first_range(files)), quote(label));
  std::string folder = model.has_parent_path() ? model.parent_path().string() + '/' : "";
  std::map<std::string, Bytes> beside;
  for (const auto &[path, content] : files)
    if (path.starts_with(folder))
      beside[path.substr(folder.size())] = content;
  return openModel(filesInMemory(fs::path(label) / folder, std::move(beside)), model.filename());
}

Source openFile(std::shared_ptr<const ModelFiles> files, const std::string &file) {
  Bytes content = files->read(file);
  std::string name = files->describe(file);
  if (!data::isArchive(content.str()) || recognize(*files, file, Format::Match::Certain))
    return openModel(std::move(files), file);
  std::map<std::string, Bytes> unpacked;
  try {
    unpacked = data::unpackArchive(content);
  } catch (const Error &error) {
    throw error.within(text("cannot unpack ", quote(name)));
  }
  return openAmong(unpacked, name);
}

std::optional<std::string> mainFileIn(const fs::path &folder) {
  std::error_code ignored;
  for (const auto &[key, frontEnd] : llvm::reverse(allFrontEnds()))
    for (StringRef name : llvm::split(frontEnd->fileNames, ' '))
      if (!name.starts_with('.') && fs::exists(folder / name.str(), ignored))
        return folder / name.str();
  return std::nullopt;
}

Source openFolder(const fs::path &folder) {
  std::optional<std::string> model = mainFileIn(folder);
  std::error_code error;
  if (!model) {
    std::vector<std::string> versions;
    for (fs::directory_iterator next(folder, error), end; !error && next != end;
         next.increment(error))
      if (llvm::all_of(next->path().filename().string(), llvm::isDigit))
        if (std::optional<std::string> version = mainFileIn(next->path()))
          versions.push_back(*version);
    model = latestVersion(versions);
  }
  if (!model)
    refuse(quote(folder.string()), " is a folder without a saved_model.pb or a config.json",
           knownFormats());
  fs::path file = fs::path(*model).filename();
  return {filesBeside(*model), file, claimantOf(file)};
}

} // namespace

Source openSource(const std::string &path) {
  std::error_code ignored;
  if (!fs::exists(path, ignored))
    throwError(ErrorKind::File, text(quote(path), " does not exist"));
  fs::path file(path);
  Source source = fs::is_directory(file, ignored) ? openFolder(file)
                                                  : openFile(filesBeside(path), file.filename());
  source.path = path;
  return source;
}

Source openSource(Bytes content) {
  return openFile(filesInMemory("", {{"model", std::move(content)}}), "model");
}

Source openSource(const std::map<std::string, Bytes> &files) { return openAmong(files, "model"); }

} // namespace graphkiln
