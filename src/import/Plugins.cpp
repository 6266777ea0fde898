#include "import/Plugins.h"

#include "eval/CustomKernels.h"
#include "support/System.h"

#include "flatbuffers/flexbuffers.h"

namespace graphkiln {
namespace {

using Descriptions = SmallVector<graphkiln_tensor, 4>;

flexbuffers::Reference attributeNamed(const graphkiln_attributes *attributes, const char *name) {
  const auto *bytes = static_cast<const uint8_t *>(attributes->data);
  if (attributes->size == 0 || !flexbuffers::VerifyBuffer(bytes, attributes->size))
    return {};
  return flexbuffers::GetRoot(bytes, attributes->size).AsMap()[name];
}

int getNumber(const graphkiln_attributes *attributes, const char *name, size_t index,
              double *value) {
  flexbuffers::Reference found = attributeNamed(attributes, name);
  if (found.IsTypedVector())
    found = found.AsTypedVector()[index];
  else if (found.IsUntypedVector())
    found = found.AsVector()[index];
  else if (index != 0)
    return 0;
  if (!found.IsNumeric() && !found.IsBool())
    return 0;
  *value = found.AsDouble();
  return 1;
}

int getString(const graphkiln_attributes *attributes, const char *name, const char **value) {
  flexbuffers::Reference found = attributeNamed(attributes, name);
  if (!found.IsString())
    return 0;
  *value = found.AsString().c_str();
  return 1;
}

bool isPassable(int32_t dtype) {
  return dtype >= GRAPHKILN_FLOAT32 && dtype <= GRAPHKILN_FLOAT64 &&
         static_cast<DType>(dtype) != DType::String;
}

graphkiln_tensor describe(DType dtype, ArrayRef<int64_t> shape, const Tensor *content) {
  if (!isPassable(static_cast<int32_t>(dtype)) || shape.size() > GRAPHKILN_MAX_RANK)
    unsupported("a plugin cannot take a tensor of ", dtype, shape);
  graphkiln_tensor tensor{static_cast<int32_t>(dtype), static_cast<int32_t>(shape.size())};
  llvm::copy(shape, std::begin(tensor.shape));
  tensor.data = content ? content->bytes().mutableData() : nullptr;
  return tensor;
}

ArrayRef<int64_t> shapeIn(const graphkiln_tensor &tensor) {
  return {std::begin(tensor.shape), static_cast<size_t>(tensor.rank)};
}

struct PluginOp {
  std::string name;
  graphkiln_op_builder functions;
  std::shared_ptr<void> library;
};

/// A plugin's op with the state for one node.
class Instance {
public:
  Instance(std::shared_ptr<const PluginOp> op, StringRef options)
      : op(std::move(op)), options(Bytes::copyOf(options)) {
    graphkiln_attributes attributes{this->options.data(), options.size(), getNumber, getString};
    if (this->op->functions.create)
      check(this->op->functions.create(&attributes, &state));
  }
  Instance(const Instance &) = delete;
  Instance &operator=(const Instance &) = delete;
  ~Instance() {
    if (op->functions.destroy)
      op->functions.destroy(state);
  }

  Descriptions inferShapes(const Descriptions &inputs) const {
    Descriptions outputs(op->functions.output_count);
    check(op->functions.infer_shapes(state, inputs.data(), static_cast<int32_t>(inputs.size()),
                                     outputs.data()));
    for (const graphkiln_tensor &output : outputs)
      if (!isPassable(output.dtype) || output.rank < 0 || output.rank > GRAPHKILN_MAX_RANK)
        check("its shape rule gave an invalid type or rank");
    return outputs;
  }

  void compute(const eval::KernelCall &call) const {
    Descriptions inputs;
    for (const Tensor &input : call.inputs)
      inputs.push_back(describe(input.dtype(), input.shape(), &input));
    Descriptions outputs = inferShapes(inputs);
    if (outputs.size() != call.outputs.size())
      check("the model gives it another number of outputs");
    for (auto [i, output] : llvm::enumerate(outputs)) {
      if (static_cast<DType>(output.dtype) != lite::dtypeOf(call.op->getResult(i)))
        check("the model gives an output another type");
      output.data = call.allocate(i, shapeIn(output)).bytes().mutableData();
    }
    check(op->functions.compute(state, inputs.data(), static_cast<int32_t>(inputs.size()),
                                outputs.data()));
  }

private:
  void check(const char *message) const {
    if (message)
      refuse("the plugin's op ", quote(op->name), " failed: ", message);
  }

  std::shared_ptr<const PluginOp> op;
  Bytes options;
  void *state = nullptr;
};

void runKernel(const std::shared_ptr<const PluginOp> &op, const eval::KernelCall &call) {
  if (call.cache && !*call.cache)
    *call.cache = std::make_unique<eval::KernelCache>();
  eval::KernelCache once;
  eval::KernelCache &cache = call.cache ? **call.cache : once;
  if (!cache.value)
    cache.value = std::make_shared<Instance>(op, cast<lite::CustomOp>(call.op).getOptions());
  std::static_pointer_cast<Instance>(cache.value)->compute(call);
}

SmallVector<Type> inferTypes(const std::shared_ptr<const PluginOp> &op, MLIRContext *context,
                             StringRef options, ValueRange operands) {
  Descriptions inputs;
  for (Value operand : operands)
    inputs.push_back(describe(lite::dtypeOf(operand), lite::shapeOf(operand).sizesOrDynamic(),
                              lite::constantOf(operand)));
  SmallVector<Type> types;
  for (const graphkiln_tensor &output : Instance(op, options).inferShapes(inputs))
    types.push_back(
        lite::tensorType(lite::Shape::of(shapeIn(output)),
                         lite::elementTypeFor(context, static_cast<DType>(output.dtype))));
  return types;
}

/// Holds the first failure until the plugin has returned, since no exception may pass through C.
struct Registry : graphkiln_registry {
  std::shared_ptr<void> library;
  std::optional<Error> failure;
};

graphkiln_status registerFromPlugin(graphkiln_registry *self, const graphkiln_op_builder *op) {
  auto &registry = static_cast<Registry &>(*self);
  try {
    require(op != nullptr, "an op is null");
    registerCustomOp(*op, registry.library);
    return GRAPHKILN_OK;
  } catch (const Error &error) {
    registry.failure = registry.failure.value_or(error);
    return GRAPHKILN_ERROR_USAGE;
  }
}

} // namespace

void registerCustomOp(const graphkiln_op_builder &builder, std::shared_ptr<void> library) {
  constexpr int32_t mostOutputs = 1024;
  if (builder.struct_size < sizeof(builder) || !builder.name || !builder.infer_shapes ||
      !builder.compute || builder.output_count < 1 || builder.output_count > mostOutputs)
    usageError("an op needs struct_size, name, output_count, infer_shapes and compute");
  auto op = std::make_shared<const PluginOp>(PluginOp{builder.name, builder, std::move(library)});
  eval::defineCustomOp(op->name, {std::bind_front(runKernel, op), std::bind_front(inferTypes, op)});
}

void loadPlugin(const std::string &path) {
  SharedLibrary library(path, "the plugin");
  Registry registry{{sizeof(graphkiln_registry), registerFromPlugin}, library.handle};
  auto *init =
      reinterpret_cast<decltype(&graphkiln_plugin_init)>(library.symbol("graphkiln_plugin_init"));
  require(init != nullptr, quote(path), " is no plugin: it lacks graphkiln_plugin_init");
  graphkiln_status status = init(&registry);
  if (registry.failure)
    refuse("the plugin ", quote(path), " is faulty: ", registry.failure->what());
  require(status == GRAPHKILN_OK, "the plugin ", quote(path), " failed to start");
}

} // namespace graphkiln
