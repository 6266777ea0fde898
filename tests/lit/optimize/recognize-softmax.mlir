// RUN: graphkiln-opt --recognize-softmax %s | %check-ops %s

// CHECK-LABEL: @rows(
// CHECK: lite.softmax(%arg0)
func.func @rows(%x: tensor<2x3xf32>) -> tensor<2x3xf32> {
  %axes = lite.const dense<[1]> : tensor<1xi32>
  %top = lite.reduce_max(%x, %axes) [keep_dims = true] : (tensor<2x3xf32>, tensor<1xi32>) -> tensor<2x1xf32>
  %shifted = lite.sub(%x, %top) : (tensor<2x3xf32>, tensor<2x1xf32>) -> tensor<2x3xf32>
  %e = lite.exp(%shifted) : (tensor<2x3xf32>) -> tensor<2x3xf32>
  %axes2 = lite.const dense<[-1]> : tensor<1xi32>
  %total = lite.sum(%e, %axes2) [keep_dims = true] : (tensor<2x3xf32>, tensor<1xi32>) -> tensor<2x1xf32>
  %y = lite.div(%e, %total) : (tensor<2x3xf32>, tensor<2x1xf32>) -> tensor<2x3xf32>
  return %y : tensor<2x3xf32>
}

// CHECK-LABEL: @sums_the_columns(
// CHECK: lite.reduce_max(%arg0, {{.*}}) [keep_dims = true]
// CHECK: lite.sub(%arg0, {{.*}})
// CHECK: lite.exp({{.*}})
// CHECK: lite.sum({{.*}}) [keep_dims = true]
// CHECK: lite.div({{.*}})
func.func @sums_the_columns(%x: tensor<3x3xf32>) -> tensor<3x3xf32> {
  %axes = lite.const dense<[1]> : tensor<1xi32>
  %top = lite.reduce_max(%x, %axes) [keep_dims = true] : (tensor<3x3xf32>, tensor<1xi32>) -> tensor<3x1xf32>
  %shifted = lite.sub(%x, %top) : (tensor<3x3xf32>, tensor<3x1xf32>) -> tensor<3x3xf32>
  %e = lite.exp(%shifted) : (tensor<3x3xf32>) -> tensor<3x3xf32>
  %axes2 = lite.const dense<[0]> : tensor<1xi32>
  %total = lite.sum(%e, %axes2) [keep_dims = true] : (tensor<3x3xf32>, tensor<1xi32>) -> tensor<1x3xf32>
  %y = lite.div(%e, %total) : (tensor<3x3xf32>, tensor<1x3xf32>) -> tensor<3x3xf32>
  return %y : tensor<3x3xf32>
}

// CHECK-LABEL: @shifts_the_columns(
// CHECK: lite.reduce_max(%arg0, {{.*}})
// CHECK: lite.sub(%arg0, {{.*}})
// CHECK: lite.exp({{.*}})
// CHECK: lite.sum({{.*}}) [keep_dims = true]
// CHECK: lite.div({{.*}})
func.func @shifts_the_columns(%x: tensor<3x3xf32>) -> tensor<3x3xf32> {
  %axes = lite.const dense<[1]> : tensor<1xi32>
  %top = lite.reduce_max(%x, %axes) : (tensor<3x3xf32>, tensor<1xi32>) -> tensor<3xf32>
  %shifted = lite.sub(%x, %top) : (tensor<3x3xf32>, tensor<3xf32>) -> tensor<3x3xf32>
  %e = lite.exp(%shifted) : (tensor<3x3xf32>) -> tensor<3x3xf32>
  %total = lite.sum(%e, %axes) [keep_dims = true] : (tensor<3x3xf32>, tensor<1xi32>) -> tensor<3x1xf32>
  %y = lite.div(%e, %total) : (tensor<3x3xf32>, tensor<3x1xf32>) -> tensor<3x3xf32>
  return %y : tensor<3x3xf32>
}

// CHECK-LABEL: @not_shifted(
// CHECK: lite.exp(%arg0)
// CHECK: lite.sum({{.*}}) [keep_dims = true]
// CHECK: lite.div({{.*}})
func.func @not_shifted(%x: tensor<2x3xf32>) -> tensor<2x3xf32> {
  %e = lite.exp(%x) : (tensor<2x3xf32>) -> tensor<2x3xf32>
  %axes = lite.const dense<[1]> : tensor<1xi32>
  %total = lite.sum(%e, %axes) [keep_dims = true] : (tensor<2x3xf32>, tensor<1xi32>) -> tensor<2x1xf32>
  %y = lite.div(%e, %total) : (tensor<2x3xf32>, tensor<2x1xf32>) -> tensor<2x3xf32>
  return %y : tensor<2x3xf32>
}
