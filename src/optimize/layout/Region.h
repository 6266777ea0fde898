#pragma once

#include "optimize/layout/MinCut.h"
#include "optimize/layout/Relayout.h"

#include "llvm/ADT/MapVector.h"

namespace graphkiln::optimizer {

/// Connected ops that could each work in one other layout, and the values between and around them.
class Region {
public:
  /// Grows from `seed` permuted by `permutation`, over the ops that `admits` lets in.
  Region(Value seed, ArrayRef<int64_t> permutation, function_ref<bool(Operation *)> admits);

  /// The other layout of each value.
  const llvm::MapVector<Value, Ints> &layouts() const { return values; }

  auto ops() const { return llvm::make_first_range(members); }

  /// The ops that should change their layout for the fewest, then the smallest, transposes.
  /// `absorbs` tells which other users take a transposed operand at no cost.
  SmallVector<std::pair<Operation *, Relayout>>
  bestChanges(function_ref<bool(Operation *, ArrayRef<int64_t>)> absorbs);

private:
  struct Member {
    Relayout relayout;
    MinCut::Node node;
  };

  void addValue(Value value, ArrayRef<int64_t> permutation);
  void addOp(Operation *op, const Relayout &relayout);
  /// The node that decides in which layout a member reads or writes `value`.
  MinCut::Node nodeFor(Value value, MinCut::Node member, ArrayRef<int64_t> permutation);
  /// Nothing for a use that takes either layout at the same cost.
  std::optional<MinCut::Node> sideOfTranspose(Operation *transpose, ArrayRef<int64_t> permutation);
  bool linksBothLayouts(Operation *transpose, ArrayRef<int64_t> permutation) const;
  void chargeProducer(Value value, SmallVector<MinCut::Node> users);

  llvm::MapVector<Value, Ints> values;
  llvm::MapVector<Operation *, Member> members;
  /// The uses by which members read a value in the layout that they work in.
  llvm::DenseSet<mlir::OpOperand *> followingUses;
  /// The source stands for the present layout, and the sink for the other.
  MinCut cut;
};

} // namespace graphkiln::optimizer
