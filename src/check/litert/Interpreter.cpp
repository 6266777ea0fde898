// The library's buffers hold neither empty inputs nor outputs whose size depends on the data, both
// of which its interpreter takes. So tensors are reached as a delegate reaches them: through one
// that takes no op.

#include "check/litert/Interpreter.h"

#include "support/Limits.h"
#include "tflite/Encoding.h"

namespace graphkiln::check {

using namespace litert;

namespace {

constexpr int cpuAccelerator = 1;
constexpr int uint8Type = 3, stringType = 5;

ArrayRef<int> sizesOf(const Slot &slot) { return {slot.dims + 1, slot.dims + 1 + slot.dims[0]}; }

/// The interpreter frees what it is given.
template <typename T> T *givenAway(ArrayRef<T> values) {
  auto *copy = static_cast<T *>(llvm::safe_malloc(values.size() * sizeof(T)));
  llvm::copy(values, copy);
  return copy;
}

void write(Slot &slot, const Tensor &tensor) {
  Bytes content = tflite::encode(tensor);
  if (tensor.dtype() == DType::String) {
    std::free(slot.data);
    slot.data = givenAway(ArrayRef(content.data(), content.size()));
    slot.bytes = content.size();
  } else if (slot.data) {
    llvm::copy(content.str().take_front(slot.bytes), slot.data);
  }
}

Tensor read(const Slot &slot, DType type) {
  Ints shape(sizesOf(slot).begin(), sizesOf(slot).end());
  if (llvm::is_contained(shape, 0))
    return Tensor::zeros(type, shape);
  if (!slot.data)
    throwError(ErrorKind::Check, "leaves an output without elements");
  return tflite::decode(type, shape, Bytes::copyOf({slot.data, slot.bytes}));
}

} // namespace

Interpreter::Interpreter(const std::string &library, const Bytes &content, Kernels kernels,
                         unsigned threads, bool profiles)
    : api(library) {
  for (tflite::EntryPoint &point : tflite::entryPointsOf(content))
    entries.push_back({std::move(point)});
  constexpr int acceleratorsTag = 24, integerKind = 2;
  EnvironmentOption onlyCpu{acceleratorsTag, integerKind, cpuAccelerator};
  environment = api.get("CreateEnvironment", 1, &onlyCpu);
  addDelegate();

  constexpr std::array<const char *, 3> modes{"delegate", "builtin", "reference"};
  std::string settings = text("kernel_mode = \"", modes.at(static_cast<size_t>(kernels)),
                              "\"\nnum_threads = ", threads, '\n');
  Handle options = api.get("CreateOptions");
  api.call("SetOptionsHardwareAccelerators", options, cpuAccelerator);
  // Releases look for these under different names, and silently ignore the rest.
  for (const char *name : {"cpu_options", "cpu_delegate", "xnnpack"})
    api.call("AddOpaqueOptions", options,
             api.get("CreateOpaqueOptions", name, strdup(settings.c_str()), &std::free));
  if (profiles)
    api.call("AddOpaqueOptions", options,
             api.get("CreateOpaqueOptions", "runtime_options_string",
                     strdup("enable_profiling = true\n"), &std::free));
  if (!api.succeeds("CreateModelFromBuffer", environment, content.data(), content.size(), &model) ||
      !api.succeeds("CreateCompiledModel", environment, model, options, &compiled))
    throwError(ErrorKind::Check, "cannot load the file");
  findSignatures();
  reclaimPorts();

  constexpr int hostMemory = 1;
  TensorType oneByte{uint8Type, {1, {1}}};
  idleBuffer = api.get("CreateManagedTensorBuffer", environment, hostMemory, &oneByte, size_t{1});
  // It is asked before each op.
  bool (*isCancelled)(Interpreter *) = [](Interpreter *self) { return self->unmask(), false; };
  api.call("SetCompiledModelCancellationFunction", compiled, this, isCancelled);
}

void Interpreter::addDelegate() {
  static Interpreter *self = this;
  static Delegate delegate{nullptr, [](Context *context, Delegate *) {
                             for (Entry &entry : self->entries)
                               if (auto subgraph = static_cast<int>(entry.subgraph);
                                   !entry.context &&
                                   context->acquire(context, subgraph, &entry.context) == 0)
                                 context->release(context, subgraph);
                             return 0;
                           }};
  Handle accelerator = api.get("CreateAccelerator");
  api.call(
      "SetAcceleratorGetName", accelerator,
      +[](Handle, const char **name) { return *name = "graphkiln", 0; });
  api.call(
      "SetAcceleratorGetHardwareSupport", accelerator,
      +[](Handle, int *hardware) { return *hardware = cpuAccelerator, 0; });
  api.call(
      "SetDelegateFunction", accelerator, +[](Handle, Handle, Handle, Handle, Handle *made) {
        return self->api.succeeds("WrapDelegate", &delegate, nullptr, made) ? 0 : 1;
      });
  api.call("RegisterAccelerator", environment, accelerator, nullptr, nullptr);
}

/// A file without signatures gets one, under a key of LiteRT's own.
void Interpreter::findSignatures() {
  auto count = api.get<size_t>("GetNumModelSignatures", model);
  for (size_t index = 0; index < count; ++index) {
    Handle signature = api.get("GetModelSignature", model, index);
    StringRef key = api.get<const char *>("GetSignatureKey", signature);
    for (Entry &entry : entries) {
      if (entry.signature != key && entries.size() > 1)
        continue;
      entry.index = index;
      entry.inputCount = api.get<size_t>("GetNumSignatureInputs", signature);
      entry.outputCount = api.get<size_t>("GetNumSignatureOutputs", signature);
    }
  }
}

/// The library has reserved them for its buffers.
void Interpreter::reclaimPorts() {
  for (const Entry &entry : entries)
    for (int64_t tensor : llvm::concat<const int64_t>(entry.inputs, entry.outputs))
      if (Slot &slot = entry.context->tensors[tensor]; slot.storage == Storage::Buffer)
        slot.storage = slot.type == stringType ? Storage::Dynamic : Storage::Arena;
}

Interpreter::Entry &Interpreter::entryOf(StringRef signature) {
  auto found = llvm::find_if(entries, [&](const Entry &e) { return e.signature == signature; });
  if (found == entries.end() || !found->index)
    unsupported("LiteRT's library cannot call a subgraph that has no signature");
  return *found;
}

void Interpreter::prepare(StringRef signature) {
  const Entry &entry = entryOf(signature);
  // A layout of a high rank runs over into the next ones.
  std::vector<Layout> layouts(entry.outputCount + 2);
  if (!api.succeeds("GetCompiledModelOutputTensorLayouts", compiled, *entry.index,
                    entry.outputCount, layouts.data(), true))
    throwError(ErrorKind::Check, "cannot prepare the ops");
}

void Interpreter::resize(const Entry &entry, ArrayRef<Tensor> inputs) {
  auto slotOf = [&](int64_t tensor) { return &entry.context->tensors[tensor]; };
  if (llvm::equal(entry.inputs, inputs, [&](int64_t tensor, const Tensor &input) {
        return llvm::equal(sizesOf(*slotOf(tensor)), input.shape());
      }))
    return;
  // Only this call makes the ops be prepared again. No input has the shape that it gives.
  std::vector<int> ones(limits::rank + 1, 1);
  api.call("CompiledModelResizeInputTensorNonStrict", compiled, *entry.index, size_t{0},
           ones.data(), ones.size());
  for (auto [tensor, input] : llvm::zip(entry.inputs, inputs)) {
    SmallVector<int> dims{static_cast<int>(input.rank())};
    llvm::append_range(dims, input.shape());
    entry.context->resize(entry.context, slotOf(tensor), givenAway<int>(dims));
  }
}

/// The library leaves a constant output in the interpreter's own memory. The ports pass for such
/// until the first op runs.
void Interpreter::invoke(StringRef signature) {
  const Entry &entry = entryOf(signature);
  static char something = 0;
  for (int64_t tensor : llvm::concat<const int64_t>(entry.inputs, entry.outputs)) {
    Slot &slot = entry.context->tensors[tensor];
    masked.emplace_back(&slot, slot);
    slot.storage = Storage::Constant;
    slot.type = uint8Type;
    slot.data = slot.data ? slot.data : &something;
  }
  std::vector<Handle> inputs(entry.inputCount + 1), outputs(entry.outputCount + 1, idleBuffer);
  bool hasRun = api.succeeds("RunCompiledModel", compiled, *entry.index, entry.inputCount,
                             inputs.data(), entry.outputCount, outputs.data());
  unmask();
  if (!hasRun)
    throwError(ErrorKind::Check, "fails to run it");
}

void Interpreter::unmask() {
  for (; !masked.empty(); masked.pop_back()) {
    auto &[slot, before] = masked.back();
    *slot = before;
  }
}

std::vector<KernelRun> Interpreter::profile(StringRef signature) {
  Handle profiler = api.get("CompiledModelGetProfiler", compiled);
  api.call("ResetProfiler", profiler);
  api.call("StartProfiler", profiler);
  invoke(signature);
  std::vector<Event> events(api.get<int>("GetNumProfilerEvents", profiler));
  api.call("GetProfilerEvents", profiler, static_cast<int>(events.size()), events.data());
  std::vector<KernelRun> runs;
  for (const Event &event : events)
    if (event.kind == Event::Op || event.kind == Event::DelegateKernel)
      runs.push_back({event.kind == Event::Op ? "" : event.name, event.position, event.subgraph,
                      static_cast<double>(event.microseconds) / 1e6});
  return runs;
}

void Interpreter::setInputs(StringRef signature, ArrayRef<Tensor> inputs) {
  const Entry &entry = entryOf(signature);
  resize(entry, inputs);
  prepare(signature);
  for (auto [tensor, input] : llvm::zip(entry.inputs, inputs))
    write(entry.context->tensors[tensor], input);
}

Tensors Interpreter::run(StringRef signature, ArrayRef<Tensor> inputs) {
  const Entry &entry = entryOf(signature);
  setInputs(signature, inputs);
  invoke(signature);
  Tensors outputs;
  for (auto [tensor, type] : llvm::zip(entry.outputs, entry.outputTypes))
    outputs.push_back(read(entry.context->tensors[tensor], type));
  return outputs;
}

} // namespace graphkiln::check
