// RUN: graphkiln-opt --fold-into-producer %s | %check-ops %s

!q = !quant.uniform<i8:f32, 0.25:3>
!r = !quant.uniform<i8:f32, 0.5>

// CHECK-LABEL: @batch_norm(
// CHECK: lite.conv_2d(%arg0, {{.*}}) [activation = relu]
func.func @batch_norm(%x: tensor<1x3x3x2xf32>) -> tensor<1x3x3x2xf32> {
  %w = lite.const dense<[[[[-2.0, 1.0]]], [[[4.0, 0.0]]]]> : tensor<2x1x1x2xf32>
  %b = lite.const dense<[0.5, 1.5]> : tensor<2xf32>
  %conv = lite.conv_2d(%x, %w, %b) : (tensor<1x3x3x2xf32>, tensor<2x1x1x2xf32>, tensor<2xf32>) -> tensor<1x3x3x2xf32>
  %c = lite.const dense<[2.0, -3.0]> : tensor<2xf32>
  %scaled = lite.mul(%conv, %c) : (tensor<1x3x3x2xf32>, tensor<2xf32>) -> tensor<1x3x3x2xf32>
  %c2 = lite.const dense<[1.0, 4.0]> : tensor<2xf32>
  %y = lite.add(%scaled, %c2) [activation = relu] : (tensor<1x3x3x2xf32>, tensor<2xf32>) -> tensor<1x3x3x2xf32>
  return %y : tensor<1x3x3x2xf32>
}

// CHECK-LABEL: @depthwise(
// CHECK: lite.depthwise_conv_2d(%arg0, {{.*}})
func.func @depthwise(%x: tensor<1x3x3x2xf32>) -> tensor<1x2x3x2xf32> {
  %w = lite.const dense<[[[[-2.0, 1.0]], [[4.0, 0.0]]]]> : tensor<1x2x1x2xf32>
  %b = lite.const dense<[0.5, 1.5]> : tensor<2xf32>
  %conv = lite.depthwise_conv_2d(%x, %w, %b) : (tensor<1x3x3x2xf32>, tensor<1x2x1x2xf32>, tensor<2xf32>) -> tensor<1x2x3x2xf32>
  %c = lite.const dense<[2.0, 4.0]> : tensor<2xf32>
  %y = lite.div(%conv, %c) : (tensor<1x2x3x2xf32>, tensor<2xf32>) -> tensor<1x2x3x2xf32>
  return %y : tensor<1x2x3x2xf32>
}

// CHECK-LABEL: @dense_without_bias(
// CHECK: lite.fully_connected(%arg0, {{.*}})
func.func @dense_without_bias(%x: tensor<3x2xf32>) -> tensor<3x2xf32> {
  %w = lite.const dense<[[-2.0, 1.0], [4.0, 0.0]]> : tensor<2x2xf32>
  %none = lite.none() : () -> none
  %dense = lite.fully_connected(%x, %w, %none) : (tensor<3x2xf32>, tensor<2x2xf32>, none) -> tensor<3x2xf32>
  %c = lite.const dense<[1.0, 2.0]> : tensor<2xf32>
  %y = lite.sub(%c, %dense) : (tensor<2xf32>, tensor<3x2xf32>) -> tensor<3x2xf32>
  return %y : tensor<3x2xf32>
}

// CHECK-LABEL: @transposed_convolution(
// CHECK: lite.transpose_conv({{.*}}, %arg0, {{.*}})
func.func @transposed_convolution(%x: tensor<1x2x2x2xf32>) -> tensor<1x2x2x2xf32> {
  %size = lite.const dense<[1, 2, 2, 2]> : tensor<4xi32>
  %w = lite.const dense<[[[[-2.0, 1.0]]], [[[4.0, 0.0]]]]> : tensor<2x1x1x2xf32>
  %none = lite.none() : () -> none
  %conv = lite.transpose_conv(%size, %w, %x, %none) : (tensor<4xi32>, tensor<2x1x1x2xf32>, tensor<1x2x2x2xf32>, none) -> tensor<1x2x2x2xf32>
  %c = lite.const dense<[2.0, 3.0]> : tensor<2xf32>
  %y = lite.mul(%conv, %c) : (tensor<1x2x2x2xf32>, tensor<2xf32>) -> tensor<1x2x2x2xf32>
  return %y : tensor<1x2x2x2xf32>
}

// CHECK-LABEL: @volume(
// CHECK: lite.conv_3d(%arg0, {{.*}})
func.func @volume(%x: tensor<1x2x2x2x2xf32>) -> tensor<1x2x2x2x2xf32> {
  %w = lite.const dense<[[[[[-2.0, 1.0], [4.0, 0.0]]]]]> : tensor<1x1x1x2x2xf32>
  %b = lite.const dense<[0.5, 1.5]> : tensor<2xf32>
  %conv = lite.conv_3d(%x, %w, %b) : (tensor<1x2x2x2x2xf32>, tensor<1x1x1x2x2xf32>, tensor<2xf32>) -> tensor<1x2x2x2x2xf32>
  %c = lite.const dense<[2.0, 3.0]> : tensor<2xf32>
  %y = lite.mul(%conv, %c) : (tensor<1x2x2x2x2xf32>, tensor<2xf32>) -> tensor<1x2x2x2x2xf32>
  return %y : tensor<1x2x2x2x2xf32>
}

// The scales take the factor, and the integers its sign.
// CHECK-LABEL: @int8_weights(
// CHECK: lite.dequantize({{.*}})
// CHECK: lite.fully_connected(%arg0, {{.*}})
func.func @int8_weights(%x: tensor<3x2xf32>) -> tensor<3x2xf32> {
  %stored = lite.const dense<[[-2, 1], [4, 0]]> : tensor<2x2xi8> as tensor<2x2x!r>
  %w = lite.dequantize(%stored) : (tensor<2x2x!r>) -> tensor<2x2xf32>
  %none = lite.none() : () -> none
  %dense = lite.fully_connected(%x, %w, %none) : (tensor<3x2xf32>, tensor<2x2xf32>, none) -> tensor<3x2xf32>
  %c = lite.const dense<[2.0, -3.0]> : tensor<2xf32>
  %y = lite.mul(%dense, %c) : (tensor<3x2xf32>, tensor<2xf32>) -> tensor<3x2xf32>
  return %y : tensor<3x2xf32>
}

// CHECK-LABEL: @stored_bias(
// CHECK: lite.dequantize({{.*}})
// CHECK: lite.fully_connected(%arg0, {{.*}})
func.func @stored_bias(%x: tensor<3x2xf32>) -> tensor<3x2xf32> {
  %stored = lite.const dense<[1, 2]> : tensor<2xi8> as tensor<2x!r>
  %b = lite.dequantize(%stored) : (tensor<2x!r>) -> tensor<2xf32>
  %w = lite.const dense<[[-2.0, 1.0], [4.0, 0.0]]> : tensor<2x2xf32>
  %none = lite.none() : () -> none
  %dense = lite.fully_connected(%x, %w, %none) : (tensor<3x2xf32>, tensor<2x2xf32>, none) -> tensor<3x2xf32>
  %y = lite.add(%dense, %b) : (tensor<3x2xf32>, tensor<2xf32>) -> tensor<3x2xf32>
  return %y : tensor<3x2xf32>
}

// Both copies of the weights come out equal.
// CHECK-LABEL: @twins(
// CHECK: lite.fully_connected(%arg0, {{.*}})
// CHECK: lite.fully_connected(%arg1, {{.*}})
func.func @twins(%a: tensor<1x40xf32>, %b: tensor<1x40xf32>) -> (tensor<1x2xf32>, tensor<1x2xf32>) {
  %w = lite.const dense<0.5> : tensor<2x40xf32>
  %none = lite.none() : () -> none
  %left = lite.fully_connected(%a, %w, %none) : (tensor<1x40xf32>, tensor<2x40xf32>, none) -> tensor<1x2xf32>
  %right = lite.fully_connected(%b, %w, %none) : (tensor<1x40xf32>, tensor<2x40xf32>, none) -> tensor<1x2xf32>
  %c = lite.const dense<[2.0, 3.0]> : tensor<2xf32>
  %y = lite.mul(%left, %c) : (tensor<1x2xf32>, tensor<2xf32>) -> tensor<1x2xf32>
  %z = lite.mul(%right, %c) : (tensor<1x2xf32>, tensor<2xf32>) -> tensor<1x2xf32>
  return %y, %z : tensor<1x2xf32>, tensor<1x2xf32>
}

// CHECK-LABEL: @shared_weights(
// CHECK: lite.fully_connected(%arg0, {{.*}})
// CHECK: lite.fully_connected(%arg1, {{.*}})
// CHECK: lite.mul({{.*}})
func.func @shared_weights(%a: tensor<1x40xf32>, %b: tensor<1x40xf32>) -> (tensor<1x2xf32>, tensor<1x2xf32>) {
  %w = lite.const dense<0.5> : tensor<2x40xf32>
  %none = lite.none() : () -> none
  %left = lite.fully_connected(%a, %w, %none) : (tensor<1x40xf32>, tensor<2x40xf32>, none) -> tensor<1x2xf32>
  %right = lite.fully_connected(%b, %w, %none) : (tensor<1x40xf32>, tensor<2x40xf32>, none) -> tensor<1x2xf32>
  %c = lite.const dense<[2.0, 3.0]> : tensor<2xf32>
  %y = lite.mul(%left, %c) : (tensor<1x2xf32>, tensor<2xf32>) -> tensor<1x2xf32>
  return %y, %right : tensor<1x2xf32>, tensor<1x2xf32>
}

// CHECK-LABEL: @shared_layer(
// CHECK: lite.fully_connected(%arg0, {{.*}})
// CHECK: lite.mul({{.*}})
func.func @shared_layer(%x: tensor<3x2xf32>) -> (tensor<3x2xf32>, tensor<3x2xf32>) {
  %w = lite.const dense<[[-2.0, 1.0], [4.0, 0.0]]> : tensor<2x2xf32>
  %none = lite.none() : () -> none
  %dense = lite.fully_connected(%x, %w, %none) : (tensor<3x2xf32>, tensor<2x2xf32>, none) -> tensor<3x2xf32>
  %c = lite.const dense<2.0> : tensor<f32>
  %y = lite.mul(%dense, %c) : (tensor<3x2xf32>, tensor<f32>) -> tensor<3x2xf32>
  return %y, %dense : tensor<3x2xf32>, tensor<3x2xf32>
}

// CHECK-LABEL: @activation_between(
// CHECK: lite.fully_connected(%arg0, {{.*}}) [activation = relu]
// CHECK: lite.add({{.*}})
func.func @activation_between(%x: tensor<3x2xf32>) -> tensor<3x2xf32> {
  %w = lite.const dense<[[-2.0, 1.0], [4.0, 0.0]]> : tensor<2x2xf32>
  %none = lite.none() : () -> none
  %dense = lite.fully_connected(%x, %w, %none) [activation = relu] : (tensor<3x2xf32>, tensor<2x2xf32>, none) -> tensor<3x2xf32>
  %c = lite.const dense<2.0> : tensor<f32>
  %y = lite.add(%dense, %c) : (tensor<3x2xf32>, tensor<f32>) -> tensor<3x2xf32>
  return %y : tensor<3x2xf32>
}

// CHECK-LABEL: @activation_that_the_layer_lacks(
// CHECK: lite.fully_connected(%arg0, {{.*}})
// CHECK: lite.add({{.*}}) [activation = tanh]
func.func @activation_that_the_layer_lacks(%x: tensor<3x2xf32>) -> tensor<3x2xf32> {
  %w = lite.const dense<[[-2.0, 1.0], [4.0, 0.0]]> : tensor<2x2xf32>
  %none = lite.none() : () -> none
  %dense = lite.fully_connected(%x, %w, %none) : (tensor<3x2xf32>, tensor<2x2xf32>, none) -> tensor<3x2xf32>
  %c = lite.const dense<2.0> : tensor<f32>
  %y = lite.add(%dense, %c) [activation = tanh] : (tensor<3x2xf32>, tensor<f32>) -> tensor<3x2xf32>
  return %y : tensor<3x2xf32>
}

// CHECK-LABEL: @varies_along_rows(
// CHECK: lite.fully_connected(%arg0, {{.*}})
// CHECK: lite.mul({{.*}})
func.func @varies_along_rows(%x: tensor<2x2xf32>) -> tensor<2x2xf32> {
  %w = lite.const dense<[[-2.0, 1.0], [4.0, 0.0]]> : tensor<2x2xf32>
  %none = lite.none() : () -> none
  %dense = lite.fully_connected(%x, %w, %none) : (tensor<2x2xf32>, tensor<2x2xf32>, none) -> tensor<2x2xf32>
  %c = lite.const dense<[[2.0], [3.0]]> : tensor<2x1xf32>
  %y = lite.mul(%dense, %c) : (tensor<2x2xf32>, tensor<2x1xf32>) -> tensor<2x2xf32>
  return %y : tensor<2x2xf32>
}

// CHECK-LABEL: @grows_the_rank(
// CHECK: lite.fully_connected(%arg0, {{.*}})
// CHECK: lite.mul({{.*}})
func.func @grows_the_rank(%x: tensor<2x2xf32>) -> tensor<1x2x2xf32> {
  %w = lite.const dense<[[-2.0, 1.0], [4.0, 0.0]]> : tensor<2x2xf32>
  %none = lite.none() : () -> none
  %dense = lite.fully_connected(%x, %w, %none) : (tensor<2x2xf32>, tensor<2x2xf32>, none) -> tensor<2x2xf32>
  %c = lite.const dense<[[[2.0, 3.0]]]> : tensor<1x1x2xf32>
  %y = lite.mul(%dense, %c) : (tensor<2x2xf32>, tensor<1x1x2xf32>) -> tensor<1x2x2xf32>
  return %y : tensor<1x2x2xf32>
}

// CHECK-LABEL: @divisor(
// CHECK: lite.fully_connected(%arg0, {{.*}})
// CHECK: lite.div({{.*}})
func.func @divisor(%x: tensor<3x2xf32>) -> tensor<3x2xf32> {
  %w = lite.const dense<[[-2.0, 1.0], [4.0, 0.0]]> : tensor<2x2xf32>
  %b = lite.const dense<[0.5, 1.5]> : tensor<2xf32>
  %dense = lite.fully_connected(%x, %w, %b) : (tensor<3x2xf32>, tensor<2x2xf32>, tensor<2xf32>) -> tensor<3x2xf32>
  %c = lite.const dense<2.0> : tensor<f32>
  %y = lite.div(%c, %dense) : (tensor<f32>, tensor<3x2xf32>) -> tensor<3x2xf32>
  return %y : tensor<3x2xf32>
}

// CHECK-LABEL: @computed_weights(
// CHECK: lite.fully_connected(%arg0, %arg1, {{.*}})
// CHECK: lite.mul({{.*}})
func.func @computed_weights(%x: tensor<3x2xf32>, %w: tensor<2x2xf32>) -> tensor<3x2xf32> {
  %none = lite.none() : () -> none
  %dense = lite.fully_connected(%x, %w, %none) : (tensor<3x2xf32>, tensor<2x2xf32>, none) -> tensor<3x2xf32>
  %c = lite.const dense<2.0> : tensor<f32>
  %y = lite.mul(%dense, %c) : (tensor<3x2xf32>, tensor<f32>) -> tensor<3x2xf32>
  return %y : tensor<3x2xf32>
}

// CHECK-LABEL: @computed_bias(
// CHECK: lite.fully_connected(%arg0, {{.*}}, %arg1)
// CHECK: lite.add({{.*}})
func.func @computed_bias(%x: tensor<3x2xf32>, %b: tensor<2xf32>) -> tensor<3x2xf32> {
  %w = lite.const dense<[[-2.0, 1.0], [4.0, 0.0]]> : tensor<2x2xf32>
  %dense = lite.fully_connected(%x, %w, %b) : (tensor<3x2xf32>, tensor<2x2xf32>, tensor<2xf32>) -> tensor<3x2xf32>
  %c = lite.const dense<2.0> : tensor<f32>
  %y = lite.add(%dense, %c) : (tensor<3x2xf32>, tensor<f32>) -> tensor<3x2xf32>
  return %y : tensor<3x2xf32>
}

// CHECK-LABEL: @infinite_factor(
// CHECK: lite.fully_connected(%arg0, {{.*}})
// CHECK: lite.add({{.*}})
func.func @infinite_factor(%x: tensor<3x2xf32>) -> tensor<3x2xf32> {
  %w = lite.const dense<[[-2.0, 1.0], [4.0, 0.0]]> : tensor<2x2xf32>
  %none = lite.none() : () -> none
  %dense = lite.fully_connected(%x, %w, %none) : (tensor<3x2xf32>, tensor<2x2xf32>, none) -> tensor<3x2xf32>
  %c = lite.const dense<0xFF800000> : tensor<f32>
  %y = lite.add(%dense, %c) : (tensor<3x2xf32>, tensor<f32>) -> tensor<3x2xf32>
  return %y : tensor<3x2xf32>
}

// CHECK-LABEL: @weights_overflow(
// CHECK: lite.fully_connected(%arg0, {{.*}})
// CHECK: lite.mul({{.*}})
func.func @weights_overflow(%x: tensor<3x2xf32>) -> tensor<3x2xf32> {
  %w = lite.const dense<1.0e30> : tensor<2x2xf32>
  %none = lite.none() : () -> none
  %dense = lite.fully_connected(%x, %w, %none) : (tensor<3x2xf32>, tensor<2x2xf32>, none) -> tensor<3x2xf32>
  %c = lite.const dense<1.0e30> : tensor<f32>
  %y = lite.mul(%dense, %c) : (tensor<3x2xf32>, tensor<f32>) -> tensor<3x2xf32>
  return %y : tensor<3x2xf32>
}

// CHECK-LABEL: @bias_overflows(
// CHECK: lite.fully_connected(%arg0, {{.*}})
// CHECK: lite.mul({{.*}})
func.func @bias_overflows(%x: tensor<3x2xf32>) -> tensor<3x2xf32> {
  %w = lite.const dense<[[-2.0, 1.0], [4.0, 0.0]]> : tensor<2x2xf32>
  %b = lite.const dense<[1000.0, 1.0]> : tensor<2xf32>
  %dense = lite.fully_connected(%x, %w, %b) : (tensor<3x2xf32>, tensor<2x2xf32>, tensor<2xf32>) -> tensor<3x2xf32>
  %c = lite.const dense<1.0e37> : tensor<f32>
  %y = lite.mul(%dense, %c) : (tensor<3x2xf32>, tensor<f32>) -> tensor<3x2xf32>
  return %y : tensor<3x2xf32>
}

// CHECK-LABEL: @bias_that_rounds(
// CHECK: lite.fully_connected(%arg0, {{.*}})
// CHECK: lite.sub({{.*}})
func.func @bias_that_rounds(%x: tensor<3x2xf32>) -> tensor<3x2xf32> {
  %w = lite.const dense<[[-2.0, 1.0], [4.0, 0.0]]> : tensor<2x2xf32>
  %b = lite.const dense<12582912.0> : tensor<2xf32>
  %dense = lite.fully_connected(%x, %w, %b) : (tensor<3x2xf32>, tensor<2x2xf32>, tensor<2xf32>) -> tensor<3x2xf32>
  %c = lite.const dense<12582912.0> : tensor<f32>
  %y = lite.sub(%dense, %c) : (tensor<3x2xf32>, tensor<f32>) -> tensor<3x2xf32>
  return %y : tensor<3x2xf32>
}

// CHECK-LABEL: @weights_with_a_zero_point(
// CHECK: lite.dequantize({{.*}})
// CHECK: lite.fully_connected(%arg0, {{.*}})
// CHECK: lite.mul({{.*}})
func.func @weights_with_a_zero_point(%x: tensor<3x2xf32>) -> tensor<3x2xf32> {
  %stored = lite.const dense<[[-2, 1], [4, 0]]> : tensor<2x2xi8> as tensor<2x2x!q>
  %w = lite.dequantize(%stored) : (tensor<2x2x!q>) -> tensor<2x2xf32>
  %none = lite.none() : () -> none
  %dense = lite.fully_connected(%x, %w, %none) : (tensor<3x2xf32>, tensor<2x2xf32>, none) -> tensor<3x2xf32>
  %c = lite.const dense<-2.0> : tensor<f32>
  %y = lite.mul(%dense, %c) : (tensor<3x2xf32>, tensor<f32>) -> tensor<3x2xf32>
  return %y : tensor<3x2xf32>
}

// CHECK-LABEL: @integer_without_an_opposite(
// CHECK: lite.dequantize({{.*}})
// CHECK: lite.fully_connected(%arg0, {{.*}})
// CHECK: lite.mul({{.*}})
func.func @integer_without_an_opposite(%x: tensor<3x2xf32>) -> tensor<3x2xf32> {
  %stored = lite.const dense<-128> : tensor<2x2xi8> as tensor<2x2x!r>
  %w = lite.dequantize(%stored) : (tensor<2x2x!r>) -> tensor<2x2xf32>
  %none = lite.none() : () -> none
  %dense = lite.fully_connected(%x, %w, %none) : (tensor<3x2xf32>, tensor<2x2xf32>, none) -> tensor<3x2xf32>
  %c = lite.const dense<-2.0> : tensor<f32>
  %y = lite.mul(%dense, %c) : (tensor<3x2xf32>, tensor<f32>) -> tensor<3x2xf32>
  return %y : tensor<3x2xf32>
}

// CHECK-LABEL: @half_precision_weights(
// CHECK: lite.dequantize({{.*}})
// CHECK: lite.fully_connected(%arg0, {{.*}})
// CHECK: lite.mul({{.*}})
func.func @half_precision_weights(%x: tensor<3x2xf32>) -> tensor<3x2xf32> {
  %stored = lite.const dense<1.5> : tensor<2x2xf16>
  %w = lite.dequantize(%stored) : (tensor<2x2xf16>) -> tensor<2x2xf32>
  %none = lite.none() : () -> none
  %dense = lite.fully_connected(%x, %w, %none) : (tensor<3x2xf32>, tensor<2x2xf32>, none) -> tensor<3x2xf32>
  %c = lite.const dense<0.1> : tensor<f32>
  %y = lite.mul(%dense, %c) : (tensor<3x2xf32>, tensor<f32>) -> tensor<3x2xf32>
  return %y : tensor<3x2xf32>
}

// CHECK-LABEL: @stored_bias_on_a_bias(
// CHECK: lite.dequantize({{.*}})
// CHECK: lite.fully_connected(%arg0, {{.*}})
// CHECK: lite.add({{.*}})
func.func @stored_bias_on_a_bias(%x: tensor<3x2xf32>) -> tensor<3x2xf32> {
  %stored = lite.const dense<[1, 2]> : tensor<2xi8> as tensor<2x!r>
  %b = lite.dequantize(%stored) : (tensor<2x!r>) -> tensor<2xf32>
  %w = lite.const dense<[[-2.0, 1.0], [4.0, 0.0]]> : tensor<2x2xf32>
  %b2 = lite.const dense<[0.5, 1.5]> : tensor<2xf32>
  %dense = lite.fully_connected(%x, %w, %b2) : (tensor<3x2xf32>, tensor<2x2xf32>, tensor<2xf32>) -> tensor<3x2xf32>
  %y = lite.add(%dense, %b) : (tensor<3x2xf32>, tensor<2xf32>) -> tensor<3x2xf32>
  return %y : tensor<3x2xf32>
}

// CHECK-LABEL: @stored_bias_along_rows(
// CHECK: lite.dequantize({{.*}})
// CHECK: lite.fully_connected(%arg0, {{.*}})
// CHECK: lite.add({{.*}})
func.func @stored_bias_along_rows(%x: tensor<2x2xf32>) -> tensor<2x2xf32> {
  %stored = lite.const dense<[[1], [2]]> : tensor<2x1xi8> as tensor<2x1x!r>
  %b = lite.dequantize(%stored) : (tensor<2x1x!r>) -> tensor<2x1xf32>
  %w = lite.const dense<[[-2.0, 1.0], [4.0, 0.0]]> : tensor<2x2xf32>
  %none = lite.none() : () -> none
  %dense = lite.fully_connected(%x, %w, %none) : (tensor<2x2xf32>, tensor<2x2xf32>, none) -> tensor<2x2xf32>
  %y = lite.add(%dense, %b) : (tensor<2x2xf32>, tensor<2x1xf32>) -> tensor<2x2xf32>
  return %y : tensor<2x2xf32>
}

// CHECK-LABEL: @trained_range_between(
// CHECK: lite.fully_connected(%arg0, {{.*}})
// CHECK: lite.quantize({{.*}})
// CHECK: lite.dequantize({{.*}})
// CHECK: lite.mul({{.*}})
func.func @trained_range_between(%x: tensor<3x2xf32>) -> tensor<3x2xf32> {
  %w = lite.const dense<[[-2.0, 1.0], [4.0, 0.0]]> : tensor<2x2xf32>
  %none = lite.none() : () -> none
  %dense = lite.fully_connected(%x, %w, %none) : (tensor<3x2xf32>, tensor<2x2xf32>, none) -> tensor<3x2xf32>
  %q = lite.quantize(%dense) : (tensor<3x2xf32>) -> tensor<3x2x!q>
  %rounded = lite.dequantize(%q) : (tensor<3x2x!q>) -> tensor<3x2xf32>
  %c = lite.const dense<2.0> : tensor<f32>
  %y = lite.mul(%rounded, %c) : (tensor<3x2xf32>, tensor<f32>) -> tensor<3x2xf32>
  return %y : tensor<3x2xf32>
}
