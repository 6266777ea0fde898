// Keras 3 exports every model under two keys. Signatures with the same graph and the same names for
// its inputs and outputs become one function, which is converted and stored once.

#include "import/tf/passes/Passes.h"
#include "lite/Functions.h"
#include "lite/Pass.h"

#include "mlir/IR/IRMapping.h"

namespace graphkiln::tf {
namespace {

class GraphComparison {
public:
  explicit GraphComparison(ModuleOp module) : symbols(module) {}

  bool areSameEntry(FuncOp a, FuncOp b) const {
    return areSamePorts(a.getArgAttrsAttr(), b.getArgAttrsAttr()) &&
           areSamePorts(a.getResAttrsAttr(), b.getResAttrsAttr()) && areSameBody(a, b);
  }

private:
  static bool areSamePorts(mlir::ArrayAttr a, mlir::ArrayAttr b) {
    auto withoutTensorName = [](mlir::Attribute attrs) {
      mlir::NamedAttrList rest(cast<mlir::DictionaryAttr>(attrs));
      rest.erase(lite::tensorNameAttr);
      return rest;
    };
    return a == b || (a && b && llvm::equal(a, b, [&](mlir::Attribute x, mlir::Attribute y) {
                        return withoutTensorName(x) == withoutTensorName(y);
                      }));
  }

  bool areSameSetting(mlir::Attribute a, mlir::Attribute b) const {
    if (a == b)
      return true;
    if (isa<mlir::ArrayAttr>(a) && isa<mlir::ArrayAttr>(b))
      return llvm::equal(
          cast<mlir::ArrayAttr>(a), cast<mlir::ArrayAttr>(b),
          [&](mlir::Attribute x, mlir::Attribute y) { return areSameSetting(x, y); });
    auto first = dyn_cast<mlir::FlatSymbolRefAttr>(a);
    auto second = dyn_cast<mlir::FlatSymbolRefAttr>(b);
    return first && second &&
           areSameBody(symbols.lookup<FuncOp>(first.getAttr()),
                       symbols.lookup<FuncOp>(second.getAttr()));
  }

  bool areSameNode(Operation *a, Operation *b) const {
    if (a->getName() != b->getName() || kindOf(a) != kindOf(b) ||
        a->getNumResults() != b->getNumResults())
      return false;
    if (auto constant = dyn_cast<ConstOp>(a))
      return constant.getValue() == cast<ConstOp>(b).getValue();
    if ((isVariable(a) || isTable(a)) && resourceName(a) != resourceName(b))
      return false;
    auto node = dyn_cast<NodeOp>(a);
    return !node || llvm::equal(node.getSettings(), cast<NodeOp>(b).getSettings(),
                                [&](mlir::NamedAttribute x, mlir::NamedAttribute y) {
                                  return x.getName() == y.getName() &&
                                         areSameSetting(x.getValue(), y.getValue());
                                });
  }

  bool areSameBody(FuncOp a, FuncOp b) const {
    if (a.getNumArguments() != b.getNumArguments())
      return false;
    mlir::IRMapping twins;
    twins.map(a.getArguments(), b.getArguments());
    auto areTwins = [&](Value x, Value y) { return twins.lookupOrNull(x) == y; };
    return llvm::equal(a.front(), b.front(), [&](Operation &x, Operation &y) {
      if (!llvm::equal(x.getOperands(), y.getOperands(), areTwins) || !areSameNode(&x, &y))
        return false;
      twins.map(x.getResults(), y.getResults());
      return true;
    });
  }

  mlir::SymbolTable symbols;
};

const Pass mergeSignaturesPass("tf-merge-signatures", "Gives equal signatures one function",
                               mergeEqualSignatures);

} // namespace

void mergeEqualSignatures(ModuleOp module) {
  GraphComparison comparison(module);
  SmallVector<FuncOp> kept;
  for (FuncOp entry : lite::entryFunctions(module)) {
    auto *twin = llvm::find_if(kept, [&](FuncOp f) { return comparison.areSameEntry(f, entry); });
    if (twin == kept.end()) {
      kept.push_back(entry);
      continue;
    }
    lite::addSignature(*twin, lite::signatureOf(entry));
    entry.setPrivate();
  }
  prune(module);
}

} // namespace graphkiln::tf
