#include "tflite/read/Metadata.h"

#include "data/Zip.h"
#include "lite/Functions.h"
#include "support/Job.h"
#include "tflite/Reader.h"
#include "tflite/Writer.h"

namespace graphkiln::tflite {
namespace {

/// Why an entry cannot be kept; empty if it can.
StringRef whyStale(StringRef name, bool keepsInterface) {
  if (name == "OfflineMemoryAllocation")
    return "it places tensors by their old numbers";
  if (name == "model_control_dependencies" || name == "debug_metadata")
    return "it refers to operators by their old numbers";
  if (name == "TFLITE_METADATA" && !keepsInterface)
    return "it describes other inputs and outputs";
  return "";
}

/// An archive inside a buffer is not an appended one, even if the file ends with it.
uint64_t endOfBuffers(const ModelFile &file) {
  uint64_t end = 0;
  for (size_t index = 0; index < sizeOf(file.model().buffers()); ++index)
    if (Bytes buffer = file.buffer(static_cast<int64_t>(index)); buffer.size() > 0)
      end = std::max<uint64_t>(end, buffer.str().end() - file.content().data());
  return end;
}

} // namespace

void readMetadata(ModelFile &file, ModuleOp module, bool keepsInterface) {
  mlir::Builder builder(module.getContext());
  auto contentOf = [&](int64_t buffer) {
    Bytes content = file.buffer(buffer);
    file.countCopied(content.size());
    return builder.getStringAttr(content.str());
  };

  std::map<StringRef, mlir::StringAttr> contents;
  std::set<int64_t> namedBuffers;
  for (const schema::Metadata *entry : itemsOf(file.model().metadata())) {
    StringRef name = textOf(entry->name());
    namedBuffers.insert(entry->buffer());
    if (name == "COMPRESSION_METADATA")
      unsupported("the weights are compressed for LiteRT for Microcontrollers",
                  "\nconvert the model from before it was compressed");
    if (StringRef reason = whyStale(name, keepsInterface); !reason.empty()) {
      warn(text("the metadata ", quote(name), " is left out, because ", reason));
    } else if (name != runtimeMetadata) {
      mlir::StringAttr content = contentOf(entry->buffer());
      if (contents.try_emplace(name, content).first->second != content)
        unsupported("two different entries of metadata are named ", quote(name));
    }
  }
  mlir::NamedAttrList named;
  for (auto [name, content] : contents)
    named.append(name, content);
  if (!named.empty())
    module->setAttr(lite::metadataAttr, named.getDictionary(builder.getContext()));

  SmallVector<mlir::Attribute> unnamed;
  for (int32_t buffer : itemsOf(file.model().unnamed_metadata()))
    if (!namedBuffers.contains(buffer))
      unnamed.push_back(contentOf(buffer));
  if (!unnamed.empty())
    module->setAttr(unnamedMetadataAttr, builder.getArrayAttr(unnamed));

  if (std::optional<Bytes> archive = data::appendedZip(file.content(), endOfBuffers(file)))
    module->setAttr(archiveAttr, builder.getStringAttr(archive->str()));
}

std::optional<std::string> statedRuntime(const Bytes &content) {
  ModelFile file(content);
  for (const schema::Metadata *entry : itemsOf(file.model().metadata()))
    if (textOf(entry->name()) == runtimeMetadata)
      return file.buffer(entry->buffer()).str().rtrim('\0').str();
  return std::nullopt;
}

} // namespace graphkiln::tflite
