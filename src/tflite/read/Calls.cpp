#include "tflite/read/ModuleReader.h"

#include "lite/Functions.h"
#include "lite/Values.h"

namespace graphkiln::tflite {
namespace {

bool haveSameStorage(mlir::TypeRange a, mlir::TypeRange b) {
  return llvm::equal(a, b, [](Type x, Type y) { return lite::dtypeOf(x) == lite::dtypeOf(y); });
}

mlir::Attribute referenceTo(FuncOp function) {
  return mlir::FlatSymbolRefAttr::get(function.getNameAttr());
}

class Call {
public:
  Call(ModuleReader &reader, mlir::OperationState &state) : reader(reader), state(state) {}

  lite::Shapes readPlain(StringRef option, ValueRange arguments) {
    FuncOp callee = reader.readCallee(indexIn(option), anonymousShapes(arguments.getTypes()));
    link(option, callee, arguments, state.types);
    return anonymousShapes(callee.getResultTypes());
  }

  lite::Shapes readBranches() {
    require(!state.operands.empty(), "an IF has no condition");
    ValueRange arguments = ValueRange(state.operands).drop_front();
    lite::Shapes shapes = readPlain("then_branch", arguments);
    for (auto [shape, other] : llvm::zip(shapes, readPlain("else_branch", arguments)))
      shape = lite::join(shape, other);
    return shapes;
  }

  lite::Shapes readLoop() {
    ValueRange operands = state.operands;
    FuncOp body = reader.readLoopBody(indexIn("body"), anonymousShapes(operands.getTypes()));
    link("body", body, operands, state.types);
    SmallVector<lite::Shape> shapes = anonymousShapes(body.getArgumentTypes());
    link("cond", reader.readCallee(indexIn("cond"), shapes), operands,
         lite::elementTypeFor(state.getContext(), DType::Bool));
    return shapes;
  }

  /// For an op of which we do not know what it passes to its subgraphs.
  void readAsDeclared(const Field &field) {
    if (field.kind == FieldKind::Subgraph)
      state.attributes.set(field.name, readRegion(indexIn(field.name)));
    if (field.kind != FieldKind::Subgraphs)
      return;
    SmallVector<mlir::Attribute> callees;
    auto indices = cast<mlir::DenseI64ArrayAttr>(state.attributes.get(field.name));
    for (int64_t index : indices.asArrayRef())
      callees.push_back(readRegion(index));
    state.attributes.set(field.name, mlir::ArrayAttr::get(state.getContext(), callees));
  }

private:
  mlir::Attribute readRegion(int64_t subgraph) {
    FuncOp callee = reader.readCallee(subgraph);
    // STABLEHLO_WHILE and STABLEHLO_CASE run their subgraphs as WHILE and IF do.
    if (!state.attributes.get("cond") && !state.attributes.get("branches"))
      callee->setAttr(lite::regionAttr, mlir::UnitAttr::get(state.getContext()));
    return referenceTo(callee);
  }

  int64_t indexIn(StringRef option) const {
    return cast<mlir::IntegerAttr>(state.attributes.get(option)).getInt();
  }

  void link(StringRef option, FuncOp callee, ValueRange arguments, mlir::TypeRange results) {
    require(haveSameStorage(callee.getArgumentTypes(), arguments.getTypes()) &&
                haveSameStorage(callee.getResultTypes(), results),
            "subgraph ", indexIn(option), " does not fit the operator that calls it");
    state.attributes.set(option, referenceTo(callee));
  }

  ModuleReader &reader;
  mlir::OperationState &state;
};

} // namespace

std::optional<lite::Shapes> readCallees(ModuleReader &reader, mlir::OperationState &state,
                                        const OptionLayout &layout) {
  Call call(reader, state);
  StringRef kind = state.name.getStringRef();
  if (kind == lite::WhileOp::getOperationName())
    return call.readLoop();
  if (kind == lite::IfOp::getOperationName())
    return call.readBranches();
  if (kind == lite::CompositeOp::getOperationName())
    return call.readPlain("decomposition", state.operands);
  if (kind == lite::CallOnceOp::getOperationName())
    return call.readPlain("init", state.operands);
  for (const Field &field : layout.fields)
    call.readAsDeclared(field);
  return std::nullopt;
}

} // namespace graphkiln::tflite
