#pragma once

// Runs a graph on symbolic values. PyTorch's tensors change in place and share memory, so a name
// stands for a slot, whose value is the one that it has by now.

#include "import/torch/Lowering.h"
#include "import/torch/Session.h"

#include <deque>

namespace graphkiln::torch {

struct Slot {
  /// Kept outside the IR, so that a weight that was folded away is freed.
  struct Constant {
    Tensor tensor;
    Type elementType;
  };
  /// With a node if that is not on record yet.
  struct Refused {
    const NodeDef *writer = nullptr;
    std::string why;
  };
  /// How a view is computed from its first operand.
  struct Origin {
    const NodeDef *def;
    const Graph *graph;
    size_t result;
    SmallVector<Slot *, 2> operands;
  };

  std::variant<std::monostate, Value, Constant, const Weight *, Refused> content;
  std::optional<Origin> origin;
  /// The slot that owns the memory, and the number of views on the way there.
  Slot *root = this;
  int64_t depth = 0;
  /// Of a root, the writes so far. Of a view, those that its content has seen.
  int64_t version = 0;
  /// Other roots that may share its memory.
  SmallVector<Slot *, 0> neighbours;
  /// Whether more than its one name needs the content.
  bool isShared = false;
};

class Scope {
public:
  /// `slots` outlives the scope, and those of its regions.
  Scope(Session &session, const Graph &graph, std::deque<Slot> &slots, mlir::OpBuilder &inserter)
      : session(session), graph(graph), slots(slots), inserter(inserter) {}

  /// A name that is bound before the run is not computed.
  Slot &bind(StringRef name, Value value);
  Slot &bind(StringRef name, const Weight &weight);
  void bind(StringRef name, Slot &slot);
  /// Keeps the value that a tensor has when it is made.
  Slot &snapshotOf(StringRef name);

  /// Lowers what `wanted` needs, and every node that may write.
  void run(ArrayRef<StringRef> wanted);

  Slot &slotOf(StringRef name);
  Value read(Builder &b, Slot &slot);
  /// A tensor, or a Python number as a scalar.
  Value read(Builder &b, const Argument &output);
  void write(Builder &b, Slot &slot, Value value, const NodeDef *writer = nullptr);

private:
  std::vector<const NodeDef *> schedule(ArrayRef<StringRef> wanted);
  void lowerOrRecord(const NodeDef &def);
  void lowerNode(Builder &b, const NodeDef &def, const Call &call);
  void inlineRegion(const NodeDef &def);
  void bindResult(const NodeDef &def, size_t index, Value value, Sharing sharing);
  void markRefused(const NodeDef &def, const Call &call);
  Values operandsOf(Builder &b, const Slot::Origin &origin, Value first);
  Slot &define(StringRef name);

  Session &session;
  const Graph &graph;
  std::deque<Slot> &slots;
  mlir::OpBuilder &inserter;
  llvm::DenseMap<StringRef, Slot *> names, snapshots;
  llvm::DenseSet<StringRef> needed;
  llvm::DenseMap<StringRef, const NodeDef *> lastReaders;
};

/// Lowers a branch or a loop's body, which must not write to its inputs.
Values lowerPure(Builder &b, Session &session, const Graph &graph, ArrayRef<Value> arguments);

/// Runs a node's lowering, or passes it on as a custom op, and fits the results to their
/// declarations. `writes` receives what else it overwrites.
Values lowerCall(Builder &b, const NodeDef &def, const Graph &graph, Session &session,
                 Values operands, const llvm::DenseSet<StringRef> *needed = nullptr,
                 SmallVector<std::pair<const Argument *, Value>, 0> *writes = nullptr);
bool isCustomOp(const NodeDef &def, const Session &session);

} // namespace graphkiln::torch
