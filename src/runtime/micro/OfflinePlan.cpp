#include "lite/Functions.h"
#include "runtime/Work.h"
#include "runtime/micro/Micro.h"
#include "tflite/Format.h"

namespace graphkiln::runtime {
namespace {

constexpr int32_t placedByInterpreter = -1;

/// Appends a word for each tensor of the subgraph that `function` was written as.
void appendOffsets(std::vector<int32_t> &words, FuncOp function,
                   const tflite::schema::Subgraph &subgraph,
                   const llvm::DenseMap<Value, int32_t> &offsets) {
  size_t first = words.size();
  words.resize(first + tflite::sizeOf(subgraph.tensors()), placedByInterpreter);
  auto place = [&](ValueRange values, const flatbuffers::Vector<int32_t> *indices) {
    for (auto [value, index] : llvm::zip_equal(values, tflite::numbersOf<size_t>(indices)))
      words[first + index] = offsets.lookup_or(value, placedByInterpreter);
  };
  place(function.getArguments(), subgraph.inputs());
  for (auto [position, op] : llvm::enumerate(operatorsOf(function)))
    place(op->getResults(), subgraph.operators()->Get(position)->outputs());
}

} // namespace

void embedMemoryPlan(ModuleOp module, const MemoryPlan &plan) {
  llvm::DenseMap<Value, int32_t> offsets;
  for (const PlannedTensor &tensor :
       llvm::concat<const PlannedTensor>(plan.tensors, plan.calleeTensors))
    offsets[tensor.value] = static_cast<int32_t>(tensor.offset);

  // The plan goes by the tensors' numbers, which only the writer knows. It copies no weights.
  Bytes tables = tflite::serialize(module).pieces.front();
  const auto *subgraphs = tflite::schema::GetModel(tables.data())->subgraphs();
  constexpr int32_t planVersion = 1;
  constexpr size_t headerWords = 3;
  std::vector<int32_t> words{planVersion, static_cast<int32_t>(subgraphs->size()), 0};
  for (auto [index, function] : llvm::enumerate(module.getOps<FuncOp>()))
    appendOffsets(words, function, *subgraphs->Get(index), offsets);
  words[headerWords - 1] = static_cast<int32_t>(words.size() - headerWords);

  std::string content(words.size() * sizeof(int32_t), '\0');
  for (auto [index, word] : llvm::enumerate(words))
    llvm::support::endian::write32le(&content[index * sizeof(int32_t)], word);
  mlir::NamedAttrList metadata(module->getAttrOfType<mlir::DictionaryAttr>(lite::metadataAttr));
  metadata.set("OfflineMemoryAllocation", mlir::StringAttr::get(module.getContext(), content));
  module->setAttr(lite::metadataAttr, metadata.getDictionary(module.getContext()));
}

} // namespace graphkiln::runtime
