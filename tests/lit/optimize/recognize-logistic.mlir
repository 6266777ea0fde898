// RUN: graphkiln-opt --recognize-logistic %s | %check-ops %s

// CHECK-LABEL: @sigmoid(
// CHECK: lite.logistic(%arg0)
func.func @sigmoid(%x: tensor<2x3xf32>) -> tensor<2x3xf32> {
  %neg = lite.neg(%x) : (tensor<2x3xf32>) -> tensor<2x3xf32>
  %exp = lite.exp(%neg) : (tensor<2x3xf32>) -> tensor<2x3xf32>
  %c = lite.const dense<1.0> : tensor<f32>
  %add = lite.add(%c, %exp) : (tensor<f32>, tensor<2x3xf32>) -> tensor<2x3xf32>
  %div = lite.div(%c, %add) : (tensor<f32>, tensor<2x3xf32>) -> tensor<2x3xf32>
  return %div : tensor<2x3xf32>
}

// CHECK-LABEL: @another_numerator(
// CHECK: lite.neg(
// CHECK: lite.exp(
// CHECK: lite.add(
// CHECK: lite.div(
func.func @another_numerator(%x: tensor<2x3xf32>) -> tensor<2x3xf32> {
  %neg = lite.neg(%x) : (tensor<2x3xf32>) -> tensor<2x3xf32>
  %exp = lite.exp(%neg) : (tensor<2x3xf32>) -> tensor<2x3xf32>
  %c = lite.const dense<1.0> : tensor<f32>
  %add = lite.add(%c, %exp) : (tensor<f32>, tensor<2x3xf32>) -> tensor<2x3xf32>
  %c2 = lite.const dense<2.0> : tensor<f32>
  %div = lite.div(%c2, %add) : (tensor<f32>, tensor<2x3xf32>) -> tensor<2x3xf32>
  return %div : tensor<2x3xf32>
}

// CHECK-LABEL: @another_term(
// CHECK: lite.neg(
// CHECK: lite.exp(
// CHECK: lite.add(
// CHECK: lite.div(
func.func @another_term(%x: tensor<2x3xf32>) -> tensor<2x3xf32> {
  %neg = lite.neg(%x) : (tensor<2x3xf32>) -> tensor<2x3xf32>
  %exp = lite.exp(%neg) : (tensor<2x3xf32>) -> tensor<2x3xf32>
  %c = lite.const dense<2.0> : tensor<f32>
  %add = lite.add(%c, %exp) : (tensor<f32>, tensor<2x3xf32>) -> tensor<2x3xf32>
  %c2 = lite.const dense<1.0> : tensor<f32>
  %div = lite.div(%c2, %add) : (tensor<f32>, tensor<2x3xf32>) -> tensor<2x3xf32>
  return %div : tensor<2x3xf32>
}

// CHECK-LABEL: @no_negation(
// CHECK: lite.abs(
// CHECK: lite.exp(
// CHECK: lite.add(
// CHECK: lite.div(
func.func @no_negation(%x: tensor<2x3xf32>) -> tensor<2x3xf32> {
  %abs = lite.abs(%x) : (tensor<2x3xf32>) -> tensor<2x3xf32>
  %exp = lite.exp(%abs) : (tensor<2x3xf32>) -> tensor<2x3xf32>
  %c = lite.const dense<1.0> : tensor<f32>
  %add = lite.add(%c, %exp) : (tensor<f32>, tensor<2x3xf32>) -> tensor<2x3xf32>
  %div = lite.div(%c, %add) : (tensor<f32>, tensor<2x3xf32>) -> tensor<2x3xf32>
  return %div : tensor<2x3xf32>
}

// CHECK-LABEL: @an_activation_between(
// CHECK: lite.neg(
// CHECK: lite.exp(
// CHECK: lite.add(
// CHECK: lite.div(
func.func @an_activation_between(%x: tensor<2x3xf32>) -> tensor<2x3xf32> {
  %neg = lite.neg(%x) : (tensor<2x3xf32>) -> tensor<2x3xf32>
  %exp = lite.exp(%neg) : (tensor<2x3xf32>) -> tensor<2x3xf32>
  %c = lite.const dense<1.0> : tensor<f32>
  %add = lite.add(%c, %exp) [activation = relu6] : (tensor<f32>, tensor<2x3xf32>) -> tensor<2x3xf32>
  %div = lite.div(%c, %add) : (tensor<f32>, tensor<2x3xf32>) -> tensor<2x3xf32>
  return %div : tensor<2x3xf32>
}
