// Loops and branches. Each body is built straight into a new function, where it may use outer
// values at first; afterwards those become copies or further arguments.

#include "builder/Builder.h"

#include "lite/Functions.h"
#include "support/Job.h"

namespace graphkiln {
using namespace lite;

namespace {

/// A new function with `shapes` for the arguments that stand for `values`.
FuncOp buildFunction(Builder &outer, StringRef stem, ArrayRef<Value> values, ArrayRef<Shape> shapes,
                     Builder::Body body) {
  throwIfCancelled();
  FuncOp function = addFunction(outer.module(), stem);
  Values arguments;
  for (auto [value, shape] : llvm::zip(values, shapes))
    arguments.push_back(
        function.front().addArgument(tensorType(shape, elementTypeOf(value)), value.getLoc()));
  auto inserter = mlir::OpBuilder::atBlockEnd(&function.front());
  Builder inner(inserter, outer.currentLocation());
  try {
    Values results = body(inner, arguments);
    require(llvm::none_of(results, isAbsent), "a loop or branch leaves a value out");
    setOutputs(function, results);
  } catch (const Error &) {
    function.erase();
    throw;
  }
  return function;
}

/// Makes `functions` self-contained, and returns the outer values that they all now take as further
/// arguments.
Values captureOuterValues(ArrayRef<FuncOp> functions) {
  llvm::SetVector<Value> captured;
  for (FuncOp function : functions) {
    mlir::Block &block = function.front();
    auto inserter = mlir::OpBuilder::atBlockBegin(&block);
    llvm::DenseMap<Value, Value> copies;
    for (Operation &op : llvm::make_early_inc_range(block)) {
      for (mlir::OpOperand &use : op.getOpOperands()) {
        Value value = use.get();
        if (value.getParentBlock() == &block)
          continue;
        Operation *source = value.getDefiningOp();
        if (!llvm::isa_and_present<ConstOp, NoneOp, VarHandleOp, HashtableOp>(source)) {
          captured.insert(value);
          continue;
        }
        Value &copy = copies[value];
        if (!copy)
          copy = inserter.clone(*source)->getResult(0);
        use.set(copy);
      }
    }
  }
  for (FuncOp function : functions) {
    mlir::Block &block = function.front();
    for (Value value : captured)
      value.replaceUsesWithIf(
          block.addArgument(value.getType(), value.getLoc()),
          [&](mlir::OpOperand &use) { return use.getOwner()->getBlock() == &block; });
    refreshFunctionType(function);
  }
  return {captured.begin(), captured.end()};
}

void requireSameTypes(ValueRange first, ValueRange second, StringRef what) {
  require(first.size() == second.size(), what, " give ", first.size(), " and ", second.size(),
          " values");
  for (auto [a, b] : llvm::zip(first, second))
    require(elementTypeOf(a) == elementTypeOf(b), what, " give ", dtypeOf(a), " and ", dtypeOf(b),
            " for the same value");
}

/// The shapes of a loop's values, made more general until they hold in every iteration.
class LoopShapes {
public:
  LoopShapes(MLIRContext *context, ArrayRef<Value> initial) : context(context) {
    for (Value value : initial)
      general.push_back(shapeOf(value));
    nameVaryingDims();
  }

  /// As the body sees them, with a symbol for each size that varies.
  ArrayRef<Shape> inside() const { return named; }
  /// With the varying sizes anonymous.
  ArrayRef<Shape> outside() const { return general; }

  /// Returns whether the shapes had to change to admit `next`.
  bool widenFor(ValueRange next) {
    bool changed = false;
    for (auto [shape, value] : llvm::zip(general, next)) {
      Shape joined = join(shape, shapeOf(value));
      changed |= knownFacts(joined) < knownFacts(shape);
      shape = joined;
    }
    if (changed)
      nameVaryingDims();
    return changed;
  }

private:
  static int64_t knownFacts(const Shape &shape) {
    return shape.hasRank()
               ? 1 + shape.rank() - std::ranges::count_if(shape.dims(), &Dim::isAnonymous)
               : 0;
  }

  void nameVaryingDims() {
    named = llvm::map_to_vector(general, [&](const Shape &s) { return withNamedDims(context, s); });
  }

  MLIRContext *context;
  SmallVector<Shape> general;
  SmallVector<Shape> named;
};

Value checkedCondition(Value condition) {
  require(!isAbsent(condition) && dtypeOf(condition) == DType::Bool &&
              !differ(shapeOf(condition).elementCount(), 1),
          "a condition must be a single bool");
  return condition;
}

Option subgraph(StringRef name, FuncOp function) {
  return {name, mlir::FlatSymbolRefAttr::get(function)};
}

} // namespace

Values Builder::whileLoop(ArrayRef<Value> initial, Condition condition, Body body) {
  LoopShapes shapes(context(), initial);
  FuncOp bodyFunction;
  do {
    if (bodyFunction)
      bodyFunction.erase();
    bodyFunction = buildFunction(*this, "while_body", initial, shapes.inside(),
                                 [&](Builder &b, ArrayRef<Value> values) {
                                   Values next = body(b, values);
                                   requireSameTypes(values, next, "a loop's start and its body");
                                   return next;
                                 });
  } while (shapes.widenFor(outputsOf(bodyFunction)));
  FuncOp condFunction;
  try {
    condFunction = buildFunction(*this, "while_cond", initial, shapes.inside(),
                                 [&](Builder &b, ArrayRef<Value> values) -> Values {
                                   return {b.reshape(checkedCondition(condition(b, values)), {})};
                                 });
  } catch (const Error &) {
    bodyFunction.erase();
    throw;
  }

  Values captured = captureOuterValues({condFunction, bodyFunction});
  Operation &bodyReturn = bodyFunction.front().back();
  bodyReturn.insertOperands(initial.size(), bodyFunction.getArguments().drop_front(initial.size()));
  refreshFunctionType(bodyFunction);

  Values operands(initial);
  SmallVector<Type> types;
  for (auto [value, shape] : llvm::zip(initial, shapes.outside()))
    types.push_back(tensorType(shape, elementTypeOf(value)));
  for (Value value : captured) {
    operands.push_back(value);
    types.push_back(value.getType());
  }
  Values results = create(WhileOp::info(), operands,
                          {subgraph("cond", condFunction), subgraph("body", bodyFunction)}, types);
  results.truncate(initial.size());
  return results;
}

Values Builder::ifElse(Value condition, Branch thenBranch, Branch elseBranch) {
  if (std::optional<double> known = splatOf(checkedCondition(condition)))
    return *known != 0 ? thenBranch(*this) : elseBranch(*this);

  FuncOp thenFunction = buildFunction(*this, "if_then", {}, {},
                                      [&](Builder &b, ArrayRef<Value>) { return thenBranch(b); });
  FuncOp elseFunction;
  try {
    elseFunction = buildFunction(*this, "if_else", {}, {}, [&](Builder &b, ArrayRef<Value>) {
      Values results = elseBranch(b);
      requireSameTypes(outputsOf(thenFunction), results, "the two branches");
      return results;
    });
  } catch (const Error &) {
    thenFunction.erase();
    throw;
  }

  Values operands{reshape(condition, {})};
  operands.append(captureOuterValues({thenFunction, elseFunction}));
  SmallVector<Type> types;
  for (auto [a, b] : llvm::zip(outputsOf(thenFunction), outputsOf(elseFunction)))
    types.push_back(tensorType(join(shapeOf(a), shapeOf(b)), elementTypeOf(a)));
  return create(IfOp::info(), operands,
                {subgraph("then_branch", thenFunction), subgraph("else_branch", elseFunction)},
                types);
}

} // namespace graphkiln
