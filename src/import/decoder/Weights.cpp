// Finds each weight of a decoder by its name: in a checkpoint, or in a graph that was built of one.

#include "builder/Builder.h"
#include "eval/kernels/RealValues.h"
#include "import/ReadingFile.h"
#include "import/decoder/Decoder.h"
#include "import/decoder/Safetensors.h"
#include "lite/Functions.h"
#include "lite/Queries.h"

namespace graphkiln::decoder {
namespace {

/// Fills in a decoder, whose architecture is known, from the places of one kind of source.
struct WeightWalk {
  function_ref<Matrix(const std::string &name, int64_t outputs, int64_t inputs, bool hasBias)>
      matrix;
  function_ref<Tensor(const std::string &name, int64_t length)> gains;
  /// Whether the source has the matrices that the architecture joins as one.
  bool joins;

  Gains norm(const std::string &name, int64_t length) const { return {name, gains(name, length)}; }

  struct Part {
    Role role;
    StringRef name;
    int64_t outputs;
  };

  /// Matrices that read the same input.
  void siblings(Block &block, const std::string &stem, StringRef joined, ArrayRef<Part> parts,
                int64_t inputs, bool hasBias) const {
    if (!joins) {
      for (const Part &part : parts)
        block[part.role] = matrix(text(stem, part.name), part.outputs, inputs, hasBias);
      return;
    }
    auto outputs = llvm::sum_of(llvm::map_range(parts, std::mem_fn(&Part::outputs)), int64_t{0});
    Tensor whole = matrix(text(stem, joined), outputs, inputs, false).values;
    size_t rowBytes = inputs * elementSize(whole.dtype()), offset = 0;
    for (const Part &part : parts) {
      Bytes rows = whole.bytes().slice(offset, part.outputs * rowBytes);
      block[part.role] = {text(stem, part.name), {whole.dtype(), {part.outputs, inputs}, rows}};
      offset += rows.size();
    }
  }

  Block block(const Architecture &model, size_t index) const {
    std::string layer = text("model.layers.", index, '.');
    std::string attention = layer + "self_attn.", feedForward = layer + "mlp.";
    int64_t queries = model.heads * model.headSize, keys = model.keyHeads * model.headSize;
    Block made;
    siblings(made, attention, "qkv_proj",
             {{Query, "q_proj", queries}, {Key, "k_proj", keys}, {Val, "v_proj", keys}},
             model.hidden, model.hasAttentionBiases || model.has(QueryKeyValueBiases));
    made[Merge] = matrix(attention + "o_proj", model.hidden, queries, model.hasAttentionBiases);
    siblings(made, feedForward, "gate_up_proj",
             {{GateIn, "gate_proj", model.inner}, {Up, "up_proj", model.inner}}, model.hidden,
             model.hasFeedForwardBiases);
    made[Down] =
        matrix(feedForward + "down_proj", model.hidden, model.inner, model.hasFeedForwardBiases);
    made.beforeAttention = norm(layer + "input_layernorm", model.hidden);
    made.beforeFeedForward = norm(layer + "post_attention_layernorm", model.hidden);
    if (model.has(QueryKeyNorms)) {
      made.ofQuery = norm(attention + "q_norm", model.headSize);
      made.ofKey = norm(attention + "k_norm", model.headSize);
    }
    if (model.has(GemmaNorms)) {
      made.afterAttention = std::exchange(made.beforeFeedForward,
                                          norm(layer + "pre_feedforward_layernorm", model.hidden));
      made.afterFeedForward = norm(layer + "post_feedforward_layernorm", model.hidden);
    }
    return made;
  }

  void fill(Decoder &model) const {
    model.table = matrix("model.embed_tokens", model.vocabulary, model.hidden, false);
    model.ofTable.name = "model.embed_scale";
    for (size_t i = 0; i < model.layers.size(); ++i)
      model.blocks.push_back(block(model, i));
    model.beforeHead = norm("model.norm", model.hidden);
    if (!model.isTied)
      model.ownHead = matrix("lm_head", model.vocabulary, model.hidden, false);
  }
};

Decoder configured(StringRef config) {
  json::Object object = parseObject(config);
  Decoder model{readArchitecture(object)};
  // It may be a path on the author's machine.
  object.erase("_name_or_path");
  if (json::Object *part = object.getObject("text_config"))
    part->erase("_name_or_path");
  model.config = text(json::Value(std::move(object)));
  return model;
}

template <typename Bits> bool staysBelow(const Tensor &tensor, Bits limit) {
  Bits largest = 0;
  for (Bits bits : tensor.values<Bits>())
    largest = std::max<Bits>(largest, bits & std::numeric_limits<Bits>::max());
  return largest < limit;
}

/// Only damage gives a weight whose square is beyond float32.
void requireOrdinary(const Tensor &tensor, StringRef name) {
  constexpr auto limit = std::bit_cast<int32_t>(0x1p64F);
  constexpr int16_t halfInfinity = 0x7C00;
  DType type = tensor.dtype();
  require(type == DType::Float32
              ? staysBelow(tensor, limit)
              : staysBelow<int16_t>(tensor, type == DType::Float16 ? halfInfinity : limit >> 16),
          "the tensor ", quote(name), " holds a NaN, an infinity or a huge number");
  tensor.bytes().evict();
}

class FolderWeights {
public:
  FolderWeights(const ModelFiles &files, Decoder &model) : checkpoint(files), model(model) {}

  void read() {
    bool hasBoth = checkpoint.contains(stored(tableName)) && checkpoint.contains(stored(headName));
    auto matrix = [&](const std::string &name, int64_t outputs, int64_t inputs, bool hasBias) {
      Matrix made{name, take(name + ".weight", {outputs, inputs})};
      if (hasBias)
        made.bias = take(name + ".bias", outputs).convertedTo(DType::Float32);
      return made;
    };
    auto gains = [&](const std::string &name, int64_t length) {
      std::vector<double> values = take(name + ".weight", length).toDoubles();
      for (double &value : values)
        value += model.has(GemmaNorms) ? 1 : 0;
      return Tensor::fromDoubles(DType::Float32, length, values);
    };
    WeightWalk{matrix, gains, model.has(JoinedMatrices)}.fill(model);
    if (model.isTied && hasBoth)
      require(take(headName, model.table.values.shape()) == model.table.values,
              "'tie_word_embeddings' is true, but the tensors ", quote(headName), " and ",
              quote(tableName), " differ\nset it to false to keep both");
    if (model.has(GemmaNorms))
      model.ofTable.values = Tensor::fromDoubles(DType::Float32, model.hidden,
                                                 std::sqrt(static_cast<double>(model.hidden)));
    std::vector<std::string> rest = checkpoint.rest();
    llvm::erase_if(rest, [&](StringRef name) {
      return name.ends_with("rotary_emb.inv_freq") ||
             (model.isPart && (name.contains("vision_tower") || name.contains("modal_projector")));
    });
    if (!rest.empty())
      unsupported("the checkpoint has tensors that 'config.json' gives no use: ",
                  quoteList(rest, 3));
  }

private:
  static constexpr const char *tableName = "model.embed_tokens.weight",
                              *headName = "lm_head.weight";

  /// Within a larger model, `transformers` has had two ways to name the decoder's tensors.
  std::string stored(const std::string &name) const {
    if (!model.isPart)
      return name;
    std::string later = name == headName ? name : "model.language_" + name;
    return checkpoint.contains(later) ? later : "language_model." + name;
  }

  Tensor take(const std::string &name, ArrayRef<int64_t> shape) {
    // Of two tied tensors, either may be the one that was saved.
    bool isHead = name == tableName && model.isTied && !checkpoint.contains(stored(name)) &&
                  checkpoint.contains(stored(headName));
    Tensor tensor = checkpoint.take(stored(isHead ? headName : name), shape);
    requireOrdinary(tensor, name);
    return tensor;
  }

  Checkpoint checkpoint;
  Decoder &model;
};

/// The constants that the ops of `decode` read, by the names of those ops.
class GraphWeights {
public:
  explicit GraphWeights(FuncOp decode) {
    for (Operation &op : decode.front()) {
      if (isa<lite::FullyConnectedOp, lite::EmbeddingLookupOp, lite::MulOp>(op))
        readers[lite::sourceName(op.getLoc())] = &op;
      // The last one, whose result may have the name of an output.
      if (isa<lite::FullyConnectedOp>(op))
        readers["lm_head"] = &op;
    }
  }

  void read(Decoder &model) const {
    auto matrix = [&](const std::string &name, int64_t outputs, int64_t inputs, bool hasBias) {
      return Matrix{.name = name,
                    .values = operand(name, 1, {outputs, inputs}),
                    .bias = hasBias ? operand(name, 2, outputs) : Tensor()};
    };
    auto gains = [&](const std::string &name, int64_t length) { return operand(name, 1, length); };
    WeightWalk{matrix, gains, false}.fill(model);
    if (model.has(GemmaNorms) || readers.contains(model.ofTable.name))
      model.ofTable.values = gains(model.ofTable.name, model.hidden);
  }

private:
  Tensor operand(const std::string &name, unsigned index, ArrayRef<int64_t> shape) const {
    Operation *op = readers.lookup(name);
    Value value = op && index < op->getNumOperands() ? op->getOperand(index) : Value();
    if (auto widening = lite::isAbsent(value) ? nullptr : value.getDefiningOp<lite::DequantizeOp>())
      value = widening.getInput();
    const Tensor *stored = lite::isAbsent(value) ? nullptr : lite::constantOf(value);
    require(stored && stored->shape() == shape, "the model lacks the weights of ", quote(name),
            " that its metadata ", quote(configMetadata), " calls for");
    bool staysNarrow = shape.size() == 2 && stored->dtype() == DType::Float16;
    Tensor real = lite::isQuantized(value) ? eval::dequantize(*stored, value.getType())
                  : staysNarrow            ? *stored
                                           : stored->convertedTo(DType::Float32);
    requireOrdinary(real, name);
    return real;
  }

  llvm::StringMap<Operation *> readers;
};

} // namespace

std::vector<Matrix *> Decoder::matrices() {
  std::vector<Matrix *> all{&table};
  for (Block &block : blocks)
    llvm::append_range(all, llvm::make_pointer_range(block.matrices));
  if (!isTied)
    all.push_back(&ownHead);
  return all;
}

Decoder readFolder(const Source &source) {
  Decoder model = readingFile(*source.files, source.mainFile,
                              [](const Bytes &content) { return configured(content.str()); });
  FolderWeights(*source.files, model).read();
  return model;
}

std::optional<Decoder> recoverDecoder(ModuleOp module, bool mayDequantize) {
  auto isNarrow = [](Operation *op) {
    return isa<lite::ConstOp>(op) && (lite::isQuantized(op->getResult(0)) ||
                                      lite::dtypeOf(op->getResult(0)) == DType::Float16);
  };
  if (!mayDequantize && lite::anyOp(module, isNarrow))
    return std::nullopt;
  auto metadata = module->getAttrOfType<mlir::DictionaryAttr>(lite::metadataAttr);
  auto config = metadata ? metadata.getAs<mlir::StringAttr>(configMetadata) : nullptr;
  for (FuncOp function : lite::entryFunctions(module)) {
    if (!config || lite::signatureOf(function) != "decode")
      continue;
    Decoder model = configured(config);
    GraphWeights(function).read(model);
    return model;
  }
  return std::nullopt;
}

} // namespace graphkiln::decoder
