#include "lite/QuantizedTypes.h"

namespace graphkiln::lite {
namespace {

unsigned flagsOf(Storage storage) {
  return isUnsigned(storage.type) ? 0U : unsigned{mlir::quant::QuantizationFlags::Signed};
}

} // namespace

Type quantizedType(MLIRContext *context, Storage storage, ArrayRef<double> scales,
                   ArrayRef<int64_t> zeroPoints, int64_t axis) {
  require(isInteger(storage.type), "nothing can be quantised to ", storage.type);
  require(!scales.empty() && scales.size() == zeroPoints.size(), "there are ",
          counted(scales.size(), "scale"), " and ", counted(zeroPoints.size(), "zero point"));
  for (double scale : scales)
    require(std::abs(scale) <= std::numeric_limits<float>::max(), "the scale ", scale,
            " is beyond float32");
  for (int64_t point : zeroPoints)
    require(std::in_range<int32_t>(point), "the zero point ", point, " is beyond int32");
  Type integer = mlir::IntegerType::get(context, bitWidth(storage.type));
  Type real = mlir::Float32Type::get(context);
  if (scales.size() == 1)
    return mlir::quant::UniformQuantizedType::get(flagsOf(storage), integer, real, scales.front(),
                                                  zeroPoints.front(), storage.lowest,
                                                  storage.highest);
  return mlir::quant::UniformQuantizedPerAxisType::get(flagsOf(storage), integer, real, scales,
                                                       zeroPoints, static_cast<int32_t>(axis),
                                                       storage.lowest, storage.highest);
}

Type blockwiseType(MLIRContext *context, Storage storage, const Tensor &scales,
                   ArrayRef<int64_t> zeroPoints, int64_t blockSize) {
  int bits = bitWidth(storage.type);
  Type integer = mlir::IntegerType::get(context, bits);
  Type real = mlir::Float32Type::get(context);
  std::vector<llvm::APInt> points;
  for (int64_t point : zeroPoints)
    points.emplace_back(bits, point, !isUnsigned(storage.type));
  Ints blockSizes(scales.rank(), 1);
  blockSizes.back() = blockSize;
  return mlir::quant::UniformQuantizedSubChannelType::get(
      flagsOf(storage), integer, real,
      mlir::DenseElementsAttr::get(mlir::RankedTensorType::get(scales.shape(), real),
                                   scales.convertedTo(DType::Float32).values<float>()),
      mlir::DenseElementsAttr::get(mlir::RankedTensorType::get(scales.shape(), integer), points),
      llvm::to_vector_of<int32_t>(sequence(0, scales.rank())), blockSizes, storage.lowest,
      storage.highest);
}

} // namespace graphkiln::lite
