// Control flow, state and randomness. Ops with effects keep their order within a function.
include "Base.td"

class Stateful<string mnemonic, int opcode, int table, string release, dag inputs, string rule = "unknown">
    : Builtin<mnemonic, opcode, table, release, inputs, rule, []> {
  let types = "any";
  let resultTypes = "given";
  let quantization = "Special";
}

let outputs = (outs Many:$outputs) in {
  def IfOp : Stateful<"if", 118, 92, "1.15", (ins T:$condition, Many:$inputs)> {
    let options = [Subgraph<"then_branch">, Subgraph<"else_branch">];
  }
  def WhileOp : Stateful<"while", 119, 93, "1.15", (ins Many:$inputs)> {
    let options = [Subgraph<"cond">, Subgraph<"body">];
  }
}

let outputs = (outs) in {
  def CallOnceOp : Stateful<"call_once", 129, 103, "2.5", (ins)> { let options = [Subgraph<"init">]; }
  def AssignVariableOp : Stateful<"assign_variable", 144, 113, "2.6", (ins T:$handle, T:$value)>;
  def HashtableImportOp : Stateful<"hashtable_import", 138, 109, "2.5", (ins T:$table, T:$keys, T:$values)>;
}
def ReadVariableOp : Stateful<"read_variable", 143, 112, "2.6", (ins T:$handle)>;
def HashtableFindOp : Stateful<"hashtable_find", 137, 108, "2.5", (ins T:$table, T:$keys, T:$default_value), "hashtableFind"> {
  let typed = 2;
  let resultTypes = "same";
}
def HashtableSizeOp : Stateful<"hashtable_size", 139, 110, "2.5", (ins T:$table), "oneElement"> {
  let resultTypes = "int64";
}

// A handle only names its resource, so equal ones are interchangeable.
let types = "any", resultTypes = "resource" in {
  def VarHandleOp : Builtin<"var_handle", 142, 111, "2.6", (ins), "handle"> {
    let options = [Text<"container">, Text<"shared_name">];
  }
  def HashtableOp : Builtin<"hashtable", 136, 107, "2.5", (ins), "oneElement"> {
    let options = [Int<"table_id">, TypeChoice<"key_dtype">, TypeChoice<"value_dtype">];
  }
}

let options = [Long<"seed">, Long<"seed2">], quantization = "FloatOnly" in {
  let types = "int32 int64", resultTypes = "float32" in {
    def RandomUniformOp : Stateful<"random_uniform", 148, 114, "2.8", (ins T:$shape), "random">;
    def RandomStandardNormalOp : Stateful<"random_standard_normal", 146, 114, "2.8", (ins T:$shape), "random">;
  }
  def MultinomialOp : Stateful<"multinomial", 149, 114, "2.8", (ins T:$logits, T:$count), "multinomial"> {
    let types = "float32";
  }
}
