include "Base.td"

class Unary<string mnemonic, int opcode, int table, string release, string types_ = "float32",
            string rule = "FloatOnly", list<When> versions_ = []>
    : Builtin<mnemonic, opcode, table, release, (ins T:$input), "sameAsInput"> {
  let role = "Unary";
  let types = types_;
  let quantization = rule;
  let versions = versions_;
}

class Binary<string mnemonic, int opcode, int table, string release, string types_, int broadcastRank,
             string rule = "FloatOnly", list<When> versions_ = []>
    : Builtin<mnemonic, opcode, table, release, (ins T:$lhs, T:$rhs), "broadcastOperands"> {
  let role = "Binary";
  let data = [-1];
  let types = types_;
  let maxBroadcastRank = broadcastRank;
  let laterRank = 8;
  let quantization = rule;
  let versions = versions_;
}

class Comparison<string mnemonic, int opcode, int table, string moreTypes, list<When> later>
    : Binary<mnemonic, opcode, table, "1.14", "float32 int32 int64 qint8 quint8" # moreTypes, 4,
             "InputsOnly", !listconcat([OnInt8<>], later)> {
  let resultTypes = "bool";
}

defvar FloatOrQuantized = !strconcat("float32", Quantized);
defvar Float8Or16 = "float32 qint8 qint16";

def AbsOp : Unary<"abs", 101, 78, "1.13", "float32 int16 int32 qint8 qint16", "Free",
    [On<["Int8", "UInt8"], 2, "2.4">, OnInt16<3, "2.5">,
     When<"f.is(Int16) && !f.isQuantized(0)", 4, "2.6">, On<["Int32"], 5, "2.12">]>;
def CeilOp : Unary<"ceil", 104, 0, "1.14">;
def CosOp : Unary<"cos", 108, 84, "1.14", "float32", "FloatOnly", [OnFloat16<2>]>, Later<"float16">;
def EluOp : Unary<"elu", 111, 0, "1.14", "float32 qint8", "Free">, LooksUp;
def ExpOp : Unary<"exp", 47, 33, "1.7", Float8Or16, "Free", [On<["Int8", "Int16"], 2, "2.12">]>, LooksUp;
def FloorOp : Unary<"floor", 8, 0, "1.9">, Later<"float16">;
def HardSwishOp : Unary<"hard_swish", 117, 91, "1.15", "float32 qint8 quint8", "Free">;
def LogOp : Unary<"log", 73, 0, "1.14", Float8Or16, "Free", [On<["Int8", "Int16"], 2, "2.15">]>, LooksUp;
def LogicalNotOp : Unary<"logical_not", 87, 63, "1.11", "bool">;
def LogisticOp : Unary<"logistic", 14, 0, "1.14", FloatOrQuantized, "Fixed", [OnInt8<>, OnInt16<3, "2.3">]>,
    Later<"float16">, FixedGrid<8, -128>;
def NegOp : Unary<"neg", 59, 42, "1.9", "float32 int32 int64">, Later<"float16 int8 int16">;
def ReluOp : Unary<"relu", 19, 0, "1.5", FloatOrQuantized, "Free",
    [On<["Int8", "UInt8"], 2, "2.1">, OnInt16<3, "2.5">]>;
def Relu6Op : Unary<"relu6", 21, 0, "1.5", FloatOrQuantized, "Free", [OnInt8<>, OnInt16<3, "2.5">]>;
def Relu0To1Op : Unary<"relu_0_to_1", 152, 0, "2.10", "float32 qint8 quint8", "Free">;
def ReluN1To1Op : Unary<"relu_n1_to_1", 20, 0, "1.5", "float32 qint8 quint8", "Free">;
def RoundOp : Unary<"round", 116, 0, "1.14">, Later<"float16">;
def RsqrtOp : Unary<"rsqrt", 76, 0, "1.10", Float8Or16, "Free", [OnInt8<2, "2.5">, OnInt16<3, "2.15">]>, LooksUp;
def SignOp : Unary<"sign", 158, 123, "2.11", "float32 float64 int32", "FloatOnly", [On<["Int32"], 2, "2.12">]>;
def SinOp : Unary<"sin", 66, 0, "1.9", "float32", "FloatOnly", [OnFloat16<2>]>, Later<"float16">;
def SqrtOp : Unary<"sqrt", 75, 0, "1.10", Float8Or16, "Free", [On<["Int8", "Int16"], 2, "2.21">]>, LooksUp;
def SquareOp : Unary<"square", 92, 66, "1.12">;
def TanhOp : Unary<"tanh", 28, 0, "1.14", FloatOrQuantized, "Fixed", [OnInt8<>, OnInt16<3, "2.3">]>,
    Later<"float16">;
def ZerosLikeOp : Unary<"zeros_like", 93, 67, "1.12", "float32 int32 int64">;

def GeluOp : Unary<"gelu", 150, 116, "2.9", FloatOrQuantized, "Free",
    [On<["Int8", "UInt8"], 2, "2.9">, OnFloat16<3>, Since<"f.is(Int16)", "2.21">]>, Later<"float16">, LooksUp {
  let options = [Flag<"approximate">];
}
def LeakyReluOp : Unary<"leaky_relu", 98, 75, "1.13.1", FloatOrQuantized, "Free", [OnInt16<2, "2.3">]> {
  let options = [Real<"alpha">];
}
def FakeQuantOp : Unary<"fake_quant", 80, 58, "1.5", "float32", "Special",
    [When<"f.option(\"narrow_range\")", 2, "1.10">]> {
  let options = [Real<"min">, Real<"max">, Int<"num_bits", 8>, Flag<"narrow_range">];
}
def BucketizeOp : Unary<"bucketize", 147, 115, "2.8", "float32 float64 int32 int64"> {
  let options = [RealList<"boundaries">];
  let resultTypes = "int32";
}

let resultTypes = "float32" in {
  def RealOp : Unary<"real", 134, 0, "2.5", "complex64 complex128">;
  def ImagOp : Unary<"imag", 133, 0, "2.5", "complex64 complex128">;
  def ComplexAbsOp : Unary<"complex_abs", 135, 0, "2.5", "complex64 complex128">;
  def DequantizeOp : Unary<"dequantize", 6, 38, "1.13.1", !strconcat("float16 qint4 quint4 qint2", Quantized), "Special",
      [OnInt8<>, On<["Int16", "Float16"], 3, "1.15">, When<"f.isPerAxis(0)", 5, "2.7">,
       On<["Int4"], 6, "2.18">, On<["Int2"], 7, "2.21">, On<["UInt4"], 8, "2.22">, OnFloat8<9>]>;
}

let resultTypes = "given" in {
  def QuantizeOp : Unary<"quantize", 114, 89, "1.14", !strconcat("float32 qint32", Quantized), "Special",
      [When<"f.out() == Int16", 2, "1.15">, When<"f.resultIsPerAxis()", 3, "2.7">,
       When<"f.is(Int4) || f.out() == Int4", 4, "2.21">, When<"f.is(UInt4) || f.out() == UInt4", 5, "2.21">,
       Since<"f.is(Int32)", "2.9">, Since<"(f.is(Int8) || f.is(UInt8)) && f.out() == Int16", "2.21">]>,
      Later<"float16">;
  // The kernel goes by the tensors' types, so the two options that repeat them are left out.
  def CastOp : Unary<"cast", 53, 0, "1.5",
      "float32 float16 bfloat16 float64 bool int8 uint8 int16 uint16 int32 uint32 int64 complex64", "FloatOnly",
      [When<"f.is(UInt32) || f.out() == UInt32", 2, "2.7">, When<"f.is(Int8) || f.out() == Int8", 3, "2.8">,
       When<"f.is(UInt16) || f.out() == UInt16", 4, "2.9">,
       When<"f.is(Float64) || f.is(Float16) || f.out() == Float64 || f.out() == Float16", 5, "2.12">,
       On<["Int4"], 6, "2.15">, When<"f.is(BFloat16) || f.out() == BFloat16", 7, "2.17">,
       When<"f.is(Int2) || f.is(UInt4) || f.out() == Int2 || f.out() == UInt4", 8, "2.21">,
       When<"f.is(Float8E4M3FN) || f.is(Float8E5M2) || f.out() == Float8E4M3FN || f.out() == Float8E5M2", 9, "2.23">]>;
  def BitcastOp : Builtin<"bitcast", 159, 124, "2.13", (ins T:$input), "bitcast"> { let types = "any"; }
}

def AddOp : Binary<"add", 0, 11, "1.5", !strconcat("float32 int16 int32 int64", Quantized), 6, "Free",
    [OnInt8<>, When<"f.is(Int16) && !f.option(\"pot_scale_int16\")", 3, "2.4">, On<["Int64"], 4, "2.6">,
     When<"f.is(Int16) && !f.isQuantized(0)", 5, "2.13">, OnFloat16<6>,
     Since<"f.broadcastsAboveRank(4)", "2.13">]>, Later<"float16"> {
  let options = [ActivationOption, Option<"pot_scale_int16", BoolAttr, "Bool", 0, 1>];
}
def SubOp : Binary<"sub", 41, 28, "1.6", !strconcat("float32 int32 int64", Quantized), 6, "Free",
    [OnInt8<>, When<"f.broadcastsAboveRank(4)", 3, "2.3">, On<["Int64"], 4, "2.4">,
     When<"f.is(Int16) && !f.option(\"pot_scale_int16\")", 5, "2.4">,
     Since<"f.isQuantized(0) && f.broadcastsAboveRank(4)", "2.9">, Since<"f.broadcastsAboveRank(5)", "2.18">]> {
  let options = [ActivationOption, Option<"pot_scale_int16", BoolAttr, "Bool", 0, 1>];
}
def MulOp : Binary<"mul", 18, 21, "1.5", !strconcat("float32 int16 int32 uint32 int64 complex64", Quantized), 6, "Free",
    [OnInt8<>, When<"f.resultScale() > 0 && f.scale(0) * f.scale(1) >= f.resultScale()", 3, "1.15">,
     OnInt16<4, "2.3">, On<["Int64"], 5, "2.6">, On<["Complex64"], 6, "2.11">,
     When<"f.is(UInt32) || (f.is(Int16) && !f.isQuantized(0))", 7, "2.13">, OnFloat16<8>,
     Since<"f.broadcastsAboveRank(4)", "2.18">]>, Later<"float16"> {
  let options = [ActivationOption];
}
// Integers are divided toward zero.
def DivOp : Binary<"div", 42, 29, "1.6", "float32 int32 quint8", 5, "FloatOnly",
    [When<"f.broadcastsAboveRank(4)", 2, "2.3">]>, Later<"qint8 qint16"> {
  let options = [ActivationOption];
}

class Extremum<string mnemonic, int opcode> : Binary<mnemonic, opcode, 39, "1.14", Numbers, 5, "Shared",
    [OnInt8<>, When<"f.broadcastsAboveRank(4)", 3, "2.3">, OnInt16<4, "2.3">]>;
def MaximumOp : Extremum<"maximum", 55>, Later<"float16">;
def MinimumOp : Extremum<"minimum", 57>, Later<"float16">;

def FloorDivOp : Binary<"floor_div", 90, 65, "1.14", "float32 int8 int16 int32", 4, "FloatOnly",
    [On<["Float32"], 2, "1.14">, On<["Int8", "Int16"], 3, "2.13">]>;
def FloorModOp : Binary<"floor_mod", 95, 72, "1.13", "float32 int8 int16 int32 int64", 4, "FloatOnly",
    [On<["Int8", "Int16"], 2, "2.13">]>;
def PowOp : Binary<"pow", 78, 56, "1.10", "float32 int32", 4>;
// The kernel broadcasts only the slopes, not the input.
def PreluOp : Binary<"prelu", 54, 0, "1.8", "float32 qint8 quint8", 4, "Free">, Later<"qint16">;
def SquaredDifferenceOp : Binary<"squared_difference", 99, 76, "1.13.1", "float32 int32 qint8", 4, "Free",
    [OnInt8<2, "2.5">]>;
def LogicalAndOp : Binary<"logical_and", 86, 62, "1.11", "bool", 4>;
def LogicalOrOp : Binary<"logical_or", 84, 60, "1.11", "bool", 4>;
def BitwiseXorOp : Binary<"bitwise_xor", 160, 125, "2.13", "int8 uint8 int16 uint16 int32 uint32", 4>;
def RightShiftOp : Binary<"right_shift", 161, 126, "2.13", "int8 uint8 int16 uint16 int32 uint32", 4>;

def EqualOp : Comparison<"equal", 71, 53, " bool string",
    [On<["String"], 3, "2.3">, OnInt16<5, "2.21">]>, Later<"float16 int16">;
def NotEqualOp : Comparison<"not_equal", 72, 54, " bool string",
    [On<["String"], 3, "2.3">, OnInt16<4, "2.21">]>, Later<"float16 qint16">;
def GreaterOp : Comparison<"greater", 61, 44, "", []>, Later<"float16 int16">;
def GreaterEqualOp : Comparison<"greater_equal", 62, 45, " int16", [OnInt16<3, "2.13">]>, Later<"float16">;
def LessOp : Comparison<"less", 58, 41, " int16", [OnInt16<3, "2.13">]>, Later<"float16">;
def LessEqualOp : Comparison<"less_equal", 63, 46, "", []>, Later<"float16 int16">;

// These two do not broadcast.
def Atan2Op : Builtin<"atan2", 156, 122, "2.10", (ins T:$lhs, T:$rhs), "equalOperands">, Later<"float16">, AllData {
  let types = "float32 float64";
}
def AddNOp : Builtin<"add_n", 106, 82, "1.14", (ins Many:$inputs), "equalOperands">, AllData {
  let types = "float32 int32";
}

let typed = 1, types = Numbers # " bool uint32", quantization = "Shared" in {
  // The condition has the shape of the values, or is a scalar, or picks along their first axis.
  def SelectOp : Builtin<"select", 64, 47, "1.14", (ins T:$condition, T:$on_true, T:$on_false), "select">,
      Later<AnySize>, Data<[1, 2]>, Copies {
    let versions = [OnInt8<>, When<"f.rank(1) == 5", 3, "2.12">, On<["UInt32"], 4, "2.14">];
  }
  def SelectV2Op : Builtin<"select_v2", 123, 98, "2.2", (ins T:$condition, T:$on_true, T:$on_false), "selectV2">,
      Later<AnySize>, Data<[1, 2]>, Copies {
    let versions = [On<["UInt32"], 2, "2.14">,
                    Since<"std::max({f.rank(0), f.rank(1), f.rank(2)}) > 4", "2.11">];
    let maxBroadcastRank = 5;
    let laterRank = 8;
  }
}
