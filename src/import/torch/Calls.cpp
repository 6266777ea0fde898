// One call of an op, from its operands to results that agree with what the program declares.

#include "decompose/ComputeType.h"
#include "import/torch/Scope.h"
#include "support/Job.h"

namespace graphkiln::torch {
namespace {

using namespace lite;

/// `mylib.op`
StringRef customCodeOf(const NodeDef &def) { return def.target.rsplit('.').first; }

/// Tensors become the operands, and the other arguments a FlexBuffer map.
Values passThrough(const Node &node, Builder &b) {
  Values operands;
  SmallVector<StringRef> options;
  for (const Argument &given : node.def.arguments) {
    bool isOperand = given.kind == Argument::Named ||
                     (!given.items.empty() && given.items.front().kind == Argument::Named);
    isOperand ? operands.append(node.tensors(given)) : options.push_back(given.key);
  }
  SmallVector<Type> types;
  for (size_t index = 0; index < node.resultCount(); ++index)
    types.push_back(tensorType(Shape::of(node.result(index).shape().sizesOrDynamic()),
                               b.type(node.type(index))));
  return b.custom(customCodeOf(node.def), node.customOptions(options), operands, types);
}

Value fitted(const Node &node, Builder &b, size_t index, Value value) {
  const Declaration &declared = node.result(index);
  bool isSize = declared.isNumber && dtypeOf(value) == DType::Int32 && isInteger(declared.type());
  if (!isSize && !isQuantized(value))
    value = b.cast(value, node.type(index));
  Shape wanted = declared.shape();
  Shape actual = shapeOf(value);
  if (wanted.isStatic() &&
      (!actual.isStatic() || (wanted.elementCount() == 1 && actual.elementCount() == 1)))
    return b.reshape(value, wanted.sizes());
  if (actual.hasRank() && !llvm::equal(actual.dims(), wanted.dims(), std::not_fn(differ)))
    unsupported("it would give shape ", actual, ", where the program has ", wanted);
  return value;
}

bool isEmpty(const Node &node, size_t index) {
  return !node.def.outputs[index].empty() && node.result(index).shape().isStatic() &&
         node.result(index).shape().elementCount() == 0;
}

Values lowerWith(const LoweringEntry &entry, const Node &node, Builder &b,
                 ArrayRef<Value> operands) {
  // Results without elements need no lowering, which so need not know that case.
  if (node.resultCount() > 0 && llvm::all_of(llvm::seq(node.resultCount()),
                                             [&](size_t index) { return isEmpty(node, index); }))
    return {};
  auto isComplexValue = [](Value value) { return isComplex(dtypeOf(value)); };
  if (!entry.takesComplex &&
      (llvm::any_of(operands, isComplexValue) || (node.needsResult(0) && isComplex(node.type()))))
    unsupported("complex numbers are not supported here");
  Values results = entry.lower(node, b);
  node.refuseUnread();
  return results;
}

} // namespace

bool isCustomOp(const NodeDef &def, const Session &session) {
  return !def.target.starts_with("higher_order.") && !def.outputs.empty() &&
         !callOf(def).destination &&
         (session.options.allowCustomOps || Builder::knowsCustomOp(customCodeOf(def)));
}

Values lowerCall(Builder &b, const NodeDef &def, const Graph &graph, Session &session,
                 Values operands, const llvm::DenseSet<StringRef> *needed,
                 SmallVector<std::pair<const Argument *, Value>, 0> *writes) {
  throwIfCancelled();
  session.countNode();
  const LoweringEntry *entry = callOf(def).entry;
  auto lower = [&](Builder &at, ArrayRef<Value> given) {
    Node node(def, graph, session, at, Values(given));
    node.needed = needed;
    Values results = entry ? lowerWith(*entry, node, at, given) : passThrough(node, at);
    results.resize(node.resultCount());
    for (auto [index, result] : llvm::enumerate(results)) {
      if (node.needsResult(index) && isEmpty(node, index))
        result = b.constant(Tensor::zeros(node.type(index), node.result(index).shape().sizes()));
      if (!result && node.needsResult(index))
        unsupported("result ", index, " is not supported");
      result = node.needsResult(index) ? fitted(node, at, index, result) : Value();
    }
    if (writes && &at == &b)
      *writes = node.writes;
    return results;
  };
  auto isGraph = [](const Argument &given) { return bool(given.graph); };
  if (!entry || llvm::any_of(def.arguments, isGraph) || def.find("running_mean"))
    return lower(b, operands);
  // One more exact constant has a float64 result folded exactly, even if no operand is one.
  if (!def.outputs.empty() && !def.outputs[0].empty() &&
      graph.declarationOf(def.outputs[0]).type() == DType::Float64 &&
      llvm::all_of(operands, constantOf))
    operands.push_back(
        b.constant(session.float64.narrow(Tensor::fromDoubles(DType::Float64, {}, 1))));
  return session.float64.lower(b, operands, lower);
}

Value Session::load(Builder &b, const Weight &weight) {
  Tensor stored = loadWeight(archive, weight);
  hasFloat16Weights |= stored.dtype() == DType::Float16;
  Tensor tensor = stored;
  if (computeType(stored.dtype()) != stored.dtype()) {
    tensor = float64.narrow(stored).convertedTo(DType::Float32);
    stored.bytes().evict();
  }
  Ints sizes = weight.layout.shape().sizes();
  Value value = b.constant(tensor);
  return tensor.shape() == ArrayRef(sizes) ? value : b.broadcastTo(value, b.ints(sizes));
}

void Session::refuseNode(const NodeDef &def, StringRef why) {
  auto [reason, hint] = why.split('\n');
  std::string line = def.sourceLine();
  recordRefusal(&def, def.target, def.path(),
                line.empty() ? reason.str()
                             : text("at ", quote(line), reason.empty() ? "" : ": ", reason),
                hint);
}

} // namespace graphkiln::torch
