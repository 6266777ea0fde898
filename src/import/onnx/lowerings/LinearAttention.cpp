// A recurrence whose state is a matrix for each head, to which each token adds `key^T value`.

#include "decompose/Scan.h"
#include "decompose/nn/Attention.h"
#include "decompose/nn/Products.h"
#include "import/onnx/lowerings/Common.h"

namespace graphkiln::onnx {
namespace {

/// Each is [batch, time, heads, size]. The last two are null unless the rule has them.
struct TokenInputs {
  Value queries, keys, values, decays, rates;
};

TokenInputs tokenInputsOf(const Node &node, Builder &b) {
  enum : uint8_t { Decay = 4, Rate };
  auto [isGated, isDelta] =
      node.choiceAttr<std::pair<bool, bool>>("update_rule", {{"gated_delta", {true, true}},
                                                             {"linear", {false, false}},
                                                             {"gated", {true, false}},
                                                             {"delta", {false, true}}});
  int64_t keyHeads = node.intAttr("kv_num_heads");
  int64_t heads = node.intAttr("v_num_heads", 0) == 0 ? keyHeads : node.intAttr("v_num_heads");
  TokenInputs tokens{nn::splitHeads(b, node.input(0), node.intAttr("q_num_heads")),
                     nn::splitHeads(b, node.input(1), keyHeads),
                     nn::splitHeads(b, node.input(2), heads),
                     {},
                     {}};
  float scale = node.floatAttr("scale", 0);
  tokens.queries =
      nn::scaledQuery(b, tokens.queries, scale == 0 ? std::nullopt : std::optional(scale));
  tokens.keys = nn::repeatHeads(b, tokens.keys, tokens.values, 2);
  if (heads != keyHeads)
    tokens.queries = nn::repeatHeads(b, tokens.queries, tokens.values, 2);
  if (isGated)
    tokens.decays = b.op<lite::ExpOp>(nn::splitHeads(b, node.input(Decay), heads));
  if (isDelta)
    tokens.rates = b.expandDims(node.input(Rate), -1);
  return tokens;
}

Values linearAttention(const Node &node, Builder &b) {
  // This only says how a kernel might divide the work.
  node.ignoreAttrs({"chunk_size"});
  TokenInputs tokens = tokenInputsOf(node, b);
  Value values = tokens.values;
  Value initial = node.optionalInput(3);
  if (!initial)
    initial = b.fill(
        b.vector({b.dim(values, 0), b.dim(values, 2), b.dim(tokens.keys, 3), b.dim(values, 3)}),
        b.scalarLike(values, 0));

  auto step = [&](Builder &inner, Value time, ArrayRef<Value> states) {
    auto row = [&](Value x) { return inner.expandDims(inner.gather(x, time, 1), -2); };
    auto column = [&](Value x) { return inner.expandDims(inner.gather(x, time, 1), -1); };
    Value state = tokens.decays ? inner.mul(states[0], column(tokens.decays)) : states[0];
    Value update = row(values);
    if (tokens.rates) {
      update = inner.sub(update, nn::matMul(inner, row(tokens.keys), state));
      update = inner.mul(update, row(tokens.rates));
    }
    state = inner.add(state, inner.mul(column(tokens.keys), update));
    Value query = row(tokens.queries);
    Value read = nn::matMul(inner, query, nn::repeatHeads(inner, state, query, 1));
    StepResult result{{state}, {array::mergeAxes(inner, read, {1, 3})}};
    if (node.needsOutput(2))
      result.outputs.push_back(state);
    return result;
  };
  StepResult last =
      runSteps(b, {b.dim(values, 1), {}, node.session().options.unroll}, initial, step);
  Values results{b.moveAxis(last.outputs[0], 0, 1), last.states[0]};
  if (node.needsOutput(2))
    results.push_back(b.moveAxis(last.outputs[1], 0, 1));
  return results;
}

const Lowerings linearAttentionLowerings = {{"LinearAttention", linearAttention}};

} // namespace
} // namespace graphkiln::onnx
