#include "tflite/read/ModuleReader.h"

#include "builder/Builder.h"

namespace graphkiln::tflite {
namespace {

/// The kernel reads the `new_shape` option unless its second operand is an int32 vector.
void giveReshapeItsOperand(mlir::OpBuilder &builder, ModelFile &file, const schema::Operator &op,
                           mlir::OperationState &state) {
  Value &shape = state.operands[1];
  if (!lite::isAbsent(shape) && lite::dtypeOf(shape) == DType::Int32 &&
      (!lite::shapeOf(shape).hasRank() || lite::rankOf(shape) == 1))
    return;
  constexpr int reshapeTable = 17;
  OptionLayout layout{.table = reshapeTable, .fields = {{"new_shape", FieldKind::Ints}}};
  mlir::Attribute option = readOptions(builder.getContext(), file, op, layout).get("new_shape");
  ArrayRef<int64_t> sizes = cast<mlir::DenseI64ArrayAttr>(option);
  bool meansScalar = sizes.size() == 1 && sizes.front() == 0;
  shape = Builder(builder, state.location).ints(meansScalar ? ArrayRef<int64_t>() : sizes);
}

/// The kernel ignores the option, and goes by the shapes.
void deriveDepthMultiplier(mlir::OpBuilder &builder, mlir::OperationState &state) {
  auto channelsOf = [](Value value) {
    lite::Shape shape = lite::shapeOf(value);
    return shape.hasRank() && shape.rank() == 4 ? shape[3].sizeOrDynamic() : -1;
  };
  int64_t in = channelsOf(state.operands[0]);
  int64_t out = channelsOf(state.operands[1]);
  if (in > 0 && out > 0)
    state.attributes.set("depth_multiplier", builder.getI64IntegerAttr(out / in));
}

/// The kernel joins scalars into a vector, but only those that are known before it runs.
void joinVectorsInPlaceOfScalars(mlir::OpBuilder &builder, mlir::OperationState &state) {
  if (state.operands.empty() || llvm::any_of(state.operands, lite::isAbsent) ||
      lite::shapeOf(state.operands.front()) != lite::Shape())
    return;
  for (Value &part : state.operands)
    part = Builder(builder, state.location).reshape(part, Ints{1});
}

} // namespace

void repairOperator(mlir::OpBuilder &builder, ModelFile &file, const schema::Operator &op,
                    const lite::OpInfo &info, mlir::OperationState &state) {
  if (&info == &lite::ReshapeOp::info())
    giveReshapeItsOperand(builder, file, op, state);
  else if (&info == &lite::DepthwiseConv2DOp::info())
    deriveDepthMultiplier(builder, state);
  else if (&info == &lite::ConcatenationOp::info())
    joinVectorsInPlaceOfScalars(builder, state);
}

DType actualStorage(const lite::OpInfo &info, ValueRange operands, DType declared) {
  // These kernels set the type of their result themselves, so a file gets away with leaving it out.
  bool setsType = info.role == lite::Role::Binary && info.resultTypes == "same";
  if (!setsType || declared != DType::Float32 || lite::isAbsent(operands.back()))
    return declared;
  return lite::dtypeOf(operands.back());
}

} // namespace graphkiln::tflite
