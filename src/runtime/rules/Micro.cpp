// The ops, types and forms that the reference kernels of LiteRT for Microcontrollers take.

#include "runtime/micro/CustomOps.h"
#include "runtime/rules/Rules.h"

namespace graphkiln::runtime {
using namespace lite;

namespace {

/// The element types of an op's typed operand.
enum MicroTypes : uint16_t {
  F32 = 1U << 0U,
  Q8 = 1U << 1U,
  Q16 = 1U << 2U,
  I8 = 1U << 3U,
  I16 = 1U << 4U,
  I32 = 1U << 5U,
  I64 = 1U << 6U,
  Bool = 1U << 7U,
  QU8 = 1U << 8U,
  U32 = 1U << 9U,
  OtherType = 1U << 10U,
  Reals = F32 | Q8 | Q16,
  Any8 = Q8 | I8,
  Any16 = Q16 | I16,
  Copied = F32 | Any8 | Any16,
  AnyType = 2 * OtherType - 1,
};

struct MicroKernel {
  /// Follows `Add` in the name of the resolver's method.
  StringRef method;
  int types;
  int64_t maxRank = 6;
};

const MicroKernel *microKernelFor(Operation *op) {
  static const llvm::StringMap<MicroKernel> builtins{
      {"ABS", {"Abs", Reals}},
      {"ADD", {"Add", Reals | I32}},
      {"ADD_N", {"AddN", F32}},
      {"ARG_MAX", {"ArgMax", F32 | Any8}},
      {"ARG_MIN", {"ArgMin", F32 | Any8}},
      {"ASSIGN_VARIABLE", {"AssignVariable", AnyType}},
      {"AVERAGE_POOL_2D", {"AveragePool2D", Reals}},
      {"BATCH_MATMUL", {"BatchMatMul", Reals, 5}},
      {"BATCH_TO_SPACE_ND", {"BatchToSpaceNd", F32 | Any8}},
      {"BROADCAST_ARGS", {"BroadcastArgs", I32 | I64}},
      {"BROADCAST_TO", {"BroadcastTo", AnyType, 5}},
      {"CALL_ONCE", {"CallOnce", AnyType}},
      {"CAST", {"Cast", F32 | I8 | I16 | I32 | U32 | Bool}},
      {"CEIL", {"Ceil", F32}},
      {"CONCATENATION", {"Concatenation", Copied | I32 | I64 | Bool}},
      {"CONV_2D", {"Conv2D", Reals}},
      {"COS", {"Cos", F32}},
      {"CUMSUM", {"CumSum", F32}},
      {"DEPTHWISE_CONV_2D", {"DepthwiseConv2D", Reals}},
      {"DEPTH_TO_SPACE", {"DepthToSpace", F32 | Any8}},
      {"DEQUANTIZE", {"Dequantize", Q8 | Q16 | QU8}},
      {"DIV", {"Div", F32 | I32}},
      {"DYNAMIC_UPDATE_SLICE", {"DynamicUpdateSlice", Copied | I32}},
      {"ELU", {"Elu", F32 | Q8}},
      {"EMBEDDING_LOOKUP", {"EmbeddingLookup", F32 | Q8}},
      {"EQUAL", {"Equal", F32 | Q8 | I32 | I64 | Bool}},
      {"EXP", {"Exp", F32}},
      {"EXPAND_DIMS", {"ExpandDims", Copied}},
      {"FILL", {"Fill", F32 | Any8 | I32}},
      {"FLOOR", {"Floor", F32}},
      {"FLOOR_DIV", {"FloorDiv", F32}},
      {"FLOOR_MOD", {"FloorMod", F32}},
      {"FULLY_CONNECTED", {"FullyConnected", Reals}},
      {"GATHER", {"Gather", F32 | Any8}},
      {"GATHER_ND", {"GatherNd", F32 | Any8}},
      {"GREATER", {"Greater", F32 | Q8 | I32 | I64}},
      {"GREATER_EQUAL", {"GreaterEqual", F32 | Q8 | I32 | I64}},
      {"HARD_SWISH", {"HardSwish", F32 | Q8}},
      {"IF", {"If", AnyType}},
      {"L2_NORMALIZATION", {"L2Normalization", F32 | Q8, 4}},
      {"L2_POOL_2D", {"L2Pool2D", F32}},
      {"LEAKY_RELU", {"LeakyRelu", Reals}},
      {"LESS", {"Less", F32 | Q8 | I32 | I64}},
      {"LESS_EQUAL", {"LessEqual", F32 | Q8 | I32 | I64}},
      {"LOG", {"Log", F32}},
      {"LOGICAL_AND", {"LogicalAnd", Bool}},
      {"LOGICAL_NOT", {"LogicalNot", Bool}},
      {"LOGICAL_OR", {"LogicalOr", Bool}},
      {"LOGISTIC", {"Logistic", Reals}},
      {"LOG_SOFTMAX", {"LogSoftmax", F32 | Q8}},
      {"MAXIMUM", {"Maximum", Copied | I32 | I64, 5}},
      {"MAX_POOL_2D", {"MaxPool2D", Reals}},
      {"MEAN", {"Mean", Reals}},
      {"MINIMUM", {"Minimum", Copied | I32 | I64, 5}},
      {"MIRROR_PAD", {"MirrorPad", F32 | Any8}},
      {"MUL", {"Mul", Reals | I32}},
      {"NEG", {"Neg", F32}},
      {"NOT_EQUAL", {"NotEqual", F32 | Q8 | I32 | I64 | Bool}},
      {"PACK", {"Pack", Copied | I32 | I64}},
      {"PAD", {"Pad", Copied | I32, 5}},
      {"PADV2", {"PadV2", Copied | I32, 5}},
      {"PRELU", {"Prelu", F32 | Q8, 4}},
      {"QUANTIZE", {"Quantize", Reals | QU8}},
      {"READ_VARIABLE", {"ReadVariable", AnyType}},
      {"REDUCE_ALL", {"ReduceAll", Bool}},
      {"REDUCE_MAX", {"ReduceMax", F32 | Any8}},
      {"REDUCE_MIN", {"ReduceMin", F32 | Any8}},
      {"RELU", {"Relu", Reals}},
      {"RELU6", {"Relu6", Reals}},
      {"RESHAPE", {"Reshape", AnyType}},
      {"RESIZE_BILINEAR", {"ResizeBilinear", F32 | Q8}},
      {"RESIZE_NEAREST_NEIGHBOR", {"ResizeNearestNeighbor", Copied}},
      {"REVERSE_V2", {"ReverseV2", Copied | I32 | I64 | Bool}},
      {"ROUND", {"Round", F32}},
      {"RSQRT", {"Rsqrt", Reals}},
      {"SELECT_V2", {"SelectV2", Copied}},
      {"SHAPE", {"Shape", AnyType}},
      {"SIN", {"Sin", F32}},
      {"SLICE", {"Slice", Copied | I32 | Bool, 5}},
      {"SOFTMAX", {"Softmax", Reals}},
      {"SPACE_TO_BATCH_ND", {"SpaceToBatchNd", F32 | Any8}},
      {"SPACE_TO_DEPTH", {"SpaceToDepth", F32 | Any8}},
      {"SPLIT", {"Split", Copied | I32}},
      {"SPLIT_V", {"SplitV", Copied | I32}},
      {"SQRT", {"Sqrt", F32}},
      {"SQUARE", {"Square", F32}},
      {"SQUARED_DIFFERENCE", {"SquaredDifference", F32 | Q8 | I32}},
      {"SQUEEZE", {"Squeeze", AnyType}},
      {"STRIDED_SLICE", {"StridedSlice", Copied | I32 | Bool, 4}},
      {"SUB", {"Sub", Reals | I32}},
      {"SUM", {"Sum", Reals}},
      {"SVDF", {"Svdf", F32 | Q8}},
      {"TANH", {"Tanh", Reals}},
      {"TRANSPOSE", {"Transpose", Copied, 5}},
      {"TRANSPOSE_CONV", {"TransposeConv", Reals}},
      {"UNIDIRECTIONAL_SEQUENCE_LSTM", {"UnidirectionalSequenceLSTM", Reals}},
      {"UNPACK", {"Unpack", Copied | I32}},
      {"VAR_HANDLE", {"VarHandle", AnyType}},
      {"WHILE", {"While", AnyType}},
      {"ZEROS_LIKE", {"ZerosLike", F32 | I32 | I64}}};
  static const llvm::StringMap<MicroKernel> customs{
      {"CIRCULAR_BUFFER", {"CircularBuffer"}},
      {"SignalDelay", {"Delay"}},
      {"SignalEnergy", {"Energy"}},
      {"SignalFftAutoScale", {"FftAutoScale"}},
      {"SignalFilterBank", {"FilterBank"}},
      {"SignalFilterBankLog", {"FilterBankLog"}},
      {"SignalFilterBankSpectralSubtraction", {"FilterBankSpectralSubtraction"}},
      {"SignalFilterBankSquareRoot", {"FilterBankSquareRoot"}},
      {"SignalFramer", {"Framer"}},
      {"SignalIrfft", {"Irfft"}},
      {"SignalOverlapAdd", {"OverlapAdd"}},
      {"SignalPCAN", {"PCAN"}},
      {"SignalRfft", {"Rfft"}},
      {"SignalStacker", {"Stacker"}},
      {"SignalWindow", {"Window"}},
      {"TFLite_Detection_PostProcess", {"DetectionPostprocess"}}};
  const llvm::StringMap<MicroKernel> &kernels = infoOf(op) ? builtins : customs;
  auto found = kernels.find(displayName(op));
  return found == kernels.end() ? nullptr : &found->second;
}

int microTypeOf(Value value) {
  bool quantized = isQuantized(value);
  switch (dtypeOf(value)) {
  case DType::Float32: return F32;
  case DType::Int8: return quantized ? Q8 : I8;
  case DType::Int16: return quantized ? Q16 : I16;
  case DType::UInt8: return quantized ? QU8 : OtherType;
  case DType::Int32: return I32;
  case DType::UInt32: return U32;
  case DType::Int64: return I64;
  case DType::Bool: return Bool;
  default: return OtherType;
  }
}

bool microGivesResultType(Operation *op) {
  if (op->getNumResults() != 1 || op->getNumOperands() == 0)
    return true;
  int from = microTypeOf(op->getOperand(0));
  int to = microTypeOf(op->getResult(0));
  if ((isa<CastOp>(op) && to == U32) || (isa<QuantizeOp>(op) && to == I32 && (from & (Q8 | Q16))))
    return true;
  if (isa<ArgMaxOp, ArgMinOp, ShapeOp>(op))
    return to == I32;
  if (isa<CastOp>(op))
    return (to & (F32 | I8 | Any16 | I32)) != 0;
  if (isa<QuantizeOp>(op))
    return from == QU8 ? to == Q8 : (to & (Q8 | Q16)) != 0 || (from == Q8 && to == QU8);
  return true;
}

StringRef whyMicroRefusesWeights(Operation *op) {
  Value input = op->getOperand(infoOf(op)->typedOperand);
  Value weights = op->getOperand(1);
  if (isQuantized(input) != isQuantized(weights))
    return "Micro has no kernels that mix floats and integer weights";
  if (OpFacts(op).isSparse(1) ||
      (isa<FullyConnectedOp>(op) && intOption(op, "weights_format") != 0))
    return "Micro reads no sparse or shuffled weights";
  if (isa<BatchMatMulOp>(op) && dtypeOf(input) != dtypeOf(weights))
    return "Micro multiplies only matrices of one type";
  if (isa<SvdfOp, UnidirectionalSequenceLstmOp, BatchMatMulOp>(op) || !isQuantized(input))
    return "";
  if (isa<TransposeConvOp>(op) && dtypeOf(input) == DType::Int16 && OpFacts(op).has(3) &&
      dtypeOf(op->getOperand(3)) == DType::Int32)
    return "Micro would read its 32-bit bias as a 64-bit one";
  bool takesInt4 = dtypeOf(input) == DType::Int8 && !isa<TransposeConvOp>(op) &&
                   (!isa<FullyConnectedOp>(op) || gridOf(weights));
  if (dtypeOf(weights) != DType::Int8 && !(takesInt4 && dtypeOf(weights) == DType::Int4))
    return "Micro has no kernel for these weights with this input";
  return dtypeOf(input) == dtypeOf(op->getResult(0)) ? "" : "its input and result differ in type";
}

/// Micro's kernel silently ignores all that goes beyond the plain cell.
bool isMicroLstm(Operation *op) {
  constexpr std::array extras{9U, 10U, 11U, 16U, 17U, 20U, 21U, 22U, 23U};
  OpFacts facts(op);
  return facts.has(1) && activationOf(op) == Activation::Tanh &&
         facts.option("diagonal_recurrent_tensors") == 0 &&
         llvm::none_of(extras, [&](unsigned operand) { return facts.has(operand); });
}

StringRef whyMicroRefusesForm(Operation *op) {
  OpFacts facts(op);
  if (isa<UnidirectionalSequenceLstmOp>(op) && !isMicroLstm(op))
    return "Micro has only the plain LSTM cell";
  if (isa<SvdfOp>(op) && facts.isQuantized(0) && !facts.has(3))
    return "Micro's integer kernel needs a bias";
  if (isa<Relu6Op>(op) && gridOf(op->getOperand(0)) != gridOf(op->getResult(0)))
    return "Micro's kernel keeps the scale of its input";
  if (isa<SpaceToBatchNdOp>(op) && splatOf(op->getOperand(2)) != 0)
    return "Micro's kernel pads with an undefined number";
  if (infoOf(op)->quantRule == QuantRule::Weighted ||
      isa<SvdfOp, UnidirectionalSequenceLstmOp, BatchMatMulOp>(op))
    return whyMicroRefusesWeights(op);
  if (isa<BroadcastToOp, ExpandDimsOp, FillOp, PadOp, PadV2Op, ResizeBilinearOp, SplitOp, SplitVOp,
          ResizeNearestNeighborOp, StridedSliceOp, TransposeOp>(op))
    for (auto [index, operand] : llvm::enumerate(op->getOperands()))
      if (std::cmp_not_equal(index, infoOf(op)->typedOperand) && !isStored(operand) &&
          !(isa<PadV2Op>(op) && index == 2))
        return "Micro needs its sizes and axes to be constant";
  if (isa<GatherOp, GatherNdOp, PadOp, PadV2Op, ArgMaxOp, ArgMinOp, ExpandDimsOp>(op) &&
      facts.in(1) != DType::Int32)
    return "Micro needs its indices to be int32";
  if (isa<GatherNdOp>(op) && facts.dim(1, facts.rank(1) - 1) > 5)
    return "Micro's kernel indexes at most 5 axes";
  if (isa<ConcatenationOp>(op) && op->getNumOperands() > 10)
    return "Micro joins at most 10 tensors";
  if ((isa<L2NormalizationOp>(op) || (isa<AddOp>(op) && facts.is(DType::Int32))) &&
      activationOf(op) != Activation::None)
    return "Micro cannot fuse its activation";
  if (auto slice = dyn_cast<StridedSliceOp>(op);
      slice && (slice.getEllipsisMask() != 0 || slice.getNewAxisMask() != 0 || slice.getOffset() ||
                facts.dim(1, 0) != facts.rank(0)))
    return "Micro needs a bound for each axis, and no others";
  if (isa<TransposeOp>(op) && llvm::any_of(constantInts(op->getOperand(1)).value_or(Ints()),
                                           [](int64_t axis) { return axis < 0; }))
    return "Micro counts no axes from the end";
  if (isa<DequantizeOp, QuantizeOp, EmbeddingLookupOp>(op) &&
      llvm::any_of(tensorsOf(op), [](Value v) { return isQuantized(v) && !gridOf(v); }))
    return "Micro's kernel takes only one scale";
  if (broadcasts(op) && highestRank(op) > 4)
    return "Micro broadcasts at most 4 axes";
  return "";
}

StringRef whyMicroRefusesCustom(Operation *op) {
  if (isCustom(op, detectionCode) && (op->getNumOperands() != 3 || op->getNumResults() != 4 ||
                                      !llvm::all_of(tensorsOf(op), isFloat32)))
    return "Micro's kernel takes three float32 tensors, and gives four";
  if (!isCustom(op, circularBufferCode))
    return "";
  Values ends = tensorsOf(op);
  bool fits = ends.size() == 2 && op->getNumResults() == 1 && llvm::all_of(ends, [](Value v) {
                return dtypeOf(v) == DType::Int8 && loadedRank(v) == 4;
              });
  return fits && bytesOf(ends[0]) * loadedSizes(ends[1])[1] == bytesOf(ends[1])
             ? ""
             : "Micro's kernel adds one row of int8 to a tensor of four axes";
}

} // namespace

std::string whyMicroLacksKernel(Operation *op) {
  const MicroKernel *kernel = microKernelFor(op);
  if (!kernel)
    return "Micro has no such kernel";
  if (!infoOf(op) || kernel->types == AnyType)
    return "";
  Value typed = op->getOperand(infoOf(op)->typedOperand);
  return (microTypeOf(typed) & kernel->types) != 0
             ? ""
             : text("Micro has no kernel for ", describeElements(typed));
}

std::string whyMicroRefuses(Operation *op) {
  if (std::string reason = whyMicroLacksKernel(op); !reason.empty())
    return reason;
  for (Value tensor : tensorsOf(op)) {
    if (dtypeOf(tensor) == DType::String)
      return "Micro has no strings";
    if (!shapeOf(tensor).isStatic() && dtypeOf(tensor) != DType::Resource)
      return text("Micro needs fixed shapes, not ", shapeOf(tensor));
  }
  if (llvm::any_of(op->getResults(), [](Value result) { return bytesOf(result) == 0; }))
    return "Micro has no empty tensors";
  if (!infoOf(op))
    return whyMicroRefusesCustom(op).str();
  if (!microGivesResultType(op))
    return text("Micro's kernel cannot give ", describeElements(op->getResult(0)));
  if (int64_t most = microKernelFor(op)->maxRank; highestRank(op) > most && !isa<ReshapeOp>(op))
    return text("Micro's kernel takes at most ", most, " axes");
  return whyMicroRefusesForm(op).str();
}

std::string microResolverMethod(Operation *op) {
  const MicroKernel *kernel = microKernelFor(op);
  if (!kernel)
    unsupported("Micro has no kernel for ", quote(displayName(op)));
  return text("Add", kernel->method);
}

} // namespace graphkiln::runtime
