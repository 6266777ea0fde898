#include "import/tf/lower/Interpreter.h"

#include "import/tf/lower/Variables.h"
#include "import/tf/read/OpOutputs.h"
#include "support/Job.h"
#include "support/Limits.h"
#include "support/Unsupported.h"

#include "llvm/Support/SaveAndRestore.h"

namespace graphkiln::tf {
namespace {

const Failure *firstFailure(ArrayRef<Item> items) {
  for (const Item &item : items)
    if (const auto *failure = std::get_if<Failure>(&item))
      return failure;
  return nullptr;
}

Items allFailed(Operation *node, const Failure &failure) {
  return Items(dataOutputs(node).size(), failure);
}

bool isGiven(ArrayRef<Item> outputs, size_t index) {
  return index < outputs.size() &&
         (!std::holds_alternative<Value>(outputs[index]) || std::get<Value>(outputs[index]));
}

Failure missingOutput(mlir::OpResult output) {
  return Failure(
      Error(ErrorKind::Unsupported, text(describe(output.getOwner()), ": output ",
                                         output.getResultNumber(), " is not supported")));
}

/// Whether a node's outputs are all that remains of its inputs afterwards.
bool keepsNoInput(Operation *node) {
  return Lowerings::find(kindOf(node)) || isKind(node, {"Const", "Identity"});
}

bool isKnown(StringRef kind) { return Lowerings::find(kind) || Handlers::find(kind); }

bool isHandledAs(StringRef kind, HandlerEntry::Kind how) {
  const HandlerEntry *handler = Handlers::find(kind);
  return handler && handler->kind == how;
}

} // namespace

bool isEffectFree(StringRef kind) {
  return isKnown(kind) && !isHandledAs(kind, HandlerEntry::Writes);
}

/// The items of one run of a function.
class Interpreter::Frame {
public:
  explicit Frame(bool ownsConstants) : ownsConstants(ownsConstants) {}

  void bind(Value edge, const Item &item) {
    const auto *value = std::get_if<Value>(&item);
    if (value && ownsConstants)
      readersLeft[*value] += edge.getNumUses();
    if (value)
      tensors[edge] = *value;
    else
      others[edge] = item;
  }

  Items inputsOf(Operation *op) const {
    return llvm::map_to_vector<1>(dataInputs(op), [&](Value edge) {
      return tensors.contains(edge) ? tensors.at(edge) : others.at(edge);
    });
  }

  /// For items that a list, a loop or a resource may still refer to.
  void pin(ArrayRef<Item> kept) {
    for (const Item &item : kept)
      if (const auto *value = std::get_if<Value>(&item))
        ++readersLeft[*value];
  }

  /// Frees the constants among a node's inputs that it folded away and that nothing else will read.
  void release(Builder &b, ArrayRef<Item> inputs) {
    for (const Item &item : inputs) {
      const auto *value = std::get_if<Value>(&item);
      if (!ownsConstants || !value || --readersLeft[*value] > 0)
        continue;
      readersLeft.erase(*value);
      if (const Tensor *tensor = lite::constantOf(*value); tensor && value->use_empty())
        tensor->bytes().evict();
      b.dropIfUnusedConstant(*value);
    }
  }

  Value lowerConstant(Builder &b, ConstOp constant, Float64Values &float64) const {
    Tensor value = constant.getValue();
    if (ownsConstants)
      constant.setValue({});
    DType type = narrowed(value.dtype());
    value = float64.narrow(value);
    return b.constant(value.dtype() == type ? value : value.convertedTo(type));
  }

private:
  bool ownsConstants;
  /// Kept apart, as an item is many times the size of a value.
  llvm::DenseMap<Value, Value> tensors;
  llvm::DenseMap<Value, Item> others;
  llvm::DenseMap<Value, int64_t> readersLeft;
};

void Interpreter::initialize(Builder &b, FuncOp initializer) {
  llvm::SaveAndRestore phase(initializing, b.opBuilder().getBlock());
  run(b, initializer, {}, /*once=*/true);
  refused.clear();
}

Items Interpreter::run(Builder &outer, FuncOp function, ArrayRef<Item> arguments, bool once) {
  Frame frame(/*ownsConstants=*/once);
  llvm::SaveAndRestore nesting(depth, depth + 1);
  require(depth <= limits::nesting, "loops and branches are nested over ", limits::nesting,
          " deep");
  require(arguments.size() == function.getNumArguments(), "a function of ",
          counted(function.getNumArguments(), "argument"), " is given ", arguments.size());
  for (auto [edge, item] : llvm::zip(function.getArguments(), arguments))
    frame.bind(edge, item);
  for (Operation &op : function.front().without_terminator()) {
    throwIfCancelled();
    require(++steps <= limits::nodes, "the graph grows to over ", limits::nodes, " nodes");
    Builder b(outer.opBuilder(), op.getLoc());
    Items inputs = frame.inputsOf(&op);
    auto constant = dyn_cast<ConstOp>(op);
    Items outputs = constant ? Items{frame.lowerConstant(b, constant, float64)}
                             : lowerNode(b, cast<NodeOp>(op), inputs);
    for (mlir::OpResult edge : dataOutputs(&op)) {
      unsigned index = edge.getResultNumber();
      if (!edge.use_empty())
        frame.bind(edge, isGiven(outputs, index) ? outputs[index] : missingOutput(edge));
    }
    if (keepsNoInput(&op))
      frame.release(b, inputs);
    else
      frame.pin(outputs);
  }
  return frame.inputsOf(returnOf(function));
}

Items Interpreter::lowerNode(Builder &b, NodeOp node, ArrayRef<Item> inputs) {
  Step step(*this, b, node, inputs);
  Failure failure;
  const Failure *inherited = firstFailure(inputs);
  if (inherited && !isHandledAs(step.op(), HandlerEntry::Forwards)) {
    failure = *inherited;
    if (!isKnown(node.getKind()) && !canPassThrough(options, node.getKind()))
      refused[node];
  } else {
    try {
      return applyRule(step);
    } catch (const Error &error) {
      if (error.kind() == ErrorKind::Cancelled || steps > limits::nodes)
        throw;
      failure = record(node, error);
    }
  }
  failEffects(step.op(), step, failure);
  return allFailed(node, failure);
}

Items Interpreter::applyRule(const Step &step) {
  // A frozen detector names the runtime's own custom op, which the user may prefer.
  bool staysCustom =
      options.allowCustomOps && step.op() == detectionPostProcess && step.hasAttr("_output_shapes");
  staysCustom |= options.keepsDetectionOp && step.op() == detectionPostProcess;
  if (!isKnown(step.op()) || staysCustom || Builder::knowsCustomOp(step.op()))
    return passThrough(step);
  if (const HandlerEntry *handler = Handlers::find(step.op())) {
    if (!handler->handle)
      unsupported("it is not part of a loop or a branch that can be made structured");
    Items outputs = handler->handle(step);
    step.refuseUnread();
    return outputs;
  }
  try {
    // A reference variable is read before the lowering moves into any body of its own.
    Values kept(step.inputs());
    Values outputs = float64.lower(step.b, kept, [&](Builder &b, ArrayRef<Value> inputs) {
      Items items(inputs.begin(), inputs.end());
      Step given(*this, b, step.node, items);
      Values results = Lowerings::find(step.op())->lower(given, b);
      given.refuseUnread();
      return results;
    });
    kept.append(outputs);
    step.b.dropUnusedConstants(kept);
    return {outputs.begin(), outputs.end()};
  } catch (const Error &error) {
    if (error.kind() != ErrorKind::Unsupported || !options.allowFlex)
      throw;
  }
  return passThrough(step);
}

Failure Interpreter::record(Operation *node, const Error &error) {
  if (error.kind() == ErrorKind::Unsupported)
    refused[node] =
        isKnown(kindOf(node)) || canPassThrough(options, kindOf(node)) ? error.what() : "";
  return Failure(error.within(describe(node)));
}

void Interpreter::failEffects(StringRef kind, const Step &step, const Failure &failure) {
  // State lives in resources, so an unknown op can only matter through a handle.
  if (isEffectFree(kind) && !isHandledAs(kind, HandlerEntry::Forwards))
    return;
  if (isHandledAs(kind, HandlerEntry::Writes) && !isInitializing())
    need(failure);
  for (const Item &item : step.items) {
    const auto *handle = std::get_if<Handle>(&item);
    if (handle && handle->resource && isInitializing())
      handle->resource->failure = failure;
    else if (handle && handle->resource)
      need(failure);
  }
}

Items Interpreter::skip(const Step &step, const Failure &failure) {
  SmallVector<FuncOp> pending(functionsOf(step.node, symbols));
  while (!pending.empty()) {
    for (NodeOp node : pending.pop_back_val().getOps<NodeOp>()) {
      if (!isKnown(node.getKind()) && !canPassThrough(options, node.getKind()))
        refused[node];
      if (!isEffectFree(node.getKind()))
        failEffects(node.getKind(), step, failure);
      pending.append(functionsOf(node, symbols));
    }
  }
  return allFailed(step.node, failure);
}

Value Interpreter::tensorOf(Builder &b, const Item &item) {
  if (const auto *value = std::get_if<Value>(&item))
    return *value;
  if (const auto *failure = std::get_if<Failure>(&item))
    throw Error(*failure->error);
  if (Resource *variable = refVariableIn(item))
    return readVariable(*this, b, *variable);
  unsupported(std::holds_alternative<List>(item) ? "a list" : "a resource handle",
              " is used where only a tensor can be");
}

Resource &Interpreter::resourceFor(Operation *node) {
  std::string name = resourceName(node);
  Resource &resource = resources.try_emplace(name, name, node).first->second;
  require(isTable(resource.node) == isTable(node), "a variable and a table have the same name");
  return resource;
}

int64_t Interpreter::runtimeIdOf(Resource &resource) {
  if (!resource.id) {
    resource.id = std::ssize(numbered);
    numbered.push_back(&resource);
  }
  return *resource.id;
}

void Interpreter::requireUnconditional(Builder &b) const {
  if (b.opBuilder().getBlock() != initializing)
    unsupported("the initialiser sets it in a loop or a branch");
}

void Interpreter::need(const Failure &failure) {
  if (!needed.error)
    needed = failure;
}

void Interpreter::throwIfFailed() const {
  if (!needed.error)
    return;
  if (needed.error->kind() == ErrorKind::Unsupported) {
    UnsupportedOps ops;
    for (const auto &[node, reason] : refused)
      ops.add(kindOf(node), nodeName(node), reason);
    bool hasUnknownOp = llvm::is_contained(llvm::make_second_range(refused), "");
    ops.throwIfAny(hasUnknownOp ? "cut the graph with --input-tensor and --output-tensor, or keep "
                                  "these ops with --allow-flex or --allow-custom-ops"
                                : "");
  }
  throw Error(*needed.error);
}

} // namespace graphkiln::tf
