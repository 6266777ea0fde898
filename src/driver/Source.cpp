// Finds the model that a path means, and tells its format from its content.

#include "driver/Source.h"

#include "data/Archive.h"

namespace graphkiln {
namespace {

namespace fs = std::filesystem;

constexpr const char *knownFormats =
    "\ngraphkiln reads a SavedModel folder, a GraphDef (.pb or .pbtxt), .onnx and .tflite";

void refuseKerasFile(StringRef content, const std::string &name) {
  bool isHdf5 = content.starts_with("\x89HDF\r\n");
  bool isKerasZip =
      content.starts_with("PK\x03\x04") && content.take_back(4096).contains("model.weights.");
  if (isHdf5 || isKerasZip)
    unsupported(quote(name), " is a Keras file, whose layers only Keras can turn into a graph\n",
                "export it first: keras.models.load_model(FILE).export(FOLDER)");
}

/// Text of a protobuf message starts, after any comments, with the name of a field.
std::optional<SourceFormat> formatOfText(StringRef content) {
  content.consume_front("\xef\xbb\xbf");
  while ((content = content.ltrim()).starts_with("#"))
    content = content.split('\n').second;
  StringRef field = content.take_while([](char c) { return llvm::isLower(c) || c == '_'; });
  if (field == "saved_model_schema_version" || field == "meta_graphs")
    return SourceFormat::SavedModel;
  if (field == "node" || field == "versions" || field == "library")
    return SourceFormat::GraphDef;
  return std::nullopt;
}

/// The three binary protobuf formats differ in the tags of their first fields.
std::optional<SourceFormat> formatOfProtobuf(StringRef content) {
  constexpr char firstFieldNumber = 0x08;
  constexpr char firstFieldMessage = 0x0a;
  constexpr char secondFieldMessage = 0x12;
  constexpr char fourthFieldMessage = 0x22;
  constexpr char savedModelSchemaVersion = 1;
  if (content.size() < 2)
    return std::nullopt;
  if (content[0] == firstFieldNumber)
    return content[1] == savedModelSchemaVersion ? SourceFormat::SavedModel : SourceFormat::Onnx;
  if (content[0] == firstFieldMessage || content[0] == fourthFieldMessage)
    return SourceFormat::GraphDef;
  if (content[0] == secondFieldMessage)
    return SourceFormat::SavedModel;
  return std::nullopt;
}

Source recognize(std::shared_ptr<const ModelFiles> files, std::string mainFile) {
  Bytes bytes = files->read(mainFile);
  StringRef content = bytes.str();
  std::string name = files->describe(mainFile);
  require(!content.empty(), quote(name), " is empty");
  refuseKerasFile(content, name);
  std::optional<SourceFormat> format =
      content.substr(4, 4) == "TFL3" ? SourceFormat::Tflite : formatOfText(content);
  if (!format)
    format = formatOfProtobuf(content);
  if (!format)
    refuse(quote(name), " is not a model", knownFormats);
  return {std::move(files), std::move(mainFile), *format};
}

bool isSavedModelFile(const fs::path &path) {
  return path.filename() == "saved_model.pb" || path.filename() == "saved_model.pbtxt";
}

/// Of SavedModels side by side in numbered folders, as TensorFlow Serving keeps them, the latest.
std::optional<std::string> latestVersion(ArrayRef<std::string> models) {
  std::map<uint64_t, std::string> versions;
  for (const std::string &model : models) {
    fs::path folder = fs::path(model).parent_path();
    uint64_t number = 0;
    if (!isSavedModelFile(model) ||
        StringRef(folder.filename().string()).getAsInteger(10, number) ||
        folder.parent_path() != fs::path(models.front()).parent_path().parent_path())
      return std::nullopt;
    versions[number] = model;
  }
  return versions.empty() ? std::nullopt : std::optional(versions.rbegin()->second);
}

/// The one model among `paths`. A SavedModel goes before the files that are often shipped with it.
std::string chooseModel(ArrayRef<std::string> paths, StringRef place) {
  std::vector<std::string> savedModels;
  std::vector<std::string> others;
  for (const std::string &path : paths) {
    fs::path file(path);
    // macOS packs a hidden twin beside each file.
    if (file.filename().string().starts_with('.'))
      continue;
    if (isSavedModelFile(file))
      savedModels.push_back(path);
    else if (llvm::is_contained({".pb", ".pbtxt", ".onnx", ".tflite", ".keras", ".h5"},
                                StringRef(file.extension().string())))
      others.push_back(path);
  }
  if (std::optional<std::string> latest = latestVersion(savedModels))
    return *latest;
  const std::vector<std::string> &models = savedModels.empty() ? others : savedModels;
  require(!models.empty(), place, " holds no model", knownFormats);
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
  return recognize(filesInMemory(fs::path(label) / folder, std::move(beside)), model.filename());
}

Source openFile(std::shared_ptr<const ModelFiles> files, const std::string &file) {
  Bytes content = files->read(file);
  std::string name = files->describe(file);
  refuseKerasFile(content.str(), name);
  if (!data::isArchive(content.str()))
    return recognize(std::move(files), file);
  std::map<std::string, Bytes> unpacked;
  try {
    unpacked = data::unpackArchive(content);
  } catch (const Error &error) {
    throw error.within(text("cannot unpack ", quote(name)));
  }
  return openAmong(unpacked, name);
}

std::optional<std::string> savedModelIn(const fs::path &folder) {
  std::error_code ignored;
  for (const char *name : {"saved_model.pb", "saved_model.pbtxt"})
    if (fs::exists(folder / name, ignored))
      return folder / name;
  return std::nullopt;
}

Source openFolder(const fs::path &folder) {
  std::optional<std::string> model = savedModelIn(folder);
  std::error_code error;
  if (!model) {
    std::vector<std::string> versions;
    for (fs::directory_iterator next(folder, error), end; !error && next != end;
         next.increment(error))
      if (llvm::all_of(next->path().filename().string(), llvm::isDigit))
        if (std::optional<std::string> version = savedModelIn(next->path()))
          versions.push_back(*version);
    model = latestVersion(versions);
  }
  if (model)
    return {filesBeside(*model), fs::path(*model).filename(), SourceFormat::SavedModel};
  if (fs::exists(folder / "saved_model.cpb", error))
    unsupported(quote(folder.string()), " is a SavedModel in chunks, which is not supported");
  refuse(quote(folder.string()), " is a folder without a saved_model.pb", knownFormats);
}

} // namespace

StringRef nameOf(SourceFormat format) {
  switch (format) {
  case SourceFormat::SavedModel: return "saved_model";
  case SourceFormat::GraphDef: return "graph_def";
  case SourceFormat::Onnx: return "onnx";
  case SourceFormat::Tflite: return "tflite";
  }
  llvm_unreachable("every format has a name");
}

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
