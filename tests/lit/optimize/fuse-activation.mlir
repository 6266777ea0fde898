// RUN: graphkiln-opt --fuse-activation %s | %check-ops %s

!q = !quant.uniform<i8:f32, 0.25:3>
!r = !quant.uniform<i8:f32, 0.5>

// CHECK-LABEL: @into_layer(
// CHECK: lite.fully_connected(%arg0, {{.*}}) [activation = relu6]
func.func @into_layer(%x: tensor<3x2xf32>) -> tensor<3x2xf32> {
  %w = lite.const dense<[[-2.0, 1.0], [4.0, 0.0]]> : tensor<2x2xf32>
  %none = lite.none() : () -> none
  %dense = lite.fully_connected(%x, %w, %none) : (tensor<3x2xf32>, tensor<2x2xf32>, none) -> tensor<3x2xf32>
  %y = lite.relu6(%dense) : (tensor<3x2xf32>) -> tensor<3x2xf32>
  return %y : tensor<3x2xf32>
}

// CHECK-LABEL: @into_pool(
// CHECK: lite.max_pool_2d(%arg0) [filter_width = 2, activation = relu]
func.func @into_pool(%x: tensor<1x2x2x2xf32>) -> tensor<1x2x1x2xf32> {
  %pool = lite.max_pool_2d(%x) [filter_width = 2] : (tensor<1x2x2x2xf32>) -> tensor<1x2x1x2xf32>
  %c = lite.const dense<0.0> : tensor<f32>
  %y = lite.maximum(%pool, %c) : (tensor<1x2x1x2xf32>, tensor<f32>) -> tensor<1x2x1x2xf32>
  return %y : tensor<1x2x1x2xf32>
}

// CHECK-LABEL: @after_an_activation(
// CHECK: lite.add(%arg0, %arg1) [activation = relu6]
func.func @after_an_activation(%a: tensor<4xf32>, %b: tensor<4xf32>) -> tensor<4xf32> {
  %sum = lite.add(%a, %b) [activation = relu] : (tensor<4xf32>, tensor<4xf32>) -> tensor<4xf32>
  %c = lite.const dense<6.0> : tensor<f32>
  %y = lite.minimum(%sum, %c) : (tensor<4xf32>, tensor<f32>) -> tensor<4xf32>
  return %y : tensor<4xf32>
}

// CHECK-LABEL: @shared(
// CHECK: lite.add(%arg0, %arg1)
// CHECK: lite.relu({{.*}})
func.func @shared(%a: tensor<4xf32>, %b: tensor<4xf32>) -> (tensor<4xf32>, tensor<4xf32>) {
  %sum = lite.add(%a, %b) : (tensor<4xf32>, tensor<4xf32>) -> tensor<4xf32>
  %y = lite.relu(%sum) : (tensor<4xf32>) -> tensor<4xf32>
  return %y, %sum : tensor<4xf32>, tensor<4xf32>
}

// CHECK-LABEL: @other_bounds(
// CHECK: lite.add(%arg0, %arg1)
// CHECK: lite.minimum({{.*}})
func.func @other_bounds(%a: tensor<4xf32>, %b: tensor<4xf32>) -> tensor<4xf32> {
  %sum = lite.add(%a, %b) : (tensor<4xf32>, tensor<4xf32>) -> tensor<4xf32>
  %c = lite.const dense<5.0> : tensor<f32>
  %y = lite.minimum(%sum, %c) : (tensor<4xf32>, tensor<f32>) -> tensor<4xf32>
  return %y : tensor<4xf32>
}

// CHECK-LABEL: @bounds_that_combine_to_none(
// CHECK: lite.add(%arg0, %arg1) [activation = relu]
// CHECK: lite.relu_n1_to_1({{.*}})
func.func @bounds_that_combine_to_none(%a: tensor<4xf32>, %b: tensor<4xf32>) -> tensor<4xf32> {
  %sum = lite.add(%a, %b) [activation = relu] : (tensor<4xf32>, tensor<4xf32>) -> tensor<4xf32>
  %y = lite.relu_n1_to_1(%sum) : (tensor<4xf32>) -> tensor<4xf32>
  return %y : tensor<4xf32>
}

// CHECK-LABEL: @concatenation(
// CHECK: lite.concatenation(%arg0, %arg1)
// CHECK: lite.relu({{.*}})
func.func @concatenation(%a: tensor<4xf32>, %b: tensor<4xf32>) -> tensor<8xf32> {
  %both = lite.concatenation(%a, %b) : (tensor<4xf32>, tensor<4xf32>) -> tensor<8xf32>
  %y = lite.relu(%both) : (tensor<8xf32>) -> tensor<8xf32>
  return %y : tensor<8xf32>
}

// CHECK-LABEL: @bound_grows_the_rank(
// CHECK: lite.add(%arg0, %arg1)
// CHECK: lite.maximum({{.*}})
func.func @bound_grows_the_rank(%a: tensor<4xf32>, %b: tensor<4xf32>) -> tensor<1x4xf32> {
  %sum = lite.add(%a, %b) : (tensor<4xf32>, tensor<4xf32>) -> tensor<4xf32>
  %c = lite.const dense<[[0.0]]> : tensor<1x1xf32>
  %y = lite.maximum(%sum, %c) : (tensor<4xf32>, tensor<1x1xf32>) -> tensor<1x4xf32>
  return %y : tensor<1x4xf32>
}

// CHECK-LABEL: @quantized(
// CHECK: lite.add(%arg0, %arg1)
// CHECK: lite.relu({{.*}})
func.func @quantized(%a: tensor<4x!q>, %b: tensor<4x!q>) -> tensor<4x!r> {
  %sum = lite.add(%a, %b) : (tensor<4x!q>, tensor<4x!q>) -> tensor<4x!q>
  %y = lite.relu(%sum) : (tensor<4x!q>) -> tensor<4x!r>
  return %y : tensor<4x!r>
}
