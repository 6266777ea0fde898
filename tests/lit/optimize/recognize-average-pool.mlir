// RUN: graphkiln-opt --recognize-average-pool %s | %check-ops %s

// CHECK-LABEL: @same(
// CHECK: lite.average_pool_2d(%arg0)
func.func @same(%x: tensor<1x3x1x2xf32>, %y: tensor<1x3x1x1xf32>) -> tensor<1x3x1x2xf32> {
  %c = lite.const dense<[[0, 0], [1, 1], [0, 0], [0, 0]]> : tensor<4x2xi32>
  %pad = lite.pad(%x, %c) : (tensor<1x3x1x2xf32>, tensor<4x2xi32>) -> tensor<1x5x1x2xf32>
  %average = lite.average_pool_2d(%pad) [padding = valid, stride_w = 1, stride_h = 1, filter_width = 1, filter_height = 3] : (tensor<1x5x1x2xf32>) -> tensor<1x3x1x2xf32>
  %c2 = lite.const dense<3.0> : tensor<f32>
  %mul = lite.mul(%average, %c2) : (tensor<1x3x1x2xf32>, tensor<f32>) -> tensor<1x3x1x2xf32>
  %c3 = lite.const dense<[[[[2.0]], [[3.0]], [[2.0]]]]> : tensor<1x3x1x1xf32>
  %div = lite.div(%mul, %c3) : (tensor<1x3x1x2xf32>, tensor<1x3x1x1xf32>) -> tensor<1x3x1x2xf32>
  return %div : tensor<1x3x1x2xf32>
}

// CHECK-LABEL: @other_counts(
// CHECK: lite.pad(
// CHECK: lite.average_pool_2d(
// CHECK: lite.mul(
// CHECK: lite.div(
func.func @other_counts(%x: tensor<1x3x1x2xf32>, %y: tensor<1x3x1x1xf32>) -> tensor<1x3x1x2xf32> {
  %c = lite.const dense<[[0, 0], [1, 1], [0, 0], [0, 0]]> : tensor<4x2xi32>
  %pad = lite.pad(%x, %c) : (tensor<1x3x1x2xf32>, tensor<4x2xi32>) -> tensor<1x5x1x2xf32>
  %average = lite.average_pool_2d(%pad) [padding = valid, stride_w = 1, stride_h = 1, filter_width = 1, filter_height = 3] : (tensor<1x5x1x2xf32>) -> tensor<1x3x1x2xf32>
  %c2 = lite.const dense<3.0> : tensor<f32>
  %mul = lite.mul(%average, %c2) : (tensor<1x3x1x2xf32>, tensor<f32>) -> tensor<1x3x1x2xf32>
  %c3 = lite.const dense<[[[[3.0]], [[3.0]], [[2.0]]]]> : tensor<1x3x1x1xf32>
  %div = lite.div(%mul, %c3) : (tensor<1x3x1x2xf32>, tensor<1x3x1x1xf32>) -> tensor<1x3x1x2xf32>
  return %div : tensor<1x3x1x2xf32>
}

// CHECK-LABEL: @other_factor(
// CHECK: lite.pad(
// CHECK: lite.average_pool_2d(
// CHECK: lite.mul(
// CHECK: lite.div(
func.func @other_factor(%x: tensor<1x3x1x2xf32>, %y: tensor<1x3x1x1xf32>) -> tensor<1x3x1x2xf32> {
  %c = lite.const dense<[[0, 0], [1, 1], [0, 0], [0, 0]]> : tensor<4x2xi32>
  %pad = lite.pad(%x, %c) : (tensor<1x3x1x2xf32>, tensor<4x2xi32>) -> tensor<1x5x1x2xf32>
  %average = lite.average_pool_2d(%pad) [padding = valid, stride_w = 1, stride_h = 1, filter_width = 1, filter_height = 3] : (tensor<1x5x1x2xf32>) -> tensor<1x3x1x2xf32>
  %c2 = lite.const dense<4.0> : tensor<f32>
  %mul = lite.mul(%average, %c2) : (tensor<1x3x1x2xf32>, tensor<f32>) -> tensor<1x3x1x2xf32>
  %c3 = lite.const dense<[[[[2.0]], [[3.0]], [[2.0]]]]> : tensor<1x3x1x1xf32>
  %div = lite.div(%mul, %c3) : (tensor<1x3x1x2xf32>, tensor<1x3x1x1xf32>) -> tensor<1x3x1x2xf32>
  return %div : tensor<1x3x1x2xf32>
}

// CHECK-LABEL: @uneven_padding(
// CHECK: lite.pad(
// CHECK: lite.average_pool_2d(
// CHECK: lite.mul(
// CHECK: lite.div(
func.func @uneven_padding(%x: tensor<1x3x1x2xf32>, %y: tensor<1x3x1x1xf32>) -> tensor<1x3x1x2xf32> {
  %c = lite.const dense<[[0, 0], [2, 0], [0, 0], [0, 0]]> : tensor<4x2xi32>
  %pad = lite.pad(%x, %c) : (tensor<1x3x1x2xf32>, tensor<4x2xi32>) -> tensor<1x5x1x2xf32>
  %average = lite.average_pool_2d(%pad) [padding = valid, stride_w = 1, stride_h = 1, filter_width = 1, filter_height = 3] : (tensor<1x5x1x2xf32>) -> tensor<1x3x1x2xf32>
  %c2 = lite.const dense<3.0> : tensor<f32>
  %mul = lite.mul(%average, %c2) : (tensor<1x3x1x2xf32>, tensor<f32>) -> tensor<1x3x1x2xf32>
  %c3 = lite.const dense<[[[[1.0]], [[2.0]], [[3.0]]]]> : tensor<1x3x1x1xf32>
  %div = lite.div(%mul, %c3) : (tensor<1x3x1x2xf32>, tensor<1x3x1x1xf32>) -> tensor<1x3x1x2xf32>
  return %div : tensor<1x3x1x2xf32>
}

// CHECK-LABEL: @computed_counts(
// CHECK: lite.pad(
// CHECK: lite.average_pool_2d(
// CHECK: lite.mul(
// CHECK: lite.div(
func.func @computed_counts(%x: tensor<1x3x1x2xf32>, %y: tensor<1x3x1x1xf32>) -> tensor<1x3x1x2xf32> {
  %c = lite.const dense<[[0, 0], [1, 1], [0, 0], [0, 0]]> : tensor<4x2xi32>
  %pad = lite.pad(%x, %c) : (tensor<1x3x1x2xf32>, tensor<4x2xi32>) -> tensor<1x5x1x2xf32>
  %average = lite.average_pool_2d(%pad) [padding = valid, stride_w = 1, stride_h = 1, filter_width = 1, filter_height = 3] : (tensor<1x5x1x2xf32>) -> tensor<1x3x1x2xf32>
  %c2 = lite.const dense<3.0> : tensor<f32>
  %mul = lite.mul(%average, %c2) : (tensor<1x3x1x2xf32>, tensor<f32>) -> tensor<1x3x1x2xf32>
  %div = lite.div(%mul, %y) : (tensor<1x3x1x2xf32>, tensor<1x3x1x1xf32>) -> tensor<1x3x1x2xf32>
  return %div : tensor<1x3x1x2xf32>
}

// CHECK-LABEL: @an_activation(
// CHECK: lite.pad(
// CHECK: lite.average_pool_2d(
// CHECK: lite.mul(
// CHECK: lite.div(
func.func @an_activation(%x: tensor<1x3x1x2xf32>, %y: tensor<1x3x1x1xf32>) -> tensor<1x3x1x2xf32> {
  %c = lite.const dense<[[0, 0], [1, 1], [0, 0], [0, 0]]> : tensor<4x2xi32>
  %pad = lite.pad(%x, %c) : (tensor<1x3x1x2xf32>, tensor<4x2xi32>) -> tensor<1x5x1x2xf32>
  %average = lite.average_pool_2d(%pad) [padding = valid, stride_w = 1, stride_h = 1, filter_width = 1, filter_height = 3] : (tensor<1x5x1x2xf32>) -> tensor<1x3x1x2xf32>
  %c2 = lite.const dense<3.0> : tensor<f32>
  %mul = lite.mul(%average, %c2) : (tensor<1x3x1x2xf32>, tensor<f32>) -> tensor<1x3x1x2xf32>
  %c3 = lite.const dense<[[[[2.0]], [[3.0]], [[2.0]]]]> : tensor<1x3x1x1xf32>
  %div = lite.div(%mul, %c3) [activation = relu] : (tensor<1x3x1x2xf32>, tensor<1x3x1x1xf32>) -> tensor<1x3x1x2xf32>
  return %div : tensor<1x3x1x2xf32>
}

// CHECK-LABEL: @padded_with_ones(
// CHECK: lite.padv2(
// CHECK: lite.average_pool_2d(
// CHECK: lite.mul(
// CHECK: lite.div(
func.func @padded_with_ones(%x: tensor<1x3x1x2xf32>, %y: tensor<1x3x1x1xf32>) -> tensor<1x3x1x2xf32> {
  %c = lite.const dense<[[0, 0], [1, 1], [0, 0], [0, 0]]> : tensor<4x2xi32>
  %c2 = lite.const dense<1.0> : tensor<f32>
  %padv2 = lite.padv2(%x, %c, %c2) : (tensor<1x3x1x2xf32>, tensor<4x2xi32>, tensor<f32>) -> tensor<1x5x1x2xf32>
  %average = lite.average_pool_2d(%padv2) [padding = valid, stride_w = 1, stride_h = 1, filter_width = 1, filter_height = 3] : (tensor<1x5x1x2xf32>) -> tensor<1x3x1x2xf32>
  %c3 = lite.const dense<3.0> : tensor<f32>
  %mul = lite.mul(%average, %c3) : (tensor<1x3x1x2xf32>, tensor<f32>) -> tensor<1x3x1x2xf32>
  %c4 = lite.const dense<[[[[2.0]], [[3.0]], [[2.0]]]]> : tensor<1x3x1x1xf32>
  %div = lite.div(%mul, %c4) : (tensor<1x3x1x2xf32>, tensor<1x3x1x1xf32>) -> tensor<1x3x1x2xf32>
  return %div : tensor<1x3x1x2xf32>
}
