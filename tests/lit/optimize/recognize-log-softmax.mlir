// RUN: graphkiln-opt --recognize-log-softmax %s | %check-ops %s

// CHECK-LABEL: @rows(
// CHECK: lite.log_softmax(%arg0)
func.func @rows(%x: tensor<3x3xf32>) -> tensor<3x3xf32> {
  %c = lite.const dense<[1]> : tensor<1xi32>
  %reduce = lite.reduce_max(%x, %c) [keep_dims = true] : (tensor<3x3xf32>, tensor<1xi32>) -> tensor<3x1xf32>
  %sub = lite.sub(%x, %reduce) : (tensor<3x3xf32>, tensor<3x1xf32>) -> tensor<3x3xf32>
  %exp = lite.exp(%sub) : (tensor<3x3xf32>) -> tensor<3x3xf32>
  %sum = lite.sum(%exp, %c) [keep_dims = true] : (tensor<3x3xf32>, tensor<1xi32>) -> tensor<3x1xf32>
  %log = lite.log(%sum) : (tensor<3x1xf32>) -> tensor<3x1xf32>
  %sub2 = lite.sub(%sub, %log) : (tensor<3x3xf32>, tensor<3x1xf32>) -> tensor<3x3xf32>
  return %sub2 : tensor<3x3xf32>
}

// CHECK-LABEL: @sums_the_columns(
// CHECK: lite.reduce_max(
// CHECK: lite.sub(
// CHECK: lite.exp(
// CHECK: lite.sum(
// CHECK: lite.log(
// CHECK: lite.sub(
func.func @sums_the_columns(%x: tensor<3x3xf32>) -> tensor<3x3xf32> {
  %c = lite.const dense<[1]> : tensor<1xi32>
  %reduce = lite.reduce_max(%x, %c) [keep_dims = true] : (tensor<3x3xf32>, tensor<1xi32>) -> tensor<3x1xf32>
  %sub = lite.sub(%x, %reduce) : (tensor<3x3xf32>, tensor<3x1xf32>) -> tensor<3x3xf32>
  %exp = lite.exp(%sub) : (tensor<3x3xf32>) -> tensor<3x3xf32>
  %c2 = lite.const dense<[0]> : tensor<1xi32>
  %sum = lite.sum(%exp, %c2) [keep_dims = true] : (tensor<3x3xf32>, tensor<1xi32>) -> tensor<1x3xf32>
  %log = lite.log(%sum) : (tensor<1x3xf32>) -> tensor<1x3xf32>
  %sub2 = lite.sub(%sub, %log) : (tensor<3x3xf32>, tensor<1x3xf32>) -> tensor<3x3xf32>
  return %sub2 : tensor<3x3xf32>
}

// CHECK-LABEL: @no_maximum(
// CHECK: lite.reduce_min(
// CHECK: lite.sub(
// CHECK: lite.exp(
// CHECK: lite.sum(
// CHECK: lite.log(
// CHECK: lite.sub(
func.func @no_maximum(%x: tensor<3x3xf32>) -> tensor<3x3xf32> {
  %c = lite.const dense<[1]> : tensor<1xi32>
  %reduce = lite.reduce_min(%x, %c) [keep_dims = true] : (tensor<3x3xf32>, tensor<1xi32>) -> tensor<3x1xf32>
  %sub = lite.sub(%x, %reduce) : (tensor<3x3xf32>, tensor<3x1xf32>) -> tensor<3x3xf32>
  %exp = lite.exp(%sub) : (tensor<3x3xf32>) -> tensor<3x3xf32>
  %sum = lite.sum(%exp, %c) [keep_dims = true] : (tensor<3x3xf32>, tensor<1xi32>) -> tensor<3x1xf32>
  %log = lite.log(%sum) : (tensor<3x1xf32>) -> tensor<3x1xf32>
  %sub2 = lite.sub(%sub, %log) : (tensor<3x3xf32>, tensor<3x1xf32>) -> tensor<3x3xf32>
  return %sub2 : tensor<3x3xf32>
}

// CHECK-LABEL: @sums_other_numbers(
// CHECK: lite.reduce_max(
// CHECK: lite.sub(
// CHECK: lite.exp(
// CHECK: lite.sum(
// CHECK: lite.log(
// CHECK: lite.sub(
func.func @sums_other_numbers(%x: tensor<3x3xf32>) -> tensor<3x3xf32> {
  %c = lite.const dense<[1]> : tensor<1xi32>
  %reduce = lite.reduce_max(%x, %c) [keep_dims = true] : (tensor<3x3xf32>, tensor<1xi32>) -> tensor<3x1xf32>
  %sub = lite.sub(%x, %reduce) : (tensor<3x3xf32>, tensor<3x1xf32>) -> tensor<3x3xf32>
  %exp = lite.exp(%x) : (tensor<3x3xf32>) -> tensor<3x3xf32>
  %sum = lite.sum(%exp, %c) [keep_dims = true] : (tensor<3x3xf32>, tensor<1xi32>) -> tensor<3x1xf32>
  %log = lite.log(%sum) : (tensor<3x1xf32>) -> tensor<3x1xf32>
  %sub2 = lite.sub(%sub, %log) : (tensor<3x3xf32>, tensor<3x1xf32>) -> tensor<3x3xf32>
  return %sub2 : tensor<3x3xf32>
}
