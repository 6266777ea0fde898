#include "quantize/graph/StoredWeights.h"

#include "quantize/graph/Kernels.h"
#include "runtime/faults/IntegerKernels.h"

namespace graphkiln::quantize {
namespace {

using namespace lite;

/// Below these sizes, scales and extra ops take what the weights save.
constexpr int64_t leastIntegerWeights = 1024;
constexpr int64_t leastFloat16Weights = 128;
/// A table of shorter rows holds anchors or the like rather than embeddings.
constexpr int64_t leastEmbeddingLength = 16;

bool isEmbedding(Operation *op) {
  if (isa<EmbeddingLookupOp>(op))
    return true;
  return isa<GatherOp>(op) && intOption(op, "axis") == 0 && intOption(op, "batch_dims") == 0 &&
         shapeOf(op->getOperand(1)).hasRank();
}

/// The hybrid kernels of the bidirectional ops give NaNs.
bool hasHybridRecurrence(Operation *op) {
  return isa<UnidirectionalSequenceLstmOp, LstmOp, RnnOp, UnidirectionalSequenceRnnOp>(op);
}

/// The kernel wants all its matrices in one type, and the peephole vectors of an LSTM too.
SmallVector<unsigned> recurrentWeights(Operation *op) {
  if (isa<LstmOp>(op) && intOption(op, "kernel_type") != 0)
    return {};
  constexpr std::array peepholes{9U, 10U, 11U};
  bool isLstm = isa<UnidirectionalSequenceLstmOp, LstmOp>(op);
  SmallVector<unsigned> indices;
  for (mlir::OpOperand &operand : op->getOpOperands().drop_front()) {
    Value value = operand.get();
    if (isAbsent(value) || value.getDefiningOp<VariableOp>())
      continue;
    if (!constantOf(value))
      return {};
    if (rankOf(value) == 2 || (isLstm && llvm::is_contained(peepholes, operand.getOperandNumber())))
      indices.push_back(operand.getOperandNumber());
  }
  return indices;
}

SmallVector<unsigned> candidateWeights(Operation *op) {
  if (hasHybridRecurrence(op))
    return recurrentWeights(op);
  if (Layer::of(op) || isa<BatchMatMulOp, Conv3DOp, Conv3DTransposeOp>(op))
    return {1};
  if (!isEmbedding(op))
    return {};
  auto table = static_cast<unsigned>(infoOf(op)->typedOperand);
  const Tensor *rows = constantOf(op->getOperand(table));
  if (rows && rows->rank() == 2 && rows->dim(1) >= leastEmbeddingLength)
    return {table};
  return {};
}

/// Float16 holds a tensor well if its largest values are far from both ends of its range.
bool fitsFloat16(const Tensor &values) {
  double magnitude = rangeOf(values.values<float>()).magnitude();
  return magnitude <= 65504 && (magnitude >= 0x1p-12 || magnitude == 0);
}

} // namespace

SmallVector<unsigned> weightOperands(Operation *op) {
  SmallVector<unsigned> indices = candidateWeights(op);
  int64_t size = 0;
  for (unsigned index : indices) {
    const Tensor *weights = constantOf(op->getOperand(index));
    if (!weights || weights->dtype() != DType::Float32)
      return {};
    size += weights->size();
  }
  return size >= leastIntegerWeights ? indices : SmallVector<unsigned>();
}

Value WeightPacker::pack(Operation *original, Operation *copy, Precision precision) {
  if (precision == Precision::Float16) {
    packAsFloat16(original, copy);
    return {};
  }
  SmallVector<unsigned> indices = weightOperands(original);
  bool areFinite = llvm::all_of(indices, [&](unsigned index) {
    return rangeOf(constantOf(original->getOperand(index))->values<float>()).isFinite();
  });
  if (precision == Precision::Float32 || indices.empty() || !areFinite)
    return {};
  if (isEmbedding(original))
    return packTable(original, copy, precision);
  if (std::optional<Layer> layer = Layer::of(original)) {
    packLayer(*layer, copy, precision);
    return {};
  }
  // The hybrid product goes wrong when its weights have several batch axes.
  bool isHybrid = copy->hasAttr("asymmetric_quantize_inputs") &&
                  rankOf(original->getOperand(indices.front())) <= 3;
  for (unsigned index : indices) {
    Value weights = original->getOperand(index);
    int64_t axis = isHybrid ? -1 : rankOf(weights) - 1;
    Value stored = constant(store.rounded(weights, {DType::Int8, axis}));
    copy->setOperand(index, isHybrid ? stored : b.op<DequantizeOp>(stored));
  }
  if (isHybrid)
    copy->setAttr("asymmetric_quantize_inputs", b.opBuilder().getBoolAttr(true));
  return {};
}

void WeightPacker::packAsFloat16(Operation *original, Operation *copy) {
  for (auto [index, operand] : llvm::enumerate(original->getOperands())) {
    const Tensor *weights = constantOf(operand);
    if (!weights || weights->dtype() != DType::Float32 || weights->size() < leastFloat16Weights)
      continue;
    auto [entry, isNew] = widened.try_emplace(operand);
    if (isNew && fitsFloat16(*weights))
      entry->second = b.op<DequantizeOp>(b.constant(weights->convertedTo(DType::Float16)));
    if (entry->second)
      copy->setOperand(index, entry->second);
  }
}

/// The 4-bit kernels want rows of whole bytes, and blocks that divide them.
WeightFormat WeightPacker::rowFormat(int64_t rowLength, Precision precision,
                                     Operation *reader) const {
  if (!options.target.takesHybridChannelScales(reader))
    return {DType::Int8, -1};
  if (precision != Precision::Int4 || rowLength % 2 != 0)
    return {DType::Int8};
  bool hasBlocks = options.blockSize != 0 && rowLength % options.blockSize == 0;
  return {DType::Int4, 0, hasBlocks ? options.blockSize : 0};
}

void WeightPacker::packLayer(const Layer &layer, Operation *copy, Precision precision) {
  WeightFormat format{DType::Int8, layer.channelAxis()};
  if (isa<FullyConnectedOp>(copy)) {
    format = rowFormat(layer.rowLength(), precision, copy);
    if (layer.channels() < runtime::leastBlockwiseChannels)
      format.blockSize = 0;
    copy->setAttr("asymmetric_quantize_inputs", b.opBuilder().getBoolAttr(true));
  }
  // The other hybrid kernels are slower than the float ones, or missing.
  bool isHybrid = isa<FullyConnectedOp>(copy) ||
                  (isa<Conv2DOp>(copy) && layer.groups() == 1 && layer.channels() > 1);
  // The GPU delegate cannot dequantise weights that have a scale for each channel.
  if (!isHybrid && options.target.device == runtime::Device::Gpu)
    return packAsFloat16(layer.operation(), copy);
  if (isa<Conv2DOp>(copy) && precision == Precision::Int4)
    format.storage = DType::Int4;
  Value stored = constant(store.rounded(layer, format));
  copy->setOperand(Layer::filterIndex, isHybrid ? stored : b.op<DequantizeOp>(stored));
}

// gather(table, ids)  ->  reshape(embedding_lookup(reshape(ids), quantised table))
// The lookup takes a scale for each row, and dequantises only the rows that it reads.
Value WeightPacker::packTable(Operation *original, Operation *copy, Precision precision) {
  int tableIndex = infoOf(original)->typedOperand;
  Value table = original->getOperand(tableIndex);
  int64_t rowLength = constantOf(table)->dim(1);
  Value ids = copy->getOperand(1 - tableIndex);
  Value rows = b.typedOp<EmbeddingLookupOp>(
      b.type(DType::Float32),
      {b.reshape(b.cast(ids, DType::Int32), {-1}), copy->getOperand(tableIndex)});
  if (Operation *lookup = rows.getDefiningOp<EmbeddingLookupOp>()) {
    mlir::OpBuilder::InsertionGuard guard(b.opBuilder());
    b.opBuilder().setInsertionPoint(lookup);
    lookup->setOperand(1, constant(store.rounded(table, rowFormat(rowLength, precision, lookup))));
  }
  return b.reshapeTo(rows, b.vector({b.shape(ids), rowLength}));
}

} // namespace graphkiln::quantize
