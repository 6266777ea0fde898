// RUN: graphkiln-opt --inline-branch %s | %check-ops %s

// CHECK-LABEL: @constant_condition(
// CHECK: lite.tanh(%arg0)
func.func @constant_condition(%x: tensor<2xf32>) -> tensor<2xf32> {
  %c = lite.const dense<false> : tensor<i1>
  %y = lite.if(%c, %x) [then_branch = @negate, else_branch = @bend] : (tensor<i1>, tensor<2xf32>) -> tensor<2xf32>
  return %y : tensor<2xf32>
}

// CHECK-LABEL: @computed_condition(
// CHECK: lite.if(%arg0, %arg1) [then_branch = @negate, else_branch = @bend]
func.func @computed_condition(%c: tensor<i1>, %x: tensor<2xf32>) -> tensor<2xf32> {
  %y = lite.if(%c, %x) [then_branch = @negate, else_branch = @bend] : (tensor<i1>, tensor<2xf32>) -> tensor<2xf32>
  return %y : tensor<2xf32>
}

// CHECK-LABEL: @negate(
// CHECK: lite.neg(%arg0)
func.func private @negate(%x: tensor<2xf32>) -> tensor<2xf32> {
  %y = lite.neg(%x) : (tensor<2xf32>) -> tensor<2xf32>
  return %y : tensor<2xf32>
}

// CHECK-LABEL: @bend(
// CHECK: lite.tanh(%arg0)
func.func private @bend(%x: tensor<2xf32>) -> tensor<2xf32> {
  %y = lite.tanh(%x) : (tensor<2xf32>) -> tensor<2xf32>
  return %y : tensor<2xf32>
}
