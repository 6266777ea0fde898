#include "quantize/guard/Likeness.h"

#include "eval/kernels/View.h"
#include "quantize/guard/Inputs.h"

#include "llvm/ADT/SetVector.h"

namespace graphkiln::quantize {
namespace {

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

} // namespace

Likeness::Likeness(Value input, Range seen)
    : seen(seen), colourAxis(colourAxisOf(input)), rows(isFloat32(input) ? 0 : rowsPickedBy(input)),
      isQuantized(lite::isQuantized(input)),
      takesBytes(lite::dtypeOf(input) == DType::UInt8 ||
                 (colourAxis && gainOf(input).value_or(1) < gainOfBytes)) {}

Tensor Likeness::madeLike(const Tensor &plain, std::mt19937_64 &random) const {
  DType type = plain.dtype();
  if (plain.size() == 0 || isQuantized)
    return plain;
  if (colourAxis && (isFloat(type) || type == DType::UInt8)) {
    Range range = seen.isFinite() ? seen : takesBytes ? Range{0, 255} : Range{-1, 1};
    bool isLast = *colourAxis == plain.rank() - 1;
    Tensor pictures =
        paintPictures(random, product(plain.shape().drop_back(3)), plain.dim(isLast ? -3 : -2),
                      plain.dim(isLast ? -2 : -1), plain.dim(*colourAxis));
    for (float &pixel : pictures.mutableValues<float>())
      pixel = static_cast<float>(std::lerp(range.low, range.high, pixel));
    return (isLast ? pictures : eval::transposed(pictures, {0, 3, 1, 2}))
        .reshaped(plain.shape())
        .convertedTo(type);
  }
  if (type == DType::Float32 && seen.isFinite()) {
    // Most real values lie well inside their extremes.
    constexpr double spread = 0.4;
    Tensor numbers = Tensor::allocate(type, plain.shape());
    for (float &value : numbers.mutableValues<float>())
      value = static_cast<float>(
          std::lerp(seen.low, seen.high, 0.5 + spread * (unitRandom(random) - 0.5)));
    return numbers;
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

} // namespace graphkiln::quantize
