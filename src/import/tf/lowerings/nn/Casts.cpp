#include "decompose/nn/Complex.h"
#include "import/tf/Lowering.h"

namespace graphkiln::tf {
namespace {

bool isHalfWidth(DType type) { return type == DType::Float16 || type == DType::BFloat16; }

Values cast(const Node &node, Builder &b) {
  Value x = node.input(0);
  DType exact = node.exactTypeAttr("DstT");
  DType target = node.typeAttr("DstT");
  if (node.boolAttr("Truncate", false) && isHalfWidth(exact))
    unsupported("a truncating cast to ", exact);
  if (exact == DType::Float64 && !isComplex(lite::dtypeOf(x)))
    return {lite::dtypeOf(x) == exact ? x : node.float64().cast(b, x)};
  // A cast there and back is there for its rounding.
  if (DType source = node.hasAttr("SrcT") ? node.exactTypeAttr("SrcT") : exact;
      isHalfWidth(source) && source != exact && node.producerOf(0) == "Cast")
    x = b.cast(b.cast(x, source), DType::Float32);
  if (lite::dtypeOf(x) == target && !isHalfWidth(exact))
    return {x};
  if (isComplex(target))
    return {nn::joinComplex(b, nn::splitComplex(b, b.cast(x, DType::Float32)))};
  if (isComplex(lite::dtypeOf(x))) {
    nn::Complex parts = nn::splitComplex(b, x);
    x = target == DType::Bool ? nn::magnitude(b, parts) : parts.real;
  }
  x = b.cast(x, target);
  // Weights and inputs are rounded as the model asks. What is computed from them stays in float32,
  // as does the arithmetic, so that the casts of mixed precision do not stand between all layers.
  bool rounds = isHalfWidth(exact) && (lite::constantOf(x) || isa<mlir::BlockArgument>(x));
  return {rounds ? b.cast(b.cast(x, exact), target) : x};
}

Values bitcast(const Node &node, Builder &b) {
  DType from = node.exactTypeAttr("T");
  DType to = node.exactTypeAttr("type");
  if (from == to)
    return {node.input(0)};
  for (DType type : {from, to})
    if (type == DType::Float64 || type == DType::Complex128)
      unsupported("the bits of ", type, " are lost in narrowing it");
  Value bits = b.typedOp<lite::BitcastOp>(b.type(to), b.cast(node.input(0), from));
  return {b.cast(bits, node.typeAttr("type"))};
}

const Lowerings castsLowerings{
    {"Cast", cast, "arithmetic in float16 or bfloat16 keeps the precision of float32"},
    {"Bitcast", bitcast, "not float64 or complex128"},
};

} // namespace
} // namespace graphkiln::tf
