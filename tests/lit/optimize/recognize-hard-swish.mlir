// RUN: graphkiln-opt --recognize-hard-swish %s | %check-ops %s

// CHECK-LABEL: @with_relu6(
// CHECK: lite.hard_swish(%arg0)
func.func @with_relu6(%x: tensor<8xf32>) -> tensor<8xf32> {
  %c = lite.const dense<3.0> : tensor<f32>
  %gate = lite.add(%x, %c) [activation = relu6] : (tensor<8xf32>, tensor<f32>) -> tensor<8xf32>
  %c2 = lite.const dense<6.0> : tensor<f32>
  %sixth = lite.div(%gate, %c2) : (tensor<8xf32>, tensor<f32>) -> tensor<8xf32>
  %y = lite.mul(%x, %sixth) : (tensor<8xf32>, tensor<8xf32>) -> tensor<8xf32>
  return %y : tensor<8xf32>
}

// CHECK-LABEL: @with_a_clamp(
// CHECK: lite.hard_swish(%arg0)
func.func @with_a_clamp(%x: tensor<8xf32>) -> tensor<8xf32> {
  %c = lite.const dense<0.16666667> : tensor<f32>
  %sixth = lite.mul(%x, %c) : (tensor<8xf32>, tensor<f32>) -> tensor<8xf32>
  %c2 = lite.const dense<0.5> : tensor<f32>
  %line = lite.add(%sixth, %c2) : (tensor<8xf32>, tensor<f32>) -> tensor<8xf32>
  %c3 = lite.const dense<1.0> : tensor<f32>
  %high = lite.minimum(%line, %c3) : (tensor<8xf32>, tensor<f32>) -> tensor<8xf32>
  %gate = lite.relu(%high) : (tensor<8xf32>) -> tensor<8xf32>
  %y = lite.mul(%gate, %x) : (tensor<8xf32>, tensor<8xf32>) -> tensor<8xf32>
  return %y : tensor<8xf32>
}

// CHECK-LABEL: @factor_left_over(
// CHECK: lite.hard_swish(%arg0)
// CHECK: lite.mul({{.*}})
func.func @factor_left_over(%x: tensor<8xf32>) -> tensor<8xf32> {
  %c = lite.const dense<3.0> : tensor<f32>
  %gate = lite.add(%x, %c) [activation = relu6] : (tensor<8xf32>, tensor<f32>) -> tensor<8xf32>
  %y = lite.mul(%x, %gate) : (tensor<8xf32>, tensor<8xf32>) -> tensor<8xf32>
  return %y : tensor<8xf32>
}

// CHECK-LABEL: @other_slope(
// CHECK: lite.mul(%arg0, {{.*}})
// CHECK: lite.add({{.*}})
// CHECK: lite.relu_0_to_1({{.*}})
// CHECK: lite.mul({{.*}}, %arg0)
func.func @other_slope(%x: tensor<8xf32>) -> tensor<8xf32> {
  %c = lite.const dense<0.2> : tensor<f32>
  %fifth = lite.mul(%x, %c) : (tensor<8xf32>, tensor<f32>) -> tensor<8xf32>
  %c2 = lite.const dense<0.5> : tensor<f32>
  %line = lite.add(%fifth, %c2) : (tensor<8xf32>, tensor<f32>) -> tensor<8xf32>
  %gate = lite.relu_0_to_1(%line) : (tensor<8xf32>) -> tensor<8xf32>
  %y = lite.mul(%gate, %x) : (tensor<8xf32>, tensor<8xf32>) -> tensor<8xf32>
  return %y : tensor<8xf32>
}

// CHECK-LABEL: @no_top(
// CHECK: lite.add(%arg0, {{.*}}) [activation = relu]
// CHECK: lite.mul(%arg0, {{.*}})
func.func @no_top(%x: tensor<8xf32>) -> tensor<8xf32> {
  %c = lite.const dense<3.0> : tensor<f32>
  %gate = lite.add(%x, %c) [activation = relu] : (tensor<8xf32>, tensor<f32>) -> tensor<8xf32>
  %y = lite.mul(%x, %gate) : (tensor<8xf32>, tensor<8xf32>) -> tensor<8xf32>
  return %y : tensor<8xf32>
}

// CHECK-LABEL: @gates_another_value(
// CHECK: lite.add(%arg0, {{.*}}) [activation = relu6]
// CHECK: lite.mul(%arg1, {{.*}})
func.func @gates_another_value(%x: tensor<8xf32>, %z: tensor<8xf32>) -> tensor<8xf32> {
  %c = lite.const dense<3.0> : tensor<f32>
  %gate = lite.add(%x, %c) [activation = relu6] : (tensor<8xf32>, tensor<f32>) -> tensor<8xf32>
  %y = lite.mul(%z, %gate) : (tensor<8xf32>, tensor<8xf32>) -> tensor<8xf32>
  return %y : tensor<8xf32>
}

// CHECK-LABEL: @constant_grows_the_shape(
// CHECK: lite.add(%arg0, {{.*}}) [activation = relu6]
// CHECK: lite.mul(%arg0, {{.*}})
func.func @constant_grows_the_shape(%x: tensor<8xf32>) -> tensor<2x8xf32> {
  %c = lite.const dense<3.0> : tensor<2x8xf32>
  %gate = lite.add(%x, %c) [activation = relu6] : (tensor<8xf32>, tensor<2x8xf32>) -> tensor<2x8xf32>
  %y = lite.mul(%x, %gate) : (tensor<8xf32>, tensor<2x8xf32>) -> tensor<2x8xf32>
  return %y : tensor<2x8xf32>
}

// CHECK-LABEL: @activation(
// CHECK: lite.add(%arg0, {{.*}}) [activation = relu6]
// CHECK: lite.mul(%arg0, {{.*}}) [activation = relu]
func.func @activation(%x: tensor<8xf32>) -> tensor<8xf32> {
  %c = lite.const dense<3.0> : tensor<f32>
  %gate = lite.add(%x, %c) [activation = relu6] : (tensor<8xf32>, tensor<f32>) -> tensor<8xf32>
  %y = lite.mul(%x, %gate) [activation = relu] : (tensor<8xf32>, tensor<8xf32>) -> tensor<8xf32>
  return %y : tensor<8xf32>
}
