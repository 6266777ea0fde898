// ONNX Runtime's ops on weights of a few bits, which have a scale for each block of a row.

#include "decompose/array/Indexing.h"
#include "decompose/nn/Products.h"
#include "decompose/packed/BlockWeights.h"
#include "import/onnx/lowerings/Common.h"

namespace graphkiln::onnx {
namespace {

int64_t bitsOf(const Node &node) {
  int64_t bits = node.intAttr("bits", 4);
  if (bits != 2 && bits != 4 && bits != 8)
    unsupported("numbers of ", bits, " bits are not supported");
  return bits;
}

int64_t blockSizeOf(const Node &node, std::optional<int64_t> fallback = {}) {
  int64_t size = node.intAttr("block_size", fallback);
  require(size >= 8 && size % 8 == 0, "block_size ", size, " is no multiple of 8");
  return size;
}

/// A vector of the numbers in the bytes, with those in the low bits first.
Tensor unpackedConstant(const Tensor &bytes, int64_t bits) {
  int64_t perByte = 8 / bits;
  Tensor numbers =
      Tensor::allocate(bits == 8 ? DType::UInt8 : DType::UInt4, bytes.size() * perByte);
  uint8_t *next = numbers.mutableValues<uint8_t>().data();
  for (unsigned byte : bytes.values<uint8_t>())
    for (int64_t place = 0; place < perByte; ++place, byte >>= bits)
      *next++ = byte & ((1U << bits) - 1);
  bytes.bytes().evict();
  return numbers;
}

/// The same along the last axis, as float32.
Value unpacked(Builder &b, Value bytes, int64_t bits) {
  require(dtypeOf(bytes) == DType::UInt8, "packed numbers must be uint8, not ", dtypeOf(bytes));
  int64_t last = rankOf(bytes) - 1;
  Value shape = b.vector({array::sizesOf(b, bytes, 0, last), b.mul(b.dim(bytes, last), 8 / bits)});
  if (const Tensor *tensor = constantOf(bytes))
    return b.reshapeTo(b.constant(unpackedConstant(*tensor, bits).convertedTo(DType::Float32)),
                       shape);
  Value rest = toFloat(b, bytes);
  double base = 1 << bits;
  Values digits;
  for (int64_t place = 1; place < 8 / bits; ++place) {
    Value higher = b.op<FloorOp>(b.mul(rest, 1 / base));
    digits.push_back(b.sub(std::exchange(rest, higher), b.mul(higher, base)));
  }
  digits.push_back(rest);
  return b.reshapeTo(b.pack(digits, -1), shape);
}

Values matMulNBits(const Node &node, Builder &b) {
  enum : uint8_t { Rows, Packed, Scales, ZeroPoints, Groups, Bias };
  constexpr int64_t int8Accuracy = 4;
  int64_t depth = node.intAttr("K"), channels = node.intAttr("N");
  int64_t bits = bitsOf(node), size = blockSizeOf(node);
  require(depth > 0 && channels > 0, "K and N must be positive");
  int64_t blocks = (depth + size - 1) / size;
  bool mayRoundInput = node.intAttr("accuracy_level", 0) == int8Accuracy && bits == 4;
  Value x = node.input(Rows);
  require(!differ(shapeOf(x)[-1], depth), "K is ", depth, ", and the input has the shape ",
          shapeOf(x));

  Value scales = b.reshape(node.input(Scales), {channels, blocks, 1});
  Value points = b.scalarLike(scales, 1 << (bits - 1));
  if (node.hasInput(ZeroPoints)) {
    points = b.reshape(node.input(ZeroPoints), {channels, -1});
    points = isFloat(dtypeOf(points)) ? points : unpacked(b, points, bits);
    points = b.expandDims(b.slice(points, 1, 0, blocks), 2);
  }
  Value bytes = b.reshape(node.input(Packed), {channels, blocks, size * bits / 8});
  Value weights;
  if (const Tensor *stored = constantOf(bytes); stored && stored->dtype() == DType::UInt8) {
    Tensor integers = unpackedConstant(*stored, bits).reshaped({channels, blocks, size});
    std::optional<Tensor> allPoints =
        mayRoundInput ? computeConstant(b.broadcastTo(points, b.shape(scales))) : std::nullopt;
    if (allPoints && constantOf(scales))
      weights = packed::hybridBlocks(b, integers, *constantOf(scales), *allPoints);
    node.session().hasDynamicRanges |= bool(weights);
    weights = weights ? weights : packed::dequantizeBlocks(b, integers, scales, points);
  } else {
    weights = b.mul(b.sub(unpacked(b, bytes, bits), points), scales);
  }
  weights = b.reshape(weights, {channels, blocks * size});
  if (constantOf(weights)) {
    weights = b.slice(weights, 1, 0, depth);
  } else {
    SmallVector<Operand> amounts(2 * rankOf(x), 0);
    amounts.back() = blocks * size - depth;
    x = b.pad(x, amounts);
  }
  return {plusOptional(b, nn::matMul(b, x, weights, false, true), node.optionalInput(Bias))};
}

/// The two formats of bitsandbytes: a sign with three bits of a float, and quantiles of the normal
/// distribution.
std::array<float, 16> fourBitCodes(int64_t format) {
  require(format == 0 || format == 1, "quant_type ", format, " is unknown");
  if (format == 1)
    return {-1,           -0.6961928F,  -0.52507305F,  -0.39491749F,
            -0.28444138F, -0.18477343F, -0.091050036F, 0,
            0.0795803F,   0.1609302F,   0.2461123F,    0.33791524F,
            0.44070983F,  0.562617F,    0.72295684F,   1};
  std::array<float, 16> codes{0, 0.0625F, 8, 12, 4, 6, 2, 3};
  for (size_t i = 0; i < 8; ++i)
    codes[8 + i] = -(codes[i] /= 12);
  return codes;
}

/// The blocks run through the whole matrix, and the high half of a byte comes first.
Values matMulOfCodes(const Node &node, Builder &b) {
  node.ignoreAttrs({"training_mode"});
  int64_t depth = node.intAttr("K"), channels = node.intAttr("N"), size = blockSizeOf(node);
  require(depth > 0 && channels > 0, "K and N must be positive");
  std::array<float, 16> codes = fourBitCodes(node.intAttr("quant_type"));
  std::vector<float> pairs;
  for (float high : codes)
    for (float low : codes)
      pairs.insert(pairs.end(), {high, low});
  Value bytes = array::flatten(b, node.input(1)), scales = b.reshape(node.input(2), {-1, 1});
  bytes = b.pad(bytes, {0, b.sub(b.mul(b.dim(scales, 0), size / 2), b.dim(bytes, 0))});
  Value steps = b.gather(b.constant(Tensor::from<float>({256, 2}, pairs)), toInt32(b, bytes));
  Value weights = array::flatten(b, b.mul(b.reshape(steps, {-1, size}), scales));
  weights = b.reshape(b.slice(weights, 0, 0, b.intScalar(depth * channels)), {channels, depth});
  return {nn::matMul(b, node.input(0), weights, false, node.boolAttr("transB", true))};
}

/// Two 4-bit numbers in each byte, along the last axis, with `offset` added to each.
Tensor packedInPairs(const Tensor &numbers, int offset) {
  Ints shape(numbers.shape());
  int64_t length = std::exchange(shape.back(), (numbers.dim(-1) + 1) / 2);
  Tensor bytes = Tensor::zeros(DType::UInt8, shape);
  ArrayRef<int8_t> from = numbers.values<int8_t>();
  uint8_t *to = bytes.mutableValues<uint8_t>().data();
  for (; !from.empty(); from = from.drop_front(length), to += shape.back())
    for (int64_t i = 0; i < length; ++i)
      to[i / 2] |= (from[i] + offset) << (i % 2 * 4);
  return bytes;
}

/// Only the rows that are read are unpacked.
Values gatherBlocks(const Node &node, Builder &b) {
  enum : uint8_t { Table, Indices, Scales, ZeroPoints };
  Value table = node.rawInput(Table);
  int64_t rank = rankOf(table), bits = bitsOf(node), size = blockSizeOf(node, 128);
  int64_t axis = normalizeAxis(node.intAttr("gather_axis", 0), rank);
  if (normalizeAxis(node.intAttr("quantize_axis", 1), rank) != rank - 1 || axis == rank - 1)
    unsupported("the blocks must lie along the last axis, and the indices along another");
  int64_t length = shapeOf(table)[-1].size();
  bool isPacked = dtypeOf(table) == DType::UInt8;
  int offset = dtypeOf(table) == DType::Int4 ? 8 : 0;
  if (isPacked) {
    length *= 8 / bits;
  } else {
    require(constantOf(table) && bitWidth(dtypeOf(table)) == 4 && bits == 4,
            "the table must hold uint8, or be a constant of 4 bits");
    table = b.constant(packedInPairs(*constantOf(table), offset));
  }
  Value indices = array::wrapNegative(b, node.sizesInput(Indices), b.dim(table, axis));
  Value blockOfColumn = b.floorDiv(b.range(length), size);
  auto rowsOf = [&](Value all) { return b.gather(all, indices, axis); };
  auto spread = [&](Value perBlock) { return b.gather(perBlock, blockOfColumn, -1); };
  Value steps = b.slice(unpacked(b, rowsOf(table), bits), -1, 0, length);
  if (node.hasInput(ZeroPoints)) {
    Value points = rowsOf(node.input(ZeroPoints));
    steps = b.sub(steps,
                  spread(isPacked ? unpacked(b, points, bits) : b.add(toFloat(b, points), offset)));
  } else {
    steps = b.sub(steps, isPacked ? 1 << (bits - 1) : offset);
  }
  return {b.mul(steps, spread(rowsOf(node.input(Scales))))};
}

const Lowerings packedProductLowerings = {
    {"com.microsoft.MatMulNBits", matMulNBits, "Of 2, 4 or 8 bits. Not with `g_idx`."},
    {"com.microsoft.MatMulBnb4", matMulOfCodes},
    {"com.microsoft.GatherBlockQuantized", gatherBlocks,
     "The blocks must lie along the last axis."},
};

} // namespace
} // namespace graphkiln::onnx
