#include "import/torch/format/Fields.h"

namespace graphkiln::torch {
namespace {

constexpr int64_t schemaVersion = 8;

Json readDocument(const Archive &archive, const std::string &path, Program &program) {
  Bytes content = archive.read(path);
  try {
    auto document = std::make_shared<JsonDocument>();
    program.documents.push_back(document);
    return parseInto(*document, content.str());
  } catch (const Error &error) {
    throw error.within(quote(path));
  }
}

/// By their names in the module.
llvm::DenseMap<StringRef, Weight> storedWeights(const Archive &archive, Program &program) {
  llvm::DenseMap<StringRef, Weight> weights;
  for (StringRef kind : {"weights", "constants"}) {
    std::string folder = text("data/", kind, '/');
    std::string path = text(folder, program.name, '_', kind, "_config.json");
    if (!archive.contains(path) && archive.contains(text(folder, program.name, ".pt")))
      unsupported("its weights are pickled, as PyTorch 2.8 saved them\nload and save it again "
                  "with PyTorch 2.9 or later");
    for (const auto &[name, entry] :
         objectIn(field(readDocument(archive, path, program), "config"))) {
      Weight &weight = weights[name];
      weight.attribute = name;
      weight.file = folder + stringIn(field(entry, "path_name")).str();
      weight.isPickled = ofKind<bool>(field(entry, "use_pickle"), "a bool");
      if (!weight.isPickled)
        weight.layout = readDeclaration(field(entry, "tensor_meta"));
    }
  }
  return weights;
}

StringRef attributeIn(const Json &spec) {
  for (StringRef key : {"parameter_name", "buffer_name", "tensor_constant_name"})
    if (std::optional<Json> name = optionalField(spec, key))
      return stringIn(*name);
  return "";
}

StringRef tensorIn(const Json &spec) { return stringIn(field(field(spec, "arg"), "name")); }

/// Gives a port a key that no earlier one has.
void addPort(std::vector<Port> &ports, llvm::StringMap<int64_t> &uses, std::string key,
             Argument value) {
  while (int64_t earlier = uses[key]++)
    key += text('_', earlier);
  ports.push_back({std::move(key), std::move(value)});
}

void readInputs(const Archive &archive, const Json &specs, std::vector<std::string> keys,
                Program &program) {
  llvm::DenseMap<StringRef, Weight> stored = storedWeights(archive, program);
  llvm::StringMap<int64_t> uses;
  size_t position = 0;
  for (const Json &each : listIn(specs)) {
    auto [kind, spec] = choiceIn(each);
    if (kind == "user_input" || kind == "constant_input") {
      require(position++ < keys.size(), "the program has more inputs than `forward`");
      Argument value = kind == "user_input" ? readArgument(field(spec, "arg")) : Argument();
      if (value.kind == Argument::Named)
        addPort(program.inputs, uses, keys[position - 1], value);
    } else if (kind == "custom_obj") {
      unsupported("it holds a pickled object of C++, which is never loaded");
    } else if (kind != "token") {
      auto found = stored.find(attributeIn(spec));
      require(found != stored.end(), "the archive lacks the weight ", quote(attributeIn(spec)));
      program.weights.emplace_back(found->second).name = tensorIn(spec);
    }
  }
}

void readOutputs(const Json &specs, std::vector<std::string> keys, Program &program) {
  llvm::DenseMap<StringRef, StringRef> weightNames;
  for (const Weight &weight : program.weights)
    weightNames[weight.attribute] = weight.name;
  llvm::StringMap<int64_t> uses;
  size_t position = 0;
  for (const Json &each : listIn(specs)) {
    auto [kind, spec] = choiceIn(each);
    if (kind == "user_output") {
      require(position < keys.size(), "the program has more outputs than `forward`");
      const std::string &key = keys[position++];
      Argument value = readArgument(field(spec, "arg"));
      if (value.kind == Argument::Named || value.kind == Argument::Number)
        addPort(program.outputs, uses, key.empty() ? text("output_", program.outputs.size()) : key,
                value);
    } else if (kind == "user_input_mutation") {
      program.updates.emplace_back(stringIn(field(spec, "user_input_name")), tensorIn(spec));
    } else if (kind.ends_with("_mutation")) {
      program.updates.emplace_back(weightNames.lookup(attributeIn(spec)), tensorIn(spec));
    } else if (kind != "token") {
      unsupported("it computes gradients\nexport the model for inference");
    }
  }
}

void readRanges(const Json &constraints, Program &program) {
  for (const Port &input : program.inputs)
    for (const Size &size : program.graph.declarationOf(input.value.name).sizes) {
      StringRef symbol = size.expression;
      std::optional<Json> range = symbol.consume_front("Symbol('")
                                      ? optionalField(constraints, symbol.split('\'').first)
                                      : std::nullopt;
      auto bound = [&](StringRef key, int64_t fallback) {
        std::optional<Json> found = optionalField(*range, key);
        return found && found->is_int64() ? integerIn(*found) : fallback;
      };
      if (range)
        program.ranges[size.expression] = {bound("min_val", 0), bound("max_val", INT32_MAX)};
    }
}

} // namespace

Program readProgram(const Archive &archive, const std::string &name) {
  Program program;
  program.name = name;
  Json root = readDocument(archive, text("models/", name, ".json"), program);
  if (int64_t major = integerIn(field(field(root, "schema_version"), "major"));
      major != schemaVersion)
    unsupported("it has schema ", major, ", and only ", schemaVersion,
                " is supported\nPyTorch 2.9 to 2.14 write that");
  Json module = field(root, "graph_module");
  program.graph = readGraph(field(module, "graph"));
  auto calls = listIn(field(module, "module_call_graph"));
  require(!calls.empty(), "the program does not describe its `forward`");
  Json call = field(calls.front(), "signature");
  Json signature = field(module, "signature");
  readInputs(archive, field(signature, "input_specs"), inputKeys(call), program);
  readOutputs(field(signature, "output_specs"), outputKeys(call), program);
  readRanges(field(root, "range_constraints"), program);
  return program;
}

} // namespace graphkiln::torch
