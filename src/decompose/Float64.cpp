#include "decompose/Float64.h"

#include "lite/Functions.h"

#include "llvm/Support/Format.h"

namespace graphkiln {
using namespace lite;

namespace {

/// On a cast to float32 of integers, which the source casts to float64.
constexpr llvm::StringLiteral wideCastAttr = "lite.to_float64";
/// From here on, float32 skips whole numbers.
constexpr double float32Wholes = 0x1p24;
/// An hour in seconds. What is divided into such periods is likely a time since an epoch.
constexpr double shortestPeriod = 3600;

Tensor float64Parts(const Tensor &exact) {
  return isComplex(exact.dtype()) ? Tensor(DType::Float64, {exact.size(), 2}, exact.bytes())
                                  : exact;
}

std::optional<double> findNumber(const Tensor &exact, function_ref<bool(double)> isWanted) {
  Tensor parts = float64Parts(exact);
  const double *found = llvm::find_if(parts.values<double>(), isWanted);
  return found == parts.values<double>().end() ? std::nullopt : std::optional(*found);
}

bool overflowsFloat32(double x) {
  return std::isfinite(x) && std::abs(x) > std::numeric_limits<float>::max();
}
bool underflowsFloat32(double x) {
  return x != 0 && std::abs(x) < std::numeric_limits<float>::min();
}
bool leavesFloat32(double x) { return overflowsFloat32(x) || underflowsFloat32(x); }

bool hasOrdinaryNumber(const Tensor &exact) {
  return findNumber(exact, [](double x) { return std::abs(x) > 0x1p-100; }).has_value();
}

/// The newest use comes first.
mlir::OpOperand *firstUseOf(Value value) {
  return value.use_empty() ? nullptr : &*value.use_begin();
}

template <typename... Parts> [[noreturn]] void needsFloat64(Location place, const Parts &...why) {
  unsupported("node ", quote(sourceName(place)), " needs float64, which LiteRT lacks: ", why...,
              "\ncompute that outside the model, and cut the graph with --input-tensor");
}

bool sumsProducts(Operation *op) {
  return isa<BatchMatMulOp, FullyConnectedOp, Conv2DOp, DepthwiseConv2DOp, Conv3DOp,
             TransposeConvOp, Conv3DTransposeOp>(op);
}

bool onlyMovesData(Operation *op) {
  return op && infoOf(op) &&
         (infoOf(op)->role == Role::Movement || isa<CastOp, AbsOp, BitcastOp, RealOp, ImagOp>(op));
}

/// Whether the numbers are those that the caller gave.
bool isGivenData(Value value) {
  constexpr int longestChain = 8;
  for (int i = 0; i < longestChain && onlyMovesData(value.getDefiningOp()); ++i)
    value = value.getDefiningOp()->getOperand(infoOf(value.getDefiningOp())->typedOperand);
  return isa<mlir::BlockArgument>(value);
}

/// The magnitude by which `op` multiplies its operand, if it only does that. The factor may have an
/// `element` for each of `elementCount`.
std::optional<double> gainOf(Operation *op, size_t element, size_t elementCount) {
  if (!llvm::isa_and_present<MulOp, DivOp>(op))
    return std::nullopt;
  const Tensor *scale = constantOf(op->getOperand(1));
  if (!scale && isa<MulOp>(op))
    scale = constantOf(op->getOperand(0));
  if (!scale || scale->dtype() != DType::Float32 || scale->size() == 0)
    return std::nullopt;
  ArrayRef<float> scales = scale->values<float>();
  double factor = std::abs(scales[scales.size() == elementCount ? element : 0]);
  return isa<MulOp>(op) ? factor : 1 / factor;
}

/// Whether a shift of this size may cancel the digits that float32 has of `data`. What counts is
/// its size in the units of the result, so that standardising large numbers passes.
bool cancelsDigits(Operation *shift, Value data, double size, size_t element, size_t count) {
  Operation *before = data.getDefiningOp();
  Operation *after = shift->hasOneUse() ? *shift->user_begin() : nullptr;
  if (llvm::isa_and_present<SoftmaxOp, LogSoftmaxOp>(after))
    return false;
  double inResult = size * gainOf(after, element, count).value_or(1);
  std::optional<double> gain = gainOf(before, element, count);
  bool meetsInput = gain ? llvm::any_of(before->getOperands(), isGivenData) : isGivenData(data);
  if (meetsInput && size >= float32Wholes * gain.value_or(1))
    return inResult >= 0x1p12;
  // A large intercept is ordinary, so the bound is wider behind a layer.
  return inResult >= (meetsInput && !gain ? 0x1p20 : float32Wholes);
}

void requireRangeFits(Operation *op, const Tensor &exact) {
  auto matters = [&](double x) {
    // A bound that no float32 reaches does what infinity does.
    if (overflowsFloat32(x))
      return !isComparison(op) && !(x > 0 ? isa<MinimumOp>(op) : isa<MaximumOp>(op));
    return underflowsFloat32(x);
  };
  // Tiny weights vanish in a sum with ordinary ones.
  bool hasOrdinaryWeights =
      sumsProducts(op) && !findNumber(exact, overflowsFloat32) && hasOrdinaryNumber(exact);
  if (std::optional<double> lost = hasOrdinaryWeights ? std::nullopt : findNumber(exact, matters))
    needsFloat64(op->getLoc(), "float32 cannot hold ", llvm::format("%g", *lost));
}

/// A constant that is taken from data, or compared with it, tells how large the data are.
void requirePrecisionFits(mlir::OpOperand &use, const Tensor &exact) {
  Operation *op = use.getOwner();
  if (!infoOf(op) || infoOf(op)->role != Role::Binary)
    return;
  Value data = op->getOperand(1 - use.getOperandNumber());
  bool isPeriod =
      use.getOperandNumber() == 1 && isa<FloorModOp, FloorDivOp>(op) && isGivenData(data);
  Tensor parts = float64Parts(exact);
  for (auto [index, number] : llvm::enumerate(parts.values<double>())) {
    double size = std::abs(number);
    bool isCoarse = false;
    if (isa<AddOp, SubOp, SquaredDifferenceOp>(op))
      isCoarse = cancelsDigits(op, data, size, index, parts.size());
    else if (isComparison(op))
      isCoarse = size >= float32Wholes && size < 0x1p63;
    else if (isPeriod)
      isCoarse = size >= shortestPeriod;
    if (isCoarse && std::isfinite(number))
      needsFloat64(op->getLoc(), "float32 is too coarse for numbers that are measured against ",
                   llvm::format("%.15g", number));
    // Such as a bound that keeps a probability off 1. The last bits are only noise.
    if (isa<MinimumOp, MaximumOp, PowOp>(op) && static_cast<float>(size) == 1 &&
        std::abs(size - 1) > (isa<PowOp>(op) ? 0x1p-50 : 0))
      needsFloat64(op->getLoc(), "float32 rounds ", llvm::format("%.17g", number), " to a whole");
  }
}

/// Whether integers are sizes, positions, counts or the like, rather than data of any magnitude.
bool areSmallIntegers(Value integers) {
  constexpr size_t mostValues = 64;
  llvm::SmallSetVector<Value, 8> reached;
  reached.insert(integers);
  for (size_t next = 0; next < reached.size(); ++next) {
    Value value = reached[next];
    Operation *op = value.getDefiningOp();
    if (isAbsent(value) || dtypeOf(value) == DType::Bool || bitWidth(dtypeOf(value)) <= 16 ||
        llvm::isa_and_present<ShapeOp, ArgMaxOp, ArgMinOp, WhereOp>(op))
      continue;
    if (const Tensor *tensor = constantOf(value);
        tensor && !isComplex(tensor->dtype()) && tensor->dtype() != DType::String &&
        llvm::all_of(tensor->toDoubles(), [](double x) { return std::abs(x) < float32Wholes; }))
      continue;
    if (!op || !infoOf(op) || op->getNumOperands() == 0 || reached.size() > mostValues)
      return false;
    reached.insert_range(op->getOperands());
  }
  return true;
}

/// Integers may be narrowed like any other data, until something needs their last digits.
void requireIntegersFit(FuncOp function) {
  llvm::DenseSet<Value> rounded;
  for (Operation &op : function.front()) {
    if (op.removeAttr(wideCastAttr) && !areSmallIntegers(op.getOperand(0)))
      rounded.insert(op.getResult(0));
    auto count = llvm::count_if(op.getOperands(), [&](Value v) { return rounded.contains(v); });
    if (count == 0 || sumsProducts(&op) ||
        isa<ExpOp, LogOp, LogisticOp, TanhOp, SoftmaxOp, SqrtOp, RsqrtOp>(op))
      continue;
    bool subtractsTwo = isa<SubOp>(op) && count == 2 && llvm::all_of(op.getOperands(), isGivenData);
    if (subtractsTwo || isa<FloorModOp>(op) || (isa<EqualOp, NotEqualOp>(op) && count == 2) ||
        (isa<CastOp>(op) && isInteger(dtypeOf(op.getResult(0))) &&
         bitWidth(dtypeOf(op.getResult(0))) > 16))
      needsFloat64(op.getLoc(), "float32 would round the integers that reach it");
    for (Value result : op.getResults())
      if (isFloat(dtypeOf(result)))
        rounded.insert(result);
  }
}

} // namespace

Tensor Float64Values::narrow(const Tensor &exact) {
  if (exact.dtype() != DType::Float64 && exact.dtype() != DType::Complex128)
    return exact;
  Tensor result(isComplex(exact.dtype()) ? DType::Complex64 : DType::Float32, exact.shape(),
                float64Parts(exact).convertedTo(DType::Float32).bytes());
  // Ordinary weights are not held twice.
  constexpr int64_t mostElements = 1 << 16;
  auto isUnusual = [](double x) { return leavesFloat32(x) || std::abs(x) > float32Wholes / 16; };
  if (exact.size() > 0 && (exact.size() <= mostElements || findNumber(exact, isUnusual)))
    constants[result.bytes().data()] = {result, exact};
  return result;
}

Tensor Float64Values::exactOf(Value value) const {
  const Tensor *tensor = value && !constants.empty() ? constantOf(value) : nullptr;
  auto found = tensor ? constants.find(tensor->bytes().data()) : constants.end();
  if (found == constants.end() || found->second.narrow.dtype() != tensor->dtype() ||
      found->second.narrow.size() != tensor->size())
    return {};
  return found->second.exact.reshaped(tensor->shape());
}

Value Float64Values::cast(Builder &b, Value input) {
  if (const Tensor *tensor = constantOf(input); tensor && !exactOf(input))
    return b.constant(narrow(tensor->convertedTo(DType::Float64)));
  Value result = b.cast(input, DType::Float32);
  if (isInteger(dtypeOf(input))) {
    result.getDefiningOp()->setAttr(wideCastAttr, mlir::UnitAttr::get(b.context()));
    castsIntegers = true;
  }
  return result;
}

std::optional<Values> Float64Values::foldExactly(Builder &b, ArrayRef<Value> inputs,
                                                 Lowering lowering) {
  OwnedModule scratch = makeModule(b.context());
  auto inserter = mlir::OpBuilder::atBlockEnd(&addFunction(*scratch, "fold").front());
  Builder wide(inserter, b.currentLocation());
  Values results;
  try {
    results =
        lowering(wide, llvm::map_to_vector(inputs, [&](Value input) {
                   if (Tensor exact = exactOf(input))
                     return wide.constant(exact);
                   return input ? wide.constant(*constantOf(input), elementTypeOf(input)) : input;
                 }));
  } catch (const Error &error) {
    if (error.kind() == ErrorKind::Cancelled)
      throw;
    return std::nullopt;
  }
  if (!llvm::all_of(results, [](Value v) { return !v || (constantOf(v) && !isQuantized(v)); }))
    return std::nullopt;
  // Some lowerings pass through float32 whatever they are given.
  for (auto constant : inserter.getBlock()->getOps<ConstOp>())
    if (Value made = constant->getResult(0);
        dtypeOf(made) == DType::Float32 && !llvm::is_contained(results, made))
      return std::nullopt;
  for (Value &result : results)
    if (result)
      result = b.constant(narrow(*constantOf(result)));
  return results;
}

void Float64Values::adoptConstants(ArrayRef<Value> inputs, ArrayRef<Value> results) {
  constexpr size_t mostValues = 256;
  llvm::SmallSetVector<Value, 8> reached(inputs.begin(), inputs.end());
  size_t next = reached.size();
  reached.insert_range(results);
  for (; next < std::min(reached.size(), mostValues); ++next) {
    Value value = reached[next];
    if (!value || !value.getDefiningOp())
      continue;
    reached.insert_range(value.getDefiningOp()->getOperands());
    if (const Tensor *tensor = constantOf(value);
        tensor && tensor->dtype() == DType::Float32 && tensor->size() > 0)
      constants.try_emplace(tensor->bytes().data(), *tensor, tensor->convertedTo(DType::Float64));
  }
}

Values Float64Values::lower(Builder &b, ArrayRef<Value> inputs, Lowering lowering) {
  if (llvm::none_of(inputs, [&](Value input) { return bool(exactOf(input)); }))
    return lowering(b, inputs);
  bool allConstant = llvm::all_of(inputs, [](Value input) { return !input || constantOf(input); });
  if (std::optional<Values> results = allConstant ? foldExactly(b, inputs, lowering) : std::nullopt)
    return *results;
  SmallVector<Tensor> exacts = llvm::map_to_vector(inputs, [&](Value v) { return exactOf(v); });
  auto usesBefore =
      llvm::map_to_vector(inputs, [](Value v) { return v ? firstUseOf(v) : nullptr; });
  Values results = lowering(b, inputs);
  // A constant that the lowering folds into others leaves no op of its own to be judged later.
  for (auto [input, exact, use] : llvm::zip_equal(inputs, exacts, usesBefore)) {
    if (!exact || firstUseOf(input) != use || llvm::is_contained(results, input))
      continue;
    bool mayBeWeights = !allConstant && hasOrdinaryNumber(exact);
    if (auto lost = findNumber(exact, mayBeWeights ? overflowsFloat32 : leavesFloat32))
      unsupported("float32 cannot hold ", llvm::format("%g", *lost));
    if (findNumber(exact, [](double x) { return std::abs(x) >= shortestPeriod; }))
      adoptConstants(inputs, results);
  }
  return results;
}

void Float64Values::requireFloat32Suffices(ModuleOp module) const {
  if (constants.empty() && !castsIntegers)
    return;
  for (auto function : module.getOps<FuncOp>()) {
    requireIntegersFit(function);
    for (Operation &op : function.front())
      for (mlir::OpOperand &use : op.getOpOperands())
        if (Tensor exact = exactOf(use.get())) {
          requireRangeFits(&op, exact);
          requirePrecisionFits(use, exact);
        }
  }
}

} // namespace graphkiln
