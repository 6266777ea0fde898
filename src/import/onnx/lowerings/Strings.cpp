// The runtime can compare and pick strings, but cannot look into them.

#include "decompose/array/Indexing.h"
#include "decompose/classical/Lookup.h"
#include "import/onnx/lowerings/Common.h"
#include "lite/Queries.h"

#include "llvm/ADT/StringExtras.h"

namespace graphkiln::onnx {
namespace {

Values stringNormalizer(const Node &node, Builder &b) {
  // The locale matters only to case.
  node.ignoreAttrs({"locale"});
  Value x = node.input(0);
  ArrayRef<StringRef> stopwords = node.stringsAttr("stopwords");
  bool ignoresCase = !node.boolAttr("is_case_sensitive") && !stopwords.empty();
  if (ignoresCase || node.stringAttr("case_change_action", "NONE") != "NONE")
    unsupported("the runtime cannot change or ignore case\n", adviceToFeed(node.definition()));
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

Value asStrings(Builder &b, Value x) {
  DType type = dtypeOf(x);
  if (type == DType::String)
    return x;
  if (type != DType::Bool && !(isInteger(type) && bitWidth(type) == 8))
    unsupported("the runtime cannot write ", type, " as strings");
  int64_t lowest = type == DType::Int8 ? INT8_MIN : 0, count = type == DType::Bool ? 2 : 256;
  auto words =
      llvm::map_to_vector(sequence(lowest, lowest + count), [](int64_t n) { return text(n); });
  Tensor table = Tensor::fromStrings(count, SmallVector<StringRef>(words.begin(), words.end()));
  return classical::pickFrom(b, table, b.sub(toInt32(b, x), lowest));
}

Value parsedNumbers(Builder &b, Value strings, DType type) {
  // The model's list is read, and what picked from it picks from the numbers.
  SmallVector<Operation *> picks;
  while (
      llvm::isa_and_present<GatherOp, ReshapeOp, ExpandDimsOp, SqueezeOp>(strings.getDefiningOp()))
    strings = picks.emplace_back(strings.getDefiningOp())->getOperand(0);
  const Tensor *words = constantOf(strings);
  if (!words)
    unsupported("the runtime cannot read numbers from strings");
  Tensor numbers = Tensor::allocate(isFloat(type) ? DType::Float64 : type, words->shape());
  for (auto [index, word] : llvm::enumerate(words->values<StringRef>()))
    if (isFloat(type) ? !llvm::to_float(word, numbers.mutableValues<double>()[index])
                      : word.getAsInteger(10, numbers.mutableValues<int64_t>()[index]))
      unsupported(quote(word), " is not a number");
  Value result = b.constant(numbers.convertedTo(type));
  for (Operation *pick : llvm::reverse(picks))
    result = b.recreate(pick, operandsWith(pick, 0, result), {}, b.type(type)).front();
  return result;
}

} // namespace graphkiln::onnx
