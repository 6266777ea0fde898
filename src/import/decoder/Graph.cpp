#include "decompose/nn/Normalization.h"
#include "import/decoder/CacheAttention.h"
#include "lite/Functions.h"
#include "lite/QuantizedTypes.h"
#include "support/Job.h"
#include "support/System.h"

#include "llvm/ADT/ScopeExit.h"

namespace graphkiln::decoder {
namespace {

/// Hides a score in float16 as well, and stays finite when it is added to itself.
constexpr double hiddenScore = -30000;

/// Null for floats.
Type storedType(MLIRContext *context, const Matrix &matrix) {
  DType type = matrix.values.dtype();
  if (!matrix.isQuantized())
    return {};
  if (matrix.blockSize != 0)
    return lite::blockwiseType(context, type, matrix.scales, {0}, matrix.blockSize);
  return lite::quantizedType(context, {type, -highestOf(type), highestOf(type)},
                             matrix.scales.toDoubles(), Ints(matrix.outputs(), 0));
}

using StoredTypes = llvm::DenseMap<const Matrix *, Type>;

/// Builds one signature. Activations are `[1, tokens, features]`.
class Signature {
public:
  Signature(ModuleOp module, const Decoder &model, const StoredTypes &types,
            const GraphOptions &options, StringRef key, int64_t tokens)
      : model(model), types(types), options(options), tokens(tokens),
        function(lite::addEntryFunction(module, key)),
        inserter(mlir::OpBuilder::atBlockEnd(&function.front())),
        b(inserter, mlir::UnknownLoc::get(module.getContext())) {}

  void build(bool givesLogits) {
    Value ids = input("tokens", {1, tokens}, DType::Int32);
    Value positions = input("input_pos", {tokens}, DType::Int32);
    // A row of -inf, as padding may have, would put NaNs in the caches.
    masks[0] = b.maximum(input("mask", {1, 1, tokens, options.context}), hiddenScore);
    places = b.reshape(b.cast(positions, DType::Float32), {1, 1, tokens, 1});
    CacheAttention caches(b, model, options, positions);
    Value x = scaled(b.reshape(lookUp(b.reshape(ids, {tokens})), {1, tokens, model.hidden}),
                     model.ofTable);
    for (auto [index, block, kind] : llvm::enumerate(model.blocks, model.layers)) {
      throwIfCancelled();
      Value normed = norm(x, block.beforeAttention);
      names.append({text("kv_cache_k_", index), text("kv_cache_v_", index)});
      Value keys = caches.withKeys(
          input(names.end()[-2], caches.keyShape()),
          turned(caches.headsOf(project(normed, block[Key])), block.ofKey, kind, 1));
      Value values =
          caches.withValues(input(names.back(), caches.valueShape()), project(normed, block[Val]));
      results.append({keys, values});
      if (!givesLogits && index + 1 == model.blocks.size())
        break;
      Value queries = turned(caches.headsOf(project(normed, block[Query])), block.ofQuery, kind,
                             model.queryScale);
      Value attended = caches.attend(queries, keys, values, maskFor(kind.window), kind.window);
      x = b.add(x, norm(project(attended, block[Merge]), block.afterAttention));
      x = b.add(x,
                norm(feedForward(norm(x, block.beforeFeedForward), block), block.afterFeedForward));
    }
    if (givesLogits) {
      Value logits = project(norm(x, model.beforeHead), model.head(), "lm_head");
      if (model.logitCap != 0)
        logits = b.mul(b.op<lite::TanhOp>(b.mul(logits, 1 / model.logitCap)), model.logitCap);
      names.push_back("logits");
      results.push_back(logits);
    }
    lite::setOutputs(function, results, names);
  }

private:
  Value input(StringRef name, ArrayRef<int64_t> shape, DType type = DType::Float32) {
    return lite::addInput(function, name, lite::Shape::of(shape), b.type(type));
  }

  /// `recoverDecoder` finds a weight by the name of the op that reads it.
  Value named(StringRef name, function_ref<Value()> make) {
    llvm::scope_exit restore([&, outer = b.currentLocation()] { b.setLocation(outer); });
    b.setLocation(lite::namedLocation(b.context(), name));
    return make();
  }

  Value weights(const Matrix &matrix) {
    Value stored = named(matrix.name + ".weight",
                         [&] { return b.constant(matrix.values, types.lookup(&matrix)); });
    return matrix.values.dtype() == DType::Float16 ? b.op<lite::DequantizeOp>(stored) : stored;
  }

  Value lookUp(Value ids) {
    Value table = weights(model.table);
    return named(model.table.name, [&] {
      return b.typedOp<lite::EmbeddingLookupOp>(b.type(DType::Float32), {ids, table});
    });
  }

  Value project(Value x, const Matrix &matrix, StringRef name = "") {
    Value filter = weights(matrix), bias = matrix.bias ? b.constant(matrix.bias) : b.none();
    return named(name.empty() ? matrix.name : name, [&] {
      return b.op<lite::FullyConnectedOp>(
          {x, filter, bias},
          {{"keep_num_dims", true}, {"asymmetric_quantize_inputs", matrix.isQuantized()}});
    });
  }

  Value scaled(Value x, const Gains &gains) {
    if (!gains.values)
      return x;
    Value factors = b.constant(gains.values);
    return named(gains.name, [&] { return b.mul(x, factors); });
  }

  Value norm(Value x, const Gains &gains) {
    if (!gains.values)
      return x;
    return scaled(nn::overRootMeanSquare(b, x, lite::rankOf(x) - 1, model.epsilon), gains);
  }

  /// The norm and the rotary embedding of heads, times `scale`.
  Value turned(Value x, const Gains &gains, LayerKind kind, float scale) {
    x = norm(x, gains);
    const Rotation &rotation = model.rotations[kind.rotation];
    int64_t pairs = std::ssize(rotation.frequencies), rest = model.headSize - 2 * pairs;
    if (pairs == 0)
      return scale == 1 ? x : b.mul(x, scale);
    // Decoding pays for each op, so all that the layers share is in these two: the signs, the
    // scale, and an angle of 0 for what does not turn.
    auto &[cosine, sine] = waves[{kind.rotation, scale}];
    if (!cosine) {
      std::vector<float> frequencies, factors(2 * pairs, scale * rotation.gain);
      for (float sign : {-1.0F, 1.0F})
        for (float frequency : rotation.frequencies)
          frequencies.push_back(sign * frequency);
      frequencies.resize(model.headSize, 0);
      factors.resize(model.headSize, scale);
      Value angles = b.mul(places, b.constant(Tensor::from<float>(model.headSize, frequencies)));
      Value factor = b.constant(Tensor::from<float>(model.headSize, factors));
      cosine = b.mul(b.op<lite::CosOp>(angles), factor);
      sine = b.mul(b.op<lite::SinOp>(angles), factor);
    }
    Values parts = b.split(b.slice(x, 3, 0, 2 * pairs), 3, 2);
    std::swap(parts[0], parts[1]);
    if (rest > 0)
      parts.push_back(b.slice(x, 3, 2 * pairs, rest));
    Value kept = b.mul(x, cosine);
    return b.add(kept, b.mul(b.concat(parts, 3), sine));
  }

  /// The runtime's mask knows of no window.
  Value maskFor(int64_t window) {
    Value &mask = masks[window < options.context ? window : 0];
    if (mask)
      return mask;
    Tensor lastSeers = Tensor::fromInts(DType::Float32, options.context,
                                        sequence(window - 1, window - 1 + options.context));
    Value lateness = b.sub(places, b.constant(lastSeers));
    return mask = b.add(masks[0], b.mul(b.minimum(b.maximum(lateness, 0), 1), hiddenScore));
  }

  Value feedForward(Value x, const Block &block) {
    Value gate = project(x, block[GateIn]);
    gate = model.gate == Gate::Silu
               ? b.mul(gate, b.op<lite::LogisticOp>(gate))
               : b.op<lite::GeluOp>(gate, {{"approximate", model.gate == Gate::GeluTanh}});
    return project(b.mul(gate, project(x, block[Up])), block[Down]);
  }

  const Decoder &model;
  const StoredTypes &types;
  const GraphOptions &options;
  int64_t tokens;
  FuncOp function;
  mlir::OpBuilder inserter;
  Builder b;
  /// The positions as floats.
  Value places;
  /// By window, and by rotation and scale.
  std::map<int64_t, Value> masks;
  std::map<std::pair<size_t, float>, std::pair<Value, Value>> waves;
  Values results;
  SmallVector<std::string> names;
};

} // namespace

OwnedModule buildGraph(MLIRContext &context, Decoder model, const GraphOptions &options) {
  auto isWidened = [&](const Matrix *matrix) {
    DType type = matrix->values.dtype();
    return type == DType::BFloat16 || (type == DType::Float16 && !options.keepsFloat16);
  };
  uint64_t bytes = 0;
  for (const Matrix *matrix : model.matrices())
    bytes += isWidened(matrix) ? matrix->values.size() * sizeof(float) : 0;
  require(bytes <= installedMemory(), "in float32 the model takes ", formatBytes(bytes),
          ", more than this machine has\nconvert it with --quantize dynamic or int4");
  StoredTypes types;
  for (Matrix *matrix : model.matrices()) {
    throwIfCancelled();
    types[matrix] = storedType(&context, *matrix);
    matrix->scales = {};
    if (isWidened(matrix))
      matrix->values = matrix->values.convertedTo(DType::Float32);
  }
  OwnedModule module = lite::makeModule(&context);
  for (int64_t tokens : options.prefills)
    Signature(*module, model, types, options, text("prefill_", tokens), tokens).build(false);
  Signature(*module, model, types, options, "decode", 1).build(true);
  mlir::Builder attributes(&context);
  (*module)->setAttr(lite::metadataAttr,
                     attributes.getDictionaryAttr(attributes.getNamedAttr(
                         configMetadata, attributes.getStringAttr(model.config))));
  lite::removeDeadCode(*module);
  return module;
}

} // namespace graphkiln::decoder
