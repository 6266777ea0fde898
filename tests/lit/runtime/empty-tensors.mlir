// RUN: graphkiln-opt --fold-empty-results --drop-empty-parts --zero-empty-product %s | FileCheck %s

// CHECK-LABEL: @empty_results
// CHECK-NEXT: lite.const dense<> : tensor<0x3xf32>
// CHECK-NEXT: lite.tanh(%arg1)
// CHECK: lite.random_uniform
func.func @empty_results(%x: tensor<0x3xf32>, %y: tensor<?x0xf32>) -> (tensor<0x3xf32>, tensor<?x0xf32>, tensor<0xf32>) {
  %0 = lite.tanh(%x) : (tensor<0x3xf32>) -> tensor<0x3xf32>
  %dynamic = lite.tanh(%y) : (tensor<?x0xf32>) -> tensor<?x0xf32>
  %shape = lite.const dense<0> : tensor<1xi32>
  %has_effects = lite.random_uniform(%shape) : (tensor<1xi32>) -> tensor<0xf32>
  return %0, %dynamic, %has_effects : tensor<0x3xf32>, tensor<?x0xf32>, tensor<0xf32>
}

// CHECK-LABEL: @empty_parts
// CHECK-NEXT: %[[TWO:.*]] = lite.concatenation(%arg1, %arg1)
// CHECK-NEXT: %[[RELU:.*]] = lite.concatenation(%arg1) [activation = relu]
// CHECK-NEXT: %[[MAYBE:.*]] = lite.concatenation(%arg1, %arg2)
// CHECK-NEXT: return %[[TWO]], %arg1, %[[RELU]], %[[MAYBE]]
func.func @empty_parts(%e: tensor<0xf32>, %x: tensor<2xf32>, %y: tensor<?xf32>) -> (tensor<4xf32>, tensor<2xf32>, tensor<2xf32>, tensor<?xf32>) {
  %0 = lite.concatenation(%x, %e, %x) : (tensor<2xf32>, tensor<0xf32>, tensor<2xf32>) -> tensor<4xf32>
  %1 = lite.concatenation(%e, %x) : (tensor<0xf32>, tensor<2xf32>) -> tensor<2xf32>
  %2 = lite.concatenation(%e, %x) [activation = relu] : (tensor<0xf32>, tensor<2xf32>) -> tensor<2xf32>
  %3 = lite.concatenation(%x, %y) : (tensor<2xf32>, tensor<?xf32>) -> tensor<?xf32>
  return %0, %1, %2, %3 : tensor<4xf32>, tensor<2xf32>, tensor<2xf32>, tensor<?xf32>
}

// CHECK-LABEL: @empty_products
// CHECK-NEXT: lite.const dense<0.0{{.*}}> : tensor<2x2xf32>
// CHECK-NEXT: lite.batch_matmul(%arg1, %arg1)
func.func @empty_products(%e: tensor<2x0xf32>, %x: tensor<2x2xf32>) -> (tensor<2x2xf32>, tensor<2x2xf32>) {
  %0 = lite.batch_matmul(%e, %e) [adj_y = true] : (tensor<2x0xf32>, tensor<2x0xf32>) -> tensor<2x2xf32>
  %1 = lite.batch_matmul(%x, %x) : (tensor<2x2xf32>, tensor<2x2xf32>) -> tensor<2x2xf32>
  return %0, %1 : tensor<2x2xf32>, tensor<2x2xf32>
}
