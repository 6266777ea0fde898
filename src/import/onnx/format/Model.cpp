#include "import/onnx/format/Model.h"

#include "support/Limits.h"
#include "support/Protobuf.h"

namespace graphkiln::onnx {
namespace {

StringRef canonicalDomain(StringRef domain) { return domain == "ai.onnx" ? "" : domain; }

StoredTensor denseTensor(StringRef message) {
  enum : uint8_t { Name = 8 };
  return {bytesField(message, Name), message};
}

StoredTensor sparseTensor(StringRef message) {
  enum : uint8_t { Values = 1 };
  return {denseTensor(bytesField(message, Values)).name, message, true};
}

void parseOpset(StringRef message, Opsets &opsets) {
  enum : uint8_t { Domain = 1, Version = 2 };
  StringRef domain = canonicalDomain(bytesField(message, Domain));
  forEachField(message, [&](const Field &field) {
    if (field.number() == Version)
      opsets[domain] = field.integer();
  });
}

std::vector<DeclaredDim> parseShape(StringRef message) {
  enum : uint8_t { Dim = 1 };
  enum : uint8_t { Size = 1, Name = 2 };
  std::vector<DeclaredDim> dims;
  forEachField(message, [&](const Field &entry) {
    if (entry.number() != Dim)
      return;
    DeclaredDim &dim = dims.emplace_back();
    forEachField(entry.bytes(), [&](const Field &field) {
      if (field.number() == Size)
        dim.size = field.integer();
      else if (field.number() == Name)
        dim.name = field.bytes();
    });
  });
  return dims;
}

ValueInfo parseValueInfo(StringRef message) {
  enum : uint8_t { Name = 1, Type = 2 };
  enum : uint8_t { TensorType = 1, Denotation = 6 };
  enum : uint8_t { ElementType = 1, Shape = 2 };
  ValueInfo info;
  info.name = bytesField(message, Name);
  StringRef type = bytesField(message, Type);
  forEachField(type, [&](const Field &field) {
    info.isTensor &= field.number() == TensorType || field.number() == Denotation;
  });
  forEachField(bytesField(type, TensorType), [&](const Field &field) {
    if (field.number() == ElementType)
      info.elementType = field.integer();
    else if (field.number() == Shape)
      info.shape = parseShape(field.bytes());
  });
  return info;
}

ValueInfo untyped(StringRef name) {
  ValueInfo info;
  info.name = name;
  return info;
}

void appendCaptures(const Graph &graph, std::vector<StringRef> &captures) {
  llvm::DenseSet<StringRef> known{""};
  for (const ValueInfo &input : graph.inputs)
    known.insert(input.name);
  for (const StoredTensor &initializer : graph.initializers)
    known.insert(initializer.name);
  for (const NodeDef &node : graph.nodes)
    known.insert_range(node.outputs);

  auto read = [&](StringRef name) {
    if (known.insert(name).second)
      captures.push_back(name);
  };
  for (const NodeDef &node : graph.nodes) {
    llvm::for_each(node.inputs, read);
    llvm::for_each(node.captures, read);
  }
  for (const ValueInfo &output : graph.outputs)
    read(output.name);
}

/// Parses the messages that can hold one another, and bounds their number and depth.
class Parser {
public:
  Graph graph(StringRef message) {
    enum : uint8_t { Node = 1, Dense = 5, Input = 11, Output = 12, Annotation = 13, Sparse = 15 };
    require(++depth <= limits::nesting, "graphs are nested more than ", limits::nesting, " deep");
    Graph result;
    forEachField(message, [&](const Field &field) {
      switch (field.number()) {
      case Node: return result.nodes.push_back(node(field.bytes()));
      case Dense: return result.initializers.push_back(denseTensor(field.bytes()));
      case Sparse: return result.initializers.push_back(sparseTensor(field.bytes()));
      case Input: return result.inputs.push_back(parseValueInfo(field.bytes()));
      case Output: return result.outputs.push_back(parseValueInfo(field.bytes()));
      case Annotation: return result.annotations.push_back(parseValueInfo(field.bytes()));
      default: return;
      }
    });
    --depth;
    return result;
  }

  void addFunction(StringRef message, Model &model) {
    enum : uint8_t { Name = 1, Input = 4, Output = 5, Node = 7, Opset = 9, Domain = 10 };
    enum : uint8_t { Default = 11, Overload = 13 };
    StringRef name = bytesField(message, Name);
    auto [entry, isNew] = model.functions.try_emplace(
        {canonicalDomain(bytesField(message, Domain)), name, bytesField(message, Overload)});
    require(isNew, "function ", quote(name), " is defined twice");
    Function &function = entry->second;
    forEachField(message, [&](const Field &field) {
      switch (field.number()) {
      case Input: return function.body.inputs.push_back(untyped(field.bytes()));
      case Output: return function.body.outputs.push_back(untyped(field.bytes()));
      case Node: return function.body.nodes.push_back(node(field.bytes()));
      case Opset: return parseOpset(field.bytes(), function.opsets);
      case Default: return function.defaults.push_back(attribute(field.bytes()));
      default: return;
      }
    });
  }

private:
  NodeDef node(StringRef message) {
    enum : uint8_t { Input = 1, Output, Name, Op, Attr, Domain = 7, Overload };
    require(++nodeCount <= limits::nodes, "the model has more than ", limits::nodes, " nodes");
    NodeDef result;
    forEachField(message, [&](const Field &field) {
      switch (field.number()) {
      case Input: result.inputs.push_back(field.bytes()); break;
      case Output: result.outputs.push_back(field.bytes()); break;
      case Name: result.name = field.bytes(); break;
      case Op: result.op = field.bytes(); break;
      case Attr: result.attributes.push_back(attribute(field.bytes())); break;
      case Domain: result.domain = canonicalDomain(field.bytes()); break;
      case Overload: result.overload = field.bytes(); break;
      default: break;
      }
    });
    require(std::ssize(result.outputs) <= limits::results, "node ", quote(result.label()),
            " has more than ", limits::results, " outputs");
    for (const Attribute &entry : result.attributes)
      if (entry.graph)
        appendCaptures(*entry.graph, result.captures);
    return result;
  }

  Attribute attribute(StringRef message) {
    enum : uint8_t { Name = 1, Float, Int, String, Dense, Body, FloatList, IntList, StringList };
    enum : uint8_t { Kind = 20, Reference, Sparse };
    enum : uint8_t { FloatsKind = 6, StringsKind = 8 };
    Attribute result;
    forEachField(message, [&](const Field &field) {
      switch (field.number()) {
      case Name: result.name = field.bytes(); break;
      case Kind:
        result.isList = field.integer() >= FloatsKind && field.integer() <= StringsKind;
        break;
      case Reference: result.reference = field.bytes(); break;
      case Float:
      case FloatList: field.appendFloats(result.floats); break;
      case Int:
      case IntList: field.appendIntegers(result.ints); break;
      case String:
      case StringList: result.strings.push_back(field.bytes()); break;
      case Dense: result.tensor = denseTensor(field.bytes()); break;
      case Sparse: result.tensor = sparseTensor(field.bytes()); break;
      case Body: result.graph = std::make_shared<Graph>(graph(field.bytes())); break;
      default: break;
      }
    });
    require(!result.name.empty(), "an attribute has no name");
    result.isOpaque = result.tensor || result.graph;
    return result;
  }

  int64_t depth = 0;
  int64_t nodeCount = 0;
};

/// The format is only a guess from the first bytes, so the refusal names it.
void requireWholeFields(StringRef file) {
  try {
    forEachField(file, [](const Field &) {});
  } catch (const Error &) {
    refuse("the ONNX file is damaged or cut short");
  }
}

} // namespace

const Function *Model::functionFor(const NodeDef &node) const {
  auto found = functions.find({node.domain, node.op, node.overload});
  return found == functions.end() ? nullptr : &found->second;
}

Model readModel(const ModelFiles &files, StringRef path) {
  enum : uint8_t { MainGraph = 7, Opset = 8, LocalFunction = 25 };
  Model model;
  model.path = path;
  model.file = files.read(path);
  requireWholeFields(model.file.str());
  Parser parser;
  int graphs = 0;
  forEachField(model.file.str(), [&](const Field &field) {
    if (field.number() == MainGraph) {
      model.graph = parser.graph(field.bytes());
      ++graphs;
    } else if (field.number() == Opset) {
      parseOpset(field.bytes(), model.opsets);
    } else if (field.number() == LocalFunction) {
      parser.addFunction(field.bytes(), model);
    }
  });
  require(graphs == 1, "the ONNX file has ", counted(graphs, "graph"), " rather than one");
  require(!model.opsets.empty(), "the ONNX file names no opset, so it may be cut short");
  return model;
}

} // namespace graphkiln::onnx
