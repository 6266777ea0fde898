#ifndef GRAPHKILN_LITE_DIALECT
#define GRAPHKILN_LITE_DIALECT

include "mlir/IR/AttrTypeBase.td"
include "mlir/IR/OpBase.td"

def Lite_Dialect : Dialect {
  let name = "lite";
  let summary = "The operators of a .tflite file, one op for each";
  let cppNamespace = "::graphkiln::lite";
  let dependentDialects = ["::mlir::func::FuncDialect", "::mlir::quant::QuantDialect"];
  let useDefaultTypePrinterParser = 1;
  let useDefaultAttributePrinterParser = 1;
  // Options are read by name from the records, so typed storage would only add code.
  let usePropertiesForAttributes = 0;
  let extraClassDeclaration = [{
    std::vector<const OpInfo *> builtins;
    ::llvm::DenseMap<::mlir::TypeID, const OpInfo *> infoByType;
    /// Counters for fresh symbols and function names.
    int64_t nextSerial = 0;
    int64_t nextFunctionSerial = 0;

  private:
    template <typename... Ops> void addBuiltins() {
      addOperations<Ops...>();
      (builtins.push_back(infoByType[::mlir::TypeID::get<Ops>()] = &Ops::info()), ...);
    }
    void addStorageOps();
    void addElementwiseOps();
    void addNetworkOps();
    void addMovementOps();
    void addIndexingOps();
    void addReductionOps();
    void addRecurrentOps();
    void addControlOps();
  }];
}

class Lite_Type<string name> : TypeDef<Lite_Dialect, name> {
  let mnemonic = !tolower(name);
}
def Lite_String : Lite_Type<"String">;
def Lite_Resource : Lite_Type<"Resource">;
def Lite_Variant : Lite_Type<"Variant">;

def Lite_Dims : AttrDef<Lite_Dialect, "Dims"> {
  let mnemonic = "dims";
  let summary = "What the dynamic sizes of a tensor type stand for";
  let description = [{
    For each dynamic axis: a factor, a count, and that many symbols. So `[2, 1, 7]` is twice
    symbol 7, and `[1, 0]` is an anonymous size.
  }];
  let parameters = (ins ArrayRefParameter<"int64_t">:$words);
  let assemblyFormat = "`<` `[` $words `]` `>`";
}

#endif
