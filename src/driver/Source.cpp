// Finds the model that a path means, and tells its format from its content.

#include "driver/Source.h"

#include <filesystem>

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

Source openFolder(const std::string &path) {
  std::shared_ptr<const ModelFiles> files = filesInFolder(path);
  for (const char *name : {"saved_model.pb", "saved_model.pbtxt"})
    if (files->contains(name))
      return {files, name, SourceFormat::SavedModel};
  if (files->contains("saved_model.cpb"))
    unsupported(quote(path), " is a SavedModel in chunks, which is not supported");
  refuse(quote(path), " is a folder without a saved_model.pb", knownFormats);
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
  if (fs::is_directory(path, ignored))
    return openFolder(path);
  if (!fs::exists(path, ignored))
    throwError(ErrorKind::File, text(quote(path), " does not exist"));
  fs::path file(path);
  return recognize(filesInFolder(file.parent_path()), file.filename());
}

Source openSource(Bytes content) {
  return recognize(filesInMemory("", {{"model", std::move(content)}}), "model");
}

} // namespace graphkiln
