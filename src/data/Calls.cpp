#include "data/Calls.h"

#include "data/SampleFiles.h"
#include "data/SeededInputs.h"
#include "data/Table.h"
#include "lite/Functions.h"
#include "support/Job.h"

#include "llvm/ADT/MapVector.h"
#include "llvm/ADT/StringSet.h"

namespace graphkiln::data {
namespace {

struct NamedArray {
  std::string name;
  StoredArray array;
};

/// An .npy file goes by its file name. The columns of a table go to the inputs of `function`.
std::vector<NamedArray> openNamed(ArrayRef<DataFile> files, function_ref<FuncOp()> function) {
  std::vector<NamedArray> arrays;
  for (const DataFile &file : files) {
    if (dataKindOf(file.path) == DataKind::Table)
      for (const auto &[name, tensor] : readTable(file, function()))
        arrays.push_back({name, tensor});
    else
      for (const StoredArray &array : openArrays(file.read(), file.name()))
        arrays.push_back({array.name().empty() ? file.path.stem().string() : array.name(), array});
  }
  return arrays;
}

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
  Call call{function, std::move(tag)};
  call.inputs.resize(function.getNumArguments());
  call.recorded.resize(function.getNumResults());
  return call;
}

void fillOnce(std::optional<StoredArray> &slot, const NamedArray &array) {
  require(!slot, "the data gives ", quote(array.name), " twice");
  slot = array.array;
}

void noteLack(Call &call, ArrayRef<NamedArray> arrays) {
  for (auto [i, input] : llvm::enumerate(call.inputs))
    if (!input && call.lack.empty())
      call.lack =
          text("the data has nothing for the input ",
               quote(text(call.tag ? text("in", *call.tag, ':') : "",
                          lite::inputName(call.function, i))),
               "; it has ", quoteList(llvm::map_to_vector(arrays, std::mem_fn(&NamedArray::name))));
}

/// By their names, or in their order if there is one for each port and none has a port's name.
void fillRecorded(Call &call, bool areInputs, ArrayRef<const NamedArray *> arrays) {
  auto &slots = areInputs ? call.inputs : call.recorded;
  Ports ports = (areInputs ? Ports::inputsOf : Ports::outputsOf)(call.function);
  auto portOf = [&](const NamedArray *array) {
    return ports.findForArray(parseRecordingKey(array->name)->name);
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

bool isRecording(ModuleOp module, ArrayRef<NamedArray> arrays) {
  // A tensor of TensorFlow's may well be named `in:0`.
  Ports firstInputs = Ports::inputsOf(lite::entryFunctions(module).front());
  return !arrays.empty() && llvm::all_of(arrays, [&](const NamedArray &array) {
    return parseRecordingKey(array.name) && !firstInputs.find(array.name);
  });
}

std::vector<Call> recordedCalls(ModuleOp module, ArrayRef<NamedArray> arrays) {
  struct Sides {
    SmallVector<const NamedArray *> inputs, outputs;
  };
  llvm::MapVector<StringRef, Sides> byTag;
  for (const NamedArray &array : arrays) {
    RecordingKey key = *parseRecordingKey(array.name);
    (key.isInput ? byTag[key.tag].inputs : byTag[key.tag].outputs).push_back(&array);
  }
  std::vector<Call> calls;
  for (const auto &[tag, sides] : byTag) {
    calls.push_back(emptyCall(signatureToCall(module, tag.split('@').second), tag.str()));
    fillRecorded(calls.back(), true, sides.inputs);
    fillRecorded(calls.back(), false, sides.outputs);
    noteLack(calls.back(), arrays);
  }
  return calls;
}

/// What follows `SIGNATURE/`, for a signature of the function.
std::optional<StringRef> nameWithin(FuncOp function, StringRef name) {
  for (StringRef signature : lite::signaturesOf(function))
    if (name.starts_with(text(signature, '/')))
      return name.drop_front(signature.size() + 1);
  return std::nullopt;
}

/// Arrays that name nothing are left alone.
Call plainCall(FuncOp function, ArrayRef<NamedArray> all, std::optional<std::string> tag = {}) {
  Call call = emptyCall(function, std::move(tag));
  Ports inputs = Ports::inputsOf(function);
  Ports outputs = Ports::outputsOf(function);
  bool isAlone = lite::entryFunctions(function->getParentOfType<ModuleOp>()).size() == 1;
  auto namesPort = [&](StringRef name) {
    return inputs.findForArray(name) || outputs.findForArray(name);
  };
  // An array for this signature goes before one for all. Any other slash names another signature.
  std::vector<NamedArray> arrays;
  llvm::StringSet<> own;
  for (const auto &[name, array] : all)
    if (std::optional<StringRef> rest = nameWithin(function, name); rest && !namesPort(name))
      own.insert(arrays.emplace_back(rest->str(), array).name);
  llvm::copy_if(all, std::back_inserter(arrays), [&](const NamedArray &array) {
    return !own.contains(array.name) &&
           (namesPort(array.name) ||
            (isAlone ? !nameWithin(function, array.name) : !StringRef(array.name).contains('/')));
  });

  SmallVector<const NamedArray *> others;
  for (const NamedArray &array : arrays) {
    std::optional<unsigned> input = inputs.findForArray(array.name);
    std::optional<unsigned> output = outputs.findForArray(array.name);
    bool isOnly = arrays.size() == 1 && call.inputs.size() == 1;
    bool isLabels =
        !input && !isOnly && (array.name == "y" || (!output && namesLabels(array.name)));
    if (isLabels && (!call.labels || array.name == "y"))
      call.labels = array.array;
    if (isOnly || (input && !(output && call.inputs[*input])))
      fillOnce(call.inputs[input.value_or(0)], array);
    else if (output)
      fillOnce(call.recorded[*output], array);
    else if (!isLabels)
      others.push_back(&array);
  }
  for (auto [i, input] : llvm::enumerate(call.inputs)) {
    // `numpy.savez` gives such names to arrays that have none.
    std::string positional = text("arr_", i);
    for (const NamedArray *array : others)
      if (!input && (array->name == positional ||
                     (call.inputs.size() == 1 && (others.size() == 1 || array->name == "x"))))
        input = array->array;
  }
  noteLack(call, all);
  return call;
}

/// Of the signatures that the arrays name, or else of the default one.
std::vector<Call> plainCalls(ModuleOp module, ArrayRef<NamedArray> arrays) {
  SmallVector<FuncOp> named =
      llvm::filter_to_vector(lite::entryFunctions(module), [&](FuncOp entry) {
        return llvm::any_of(arrays,
                            [&](const NamedArray &array) { return nameWithin(entry, array.name); });
      });
  if (named.size() <= 1)
    return {plainCall(named.empty() ? signatureToCall(module, "") : named.front(), arrays)};
  std::vector<Call> calls;
  for (FuncOp function : named)
    calls.push_back(plainCall(function, arrays, text('@', lite::signatureOf(function))));
  return calls;
}

/// The call with this number among those of `function`.
Call numberedCall(FuncOp function, int64_t number, bool namesSignature, ArrayRef<Tensor> inputs) {
  StringRef key = namesSignature ? lite::signatureOf(function) : "";
  Call call =
      emptyCall(function, text(number == 0 ? "" : text(number), key.empty() ? "" : "@", key));
  llvm::copy(inputs, call.inputs.begin());
  return call;
}

/// A call for each seeded input, or for each sample of a data set.
std::vector<Call> numberedCalls(ModuleOp module, const CallOptions &options) {
  std::vector<Call> calls;
  SmallVector<FuncOp> functions = callableFunctions(module), entries = lite::entryFunctions(module);
  bool areSeveral = functions.size() > 1;
  for (FuncOp function : functions)
    for (int64_t i = 0; options.data.empty() && i < options.samples; ++i)
      calls.push_back(
          numberedCall(function, i, areSeveral, seededInputs(function, options.seed + i)));
  SampleFiles files(module, options.data, {}, Labels::Ignored);
  std::vector<int64_t> counts(entries.size());
  for (auto [entry, samples, index] : files.examples())
    calls.push_back(
        numberedCall(entries[entry], counts[entry]++, areSeveral, samples->load(index).inputs));
  if (calls.size() == 1)
    calls.front().tag.reset();
  return calls;
}

/// Whether the files have an input in common and record nothing, like the shards of a data set.
bool areShards(ModuleOp module, ArrayRef<NamedArray> arrays) {
  FuncOp first = lite::entryFunctions(module).front();
  Ports outputs = Ports::outputsOf(first);
  auto names = llvm::map_range(arrays, std::mem_fn(&NamedArray::name));
  return llvm::StringSet<>(llvm::from_range, names).size() < arrays.size() &&
         llvm::none_of(
             names,
             [&](StringRef name) { return outputs.findForArray(name) || parseRecordingKey(name); });
}

} // namespace

std::vector<Call> planCalls(ModuleOp module, const CallOptions &options) {
  if (options.data.empty() || !llvm::all_of(options.data, isArrayFile))
    return numberedCalls(module, options);
  auto files = llvm::map_to_vector(options.data, [](const auto &path) { return DataFile{path}; });
  std::vector<NamedArray> arrays = openNamed(files, [&] { return signatureToCall(module, ""); });
  if (areShards(module, arrays))
    return numberedCalls(module, options);
  std::vector<Call> calls =
      (isRecording(module, arrays) ? recordedCalls : plainCalls)(module, arrays);
  for (const Call &call : calls)
    require(call.lack.empty(), call.lack);
  return calls;
}

std::vector<Call> callsOf(FuncOp function, ArrayRef<DataFile> files) {
  auto module = function->getParentOfType<ModuleOp>();
  std::vector<NamedArray> arrays = openNamed(files, [&] { return function; });
  if (!isRecording(module, arrays))
    return {plainCall(function, arrays)};
  std::vector<Call> calls = recordedCalls(module, arrays);
  std::erase_if(calls, [&](const Call &call) { return call.function != function; });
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

} // namespace graphkiln::data
