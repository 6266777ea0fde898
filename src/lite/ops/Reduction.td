include "Base.td"

class Reduction<string mnemonic, int opcode, string release, string types_, string rule,
                list<When> versions_ = []>
    : Builtin<mnemonic, opcode, 27, release, (ins T:$input, T:$axes), "reduction"> {
  let options = [Flag<"keep_dims">];
  let indexTypes = "int32";
  let role = "Reduction";
  let types = types_;
  let quantization = rule;
  let versions = versions_;
}

defvar Wide = "float32 int32 int64";
def MeanOp : Reduction<"mean", 40, "1.6", !strconcat(Wide, Quantized), "Free", [OnInt8<>, OnInt16<3, "2.4">]>;
def SumOp : Reduction<"sum", 74, "1.10", !strconcat(Wide, Quantized), "Free",
    [OnInt8<2, "1.15">, Since<"f.scale(0) != f.resultScale()", "2.13">,
     Since<"f.is(Int16) && f.scale(0) != f.resultScale()", "2.21">]>;
def ReduceProdOp : Reduction<"reduce_prod", 81, "1.11", Wide # " qint8 qint16", "FloatOnly",
    [On<["Int8", "Int16"], 2, "2.6">]>;
def ReduceMaxOp : Reduction<"reduce_max", 82, "1.11", Numbers, "Shared", [OnInt8<>, OnInt16<3, "2.5">]>;
def ReduceMinOp : Reduction<"reduce_min", 89, "1.11", Numbers, "Shared", [OnInt8<>, OnInt16<3, "2.5">]>;
def ReduceAnyOp : Reduction<"reduce_any", 91, "1.11", "bool", "FloatOnly">;
def ReduceAllOp : Reduction<"reduce_all", 140, "2.6", "bool", "FloatOnly">;

class ArgExtremum<string mnemonic, int opcode, int table>
    : Builtin<mnemonic, opcode, table, "1.9", (ins T:$input, T:$axis), "argExtremum"> {
  let options = [TypeChoice<"output_type", 2>];
  let versions = [OnInt8<>, On<["Bool"], 3, "2.9">];
  let types = "float32 int8 uint8 int32 bool qint8 quint8";
  let resultTypes = "@output_type";
  let quantization = "InputsOnly";
}
def ArgMaxOp : ArgExtremum<"arg_max", 56, 40>, WideIndexed;
def ArgMinOp : ArgExtremum<"arg_min", 79, 57>, WideIndexed;

def TopKV2Op : Builtin<"topk_v2", 48, 34, "1.7", (ins T:$input, T:$k), "topK">, Indexed {
  let outputs = (outs T:$values, T:$indices);
  let versions = [OnInt8<>, When<"f.is(Int16) || f.in(1) == Int16 || f.out(1) == Int16", 3, "2.13">];
  let types = Numbers;
  let resultTypes = "same int32";
  let quantization = "Shared";
}

def CumsumOp : Builtin<"cumsum", 128, 102, "2.4", (ins T:$input, T:$axis), "cumsum">, Indexed {
  let options = [Flag<"exclusive">, Flag<"reverse">];
  let types = Wide;
}

let types = "float32 int32" in {
  def SegmentSumOp : Builtin<"segment_sum", 125, 100, "2.2", (ins T:$input, T:$segment_ids), "segmentSum">, Indexed;

  class UnsortedSegment<string kind, int opcode, int table, string release>
      : Builtin<"unsorted_segment_" # kind, opcode, table, release,
                (ins T:$input, T:$segment_ids, T:$num_segments), "unsortedSegment">;
  def UnsortedSegmentProdOp : UnsortedSegment<"prod", 153, 118, "2.10">, Indexed;
  def UnsortedSegmentMaxOp : UnsortedSegment<"max", 154, 119, "2.10">, Indexed;
  def UnsortedSegmentMinOp : UnsortedSegment<"min", 157, 120, "2.11">, Indexed;
  def UnsortedSegmentSumOp : UnsortedSegment<"sum", 155, 121, "2.10">, Indexed;
}
