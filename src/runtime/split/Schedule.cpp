#include "runtime/split/Schedule.h"

#include "lite/Functions.h"
#include "runtime/memory/Memory.h"
#include "runtime/micro/WholeArena.h"
#include "runtime/rules/Rules.h"

namespace graphkiln::runtime {
using namespace lite;

namespace {

SplitLayer describeLayer(Operation *op, size_t position, int64_t axis, Reach reach) {
  Value result = op->getResult(0);
  SplitLayer layer{op, position, axis, std::move(reach), {}, loadedSizes(result)[axis]};
  layer.sources.assign(op->getNumOperands(), SIZE_MAX);
  layer.bytes = bytesOf(result) / layer.size;
  layer.work = std::max(multiplyAccumulates(op), product(loadedSizes(result))) / layer.size;
  layer.scratch = scratchBytesOf(op);
  layer.records = recordBytesOf(op);
  // Groups of channels share out the multipliers, but each has weights of its own.
  if (isLayer(op) && layer.reach.axes[1] != Reach::whole)
    layer.records += 32 - kernelRecordsOf(op, Word::Bits32).prepared;
  layer.growth = bytesOf(result);
  for (Value operand : llvm::make_filter_range(op->getOperands(), isComputed))
    layer.growth = std::min(layer.growth, bytesOf(result) - bytesOf(operand));
  return layer;
}

} // namespace

std::vector<SplitLayer> layersEndingAt(ArrayRef<Operation *> ops, size_t last, int64_t axis) {
  constexpr size_t farthest = 96;
  std::vector<SplitLayer> layers;
  llvm::DenseMap<Operation *, size_t> indices;
  auto axisForUsers = [&](Operation *op) {
    llvm::SmallSetVector<int64_t, 2> axes;
    for (mlir::OpOperand &use : op->getUses()) {
      auto user = indices.find(use.getOwner());
      axes.insert(user == indices.end() ? Reach::whole
                                        : layers[user->second].reach.axes[use.getOperandNumber()]);
    }
    return axes.size() == 1 ? axes.front() : Reach::whole;
  };
  for (size_t back = 0; back <= std::min(last, farthest); ++back) {
    Operation *op = ops[last - back];
    int64_t own = back == 0 ? axis : axisForUsers(op);
    std::optional<Reach> reach = own == Reach::whole ? std::nullopt : reachOf(op, own);
    if (!reach && (back == 0 || callsFunctions(op)))
      break;
    if (!reach)
      continue;
    if (back > 0)
      for (mlir::OpOperand &use : op->getUses())
        layers[indices[use.getOwner()]].sources[use.getOperandNumber()] = layers.size();
    indices[op] = layers.size();
    layers.push_back(describeLayer(op, last - back, own, std::move(*reach)));
  }
  return layers;
}

Schedule::Schedule(ArrayRef<SplitLayer> layers, const SplitStyle &style)
    : layers(layers), style(style), pieces(layers.size()) {
  const SplitLayer &last = layers.front();
  Span all{0, last.size};
  size_t result = 0;
  for (int64_t part : llvm::seq(style.parts)) {
    Span span{part * last.size / style.parts, (part + 1) * last.size / style.parts};
    addPart(span);
    if (!style.updatesResult)
      continue;
    Step step{part == 0 ? Action::Extend : Action::Update, 0, last.axis, all,
              last.bytes * last.size};
    if (part > 0)
      step.inputs.push_back(result);
    step.inputs.push_back(gather(0, span));
    step.stint.made = span;
    result = add(step);
  }
  partStart = steps.size();
  if (!style.updatesResult)
    gather(0, all);
  order.resize(steps.size());
  std::iota(order.begin(), order.end(), 0);
  llvm::stable_sort(order, [&](size_t a, size_t b) { return steps[a].turn < steps[b].turn; });
}

size_t Schedule::add(Step step) {
  step.turn = steps.size();
  steps.push_back(std::move(step));
  return steps.size() - 1;
}

size_t Schedule::take(size_t layer, Value value) {
  auto [entry, isNew] = taken.try_emplace(value, steps.size());
  if (isNew)
    add({.action = Action::Take, .layer = layer, .bytes = bytesOf(value), .taken = value});
  return entry->second;
}

size_t Schedule::slice(size_t source, int64_t axis, Span held, Span wanted) {
  if (held == wanted)
    return source;
  size_t index = add({Action::Slice,
                      steps[source].layer,
                      axis,
                      wanted,
                      steps[source].bytes / held.size() * wanted.size(),
                      {source},
                      {.read = held}});
  // What a later part needs is cut off at once, so that the rest can go.
  if (source < partStart && !steps[source].taken)
    steps[index].turn = steps[source].turn;
  return index;
}

size_t Schedule::join(ArrayRef<size_t> parts) {
  constexpr size_t mostJoined = 10;
  if (parts.size() == 1)
    return parts.front();
  SmallVector<size_t, 2> inputs;
  size_t group = (parts.size() + mostJoined - 1) / mostJoined;
  for (size_t begin = 0; begin < parts.size(); begin += group)
    inputs.push_back(join(parts.drop_front(begin).take_front(group)));
  const Step &first = steps[parts.front()];
  Span span{first.span.begin, steps[parts.back()].span.end};
  return add({Action::Join, first.layer, first.axis, span, layers[first.layer].bytes * span.size(),
              inputs});
}

size_t Schedule::gather(size_t layer, Span wanted) {
  SmallVector<size_t> parts;
  for (const Piece &piece : pieces[layer])
    if (Span shared{std::max(piece.valid.begin, wanted.begin),
                    std::min(piece.valid.end, wanted.end)};
        !shared.empty())
      parts.push_back(slice(piece.step, layers[layer].axis, steps[piece.step].span, shared));
  return join(parts);
}

void Schedule::compute(size_t index, Span wanted, const Stint &stint) {
  const SplitLayer &layer = layers[index];
  Step step{Action::Compute, index, layer.axis, stint.made, layer.bytes * stint.made.size()};
  step.stint = stint;
  for (auto [operand, axis, source] :
       llvm::zip_equal(layer.op->getOperands(), layer.reach.axes, layer.sources)) {
    if (source < layers.size())
      step.inputs.push_back(gather(source, stint.read));
    else if (isComputed(operand) && axis == Reach::whole)
      step.inputs.push_back(take(index, operand));
    else if (isComputed(operand))
      step.inputs.push_back(slice(take(index, operand), axis, {0, layer.reach.size}, stint.read));
  }
  if (stint.needsPad) {
    size_t input = step.inputs.front();
    int64_t bytes =
        steps[input].bytes / stint.read.size() * (stint.before + stint.read.size() + stint.after);
    step.inputs.front() = add({Action::Pad, index, layer.axis, stint.read, bytes, {input}, stint});
  }
  if (!keeps(index))
    pieces[index].clear();
  pieces[index].push_back({add(std::move(step)), wanted});
}

bool Schedule::keeps(size_t layer) const {
  return layer == 0 || style.overlap == Overlap::Kept ||
         (style.overlap == Overlap::RepeatedWhereWide && layers[layer].growth <= 0);
}

void Schedule::addPart(Span span) {
  partStart = steps.size();
  SmallVector<Span, 32> wanted(layers.size());
  SmallVector<Stint, 32> stints(layers.size());
  wanted.front() = span;
  for (auto [index, layer] : llvm::enumerate(layers)) {
    if (keeps(index))
      wanted[index].begin = pieces[index].empty() ? 0 : pieces[index].back().valid.end;
    if (wanted[index].empty())
      continue;
    stints[index] = layer.reach.stintFor(wanted[index], style.keepsPadding && layer.growth < 0);
    Span read = stints[index].read;
    for (size_t source : layer.sources)
      if (source < layers.size())
        wanted[source] = wanted[source].empty() ? read
                                                : Span{std::min(wanted[source].begin, read.begin),
                                                       std::max(wanted[source].end, read.end)};
  }
  for (size_t index : llvm::reverse(llvm::seq(layers.size())))
    if (!wanted[index].empty())
      compute(index, wanted[index], stints[index]);
}

SplitCost Schedule::cost(ArrayRef<Value> spent, bool overwrites) const {
  std::vector<int> reads(steps.size());
  for (const Step &step : steps)
    for (size_t input : step.inputs)
      ++reads[input];
  SplitCost total;
  SmallVector<int64_t, 32> made(layers.size());
  int64_t held = 0;
  for (size_t index : order) {
    const Step &step = steps[index];
    const SplitLayer &layer = layers[step.layer];
    if (step.action == Action::Take)
      continue;
    int64_t freed = 0;
    bool isInPlace = step.action == Action::Update;
    for (size_t input : step.inputs) {
      const Step &source = steps[input];
      if (--reads[input] > 0 || (source.taken && !llvm::is_contained(spent, source.taken)))
        continue;
      freed += source.bytes;
      isInPlace |= overwrites && step.action == Action::Compute && source.bytes == step.bytes &&
                   mayOverwrite(layer.op, layer.op->getOperand(0));
    }
    int64_t passing = isInPlace ? 0 : step.bytes;
    if (step.action == Action::Compute) {
      passing += layer.scratch / layer.size * step.span.size();
      made[step.layer] += step.span.size();
    }
    total.peak = std::max(total.peak, held + passing);
    held += step.bytes - freed;
    // A node, a result, the kernel's state, and sizes that not every other op shares.
    total.records += step.action == Action::Compute                                ? layer.records
                     : step.action == Action::Pad || step.action == Action::Extend ? 108
                     : step.action == Action::Join                                 ? 84
                                                                                   : 48;
  }
  for (auto [layer, positions] : llvm::zip_equal(layers, made)) {
    total.records -= layer.records;
    total.work += std::max<int64_t>(positions - layer.size, 0) * layer.work;
  }
  return total;
}

Value Schedule::buildStep(Builder &b, const Step &step, ArrayRef<Value> inputs) const {
  const SplitLayer &layer = layers[step.layer];
  switch (step.action) {
  case Action::Take: return step.taken;
  case Action::Pad: return padForStint(b, layer.op, step.axis, step.stint, inputs.front());
  case Action::Slice:
    return b.slice(inputs.front(), step.axis, step.span.begin - step.stint.read.begin,
                   step.span.size());
  case Action::Join: return b.concat(inputs, step.axis);
  case Action::Extend: {
    SmallVector<Operand> amounts(2 * loadedRank(inputs.front()), 0);
    amounts[2 * step.axis + 1] = step.span.end - step.stint.made.end;
    return b.pad(inputs.front(), amounts);
  }
  case Action::Update: {
    Ints start(loadedRank(inputs.front()), 0);
    start[step.axis] = step.stint.made.begin;
    return b.op<DynamicUpdateSliceOp>({inputs[0], inputs[1], b.ints(start)});
  }
  case Action::Compute: break;
  }
  Values operands(layer.op->getOperands());
  for (Value &operand : llvm::make_filter_range(operands, isComputed))
    operand = inputs.consume_front();
  return buildStint(b, layer.op, step.axis, layer.reach, step.stint, operands);
}

void Schedule::build() const {
  Operation *last = layers.front().op;
  mlir::OpBuilder inserter(last);
  Builder b(inserter, last->getLoc());
  std::vector<Value> values(steps.size());
  for (size_t index : order) {
    const Step &step = steps[index];
    b.setLocation(layers[step.layer].op->getLoc());
    values[index] =
        buildStep(b, step, llvm::map_to_vector(step.inputs, [&](size_t i) { return values[i]; }));
  }
  last->getResult(0).replaceAllUsesWith(values.back());
  for (const SplitLayer &layer : layers)
    layer.op->erase();
}

} // namespace graphkiln::runtime
