// RUN: graphkiln-opt --fit-xnnpack-rank %s | FileCheck %s

!rank6 = tensor<2x2x2x2x2x2xf32>
!rank7 = tensor<2x2x2x2x2x2x2xf32>
!half = tensor<2x1x2x2x2x2x2xf32>

// CHECK-LABEL: @reduction
// CHECK: lite.mean({{.*}} -> tensor<64x1xf32>
// CHECK: lite.mean({{.*}} -> tensor<2x16xf32>
// CHECK: lite.mean(%arg1,
// CHECK: lite.reduce_prod(%arg0,
// CHECK: lite.mean(%arg0, %arg2)
func.func @reduction(%x: !rank7, %low: !rank6, %fed: tensor<1xi32>) -> (tensor<2x2x2x2x2xf32>, tensor<2x2x2x2xf32>, tensor<2x2x2x2x2xf32>, !rank6) {
  %axes = lite.const dense<[1, -1]> : tensor<2xi32>
  %0 = lite.mean(%x, %axes) : (!rank7, tensor<2xi32>) -> tensor<2x2x2x2x2xf32>
  %1 = lite.mean(%low, %axes) : (!rank6, tensor<2xi32>) -> tensor<2x2x2x2xf32>
  %2 = lite.reduce_prod(%x, %axes) : (!rank7, tensor<2xi32>) -> tensor<2x2x2x2x2xf32>
  %3 = lite.mean(%x, %fed) : (!rank7, tensor<1xi32>) -> !rank6
  return %0, %1, %2, %3 : tensor<2x2x2x2x2xf32>, tensor<2x2x2x2xf32>, tensor<2x2x2x2x2xf32>, !rank6
}

// CHECK-LABEL: @one_axis
// CHECK: lite.split({{.*}} -> (tensor<2x1x32xf32>, tensor<2x1x32xf32>)
// CHECK: lite.concatenation({{.*}} -> tensor<2x2x32xf32>
// CHECK: lite.softmax({{.*}} -> tensor<64x2xf32>
// CHECK: lite.fully_connected({{.*}} -> tensor<64x2xf32>
// CHECK: lite.softmax(%arg1)
// CHECK: lite.concatenation(%arg2, %arg2)
func.func @one_axis(%x: !rank7, %low: !rank6, %i: tensor<1x1x1x1x1x1x1xi32>, %w: tensor<2x2xf32>, %b: tensor<2xf32>) -> (!rank7, !rank6, tensor<2x1x1x1x1x1x1xi32>) {
  %axis = lite.const dense<1> : tensor<i32>
  %0:2 = lite.split(%axis, %x) [num_splits = 2] : (tensor<i32>, !rank7) -> (!half, !half)
  %1 = lite.concatenation(%0#1, %0#0) [axis = 1] : (!half, !half) -> !rank7
  %2 = lite.softmax(%1) : (!rank7) -> !rank7
  %3 = lite.fully_connected(%2, %w, %b) [keep_num_dims = true] : (!rank7, tensor<2x2xf32>, tensor<2xf32>) -> !rank7
  %4 = lite.softmax(%low) : (!rank6) -> !rank6
  %5 = lite.concatenation(%i, %i) : (tensor<1x1x1x1x1x1x1xi32>, tensor<1x1x1x1x1x1x1xi32>) -> tensor<2x1x1x1x1x1x1xi32>
  return %3, %4, %5 : !rank7, !rank6, tensor<2x1x1x1x1x1x1xi32>
}
