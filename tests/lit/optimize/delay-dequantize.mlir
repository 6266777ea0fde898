// RUN: graphkiln-opt --delay-dequantize %s | %check-ops %s

!q = !quant.uniform<i8:f32, 0.25:3>
!rows = !quant.uniform<i8:f32:0, {0.25, 0.5}>
!q16 = !quant.uniform<i16:f32, 0.25>

// CHECK-LABEL: @activations(
// CHECK: lite.transpose(%arg0, {{.*}}) : {{.*}} -> tensor<3x2x!quant.uniform<i8:f32, 2.500000e-01:3>>
// CHECK: lite.dequantize({{.*}}) : {{.*}} -> tensor<3x2xf32>
func.func @activations(%x: tensor<2x3x!q>) -> tensor<3x2xf32> {
  %real = lite.dequantize(%x) : (tensor<2x3x!q>) -> tensor<2x3xf32>
  %perm = lite.const dense<[1, 0]> : tensor<2xi32>
  %y = lite.transpose(%real, %perm) : (tensor<2x3xf32>, tensor<2xi32>) -> tensor<3x2xf32>
  return %y : tensor<3x2xf32>
}

// CHECK-LABEL: @embedding(
// CHECK: lite.gather({{.*}}, %arg0) : {{.*}} -> tensor<3x2x!quant.uniform<i8:f32, 2.500000e-01:3>>
// CHECK: lite.dequantize({{.*}}) : {{.*}} -> tensor<3x2xf32>
func.func @embedding(%i: tensor<3xi32>) -> tensor<3x2xf32> {
  %stored = lite.const dense<[[-2, 1], [4, 0], [3, -1], [2, -2]]> : tensor<4x2xi8> as tensor<4x2x!q>
  %table = lite.dequantize(%stored) : (tensor<4x2x!q>) -> tensor<4x2xf32>
  %y = lite.gather(%table, %i) : (tensor<4x2xf32>, tensor<3xi32>) -> tensor<3x2xf32>
  return %y : tensor<3x2xf32>
}

// CHECK-LABEL: @weights_with_a_scale_for_each_row(
// CHECK: lite.dequantize({{.*}}) : {{.*}} -> tensor<2x2xf32>
func.func @weights_with_a_scale_for_each_row() -> tensor<2x2xf32> {
  %stored = lite.const dense<[[-2, 1], [4, 0]]> : tensor<2x2xi8> as tensor<2x2x!rows>
  %w = lite.dequantize(%stored) : (tensor<2x2x!rows>) -> tensor<2x2xf32>
  %perm = lite.const dense<[1, 0]> : tensor<2xi32>
  %y = lite.transpose(%w, %perm) : (tensor<2x2xf32>, tensor<2xi32>) -> tensor<2x2xf32>
  return %y : tensor<2x2xf32>
}

// CHECK-LABEL: @half_precision_weights(
// CHECK: lite.dequantize({{.*}}) : {{.*}} -> tensor<2x2xf32>
func.func @half_precision_weights() -> tensor<2x2xf32> {
  %stored = lite.const dense<[[1.0, 2.0], [3.0, 4.0]]> : tensor<2x2xf16>
  %w = lite.dequantize(%stored) : (tensor<2x2xf16>) -> tensor<2x2xf32>
  %perm = lite.const dense<[1, 0]> : tensor<2xi32>
  %y = lite.transpose(%w, %perm) : (tensor<2x2xf32>, tensor<2xi32>) -> tensor<2x2xf32>
  return %y : tensor<2x2xf32>
}

// CHECK-LABEL: @scales_cannot_follow(
// CHECK: lite.dequantize({{.*}}) : {{.*}} -> tensor<2x2xf32>
// CHECK: lite.reshape({{.*}}) : {{.*}} -> tensor<4xf32>
func.func @scales_cannot_follow() -> tensor<4xf32> {
  %stored = lite.const dense<[[-2, 1], [4, 0]]> : tensor<2x2xi8> as tensor<2x2x!rows>
  %w = lite.dequantize(%stored) : (tensor<2x2x!rows>) -> tensor<2x2xf32>
  %shape = lite.const dense<[4]> : tensor<1xi32>
  %y = lite.reshape(%w, %shape) : (tensor<2x2xf32>, tensor<1xi32>) -> tensor<4xf32>
  return %y : tensor<4xf32>
}

// CHECK-LABEL: @shared_weights(
// CHECK: lite.dequantize({{.*}}) : {{.*}} -> tensor<20x20xf32>
// CHECK: lite.transpose({{.*}}) : {{.*}} -> tensor<20x20xf32>
func.func @shared_weights() -> (tensor<20x20xf32>, tensor<20x20xf32>) {
  %stored = lite.const dense<1> : tensor<20x20xi8> as tensor<20x20x!q>
  %w = lite.dequantize(%stored) : (tensor<20x20x!q>) -> tensor<20x20xf32>
  %perm = lite.const dense<[1, 0]> : tensor<2xi32>
  %y = lite.transpose(%w, %perm) : (tensor<20x20xf32>, tensor<2xi32>) -> tensor<20x20xf32>
  return %y, %w : tensor<20x20xf32>, tensor<20x20xf32>
}

// CHECK-LABEL: @weights_would_grow(
// CHECK: lite.dequantize({{.*}}) : {{.*}} -> tensor<2xf32>
// CHECK: lite.gather({{.*}}) : {{.*}} -> tensor<3xf32>
func.func @weights_would_grow() -> tensor<3xf32> {
  %stored = lite.const dense<[1, 2]> : tensor<2xi8> as tensor<2x!q>
  %w = lite.dequantize(%stored) : (tensor<2x!q>) -> tensor<2xf32>
  %index = lite.const dense<[0, 1, 1]> : tensor<3xi32>
  %y = lite.gather(%w, %index) : (tensor<2xf32>, tensor<3xi32>) -> tensor<3xf32>
  return %y : tensor<3xf32>
}

// CHECK-LABEL: @shared_floats(
// CHECK: lite.dequantize(%arg0) : {{.*}} -> tensor<2x3xf32>
// CHECK: lite.transpose({{.*}}) : {{.*}} -> tensor<3x2xf32>
func.func @shared_floats(%x: tensor<2x3x!q>) -> (tensor<3x2xf32>, tensor<2x3xf32>) {
  %real = lite.dequantize(%x) : (tensor<2x3x!q>) -> tensor<2x3xf32>
  %perm = lite.const dense<[1, 0]> : tensor<2xi32>
  %y = lite.transpose(%real, %perm) : (tensor<2x3xf32>, tensor<2xi32>) -> tensor<3x2xf32>
  return %y, %real : tensor<3x2xf32>, tensor<2x3xf32>
}

// CHECK-LABEL: @type_without_a_kernel(
// CHECK: lite.dequantize(%arg0) : {{.*}} -> tensor<1x2x2x1xf32>
// CHECK: lite.space_to_depth({{.*}}) [block_size = 2] : {{.*}} -> tensor<1x1x1x4xf32>
func.func @type_without_a_kernel(%x: tensor<1x2x2x1x!q16>) -> tensor<1x1x1x4xf32> {
  %real = lite.dequantize(%x) : (tensor<1x2x2x1x!q16>) -> tensor<1x2x2x1xf32>
  %y = lite.space_to_depth(%real) [block_size = 2] : (tensor<1x2x2x1xf32>) -> tensor<1x1x1x4xf32>
  return %y : tensor<1x1x1x4xf32>
}

// CHECK-LABEL: @adds_elements(
// CHECK: lite.dequantize(%arg0) : {{.*}} -> tensor<2xf32>
// CHECK: lite.padv2({{.*}}) : {{.*}} -> tensor<4xf32>
func.func @adds_elements(%x: tensor<2x!q>) -> tensor<4xf32> {
  %real = lite.dequantize(%x) : (tensor<2x!q>) -> tensor<2xf32>
  %amounts = lite.const dense<[[1, 1]]> : tensor<1x2xi32>
  %value = lite.const dense<0.1> : tensor<f32>
  %y = lite.padv2(%real, %amounts, %value) : (tensor<2xf32>, tensor<1x2xi32>, tensor<f32>) -> tensor<4xf32>
  return %y : tensor<4xf32>
}
