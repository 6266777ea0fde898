#include "decompose/nn/Attention.h"
#include "decompose/array/Matrix.h"
#include "decompose/array/Statistics.h"
#include "import/torch/lowerings/Common.h"

namespace graphkiln::torch {
namespace {

/// Bool or float, and null if it hides nothing. It broadcasts to the scores.
Value maskOf(const Node &node, Builder &b, Value scores) {
  Value mask = node.optional("attn_mask");
  while (mask && mask.getDefiningOp<BroadcastToOp>())
    mask = mask.getDefiningOp()->getOperand(0);
  bool isBool = !mask || dtypeOf(mask) == DType::Bool;
  if (mask && splatOf(mask) == (isBool ? 1.0 : 0.0))
    mask = {};
  if (!node.boolAttr("is_causal"))
    return mask ? withAnAxis(b, mask) : mask;
  Value isPast = b.lessEqual(array::diagonalOffsets(b, scores), 0);
  if (!mask)
    return isPast;
  return isBool ? b.logicalAnd(isPast, mask) : b.select(isPast, mask, -infinity);
}

/// A query that sees no key gives zeros. A finite bias keeps its weights from being NaN.
Value attendWhere(const Node &node, Builder &b, Value scores, Value mask, Value values) {
  Value bias = b.select(mask, 0, std::numeric_limits<float>::lowest());
  Value result = nn::attend(b, b.add(scores, bias), {}, values).second;
  Value seesAny = b.reduce<ReduceAnyOp>(mask, rankOf(mask) - 1, true);
  return !node.has("attn_mask") || splatOf(seesAny) == 1.0 ? result
                                                           : b.mul(result, toFloat(b, seesAny));
}

Values attention(const Node &node, Builder &b) {
  if (node.number("dropout_p", 0) != 0)
    unsupported("the model is in training mode\ncall its eval() before the export");
  Values parts{node.input(0), node.input(1), node.input(2)};
  int64_t rank = std::max({rankOf(parts[0]), rankOf(parts[1]), rankOf(parts[2])});
  int64_t added = std::max<int64_t>(4 - rank, 0);
  for (Value &part : parts)
    part = array::withUnitAxes(b, part, rank + added - rankOf(part), 0);
  if (node.boolAttr("enable_gqa") && rank > 4)
    for (Value &part : llvm::drop_begin(parts))
      part = nn::repeatHeads(b, part, parts[0], rank - 3);
  // One head of the query may meet several of the keys.
  if (shapeOf(parts[0])[1] == 1 && shapeOf(parts[1])[1] != 1) {
    Values sizes = b.dims(parts[0]);
    sizes[1] = b.dim(parts[1], 1);
    parts[0] = b.broadcastTo(parts[0], vectorOf(b, sizes));
  }
  std::optional<float> scale;
  if (node.has("scale"))
    scale = static_cast<float>(node.number("scale"));
  Value scores = nn::attentionScores(b, parts[0], parts[1], scale);
  Value mask = maskOf(node, b, scores);
  bool isBool = mask && dtypeOf(mask) == DType::Bool;
  Value result = isBool ? attendWhere(node, b, scores, mask, parts[2])
                        : nn::attend(b, scores, mask, parts[2]).second;
  result = b.squeeze(result, sequence(0, added));
  if (!node.needsResult(1))
    return {result};
  Value bias = isBool ? b.select(mask, 0, -infinity) : mask;
  return {result, b.squeeze(array::logSumExp(b, plusOptional(b, scores, bias), 3), {3})};
}

const Lowerings attentionLowerings = {
    {"scaled_dot_product_attention _scaled_dot_product_flash_attention_for_cpu", attention,
     "Without dropout."},
};

} // namespace
} // namespace graphkiln::torch
