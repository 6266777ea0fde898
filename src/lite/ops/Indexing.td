// Ops that read or write at positions given by another tensor.
include "Base.td"

let role = "Movement", copies = 1, quantization = "Shared" in {
  // The kernel takes no negative index, and strings only as a vector.
  def GatherOp : Builtin<"gather", 36, 23, "1.6", (ins T:$input, T:$indices), "gather">, Later<"float16">,
    WideIndexed {
    let options = [Int<"axis">, Int<"batch_dims">];
    let versions = [OnInt8<>, On<["Bool"], 3, "1.15">, OnInt16<4, "2.4">, When<"f.option(\"batch_dims\")", 5, "2.5">,
                    When<"f.in(1) == Int16", 6, "2.13">, On<["Int4"], 7, "2.15">, OnFloat8<8>];
    let types = Numbers # " bool string";
  }
  def GatherNdOp : Builtin<"gather_nd", 107, 83, "1.14", (ins T:$input, T:$indices), "gatherNd">,
      Later<"float16">, WideIndexed {
    let versions = [On<["String"], 2, "2.3">, OnInt16<3, "2.5">, When<"f.in(1) == Int16", 4, "2.13">,
                    On<["Bool"], 5, "2.16">, OnFloat8<6>];
    let types = Numbers # " bool string";
  }
  // Start indices are clamped so that the update fits.
  def DynamicUpdateSliceOp : Builtin<"dynamic_update_slice", 151, 117, "2.9",
      (ins T:$input, T:$update, T:$start), "dynamicUpdateSlice">, Later<!strconcat(AnySize, " uint8 int16")>,
    Data<[0, 1]>, WideIndexed {
    let versions = [When<"f.in(2) == Int64", 2, "2.17">, On<["Float16"], 3, "2.19">, OnInt16<4, "2.20">,
                    On<["Int4"], 5, "2.21">, On<["BFloat16"], 6, "2.22">];
    let types = "float32 int8 int32 int64 bool qint8 qint16";
    let maxRank = 8;
  }
}

// Updates at the same position are added.
def ScatterNdOp : Builtin<"scatter_nd", 122, 97, "2.1", (ins T:$indices, T:$updates, T:$shape), "scatterNd">,
    Indexed {
  let versions = [Since<"f.is(Bool)", "2.11">];
  let typed = 1;
  let types = "float32 int8 uint8 int32 int64 bool";
}
def SparseToDenseOp : Builtin<"sparse_to_dense", 68, 50, "1.9",
    (ins T:$indices, T:$shape, T:$values, T:$default_value), "sparseToDense">, Data<[2, 3]>, Copies, WideIndexed {
  let options = [Flag<"validate_indices">];
  let versions = [On<["Int64"], 2, "1.14">, On<["Int8", "UInt8"], 3, "1.15">,
                  Since<"f.rank(0) == 2 && f.rank(2) == 0 && f.dim(0, 0) != 1", "2.23">];
  let typed = 2;
  let types = "float32 int8 uint8 int32 int64";
  let maxRank = 4;
}
def OneHotOp : Builtin<"one_hot", 85, 61, "1.11", (ins T:$indices, T:$depth, T:$on_value, T:$off_value), "oneHot">,
    Data<[2, 3]>, Copies, WideIndexed {
  let options = [Int<"axis", -1>];
  let typed = 2;
  let types = "float32 int8 uint8 int32 int64 bool";
}
def WhereOp : Builtin<"where", 109, 85, "1.14", (ins T:$input), "where"> {
  let versions = [When<"!f.is(Bool)", 2, "2.8">];
  let types = "bool float32 int8 uint8 int32 uint32 int64";
  let resultTypes = "int64";
}
def UniqueOp : Builtin<"unique", 103, 80, "1.14", (ins T:$input), "unique"> {
  let outputs = (outs T:$values, T:$indices);
  let options = [TypeChoice<"index_type", 2, 2>];
  let types = "float32 int8 uint8 int16 int32 int64";
  let resultTypes = "same @index_type";
}

let types = "float32 int8 uint8 int32 int64" in {
  def MatrixDiagOp : Builtin<"matrix_diag", 113, 88, "1.14", (ins T:$input), "matrixDiag">, Copies;
  def MatrixSetDiagOp : Builtin<"matrix_set_diag", 115, 90, "1.14", (ins T:$input, T:$diagonal), "matrixSetDiag">,
    AllData, Copies;
}

// A quantised table with a float result is dequantised row by row.
def EmbeddingLookupOp : Builtin<"embedding_lookup", 7, 0, "1.13", (ins T:$indices, T:$table), "embeddingLookup">,
    Later<!strconcat(AnySize, " int16 int32 int64")> {
  let versions = [When<"f.is(Int8)", 3, "1.14">, When<"f.is(Int4) || f.isPerAxis(1)", 4, "2.18">,
                  On<["Int2"], 5, "2.21">];
  let typed = 1;
  let types = "float32 qint8 quint8 qint4 qint2";
  let quantization = "Special";
  let weightAxis = 0;
}
def EmbeddingLookupSparseOp : Builtin<"embedding_lookup_sparse", 33, 20, "1.5",
    (ins T:$ids, T:$indices, T:$dense_shape, T:$weights, T:$table), "unknown">, Later<"qint8"> {
  let options = [Choice<"combiner", "sum mean sqrtn">];
  let typed = 4;
}
def HashtableLookupOp : Builtin<"hashtable_lookup", 10, 0, "1.5", (ins T:$lookup, T:$keys, T:$values), "unknown"> {
  let outputs = (outs T:$output, T:$hits);
  let typed = 2;
  let types = "any";
  let resultTypes = "same uint8";
}
def LshProjectionOp : Builtin<"lsh_projection", 15, 4, "1.5", (ins T:$hash, T:$input, T:$weights), "unknown"> {
  let options = [Choice<"projection", "unknown sparse dense">];
  let optional = [2];
  let resultTypes = "int32";
}
def SkipGramOp : Builtin<"skip_gram", 30, 18, "1.5", (ins T:$input), "unknown"> {
  let options = [Int<"ngram_size">, Int<"max_skip_size">, Flag<"include_all_ngrams">];
  let types = "string";
}
def DensifyOp : Builtin<"densify", 124, 99, "2.2", (ins T:$input), "sameAsInput"> {
  let types = "float32 float16 int8 qint8";
}
