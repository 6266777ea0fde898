// Ops that rearrange elements, and ops that make or read shapes.
include "Base.td"

class Movement<string mnemonic, int opcode, int table, string release, dag inputs, string rule,
               string types_, list<When> versions_ = []>
    : Builtin<mnemonic, opcode, table, release, inputs, rule> {
  let role = "Movement";
  let copies = 1;
  let indexTypes = "int32";
  let quantization = "Shared";
  let types = types_;
  let versions = versions_;
}

// The reader turns the old `new_shape` option into the operand.
def ReshapeOp : Movement<"reshape", 22, 0, "1.5", (ins T:$input, T:$shape), "reshape", "any">;
def ExpandDimsOp : Movement<"expand_dims", 70, 52, "1.10", (ins T:$input, T:$axis), "expandDims", "any">;
def SqueezeOp : Movement<"squeeze", 43, 30, "1.6", (ins T:$input), "squeeze", "any", [On<["String"], 2, "2.5">]> {
  let options = [IntList<"squeeze_dims">];
  let maxRank = 8;
}
def TransposeOp : Movement<"transpose", 39, 26, "1.6", (ins T:$input, T:$perm), "transpose", Numbers # " bool",
    [OnInt8<>, On<["Bool"], 3, "1.15">, When<"f.rank(0) > 4", 4, "2.3">, OnInt16<5, "2.4">,
     When<"f.rank(0) > 5", 6, "2.12">, On<["Int4"], 7, "2.14.4">,
     When<"f.rank(0) > 6 || f.is(BFloat16)", 8, "2.22">, OnFloat16<9>]>, Later<AnySize> {
  let maxRank = 6;
  let laterRank = 8;
}

def ConcatenationOp : Movement<"concatenation", 2, 10, "1.5", (ins Many:$inputs), "concatenation",
    Numbers # " bool uint32",
    [OnInt8<>, OnInt16<3, "2.3">, On<["UInt32"], 4, "2.14">, On<["Int4"], 5, "2.21">, OnFloat16<6>, OnFloat8<7>]>,
    Later<"float16">, AllData {
  let options = [Int<"axis">, ActivationOption];
}
def PackOp : Movement<"pack", 83, 59, "1.11", (ins Many:$inputs), "pack", Numbers # " uint32",
    [OnInt8<>, OnInt16<3, "2.3">, On<["UInt32"], 4, "2.14">, OnFloat8<5>]>, AllData {
  let options = [Int<"values_count">, Int<"axis">];
}

let outputs = (outs Many:$outputs) in {
  def UnpackOp : Movement<"unpack", 88, 64, "1.11", (ins T:$input), "unpack",
      !strconcat("float32 int8 uint8 int16 int32 bool", Quantized),
      [On<["Int8", "UInt8"], 2, "1.14">, On<["Bool"], 3, "2.2">, OnInt16<4, "2.3">,
       On<["Float16", "BFloat16"], 5, "2.22">, OnFloat8<6>]>, Later<"float16"> {
    let options = [Int<"num">, Int<"axis">];
  }
  def SplitOp : Movement<"split", 49, 35, "1.5", (ins T:$axis, T:$input), "split",
      !strconcat("float32 int8 uint8 int16 int32", Quantized),
      [OnInt8<>, On<["Int32"], 3, "1.14">, OnInt16<4, "2.3">, OnFloat8<5>]>, Later<"int64"> {
    let options = [Int<"num_splits">];
    let typed = 1;
  }
  def SplitVOp : Movement<"split_v", 102, 79, "1.13.1", (ins T:$input, T:$sizes, T:$axis), "splitV", Numbers,
      [OnInt8<2, "2.3">, OnFloat8<3>]> {
    let options = [Int<"num_splits">];
  }
}

let maxRank = 5 in {
  let laterRank = 8 in
  def SliceOp : Movement<"slice", 65, 48, "1.14", (ins T:$input, T:$begin, T:$size), "slice",
      Numbers # " bool string uint32",
      [OnInt8<>, On<["String"], 3, "1.14">, OnInt16<4, "2.4">, When<"f.rank(0) > 4", 5, "2.5">,
       On<["UInt32"], 6, "2.14">, On<["Int4"], 7, "2.21">, OnFloat16<8>]>, Later<AnySize>, WideIndexed;
  def StridedSliceOp : Movement<"strided_slice", 45, 32, "1.6", (ins T:$input, T:$begin, T:$end, T:$strides),
      "stridedSlice", Numbers # " bool string uint32",
      [OnInt8<>, On<["Bool"], 3, "2.1">, When<"f.rank(0) > 4", 4, "2.2">, On<["String"], 5, "2.5">,
       When<"f.option(\"ellipsis_mask\") || f.option(\"new_axis_mask\")", 6, "2.6">,
       On<["UInt32"], 7, "2.14">, When<"f.option(\"offset\")", 8, "2.14">]>, Later<AnySize> {
    let options = [Int<"begin_mask">, Int<"end_mask">, Int<"ellipsis_mask">, Int<"new_axis_mask">,
                   Int<"shrink_axis_mask">, Flag<"offset">];
    let laterRank = 8;
  }

  defvar PadVersions = [OnInt8<>, OnInt16<3, "2.4">, When<"f.rank(0) > 4", 4, "2.6">,
                        On<["Bool"], 5, "2.20">, OnFloat8<6>];
  def PadOp : Movement<"pad", 34, 22, "1.5", (ins T:$input, T:$paddings), "pad", Numbers, PadVersions>,
      Later<"float16 bool">, WideIndexed;
  def PadV2Op : Movement<"padv2", 60, 43, "1.9", (ins T:$input, T:$paddings, T:$value), "pad", Numbers, PadVersions>,
      Later<"float16 bool">, Data<[0, 2]>, WideIndexed;
}
def MirrorPadOp : Movement<"mirror_pad", 100, 77, "1.13.1", (ins T:$input, T:$paddings), "mirrorPad", Numbers,
    [OnInt8<2, "2.3">, OnInt16<3, "2.12">]>, Later<AnySize>, WideIndexed {
  let options = [Choice<"mode", "reflect symmetric", "::graphkiln::lite::MirrorMode">];
}

def TileOp : Movement<"tile", 69, 51, "1.10.1", (ins T:$input, T:$multiples), "tile",
    "float32 int8 uint8 int32 int64 bool string qint8 quint8 qint16",
    [On<["String"], 2, "2.2">, OnInt8<3, "2.8">, Since<"f.is(Int16)", "2.21">]>,
    Later<!strconcat(AnySize, " int16")>, WideIndexed;
def BroadcastToOp : Movement<"broadcast_to", 130, 104, "2.5", (ins T:$input, T:$shape), "broadcastTo",
    Numbers # " bool uint32 float64 complex64", [On<["Int8", "Int16"], 3, "2.5">, OnFloat8<4>]>, Later<AnySize>,
    WideIndexed {
  let firstVersion = 2;
  let maxRank = 8;
}
// The kernel takes several axes only if they are adjacent.
def ReverseV2Op : Movement<"reverse_v2", 105, 81, "1.14", (ins T:$input, T:$axes), "reverse", Numbers # " bool",
    [On<["Bool"], 2, "2.2">, OnInt8<3, "2.5">, OnFloat8<4>, Since<"f.dim(1, 0) > 1", "2.18">]>, Later<"float16"> {
  let maxRank = 8;
}
def ReverseSequenceOp : Movement<"reverse_sequence", 112, 87, "1.14", (ins T:$input, T:$lengths),
    "reverseSequence", "float32 uint8 int16 int32 int64">, WideIndexed {
  let options = [Int<"seq_dim">, Int<"batch_dim">];
}

let options = [Int<"block_size">], maxRank = 4 in {
  defvar DepthTypes = "float32 int8 uint8 int32 int64 qint8 quint8";
  def SpaceToDepthOp : Movement<"space_to_depth", 26, 19, "1.5", (ins T:$input), "spaceToDepth", DepthTypes, [OnInt8<>]>;
  def DepthToSpaceOp : Movement<"depth_to_space", 5, 94, "2.1", (ins T:$input), "depthToSpace", DepthTypes,
      [OnInt8<2, "2.5">]>;
}
let maxRank = 4 in {
  defvar BatchVersions = [OnInt8<>, When<"f.rank(0) != 4", 3, "2.3">, OnInt16<4, "2.12">];
  def SpaceToBatchNdOp : Movement<"space_to_batch_nd", 38, 25, "1.6", (ins T:$input, T:$block_shape, T:$paddings),
      "spaceToBatch", Numbers, BatchVersions>, Later<AnySize>;
  def BatchToSpaceNdOp : Movement<"batch_to_space_nd", 37, 24, "1.6", (ins T:$input, T:$block_shape, T:$crops),
      "batchToSpace", Numbers, BatchVersions>, Later<AnySize>;
}

let types = "any", quantization = "InputsOnly" in {
  def ShapeOp : Builtin<"shape", 77, 55, "1.10", (ins T:$input), "shapeVector"> {
    let options = [TypeChoice<"out_type", 2>];
    let resultTypes = "@out_type";
  }
  def RankOp : Builtin<"rank", 110, 86, "1.14", (ins T:$input), "scalarResult"> { let resultTypes = "int32"; }
}
def BroadcastArgsOp : Builtin<"broadcast_args", 145, 0, "2.6", (ins T:$lhs, T:$rhs), "broadcastArgs">, AllData {
  let types = "int32 int64";
}
def FillOp : Builtin<"fill", 94, 68, "1.13", (ins T:$dims, T:$value), "fill">,
    Later<!strconcat(AnySize, " uint8")>, Copies, WideIndexed {
  let versions = [On<["Bool", "String"], 2, "2.3">, On<["Int8", "Int16"], 3, "2.5">, On<["Float16"], 4, "2.12">,
                  OnFloat8<5>];
  let typed = 1;
  let types = "float32 float16 int8 int16 int32 int64 bool string qint8 qint16";
  let quantization = "Shared";
}
def RangeOp : Builtin<"range", 96, 73, "1.13", (ins T:$start, T:$limit, T:$delta), "range">, AllData {
  let versions = [On<["Int64"], 2, "2.14">];
  let types = "float32 int32 int64";
}
