#pragma once

// An exported program, as its JSON describes it. Strings point into that JSON.

#include "import/Node.h"
#include "import/torch/format/Archive.h"

namespace graphkiln::torch {

/// A size or a stride.
struct Size {
  /// What the example had, if there is an expression. -1 for one that depends on the data.
  int64_t number = -1;
  /// As SymPy prints it. Empty for a static size.
  StringRef expression;

  bool isStatic() const { return expression.empty(); }
};

/// What the program says about a tensor, or about a number that it computes.
struct Declaration {
  /// Refuses a type or a layout that no .tflite file has.
  DType type() const;
  /// Equal expressions give equal sizes.
  lite::Shape shape() const;

  /// As the archive numbers them.
  static constexpr int64_t int64 = 5, float16 = 6, float64 = 8, boolean = 12, bfloat16 = 13;
  int64_t typeNumber = 0;
  bool isStrided = true;
  bool isNumber = false;
  SmallVector<Size, 4> sizes, strides;
  Size offset;
  StringRef device;
};

struct Graph;

/// The base holds what is known when the program is read.
struct Argument : importer::Attribute {
  enum Kind : uint8_t { None, Named, Number, List, Subgraph, Other };

  Kind kind = Other;
  /// What the op's schema calls it. Those of higher-order ops have no name.
  StringRef key;
  /// Of a tensor or a computed number, and its place among what the node reads.
  StringRef name;
  size_t place = 0;
  /// Bool, int64, float64 or complex128, as Python has it.
  DType numberType = DType::Int64;
  std::complex<double> number;
  std::vector<Argument> items;
  std::shared_ptr<const Graph> graph;
};

struct NodeDef {
  /// Null if it is left out or `None`.
  const Argument *find(StringRef key) const;
  /// `layer1.0.conv1/conv2d_1`
  std::string path() const;
  /// `model.py:12`: the innermost line outside PyTorch itself. May be empty.
  std::string sourceLine() const;

  /// `aten.add_.Tensor`
  StringRef target;
  StringRef name;
  std::vector<Argument> arguments;
  SmallVector<StringRef, 4> reads;
  /// With lists laid out flat. One that is no tensor or number is empty.
  SmallVector<StringRef, 1> outputs;
  StringRef moduleStack, stackTrace;
};

struct Graph {
  /// Refuses a name that is not declared.
  const Declaration &declarationOf(StringRef name) const;

  std::vector<Argument> inputs, outputs;
  std::vector<NodeDef> nodes;
  llvm::DenseMap<StringRef, Declaration> declarations;
};

/// A parameter, buffer or constant.
struct Weight {
  /// In the graph, and in the module.
  StringRef name, attribute;
  std::string file;
  Declaration layout;
  bool isPickled = false;
};

/// Refuses a weight that is pickled, or that reaches outside its file. An axis of stride 0 gets
/// size 1.
Tensor loadWeight(const Archive &archive, const Weight &weight);

struct Port {
  std::string key;
  Argument value;
};

struct Program {
  std::string name;
  Graph graph;
  std::vector<Weight> weights;
  std::vector<Port> inputs, outputs;
  /// Of a program without in-place ops: a weight or an input, and the tensor that it becomes.
  std::vector<std::pair<StringRef, StringRef>> updates;
  /// The least and the most that an open size may be, by its expression.
  llvm::DenseMap<StringRef, std::pair<int64_t, int64_t>> ranges;
  /// Keeps the strings alive.
  std::vector<std::shared_ptr<const void>> documents;
};

Program readProgram(const Archive &archive, const std::string &name);

} // namespace graphkiln::torch
