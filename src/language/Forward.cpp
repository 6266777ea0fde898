#include "language/Forward.h"

#include "eval/kernels/Exponential.h"
#include "eval/kernels/Vectorize.h"
#include "support/Job.h"
#include "support/Parallel.h"

namespace graphkiln::language {
namespace {

namespace approx = eval::approx;
using decoder::Gains;
using Floats = MutableArrayRef<float>;

void multiplyEach(Floats values, ArrayRef<float> factors, float common = 1) {
  for (size_t i = 0; i < values.size(); ++i)
    values[i] = values[i] * common * factors[i];
}

void normalize(Floats x, const Gains &gains, float epsilon) {
  if (gains.values)
    multiplyEach(x, gains.values.values<float>(),
                 1 / std::sqrt(sumOfSquares(x) / static_cast<float>(x.size()) + epsilon));
}

Tensor normalized(const Tensor &x, const Gains &gains, float epsilon) {
  Tensor result = Tensor::allocate(DType::Float32, x.shape());
  forEachRow(x, [&](int64_t row) {
    llvm::copy(rowOf(x, row), rowOf(result, row).begin());
    normalize(rowOf(result, row), gains, epsilon);
  });
  return result;
}

void turn(Floats head, ArrayRef<float> wave) {
  for (size_t i = 0, pairs = wave.size() / 2; i < pairs; ++i) {
    float a = head[i], b = head[pairs + i];
    head[i] = a * wave[i] - b * wave[pairs + i];
    head[pairs + i] = a * wave[pairs + i] + b * wave[i];
  }
}

/// `sum = weights * rows`, where the rows lie `stride` apart.
void weighRows(Floats sum, ArrayRef<float> weights, const float *rows, int64_t stride) {
  constexpr size_t width = 32;
  using Wide = float __attribute__((ext_vector_type(width)));
  eval::withWideVectors([&] {
    size_t i = 0;
    for (; i + width <= sum.size(); i += width) {
      Wide total = 0;
      for (size_t k = 0; k < weights.size(); ++k) {
        Wide row;
        std::memcpy(&row, rows + k * stride + i, sizeof row);
        total += weights[k] * row;
      }
      std::memcpy(&sum[i], &total, sizeof total);
    }
    for (; i < sum.size(); ++i) {
      float total = 0;
      for (size_t k = 0; k < weights.size(); ++k)
        total += weights[k] * rows[k * stride + i];
      sum[i] = total;
    }
  });
}

/// Scores are made for whole vectors of positions.
int64_t paddedLength(int64_t length) { return ceilDiv(length, 32) * 32; }

template <typename Activate> void gateRow(Floats gate, ArrayRef<float> up, Activate activate) {
  eval::withWideVectors([&] {
    for (size_t i = 0; i < gate.size(); ++i)
      gate[i] = activate(gate[i]) * up[i];
  });
}

} // namespace

ArrayRef<Role> rolesOf(Stage stage) {
  using enum Role;
  static constexpr Role all[] = {Query, Key, Val, Merge, GateIn, Up, Down};
  static constexpr std::array<size_t, 5> bounds{0, 3, 4, 6, 7};
  auto index = static_cast<size_t>(stage);
  return {all + bounds[index], all + bounds[index + 1]};
}

float sumOfSquares(ArrayRef<float> values) {
  std::array<float, 16> sums{};
  for (; values.size() >= sums.size(); values = values.drop_front(sums.size()))
    for (size_t lane = 0; lane < sums.size(); ++lane)
      sums[lane] += values[lane] * values[lane];
  for (float value : values)
    sums[0] += value * value;
  return std::accumulate(sums.begin(), sums.end(), 0.0F);
}

void toProbabilities(Floats scores) {
  eval::withWideVectors([&] {
    float top = eval::foldInLanes<float, float>(scores, scores[0],
                                                [](float a, float b) { return a > b ? a : b; });
    for (float &score : scores)
      score = approx::exp(std::max(score - top, -60.0F));
    float share = 1 / eval::foldInLanes<float, float>(scores, 0, std::plus());
    for (float &score : scores)
      score *= share;
  });
}

Caches::Caches(const Decoder &model, int64_t texts, int64_t capacity)
    : capacity(paddedLength(capacity)) {
  for (size_t i = 0; i < model.layers.size(); ++i)
    layers.push_back(Tensor::zeros(DType::Float32,
                                   {texts * model.keyHeads, 2 * this->capacity * model.headSize}));
}

Forward::Forward(const Decoder &decoder, const Texts &texts, Caches *caches)
    : model(&decoder), caches(caches), starts{0} {
  for (const Text &text : texts)
    starts.push_back(starts.back() + std::ssize(text));
  residual = Tensor::allocate(DType::Float32, {starts.back(), model->hidden});
  for (const decoder::Rotation &rotation : model->rotations)
    waves.push_back(
        Tensor::allocate(DType::Float32, {starts.back(), 2 * std::ssize(rotation.frequencies)}));
  for (int64_t row = 0; const Text &text : texts) {
    for (int64_t position = caches ? caches->filled : 0; int32_t token : text) {
      llvm::copy(realRows(model->table, token, 1).values<float>(), rowOf(residual, row).begin());
      if (model->ofTable.values)
        multiplyEach(rowOf(residual, row), model->ofTable.values.values<float>());
      for (auto [rotation, wave] : llvm::zip(model->rotations, waves)) {
        Floats own = rowOf(wave, row);
        for (auto [i, frequency] : llvm::enumerate(rotation.frequencies)) {
          double angle = static_cast<float>(position) * frequency;
          own[i] = rotation.gain * static_cast<float>(std::cos(angle));
          own[own.size() / 2 + i] = rotation.gain * static_cast<float>(std::sin(angle));
        }
      }
      ++position, ++row;
    }
  }
}

Tensor Forward::inputOf(const Block &block, Stage stage) const {
  if (stage == Stage::Merge || stage == Stage::Contract)
    return inner;
  return normalized(residual,
                    stage == Stage::Attend ? block.beforeAttention : block.beforeFeedForward,
                    model->epsilon);
}

void Forward::run(const Block &block, size_t layer, Stage stage, const Tensor &input) {
  throwIfCancelled();
  inner = {};
  if (stage == Stage::Attend || stage == Stage::Expand) {
    inner = stage == Stage::Attend ? attend(block, layer, input) : gated(block, input);
    return;
  }
  Tensor sum = project(block[rolesOf(stage).front()], input);
  forEachRow(sum, [&](int64_t row) {
    Floats own = rowOf(sum, row), earlier = rowOf(residual, row);
    normalize(own, stage == Stage::Merge ? block.afterAttention : block.afterFeedForward,
              model->epsilon);
    for (size_t i = 0; i < own.size(); ++i)
      own[i] += earlier[i];
  });
  residual = sum;
}

Tensor Forward::attend(const Block &block, size_t layer, const Tensor &input) const {
  Tensor queries = project(block[Role::Query], input), keys = project(block[Role::Key], input),
         values = project(block[Role::Val], input);
  decoder::LayerKind kind = model->layers[layer];
  int64_t size = model->headSize, group = model->heads / model->keyHeads;
  // Each query is replaced by its result.
  parallelFor((std::ssize(starts) - 1) * model->keyHeads, [&](int64_t task, unsigned) {
    int64_t text = task / model->keyHeads, keyHead = task % model->keyHeads;
    int64_t capacity = caches ? caches->capacity : paddedLength(starts[text + 1] - starts[text]);
    std::vector<float> own(caches ? 0 : 2 * capacity * size), scores(capacity);
    // Keys are `[size, capacity]`, and values `[capacity, size]`.
    float *pastKeys = caches ? rowOf(caches->layers[layer], task).data() : own.data();
    float *pastValues = pastKeys + capacity * size;
    int64_t position = caches ? caches->filled : 0;
    for (int64_t row = starts[text]; row < starts[text + 1]; ++row, ++position) {
      auto turned = [&](const Tensor &all, int64_t index, const Gains &gains) {
        Floats head = rowOf(all, row).slice(index * size, size);
        normalize(head, gains, model->epsilon);
        turn(head, rowOf(waves[kind.rotation], row));
        return head;
      };
      for (auto [i, element] : llvm::enumerate(turned(keys, keyHead, block.ofKey)))
        pastKeys[i * capacity + position] = element;
      llvm::copy(rowOf(values, row).slice(keyHead * size, size), pastValues + position * size);
      int64_t first = kind.window != 0 ? std::max<int64_t>(position + 1 - kind.window, 0) : 0;
      Floats seen = Floats(scores).slice(first, position + 1 - first);
      for (int64_t head = keyHead * group; head < (keyHead + 1) * group; ++head) {
        Floats query = turned(queries, head, block.ofQuery);
        weighRows(Floats(scores).take_front(paddedLength(position + 1)), query, pastKeys, capacity);
        for (float &score : seen)
          score *= model->queryScale;
        toProbabilities(seen);
        weighRows(query, seen, pastValues + first * size, size);
      }
    }
  });
  return queries;
}

Tensor Forward::gated(const Block &block, const Tensor &input) const {
  Tensor gates = project(block[Role::GateIn], input), ups = project(block[Role::Up], input);
  forEachRow(gates, [&](int64_t row) {
    Floats gate = rowOf(gates, row), up = rowOf(ups, row);
    switch (model->gate) {
    case decoder::Gate::Silu:
      return gateRow(gate, up, [](float x) { return x * approx::logistic(x); });
    case decoder::Gate::Gelu:
      return gateRow(gate, up, [](float x) {
        return 0.5F * x * approx::erfc(-x / std::numbers::sqrt2_v<float>);
      });
    case decoder::Gate::GeluTanh:
      return gateRow(gate, up, [](float x) {
        constexpr float slope =
            2 * std::numbers::sqrt2_v<float> * std::numbers::inv_sqrtpi_v<float>;
        return x * approx::logistic(slope * (x + 0.044715F * x * x * x));
      });
    }
  });
  return gates;
}

Tensor Forward::runAll(Observer observe) {
  for (auto [layer, block] : llvm::enumerate(model->blocks)) {
    for (Stage stage : allStages) {
      Tensor input = inputOf(block, stage);
      if (observe)
        observe(layer, stage, input);
      run(block, layer, stage, input);
    }
  }
  return inputOfHead();
}

Tensor Forward::inputOfHead() const {
  return normalized(residual, model->beforeHead, model->epsilon);
}

Tensor logitsOf(const Decoder &model, const Tensor &inputOfHead) {
  Tensor logits = project(model.head(), inputOfHead);
  if (float cap = model.logitCap; cap != 0)
    for (float &logit : logits.mutableValues<float>())
      logit = cap * approx::tanh(logit / cap);
  return logits;
}

} // namespace graphkiln::language
