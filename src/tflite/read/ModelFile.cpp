#include "tflite/read/ModelFile.h"

namespace graphkiln::tflite {
namespace {

template <typename T>
const T &itemAt(const flatbuffers::Vector<Offset<T>> *list, int64_t index, StringRef noun) {
  require(index >= 0 && std::cmp_less(index, sizeOf(list)), "there is no ", noun, ' ', index);
  return *list->Get(index);
}

void refuseFieldsAfter(flatbuffers::voffset_t last, const void *table, StringRef owner) {
  if (table && hasFieldsFrom(*static_cast<const flatbuffers::Table *>(table), last + sizeof(last)))
    unsupported(owner, " has a field that is newer than this version of graphkiln");
}

/// Whatever such a field means would be lost.
void refuseNewerFields(const schema::Model &model) {
  refuseFieldsAfter(schema::Model::VT_EXTERNAL_BUFFERS, &model, "the model");
  for (const schema::Kernel *kernel : itemsOf(model.kernels()))
    refuseFieldsAfter(schema::Kernel::VT_OPCODE, kernel, "an operator code");
  for (const schema::Buffer *buffer : itemsOf(model.buffers()))
    refuseFieldsAfter(schema::Buffer::VT_SIZE, buffer, "a buffer");
  for (const schema::Signature *signature : itemsOf(model.signatures()))
    refuseFieldsAfter(schema::Signature::VT_SUBGRAPH, signature, "a signature");
  for (const schema::Subgraph *graph : itemsOf(model.subgraphs())) {
    refuseFieldsAfter(schema::Subgraph::VT_DEBUG_ENTRY, graph, "a subgraph");
    for (const schema::Operator *op : itemsOf(graph->operators()))
      refuseFieldsAfter(schema::Operator::VT_DEBUG_ENTRY, op, "an operator");
    for (const schema::Tensor *tensor : itemsOf(graph->tensors())) {
      refuseFieldsAfter(schema::Tensor::VT_EXTERNAL_BUFFER, tensor, "a tensor");
      refuseFieldsAfter(schema::Sparsity::VT_LEVELS, tensor->sparsity(), "a sparse tensor");
      const schema::Quantization *grid = tensor->quantization();
      refuseFieldsAfter(schema::Quantization::VT_AXIS, grid, "a quantised tensor");
      refuseFieldsAfter(schema::Blocks::VT_SHAPE, grid ? grid->scheme_as_Blocks() : nullptr,
                        "a quantised tensor");
    }
  }
}

} // namespace

bool hasFieldsFrom(const flatbuffers::Table &table, size_t firstOffset) {
  size_t end = llvm::support::endian::read16le(table.GetVTable());
  for (size_t field = firstOffset; field < end; field += sizeof(flatbuffers::voffset_t))
    if (table.CheckField(field))
      return true;
  return false;
}

ModelFile::ModelFile(Bytes content) : bytes(std::move(content)) {
  if (reinterpret_cast<uintptr_t>(bytes.data()) % alignof(uint64_t) != 0)
    bytes = Bytes::copyOf(bytes.str());
  flatbuffers::Verifier check = verifier();
  require(bytes.size() > 2 * sizeof(flatbuffers::uoffset_t) &&
              schema::ModelBufferHasIdentifier(bytes.data()) && check.VerifyOffset(0) != 0 &&
              model().Verify(check),
          "the .tflite file is damaged or truncated");
  // The verifier gives 0 if it ends in the last, incomplete word of the file.
  flatbufferSize = check.GetComputedSize() == 0 ? bytes.size() : check.GetComputedSize();
  if (model().version() != schemaVersion)
    unsupported("the file has schema version ", model().version(), ", and LiteRT loads only ",
                schemaVersion);
  require(subgraphCount() > 0, "the model has no subgraph");
  refuseNewerFields(model());
  // Even where no tensor has a known rank.
  hasRanks = textOf(model().description()) == ownDescription;
  for (const schema::Subgraph *graph : itemsOf(model().subgraphs())) {
    for (const schema::Tensor *tensor : itemsOf(graph->tensors())) {
      hasRanks |= tensor->has_rank();
      hasDynamicShapes |= tensor->dynamic_shape() != nullptr;
    }
  }
}

flatbuffers::Verifier ModelFile::verifier() const {
  constexpr flatbuffers::uoffset_t mostDepth = 16;
  // Beyond 2 GB there is only data, which `buffer` checks.
  size_t size = std::min<size_t>(bytes.size(), FLATBUFFERS_MAX_BUFFER_SIZE - 1);
  auto mostTables = static_cast<flatbuffers::uoffset_t>(size);
  return {bytes.str().bytes_begin(), size, mostDepth, mostTables};
}

const schema::Subgraph &ModelFile::subgraph(int64_t index) const {
  return itemAt(model().subgraphs(), index, "subgraph");
}

const schema::Kernel &ModelFile::kernelOf(const schema::Operator &op) const {
  return itemAt(model().kernels(), op.kernel(), "operator code");
}

Bytes ModelFile::buffer(int64_t index) const {
  if (index == 0)
    return {};
  const schema::Buffer &entry = itemAt(model().buffers(), index, "buffer");
  if (StringRef data = textOf(entry.data()); !data.empty())
    return bytes.slice(data.data() - bytes.data(), data.size());
  return entry.offset() > 1 ? bytes.slice(entry.offset(), entry.size()) : Bytes();
}

StringRef ModelFile::customOptionsOf(const schema::Operator &op) const {
  if (op.custom_options() || op.custom_options_offset() <= 1)
    return textOf(op.custom_options());
  return bytes.slice(op.custom_options_offset(), op.custom_options_size()).str();
}

uint64_t ModelFile::endOfModel() const {
  uint64_t end = flatbufferSize;
  auto include = [&](StringRef part) {
    if (!part.empty())
      end = std::max<uint64_t>(end, part.end() - bytes.data());
  };
  for (size_t index = 0; index < sizeOf(model().buffers()); ++index)
    include(buffer(static_cast<int64_t>(index)).str());
  for (const schema::Subgraph *graph : itemsOf(model().subgraphs()))
    for (const schema::Operator *op : itemsOf(graph->operators()))
      include(customOptionsOf(*op));
  return end;
}

void ModelFile::countCopied(size_t numbers) {
  constexpr uint64_t allowedAnyway = 16 << 20;
  copiedNumbers += numbers;
  require(copiedNumbers <= allowedAnyway + 4 * bytes.size(),
          "the file repeats its parts far more often than a model does");
}

const schema::Tensor &tensorIn(const schema::Subgraph &subgraph, int64_t index) {
  return itemAt(subgraph.tensors(), index, "tensor");
}

} // namespace graphkiln::tflite
