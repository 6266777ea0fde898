#include "runtime/rewrites/Groups.h"
#include "runtime/split/Reach.h"

namespace graphkiln::runtime {
using namespace lite;

namespace {

/// The channels of one group, from weights or a bias. What is stored stays in its format.
Value channelsOfGroup(Builder &b, Value weights, Span span) {
  if (isAbsent(weights))
    return weights;
  if (constantOf(weights))
    return partOfConstant(b, weights, 0, span);
  if (Value stored = undequantized(weights); constantOf(stored))
    return b.op<DequantizeOp>(partOfConstant(b, stored, 0, span));
  return b.slice(weights, 0, span.begin, span.size());
}

// conv(x, w) in groups  ->  concatenation(conv(each part of x, its part of w))
LogicalResult separateGroups(Conv2DOp op, Rewriter &rewriter) {
  constexpr int64_t mostGroups = 2048;
  Value input = op.getInput(), filter = op.getFilter();
  if (!shapeOf(filter).isStatic() || !shapeOf(input).hasRank() || !shapeOf(input)[-1].isStatic() ||
      bytesOf(filter) == 0)
    return rewriter.decline("the channels are not known");
  int64_t groups = loadedSizes(input).back() / loadedSizes(filter).back();
  if (groups < 2 || groups > mostGroups)
    return rewriter.decline("it has no groups, or too many");
  Value stored = undequantized(filter);
  if (stored.getDefiningOp<StoredOp>() ||
      (isQuantized(stored) && !gridOf(stored) &&
       (!constantOf(stored) || !channelScalesOf(stored.getType()))))
    return rewriter.decline("its weights cannot be cut");
  int64_t channels = loadedSizes(filter).front() / groups;
  Values results = rewriter.split(input, -1, groups);
  for (auto [group, part] : llvm::enumerate(results)) {
    Span span{static_cast<int64_t>(group) * channels, static_cast<int64_t>(group + 1) * channels};
    part = rewriter
               .recreate(op, {part, channelsOfGroup(rewriter, filter, span),
                              channelsOfGroup(rewriter, op.getBias(), span)})
               .front();
  }
  return rewriter.replaceWith(rewriter.concat(results, -1));
}

const Rewrite separatedGroups(group::forms, "separate-groups", separateGroups, 0);

} // namespace
} // namespace graphkiln::runtime
