#include "lite/Signatures.h"

namespace graphkiln::lite {
namespace {

constexpr llvm::StringLiteral furtherSignaturesAttr = "lite.further_signatures";

} // namespace

SmallVector<StringRef, 1> signaturesOf(FuncOp function) {
  SmallVector<StringRef, 1> keys;
  if (!signatureOf(function).empty())
    keys.push_back(signatureOf(function));
  if (auto further = function->getAttrOfType<mlir::ArrayAttr>(furtherSignaturesAttr))
    llvm::append_range(keys, further.getAsValueRange<mlir::StringAttr>());
  return keys;
}

void addSignature(FuncOp function, StringRef key) {
  SmallVector<StringRef, 1> keys = signaturesOf(function);
  keys.push_back(key);
  function->setAttr(furtherSignaturesAttr,
                    mlir::Builder(function).getStrArrayAttr(ArrayRef(keys).drop_front()));
}

} // namespace graphkiln::lite
