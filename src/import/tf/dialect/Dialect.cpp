#include "import/tf/dialect/Dialect.h"

#include "mlir/IR/DialectImplementation.h"

namespace graphkiln::tf {
namespace {

mlir::ParseResult parseDataType(mlir::AsmParser &parser, DataType &type) {
  StringRef spelling;
  if (parser.parseKeyword(&spelling))
    return mlir::failure();
  std::optional<DataType> parsed = dataTypeSpelled(spelling);
  if (!parsed)
    return parser.emitError(parser.getCurrentLocation(), "unknown data type");
  type = *parsed;
  return mlir::success();
}

void printDataType(mlir::AsmPrinter &printer, DataType type) { printer << spellingOf(type); }

} // namespace
} // namespace graphkiln::tf

#include "import/tf/Dialect.cpp.inc"
#define GET_TYPEDEF_CLASSES
#include "import/tf/Types.cpp.inc"
#define GET_ATTRDEF_CLASSES
#include "import/tf/Attrs.cpp.inc"
#define GET_OP_CLASSES
#include "import/tf/Ops.cpp.inc"

namespace graphkiln::tf {

void TfDialect::initialize() {
  addTypes<EdgeType, ControlType>();
  addAttributes<DataTypeAttr, ShapeAttr, SerializedAttr>();
  addOperations<NodeOp, ConstOp>();
}

ShapeAttr shapeAttrFor(MLIRContext *context, const lite::Shape &shape) {
  return ShapeAttr::get(context, shape.hasRank()
                                     ? mlir::DenseI64ArrayAttr::get(context, shape.sizesOrDynamic())
                                     : nullptr);
}

lite::Shape shapeIn(ShapeAttr attribute) {
  return attribute && attribute.getSizes() ? lite::Shape::of(attribute.getSizes().asArrayRef())
                                           : lite::Shape::unranked();
}

} // namespace graphkiln::tf
