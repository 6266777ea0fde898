#include "data/ImageLayout.h"

#include "lite/Values.h"
#include "support/Job.h"

namespace graphkiln::data {

std::optional<ImageLayout> imageLayoutOf(Value input) {
  lite::Shape shape = lite::shapeOf(input);
  DType dtype = lite::isQuantized(input) ? DType::Float32 : lite::dtypeOf(input);
  if (!shape.hasRank() || shape.rank() < 3 || shape.rank() > 4 ||
      !(isFloat(dtype) || isInteger(dtype)))
    return std::nullopt;
  Ints sizes = shape.sizesOrDynamic();
  int64_t batch = sizes.size() == 4 ? std::max<int64_t>(sizes.front(), 1) : 0;
  ArrayRef<int64_t> own = ArrayRef(sizes).take_back(3);
  auto isChannels = [](int64_t size) { return size == 1 || size == 3 || size == 4; };
  if (isChannels(own[2]))
    return ImageLayout{batch, own[0], own[1], own[2], false, dtype};
  if (isChannels(own[0]))
    return ImageLayout{batch, own[1], own[2], own[0], true, dtype};
  return std::nullopt;
}

std::optional<ImageLayout> imageLayoutOf(FuncOp function) {
  return function.getNumArguments() == 1 ? imageLayoutOf(function.getArgument(0)) : std::nullopt;
}

void checkImageOptions(StringRef input, const ImageLayout &layout, const ImageOptions &options) {
  for (ArrayRef<double> numbers : {options.mean, options.scale})
    if (numbers.size() > 1 && std::ssize(numbers) != layout.channels)
      usageError("--image-mean and --image-scale take one number, or ", layout.channels,
                 " for input ", quote(input));
  if (isFloat(layout.dtype) && !options.hasRange())
    warn(text("input ", quote(input),
              " is given pixels of 0..255\nif the model expects another range, ",
              "set --image-mean and --image-scale; --image-scale 1 says that it does not"));
}

} // namespace graphkiln::data
