#include "check/Calls.h"

#include "data/SeededInputs.h"
#include "eval/Evaluator.h"
#include "lite/Functions.h"
#include "lite/Signatures.h"
#include "support/Job.h"

#include "llvm/ADT/MapVector.h"
#include "llvm/Support/Path.h"

namespace graphkiln::check {
namespace {

/// `in1@encode:tokens` has the tag `1@encode`.
struct RecordingKey {
  bool isInput;
  StringRef tag;
  StringRef name;
};

std::optional<RecordingKey> parseRecordingKey(StringRef key) {
  auto [tag, name] = key.split(':');
  bool isInput = tag.consume_front("in");
  if (!key.contains(':') || (!isInput && !tag.consume_front("out")) ||
      !llvm::all_of(tag.split('@').first, llvm::isDigit))
    return std::nullopt;
  return RecordingKey{isInput, tag, name};
}

/// Without a name: `serving_default`, else the first.
FuncOp signatureToCall(ModuleOp module, StringRef name) {
  SmallVector<FuncOp> functions = lite::entryFunctions(module);
  std::vector<std::string> known;
  for (FuncOp function : functions) {
    if (llvm::is_contained(lite::signaturesOf(function), name.empty() ? "serving_default" : name))
      return function;
    for (StringRef key : lite::signaturesOf(function))
      known.push_back(key.str());
  }
  require(name.empty(), "the data calls the signature ", quote(name), "; the model has ",
          quoteList(known));
  if (known.size() > 1)
    warn(text("running the first of the signatures ", quoteList(known),
              "; choose one with --signature"));
  return functions.front();
}

Call emptyCall(FuncOp function, std::optional<std::string> tag) {
  return {function, std::move(tag), std::vector<Tensor>(function.getNumArguments()),
          std::vector<Tensor>(function.getNumResults())};
}

void fillOnce(Tensor &slot, const data::NamedTensor &array) {
  require(!slot, "the data gives ", quote(array.name), " twice");
  slot = array.tensor;
}

/// By their names, or in their order if there is one for each port and none has a port's name.
void fillRecorded(Call &call, bool areInputs, ArrayRef<const data::NamedTensor *> arrays) {
  std::vector<Tensor> &slots = areInputs ? call.inputs : call.recorded;
  Ports ports = (areInputs ? Ports::inputsOf : Ports::outputsOf)(call.function);
  auto portOf = [&](const data::NamedTensor *array) {
    return ports.find(parseRecordingKey(array->name)->name);
  };
  bool goByOrder = arrays.size() == slots.size() && llvm::none_of(arrays, portOf);
  for (auto [i, array] : llvm::enumerate(arrays)) {
    std::optional<unsigned> port = goByOrder ? std::optional<unsigned>(i) : portOf(array);
    if (!port)
      refuse("the array ", quote(array->name), " is for no ", areInputs ? "input" : "output",
             " of the model, which has ", quoteList(ports.keys()));
    fillOnce(slots[*port], *array);
  }
}

std::vector<Call> recordedCalls(ModuleOp module, const data::NamedTensors &arrays) {
  struct Sides {
    SmallVector<const data::NamedTensor *> inputs, outputs;
  };
  llvm::MapVector<StringRef, Sides> byTag;
  for (const data::NamedTensor &array : arrays) {
    RecordingKey key = *parseRecordingKey(array.name);
    (key.isInput ? byTag[key.tag].inputs : byTag[key.tag].outputs).push_back(&array);
  }
  std::vector<Call> calls;
  for (const auto &[tag, sides] : byTag) {
    calls.push_back(emptyCall(signatureToCall(module, tag.split('@').second), tag.str()));
    fillRecorded(calls.back(), true, sides.inputs);
    fillRecorded(calls.back(), false, sides.outputs);
  }
  return calls;
}

/// Arrays that name nothing, such as labels, are left alone.
Call plainCall(ModuleOp module, const data::NamedTensors &arrays) {
  Call call = emptyCall(signatureToCall(module, ""), std::nullopt);
  Ports inputs = Ports::inputsOf(call.function);
  Ports outputs = Ports::outputsOf(call.function);
  SmallVector<const data::NamedTensor *> others;
  for (const data::NamedTensor &array : arrays) {
    std::optional<unsigned> input = inputs.find(array.name);
    std::optional<unsigned> output = outputs.find(array.name);
    if (input && !(output && call.inputs[*input]))
      fillOnce(call.inputs[*input], array);
    else if (output)
      fillOnce(call.recorded[*output], array);
    else
      others.push_back(&array);
  }
  for (auto [i, input] : llvm::enumerate(call.inputs)) {
    // `numpy.savez` gives such names to arrays that have none.
    std::string positional = text("arr_", i);
    for (const data::NamedTensor *array : others)
      if (!input && (array->name == positional ||
                     (call.inputs.size() == 1 && (others.size() == 1 || array->name == "x"))))
        input = array->tensor;
  }
  return call;
}

std::vector<Call> seededCalls(ModuleOp module, int64_t samples, uint64_t seed) {
  std::vector<Call> calls;
  SmallVector<FuncOp> functions = callableFunctions(module);
  for (FuncOp function : functions) {
    StringRef key = functions.size() > 1 ? lite::signatureOf(function) : "";
    for (int64_t i = 0; i < samples; ++i) {
      std::string tag = text(i == 0 ? "" : text(i), key.empty() ? "" : "@", key);
      bool isAlone = samples == 1 && functions.size() == 1;
      calls.push_back(emptyCall(function, isAlone ? std::nullopt : std::optional(tag)));
      calls.back().inputs = data::seededInputs(function, seed + i);
    }
  }
  return calls;
}

} // namespace

std::vector<Call> planCalls(ModuleOp module, const CallOptions &options) {
  if (options.data.empty())
    return seededCalls(module, options.samples, options.seed);
  data::NamedTensors arrays;
  for (const std::string &path : options.data)
    for (auto &[name, tensor] : data::loadArrays(path))
      arrays.push_back({name.empty() ? llvm::sys::path::stem(path).str() : name, tensor});

  std::vector<std::string> keys;
  for (const data::NamedTensor &array : arrays)
    keys.push_back(array.name);
  // A tensor of TensorFlow's may well be named `in:0`.
  Ports firstInputs = Ports::inputsOf(lite::entryFunctions(module).front());
  bool isRecording = !keys.empty() && llvm::all_of(keys, [&](StringRef key) {
    return parseRecordingKey(key) && !firstInputs.find(key);
  });
  std::vector<Call> calls =
      isRecording ? recordedCalls(module, arrays) : std::vector{plainCall(module, arrays)};
  for (const Call &call : calls)
    for (auto [i, input] : llvm::enumerate(call.inputs))
      if (!input)
        refuse("the data has nothing for the input ",
               quote(text(call.tag ? text("in", *call.tag, ':') : "",
                          lite::inputName(call.function, i))),
               "; it has ", quoteList(keys));
  return calls;
}

std::string outputKey(const Call &call, unsigned output) {
  return text(call.tag ? text("out", *call.tag, ':') : "", lite::outputName(call.function, output));
}

Ports::Ports(FuncOp function, unsigned count, std::string (*keyOf)(FuncOp, unsigned),
             mlir::ArrayAttr attributes) {
  for (unsigned i = 0; i < count; ++i)
    positions.try_emplace(keyList.emplace_back(keyOf(function, i)), i);
  for (unsigned i = 0; attributes && i < count; ++i)
    if (auto name =
            cast<mlir::DictionaryAttr>(attributes[i]).getAs<mlir::StringAttr>(lite::tensorNameAttr))
      positions.try_emplace(name, i);
}

Ports Ports::inputsOf(FuncOp function) {
  return {function, function.getNumArguments(), lite::inputName, function.getAllArgAttrs()};
}

Ports Ports::outputsOf(FuncOp function) {
  return {function, function.getNumResults(), lite::outputName, function.getAllResultAttrs()};
}

std::optional<unsigned> Ports::find(StringRef name) const {
  auto found = positions.find(name);
  return found == positions.end() ? std::nullopt : std::optional(found->second);
}

SmallVector<FuncOp> callableFunctions(ModuleOp module) {
  SmallVector<FuncOp> functions = lite::entryFunctions(module);
  llvm::erase_if(functions, [first = functions.front()](FuncOp function) {
    return function != first && lite::signatureOf(function).empty();
  });
  return functions;
}

void requireKernels(ModuleOp module) {
  std::vector<std::string> missing = eval::opsWithoutKernel(module);
  if (!missing.empty())
    unsupported("graphkiln cannot evaluate ", quoteList(missing),
                "\na library given with --plugin can supply a custom op");
}

} // namespace graphkiln::check
