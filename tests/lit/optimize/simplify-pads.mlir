// RUN: graphkiln-opt --simplify-pads %s | %check-ops %s

// CHECK-LABEL: @two_in_a_row(
// CHECK: lite.pad(%arg0, {{.*}})
func.func @two_in_a_row(%x: tensor<2xf32>) -> tensor<8xf32> {
  %amounts = lite.const dense<[[1, 0]]> : tensor<1x2xi32>
  %inner = lite.pad(%x, %amounts) : (tensor<2xf32>, tensor<1x2xi32>) -> tensor<3xf32>
  %amounts2 = lite.const dense<[[2, 3]]> : tensor<1x2xi32>
  %y = lite.pad(%inner, %amounts2) : (tensor<3xf32>, tensor<1x2xi32>) -> tensor<8xf32>
  return %y : tensor<8xf32>
}

// CHECK-LABEL: @two_values(
// CHECK: lite.padv2(%arg0, {{.*}})
// CHECK: lite.pad({{.*}})
func.func @two_values(%x: tensor<2xf32>) -> tensor<8xf32> {
  %amounts = lite.const dense<[[1, 0]]> : tensor<1x2xi32>
  %value = lite.const dense<1.0> : tensor<f32>
  %inner = lite.padv2(%x, %amounts, %value) : (tensor<2xf32>, tensor<1x2xi32>, tensor<f32>) -> tensor<3xf32>
  %amounts2 = lite.const dense<[[2, 3]]> : tensor<1x2xi32>
  %y = lite.pad(%inner, %amounts2) : (tensor<3xf32>, tensor<1x2xi32>) -> tensor<8xf32>
  return %y : tensor<8xf32>
}

// CHECK-LABEL: @shared(
// CHECK: lite.pad(%arg0, {{.*}})
// CHECK: lite.pad({{.*}})
func.func @shared(%x: tensor<2xf32>) -> (tensor<8xf32>, tensor<3xf32>) {
  %amounts = lite.const dense<[[1, 0]]> : tensor<1x2xi32>
  %inner = lite.pad(%x, %amounts) : (tensor<2xf32>, tensor<1x2xi32>) -> tensor<3xf32>
  %amounts2 = lite.const dense<[[2, 3]]> : tensor<1x2xi32>
  %y = lite.pad(%inner, %amounts2) : (tensor<3xf32>, tensor<1x2xi32>) -> tensor<8xf32>
  return %y, %inner : tensor<8xf32>, tensor<3xf32>
}

// CHECK-LABEL: @sequence_before_a_window(
// CHECK: lite.reshape(%arg0, {{.*}})
// CHECK: lite.pad({{.*}})
// CHECK: lite.max_pool_2d({{.*}}) [filter_width = 3]
func.func @sequence_before_a_window(%x: tensor<1x4x1xf32>) -> tensor<1x1x4x1xf32> {
  %amounts = lite.const dense<[[0, 0], [1, 1], [0, 0]]> : tensor<3x2xi32>
  %padded = lite.pad(%x, %amounts) : (tensor<1x4x1xf32>, tensor<3x2xi32>) -> tensor<1x6x1xf32>
  %shape = lite.const dense<[1, 1, 6, 1]> : tensor<4xi32>
  %image = lite.reshape(%padded, %shape) : (tensor<1x6x1xf32>, tensor<4xi32>) -> tensor<1x1x6x1xf32>
  %y = lite.max_pool_2d(%image) [filter_width = 3] : (tensor<1x1x6x1xf32>) -> tensor<1x1x4x1xf32>
  return %y : tensor<1x1x4x1xf32>
}

// CHECK-LABEL: @folded_into_rows(
// CHECK: lite.pad(%arg0, {{.*}})
// CHECK: lite.reshape({{.*}})
// CHECK: lite.max_pool_2d({{.*}}) [filter_width = 3]
func.func @folded_into_rows(%x: tensor<1x4x1xf32>) -> tensor<1x2x1x1xf32> {
  %amounts = lite.const dense<[[0, 0], [1, 1], [0, 0]]> : tensor<3x2xi32>
  %padded = lite.pad(%x, %amounts) : (tensor<1x4x1xf32>, tensor<3x2xi32>) -> tensor<1x6x1xf32>
  %shape = lite.const dense<[1, 2, 3, 1]> : tensor<4xi32>
  %image = lite.reshape(%padded, %shape) : (tensor<1x6x1xf32>, tensor<4xi32>) -> tensor<1x2x3x1xf32>
  %y = lite.max_pool_2d(%image) [filter_width = 3] : (tensor<1x2x3x1xf32>) -> tensor<1x2x1x1xf32>
  return %y : tensor<1x2x1x1xf32>
}

// CHECK-LABEL: @no_window(
// CHECK: lite.pad(%arg0, {{.*}})
// CHECK: lite.reshape({{.*}})
func.func @no_window(%x: tensor<1x4x1xf32>) -> tensor<1x1x6x1xf32> {
  %amounts = lite.const dense<[[0, 0], [1, 1], [0, 0]]> : tensor<3x2xi32>
  %padded = lite.pad(%x, %amounts) : (tensor<1x4x1xf32>, tensor<3x2xi32>) -> tensor<1x6x1xf32>
  %shape = lite.const dense<[1, 1, 6, 1]> : tensor<4xi32>
  %y = lite.reshape(%padded, %shape) : (tensor<1x6x1xf32>, tensor<4xi32>) -> tensor<1x1x6x1xf32>
  return %y : tensor<1x1x6x1xf32>
}
