// The runtime can compare and pick strings, but cannot look into them.

#include "decompose/array/Indexing.h"
#include "import/onnx/lowerings/Common.h"

namespace graphkiln::onnx {
namespace {

Values stringNormalizer(const Node &node, Builder &b) {
  // The locale matters only to case.
  node.ignoreAttrs({"locale"});
  Value x = node.input(0);
  ArrayRef<StringRef> stopwords = node.stringsAttr("stopwords");
  bool ignoresCase = !node.boolAttr("is_case_sensitive") && !stopwords.empty();
  if (ignoresCase || node.stringAttr("case_change_action", "NONE") != "NONE")
    unsupported("the runtime cannot change or ignore case");
  if (stopwords.empty())
    return {x};

  Value words = array::flatten(b, x);
  Value table = b.constant(Tensor::fromStrings({std::ssize(stopwords), 1}, stopwords));
  Value kept = array::truePositions(b, b.reduce<lite::ReduceAllOp>(b.notEqual(table, words), {0}));
  Values left = b.ifElse(
      b.greater(b.dim(kept, 0), 0),
      [&](Builder &inner) { return Values{inner.gather(words, kept)}; },
      [](Builder &inner) {
        return Values{inner.constant(Tensor::fromStrings({1}, StringRef("")))};
      });
  return {rankOf(x) == 2 ? b.expandDims(left.front(), 0) : left.front()};
}

const Lowerings stringLowerings = {
    {"StringNormalizer", stringNormalizer,
     "It may remove stop words, but not change or ignore case."},
};

} // namespace
} // namespace graphkiln::onnx
