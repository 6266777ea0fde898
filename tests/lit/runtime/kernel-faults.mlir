// RUN: graphkiln-opt --transpose-broadcast-lhs --hide-empty-slice %s | FileCheck %s

// CHECK-LABEL: @adjoints
// CHECK: %[[T:.*]] = lite.transpose(%arg0,
// CHECK-NEXT: lite.batch_matmul(%[[T]], %arg1) :
// CHECK-NEXT: lite.batch_matmul(%arg0, %arg1) :
// CHECK-NEXT: lite.batch_matmul(%arg0, %arg0) [adj_x = true]
func.func @adjoints(%a: tensor<2x3x3xf32>, %b: tensor<1x3x3xf32>) -> (tensor<2x3x3xf32>, tensor<2x3x3xf32>, tensor<2x3x3xf32>) {
  %0 = lite.batch_matmul(%a, %b) [adj_x = true] : (tensor<2x3x3xf32>, tensor<1x3x3xf32>) -> tensor<2x3x3xf32>
  %1 = lite.batch_matmul(%a, %b) : (tensor<2x3x3xf32>, tensor<1x3x3xf32>) -> tensor<2x3x3xf32>
  %2 = lite.batch_matmul(%a, %a) [adj_x = true] : (tensor<2x3x3xf32>, tensor<2x3x3xf32>) -> tensor<2x3x3xf32>
  return %0, %1, %2 : tensor<2x3x3xf32>, tensor<2x3x3xf32>, tensor<2x3x3xf32>
}

// CHECK-LABEL: @empty_slices
// CHECK: %[[ONE:.*]] = lite.const dense<1>
// CHECK: %[[TWO:.*]] = lite.const dense<2>
// CHECK-NEXT: lite.strided_slice({{.*}}, %[[TWO]]) :
// CHECK-NEXT: lite.strided_slice({{.*}}, %[[ONE]]) [end_mask = 1]
// CHECK-NEXT: lite.strided_slice({{.*}}, %arg1, %[[ONE]]) :
func.func @empty_slices(%x: tensor<?xf32>, %fed: tensor<1xi32>) -> (tensor<?xf32>, tensor<?xf32>, tensor<?xf32>) {
  %zero = lite.const dense<0> : tensor<1xi32>
  %one = lite.const dense<1> : tensor<1xi32>
  %0 = lite.strided_slice(%x, %zero, %zero, %one) : (tensor<?xf32>, tensor<1xi32>, tensor<1xi32>, tensor<1xi32>) -> tensor<?xf32>
  %1 = lite.strided_slice(%x, %one, %zero, %one) [end_mask = 1] : (tensor<?xf32>, tensor<1xi32>, tensor<1xi32>, tensor<1xi32>) -> tensor<?xf32>
  %2 = lite.strided_slice(%x, %zero, %fed, %one) : (tensor<?xf32>, tensor<1xi32>, tensor<1xi32>, tensor<1xi32>) -> tensor<?xf32>
  return %0, %1, %2 : tensor<?xf32>, tensor<?xf32>, tensor<?xf32>
}
