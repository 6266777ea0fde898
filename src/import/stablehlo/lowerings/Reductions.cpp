// Reductions over whole axes and over windows. A body that the runtime has no op for is applied to
// whole arrays, as often as the logarithm of the length.

#include "decompose/array/Cumulative.h"
#include "decompose/array/Indexing.h"
#include "decompose/nn/Elementary.h"
#include "decompose/nn/Pooling.h"
#include "import/stablehlo/lowerings/Common.h"

namespace graphkiln::stablehlo {
namespace {

/// The operands of a reduction, and its body.
struct Reduction {
  Reduction(const Node &node, mlir::Block &body, size_t count)
      : interpreter(node.interpreter), body(body), combiner(count == 1 ? combinerOf(body) : "") {
    require(count > 0 && 2 * count <= node.inputCount(), "an input is missing");
    inputs.assign(node.arrays.begin(), node.arrays.begin() + count);
    for (size_t i = 0; i < count; ++i) {
      merge(inputs.front().shape(), inputs[i].shape());
      initial.push_back(node.input(count + i));
      require(rankOf(initial.back()) == 0, "a starting value is no scalar");
    }
    if (inputs.front().type() == DType::Bool)
      combiner = llvm::StringSwitch<StringRef>(combiner)
                     .Cases({"or", "add", "maximum"}, "maximum")
                     .Cases({"and", "multiply", "minimum"}, "minimum")
                     .Default("");
    if (!llvm::is_contained({"add", "multiply", "maximum", "minimum"}, combiner) ||
        (isComplex(inputs.front().type()) && combiner != "add"))
      combiner = "";
  }

  Arrays combine(Builder &b, Arrays first, ArrayRef<Array> second) const {
    first.append(second.begin(), second.end());
    Arrays results = interpreter.runOnElements(b, body, first);
    require(results.size() == second.size(), "its body gives ", counted(results.size(), "result"));
    for (Array &result : results)
      result = mapElements(b, {second.front(), result}, [](ArrayRef<Value> x) { return x[1]; });
    return results;
  }

  Values combine(Builder &b, ArrayRef<Value> first, ArrayRef<Value> second) const {
    return denseValues(b, combine(b, arraysOf(first), arraysOf(second)));
  }

  /// What leaves the other operand as it is. For an unknown body the starting value must do that.
  Values neutral(Builder &b) const {
    DType type = inputs.front().type();
    if (combiner == "maximum" || combiner == "minimum")
      return {(combiner == "maximum" ? array::lowestScalar : array::highestScalar)(b, type)};
    return combiner.empty() ? initial : Values{b.scalar(combiner == "add" ? 0 : 1, type)};
  }

  Arrays withInitial(Builder &b, const Arrays &results) const {
    const Tensor *start = constantOf(initial.front());
    if (!combiner.empty() && start && *start == *constantOf(neutral(b).front()))
      return results;
    return combine(b, arraysOf(initial), results);
  }

  Interpreter &interpreter;
  mlir::Block &body;
  /// Empty unless the runtime has ops for it.
  StringRef combiner;
  Arrays inputs;
  Values initial;
};

Values eachOf(ArrayRef<Value> values, function_ref<Value(Value)> change) {
  return llvm::map_to_vector<4>(values, change);
}

/// The reduced axes stay in the data, where the broadcast that usually follows wants them.
Array reducedByOp(Builder &b, Array input, ArrayRef<int64_t> axes, StringRef combiner) {
  if (llvm::any_of(axes,
                   [&](int64_t i) { return input.axes[i].source < 0 && !input.axes[i].isUnit(); }))
    input = input.dense(b);
  Ints sources;
  for (int64_t axis : axes)
    if (input.axes[axis].source >= 0)
      sources.push_back(input.axes[axis].source);
  bool isBool = input.type() == DType::Bool;
  auto reduce =
      combiner == "add"        ? &Builder::reduce<lite::SumOp>
      : combiner == "multiply" ? &Builder::reduce<lite::ReduceProdOp>
      : combiner == "maximum"
          ? (isBool ? &Builder::reduce<lite::ReduceAnyOp> : &Builder::reduce<lite::ReduceMaxOp>)
          : (isBool ? &Builder::reduce<lite::ReduceAllOp> : &Builder::reduce<lite::ReduceMinOp>);
  return {
      (b.*reduce)(input.data, sources, true),
      llvm::map_to_vector(otherAxes(axes, input.rank()), [&](int64_t i) { return input.axes[i]; })};
}

/// JAX finds the place of an extreme by reducing values and positions together.
Arrays asArgExtreme(Builder &b, const Reduction &reduction, ArrayRef<int64_t> axes) {
  if (reduction.inputs.size() != 2 || axes.size() != 1 || returnedBy(reduction.body).size() != 2 ||
      !countsAlong(reduction.inputs[1], axes[0]) || splatOf(reduction.initial[1]) != 0)
    return {};
  const Array &input = reduction.inputs[0];
  for (bool isMaximum : {true, false}) {
    std::string beats = isMaximum ? "compare3(a0,a2)" : "compare5(a0,a2)";
    for (const std::string &wins : {text("or(", beats, ",compare1(a0,a0))"), beats}) {
      Value start = (isMaximum ? array::lowestScalar : array::highestScalar)(b, input.type());
      if (splatOf(reduction.initial[0]) != splatOf(start) ||
          formulaOf(returnedBy(reduction.body)[0]) != text("select(", wins, ",a0,a2)") ||
          formulaOf(returnedBy(reduction.body)[1]) !=
              text("select(or(", wins, ",and(compare0(a0,a2),compare5(a1,a3))),a1,a3)"))
        continue;
      Value place = b.create(isMaximum ? lite::ArgMaxOp::info() : lite::ArgMinOp::info(),
                             {input.dense(b), b.intScalar(axes[0])})[0];
      return {reducedByOp(b, input, axes, isMaximum ? "maximum" : "minimum"),
              b.cast(place, reduction.inputs[1].type())};
    }
  }
  return {};
}

/// Combines neighbours along the last axis until one is left.
Arrays reducedInPairs(Builder &b, const Reduction &reduction, Values rows) {
  int64_t last = rankOf(rows.front()) - 1;
  auto halve = [&](Builder &inner, ArrayRef<Value> values) {
    auto every2nd = [&](int64_t first) {
      return eachOf(values, [&](Value x) {
        return slicedAlong(inner, x, last, first, inner.dim(x, last), 2);
      });
    };
    return reduction.combine(inner, every2nd(0), every2nd(1));
  };
  auto extend = [&](Builder &inner, Values values, Operand amount) {
    SmallVector<Operand> amounts(2 * last + 2, 0);
    amounts.back() = amount;
    for (auto [value, start] : llvm::zip(values, reduction.initial))
      value = inner.pad(value, amounts, start);
    return values;
  };
  if (lite::Dim length = shapeOf(rows.front())[last]; length.isStatic()) {
    if (length == 0)
      rows = extend(b, rows, 1);
    for (int64_t left = length.size(); left > 1; left = ceilDiv(left, 2))
      rows = halve(b, extend(b, rows, left % 2));
  } else {
    rows = b.whileLoop(
        extend(b, rows, 1),
        [&](Builder &inner, ArrayRef<Value> x) { return inner.greater(inner.dim(x[0], last), 1); },
        [&](Builder &inner, ArrayRef<Value> x) {
          return halve(inner, extend(inner, Values(x), inner.floorMod(inner.dim(x[0], last), 2)));
        });
  }
  return arraysOf(eachOf(rows, [&](Value x) { return b.gather(x, b.intScalar(0), last); }));
}

Arrays reduceAxes(const Node &node, Builder &b) {
  Reduction reduction(node, bodyOf(node.source), node.inputCount() / 2);
  int64_t rank = reduction.inputs.front().rank();
  Ints axes = node.axesAttr("dimensions", rank);
  llvm::sort(axes);
  if (!reduction.combiner.empty())
    return reduction.withInitial(b,
                                 {reducedByOp(b, reduction.inputs[0], axes, reduction.combiner)});
  if (Arrays results = asArgExtreme(b, reduction, axes); !results.empty())
    return results;
  Ints kept = otherAxes(axes, rank);
  Ints groups = joinedAxes(Ints(kept.size(), 1), Ints{std::ssize(axes)});
  Values rows = eachOf(denseValues(b, reduction.inputs), [&](Value x) {
    return array::mergeAxes(b, b.transpose(x, joinedAxes(kept, axes)), groups);
  });
  return reduction.withInitial(b, reducedInPairs(b, reduction, rows));
}

struct Windows {
  Values sizes;
  Ints strides, inputDilations, dilations;
  /// An amount before and one after, for each axis in turn.
  Values pads;

  bool isIdle(int64_t axis) const {
    return splatOf(sizes[axis]) == 1 && strides[axis] == 1 && inputDilations[axis] == 1 &&
           splatOf(pads[2 * axis]) == 0 && splatOf(pads[2 * axis + 1]) == 0;
  }
  Ints busyAxes() const {
    return llvm::filter_to_vector<6>(sequence(0, std::ssize(sizes)),
                                     [&](int64_t axis) { return !isIdle(axis); });
  }
};

/// Whether `amount` is `size - 1`, which JAX writes as `size + -1` for an open size.
bool isOneLess(Value amount, const lite::Dim &size) {
  if (size.isStatic())
    return splatOf(amount) == static_cast<double>(size.size() - 1);
  auto sum = amount.getDefiningOp<lite::AddOp>();
  return sum && splatOf(sum.getRhs()) == -1 && nn::knownSize(sum.getLhs()) == size;
}

/// In each step, an element takes in what the one twice as far before it has gathered.
Value scannedByDoubling(Builder &b, const Reduction &reduction, Value input, int64_t axis) {
  Value length = b.dim(input, axis);
  Value neutral = reduction.neutral(b).front();
  Value positions = array::positionsAlong(b, input, axis);
  auto step = [&](Builder &inner, Value totals, Value distance) {
    Value sources = inner.maximum(inner.sub(inner.range(length), distance), 0);
    Value earlier =
        inner.select(inner.less(positions, distance), neutral, inner.gather(totals, sources, axis));
    return reduction.combine(inner, ArrayRef(earlier), ArrayRef(totals)).front();
  };
  return b.whileLoop(
      {input, b.intScalar(1)},
      [&](Builder &inner, ArrayRef<Value> state) { return inner.less(state[1], length); },
      [&](Builder &inner, ArrayRef<Value> state) -> Values {
        return {step(inner, state[0], state[1]), inner.mul(state[1], 2)};
      })[0];
}

/// Windows as long as the axis, which start or end at each element. Null for any others.
Value asCumulative(Builder &b, const Reduction &reduction, const Windows &windows) {
  Ints busy = windows.busyAxes();
  const Array &input = reduction.inputs.front();
  if (busy.size() != 1 || reduction.inputs.size() != 1)
    return {};
  int64_t axis = busy.front();
  bool isReversed = splatOf(windows.pads[2 * axis]) == 0;
  if (nn::knownSize(windows.sizes[axis]) != input.dim(axis) ||
      windows.strides[axis] * windows.dilations[axis] != 1 || windows.inputDilations[axis] != 1 ||
      !isOneLess(windows.pads[2 * axis + isReversed], input.dim(axis)) ||
      splatOf(windows.pads[2 * axis + !isReversed]) != 0)
    return {};
  if (reduction.combiner != "add" && reduction.combiner != "multiply") {
    auto oriented = [&](Value x) { return isReversed ? array::reverse(b, x, axis) : x; };
    return input.dim(axis).isStatic()
               ? Value()
               : oriented(scannedByDoubling(b, reduction, oriented(input.dense(b)), axis));
  }
  return array::cumulative(b, input.dense(b), axis,
                           reduction.combiner == "add" ? array::Accumulation::Sum
                                                       : array::Accumulation::Product,
                           {.reverse = isReversed});
}

/// The windows of the axes from `first` up to `end`, if a pool can have them.
std::optional<nn::Pool> poolOver(const Windows &windows, int64_t first, int64_t end) {
  nn::Pool pool;
  for (int64_t axis = first; axis < end; ++axis) {
    Values numbers{windows.sizes[axis], windows.pads[2 * axis], windows.pads[2 * axis + 1]};
    if (!llvm::all_of(numbers, [](Value number) { return splatOf(number) >= 0; }) ||
        windows.inputDilations[axis] != 1 || windows.dilations[axis] != 1)
      return {};
    Ints known = numbersOf(numbers, "a window");
    pool.sizes.push_back(known[0]);
    pool.window.strides.push_back(windows.strides[axis]);
    pool.window.pads.append({known[1], known[2]});
  }
  return pool;
}

/// Null if the runtime's pools cannot do it.
Value asPool(Builder &b, const Reduction &reduction, const Windows &windows) {
  Ints busy = windows.busyAxes();
  int64_t rank = reduction.inputs.front().rank();
  StringRef combiner = reduction.combiner;
  if (combiner.empty() || combiner == "multiply" || !isFloat(reduction.inputs.front().type()))
    return {};
  bool isImage = rank == 4 && windows.isIdle(0);
  bool hasChannelsLast = isImage && windows.isIdle(3);
  bool hasChannelsFirst = isImage && !hasChannelsLast && windows.isIdle(1);
  int64_t first = hasChannelsLast ? 1 : hasChannelsFirst ? 2 : busy.front();
  int64_t end = hasChannelsLast ? 3 : busy.back() + 1;
  std::optional<nn::Pool> pool = poolOver(windows, first, end);
  if (!pool)
    return {};
  Value input = reduction.inputs.front().dense(b);
  Value image =
      hasChannelsFirst
          ? nn::toChannelsLast(b, input)
          : array::mergeAxes(b, input,
                             joinedAxes(Ints{first}, Ints(end - first, 1), Ints{rank - end}));
  if (combiner != "add" && nn::mayMissInput(image, nn::axesOf(pool->window, pool->sizes)))
    return {};
  image = combiner == "add"       ? nn::sumPool(b, image, *pool)
          : combiner == "maximum" ? nn::maxPool(b, image, *pool)
                                  : nn::negate(b, nn::maxPool(b, nn::negate(b, image), *pool));
  if (hasChannelsFirst)
    return nn::toChannelsFirst(b, image);
  Values sizes = b.dims(input);
  for (int64_t axis = first; axis < end; ++axis)
    sizes[axis] = b.dim(image, axis - first + 1);
  return b.reshapeTo(image, array::vectorOf(b, sizes));
}

/// Combines each run of `size` elements that lie `dilation` apart, from runs of powers of two.
Values slideAlong(Builder &b, const Reduction &reduction, Values runs, int64_t axis, int64_t size,
                  int64_t dilation) {
  auto joined = [&](const Values &first, int64_t firstSize, const Values &second) {
    int64_t offset = within32Bits(firstSize * dilation, "a window");
    Value end = b.dim(second.front(), axis);
    Value length = b.sub(end, offset);
    return reduction.combine(
        b, eachOf(first, [&](Value x) { return b.slice(x, axis, 0, length); }),
        eachOf(second, [&](Value x) { return b.slice(x, axis, offset, length); }));
  };
  Values total;
  for (int64_t run = 1; run <= size; run *= 2) {
    if (run > 1)
      runs = joined(runs, run / 2, runs);
    if ((size & run) != 0)
      total = total.empty() ? runs : joined(total, size & (run - 1), runs);
  }
  return total;
}

Arrays reduceWindows(Builder &b, const Reduction &reduction, const Windows &windows) {
  for (int64_t step : joinedAxes(windows.strides, windows.dilations, windows.inputDilations))
    require(step > 0, "a stride or a dilation is ", step);
  if (windows.busyAxes().empty())
    return reduction.withInitial(b, reduction.inputs);
  for (auto attempt : {asCumulative, asPool})
    if (Value result = attempt(b, reduction, windows))
      return reduction.withInitial(b, {result});
  Values values = denseValues(b, reduction.inputs);
  for (auto [value, neutral] : llvm::zip(values, reduction.neutral(b)))
    value = padded(b, value, windows.pads, lessOne(windows.inputDilations), neutral);
  for (int64_t axis : windows.busyAxes()) {
    int64_t size = numbersOf(windows.sizes[axis], "the size of this kind of window").front();
    require(size > 0, "a window has the size ", size);
    values =
        eachOf(slideAlong(b, reduction, values, axis, size, windows.dilations[axis]), [&](Value x) {
          return slicedAlong(b, x, axis, 0, b.dim(x, axis), windows.strides[axis]);
        });
  }
  return reduction.withInitial(b, arraysOf(values));
}

Arrays reduceWindow(const Node &node, Builder &b) {
  int64_t rank = node.array(0).rank();
  if (node.shape().isStatic() && node.shape().elementCount() == 0 && node.inputCount() == 2)
    return {b.constant(Tensor::zeros(node.type(), node.shape().sizes()))};
  return reduceWindows(b, {node, bodyOf(node.source), node.inputCount() / 2},
                       {scalarsOf(b, node.intsAttrOf("window_dimensions", rank)),
                        node.intsAttrOf("window_strides", rank),
                        node.intsAttrOf("base_dilations", rank),
                        node.intsAttrOf("window_dilations", rank),
                        scalarsOf(b, node.intsAttrOf("padding", 2 * rank))});
}

Arrays dynamicReduceWindow(const Node &node, Builder &b) {
  int64_t rank = node.array(0).rank();
  size_t count = node.source->getNumResults();
  ArrayRef<StringRef> bodies = node.stringsAttr("called_computations");
  require(bodies.size() == 1, "a body is missing");
  auto steps = [&](size_t index) {
    return numbersOf(node.sizesInput(2 * count + index, rank), "a stride or a dilation");
  };
  return reduceWindows(b, {node, node.interpreter.program.function(bodies[0]), count},
                       {node.sizesInput(2 * count, rank), steps(1), steps(2), steps(3),
                        node.sizesInput(2 * count + 4, 2 * rank)});
}

/// The gradient of a pool: each window adds its value at the first of its extremes.
Arrays selectAndScatter(const Node &node, Builder &b) {
  mlir::Block &choice = bodyOf(node.source, 0);
  std::string test = returnedBy(choice).size() == 1 ? formulaOf(returnedBy(choice)[0]) : "";
  if ((test != "compare2(a0,a1)" && test != "compare4(a0,a1)") ||
      combinerOf(bodyOf(node.source, 1)) != "add" || !isFloat(node.type()))
    unsupported("it is no gradient of a pool of floats");
  Value input = node.input(0);
  int64_t rank = rankOf(input);
  nn::Pool pool{node.intsAttrOf("window_dimensions", rank),
                {.strides = node.intsAttrOf("window_strides", rank),
                 .pads = node.intsAttrOf("padding", 2 * rank)}};
  Windows windows{scalarsOf(b, pool.sizes), pool.window.strides, Ints(rank, 1), Ints(rank, 1),
                  scalarsOf(b, pool.window.pads)};
  Ints busy = windows.busyAxes();
  auto [first, end] =
      busy.empty() ? std::pair(rank, rank) : std::pair(busy.front(), busy.back() + 1);
  std::optional<nn::Pool> inner = poolOver(windows, first, end);
  if (!inner)
    unsupported("its padding is negative");
  Value image = array::mergeAxes(b, test == "compare2(a0,a1)" ? input : nn::negate(b, input),
                                 joinedAxes(Ints{first}, Ints(end - first, 1), Ints{rank - end}));
  Value count = array::countOf(b, input);
  Value places = b.reshapeTo(b.range(count), b.shape(image));
  if (!busy.empty())
    places = nn::maxPoolWithPositions(b, image, places, *inner).second;
  Value sums = array::combineSegments(b, array::flatten(b, node.input(1)),
                                      array::flatten(b, places), count, array::Combiner::Add);
  return {b.add(b.reshapeTo(sums, b.shape(input)), node.input(2))};
}

const Lowerings reductionsLowerings{
    {"reduce", reduceAxes},
    {"reduce_window", reduceWindow},
    {"stablehlo.dynamic_reduce_window", dynamicReduceWindow, LoweringEntry::Whole,
     "a window of an open size only for cumulative functions"},
    {"select_and_scatter", selectAndScatter, LoweringEntry::Whole, "the gradients of pools"},
};

} // namespace
} // namespace graphkiln::stablehlo
