// RUN: graphkiln-opt --collapse-broadcast --collapse-batch-axes %s | FileCheck %s

// CHECK-LABEL: @merges_axes_that_broadcast_alike
// CHECK: lite.less({{.*}}) : (tensor<24x30xf32>, tensor<1x30xf32>) -> tensor<24x30xi1>
// CHECK: lite.reshape({{.*}} -> tensor<2x3x4x5x6xi1>
func.func @merges_axes_that_broadcast_alike(%a: tensor<2x3x4x5x6xf32>, %b: tensor<5x6xf32>) -> tensor<2x3x4x5x6xi1> {
  %0 = lite.less(%a, %b) : (tensor<2x3x4x5x6xf32>, tensor<5x6xf32>) -> tensor<2x3x4x5x6xi1>
  return %0 : tensor<2x3x4x5x6xi1>
}

// CHECK-LABEL: @broadcasts_alternating_axes_in_full
// CHECK: lite.broadcast_to
// CHECK: lite.pow({{.*}}) : (tensor<32xf32>, tensor<32xf32>)
func.func @broadcasts_alternating_axes_in_full(%a: tensor<2x1x2x1x2xf32>, %b: tensor<2x1x2x1xf32>) -> tensor<2x2x2x2x2xf32> {
  %0 = lite.pow(%a, %b) : (tensor<2x1x2x1x2xf32>, tensor<2x1x2x1xf32>) -> tensor<2x2x2x2x2xf32>
  return %0 : tensor<2x2x2x2x2xf32>
}

// CHECK-LABEL: @equal_shapes_and_low_ranks_stay
// CHECK-NOT: lite.reshape
// CHECK: return
func.func @equal_shapes_and_low_ranks_stay(%a: tensor<2x3x4x5x6xf32>, %b: tensor<6xf32>) -> (tensor<2x3x4x5x6xi1>, tensor<2x3x4x5x6xf32>, tensor<2x3x4x5x5xf32>) {
  %0 = lite.less(%a, %a) : (tensor<2x3x4x5x6xf32>, tensor<2x3x4x5x6xf32>) -> tensor<2x3x4x5x6xi1>
  %1 = lite.add(%a, %b) : (tensor<2x3x4x5x6xf32>, tensor<6xf32>) -> tensor<2x3x4x5x6xf32>
  %2 = lite.batch_matmul(%a, %a) [adj_y = true] : (tensor<2x3x4x5x6xf32>, tensor<2x3x4x5x6xf32>) -> tensor<2x3x4x5x5xf32>
  return %0, %1, %2 : tensor<2x3x4x5x6xi1>, tensor<2x3x4x5x6xf32>, tensor<2x3x4x5x5xf32>
}

// CHECK-LABEL: @one_batch_axis
// CHECK: lite.batch_matmul({{.*}}) : (tensor<24x4x5xf32>, tensor<24x5x6xf32>)
// CHECK: lite.reshape({{.*}} -> tensor<2x3x2x2x4x6xf32>
func.func @one_batch_axis(%a: tensor<2x3x2x2x4x5xf32>, %b: tensor<2x5x6xf32>) -> tensor<2x3x2x2x4x6xf32> {
  %0 = lite.batch_matmul(%a, %b) : (tensor<2x3x2x2x4x5xf32>, tensor<2x5x6xf32>) -> tensor<2x3x2x2x4x6xf32>
  return %0 : tensor<2x3x2x2x4x6xf32>
}
