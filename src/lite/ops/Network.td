// Convolutions, pooling, products, normalisations and resizing. Images are NHWC.
include "Base.td"

defvar FloatOrQuantized = !strconcat("float32", Quantized);
def StrideW : Int<"stride_w", 1>;
def StrideH : Int<"stride_h", 1>;
def DilationW : Int<"dilation_w", 1, 1>;
def DilationH : Int<"dilation_h", 1, 1>;
def BiasType : TypeChoice<"quantized_bias_type">;
class DeclaresWideBias<int version>
    : When<"f.is(Int16) && f.option(\"quantized_bias_type\")", version, "2.15">;
// Where `same` padding would be negative, XNNPACK does not take it as none.
def SkipsTheEnd : Since<"f.samePaddingIsNegative()", "2.19">;

let types = FloatOrQuantized, quantization = "Weighted" in {
  // The filter is [out, height, width, in / groups].
  def Conv2DOp : Builtin<"conv_2d", 3, 1, "1.5", (ins T:$input, T:$filter, T:$bias), "conv2d"> {
    let options = [PaddingOption, StrideW, StrideH, ActivationOption, DilationW, DilationH, BiasType];
    let versions = [When<"f.isHybrid(1)", 2, "1.14">, OnInt8<3>, OnInt16<4, "2.3">,
                    When<"f.isHybrid(1) && f.isPerAxis(1)", 5, "2.4">,
                    When<"f.dim(0, 3) > 0 && f.dim(0, 3) != f.dim(1, 3)", 6, "2.9">,
                    When<"f.in(1) == Int4", 7, "2.13">, DeclaresWideBias<8>,
                    Since<"!f.is(Int8) && f.in(1) == Int4", "2.19">, SkipsTheEnd];
    let optional = [2];
    let writesAbsent = 1;
    let weightAxis = 0;
  }

  // The filter is [1, height, width, in * multiplier].
  def DepthwiseConv2DOp : Builtin<"depthwise_conv_2d", 4, 2, "1.5", (ins T:$input, T:$filter, T:$bias), "depthwiseConv2d"> {
    let options = [PaddingOption, StrideW, StrideH, Int<"depth_multiplier", 1>, ActivationOption,
                   DilationW, DilationH];
    let versions = [When<"f.option(\"dilation_w\") != 1 || f.option(\"dilation_h\") != 1", 2, "1.12">,
                    OnInt8<3>, When<"f.isHybrid(1)", 4, "2.2">, OnInt16<5, "2.3">,
                    When<"f.isHybrid(1) && f.isPerAxis(1)", 6, "2.3">, When<"f.in(1) == Int4", 7, "2.13">,
                    SkipsTheEnd];
    let optional = [2];
    let weightAxis = 3;
  }

  // The filter is [out, height, width, in].
  def TransposeConvOp : Builtin<"transpose_conv", 67, 49, "1.9",
      (ins T:$output_shape, T:$filter, T:$input, T:$bias), "transposeConv"> {
    let options = [PaddingOption, StrideW, StrideH, ActivationOption, BiasType];
    let versions = [When<"f.in(1) == Int8", 2, "2.2">, When<"f.has(3)", 3, "2.3">,
                    When<"f.option(\"activation\")", 4, "2.13">, DeclaresWideBias<5>,
                    Since<"f.is(Float32) && f.in(1) == Int8", "2.18">];
    let optional = [3];
    let typed = 2;
    let weightAxis = 0;
  }

  // The filter is [out, in]. Without `keep_num_dims` the input is read as rows of `in` elements.
  def FullyConnectedOp : Builtin<"fully_connected", 9, 8, "1.5", (ins T:$input, T:$filter, T:$bias), "fullyConnected"> {
    let options = [ActivationOption, Choice<"weights_format", "default shuffled">, Flag<"keep_num_dims">,
                   AsymmetricInputs, BiasType];
    let versions = [When<"f.option(\"weights_format\")", 2, "1.10">, When<"f.isHybrid(1)", 3, "1.14">, OnInt8<4>,
                    When<"f.option(\"keep_num_dims\")", 5, "2.0">, OnInt16<7, "2.3">, When<"f.isSparse(1)", 8, "2.3">,
                    When<"f.isHybrid(1) && f.option(\"asymmetric_quantize_inputs\")", 9, "2.3">,
                    When<"f.in(1) == Int4", 10, "2.14">, DeclaresWideBias<11>,
                    When<"f.is(Float32) && f.isPerAxis(1)", 12, "2.17">,
                    When<"f.is(Int16) && f.in(1) == Int4", 13, "2.18">, When<"f.in(1) == Int2", 14, "2.21">,
                    Since<"f.isPerAxis(1)", "2.11">, Since<"f.isPerAxis(1) && f.in(1) == Int4", "2.19">,
                    Since<"f.is(Int16) && f.isPerAxis(1) && f.option(\"keep_num_dims\") && f.rank(0) != 2", "2.19">,
                    Since<"f.is(Int16) && !f.has(2)", "2.9">, Since<"f.in(1) == Int16", "2.23">,
                    // XNNPACK read these as dense.
                    Since<"f.is(Float32) && f.in(1) == Float32 && f.isSparse(1)", "2.23">];
    let optional = [2];
    let writesAbsent = 1;
    let weightAxis = 0;
  }
}

defvar Conv3DOptions = [PaddingOption, Int<"stride_d", 1>, StrideW, StrideH, ActivationOption,
                        Int<"dilation_d", 1, 1>, DilationW, DilationH];

// The filter is [depth, height, width, in, out].
def Conv3DOp : Builtin<"conv_3d", 132, 106, "2.5", (ins T:$input, T:$filter, T:$bias), "conv3d"> {
  let options = Conv3DOptions;
  let versions = [Since<"f.isDilated()", "2.23">];
  let optional = [2];
}

// The filter is [depth, height, width, out, in].
def Conv3DTransposeOp : Builtin<"conv_3d_transpose", 141, 106, "2.11",
    (ins T:$output_shape, T:$filter, T:$input, T:$bias), "conv3dTranspose"> {
  let options = Conv3DOptions;
  let optional = [3];
  let typed = 2;
}

def BatchMatMulOp : Builtin<"batch_matmul", 126, 101, "2.3", (ins T:$lhs, T:$rhs), "batchMatMul">, AllData {
  let options = [Flag<"adj_x">, Flag<"adj_y">, AsymmetricInputs];
  let versions = [OnInt8<2, "2.3">, OnInt16<3, "2.4">,
                  When<"f.isHybrid(1) && f.option(\"asymmetric_quantize_inputs\")", 4, "2.5">,
                  Since<"f.rank(0) > 4 || f.rank(1) > 4", "2.11">,
                  Since<"f.isPerAxis(1)", "2.19">, Since<"f.is(Int16) && f.in(1) == Int8", "2.23">,
                  // Earlier runtimes merge the last batch axis with the rows, which are the columns here.
                  Since<"f.option(\"adj_x\") && f.rank(0) > 2 && f.rank(1) > 2 && f.dim(0, -3) != 1 && f.dim(1, -3) == 1", "2.21">];
  let types = "float32 qint8 qint16";
  let quantization = "Free";
  let maxRank = 5;
}

class Pool<string mnemonic, int opcode> : Builtin<mnemonic, opcode, 5, "1.5", (ins T:$input), "pool"> {
  let options = [PaddingOption, StrideW, StrideH, Int<"filter_width", 1>, Int<"filter_height", 1>,
                 ActivationOption];
}
let types = FloatOrQuantized, quantization = "Shared", versions = [OnInt8<>, OnInt16<3, "2.3">] in {
  def AveragePool2DOp : Pool<"average_pool_2d", 1>;
  def MaxPool2DOp : Pool<"max_pool_2d", 17>;
}
def L2Pool2DOp : Pool<"l2_pool_2d", 12>;

// These work along the last axis.
let quantization = "Fixed" in {
  def SoftmaxOp : Builtin<"softmax", 25, 9, "1.5", (ins T:$input), "alongLastAxis">, Later<"float16">,
    FixedGrid<8, -128> {
    let options = [Real<"beta", 1>];
    let versions = [OnInt8<>, OnInt16<3, "2.3">, OnFloat16<4>,
                    Since<"f.is(Int16) && f.rank(0) > 4", "2.21">];
    let types = FloatOrQuantized;
  }
  def LogSoftmaxOp : Builtin<"log_softmax", 50, 36, "1.14", (ins T:$input), "alongLastAxis">, FixedGrid<4, 127> {
    let versions = [OnInt8<>];
    let types = "float32 qint8 quint8";
  }
  def L2NormalizationOp : Builtin<"l2_normalization", 11, 12, "1.5", (ins T:$input), "alongLastAxis"> {
    let options = [ActivationOption];
    let versions = [OnInt8<>];
    let types = "float32 qint8 quint8";
    let maxRank = 4;
    let laterRank = 8;
  }
}
def LocalResponseNormalizationOp : Builtin<"local_response_normalization", 13, 13, "1.5", (ins T:$input), "image"> {
  let options = [Int<"radius">, Real<"bias">, Real<"alpha">, Real<"beta">];
}

let options = [Flag<"align_corners">, Flag<"half_pixel_centers">], quantization = "Shared" in {
  def ResizeBilinearOp : Builtin<"resize_bilinear", 23, 15, "1.7", (ins T:$input, T:$size), "resize">, Indexed {
    let firstSlot = 2;
    let versions = [OnInt8<>, When<"f.option(\"half_pixel_centers\")", 3, "2.2">, OnInt16<4, "2.5">];
    let types = FloatOrQuantized;
  }
  def ResizeNearestNeighborOp : Builtin<"resize_nearest_neighbor", 97, 74, "1.13.1", (ins T:$input, T:$size), "resize">,
      Later<"float16 bool int32 uint16 uint32">, Indexed {
    let versions = [OnInt8<>, When<"f.option(\"half_pixel_centers\") || f.option(\"align_corners\")", 3, "2.3">,
                    OnInt16<4, "2.4">];
    let types = FloatOrQuantized # " int8 uint8 int16";
  }
}

def Rfft2dOp : Builtin<"rfft2d", 131, 105, "2.5", (ins T:$input, T:$fft_length), "rfft2d">, Indexed {
  let resultTypes = "complex64";
}

// The selected indices are padded to `max_output_size`.
def NonMaxSuppressionV4Op : Builtin<"non_max_suppression_v4", 120, 95, "2.1",
    (ins T:$boxes, T:$scores, T:$max_output_size, T:$iou_threshold, T:$score_threshold), "nonMaxSuppression">,
    Indexed {
  let outputs = (outs T:$indices, T:$count);
  let resultTypes = "int32";
}
def NonMaxSuppressionV5Op : Builtin<"non_max_suppression_v5", 121, 96, "2.1",
    (ins T:$boxes, T:$scores, T:$max_output_size, T:$iou_threshold, T:$score_threshold, T:$soft_nms_sigma),
    "nonMaxSuppression">, Indexed {
  let outputs = (outs T:$indices, T:$selected_scores, T:$count);
  let resultTypes = "int32 float32 int32";
}
