// RUN: graphkiln-opt --cancel-reversals %s | %check-ops %s

// CHECK-LABEL: @same_axis(
// CHECK: lite.tanh(%arg0)
func.func @same_axis(%x: tensor<2x3xf32>) -> tensor<2x3xf32> {
  %c = lite.const dense<[1]> : tensor<1xi32>
  %reverse = lite.reverse_v2(%x, %c) : (tensor<2x3xf32>, tensor<1xi32>) -> tensor<2x3xf32>
  %reverse2 = lite.reverse_v2(%reverse, %c) : (tensor<2x3xf32>, tensor<1xi32>) -> tensor<2x3xf32>
  %tanh = lite.tanh(%reverse2) : (tensor<2x3xf32>) -> tensor<2x3xf32>
  return %tanh : tensor<2x3xf32>
}

// CHECK-LABEL: @other_axis(
// CHECK: lite.reverse_v2(
// CHECK: lite.reverse_v2(
// CHECK: lite.tanh(
func.func @other_axis(%x: tensor<2x3xf32>) -> tensor<2x3xf32> {
  %c = lite.const dense<[1]> : tensor<1xi32>
  %reverse = lite.reverse_v2(%x, %c) : (tensor<2x3xf32>, tensor<1xi32>) -> tensor<2x3xf32>
  %c2 = lite.const dense<[0]> : tensor<1xi32>
  %reverse2 = lite.reverse_v2(%reverse, %c2) : (tensor<2x3xf32>, tensor<1xi32>) -> tensor<2x3xf32>
  %tanh = lite.tanh(%reverse2) : (tensor<2x3xf32>) -> tensor<2x3xf32>
  return %tanh : tensor<2x3xf32>
}

// CHECK-LABEL: @only_one(
// CHECK: lite.neg(
// CHECK: lite.reverse_v2(
// CHECK: lite.tanh(
func.func @only_one(%x: tensor<2x3xf32>) -> tensor<2x3xf32> {
  %neg = lite.neg(%x) : (tensor<2x3xf32>) -> tensor<2x3xf32>
  %c = lite.const dense<[1]> : tensor<1xi32>
  %reverse = lite.reverse_v2(%neg, %c) : (tensor<2x3xf32>, tensor<1xi32>) -> tensor<2x3xf32>
  %tanh = lite.tanh(%reverse) : (tensor<2x3xf32>) -> tensor<2x3xf32>
  return %tanh : tensor<2x3xf32>
}
