// RUN: graphkiln-opt --affine-as-depthwise %s | %check-ops %s

// CHECK-LABEL: @batch_norm(
// CHECK: lite.depthwise_conv_2d(%arg0, {{.*}}) [activation = relu]
func.func @batch_norm(%x: tensor<1x2x2x8xf32>) -> tensor<1x2x2x8xf32> {
  %c = lite.const dense<[-2.0, 1.0, 4.0, 0.0, 3.0, -1.0, 2.0, -2.0]> : tensor<8xf32>
  %scaled = lite.mul(%x, %c) : (tensor<1x2x2x8xf32>, tensor<8xf32>) -> tensor<1x2x2x8xf32>
  %c2 = lite.const dense<0.5> : tensor<f32>
  %y = lite.add(%scaled, %c2) [activation = relu] : (tensor<1x2x2x8xf32>, tensor<f32>) -> tensor<1x2x2x8xf32>
  return %y : tensor<1x2x2x8xf32>
}

// CHECK-LABEL: @few_channels(
// CHECK: lite.mul(%arg0, {{.*}})
// CHECK: lite.add({{.*}})
func.func @few_channels(%x: tensor<1x2x2x2xf32>) -> tensor<1x2x2x2xf32> {
  %c = lite.const dense<[-2.0, 1.0]> : tensor<2xf32>
  %scaled = lite.mul(%x, %c) : (tensor<1x2x2x2xf32>, tensor<2xf32>) -> tensor<1x2x2x2xf32>
  %c2 = lite.const dense<0.5> : tensor<f32>
  %y = lite.add(%scaled, %c2) : (tensor<1x2x2x2xf32>, tensor<f32>) -> tensor<1x2x2x2xf32>
  return %y : tensor<1x2x2x2xf32>
}

// CHECK-LABEL: @no_image(
// CHECK: lite.mul(%arg0, {{.*}})
// CHECK: lite.add({{.*}})
func.func @no_image(%x: tensor<2x2x8xf32>) -> tensor<2x2x8xf32> {
  %c = lite.const dense<[-2.0, 1.0, 4.0, 0.0, 3.0, -1.0, 2.0, -2.0]> : tensor<8xf32>
  %scaled = lite.mul(%x, %c) : (tensor<2x2x8xf32>, tensor<8xf32>) -> tensor<2x2x8xf32>
  %c2 = lite.const dense<0.5> : tensor<f32>
  %y = lite.add(%scaled, %c2) : (tensor<2x2x8xf32>, tensor<f32>) -> tensor<2x2x8xf32>
  return %y : tensor<2x2x8xf32>
}

// CHECK-LABEL: @along_the_width(
// CHECK: lite.mul(%arg0, {{.*}})
// CHECK: lite.add({{.*}})
func.func @along_the_width(%x: tensor<1x2x8x8xf32>) -> tensor<1x2x8x8xf32> {
  %c = lite.const dense<[[-2.0], [1.0], [4.0], [0.0], [3.0], [-1.0], [2.0], [-2.0]]> : tensor<8x1xf32>
  %scaled = lite.mul(%x, %c) : (tensor<1x2x8x8xf32>, tensor<8x1xf32>) -> tensor<1x2x8x8xf32>
  %c2 = lite.const dense<0.5> : tensor<f32>
  %y = lite.add(%scaled, %c2) : (tensor<1x2x8x8xf32>, tensor<f32>) -> tensor<1x2x8x8xf32>
  return %y : tensor<1x2x8x8xf32>
}

// CHECK-LABEL: @shared_product(
// CHECK: lite.mul(%arg0, {{.*}})
// CHECK: lite.add({{.*}})
func.func @shared_product(%x: tensor<1x2x2x8xf32>) -> (tensor<1x2x2x8xf32>, tensor<1x2x2x8xf32>) {
  %c = lite.const dense<[-2.0, 1.0, 4.0, 0.0, 3.0, -1.0, 2.0, -2.0]> : tensor<8xf32>
  %scaled = lite.mul(%x, %c) : (tensor<1x2x2x8xf32>, tensor<8xf32>) -> tensor<1x2x2x8xf32>
  %c2 = lite.const dense<0.5> : tensor<f32>
  %y = lite.add(%scaled, %c2) : (tensor<1x2x2x8xf32>, tensor<f32>) -> tensor<1x2x2x8xf32>
  return %y, %scaled : tensor<1x2x2x8xf32>, tensor<1x2x2x8xf32>
}

// CHECK-LABEL: @shift_that_rounds(
// CHECK: lite.add(%arg0, {{.*}})
// CHECK: lite.mul({{.*}})
func.func @shift_that_rounds(%x: tensor<1x2x2x8xf32>) -> tensor<1x2x2x8xf32> {
  %c = lite.const dense<12582912.0> : tensor<f32>
  %shifted = lite.add(%x, %c) : (tensor<1x2x2x8xf32>, tensor<f32>) -> tensor<1x2x2x8xf32>
  %c2 = lite.const dense<[-2.0, 1.0, 4.0, 0.0, 3.0, -1.0, 2.0, -2.0]> : tensor<8xf32>
  %y = lite.mul(%shifted, %c2) : (tensor<1x2x2x8xf32>, tensor<8xf32>) -> tensor<1x2x2x8xf32>
  return %y : tensor<1x2x2x8xf32>
}

// CHECK-LABEL: @raw_features(
// CHECK: lite.mul(%arg0, {{.*}})
// CHECK: lite.add({{.*}})
func.func @raw_features(%x: tensor<1x2x2x8xf32>) -> tensor<1x2x2x8xf32> {
  %c = lite.const dense<[0.001, 1.0, 4.0, 1.0, 3.0, 1.0, 2.0, 2.0]> : tensor<8xf32>
  %scaled = lite.mul(%x, %c) : (tensor<1x2x2x8xf32>, tensor<8xf32>) -> tensor<1x2x2x8xf32>
  %c2 = lite.const dense<0.5> : tensor<f32>
  %y = lite.add(%scaled, %c2) : (tensor<1x2x2x8xf32>, tensor<f32>) -> tensor<1x2x2x8xf32>
  return %y : tensor<1x2x2x8xf32>
}
