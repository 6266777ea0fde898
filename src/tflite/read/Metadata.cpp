#include "tflite/read/ModelFile.h"

#include "data/Zip.h"
#include "lite/Functions.h"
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

void readAppendedBytes(const ModelFile &file, ModuleOp module) {
  // The verifier does not see the end of a table of options, so a few bytes prove nothing.
  constexpr size_t smallestTrailer = 128;
  MLIRContext *context = module.getContext();
  uint64_t end = file.endOfModel();
  StringRef rest = file.content().str().drop_front(end);
  if (std::optional<Bytes> archive = data::appendedZip(file.content(), end)) {
    module->setAttr(archiveAttr, mlir::StringAttr::get(context, archive->str()));
    rest = rest.drop_back(archive->size());
  }
  if (rest.size() >= smallestTrailer && !rest.trim('\0').empty()) {
    noteLoss(module, text(formatBytes(rest.size()), " of unknown data follow the model, ",
                          "and now lie at another position in the file"));
    module->setAttr(trailerAttr, mlir::StringAttr::get(context, rest));
  }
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
      noteLoss(module, text("the metadata ", quote(name), " is left out, because ", reason));
    } else if (name != runtimeMetadata && name != locationMetadata) {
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

  readAppendedBytes(file, module);
}

void noteLoss(ModuleOp module, StringRef message) {
  mlir::Builder builder(module.getContext());
  SmallVector<mlir::Attribute> losses;
  if (auto earlier = module->getAttrOfType<mlir::ArrayAttr>(lossesAttr))
    llvm::append_range(losses, earlier);
  if (!llvm::is_contained(losses, builder.getStringAttr(message)))
    losses.push_back(builder.getStringAttr(message));
  module->setAttr(lossesAttr, builder.getArrayAttr(losses));
}

Attachments attachmentsOf(const Bytes &content) {
  ModelFile file(content);
  Attachments attachments;
  for (const schema::Metadata *entry : itemsOf(file.model().metadata())) {
    StringRef name = textOf(entry->name());
    Bytes data = file.buffer(entry->buffer());
    if (name == runtimeMetadata)
      attachments.statedRuntime = data.str().rtrim('\0').str();
    else
      attachments.metadata.push_back({name.str(), data.size(), data});
  }
  if (std::optional<Bytes> archive = data::appendedZip(file.content(), file.endOfModel()))
    for (const data::ZipMember &member : data::listZip(*archive))
      attachments.files.push_back(
          {member.name, member.size, member.isDeflated ? Bytes() : member.stored});
  return attachments;
}

} // namespace graphkiln::tflite
