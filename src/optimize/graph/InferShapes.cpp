// Runs the shape rules again, for what folding has revealed since the ops were made. Types only
// ever gain knowledge. Only static sizes cross into and out of a subgraph, as a symbol stands for
// one size within one run of one function.

#include "lite/ShapeRules.h"
#include "optimize/Callers.h"
#include "optimize/Match.h"

namespace graphkiln::optimizer {
namespace {

/// A loop's body is inferred several times, so the work grows as a power of the nesting.
constexpr int maxNesting = 3;

Shape staticPart(Value value) {
  Shape shape = shapeOf(value);
  return shape.hasRank() ? Shape::of(shape.sizesOrDynamic()) : shape;
}

bool clash(const Shape &a, const Shape &b) {
  return a.hasRank() && b.hasRank() && !llvm::equal(a.dims(), b.dims(), std::not_fn(differ));
}

bool hasStaticShape(Value value) { return isAbsent(value) || shapeOf(value).isStatic(); }

/// The types in a function, to go back to when an assumption turns out false.
class TypeSnapshot {
public:
  TypeSnapshot(FuncOp function, const Callers &callers) {
    SmallVector<FuncOp> pending{function};
    while (!pending.empty()) {
      FuncOp next = pending.pop_back_val();
      remember(next.getArguments());
      for (Operation &op : next.front()) {
        remember(op.getResults());
        if (auto subgraphs = callers.ownSubgraphs(&op))
          llvm::append_range(pending, *subgraphs);
      }
    }
  }

  void restore() {
    for (auto [value, type] : types)
      value.setType(type);
  }

private:
  void remember(ValueRange values) {
    for (Value value : values)
      types.emplace_back(value, value.getType());
  }

  std::vector<std::pair<Value, Type>> types;
};

class ShapeInference {
public:
  explicit ShapeInference(ModuleOp module) : callers(module) {}

  void inferFunction(FuncOp function, ArrayRef<Shape> arguments = {}, int nesting = 0) {
    for (auto [argument, shape] : llvm::zip(function.getArguments(), arguments))
      refine(argument, shape);
    for (Operation &op : function.front()) {
      if (auto subgraphs = callers.ownSubgraphs(&op); subgraphs && nesting < maxNesting) {
        if (isa<WhileOp>(op))
          inferLoop(&op, (*subgraphs)[0], (*subgraphs)[1], nesting + 1);
        else
          inferBranches(&op, *subgraphs, nesting + 1);
      } else if (infoOf(&op) &&
                 (!llvm::all_of(op.getResults(), hasStaticShape) || mayNoLongerFit(&op))) {
        Shapes shapes = inferShapes(ShapeQuery(&op));
        for (auto [result, shape] : llvm::zip(op.getResults(), shapes))
          refine(result, shape);
      }
    }
  }

private:
  void refine(Value value, const Shape &inferred) {
    Shape known = shapeOf(value);
    if (known.isStatic() || clash(inferred, known))
      return;
    Shape best = withNamedDims(value.getContext(), merge(inferred, known));
    if (best.isStatic())
      madeStatic.insert(value);
    value.setType(tensorType(best, elementTypeOf(value)));
  }

  /// An op's results may be static only because its rule assumed that the open sizes would fit.
  bool mayNoLongerFit(Operation *op) const {
    return llvm::all_of(op->getOperands(), hasStaticShape) &&
           llvm::any_of(op->getOperands(), [&](Value value) {
             return isa<mlir::BlockArgument>(value) || madeStatic.contains(value);
           });
  }

  /// A branch or body that is never run may not fit the shapes that it would be given.
  bool tryFunction(FuncOp function, ArrayRef<Shape> arguments, int nesting) {
    try {
      inferFunction(function, arguments, nesting);
      return true;
    } catch (const Error &) {
      return false;
    }
  }

  void inferBranches(Operation *op, std::array<FuncOp, 2> branches, int nesting) {
    auto arguments = llvm::map_to_vector(op->getOperands().drop_front(), staticPart);
    for (FuncOp branch : branches) {
      TypeSnapshot before(branch, callers);
      if (!tryFunction(branch, arguments, nesting))
        before.restore();
    }
    for (auto [result, a, b] :
         llvm::zip(op->getResults(), outputsOf(branches[0]), outputsOf(branches[1])))
      refine(result, join(staticPart(a), staticPart(b)));
  }

  /// Assumes that the values keep their first shapes, and gives up each size that the body changes.
  void inferLoop(Operation *loop, FuncOp condition, FuncOp body, int nesting) {
    constexpr int maxAttempts = 4;
    auto assumed = llvm::map_to_vector(loop->getOperands(), staticPart);
    TypeSnapshot before(body, callers);
    for (int attempt = 0; attempt < maxAttempts && tryFunction(body, assumed, nesting); ++attempt) {
      if (!widen(assumed, outputsOf(body))) {
        inferFunction(condition, assumed, nesting);
        for (auto [result, shape] : llvm::zip(loop->getResults(), assumed))
          refine(result, shape);
        return;
      }
      before.restore();
    }
    before.restore();
  }

  /// Makes `shapes` hold for `values` too. Returns whether any had to change.
  static bool widen(MutableArrayRef<Shape> shapes, ValueRange values) {
    bool changed = false;
    for (auto [shape, value] : llvm::zip(shapes, values)) {
      if (!shape.hasRank())
        continue;
      Shape joined = join(shape, staticPart(value));
      changed |= !joined.hasRank() || joined.sizesOrDynamic() != shape.sizesOrDynamic();
      shape = joined;
    }
    return changed;
  }

  Callers callers;
  llvm::DenseSet<Value> madeStatic;
};

void inferAllShapes(ModuleOp module) {
  ShapeInference inference(module);
  for (FuncOp function : entryFunctions(module))
    inference.inferFunction(function);
  for (auto function : module.getOps<FuncOp>())
    refreshFunctionType(function);
}

} // namespace

const Pass inferShapesPass("infer-shapes", "Finds sizes that folding has revealed", inferAllShapes);

} // namespace graphkiln::optimizer
