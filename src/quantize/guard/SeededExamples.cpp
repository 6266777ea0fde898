#include "data/Recipes.h"
#include "data/SeededInputs.h"
#include "eval/kernels/View.h"
#include "lite/Functions.h"
#include "quantize/Grid.h"
#include "quantize/guard/Inputs.h"
#include "quantize/guard/Meter.h"
#include "runtime/Affordable.h"
#include "support/Job.h"

#include "llvm/ADT/SetVector.h"
#include "llvm/Support/SaveAndRestore.h"

#include <random>

namespace graphkiln::quantize {
namespace {

constexpr uint64_t seedsOfVerify = 4;
/// Below this gain, a first layer takes pixels of 0..255.
constexpr double gainOfBytes = 0.08;

double unitRandom(std::mt19937_64 &random) {
  return static_cast<double>(random() >> 11U) * 0x1p-53;
}

/// Shaded discs of all sizes that hide one another, as things in a photograph do. From 0 to 1.
Tensor paintPictures(std::mt19937_64 &random, int64_t count, int64_t height, int64_t width,
                     int64_t colours) {
  constexpr int discs = 300;
  constexpr double tint = 0.35, shading = 0.25, grain = 0.04;
  auto centred = [&] { return unitRandom(random) - 0.5; };
  Tensor pictures = Tensor::allocate(DType::Float32, {count, height, width, colours});
  MutableArrayRef<float> pixels = pictures.mutableValues<float>();
  auto tall = static_cast<double>(height), wide = static_cast<double>(width);
  for (int64_t disc = 0; disc < count * discs; ++disc) {
    double radius = 2 * (tall + wide) / std::pow(1 + disc % discs, 0.9) * (1 + centred());
    double y = tall * unitRandom(random), x = wide * unitRandom(random), grey = unitRandom(random);
    double down = shading * centred() / radius, across = shading * centred() / radius;
    SmallVector<double> colour(colours);
    std::ranges::generate(colour, [&] { return grey + tint * centred(); });
    auto clamped = [](double at, double size) { return std::llround(std::clamp(at, 0.0, size)); };
    for (int64_t row = clamped(y - radius, tall); row < clamped(y + radius, tall); ++row) {
      double dy = static_cast<double>(row) - y;
      double reach = std::sqrt(std::max(radius * radius - dy * dy, 0.0));
      for (int64_t column = clamped(x - reach, wide); column < clamped(x + reach, wide); ++column)
        for (int64_t c = 0; c < colours; ++c)
          pixels[((disc / discs * height + row) * width + column) * colours + c] =
              static_cast<float>(colour[c] + down * dy +
                                 across * (static_cast<double>(column) - x));
    }
  }
  for (float &pixel : pixels)
    pixel = static_cast<float>(std::clamp(pixel + grain * centred(), 0.0, 1.0));
  return pictures;
}

/// The rows of the shortest table that the input picks from, as it is; 0 if there is none.
int64_t rowsPickedBy(Value input) {
  int64_t rows = 0;
  llvm::SetVector<Value> ids;
  ids.insert(input);
  for (size_t i = 0; i < ids.size(); ++i) {
    for (Operation *user : ids[i].getUsers()) {
      const lite::OpInfo *info = lite::infoOf(user);
      const Tensor *table = isa<lite::GatherOp, lite::EmbeddingLookupOp>(user)
                                ? lite::constantOf(user->getOperand(info->typedOperand))
                                : nullptr;
      if (table && table->rank() > 0) {
        int64_t own = table->dim(isa<lite::GatherOp>(user) ? lite::intOption(user, "axis") : 0);
        rows = rows == 0 ? own : std::min(rows, own);
      } else if (isa<lite::CastOp>(user) || (info && info->role == lite::Role::Movement)) {
        ids.insert_range(user->getResults());
      }
    }
  }
  return rows;
}

/// How the values of one input are made up.
struct Likeness {
  explicit Likeness(Value input)
      : colourAxis(colourAxisOf(input)), rows(isFloat32(input) ? 0 : rowsPickedBy(input)),
        isQuantized(lite::isQuantized(input)) {
    takesBytes = lite::dtypeOf(input) == DType::UInt8 ||
                 (colourAxis && gainOf(input).value_or(1) < gainOfBytes);
  }

  Tensor improve(const Tensor &plain, std::mt19937_64 &random) const {
    DType type = plain.dtype();
    if (plain.size() == 0 || isQuantized)
      return plain;
    if (colourAxis && (isFloat(type) || type == DType::UInt8)) {
      bool isLast = *colourAxis == plain.rank() - 1;
      Tensor pictures =
          paintPictures(random, product(plain.shape().drop_back(3)), plain.dim(isLast ? -3 : -2),
                        plain.dim(isLast ? -2 : -1), plain.dim(*colourAxis));
      for (float &pixel : pictures.mutableValues<float>())
        pixel = takesBytes ? 255 * pixel : 2 * pixel - 1;
      return (isLast ? pictures : eval::transposed(pictures, {0, 3, 1, 2}))
          .reshaped(plain.shape())
          .convertedTo(type);
    }
    if (type != DType::Int32 && type != DType::Int64)
      return plain;
    // Vocabularies begin with their common words.
    Ints ids(plain.size(), 1);
    if (rows > 0)
      std::ranges::generate(ids, [&] {
        return static_cast<int64_t>(static_cast<double>(rows) * std::pow(unitRandom(random), 2));
      });
    return Tensor::fromInts(type, plain.shape(), ids);
  }

  std::optional<int64_t> colourAxis;
  int64_t rows;
  bool isQuantized, takesBytes;
};

class SeededSamples final : public data::Samples {
public:
  int64_t size() const override { return std::ssize(samples); }
  Sample load(int64_t index) override { return samples[index]; }
  std::string describe(int64_t index) const override { return text("seeded input ", index); }

  std::vector<Sample> samples;
};

/// Finds out which made-up inputs one entry function takes.
class Seeder {
public:
  Seeder(ModuleOp module, unsigned entry, FuncOp function, Network &network, SeededExamples &result)
      : entry(entry), function(function), network(network), result(result) {
    constexpr int64_t elementsRun = 30'000'000, hugeElements = 100'000'000;
    constexpr size_t most = 32;
    wanted = affordableExamples(module, elementsRun,
                                affordableExamples(module, 4 * hugeElements, 2, 4), most);
    for (Value input : function.getArguments())
      likenesses.emplace_back(input);
  }

  bool addLifelike() {
    // Text, short text, audio frames, whole sounds; and then what any open size may be.
    constexpr std::array<int64_t, 5> sizes{64, 8, 512, 16384, 1};
    std::set<std::vector<Ints>> tried;
    for (int64_t size : sizes) {
      data::Recipe recipe{1, size};
      std::vector<Ints> shapes = shapesFor(recipe, function, function);
      if (!data::areModest(shapes, function) || !tried.insert(shapes).second)
        continue;
      for (auto [isLifelike, isPositive] :
           {std::pair(true, false), {false, false}, {false, true}}) {
        recipe.isPositive = isPositive;
        if (add(result.lifelike, wanted,
                [&](uint64_t seed) { return inputsOf(recipe, isLifelike, seedsOfVerify + seed); }))
          return true;
      }
    }
    return false;
  }

  void addThoseOfVerify() {
    add(result.ofVerify, seedsOfVerify,
        [&](uint64_t seed) { return data::seededInputs(function, seed); });
  }

private:
  std::vector<Tensor> inputsOf(const data::Recipe &recipe, bool isLifelike, uint64_t seed) const {
    std::vector<Tensor> inputs = inputsFor(recipe, function, function, seed);
    std::mt19937_64 random(seed);
    for (auto [input, likeness] : llvm::zip(inputs, likenesses))
      input = isLifelike ? likeness.improve(input, random) : input;
    return inputs;
  }

  /// The first input stands for all, and shows what they cost at their open sizes.
  bool add(Examples &examples, size_t count, function_ref<std::vector<Tensor>(uint64_t)> make) {
    auto set = std::make_unique<SeededSamples>();
    Example first{entry, set.get(), 0};
    double work = 0;
    try {
      set->samples.push_back({make(0)});
      network.reset();
      Network::Outputs outputs =
          network
              .run(loadWave(first),
                   [&](size_t, Value value, const Tensor &tensor) {
                     work += runtime::workOf(value, tensor.size());
                     require(work <= runtime::affordableWork, "too much work");
                   })
              .front();
      if (llvm::any_of(outputs, [](const Tensor &output) {
            return output.dtype() == DType::Float32 &&
                   llvm::any_of(output.values<float>(), [](float x) { return !(x < HUGE_VALF); });
          }))
        return false;
    } catch (const Error &error) {
      if (error.kind() == ErrorKind::Cancelled)
        throw;
      return false;
    }
    count =
        std::clamp<size_t>(static_cast<size_t>(2 * runtime::affordableWork / (work + 1)), 2, count);
    examples.push_back(first);
    for (uint64_t seed = 1; seed < count; ++seed) {
      examples.push_back({entry, set.get(), set->size()});
      set->samples.push_back({make(seed)});
    }
    result.sets.push_back(std::move(set));
    return true;
  }

  unsigned entry;
  FuncOp function;
  Network &network;
  SeededExamples &result;
  size_t wanted;
  std::vector<Likeness> likenesses;
};

} // namespace

SeededExamples seedExamples(ModuleOp module) {
  Phase phase("seed inputs");
  SeededExamples result{.whyNot = whyIncomparable(module)};
  if (result.whyNot.empty() && !runtime::isAffordable(module))
    result.whyNot = "the model is too large to be run unasked";
  if (!result.whyNot.empty())
    return result;
  uint64_t &largestTensor = currentJob().largestTensor;
  llvm::SaveAndRestore limit(largestTensor,
                             std::min(largestTensor, runtime::affordableTensor(module)));
  Network network(module);
  for (auto [entry, function] : llvm::enumerate(lite::entryFunctions(module))) {
    Seeder seeder(module, entry, function, network, result);
    if (seeder.addLifelike())
      seeder.addThoseOfVerify();
    else
      result.whyNot = "the model gives no numbers on made-up inputs";
  }
  return result;
}

} // namespace graphkiln::quantize
