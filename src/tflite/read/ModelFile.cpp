#include "tflite/read/ModelFile.h"

namespace graphkiln::tflite {
namespace {

template <typename T>
const T &itemAt(const flatbuffers::Vector<Offset<T>> *list, int64_t index, StringRef noun) {
  require(index >= 0 && std::cmp_less(index, sizeOf(list)), "there is no ", noun, ' ', index);
  return *list->Get(index);
}

} // namespace

ModelFile::ModelFile(Bytes content) : bytes(std::move(content)) {
  if (reinterpret_cast<uintptr_t>(bytes.data()) % alignof(uint64_t) != 0)
    bytes = Bytes::copyOf(bytes.str());
  flatbuffers::Verifier check = verifier();
  require(bytes.size() > 2 * sizeof(flatbuffers::uoffset_t) && schema::VerifyModelBuffer(check),
          "the .tflite file is damaged or truncated");
  if (model().version() != schemaVersion)
    unsupported("the file has schema version ", model().version(), ", and LiteRT loads only ",
                schemaVersion);
  require(subgraphCount() > 0, "the model has no subgraph");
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
