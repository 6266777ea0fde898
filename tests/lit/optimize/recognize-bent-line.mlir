// RUN: graphkiln-opt --recognize-bent-line %s | %check-ops %s

// CHECK-LABEL: @leaky_relu(
// CHECK: lite.leaky_relu(%arg0) [alpha = 2.5
func.func @leaky_relu(%x: tensor<2x3xf32>, %y: tensor<2x3xf32>) -> tensor<2x3xf32> {
  %c = lite.const dense<0.0> : tensor<f32>
  %greater = lite.greater_equal(%x, %c) : (tensor<2x3xf32>, tensor<f32>) -> tensor<2x3xi1>
  %c2 = lite.const dense<0.25> : tensor<f32>
  %mul = lite.mul(%c2, %x) : (tensor<f32>, tensor<2x3xf32>) -> tensor<2x3xf32>
  %select = lite.select_v2(%greater, %x, %mul) : (tensor<2x3xi1>, tensor<2x3xf32>, tensor<2x3xf32>) -> tensor<2x3xf32>
  return %select : tensor<2x3xf32>
}

// CHECK-LABEL: @bent_elsewhere(
// CHECK: lite.greater_equal(
// CHECK: lite.mul(
// CHECK: lite.select_v2(
func.func @bent_elsewhere(%x: tensor<2x3xf32>, %y: tensor<2x3xf32>) -> tensor<2x3xf32> {
  %c = lite.const dense<1.0> : tensor<f32>
  %greater = lite.greater_equal(%x, %c) : (tensor<2x3xf32>, tensor<f32>) -> tensor<2x3xi1>
  %c2 = lite.const dense<0.25> : tensor<f32>
  %mul = lite.mul(%c2, %x) : (tensor<f32>, tensor<2x3xf32>) -> tensor<2x3xf32>
  %select = lite.select_v2(%greater, %x, %mul) : (tensor<2x3xi1>, tensor<2x3xf32>, tensor<2x3xf32>) -> tensor<2x3xf32>
  return %select : tensor<2x3xf32>
}

// CHECK-LABEL: @line_of_another(
// CHECK: lite.greater_equal(
// CHECK: lite.mul(
// CHECK: lite.select_v2(
func.func @line_of_another(%x: tensor<2x3xf32>, %y: tensor<2x3xf32>) -> tensor<2x3xf32> {
  %c = lite.const dense<0.0> : tensor<f32>
  %greater = lite.greater_equal(%x, %c) : (tensor<2x3xf32>, tensor<f32>) -> tensor<2x3xi1>
  %c2 = lite.const dense<0.25> : tensor<f32>
  %mul = lite.mul(%c2, %y) : (tensor<f32>, tensor<2x3xf32>) -> tensor<2x3xf32>
  %select = lite.select_v2(%greater, %x, %mul) : (tensor<2x3xi1>, tensor<2x3xf32>, tensor<2x3xf32>) -> tensor<2x3xf32>
  return %select : tensor<2x3xf32>
}

// CHECK-LABEL: @several_slopes(
// CHECK: lite.greater_equal(
// CHECK: lite.mul(
// CHECK: lite.select_v2(
func.func @several_slopes(%x: tensor<2x3xf32>, %y: tensor<2x3xf32>) -> tensor<2x3xf32> {
  %c = lite.const dense<0.0> : tensor<f32>
  %greater = lite.greater_equal(%x, %c) : (tensor<2x3xf32>, tensor<f32>) -> tensor<2x3xi1>
  %c2 = lite.const dense<[0.25, 0.5, 0.75]> : tensor<3xf32>
  %mul = lite.mul(%c2, %x) : (tensor<3xf32>, tensor<2x3xf32>) -> tensor<2x3xf32>
  %select = lite.select_v2(%greater, %x, %mul) : (tensor<2x3xi1>, tensor<2x3xf32>, tensor<2x3xf32>) -> tensor<2x3xf32>
  return %select : tensor<2x3xf32>
}

// CHECK-LABEL: @elu(
// CHECK: lite.elu(%arg0)
func.func @elu(%x: tensor<2x3xf32>, %y: tensor<2x3xf32>) -> tensor<2x3xf32> {
  %c = lite.const dense<0.0> : tensor<f32>
  %greater = lite.greater(%x, %c) : (tensor<2x3xf32>, tensor<f32>) -> tensor<2x3xi1>
  %select = lite.select_v2(%greater, %c, %x) : (tensor<2x3xi1>, tensor<f32>, tensor<2x3xf32>) -> tensor<2x3xf32>
  %c2 = lite.const dense<0.5> : tensor<f32>
  %mul = lite.mul(%select, %c2) : (tensor<2x3xf32>, tensor<f32>) -> tensor<2x3xf32>
  %tanh = lite.tanh(%mul) : (tensor<2x3xf32>) -> tensor<2x3xf32>
  %exp = lite.exp(%select) : (tensor<2x3xf32>) -> tensor<2x3xf32>
  %c3 = lite.const dense<1.0> : tensor<f32>
  %add = lite.add(%exp, %c3) : (tensor<2x3xf32>, tensor<f32>) -> tensor<2x3xf32>
  %mul2 = lite.mul(%tanh, %add) : (tensor<2x3xf32>, tensor<2x3xf32>) -> tensor<2x3xf32>
  %select2 = lite.select_v2(%greater, %x, %mul2) : (tensor<2x3xi1>, tensor<2x3xf32>, tensor<2x3xf32>) -> tensor<2x3xf32>
  return %select2 : tensor<2x3xf32>
}

// CHECK-LABEL: @no_expm1(
// CHECK: lite.greater(
// CHECK: lite.select_v2(
// CHECK: lite.mul(
// CHECK: lite.tanh(
// CHECK: lite.exp(
// CHECK: lite.add(
// CHECK: lite.mul(
// CHECK: lite.select_v2(
func.func @no_expm1(%x: tensor<2x3xf32>, %y: tensor<2x3xf32>) -> tensor<2x3xf32> {
  %c = lite.const dense<0.0> : tensor<f32>
  %greater = lite.greater(%x, %c) : (tensor<2x3xf32>, tensor<f32>) -> tensor<2x3xi1>
  %select = lite.select_v2(%greater, %c, %x) : (tensor<2x3xi1>, tensor<f32>, tensor<2x3xf32>) -> tensor<2x3xf32>
  %c2 = lite.const dense<0.25> : tensor<f32>
  %mul = lite.mul(%select, %c2) : (tensor<2x3xf32>, tensor<f32>) -> tensor<2x3xf32>
  %tanh = lite.tanh(%mul) : (tensor<2x3xf32>) -> tensor<2x3xf32>
  %exp = lite.exp(%select) : (tensor<2x3xf32>) -> tensor<2x3xf32>
  %c3 = lite.const dense<1.0> : tensor<f32>
  %add = lite.add(%exp, %c3) : (tensor<2x3xf32>, tensor<f32>) -> tensor<2x3xf32>
  %mul2 = lite.mul(%tanh, %add) : (tensor<2x3xf32>, tensor<2x3xf32>) -> tensor<2x3xf32>
  %select2 = lite.select_v2(%greater, %x, %mul2) : (tensor<2x3xi1>, tensor<2x3xf32>, tensor<2x3xf32>) -> tensor<2x3xf32>
  return %select2 : tensor<2x3xf32>
}

// CHECK-LABEL: @exponential_of_another(
// CHECK: lite.greater(
// CHECK: lite.select_v2(
// CHECK: lite.mul(
// CHECK: lite.tanh(
// CHECK: lite.exp(
// CHECK: lite.add(
// CHECK: lite.mul(
// CHECK: lite.select_v2(
func.func @exponential_of_another(%x: tensor<2x3xf32>, %y: tensor<2x3xf32>) -> tensor<2x3xf32> {
  %c = lite.const dense<0.0> : tensor<f32>
  %greater = lite.greater(%x, %c) : (tensor<2x3xf32>, tensor<f32>) -> tensor<2x3xi1>
  %select = lite.select_v2(%greater, %c, %y) : (tensor<2x3xi1>, tensor<f32>, tensor<2x3xf32>) -> tensor<2x3xf32>
  %c2 = lite.const dense<0.5> : tensor<f32>
  %mul = lite.mul(%select, %c2) : (tensor<2x3xf32>, tensor<f32>) -> tensor<2x3xf32>
  %tanh = lite.tanh(%mul) : (tensor<2x3xf32>) -> tensor<2x3xf32>
  %exp = lite.exp(%select) : (tensor<2x3xf32>) -> tensor<2x3xf32>
  %c3 = lite.const dense<1.0> : tensor<f32>
  %add = lite.add(%exp, %c3) : (tensor<2x3xf32>, tensor<f32>) -> tensor<2x3xf32>
  %mul2 = lite.mul(%tanh, %add) : (tensor<2x3xf32>, tensor<2x3xf32>) -> tensor<2x3xf32>
  %select2 = lite.select_v2(%greater, %x, %mul2) : (tensor<2x3xi1>, tensor<2x3xf32>, tensor<2x3xf32>) -> tensor<2x3xf32>
  return %select2 : tensor<2x3xf32>
}
