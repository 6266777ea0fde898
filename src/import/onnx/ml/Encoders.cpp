// Ops that look categories and words up.

#include "decompose/classical/Lookup.h"
#include "decompose/nn/Elementary.h"
#include "import/onnx/ml/Common.h"
#include "support/Limits.h"

namespace graphkiln::onnx::ml {
namespace {

using classical::positionAmong;

Tensor stringList(ArrayRef<StringRef> words) {
  return Tensor::fromStrings(std::ssize(words), words);
}
Tensor intList(ArrayRef<int64_t> numbers) {
  return Tensor::from<int64_t>(std::ssize(numbers), numbers);
}

/// `x` with each of `keys` replaced by its value, and all else by the one element of `fallback`.
Value translated(Builder &b, Value x, const Tensor &keys, const Tensor &values,
                 const Tensor &fallback) {
  require(keys.size() == values.size(), "there are ", counted(keys.size(), "key"), " and ",
          counted(values.size(), "value"));
  require(keys.dtype() == dtypeOf(x), "the keys are ", keys.dtype(), ", and the input ",
          dtypeOf(x));
  require(fallback.size() == 1 && fallback.dtype() == values.dtype(), "the default is not one of ",
          values.dtype());
  Value table = b.concat(
      {b.constant(fallback.reshaped({1})), b.constant(values.reshaped({values.size()}))}, 0);
  return classical::pickFrom(b, requiredConstant(table, "the values"), positionAmong(b, x, keys));
}

Tensor defaultFor(const Node &node, DType type) {
  node.ignoreAttrs({"default_string", "default_int64", "default_float"});
  if (node.hasAttr("default_tensor"))
    return node.tensorAttr("default_tensor");
  if (type == DType::String)
    return stringList(node.stringAttr("default_string", "_Unused"));
  return isFloat(type) ? Tensor::from<float>({}, node.floatAttr("default_float", -0.0F))
                       : Tensor::fromInts(type, {}, node.wideIntAttr("default_int64", -1));
}

/// From strings to integers or back, as the input's type says.
Values eitherWay(const Node &node, Builder &b, Tensor keys, Tensor values) {
  Value x = node.input(0);
  if (dtypeOf(x) != DType::String)
    std::swap(keys, values);
  return {translated(b, x, keys, values, defaultFor(node, values.dtype()))};
}

Values categoryMapper(const Node &node, Builder &b) {
  return eitherWay(node, b, stringList(node.stringsAttr("cats_strings")),
                   intList(node.wideIntsAttr("cats_int64s")));
}

Tensor listOfAnyType(const Node &node, StringRef stem) {
  if (std::string name = text(stem, "_tensor"); node.hasAttr(name))
    return node.tensorAttr(name);
  if (ArrayRef<float> floats = node.floatsAttr(text(stem, "_floats")); !floats.empty())
    return Tensor::from<float>(std::ssize(floats), floats);
  return stringsOrInts(node, text(stem, "_strings"), text(stem, "_int64s"));
}

Values labelEncoder(const Node &node, Builder &b) {
  if (node.hasAttr("classes_strings")) {
    ArrayRef<StringRef> classes = node.stringsAttr("classes_strings");
    return eitherWay(node, b, stringList(classes), intList(sequence(0, std::ssize(classes))));
  }
  Tensor values = listOfAnyType(node, "values");
  return {translated(b, node.input(0), listOfAnyType(node, "keys"), values,
                     defaultFor(node, values.dtype()))};
}

Values oneHotEncoder(const Node &node, Builder &b) {
  // Without it the source fails on an unknown category, which a .tflite file cannot.
  node.ignoreAttrs({"zeros"});
  Tensor categories = stringsOrInts(node, "cats_strings", "cats_int64s");
  Value x = node.input(0);
  require((dtypeOf(x) == DType::String) == (categories.dtype() == DType::String),
          "the categories are ", categories.dtype(), ", and the input ", dtypeOf(x));
  if (isFloat(dtypeOf(x)))
    x = nn::truncate(b, x);
  if (dtypeOf(x) != categories.dtype()) {
    Tensor alike = categories.convertedTo(dtypeOf(x));
    if (alike.convertedTo(DType::Int64) == categories)
      categories = alike;
    else
      x = toInt64(b, x);
  }
  int64_t count = categories.size();
  Value isHot = b.equal(b.reshape(x, {-1, 1}), b.constant(categories.reshaped({1, count})));
  return {b.reshapeTo(toFloat(b, isHot), b.vector({b.shape(x), count}))};
}

/// The n-grams of one length, with their tokens as positions in the vocabulary.
struct Grams {
  int64_t length, first, count;
  ArrayRef<int64_t> tokens;
};

/// How often each n-gram occurs in each row of `tokens`, with `stride` from one token to the next.
Value countGrams(Builder &b, Value tokens, const Grams &grams, int64_t stride) {
  Value length = b.dim(tokens, 1);
  Value padded = b.pad(tokens, {0, 0, 0, (grams.length - 1) * stride}, -1);
  Value wanted = b.reshape(b.ints(grams.tokens), {grams.count, grams.length});
  Value matches;
  for (int64_t place = 0; place < grams.length; ++place) {
    Value seen = b.expandDims(b.slice(padded, 1, place * stride, length), 2);
    Value agrees = b.equal(seen, b.gather(wanted, b.intScalar(place), 1));
    matches = matches ? b.logicalAnd(matches, agrees) : agrees;
  }
  return b.reduce<SumOp>(toFloat(b, matches), {1});
}

Values tfIdfVectorizer(const Node &node, Builder &b) {
  enum Weighting : uint8_t { Counts, Presence, WeightedCounts };
  auto weighting = node.choiceAttr<Weighting>(
      "mode", {{"TF", Counts}, {"IDF", Presence}, {"TFIDF", WeightedCounts}});
  Tensor pool = stringsOrInts(node, "pool_strings", "pool_int64s");
  Value x = node.input(0);
  require((dtypeOf(x) == DType::String) == (pool.dtype() == DType::String), "the pool is ",
          pool.dtype(), ", and the input ", dtypeOf(x));
  x = b.cast(rankOf(x) == 1 ? b.expandDims(x, 0) : x, pool.dtype());
  requireRank(x, 2, "the input");
  Value tokens = positionAmong(b, x, pool);
  Ints poolTokens;
  llvm::StringMap<int64_t> firstPositions;
  for (int64_t i = 0; i < pool.size(); ++i) {
    std::string key = pool.dtype() == DType::String ? pool.values<StringRef>()[i].str()
                                                    : text(pool.values<int64_t>()[i]);
    poolTokens.push_back(firstPositions.try_emplace(key, i + 1).first->second);
  }

  Ints starts = node.intsAttr("ngram_counts"), columns = node.intsAttr("ngram_indexes");
  starts.push_back(pool.size());
  int64_t shortest = node.intAttr("min_gram_length"), longest = node.intAttr("max_gram_length");
  int64_t skips = node.intAttr("max_skip_count");
  constexpr int64_t mostComparisons = 10'000;
  require(llvm::is_sorted(starts) && starts.front() >= 0 && !columns.empty() &&
              *llvm::min_element(columns) >= 0 && skips >= 0,
          "the n-grams do not fit the pool");
  require((skips + 1) * std::ssize(starts) <= mostComparisons / std::ssize(starts),
          "there are too many lengths and skips");
  Values counts;
  Ints filled;
  for (int64_t length = 1, first = 0; length < std::ssize(starts); ++length) {
    auto own = ArrayRef(poolTokens).slice(starts[length - 1], starts[length] - starts[length - 1]);
    Grams grams{length, first, std::ssize(own) / length, own};
    first += grams.count;
    require(own.size() % length == 0 && first <= std::ssize(columns),
            "the n-grams do not fit the pool");
    if (own.empty() || length < shortest || length > longest)
      continue;
    Value total;
    for (int64_t stride = 1; stride <= (length == 1 ? 1 : skips + 1); ++stride)
      total = plusOptional(b, countGrams(b, tokens, grams, stride), total);
    counts.push_back(total);
    llvm::append_range(filled, ArrayRef(columns).slice(grams.first, grams.count));
  }

  // A column that no n-gram fills reads a last one of zeros.
  int64_t width = *llvm::max_element(columns) + 1;
  require(width <= limits::nodes, "ngram_indexes reaches ", width - 1);
  Ints sources(width, std::ssize(filled));
  for (auto [index, column] : llvm::enumerate(filled))
    if (std::exchange(sources[column], index) != std::ssize(filled))
      unsupported("several n-grams in one column are not supported");
  counts.push_back(b.fill(b.vector({b.dim(x, 0), 1}), b.scalar(0, DType::Float32)));
  Value result = b.gather(b.concat(counts, 1), b.ints(sources), 1);
  if (weighting == Presence)
    result = b.minimum(result, 1);
  if (ArrayRef<float> given = node.floatsAttr("weights"); !given.empty() && weighting != Counts) {
    require(given.size() == columns.size(), "there must be a weight for each n-gram");
    std::vector<float> weights(width);
    for (auto [column, weight] : llvm::zip_equal(columns, given))
      weights[column] = weight;
    result = b.mul(result, b.constant(Tensor::from<float>(width, weights)));
  }
  return {rankOf(node.input(0)) == 1 ? b.squeeze(result, {0}) : result};
}

const Lowerings encoderLowerings = {
    {"ai.onnx.ml.CategoryMapper", categoryMapper},
    {"ai.onnx.ml.LabelEncoder", labelEncoder},
    {"ai.onnx.ml.OneHotEncoder", oneHotEncoder, "An unknown category always gives zeros."},
    {"TfIdfVectorizer", tfIdfVectorizer},
};

} // namespace
} // namespace graphkiln::onnx::ml
