#pragma once

#include "import/Registry.h"
#include "import/torch/format/Program.h"

namespace graphkiln::torch {

struct Session;

/// A call of an op as its lowering sees it. Arguments go by their names in the op's schema, and one
/// that the lowering never asks for is refused.
///
/// Tensors arrive in their `computeType`, or in float64 if all are constants. A Python number may
/// stand for a tensor, and a computed number for a Python one.
class Node final : public importer::Node {
public:
  /// `operands` has a value for each of `def.reads`.
  Node(const NodeDef &def, const Graph &graph, Session &session, Builder &b, Values operands);

  /// Without `aten.`, the overload, and the underscore of an in-place op.
  StringRef op() const override;
  size_t inputCount() const override { return def.arguments.size(); }
  /// By position, for the arguments that no call leaves out.
  Value input(size_t index) const override { return valueOf(at(index)); }
  Value input(size_t index, DType type) const { return valueOf(at(index), type); }
  Value self() const { return input(0); }
  const Argument &at(size_t index) const;

  bool has(StringRef key) const { return hasAttr(key); }
  const Argument &argument(StringRef key) const;
  Value tensor(StringRef key) const { return valueOf(argument(key)); }
  Value tensor(StringRef key, DType type) const { return valueOf(argument(key), type); }
  /// These two are null for `None`.
  Value optional(StringRef key) const { return has(key) ? tensor(key) : Value(); }
  Value optional(StringRef key, DType type) const { return has(key) ? tensor(key, type) : Value(); }
  /// With a null value for each `None`.
  Values tensors(const Argument &list) const;
  Values tensors(StringRef key) const { return tensors(argument(key)); }
  /// As it was made, which may be quantised.
  Value raw(size_t index) const;
  Value valueOf(const Argument &given) const;
  Value valueOf(const Argument &given, DType type) const;

  /// int32 scalars, which may be known only at run time.
  Value size(StringRef key, std::optional<int64_t> fallback = {}) const;
  Values sizes(StringRef key) const;
  // These refuse what is known only at run time. An empty list counts as left out.
  double number(StringRef key, std::optional<double> fallback = {}) const;
  int64_t integer(StringRef key, std::optional<int64_t> fallback = {}) const;
  Ints integers(StringRef key, std::optional<Ints> fallback = {}) const;
  /// One for each of `count` axes, where a single one stands for all.
  Ints perAxis(StringRef key, int64_t count, std::optional<Ints> fallback = {}) const;
  /// Counted from the start. A scalar has an axis 0, as in PyTorch.
  int64_t axis(Value of, StringRef key = "dim", std::optional<int64_t> fallback = {}) const;

  const Declaration &declared(const Argument &given) const;
  const Declaration &result(size_t index = 0) const;
  size_t resultCount() const { return def.outputs.size(); }
  bool needsResult(size_t index) const;
  /// The type to compute a result in. Truth values count as int32, unless `keepsBool`.
  DType type(size_t index = 0, bool keepsBool = true) const;
  /// The first argument in the type of the first result.
  Value promoted() const { return input(0, type()); }

  /// Lowers the graph at that position, whose inputs it must not change.
  Values call(Builder &inner, size_t index, ArrayRef<Value> arguments) const;
  /// For an op that changes an argument without saying so in its name.
  void overwrite(StringRef key, Value value) const { writes.emplace_back(&argument(key), value); }
  void refuseUnread() const;
  /// The same call with another first tensor.
  Node appliedTo(Value first) const;

  const NodeDef &def;
  Session &session;
  /// Null if every result is needed.
  const llvm::DenseSet<StringRef> *needed = nullptr;
  mutable SmallVector<std::pair<const Argument *, Value>, 0> writes;

private:
  const importer::Attribute *lookUp(StringRef name) const override { return def.find(name); }
  Value sizeOf(const Argument &given) const;
  double numberOf(const Argument &given, StringRef key) const;

  const Graph &graph;
  Builder &b;
  Values operands;
  /// Whether it is being folded in float64.
  bool isWide;
};

/// Gives the results in order, with lists laid out flat. One that nothing needs may be null or left
/// off the end. Each is then cast to the type that the program declares, and must have its shape.
using Lowering = Values (*)(const Node &node, Builder &b);
/// For a view: what its first argument becomes when result `index` is overwritten by `changed`.
using WriteBack = Value (*)(const Node &node, Builder &b, Value changed, size_t index);

/// The general one: `view`, applied to the positions of the elements, tells where `changed`
/// belongs.
Value scatterBack(Builder &b, Value whole, Value changed, function_ref<Value(Value)> view);

/// Whether the results share memory with the first argument, so that writes to either show in both.
enum class Sharing : uint8_t {
  Never,
  Always,
  /// If the program gives both the same type, and the same order in memory.
  IfLayoutAllows,
  /// In a way that is not followed. After a write to either, the other cannot be read.
  Perhaps,
};

struct LoweringEntry {
  /// Without `aten.`. A name without an overload stands for all that have no entry of their own.
  /// `NAME_` is the same in place, and `NAME_copy` the copy of a view.
  const char *ops;
  Lowering lower;
  const char *note = "";
  Sharing sharing = Sharing::Never;
  /// Without one, the changed elements are scattered to the positions that the view reads.
  WriteBack writeBack = nullptr;
  bool takesComplex = false;
};

using Lowerings = importer::Registry<LoweringEntry>;

/// The entry for ops that only move elements, or otherwise know complex numbers.
constexpr LoweringEntry anyType(const char *ops, Lowering lower, const char *note = "") {
  return {ops, lower, note, Sharing::Never, nullptr, true};
}
constexpr LoweringEntry view(const char *ops, Lowering lower, WriteBack writeBack = nullptr,
                             Sharing sharing = Sharing::Always, const char *note = "") {
  return {ops, lower, note, sharing, writeBack, true};
}

/// How a node uses the lowering of its op.
struct Call {
  /// Null for an unsupported op.
  const LoweringEntry *entry = nullptr;
  StringRef op;
  Sharing sharing = Sharing::Never;
  /// What the results overwrite: the first argument of an in-place op, or `out`.
  const Argument *destination = nullptr;
};
Call callOf(const NodeDef &def);

} // namespace graphkiln::torch
