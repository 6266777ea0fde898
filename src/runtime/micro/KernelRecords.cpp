// The 32-bit sizes are those of a build with four-byte enums, which covers the shorter ones of Arm.
// The 64-bit sizes are those of a build that can read compressed weights, as the Python package is.

#include "runtime/micro/KernelRecords.h"

#include "runtime/memory/Memory.h"
#include "runtime/micro/CustomOps.h"
#include "runtime/rules/Rules.h"

namespace graphkiln::runtime {
using namespace lite;

namespace {

struct FixedRecords {
  RecordSize options, state;
  /// A digit is that operand, `r` is the result, and `*` is every tensor.
  StringRef examined = "*";
};

FixedRecords fixedRecordsOf(Operation *op) {
  static const llvm::StringMap<FixedRecords> byName = [] {
    const std::vector<std::pair<StringRef, FixedRecords>> rows{
        {"ABS RSQRT RELU PRELU", {0, 28}},
        {"ADD", {8, 60}},
        {"ARG_MAX ARG_MIN SHAPE", {4, 0, ""}},
        {"ASSIGN_VARIABLE", {0, {0, 4}, "1"}},
        {"AVERAGE_POOL_2D MAX_POOL_2D", {40, 32}},
        {"BATCH_MATMUL", {3, {16, 32}}},
        {"BATCH_TO_SPACE_ND", {0, 0, "0r"}},
        {"CALL_ONCE", {4, 8}},
        {"CAST GATHER", {8, 0}},
        {"CONCATENATION", {8, {24, 80}, "*0"}},
        {"CONV_2D DEPTHWISE_CONV_2D", {28, {56, 80}, "*01r"}},
        {"CUMSUM RESIZE_BILINEAR RESIZE_NEAREST_NEIGHBOR", {2, 0}},
        {"DEPTH_TO_SPACE SPACE_TO_DEPTH", {4, 0}},
        {"DEQUANTIZE QUANTIZE", {0, 32}},
        {"DIV", {4, 28}},
        {"ELU", {0, 256}},
        {"EQUAL NOT_EQUAL GREATER GREATER_EQUAL LESS LESS_EQUAL", {0, 32, "01"}},
        {"FLOOR NEG LOGICAL_AND LOGICAL_OR MAXIMUM MINIMUM", {0, 0, ""}},
        {"FULLY_CONNECTED", {{24, 32}, {48, 72}}},
        {"HARD_SWISH", {0, 20}},
        {"IF", {8, 8, "0"}},
        {"L2_NORMALIZATION", {4, 4}},
        {"L2_POOL_2D", {40, 0}},
        {"LEAKY_RELU", {4, 24}},
        {"LOGISTIC", {0, 16}},
        {"MEAN SUM REDUCE_ALL REDUCE_MAX REDUCE_MIN", {1, 44, "*01"}},
        {"MIRROR_PAD", {4, 20}},
        {"MUL", {4, 36}},
        {"PACK UNPACK", {8, 0, ""}},
        {"PAD PADV2", {0, 56}},
        {"READ_VARIABLE", {0, 0, "r"}},
        {"RELU6", {0, 8}},
        {"RESHAPE", {36, 0, "0r"}},
        {"SELECT_V2", {0, 1}},
        {"SOFTMAX", {4, {56, 80}}},
        {"SPACE_TO_BATCH_ND", {0, 4, "0r"}},
        {"SPLIT", {4, 0, "0"}},
        {"SPLIT_V", {4, 0, "2"}},
        {"SQUARED_DIFFERENCE", {0, 112}},
        {"SQUEEZE", {36, 0}},
        {"STRIDED_SLICE", {24, 84}},
        {"SUB", {8, 52}},
        {"SVDF", {12, 36}},
        {"TANH", {0, 16, "*0"}},
        {"TRANSPOSE_CONV", {20, {72, 88}, "12r"}},
        {"UNIDIRECTIONAL_SEQUENCE_LSTM", {16, 688}},
        {"VAR_HANDLE", {{8, 16}, 4, ""}},
        {"WHILE", {8, 8, ""}},
        {circularBufferCode, {0, 8}},
        {detectionCode, {0, 112, "012"}},
        {"SignalDelay", {0, {20, 32}}},
        {"SignalEnergy SignalFilterBankLog SignalWindow", {0, 8}},
        {"SignalFilterBank", {0, {36, 64}}},
        {"SignalFilterBankSpectralSubtraction", {0, {44, 56}}},
        {"SignalFramer", {0, {28, 40}}},
        {"SignalIrfft SignalOverlapAdd", {0, {24, 32}}},
        {"SignalPCAN", {0, 4}},
        {"SignalRfft", {0, {32, 48}}},
        {"SignalStacker", {0, {36, 56}}}};
    llvm::StringMap<FixedRecords> map;
    for (const auto &[names, records] : rows)
      for (StringRef name : llvm::split(names, ' '))
        map[name] = records;
    return map;
  }();
  return byName.lookup(displayName(op));
}

int64_t shapeCopyBytes(Value tensor) { return arrayBytes(1 + loadedRank(tensor), 4); }

int64_t preparedBytesOfBuiltin(Operation *op, Word word) {
  if (op->getNumResults() != 1)
    return 0;
  Value result = op->getResult(0);
  if (isLayer(op)) {
    // A multiplier and a shift for each channel, which convolutions keep in float too.
    bool hasNone =
        isa<FullyConnectedOp>(op) && (!isQuantized(op->getOperand(1)) || gridOf(op->getOperand(1)));
    return hasNone ? 0 : 2 * arrayBytes(loadedSizes(result).back(), 4);
  }
  if (auto product = dyn_cast<BatchMatMulOp>(op)) {
    auto transposedCopy = [&](Value operand) {
      return alignedForArena(RecordSize(12, 24).on(word)) + shapeCopyBytes(operand) +
             alignedForArena(bytesOf(operand));
    };
    return (isQuantized(result) ? 32 : 0) + shapeCopyBytes(result) +
           checkedAdd(product.getAdjX() ? transposedCopy(product.getLhs()) : 0,
                      product.getAdjY() ? 0 : transposedCopy(product.getRhs()));
  }
  if (isa<EmbeddingLookupOp>(op))
    return shapeCopyBytes(result) + arenaAlignment;
  if (isa<DepthToSpaceOp, SpaceToDepthOp, GatherOp, GatherNdOp, L2Pool2DOp>(op))
    return shapeCopyBytes(result);
  if (isa<SoftmaxOp>(op) && dtypeOf(op->getOperand(0)) == DType::Int16)
    return 2 * arrayBytes(513, 2);
  if (isa<LogSoftmaxOp>(op) && isQuantized(result))
    return alignedForArena(RecordSize(28, 40).on(word));
  return 0;
}

int64_t preparedBytesOfCustom(CustomOp op, Word word) {
  if (op->getNumOperands() == 0 || op->getNumResults() == 0)
    return 0;
  StringRef code = op.getCode();
  auto pointer = static_cast<int64_t>(word);
  auto option = [&](const char *name) { return customCount(op, name); };
  Ints sizes = loadedSizes(op->getOperand(0));
  auto takeLast = [&] { return sizes.empty() ? 1 : sizes.pop_back_val(); };
  auto ring = [&](int64_t samples) {
    return alignedForArena(checkedAdd(4 * pointer + 8, checkedMul(samples, 4)));
  };
  auto forEachRow = [&](int64_t bytes, int64_t pointers) {
    return checkedAdd(checkedMul(product(sizes), bytes),
                      checkedMul(pointers, arrayBytes(product(sizes), pointer)));
  };
  auto elementBytes = static_cast<int64_t>(elementSize(dtypeOf(op->getResult(0))));
  int64_t length = takeLast();
  if (code == "SignalDelay")
    return forEachRow(ring(length + option("delay_length")), 2);
  if (code == "SignalFramer") {
    int64_t step = std::max<int64_t>(option("frame_step"), 1);
    return forEachRow(ring(ceilDiv(option("frame_size"), step) * step), 2);
  }
  if (code == "SignalOverlapAdd") {
    takeLast();
    return forEachRow(arrayBytes(length, elementBytes), 1);
  }
  if (code == "SignalStacker")
    return ring(checkedMul(option("num_channels"),
                           option("stacker_left_context") + option("stacker_right_context") + 1));
  if (code == "SignalFilterBank")
    return arrayBytes(option("num_channels") + 1, 8);
  if (code == "SignalFilterBankSpectralSubtraction")
    return arrayBytes(option("num_channels"), 4);
  if (code == "SignalRfft" || code == "SignalIrfft") {
    constexpr int64_t factorBytes = 264;
    int64_t half = option("fft_length") / 2;
    return alignedForArena(3 * pointer + factorBytes + 2 * elementBytes * (half + half * 3 / 2));
  }
  return 0;
}

Values examinedTensors(Operation *op, StringRef which) {
  Values tensors;
  for (char letter : which) {
    if (letter == '*')
      llvm::append_range(tensors, tensorsOf(op));
    else if (letter == 'r')
      llvm::append_range(tensors, op->getResults());
    else if (unsigned operand = letter - '0'; operand < op->getNumOperands())
      tensors.push_back(op->getOperand(operand));
  }
  return tensors;
}

} // namespace

KernelRecords kernelRecordsOf(Operation *op, Word word) {
  FixedRecords fixed = fixedRecordsOf(op);
  std::string examined = fixed.examined.str();
  if (op->getNumResults() == 1 && isQuantized(op->getResult(0)) && infoOf(op))
    examined += isa<TransposeConvOp>(op) ? "123r" : infoOf(op)->role == Role::Reduction ? "r" : "";
  int64_t options = fixed.options.on(word);
  auto custom = dyn_cast<CustomOp>(op);
  return {options,
          isa<VarHandleOp, FullyConnectedOp>(op) ? static_cast<int64_t>(word)
          : options < 4                          ? 1
                                                 : 4,
          fixed.state.on(word),
          custom ? preparedBytesOfCustom(custom, word) : preparedBytesOfBuiltin(op, word),
          llvm::filter_to_vector<4>(
              examinedTensors(op, examined), [](Value tensor) { return !isAbsent(tensor); })};
}

} // namespace graphkiln::runtime
