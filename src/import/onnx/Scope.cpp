#include "import/onnx/Scope.h"

#include "import/onnx/OldOpsets.h"
#include "import/onnx/Schedule.h"
#include "import/onnx/Sequence.h"
#include "import/onnx/Session.h"
#include "import/onnx/format/ElementTypes.h"
#include "support/Job.h"
#include "support/Limits.h"

#include "llvm/Support/SaveAndRestore.h"

namespace graphkiln::onnx {
namespace {

/// op(q)  ->  quantize(op(dequantize(q))), which gives the same integers and keeps their scale.
Type openQuantized(Builder &b, Values &inputs) {
  if (inputs.empty() || !inputs.front() || !isTensor(inputs.front()))
    return {};
  auto type = dyn_cast<mlir::quant::UniformQuantizedType>(lite::elementTypeOf(inputs.front()));
  if (type)
    inputs.front() = b.op<lite::DequantizeOp>(inputs.front());
  return type;
}

Type declaredResultType(const Node &node, Builder &b, StringRef name) {
  const ValueInfo *info = node.declarationOf(name);
  if (!info || info->elementType == 0)
    unsupported("the model does not declare the type of ", quote(name));
  // Declared sizes may be stale, once flags have changed the inputs'.
  Shape shape = info->shape ? Shape::anonymous(std::ssize(*info->shape)) : Shape::unranked();
  if (info->shape && node.session().options.inputs.empty())
    shape = Shape::of(
        llvm::map_to_vector(*info->shape, [](const DeclaredDim &dim) { return dim.size; }));
  return lite::tensorType(shape, b.type(computeType(dtypeNumbered(info->elementType))));
}

/// For an op without a lowering, which a plugin defines or `--allow-custom-ops` lets through.
/// A custom op named as the node's op, with its attributes as a FlexBuffer map. Without a plugin,
/// the types of its results are those that the model declares.
Values passThrough(const NodeDef &def, const Node &node, Builder &b) {
  Values operands;
  for (size_t index = 0; index < node.inputCount(); ++index)
    operands.push_back(node.optionalInput(index));
  SmallVector<Type> types;
  if (!Builder::knowsCustomOp(def.op))
    for (StringRef name : def.outputs)
      types.push_back(declaredResultType(node, b, name));
  return b.custom(def.op, node.customOptions(node.attributeNames()), operands, types);
}

} // namespace

Tensor Session::load(const StoredTensor &stored) {
  Tensor tensor = tensors.load(stored);
  hasFloat16Weights |= tensor.dtype() == DType::Float16;
  if (!isFloat(tensor.dtype()) || tensor.dtype() == DType::Float32)
    return tensor;
  Tensor converted = float64.narrow(tensor).convertedTo(DType::Float32);
  tensor.bytes().evict();
  return converted;
}

const Attribute *Frame::resolve(const Attribute &attribute) const {
  return attribute.reference.empty() ? &attribute : attributes.lookup(attribute.reference);
}

int64_t Frame::opsetOf(StringRef domain) const {
  auto found = opsets.find(domain);
  // Early exports of classical models name only their own domain. ONNX Runtime takes its newest.
  if (found == opsets.end() && domain.empty() && opsets.contains("ai.onnx.ml"))
    return newestOpset;
  require(found != opsets.end(), "the model imports no opset for domain ", quote(domain));
  return found->second;
}

void Scope::bind(StringRef name, Value value) {
  if (const Tensor *tensor = value ? lite::constantOf(value) : nullptr)
    bindings[name] = Constant{*tensor, lite::elementTypeOf(value)};
  else
    bindings[name] = value;
}

Value Scope::lookup(Builder &b, StringRef name) {
  for (Scope *scope = this; scope; scope = scope->outer) {
    auto found = scope->bindings.find(name);
    if (found == scope->bindings.end())
      continue;
    Binding &binding = found->second;
    if (const auto *stored = std::get_if<const StoredTensor *>(&binding))
      binding = Constant{session.load(**stored), {}};
    if (const auto *constant = std::get_if<Constant>(&binding))
      return b.constant(constant->tensor, constant->elementType);
    if (std::holds_alternative<Refused>(binding))
      throw DependsOnRefusal();
    return std::get<Value>(binding);
  }
  refuse("nothing gives tensor ", quote(name));
}

Values Scope::lower(Builder &b, const Graph &graph, ArrayRef<StringRef> outputs) {
  llvm::SaveAndRestore nested(session.depth, session.depth + 1);
  require(session.depth <= limits::nesting, "functions and graphs are nested more than ",
          limits::nesting, " deep");
  for (const StoredTensor &initializer : graph.initializers)
    bindings.try_emplace(initializer.name, &initializer);
  if (session.options.allowCustomOps)
    for (const ValueInfo &info : llvm::concat<const ValueInfo>(graph.outputs, graph.annotations))
      declarations.try_emplace(info.name, &info);
  std::vector<const NodeDef *> order =
      schedule(graph, outputs, [&](StringRef name) { return bindings.contains(name); });
  for (StringRef name : outputs)
    ++pendingReads[name];
  for (const NodeDef *def : order)
    for (StringRef name : namesReadBy(*def))
      ++pendingReads[name];

  for (const NodeDef *def : order) {
    throwIfCancelled();
    session.countNode();
    lowerOrRecord(b.opBuilder(), *def);
    for (StringRef name : namesReadBy(*def))
      if (--pendingReads[name] == 0)
        bindings.erase(name);
  }
  return llvm::map_to_vector<4>(outputs, [&](StringRef name) { return lookup(b, name); });
}

void Scope::lowerOrRecord(mlir::OpBuilder &inserter, const NodeDef &def) {
  std::string path = frame.pathOf(def);
  Builder b(inserter, lite::namedLocation(inserter.getContext(), path));
  mlir::Block &block = *inserter.getInsertionBlock();
  Operation *previous = block.empty() ? nullptr : &block.back();
  try {
    bindOutputs(def, lowerNode(b, def));
    b.dropUnusedConstants({});
    // Doing this node by node keeps no more than one wide copy of a weight alive.
    if (session.hasFloat16Weights)
      for (Operation &op :
           llvm::make_range(previous ? ++previous->getIterator() : block.begin(), block.end()))
        restoreFloat16Weights(&op);
    return;
  } catch (const DependsOnRefusal &) { // NOLINT(bugprone-empty-catch): its cause is on record.
  } catch (const Error &error) {
    if (error.kind() == ErrorKind::Unsupported) {
      session.recordRefusal(&def, def.qualifiedOp(), path, error.what(),
                            StringRef(error.what()).split('\n').second);
    } else if (session.depth > 1 && StringRef(error.what()).starts_with("node ")) {
      throw;
    } else {
      throw error.within(text("node ", quote(path), " (", def.qualifiedOp(), ')'));
    }
  }
  for (StringRef name : def.outputs)
    bindings.try_emplace(name, Refused());
}

Values Scope::lowerNode(Builder &b, const NodeDef &def) {
  const Function *function = session.model.functionFor(def);
  const LoweringEntry *entry = Lowerings::find(def.qualifiedOp());
  bool isCustom = !function && !entry;
  if (isCustom && !session.options.allowCustomOps && !Builder::knowsCustomOp(def.op))
    unsupported('\n', resultOfOutsideStep(def)
                          ? adviceToFeed(def)
                          : "cut the graph around it with --input-tensor or --output-tensor");
  Values inputs;
  for (StringRef name : def.inputs)
    inputs.push_back(name.empty() ? Value() : lookup(b, name));
  if (function)
    return inlineCall(b, def, *function, std::move(inputs));
  if (isCustom)
    return passThrough(def, Node(def, *this, b, std::move(inputs)), b);

  Type kept = entry->onQuantized == OnQuantized::KeepScale ? openQuantized(b, inputs) : Type();
  auto lower = [&](Builder &at, ArrayRef<Value> operands) {
    Values own(operands);
    std::optional<NodeDef> upgraded;
    if (auto opset = frame.opsets.find(def.domain);
        def.domain.empty() && opset != frame.opsets.end() && opset->second < oldestLoweredOpset)
      upgradeNode(at, upgraded.emplace(def), own, opset->second);
    Node node(upgraded ? *upgraded : def, *this, at, std::move(own));
    Values outputs = entry->lower(node, at);
    node.refuseUnread();
    return outputs;
  };
  bool hasGraph = llvm::any_of(def.attributes, [](const Attribute &a) { return bool(a.graph); });
  Values results = hasGraph ? lower(b, inputs) : session.float64.lower(b, inputs, lower);
  for (Value &result : results)
    if (kept && isFloat(dtypeOf(result)))
      result = b.typedOp<lite::QuantizeOp>(kept, result);
  return results;
}

Values Scope::inlineCall(Builder &b, const NodeDef &call, const Function &function,
                         Values arguments) {
  Frame callee{function.opsets, frame.pathOf(call) + '/'};
  callee.opsets.insert(frame.opsets.begin(), frame.opsets.end());
  for (const Attribute &fallback : function.defaults)
    callee.attributes[fallback.name] = &fallback;
  for (const Attribute &attribute : call.attributes)
    if (const Attribute *given = frame.resolve(attribute))
      callee.attributes[attribute.name] = given;
  arguments.resize(std::max(arguments.size(), function.body.inputs.size()));
  return lowerNested(b, function.body, arguments, Scope(session, callee));
}

void Scope::bindOutputs(const NodeDef &def, ArrayRef<Value> results) {
  for (auto [index, name] : llvm::enumerate(def.outputs)) {
    // Where the graph is cut at one output of a node, the user's tensor stands.
    if (!isRead(name) || bindings.contains(name))
      continue;
    if (index >= results.size() || !results[index])
      unsupported("output ", index, " is not supported");
    bind(name, results[index]);
  }
}

Values lowerNested(Builder &b, const Graph &graph, ArrayRef<Value> arguments, Scope scope) {
  require(arguments.size() == graph.inputs.size(), "a graph of ",
          counted(graph.inputs.size(), "input"), " is given ", arguments.size());
  for (auto [input, argument] : llvm::zip_equal(graph.inputs, arguments))
    scope.bind(input.name, argument);
  Values results = scope.lower(
      b, graph,
      llvm::map_to_vector(graph.outputs, [](const ValueInfo &info) { return info.name; }));
  require(!llvm::is_contained(results, Value()), "a graph returns an input that is left out");
  return results;
}

} // namespace graphkiln::onnx
