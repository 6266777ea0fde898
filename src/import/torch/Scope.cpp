#include "import/torch/Scope.h"

#include "decompose/array/Axes.h"
#include "decompose/array/Indexing.h"
#include "import/Float16Weights.h"
#include "support/Limits.h"

#include "llvm/Support/SaveAndRestore.h"

namespace graphkiln::torch {
namespace {

/// A longer chain of views is not followed, as each write would go through all of it.
constexpr int64_t deepestView = 200;

/// `no_grad`, `autocast` and their like, which run their graph once, on the arguments after it.
bool isRegion(const NodeDef &def) {
  return llvm::is_contained({"higher_order.wrap_with_set_grad_enabled",
                             "higher_order.wrap_with_autocast", "higher_order.invoke_subgraph"},
                            def.target);
}

/// An op of another library that gives nothing must be there for what it does to its arguments.
bool writesUnseen(const NodeDef &def, const Call &call) {
  return !call.entry && !def.target.starts_with("aten.") &&
         llvm::all_of(def.outputs, [](StringRef name) { return name.empty(); });
}

/// A norm in training mode.
bool updatesStatistics(const NodeDef &def) {
  auto isSet = [&](StringRef key) { return def.find(key) && def.find(key)->number != 0.0; };
  return def.find("running_mean") &&
         (isSet("training") || isSet("use_input_stats") || def.target.contains("with_update"));
}

bool mayWrite(const NodeDef &def) {
  Call call = callOf(def);
  if (call.destination || updatesStatistics(def) || writesUnseen(def, call))
    return true;
  return llvm::any_of(def.arguments, [](const Argument &given) {
    return given.graph && llvm::any_of(given.graph->nodes, mayWrite);
  });
}

/// The runs of elements that lie evenly in memory, as counts and strides. Nothing if the data
/// decide them.
std::optional<Ints> runsOf(const Declaration &tensor) {
  Ints runs;
  for (auto [size, stride] : llvm::zip_equal(tensor.sizes, tensor.strides)) {
    if (size.number == 1)
      continue;
    if (size.number < 0 || stride.number < 0)
      return std::nullopt;
    if (!runs.empty() && runs.back() == checkedMul(size.number, stride.number)) {
      runs.end()[-2] = checkedMul(runs.end()[-2], size.number);
      runs.back() = stride.number;
    } else {
      runs.append({size.number, stride.number});
    }
  }
  return runs;
}

Sharing sharingByLayout(const NodeDef &def, const Declaration &from, const Declaration &to) {
  const Argument *copy = def.find("copy");
  if (from.typeNumber != to.typeNumber || from.device != to.device || (copy && copy->number != 0.0))
    return Sharing::Never;
  if (!runsOf(from) || !runsOf(to))
    return Sharing::Perhaps;
  return runsOf(from) == runsOf(to) ? Sharing::Always : Sharing::Never;
}

void store(Slot &slot, Value value) {
  if (const Tensor *tensor = lite::constantOf(value))
    slot.content = Slot::Constant{*tensor, lite::elementTypeOf(value)};
  else
    slot.content = value;
}

void entangle(Slot &first, Slot &second) {
  first.root->neighbours.push_back(second.root);
  second.root->neighbours.push_back(first.root);
  first.isShared = second.isShared = true;
}

/// After a write to `root`.
void refuseNeighbours(Slot &root, const Slot::Refused &cause) {
  auto pending = std::exchange(root.neighbours, {});
  while (!pending.empty()) {
    Slot *next = pending.pop_back_val();
    if (next == &root)
      continue;
    if (!std::holds_alternative<Slot::Refused>(next->content))
      next->content = cause;
    ++next->version;
    pending.append(std::exchange(next->neighbours, {}));
  }
}

void refuseMemory(Slot &slot, const Slot::Refused &cause) {
  slot.root->content = cause;
  ++slot.root->version;
  refuseNeighbours(*slot.root, cause);
}

Value scatterThrough(const Node &node, Builder &b, Value changed, size_t index) {
  return scatterBack(b, node.self(), changed, [&](Value positions) {
    return callOf(node.def).entry->lower(node.appliedTo(positions), b)[index];
  });
}

} // namespace

Value scatterBack(Builder &b, Value whole, Value changed, function_ref<Value(Value)> view) {
  Value positions = view(b.reshapeTo(b.range(array::countOf(b, whole)), b.shape(whole)));
  return b.reshapeTo(
      array::scatterRows(b, array::flatten(b, whole), positions, changed, array::Combiner::Replace),
      b.shape(whole));
}

Slot &Scope::define(StringRef name) {
  Slot &slot = slots.emplace_back();
  names.try_emplace(name, &slot);
  return slot;
}

Slot &Scope::bind(StringRef name, Value value) {
  Slot &slot = slots.emplace_back();
  store(slot, value);
  bind(name, slot);
  return slot;
}

Slot &Scope::bind(StringRef name, const Weight &weight) {
  Slot &slot = slots.emplace_back();
  slot.content = &weight;
  bind(name, slot);
  return slot;
}

void Scope::bind(StringRef name, Slot &slot) {
  slot.isShared = true;
  names.try_emplace(name, &slot);
}

Slot &Scope::snapshotOf(StringRef name) {
  Slot *&snapshot = snapshots[name];
  if (!snapshot) {
    snapshot = &slots.emplace_back();
    if (Slot *bound = names.lookup(name))
      snapshot->content = bound->content;
  }
  return *snapshot;
}

Slot &Scope::slotOf(StringRef name) {
  Slot *slot = names.lookup(name);
  require(slot != nullptr, "nothing gives tensor ", quote(name));
  return *slot;
}

Values Scope::operandsOf(Builder &b, const Slot::Origin &origin, Value first) {
  Values operands{first};
  for (Slot *operand : llvm::drop_begin(origin.operands))
    operands.push_back(read(b, *operand));
  return operands;
}

Value Scope::read(Builder &b, Slot &slot) {
  if (slot.origin && slot.version != slot.root->version) {
    llvm::SaveAndRestore nested(session.depth, session.depth + 1);
    require(session.depth <= 2 * deepestView, "views are nested too deep");
    const Slot::Origin &origin = *slot.origin;
    Values operands = operandsOf(b, origin, read(b, *origin.operands.front()));
    store(slot, lowerCall(b, *origin.def, *origin.graph, session, operands)[origin.result]);
    slot.version = slot.root->version;
  }
  if (const auto *value = std::get_if<Value>(&slot.content))
    return *value;
  if (const auto *constant = std::get_if<Slot::Constant>(&slot.content))
    return b.constant(constant->tensor, constant->elementType);
  if (const auto *weight = std::get_if<const Weight *>(&slot.content))
    return session.load(b, **weight);
  const auto *refused = std::get_if<Slot::Refused>(&slot.content);
  require(refused != nullptr, "a tensor is read that nothing gives");
  if (refused->writer)
    session.refuseNode(*refused->writer, refused->why);
  throw DependsOnRefusal();
}

Value Scope::read(Builder &b, const Argument &output) {
  if (output.kind == Argument::Named)
    return read(b, slotOf(output.name));
  if (output.kind != Argument::Number || isComplex(output.numberType))
    unsupported("a graph returns what is neither a tensor nor a real number");
  return output.ints.empty() ? b.scalar(output.number.real(), DType::Float32)
                             : b.intScalar(output.ints.front(), output.numberType);
}

void Scope::write(Builder &b, Slot &slot, Value value, const NodeDef *writer) {
  SmallVector<std::pair<Slot *, Value>> changes{{&slot, value}};
  try {
    for (Slot *view = &slot; view->origin; view = view->origin->operands.front()) {
      const Slot::Origin &origin = *view->origin;
      Slot *parent = origin.operands.front();
      Node node(*origin.def, *origin.graph, session, b, operandsOf(b, origin, read(b, *parent)));
      WriteBack writeBack = callOf(*origin.def).entry->writeBack;
      if (lite::shapeOf(value).elementCount() == 0)
        return;
      value = (writeBack ? writeBack : scatterThrough)(node, b, value, origin.result);
      changes.emplace_back(parent, value);
    }
  } catch (const Error &error) {
    if (error.kind() != ErrorKind::Unsupported)
      throw;
    slot.root->content = Slot::Refused{writer, error.what()};
  }
  ++slot.root->version;
  for (auto [changed, content] : changes) {
    store(*changed, content);
    changed->version = slot.root->version;
  }
  refuseNeighbours(*slot.root, {writer, "it writes to memory that another tensor may share\nclone "
                                        "the tensor first, or call run_decompositions()"});
}

std::vector<const NodeDef *> Scope::schedule(ArrayRef<StringRef> wanted) {
  needed.insert_range(wanted);
  needed.erase("");
  for (StringRef name : wanted)
    lastReaders[name] = nullptr;
  std::vector<const NodeDef *> order;
  for (const NodeDef &def : llvm::reverse(graph.nodes)) {
    auto isMissing = [&](StringRef name) { return needed.contains(name) && !names.contains(name); };
    if (llvm::none_of(def.outputs, isMissing) && !mayWrite(def))
      continue;
    order.push_back(&def);
    for (StringRef name : def.reads) {
      needed.insert(name);
      lastReaders.try_emplace(name, &def);
    }
  }
  std::ranges::reverse(order);
  return order;
}

void Scope::run(ArrayRef<StringRef> wanted) {
  llvm::SaveAndRestore nested(session.depth, session.depth + 1);
  require(session.depth <= limits::nesting, "graphs are nested more than ", limits::nesting,
          " deep");
  // Such as the token that orders effects.
  for (const Argument &input : graph.inputs)
    if (input.kind == Argument::Named && !names.contains(input.name))
      define(input.name);
  for (const NodeDef *def : schedule(wanted)) {
    lowerOrRecord(*def);
    for (StringRef name : def->reads) {
      Slot &slot = slotOf(name);
      if (lastReaders.lookup(name) != def || !std::holds_alternative<Slot::Constant>(slot.content))
        continue;
      // A view can be computed again.
      if (slot.origin)
        slot.version = -1;
      if (slot.origin || !slot.isShared)
        slot.content = {};
    }
  }
}

void Scope::lowerOrRecord(const NodeDef &def) {
  Builder b(inserter, lite::namedLocation(inserter.getContext(), def.path()));
  mlir::Block &block = *inserter.getInsertionBlock();
  Operation *previous = block.empty() ? nullptr : &block.back();
  Call call = callOf(def);
  try {
    isRegion(def) ? inlineRegion(def) : lowerNode(b, def, call);
    for (StringRef name : def.outputs)
      if (Slot *snapshot = snapshots.lookup(name))
        store(*snapshot, read(b, slotOf(name)));
    b.dropUnusedConstants({});
    // Doing this node by node keeps no more than one wide copy of a weight alive.
    if (session.hasFloat16Weights)
      for (Operation &op :
           llvm::make_range(previous ? ++previous->getIterator() : block.begin(), block.end()))
        importer::restoreFloat16Weights(&op);
    return;
  } catch (const DependsOnRefusal &) { // NOLINT(bugprone-empty-catch): its cause is on record.
  } catch (const Error &error) {
    if (error.kind() == ErrorKind::Unsupported)
      session.refuseNode(def, error.what());
    else if (StringRef(error.what()).starts_with("node "))
      throw;
    else
      throw error.within(text("node ", quote(def.path()), " (", quote(def.target), ')'));
  }
  markRefused(def, call);
}

void Scope::markRefused(const NodeDef &def, const Call &call) {
  auto refuseAll = [&](const Argument &given) {
    for (const Argument &item : given.isList ? ArrayRef(given.items) : ArrayRef(given))
      if (item.kind == Argument::Named)
        refuseMemory(slotOf(item.name), {});
  };
  if (call.destination)
    refuseAll(*call.destination);
  else if (mayWrite(def))
    llvm::for_each(def.arguments, refuseAll);
  for (StringRef name : def.outputs) {
    Slot &slot = define(name);
    slot.content = Slot::Refused();
    if (Slot *snapshot = snapshots.lookup(name))
      snapshot->content = slot.content;
    if (!def.reads.empty() && (!call.entry || call.sharing != Sharing::Never))
      entangle(slot, slotOf(def.reads.front()));
  }
}

void Scope::lowerNode(Builder &b, const NodeDef &def, const Call &call) {
  if (!call.entry && !isCustomOp(def, session))
    unsupported("");
  Values operands;
  for (StringRef name : def.reads)
    operands.push_back(read(b, slotOf(name)));
  SmallVector<std::pair<const Argument *, Value>, 0> writes;
  const Argument *destination = call.destination;
  Values results =
      lowerCall(b, def, graph, session, operands, destination ? nullptr : &needed, &writes);
  if (destination) {
    if (destination->kind != Argument::Named || results.size() != 1 || !results.front())
      unsupported("it is not supported in place");
    Slot &slot = slotOf(destination->name);
    if (slot.origin && graph.declarationOf(destination->name).shape().elementCount() !=
                           graph.declarationOf(def.outputs.front()).shape().elementCount())
      unsupported("it changes the size of a view");
    writes.emplace_back(destination, results.front());
    bind(def.outputs.front(), slot);
  }
  for (auto [index, result] : llvm::enumerate(results))
    if (result && !destination)
      bindResult(def, index, result, def.reads.empty() ? Sharing::Never : call.sharing);
  for (auto [changed, value] : writes)
    write(b, slotOf(changed->name), value, &def);
}

void Scope::bindResult(const NodeDef &def, size_t index, Value value, Sharing sharing) {
  Slot &slot = define(def.outputs[index]);
  store(slot, value);
  if (sharing == Sharing::IfLayoutAllows)
    sharing = sharingByLayout(def, graph.declarationOf(def.reads.front()),
                              graph.declarationOf(def.outputs[index]));
  if (sharing == Sharing::Never)
    return;
  Slot &parent = slotOf(def.reads.front());
  if (sharing == Sharing::Perhaps || parent.depth >= deepestView) {
    // Of a list, each result may be the tensor at its own place. One result of several is new.
    bool takesList = llvm::any_of(def.arguments, [](const Argument &given) {
      return given.items.size() > 1 && given.key == "tensors";
    });
    if (!takesList || def.reads.size() == def.outputs.size())
      entangle(slot, takesList ? slotOf(def.reads[index]) : parent);
    return;
  }
  slot.origin = {&def, &graph, index, {}};
  for (StringRef name : def.reads)
    slot.origin->operands.emplace_back(&slotOf(name))->isShared = true;
  slot.root = parent.root;
  slot.depth = parent.depth + 1;
  slot.version = slot.root->version;
}

void Scope::inlineRegion(const NodeDef &def) {
  auto body = llvm::find_if(def.arguments, [](const Argument &given) { return bool(given.graph); });
  require(body != def.arguments.end() && body->graph->inputs.size() == def.reads.size() &&
              std::ssize(body->graph->outputs) >=
                  llvm::count_if(def.outputs, std::not_fn(&StringRef::empty)),
          "it does not fit its graph");
  const Graph &region = *body->graph;
  Scope inner(session, region, slots, inserter);
  for (auto [input, name] : llvm::zip_equal(region.inputs, def.reads))
    inner.bind(input.name, slotOf(name));
  SmallVector<StringRef> wanted;
  for (auto [output, name] : llvm::zip(region.outputs, def.outputs))
    if (needed.contains(name))
      wanted.push_back(output.name);
  inner.run(wanted);
  for (auto [output, name] : llvm::zip(region.outputs, def.outputs))
    if (needed.contains(name))
      bind(name, inner.slotOf(output.name));
}

Values lowerPure(Builder &b, Session &session, const Graph &graph, ArrayRef<Value> arguments) {
  require(arguments.size() == graph.inputs.size() && !llvm::is_contained(arguments, Value()),
          "a graph of ", counted(graph.inputs.size(), "input"), " is given ", arguments.size());
  std::deque<Slot> slots;
  Scope scope(session, graph, slots, b.opBuilder());
  SmallVector<Slot *> given;
  for (auto [input, argument] : llvm::zip_equal(graph.inputs, arguments))
    given.push_back(&scope.bind(input.name, argument));
  scope.run(llvm::map_to_vector(graph.outputs, [](const Argument &each) { return each.name; }));
  Values results;
  for (const Argument &output : graph.outputs)
    results.push_back(scope.read(b, output));
  if (llvm::any_of(given, [](const Slot *slot) { return slot->version > 0; }))
    unsupported("a branch or a loop writes to a tensor from outside it");
  return results;
}

} // namespace graphkiln::torch
