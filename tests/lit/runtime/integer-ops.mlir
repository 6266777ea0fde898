// RUN: graphkiln-opt --spell-out-integer-op --chain-additions --fill-zeros %s | FileCheck %s

// CHECK-LABEL: @spelled_out
// CHECK-NOT: lite.{{abs|square|add_n|zeros_like}}
// CHECK-NOT: lite.floor_div({{.*}}i64>
// CHECK: return
func.func @spelled_out(%x: tensor<3xi64>, %b: tensor<3xi1>) -> (tensor<3xi64>, tensor<3xi1>) {
  %0 = lite.abs(%x) : (tensor<3xi64>) -> tensor<3xi64>
  %1 = lite.square(%0) : (tensor<3xi64>) -> tensor<3xi64>
  %2 = lite.floor_div(%1, %x) : (tensor<3xi64>, tensor<3xi64>) -> tensor<3xi64>
  %3 = lite.add_n(%0, %1, %2) : (tensor<3xi64>, tensor<3xi64>, tensor<3xi64>) -> tensor<3xi64>
  %4 = lite.zeros_like(%b) : (tensor<3xi1>) -> tensor<3xi1>
  return %3, %4 : tensor<3xi64>, tensor<3xi1>
}

// CHECK-LABEL: @kept
// CHECK-NEXT: lite.abs
// CHECK-NEXT: lite.add_n
// CHECK-NEXT: lite.zeros_like
// CHECK-NEXT: lite.div({{.*}}) [activation = relu]
// CHECK-NEXT: lite.sin
func.func @kept(%i: tensor<3xi32>, %x: tensor<3xi64>) -> (tensor<3xi32>, tensor<3xi64>) {
  %0 = lite.abs(%i) : (tensor<3xi32>) -> tensor<3xi32>
  %1 = lite.add_n(%0, %i) : (tensor<3xi32>, tensor<3xi32>) -> tensor<3xi32>
  %2 = lite.zeros_like(%1) : (tensor<3xi32>) -> tensor<3xi32>
  %fused = lite.div(%x, %x) [activation = relu] : (tensor<3xi64>, tensor<3xi64>) -> tensor<3xi64>
  %no_spelling = lite.sin(%fused) : (tensor<3xi64>) -> tensor<3xi64>
  return %2, %no_spelling : tensor<3xi32>, tensor<3xi64>
}
