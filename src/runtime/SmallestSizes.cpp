#include "runtime/SmallestSizes.h"

#include "lite/Functions.h"
#include "lite/InitialShape.h"
#include "lite/ShapeRules.h"
#include "runtime/faults/OpenSizes.h"
#include "support/Job.h"

#include "mlir/IR/IRMapping.h"

#include <map>
#include <set>

namespace graphkiln::runtime {
namespace {

using namespace lite;

/// What a convolution's open number of channels must be stored as. A multiple would pass for
/// groups, which XNNPACK keeps through any resize.
std::optional<int64_t> neededChannels(Operation *op) {
  if (!isa<Conv2DOp>(op))
    return std::nullopt;
  Shape image = shapeOf(op->getOperand(0)), filter = shapeOf(op->getOperand(1));
  if (!image.hasRank() || image[-1].isStatic() || !filter.isStatic())
    return std::nullopt;
  return filter.sizes().back();
}

/// A copy of a function at fixed sizes, as far as LiteRT can prepare it without data.
class Preparation {
public:
  Preparation(FuncOp function, ArrayRef<Ints> inputs) {
    try {
      for (auto [input, sizes] : llvm::zip(function.getArguments(), inputs))
        copies.map(input, block.addArgument(tensorType(Shape::of(sizes), elementTypeOf(input)),
                                            input.getLoc()));
      works = llvm::all_of(function.front().without_terminator(),
                           [&](Operation &op) { return prepare(op); });
    } catch (const Error &) {
      throwIfCancelled();
    }
  }

  /// With 1 for a size that the data decides.
  Ints sizesOf(Value original) const { return initialSizes(shapeOf(copies.lookup(original)), {}); }

  bool works = false;
  int64_t visited = 0;

private:
  bool prepare(Operation &original) {
    ++visited;
    mlir::OpBuilder inserter(original.getContext());
    inserter.setInsertionPointToEnd(&block);
    Operation *op = inserter.clone(original, copies);
    if (!infoOf(op) || op->getNumOperands() == 0)
      return true;
    if (auto channels = neededChannels(&original);
        channels && sizesOf(original.getOperand(0)).back() > *channels)
      return false;
    for (auto [result, shape] : llvm::zip(op->getResults(), inferShapes(ShapeQuery(op)))) {
      if (shape.hasRank() && hasOpenSize(result))
        result.setType(tensorType(shape, elementTypeOf(result)));
      if (isWindowed(op) && shape.elementCount() == 0)
        return false;
    }
    if (op->getNumResults() > 0 && !isQuantized(op->getResult(0)))
      for (auto [result, known] : llvm::zip(original.getResults(), foldResults(op)))
        copies.map(result, Builder(inserter, op->getLoc()).constant(known));
    return true;
  }

  mlir::Block block;
  mlir::IRMapping copies;
};

class OpenSizeSearch {
public:
  explicit OpenSizeSearch(FuncOp function) : function(function) {
    std::map<Dim::Symbol, size_t> known;
    for (auto [input, argument] : llvm::enumerate(function.getArguments())) {
      Shape shape = shapeOf(argument);
      for (auto [axis, size] : llvm::enumerate(shape.dims())) {
        if (size.isStatic())
          continue;
        bool isNamed = size.symbols().size() == 1;
        size_t index = isNamed
                           ? known.try_emplace(size.symbols().front(), open.size()).first->second
                           : open.size();
        open.resize(std::max(open.size(), index + 1));
        open[index].push_back({input, axis, isNamed ? size.factor() : 1});
      }
    }
    for (Operation &op : function.front())
      if (std::optional<int64_t> channels = neededChannels(&op))
        if (Dim size = shapeOf(op.getOperand(0))[-1]; size.symbols().size() == 1 &&
                                                      size.factor() == 1 &&
                                                      known.contains(size.symbols().front()))
          pinned[known[size.symbols().front()]] = *channels;
  }

  std::optional<std::vector<Ints>> smallest() {
    constexpr int64_t largest = 1 << 16, largestOfAll = 1 << 10;
    // Strides and blocks mostly suit a power of two. A dense layer may need just one size.
    Ints powers;
    for (int64_t size = 2; size <= largest; size *= 2)
      powers.push_back(size);
    for (const Ints &candidates :
         {powers, llvm::to_vector<6>(llvm::seq<int64_t>(3, largestOfAll))}) {
      for (bool hasBatchOfOne : {true, false}) {
        for (int64_t size : candidates) {
          Ints sizes;
          for (ArrayRef<Place> places : open)
            sizes.push_back(hasBatchOfOne && places.front().axis == 0 ? 1 : size);
          for (auto [index, channels] : pinned)
            sizes[index] = channels;
          if (works(sizes))
            return shapesAt(shrunk(sizes));
        }
      }
    }
    return std::nullopt;
  }

private:
  struct Place {
    size_t input, axis;
    int64_t factor;
  };

  std::vector<Ints> shapesAt(ArrayRef<int64_t> sizes) const {
    std::vector<Ints> shapes = initialInputSizes(function);
    for (auto [places, size] : llvm::zip(open, sizes))
      for (const Place &place : places)
        shapes[place.input][place.axis] = place.factor * size;
    return shapes;
  }

  bool works(ArrayRef<int64_t> sizes) {
    constexpr int64_t mostVisited = 200'000;
    if (visited > mostVisited || !tried.insert(Ints(sizes)).second)
      return false;
    Preparation preparation(function, shapesAt(sizes));
    visited += preparation.visited + std::ssize(open);
    return preparation.works;
  }

  /// First those that are equal together, as they may have to be, and then each alone.
  Ints shrunk(Ints sizes) {
    auto lower = [&](int64_t highest, function_ref<void(Ints &, int64_t)> set) {
      for (int64_t least = 1, next = 1; least < highest; next = (least + highest) / 2) {
        Ints smaller = sizes;
        set(smaller, next);
        if (works(smaller))
          std::tie(sizes, highest) = std::pair(smaller, next);
        else
          least = next + 1;
      }
    };
    lower(*llvm::max_element(sizes), [](Ints &all, int64_t most) {
      for (int64_t &size : all)
        size = std::min(size, most);
    });
    for (size_t i = 0; i < sizes.size(); ++i)
      lower(sizes[i], [&](Ints &all, int64_t size) { all[i] = size; });
    return sizes;
  }

  FuncOp function;
  /// For each open size, the places that have it.
  std::vector<SmallVector<Place, 1>> open;
  /// Those of them that a layer's weights decide.
  std::map<size_t, int64_t> pinned;
  std::set<Ints> tried;
  int64_t visited = 0;
};

void storeSizes(FuncOp function, ArrayRef<Ints> inputs) {
  Preparation preparation(function, inputs);
  mlir::Builder attributes(function.getContext());
  for (auto [i, sizes] : llvm::enumerate(inputs))
    function.setArgAttr(i, initialShapeAttr, attributes.getDenseI64ArrayAttr(sizes));
  for (Operation &op : function.front())
    if (llvm::any_of(op.getResults(), hasOpenSize))
      op.setAttr(initialShapeAttr,
                 attributes.getArrayAttr(
                     llvm::map_to_vector(op.getResults(), [&](Value result) -> mlir::Attribute {
                       return attributes.getDenseI64ArrayAttr(preparation.sizesOf(result));
                     })));
}

} // namespace

void storeSmallestSizes(ModuleOp module) {
  for (FuncOp function : entryFunctions(module)) {
    auto hasRank = [](Value input) { return shapeOf(input).hasRank(); };
    if (llvm::none_of(function.getArguments(), hasOpenSize) ||
        !llvm::all_of(function.getArguments(), hasRank) ||
        Preparation(function, initialInputSizes(function)).works)
      continue;
    if (std::optional<std::vector<Ints>> inputs = OpenSizeSearch(function).smallest())
      storeSizes(function, *inputs);
  }
}

} // namespace graphkiln::runtime
