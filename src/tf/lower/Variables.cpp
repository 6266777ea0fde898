// Variables that a signature changes, or that the initialiser computes. The others are frozen.

#include "tf/lower/Variables.h"

#include "builder/array/Axes.h"
#include "builder/array/Indexing.h"
#include "tf/lower/Interpreter.h"

namespace graphkiln::tf {
namespace {

using array::Combiner;

Value handleOf(Builder &b, const Resource &variable) {
  return b.op<lite::VarHandleOp>({}, {{"shared_name", b.opBuilder().getStringAttr(variable.name)}});
}

/// The shape that all its values have.
lite::Shape shapeOf(const Resource &variable) {
  if (isKind(variable.node, {"Variable"}))
    return lite::Shape::of(contentsOf(variable).front().shape());
  return shapeIn(settingOf<ShapeAttr>(variable.node, "shape"));
}

/// XNNPACK takes over any float variable, and silently keeps its first shape. So one whose shape
/// can change is stored as the bits of its numbers.
DType storedType(const Resource &variable) {
  DType type = variable.contents.front().dtype();
  return type == DType::Float32 && !shapeOf(variable).isStatic() ? DType::Int32 : type;
}

Value asBitsOf(Builder &b, Value value, DType type) {
  return lite::dtypeOf(value) == type ? value : b.typedOp<lite::BitcastOp>(b.type(type), value);
}

Value runtimeHandleOf(Interpreter &interpreter, Builder &b, Resource &variable) {
  if (contentsOf(variable).front().dtype() == DType::String)
    unsupported("LiteRT has no variables of strings");
  interpreter.runtimeIdOf(variable);
  return handleOf(b, variable);
}

Resource &variableOf(const Step &step) {
  require(isVariable(step.resource(0).node), "input 0 is not a variable");
  return step.resource(0);
}

Value currentValue(const Step &step) {
  return readVariable(step.interpreter, step.b, variableOf(step));
}

/// The ops of TensorFlow 1 give the variable again.
Items write(const Step &step, Value value) {
  step.ignoreAttrs({"use_locking", "validate_shape"});
  Resource &variable = variableOf(step);
  if (step.interpreter.isInitializing()) {
    setContents(step.interpreter, step.b, variable, value);
  } else {
    Value handle = runtimeHandleOf(step.interpreter, step.b, variable);
    require(lite::dtypeOf(value) == variable.contents.front().dtype(),
            "the value has another type");
    lite::merge(shapeOf(variable), lite::shapeOf(value));
    step.b.ops<lite::AssignVariableOp>({handle, asBitsOf(step.b, value, storedType(variable))});
  }
  return {Handle{&variable}};
}

Items handle(const Step &step) {
  step.ignoreAttrs({"container", "shared_name", "shape", "debug_name", "allowed_devices"});
  return {Handle{&step.interpreter.resourceFor(step.node)}};
}

Items read(const Step &step) { return {currentValue(step)}; }
Items assign(const Step &step) { return write(step, step.tensor(1)); }

template <typename Op> Items update(const Step &step) {
  return write(step, step.b.binary<Op>(currentValue(step), step.tensor(1)));
}

Items isInitialized(const Step &step) {
  return {step.b.scalar(variableOf(step).contents.empty() ? 0 : 1, DType::Bool)};
}

Items variableShape(const Step &step) {
  return {step.b.cast(step.b.shape(currentValue(step)), step.typeAttr("out_type", DType::Int32))};
}

Items gather(const Step &step) {
  step.ignoreAttrs({"validate_indices"});
  int64_t batchDims = step.intAttr("batch_dims", 0);
  return {step.b.gather(currentValue(step), step.tensor(1), batchDims, batchDims)};
}

Items gatherNd(const Step &step) {
  return {array::gatherNd(step.b, currentValue(step), step.tensor(1))};
}

Items scatter(const Step &step) {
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
  Value target = currentValue(step);
  Value indices = step.tensor(1);
  Value updates = op.ends_with("Sub") ? b.sub(0, step.tensor(2)) : step.tensor(2);
  if (op.contains("ScatterNd"))
    return write(step, array::scatterNd(b, target, indices, updates, combiner));
  if (lite::rankOf(updates) == 0)
    updates = b.fill(
        b.vector({b.shape(indices), array::sizesOf(b, target, 1, lite::rankOf(target))}), updates);
  return write(step, array::scatterRows(b, target, indices, updates, combiner));
}

/// Applies the lowering of the op that does the same to a tensor.
Items assignSlice(const Step &step) {
  const Rule *rule = ruleFor("TensorStridedSliceUpdate");
  if (!rule)
    unsupported("a slice cannot be assigned to");
  Items inputs(step.items);
  inputs.front() = currentValue(step);
  Step update(step.interpreter, step.b, step.node, inputs);
  step.ignoreAttrs(
      {"begin_mask", "end_mask", "ellipsis_mask", "new_axis_mask", "shrink_axis_mask"});
  return write(step, rule->lower(update, step.b).front());
}

Items gradientDescent(const Step &step) {
  return write(step, step.b.sub(currentValue(step), step.b.mul(step.tensor(1), step.tensor(2))));
}

constexpr HandlerEntry::Kind writes = HandlerEntry::Writes;

const Handlers variableHandlers{
    {"VarHandleOp Variable VariableV2", handle},
    {"ReadVariableOp", read},
    {"VarIsInitializedOp IsVariableInitialized", isInitialized},
    {"VariableShape", variableShape},
    {"ResourceGather", gather},
    {"ResourceGatherNd", gatherNd},
    {"Assign AssignVariableOp", assign, writes},
    {"AssignAdd AssignAddVariableOp", update<lite::AddOp>, writes},
    {"AssignSub AssignSubVariableOp", update<lite::SubOp>, writes},
    {"ScatterUpdate ScatterAdd ScatterSub ScatterMul ScatterMin ScatterMax ScatterNdUpdate "
     "ScatterNdAdd ScatterNdSub ScatterNdMin ScatterNdMax ResourceScatterUpdate ResourceScatterAdd "
     "ResourceScatterSub ResourceScatterMul ResourceScatterMin ResourceScatterMax "
     "ResourceScatterNdUpdate ResourceScatterNdAdd ResourceScatterNdSub ResourceScatterNdMin "
     "ResourceScatterNdMax",
     scatter, writes},
    {"StridedSliceAssign ResourceStridedSliceAssign", assignSlice, writes},
    {"ApplyGradientDescent ResourceApplyGradientDescent", gradientDescent, writes},
};

} // namespace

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
  lite::Shape shape = shapeOf(variable);
  Type type = lite::tensorType(shape.isStatic() ? shape : lite::Shape::unranked(),
                               b.type(storedType(variable)));
  Value value =
      b.create(lite::ReadVariableOp::info(), {runtimeHandleOf(interpreter, b, variable)}, {}, type)
          .front();
  return shape.isStatic() ? value : asBitsOf(b, withKnownShape(b, value, shape), first.dtype());
}

void fillVariable(Builder &b, const Resource &variable) {
  Value first = asBitsOf(b, b.constant(variable.contents.front()), storedType(variable));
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
