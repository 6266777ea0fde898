#include "import/torch/format/Fields.h"
#include "support/Limits.h"

namespace graphkiln::torch {
namespace {

constexpr int64_t stridedLayout = 7;

Size readSize(const Json &json) {
  auto [kind, content] = choiceIn(json);
  if (kind == "as_int")
    return {integerIn(content), ""};
  std::optional<Json> hint = optionalField(content, "hint");
  Size size{hint ? integerIn(choiceIn(*hint).second) : -1, stringIn(field(content, "expr_str"))};
  require(!size.isStatic(), "a size has no expression");
  return size;
}

SmallVector<Size, 4> readSizes(const Json &json) {
  require(std::ssize(listIn(json)) <= limits::rank, "a rank is over the limit of ", limits::rank);
  return llvm::map_to_vector<4>(listIn(json), readSize);
}

double realIn(const Json &json) {
  constexpr double infinity = std::numeric_limits<double>::infinity();
  if (json.is_string()) {
    StringRef word = stringIn(json);
    require(word == "NaN" || word == "Infinity" || word == "-Infinity", "a float is ", quote(word));
    return word == "NaN" ? std::nan("") : (word == "Infinity" ? infinity : -infinity);
  }
  return ofKind<double>(json, "a number");
}

/// `kind` is what follows `as_` in the name of the union's member.
Argument argumentOf(StringRef kind, const Json &content) {
  Argument result;
  auto setNumber = [&](DType type, std::complex<double> number) {
    result.kind = Argument::Number;
    result.numberType = type;
    result.number = number;
  };
  if (kind == "none") {
    result.kind = Argument::None;
  } else if (kind == "tensor" || kind == "name") {
    result.kind = Argument::Named;
    result.name = stringIn(kind == "name" ? content : field(content, "name"));
    require(!result.name.empty(), "a tensor has no name");
    result.isOpaque = true;
  } else if (kind == "int" || kind == "bool") {
    result.isBool = kind == "bool";
    result.ints = {result.isBool ? ofKind<bool>(content, "a bool") : integerIn(content)};
    setNumber(result.isBool ? DType::Bool : DType::Int64, static_cast<double>(result.ints[0]));
  } else if (kind == "float") {
    setNumber(DType::Float64, realIn(content));
    result.floats = {static_cast<float>(result.number.real())};
  } else if (kind == "complex") {
    setNumber(DType::Complex128, {realIn(field(content, "real")), realIn(field(content, "imag"))});
    result.isOpaque = true;
  } else if (kind == "string" || kind == "operator") {
    result.strings = {stringIn(content)};
  } else if (kind == "graph") {
    result.kind = Argument::Subgraph;
    result.graph = std::make_shared<Graph>(readGraph(field(content, "graph")));
    result.isOpaque = true;
  } else if (content.is_array() && kind.consume_back("s")) {
    result.kind = Argument::List;
    result.isList = true;
    for (const Json &each : listIn(content)) {
      const Argument &item = result.items.emplace_back(argumentOf(kind, each));
      result.ints.append(item.ints);
      result.floats.append(item.floats);
      result.strings.append(item.strings);
      result.isOpaque |= item.isOpaque;
    }
  } else if (kind.starts_with("sym_") || kind == "optional_tensor") {
    return readArgument(content);
  } else {
    result.isOpaque = true;
  }
  return result;
}

void noteReads(Argument &argument, NodeDef &node) {
  if (argument.kind == Argument::Named) {
    argument.place = node.reads.size();
    node.reads.push_back(argument.name);
  }
  for (Argument &item : argument.items)
    noteReads(item, node);
}

NodeDef readNode(const Json &json) {
  NodeDef node;
  node.target = stringIn(field(json, "target"));
  node.target.consume_front("torch.ops.");
  for (const Json &input : listIn(field(json, "inputs"))) {
    Argument &argument = node.arguments.emplace_back(readArgument(field(input, "arg")));
    argument.key = stringIn(field(input, "name"));
    noteReads(argument, node);
  }
  for (const Json &each : listIn(field(json, "outputs"))) {
    Argument output = readArgument(each);
    for (const Argument &item : output.isList ? ArrayRef(output.items) : ArrayRef(output))
      node.outputs.push_back(item.name);
  }
  require(std::ssize(node.outputs) <= limits::results, "a node has too many results");
  auto optionalText = [](const std::optional<Json> &object, StringRef key) {
    std::optional<Json> found = object ? optionalField(*object, key) : std::nullopt;
    return found ? stringIn(*found) : "";
  };
  node.name = optionalText(json, "name");
  if (node.outputs.size() == 1 && !node.outputs.front().empty())
    node.name = node.outputs.front();
  node.moduleStack = optionalText(optionalField(json, "metadata"), "nn_module_stack");
  node.stackTrace = optionalText(optionalField(json, "metadata"), "stack_trace");
  return node;
}

} // namespace

DType Declaration::type() const {
  using enum DType;
  if (!isStrided)
    unsupported("sparse tensors are not supported");
  switch (typeNumber) {
  case 1: return UInt8;
  case 2: return Int8;
  case 3: return Int16;
  case 4: return Int32;
  case int64: return Int64;
  case float16: return Float16;
  case 7: return Float32;
  case float64: return Float64;
  case 10: return Complex64;
  case boolean: return Bool;
  case bfloat16: return BFloat16;
  case 28: return UInt16;
  case 34: return UInt32;
  case 35: return UInt64;
  case 9:
  case 11: unsupported("of complex numbers, only complex64 is supported");
  default: unsupported("8-bit floats and other new element types are not supported");
  }
}

lite::Shape Declaration::shape() const {
  lite::Dims dims;
  for (const Size &size : sizes)
    dims.push_back(size.isStatic() ? size.number : lite::Dim::derived(size.expression));
  return dims;
}

const Argument *NodeDef::find(StringRef key) const {
  auto found = std::ranges::find(arguments, key, &Argument::key);
  return found == arguments.end() || found->kind == Argument::None ? nullptr : &*found;
}

// The stack is `key,path,class;...`, outermost first.
std::string NodeDef::path() const {
  StringRef innermost = moduleStack.substr(moduleStack.rfind(';') + 1);
  StringRef module = innermost.split(',').second.split(',').first;
  return module.empty() ? name.str() : text(module, '/', name);
}

// A frame is `File "path", line 12, in forward`, and then its code.
std::string NodeDef::sourceLine() const {
  std::string line;
  for (StringRef frame : llvm::split(stackTrace, '\n')) {
    frame = frame.ltrim();
    if (!frame.consume_front("File \""))
      continue;
    auto [file, rest] = frame.split("\", line ");
    if (line.empty() || !(file.contains("/torch/nn/") || file.contains("-packages/torch/")))
      line = text(file.substr(file.find_last_of("/\\") + 1), ':', rest.take_while(llvm::isDigit));
  }
  return line;
}

const Declaration &Graph::declarationOf(StringRef name) const {
  auto found = declarations.find(name);
  require(found != declarations.end(), "the program does not declare ", quote(name));
  return found->second;
}

Declaration readDeclaration(const Json &json) {
  Declaration result{.typeNumber = integerIn(field(json, "dtype")),
                     .isStrided = integerIn(field(json, "layout")) == stridedLayout,
                     .sizes = readSizes(field(json, "sizes")),
                     .strides = readSizes(field(json, "strides")),
                     .offset = readSize(field(json, "storage_offset"))};
  if (std::optional<Json> device = optionalField(json, "device"))
    result.device = stringIn(field(*device, "type"));
  require(result.strides.size() == result.sizes.size() || !result.isStrided,
          "a tensor's strides do not fit its sizes");
  result.strides.resize(result.sizes.size());
  for (const Size &size : result.sizes)
    require(!size.isStatic() || (size.number >= 0 && size.number <= limits::axisSize), "size ",
            size.number, " is out of range");
  return result;
}

Argument readArgument(const Json &json) {
  auto [kind, content] = choiceIn(json);
  return argumentOf(kind.substr(3), content);
}

Graph readGraph(const Json &json) {
  Graph graph;
  llvm::append_range(graph.inputs, llvm::map_range(listIn(field(json, "inputs")), readArgument));
  llvm::append_range(graph.outputs, llvm::map_range(listIn(field(json, "outputs")), readArgument));
  for (const Json &node : listIn(field(json, "nodes")))
    graph.nodes.push_back(readNode(node));
  for (const auto &[name, declared] : objectIn(field(json, "tensor_values")))
    graph.declarations[name] = readDeclaration(declared);
  for (auto [key, type] : {std::pair{"sym_int_values", Declaration::int64},
                           {"sym_float_values", Declaration::float64},
                           {"sym_bool_values", Declaration::boolean}})
    if (std::optional<Json> numbers = optionalField(json, key))
      for (const auto &[name, value] : objectIn(*numbers))
        graph.declarations[name] = {.typeNumber = type, .isNumber = true};
  return graph;
}

} // namespace graphkiln::torch
