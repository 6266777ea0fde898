// Variables that a signature changes, or that the initialiser computes. The others are frozen.

#include "import/tf/lower/Variables.h"

#include "decompose/array/Indexing.h"
#include "import/tf/lower/Interpreter.h"

namespace graphkiln::tf {
namespace {

using array::Combiner;

Value handleOf(Builder &b, const Resource &variable) {
  return b.op<lite::VarHandleOp>({}, {{"shared_name", b.opBuilder().getStringAttr(variable.name)}});
}

/// The shape that all its values have.
lite::Shape declaredShapeOf(const Resource &variable) {
  if (isKind(variable.node, {"Variable"}))
    return lite::Shape::of(contentsOf(variable).front().shape());
  return shapeIn(settingOf<ShapeAttr>(variable.node, "shape"));
}

/// XNNPACK takes over any float variable, and silently keeps its first shape. So one whose shape
/// can change is stored as the bits of its numbers.
DType storedType(const Resource &variable) {
  DType type = variable.contents.front().dtype();
  return type == DType::Float32 && !declaredShapeOf(variable).isStatic() ? DType::Int32 : type;
}

Value runtimeHandleOf(Interpreter &interpreter, Builder &b, Resource &variable) {
  if (contentsOf(variable).front().dtype() == DType::String)
    unsupported("LiteRT has no variables of strings");
  interpreter.runtimeIdOf(variable);
  return handleOf(b, variable);
}

Resource &variableOf(const Step &step, size_t input) {
  require(isVariable(step.resource(input).node), "input ", input, " is not a variable");
  return step.resource(input);
}

Items variableHandle(const Step &step) {
  step.ignoreAttrs({"container", "shared_name", "shape", "debug_name", "allowed_devices"});
  return {Handle{&step.interpreter.resourceFor(step.node)}};
}

Items readOp(const Step &step) { return {currentValue(step, 0)}; }
Items assignOp(const Step &step) { return writeVariable(step, 0, step.tensor(1)); }

template <typename Op> Items updateVariable(const Step &step) {
  return writeVariable(step, 0, step.b.binary<Op>(currentValue(step, 0), step.tensor(1)));
}

Items isInitialized(const Step &step) {
  return {step.b.scalar(variableOf(step, 0).contents.empty() ? 0 : 1, DType::Bool)};
}

Items variableShape(const Step &step) {
  return {
      step.b.cast(step.b.shape(currentValue(step, 0)), step.typeAttr("out_type", DType::Int32))};
}

Items gatherFromVariable(const Step &step) {
  step.ignoreAttrs({"validate_indices"});
  int64_t batchDims = step.intAttr("batch_dims", 0);
  return {step.b.gather(currentValue(step, 0), step.tensor(1), batchDims, batchDims)};
}

Items gatherNdFromVariable(const Step &step) {
  return {array::gatherNd(step.b, currentValue(step, 0), step.tensor(1))};
}

Items scatterIntoVariable(const Step &step) {
  Builder &b = step.b;
  StringRef op = step.op();
  auto combiner = llvm::StringSwitch<Combiner>(op)
                      .EndsWith("Update", Combiner::Replace)
                      .EndsWith("Mul", Combiner::Multiply)
                      .EndsWith("Min", Combiner::Min)
                      .EndsWith("Max", Combiner::Max)
                      .Default(Combiner::Add);
  if (StringRef policy = step.stringAttr("bad_indices_policy", ""); policy == "IGNORE")
    unsupported("indices that are out of range cannot be ignored");
  Value target = currentValue(step, 0);
  Value indices = step.tensor(1);
  Value updates = op.ends_with("Sub") ? b.sub(0, step.tensor(2)) : step.tensor(2);
  if (op.contains("ScatterNd"))
    return writeVariable(step, 0, array::scatterNd(b, target, indices, updates, combiner));
  if (lite::rankOf(updates) == 0)
    updates = b.fill(
        b.vector({b.shape(indices), array::sizesOf(b, target, 1, lite::rankOf(target))}), updates);
  return writeVariable(step, 0, array::scatterRows(b, target, indices, updates, combiner));
}

/// Applies the lowering of the op that does the same to a tensor.
Items assignSlice(const Step &step) {
  Items inputs(step.items);
  inputs.front() = currentValue(step, 0);
  Step update(step.interpreter, step.b, step.node, inputs);
  step.ignoreAttrs(
      {"begin_mask", "end_mask", "ellipsis_mask", "new_axis_mask", "shrink_axis_mask"});
  return writeVariable(step, 0,
                       Lowerings::find("TensorStridedSliceUpdate")->lower(update, step.b).front());
}

constexpr HandlerEntry::Kind writes = HandlerEntry::Writes;

const Handlers variableHandlers{
    {"VarHandleOp Variable VariableV2", variableHandle},
    {"ReadVariableOp", readOp},
    {"VarIsInitializedOp IsVariableInitialized", isInitialized},
    {"VariableShape", variableShape},
    {"ResourceGather", gatherFromVariable},
    {"ResourceGatherNd", gatherNdFromVariable},
    {"Assign AssignVariableOp", assignOp, writes},
    {"AssignAdd AssignAddVariableOp", updateVariable<lite::AddOp>, writes},
    {"AssignSub AssignSubVariableOp", updateVariable<lite::SubOp>, writes},
    {"ScatterUpdate ScatterAdd ScatterSub ScatterMul ScatterMin ScatterMax ScatterNdUpdate "
     "ScatterNdAdd ScatterNdSub ScatterNdMin ScatterNdMax ResourceScatterUpdate ResourceScatterAdd "
     "ResourceScatterSub ResourceScatterMul ResourceScatterMin ResourceScatterMax "
     "ResourceScatterNdUpdate ResourceScatterNdAdd ResourceScatterNdSub ResourceScatterNdMin "
     "ResourceScatterNdMax",
     scatterIntoVariable, writes},
    {"StridedSliceAssign ResourceStridedSliceAssign", assignSlice, writes},
};

} // namespace

Value currentValue(const Step &step, size_t input) {
  return readVariable(step.interpreter, step.b, variableOf(step, input));
}

Items writeVariable(const Step &step, size_t input, Value value) {
  step.ignoreAttrs({"use_locking", "validate_shape"});
  Resource &variable = variableOf(step, input);
  if (step.interpreter.isInitializing()) {
    setContents(step.interpreter, step.b, variable, value);
  } else {
    Value handle = runtimeHandleOf(step.interpreter, step.b, variable);
    require(lite::dtypeOf(value) == variable.contents.front().dtype(),
            "the value has another type");
    lite::merge(declaredShapeOf(variable), lite::shapeOf(value));
    step.b.ops<lite::AssignVariableOp>({handle, bitsAs(step.b, value, storedType(variable))});
  }
  return {Handle{&variable}};
}

Resource *refVariableIn(const Item &item) {
  const auto *handle = std::get_if<Handle>(&item);
  return handle && handle->resource && isRefVariable(handle->resource->node) ? handle->resource
                                                                             : nullptr;
}

Value readVariable(Interpreter &interpreter, Builder &b, Resource &variable) {
  const Tensor &first = contentsOf(variable).front();
  if (interpreter.isInitializing())
    return b.constant(first);
  // The kernel resizes its result only if that has no rank.
  lite::Shape shape = declaredShapeOf(variable);
  Type type = lite::tensorType(shape.isStatic() ? shape : lite::Shape::unranked(),
                               b.type(storedType(variable)));
  Value value =
      b.create(lite::ReadVariableOp::info(), {runtimeHandleOf(interpreter, b, variable)}, {}, type)
          .front();
  return shape.isStatic() ? value : bitsAs(b, withKnownShape(b, value, shape), first.dtype());
}

void fillVariable(Builder &b, const Resource &variable) {
  Value first = bitsAs(b, b.constant(variable.contents.front()), storedType(variable));
  b.ops<lite::AssignVariableOp>({handleOf(b, variable), first});
}

void setContents(Interpreter &interpreter, Builder &b, Resource &resource, ArrayRef<Value> values) {
  if (interpreter.isInitializing())
    interpreter.requireUnconditional(b);
  resource.contents.clear();
  for (Value value : values) {
    std::optional<Tensor> known = computeConstant(value);
    if (!known)
      unsupported("its first value cannot be computed during conversion");
    resource.contents.push_back(*known);
  }
  resource.failure = {};
}

ArrayRef<Tensor> contentsOf(const Resource &resource) {
  if (resource.failure.error)
    throw Error(*resource.failure.error);
  if (resource.contents.empty() && isTable(resource.node))
    refuse("nothing fills the table ", quote(resource.name));
  require(!resource.contents.empty(), "variable ", quote(resource.name), " has no saved value\n",
          "convert a SavedModel with its checkpoint, or a frozen graph");
  return resource.contents;
}

Value withKnownShape(Builder &b, Value value, const lite::Shape &shape) {
  if (!shape.hasRank())
    return value;
  Type sizes = lite::tensorType({shape.rank()}, b.type(DType::Int32));
  Value actual = shape.isStatic() ? b.ints(shape.sizes())
                                  : b.create(lite::ShapeOp::info(), {value}, {}, sizes).front();
  return b
      .create(lite::ReshapeOp::info(), {value, actual}, {},
              lite::tensorType(shape, lite::elementTypeOf(value)))
      .front();
}

} // namespace graphkiln::tf
