// Random numbers that depend on a seed alone, and so must equal TensorFlow's. They come from
// Philox 4x32 with ten rounds, which is written out in integer ops.

#include "import/tf/Lowering.h"

namespace graphkiln::tf {
namespace {

constexpr int64_t philoxAlgorithm = 1;
constexpr int64_t automaticAlgorithm = 3;
constexpr int64_t wordsPerBlock = 4;

struct Generator {
  /// Two int32 words.
  Value key;
  /// Two int64 halves, the low one first.
  Value counter;
};

Value unsignedWords(Builder &b, Value words) {
  return b.cast(bitsAs(b, words, DType::UInt32), DType::Int64);
}

Value wordPair(Builder &b, uint32_t first, uint32_t second) {
  return b.ints({static_cast<int32_t>(first), static_cast<int32_t>(second)});
}

/// From int64 counters [n, 2] to int32 words [n, 2, 2].
Value philox(Builder &b, Value counters, Value key) {
  constexpr int rounds = 10;
  Value multipliers = unsignedWords(b, wordPair(b, 0xD2511F53, 0xCD9E8D57));
  Values words = b.unpack(bitsAs(b, counters, DType::Int32), 2);
  for (int round = 0; round < rounds; ++round) {
    Value products = bitsAs(b, b.mul(unsignedWords(b, words[0]), multipliers), DType::Int32);
    Values halves = b.unpack(array::reverse(b, products, 1), 2);
    Value mixed = b.binary<lite::BitwiseXorOp>(halves[1], words[1]);
    words = {b.binary<lite::BitwiseXorOp>(mixed, key), halves[0]};
    key = b.add(key, wordPair(b, 0x9E3779B9, 0xBB67AE85));
  }
  return b.pack(words, 2);
}

/// One block scrambles the seed into the key and the high half of the counter.
Generator seededGenerator(Builder &b, Value seed) {
  Value counter = b.reshape(b.cast(seed, DType::Int64), {1, 2});
  Value block = philox(b, counter, wordPair(b, 0x3EC8F720, 0x02461E29));
  Values pairs = b.unpack(b.reshape(block, {2, 2}), 0);
  return {pairs[0], b.pack({b.intScalar(0, DType::Int64), bitsAs(b, pairs[1], DType::Int64)}, 0)};
}

/// The second versions take a key, a counter and an algorithm in place of the seed.
bool takesKey(const Node &node) { return node.op().ends_with("V2"); }

Generator generatorOf(const Node &node, Builder &b) {
  if (!takesKey(node))
    return seededGenerator(b, node.input(1));
  if (!llvm::is_contained({philoxAlgorithm, automaticAlgorithm}, node.intInput(3)))
    unsupported("only the Philox generator is supported");
  return {b.reshape(bitsAs(b, node.input(1), DType::Int32), {2}),
          b.slice(bitsAs(b, node.input(2), DType::Int64), 0, 0, 2)};
}

/// Makes the result from whole blocks of words. `convert` turns them into at least as many samples,
/// each from `wordsEach`.
Value drawSamples(const Node &node, Builder &b, function_ref<Value(Value words)> convert,
                  int64_t wordsEach = 1) {
  Generator generator = generatorOf(node, b);
  Value shape = b.cast(node.input(0), DType::Int32);
  Value count = b.reduce<lite::ReduceProdOp>(b.vector({1, shape}), 0);
  Value blocks = b.floorDiv(b.add(b.mul(count, wordsEach), wordsPerBlock - 1), wordsPerBlock);
  Values start = b.unpack(generator.counter, 0);
  Value low = b.add(b.cast(b.range(blocks), DType::Int64), start[0]);
  Value carry = b.logicalAnd(b.less(start[0], 0), b.greaterEqual(low, 0));
  Value counters = b.pack({low, b.add(b.cast(carry, DType::Int64), start[1])}, 1);
  Value samples = array::flatten(b, convert(philox(b, counters, generator.key)));
  return b.reshapeTo(b.slice(samples, 0, 0, count), shape);
}

/// Other types take other numbers of bits.
void requireSampleType(const Node &node, DType wanted) {
  if (node.hasAttr("dtype") && node.exactTypeAttr("dtype") != wanted)
    unsupported("only samples of ", wanted, " are supported");
}

/// In [0, 1), from the 23 lowest bits.
Value unitInterval(Builder &b, Value words) {
  constexpr int64_t steps = int64_t{1} << 23;
  return b.mul(b.cast(b.floorMod(words, steps), DType::Float32), 1.0 / steps);
}

Values statelessUniform(const Node &node, Builder &b) {
  requireSampleType(node, DType::Float32);
  return {drawSamples(node, b, [&](Value words) { return unitInterval(b, words); })};
}

// Box and Muller's method makes two samples from two words.
Values statelessNormal(const Node &node, Builder &b) {
  requireSampleType(node, DType::Float32);
  return {drawSamples(node, b, [&](Value words) {
    Values units = b.unpack(unitInterval(b, words), 2);
    Value radius = b.op<lite::SqrtOp>(b.mul(b.op<lite::LogOp>(b.maximum(units[0], 1e-7)), -2));
    Value angle = b.mul(units[1], 2 * std::numbers::pi);
    return b.pack(
        {b.mul(b.op<lite::SinOp>(angle), radius), b.mul(b.op<lite::CosOp>(angle), radius)}, 2);
  })};
}

Values statelessUniformInt(const Node &node, Builder &b) {
  requireSampleType(node, DType::Int32);
  size_t first = takesKey(node) ? 4 : 2;
  Value low = b.cast(node.input(first), DType::Int64);
  Value span = b.sub(b.cast(node.input(first + 1), DType::Int64), low);
  return {drawSamples(node, b, [&](Value words) {
    return b.cast(b.add(b.floorMod(unsignedWords(b, words), span), low), DType::Int32);
  })};
}

Values statelessBits(const Node &node, Builder &b) {
  DType type = node.typeAttr("dtype", DType::UInt64);
  require(isInteger(type) && bitWidth(type) >= 32, "random bits cannot be ", type);
  DType signedType = bitWidth(type) == 32 ? DType::Int32 : DType::Int64;
  auto regrouped = [&](Value words) { return bitsAs(b, words, signedType); };
  return {bitsAs(b, drawSamples(node, b, regrouped, bitWidth(type) / 32), type)};
}

Values statelessAlgorithm(const Node &, Builder &b) { return {b.intScalar(philoxAlgorithm)}; }

Values statelessKeyAndCounter(const Node &node, Builder &b) {
  Generator generator = seededGenerator(b, node.input(0));
  return {bitsAs(b, b.reshape(generator.key, {1, 2}), DType::UInt64),
          bitsAs(b, generator.counter, DType::UInt64), b.intScalar(philoxAlgorithm)};
}

const Lowerings statelessRandomLowerings{
    {"StatelessRandomUniform StatelessRandomUniformV2", statelessUniform, "float32, Philox"},
    {"StatelessRandomNormal StatelessRandomNormalV2", statelessNormal, "float32, Philox"},
    {"StatelessRandomUniformInt StatelessRandomUniformIntV2", statelessUniformInt, "int32, Philox"},
    {"StatelessRandomUniformFullInt StatelessRandomUniformFullIntV2", statelessBits, "Philox"},
    {"StatelessRandomGetAlg", statelessAlgorithm},
    {"StatelessRandomGetKeyCounter StatelessRandomGetKeyCounterAlg", statelessKeyAndCounter},
};

} // namespace
} // namespace graphkiln::tf
