// An error e in a tensor moves the outputs by J e. One backward pass from random signs r at the
// outputs gives g = r J for every tensor at once, and (g . e)^2 estimates |J e|^2.

#include "eval/Kernel.h"
#include "eval/kernels/Vectorize.h"
#include "lite/Functions.h"
#include "quantize/graph/Kernels.h"
#include "quantize/guard/Gradients.h"
#include "quantize/guard/Search.h"
#include "support/Job.h"
#include "support/Parallel.h"

namespace graphkiln::quantize {
namespace {

/// The error over the signal in an op that cannot be run alone, in the order of `Precision`.
constexpr std::array typicalNoise{2e-2, 3e-4, 1e-3, 1e-4, 1e-7, 0.0};

/// An error of one tensor in one example. The errors of a channel may pull one way, and so are
/// added before they are squared.
struct Projection {
  Projection() = default;
  template <typename ErrorAt> Projection(const Tensor &gradient, ErrorAt errorAt) {
    size_t channels = gradient.rank() > 0 ? gradient.dim(-1) : 1;
    for (std::vector<float> *sums : {&moves, &pulls, &errors, &counts})
      sums->resize(channels);
    ArrayRef<float> all = gradient.values<float>();
    eval::withWideVectors([&] {
      float *move = moves.data(), *pull = pulls.data(), *sum = errors.data(),
            *count = counts.data();
      for (size_t row = 0; row < all.size(); row += channels) {
#pragma clang loop vectorize(assume_safety)
        for (size_t i = 0; i < channels; ++i) {
          float g = all.data()[row + i], error = errorAt(row + i);
          // What is cut off a mask has no gradient, and must not shift the mean.
          bool matters = (g != 0) & (std::abs(error) < HUGE_VALF);
          error = matters ? error : 0;
          move[i] += g * error;
          pull[i] += g;
          sum[i] += error;
          count[i] += matters ? 1.0F : 0.0F;
        }
      }
    });
  }

  /// For each channel, the sums of gradient times error, of gradients, of errors and of ones.
  std::vector<float> moves, pulls, errors, counts;
};

/// The mean over the examples. Corrected biases take the mean error out of each channel.
double noiseOfProjections(ArrayRef<Projection> examples, bool correctsBiases) {
  constexpr double leastCount = 3;
  double noise = 0;
  std::vector<double> errors, counts;
  for (const Projection &example : examples) {
    errors.resize(std::max(errors.size(), example.errors.size()));
    counts.resize(errors.size());
    for (size_t i = 0; i < example.errors.size(); ++i) {
      errors[i] += example.errors[i];
      counts[i] += example.counts[i];
    }
  }
  for (const Projection &example : examples) {
    for (size_t i = 0; i < example.moves.size(); ++i) {
      bool isCentred = correctsBiases && counts[i] >= leastCount;
      double move = example.moves[i] - (isCentred ? errors[i] / counts[i] * example.pulls[i] : 0);
      noise += move * move * (isCentred ? counts[i] / (counts[i] - 1) : 1);
    }
  }
  return std::isfinite(noise) ? noise / static_cast<double>(examples.size()) : 1;
}

Projection ofRounding(const Tensor &tensor, const Tensor &gradient, const Grid &grid) {
  auto step = static_cast<float>(grid.scale()), low = static_cast<float>(grid.reach().low),
       high = static_cast<float>(grid.reach().high);
  return {gradient, [=, inverse = 1 / step, x = tensor.values<float>().data()](size_t i) {
            float value = x[i], inside = value < low ? low : value > high ? high : value;
            return std::rint(inside * inverse) * step - value;
          }};
}

double finiteSquare(double value) { return std::isfinite(value) ? value * value : 0; }

/// What the backward pass holds for one example.
class Probe {
public:
  Tensor tensorOf(Value value) const {
    const Tensor *constant = lite::isAbsent(value) ? nullptr : lite::constantOf(value);
    return constant ? *constant : tensors.lookup(value);
  }

  bool matters(Value value) const { return gradients.contains(value) || weights.contains(value); }

  /// The noise at the outputs if each element of the value were out by its own size.
  double weightOf(Value value) const {
    double weight = weights.lookup(value);
    if (Tensor gradient = gradients.lookup(value))
      for (auto [g, x] : llvm::zip(gradient.values<float>(), tensors.at(value).values<float>()))
        weight += finiteSquare(double{g} * x);
    return weight;
  }

  void addGradient(Value value, const Tensor &gradient) {
    auto [entry, isNew] = gradients.try_emplace(value, gradient);
    if (!isNew)
      entry->second = summed(entry->second, gradient);
  }

  /// For where no gradient is known: errors are taken to keep their share of the signal.
  void addWeight(Value value, double weight, const Parts &parts = {}) {
    Tensor tensor = tensors.lookup(value);
    if (!tensor || weight == 0)
      return;
    if (!isFloat32(value)) {
      weights[value] = std::max(weights.lookup(value), std::min(weight, 1.0));
      return;
    }
    SmallVector<double> energies(parts.size());
    ArrayRef<float> values = tensor.values<float>();
    parts.forEachRun(tensor, [&](size_t part, int64_t begin, int64_t end) {
      for (float x : values.slice(begin, end - begin))
        energies[part] += finiteSquare(x);
    });
    Tensor gradient = Tensor::allocate(DType::Float32, tensor.shape());
    MutableArrayRef<float> signs = gradient.mutableValues<float>();
    parts.forEachRun(tensor, [&](size_t part, int64_t begin, int64_t end) {
      auto size = static_cast<float>(energies[part] > 0 ? std::sqrt(weight / energies[part]) : 0);
      for (float &sign : signs.slice(begin, end - begin))
        sign = (random() & 1U) != 0 ? size : -size;
    });
    addGradient(value, gradient);
  }

  /// Of a subgraph, those of its last run.
  llvm::DenseMap<Value, Tensor> tensors, gradients;
  /// For values that hold no floats.
  llvm::DenseMap<Value, double> weights;
  std::mt19937_64 random;
};

/// The form of an op whose result shows the rounding of its constants alone, and of the input that
/// a hybrid kernel rounds as it goes.
struct RoundedConstants {
  RoundedConstants(Operation *original, const Rung &rung) {
    Operation *copy = rung.lowered.copies.lookup(original);
    Precision precision = rung.plan.lookup(original).precision;
    if (!rung.lowered.module || precision == Precision::Float32)
      return;
    bool runsCopy = copy && !hasIntegerActivations(precision);
    for (auto [i, operand] : llvm::enumerate(original->getOperands())) {
      Tensor &rounded = constants.emplace_back();
      if (!isFloat32(operand) || !lite::constantOf(operand))
        continue;
      Value given = copy ? copy->getOperand(i) : tableOf(original, operand, rung);
      Value stored = given ? lite::undequantized(given) : given;
      if (!stored || !lite::constantOf(stored) || isFloat32(stored))
        continue;
      rounded = *lite::constantOf(stored);
      if (!runsCopy || stored != given)
        rounded = realValues(rounded, stored.getType()).convertedTo(DType::Float32);
      op = runsCopy ? copy : original;
    }
  }

  Tensor run(ArrayRef<Tensor> exact, std::unique_ptr<eval::KernelCache> &cache) const {
    SmallVector<Tensor> inputs;
    for (auto [rounded, input] : llvm::zip(constants, exact))
      inputs.push_back(rounded ? rounded : input);
    return eval::evaluate(op, inputs, nullptr, &cache).front();
  }

  /// A gather from a table has become several ops.
  static Value tableOf(Operation *original, Value table, const Rung &rung) {
    Value found;
    (*rung.lowered.module).walk([&](lite::EmbeddingLookupOp lookup) {
      if (lookup.getLoc() == original->getLoc() &&
          lite::shapeOf(lookup->getOperand(1)).sizesOrDynamic() == lite::shapeOf(table).sizes())
        found = lookup->getOperand(1);
    });
    return found;
  }

  /// Null if nothing is rounded.
  Operation *op = nullptr;
  SmallVector<Tensor> constants;
};

class BackwardPass {
public:
  BackwardPass(ModuleOp module, const Ladder &ladder, bool correctsBiases, NoiseShares &shares)
      : symbols(module), ladder(ladder), correctsBiases(correctsBiases), shares(shares) {}

  void run(FuncOp function, MutableArrayRef<Probe> probes) {
    for (Operation &op : llvm::reverse(function.front().without_terminator())) {
      throwIfCancelled();
      if (lite::isOperator(&op) && !isa<lite::ShapeOp, lite::RankOp>(op))
        visit(&op, probes);
      for (Probe &probe : probes) {
        for (Value result : op.getResults()) {
          probe.tensors.erase(result);
          probe.gradients.erase(result);
        }
      }
    }
  }

private:
  /// The ways in which an op on one rung goes wrong, each with a projection for each example.
  struct Errors {
    RoundedConstants rounded;
    std::vector<std::unique_ptr<eval::KernelCache>> caches;
    /// The operands, then the results, then the constants.
    std::vector<std::vector<Projection>> projections;
    std::vector<double> guesses;
  };

  void visit(Operation *op, MutableArrayRef<Probe> probes) {
    SmallVector<Errors, 0> errors;
    size_t sources = op->getNumOperands() + op->getNumResults() + 1;
    if (ladder.front().plan.contains(op))
      for (const Rung &rung : ladder)
        errors.push_back({{op, rung},
                          decltype(Errors::caches)(availableThreads()),
                          {sources, std::vector<Projection>(probes.size())},
                          std::vector<double>(probes.size())});
    SmallVector<FuncOp, 2> callees = lite::calleesOf(op, symbols);
    auto stepOne = [&](int64_t example, unsigned worker) {
      step(op, callees, probes[example], errors, example, worker);
    };
    constexpr double threadedElements = 4096;
    if (probes.size() > 1 && op->getNumResults() > 0 &&
        (lite::isLayer(op) || elementsOf(op->getResult(0)) > threadedElements))
      parallelFor(std::ssize(probes), stepOne);
    else
      for (int64_t example = 0; example < std::ssize(probes); ++example)
        stepOne(example, 0);

    for (const Errors &own : errors) {
      NoiseShare &share = shares[op].emplace_back();
      for (auto [source, examples] : llvm::enumerate(own.projections)) {
        double noise = noiseOfProjections(examples, correctsBiases);
        (source < op->getNumOperands() ? share.ofOperands.emplace_back() : share.own) += noise;
      }
      share.own += llvm::sum_of(own.guesses) / static_cast<double>(probes.size());
    }
    for (FuncOp callee : callees)
      if (visited.insert(callee).second)
        run(callee, probes);
  }

  void step(Operation *op, ArrayRef<FuncOp> callees, Probe &probe, MutableArrayRef<Errors> errors,
            int64_t example, unsigned worker) const {
    auto matters = [&](Value value) { return probe.matters(value); };
    if (op->getNumResults() > 0 && llvm::none_of(op->getResults(), matters))
      return;
    auto tensorOf = [&](Value value) { return probe.tensorOf(value); };
    auto inputs = llvm::map_to_vector<4>(op->getOperands(), tensorOf);
    auto outputs = llvm::map_to_vector<1>(op->getResults(), tensorOf);
    auto gradients = llvm::map_to_vector<1>(
        op->getResults(), [&](Value result) { return probe.gradients.lookup(result); });
    bool canRun = llvm::all_of(op->getOperands(), [&](Value operand) {
      return lite::isAbsent(operand) || tensorOf(operand);
    });
    SmallVector<Tensor> earlier;
    if (canRun)
      earlier = operandGradients({op, inputs, outputs, gradients});
    std::optional<double> weight;
    auto weightOfResults = [&] {
      if (!weight) {
        // What is stored comes back in a later call.
        weight = op->getNumResults() == 0 ? 1 : 0;
        for (Value result : op->getResults())
          *weight += probe.weightOf(result);
      }
      return *weight;
    };
    bool hasRule = !earlier.empty();
    earlier.resize(inputs.size());
    for (auto [operand, gradient] : llvm::zip(op->getOperands(), earlier)) {
      if (gradient) {
        probe.addGradient(operand, gradient);
      } else if (probe.tensors.contains(operand) && !(hasRule && isFloat32(operand))) {
        probe.addWeight(operand, weightOfResults());
        gradient = probe.gradients.lookup(operand);
      }
    }
    for (FuncOp callee : callees)
      for (Value output : lite::outputsOf(callee))
        probe.addWeight(output, weightOfResults());

    for (auto [rung, own] : llvm::zip(ladder, errors)) {
      Operation *copy = rung.lowered.copies.lookup(op);
      auto project = [&](size_t source, Value rounded, const Tensor &tensor, const Tensor &g) {
        if (std::optional<Grid> grid = Grid::of(rounded); g && grid && grid->isPerTensor())
          own.projections[source][example] = ofRounding(tensor, g, *grid);
      };
      for (size_t i = 0; copy && i < inputs.size(); ++i)
        if (earlier[i])
          project(i, copy->getOperand(i), inputs[i], earlier[i]);
      bool onlyMoves = keepsScale(op) && realOperands(op).size() == 1;
      for (size_t i = 0; copy && !onlyMoves && i < outputs.size(); ++i)
        project(inputs.size() + i, copy->getResult(i), outputs[i], gradients[i]);
      if (!own.rounded.op)
        continue;
      if (!canRun || outputs.size() != 1 || !gradients[0] || !mlir::isMemoryEffectFree(op)) {
        own.guesses[example] =
            weightOfResults() * typicalNoise[static_cast<size_t>(rung.plan.lookup(op).precision)];
        continue;
      }
      Tensor result = own.rounded.run(inputs, own.caches[worker]);
      if (result.shape() == outputs[0].shape())
        own.projections.back()[example] = {
            gradients[0],
            [got = result.values<float>().data(),
             wanted = outputs[0].values<float>().data()](size_t i) { return got[i] - wanted[i]; }};
    }
  }

  mlir::SymbolTable symbols;
  const Ladder &ladder;
  bool correctsBiases;
  NoiseShares &shares;
  llvm::DenseSet<Operation *> visited;
};

} // namespace

NoiseShares estimateShares(ModuleOp module, const Ladder &ladder, const Meter &meter,
                           ArrayRef<Example> examples, bool correctsBiases) {
  Phase phase("weigh layers");
  NoiseShares shares;
  BackwardPass pass(module, ladder, correctsBiases, shares);
  for (auto [entry, function] : llvm::enumerate(lite::entryFunctions(module))) {
    auto own = llvm::filter_to_vector(
        examples, [&](const Example &example) { return example.entry == entry; });
    if (own.empty())
      continue;
    std::vector<Probe> probes(own.size());
    Network(module).run(loadWave(own), [&](size_t position, Value value, const Tensor &tensor) {
      probes[position].tensors[value] = tensor;
    });
    for (auto [position, probe] : llvm::enumerate(probes)) {
      probe.random.seed(position);
      for (auto [output, yardstick] :
           llvm::zip(lite::outputsOf(function), meter.yardsticksOf(entry)))
        probe.addWeight(output, yardstick.isJudged ? 1 : 0, yardstick.parts);
    }
    pass.run(function, probes);
  }
  return shares;
}

} // namespace graphkiln::quantize
