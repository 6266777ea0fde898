#pragma once

// The steps that compute a run of layers part by part, so that no tensor within it is ever whole.

#include "runtime/split/Reach.h"

namespace graphkiln::runtime {

struct SplitLayer {
  Operation *op;
  /// Among the operators of its function.
  size_t position;
  int64_t axis;
  Reach reach;
  /// For each operand, the index of the layer that makes it; else beyond every layer.
  SmallVector<size_t, 4> sources;
  /// Of the result along the axis.
  int64_t size = 0;
  /// For one position along the axis.
  int64_t bytes = 0, work = 0, scratch = 0;
  /// What each further run adds to the interpreter's records.
  int64_t records = 0;
  /// The bytes of its result, less those of its largest computed operand.
  int64_t growth = 0;
};

/// `ops[last]`, and going back from it, the ops that can be computed in the parts of its `axis`.
/// Only the first result is read by other ops, so any prefix of these can be split.
std::vector<SplitLayer> layersEndingAt(ArrayRef<Operation *> ops, size_t last, int64_t axis);

/// What becomes of the positions that two parts share.
enum class Overlap : uint8_t { Kept, RepeatedWhereWide, Repeated };

struct SplitStyle {
  int64_t parts = 2;
  Overlap overlap = Overlap::Kept;
  /// Whether a convolution that shrinks its input spares a padded copy, for a little more work.
  bool keepsPadding = false;
  /// Whether each part is written into the whole result at once, or all are joined at the end.
  bool updatesResult = false;
};

struct SplitCost {
  /// The most that is held at once, counted from what is held at the start.
  int64_t peak = 0;
  /// Both are what the split adds.
  int64_t records = 0, work = 0;
};

class Schedule {
public:
  Schedule(ArrayRef<SplitLayer> layers, const SplitStyle &style);

  /// `spent` are the operands from outside that nothing reads afterwards.
  SplitCost cost(ArrayRef<Value> spent, bool overwrites) const;
  size_t length() const { return steps.size(); }
  /// Puts the steps in the place of the layers.
  void build() const;

private:
  enum class Action : uint8_t { Take, Compute, Pad, Slice, Join, Extend, Update };
  /// Each makes one tensor, and is known by its index.
  struct Step {
    Action action;
    /// The layer that it works for.
    size_t layer;
    int64_t axis;
    Span span;
    int64_t bytes;
    SmallVector<size_t, 2> inputs = {};
    Stint stint = {};
    Value taken = {};
    /// Steps run in the order of this, and then of their indices.
    size_t turn = 0;
  };
  struct Piece {
    size_t step;
    Span valid;
  };

  size_t add(Step step);
  size_t take(size_t layer, Value value);
  size_t slice(size_t source, int64_t axis, Span held, Span wanted);
  size_t join(ArrayRef<size_t> parts);
  size_t gather(size_t layer, Span wanted);
  void compute(size_t layer, Span wanted, const Stint &stint);
  void addPart(Span wanted);
  bool keeps(size_t layer) const;
  Value buildStep(Builder &b, const Step &step, ArrayRef<Value> inputs) const;

  ArrayRef<SplitLayer> layers;
  SplitStyle style;
  std::vector<Step> steps;
  std::vector<size_t> order;
  /// For each layer, what is there of its result.
  std::vector<SmallVector<Piece>> pieces;
  llvm::SmallDenseMap<Value, size_t> taken;
  /// The first step of the part at hand.
  size_t partStart = 0;
};

} // namespace graphkiln::runtime
