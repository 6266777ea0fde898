// RUN: graphkiln-opt --split-slice --split-pad --split-transpose --split-reverse %s | FileCheck %s

!rank6 = tensor<2x2x2x2x2x2xf32>
!rank7 = tensor<2x2x2x2x2x2x2xf32>

// CHECK-LABEL: @slice
// CHECK: lite.slice({{.*}} -> tensor<2x1x16xf32>
// CHECK: lite.slice({{.*}} -> tensor<16x1x1xf32>
// CHECK-NOT: lite.slice
func.func @slice(%x: !rank6) -> tensor<2x1x2x2x2x1xf32> {
  %begin = lite.const dense<[0, 1, 0, 0, 0, 0]> : tensor<6xi32>
  %size = lite.const dense<[2, 1, -1, 2, 2, 1]> : tensor<6xi32>
  %0 = lite.slice(%x, %begin, %size) : (!rank6, tensor<6xi32>, tensor<6xi32>) -> tensor<2x1x2x2x2x1xf32>
  return %0 : tensor<2x1x2x2x2x1xf32>
}

// CHECK-LABEL: @strided_slice
// CHECK: lite.strided_slice({{.*}}) {{.*}} : (tensor<2x2x16xf32>, {{.*}} -> tensor<2x16xf32>
// CHECK: lite.strided_slice(%arg0, {{.*}}ellipsis_mask = 1
func.func @strided_slice(%x: !rank6) -> (tensor<2x2x2x2x2xf32>, tensor<2x2x2x2x2x1xf32>) {
  %zeros = lite.const dense<0> : tensor<2xi32>
  %ones = lite.const dense<1> : tensor<2xi32>
  %0 = lite.strided_slice(%x, %zeros, %ones, %ones) [begin_mask = 1, end_mask = 1, shrink_axis_mask = 2] : (!rank6, tensor<2xi32>, tensor<2xi32>, tensor<2xi32>) -> tensor<2x2x2x2x2xf32>
  %1 = lite.strided_slice(%x, %zeros, %ones, %ones) [ellipsis_mask = 1] : (!rank6, tensor<2xi32>, tensor<2xi32>, tensor<2xi32>) -> tensor<2x2x2x2x2x1xf32>
  return %0, %1 : tensor<2x2x2x2x2xf32>, tensor<2x2x2x2x2x1xf32>
}

// CHECK-LABEL: @pad
// CHECK: lite.pad({{.*}} -> tensor<4x5x8xf32>
// CHECK-NOT: lite.pad
func.func @pad(%x: !rank6) -> tensor<2x2x5x2x2x2xf32> {
  %amounts = lite.const dense<[[0, 0], [0, 0], [1, 2], [0, 0], [0, 0], [0, 0]]> : tensor<6x2xi32>
  %0 = lite.pad(%x, %amounts) : (!rank6, tensor<6x2xi32>) -> tensor<2x2x5x2x2x2xf32>
  return %0 : tensor<2x2x5x2x2x2xf32>
}

// CHECK-LABEL: @transpose
// CHECK: lite.transpose({{.*}} -> tensor<2x8x4x2xf32>
// CHECK: lite.transpose(%arg0, %arg1)
func.func @transpose(%x: !rank7, %fed: tensor<7xi32>) -> (!rank7, !rank7) {
  %order = lite.const dense<[0, 3, 4, 5, 1, 2, 6]> : tensor<7xi32>
  %0 = lite.transpose(%x, %order) : (!rank7, tensor<7xi32>) -> !rank7
  %1 = lite.transpose(%x, %fed) : (!rank7, tensor<7xi32>) -> !rank7
  return %0, %1 : !rank7, !rank7
}

// CHECK-LABEL: @reverse
// CHECK-COUNT-3: lite.reverse_v2({{.*}}tensor<1xi32>)
// CHECK-NEXT: lite.reverse_v2({{.*}}, %arg1)
func.func @reverse(%x: !rank6, %fed: tensor<2xi32>) -> !rank6 {
  %apart = lite.const dense<[0, 2]> : tensor<2xi32>
  %single = lite.const dense<3> : tensor<1xi32>
  %0 = lite.reverse_v2(%x, %apart) : (!rank6, tensor<2xi32>) -> !rank6
  %1 = lite.reverse_v2(%0, %single) : (!rank6, tensor<1xi32>) -> !rank6
  %2 = lite.reverse_v2(%1, %fed) : (!rank6, tensor<2xi32>) -> !rank6
  return %2 : !rank6
}

// CHECK-LABEL: @ranks_that_the_kernels_take
// CHECK-NOT: lite.reshape
// CHECK: return
func.func @ranks_that_the_kernels_take(%x: tensor<2x2xf32>, %v: tensor<2xi32>, %m: tensor<2x2xi32>) -> tensor<?x?xf32> {
  %0 = lite.slice(%x, %v, %v) : (tensor<2x2xf32>, tensor<2xi32>, tensor<2xi32>) -> tensor<?x?xf32>
  %1 = lite.strided_slice(%0, %v, %v, %v) : (tensor<?x?xf32>, tensor<2xi32>, tensor<2xi32>, tensor<2xi32>) -> tensor<?x?xf32>
  %2 = lite.pad(%1, %m) : (tensor<?x?xf32>, tensor<2x2xi32>) -> tensor<?x?xf32>
  %3 = lite.transpose(%2, %v) : (tensor<?x?xf32>, tensor<2xi32>) -> tensor<?x?xf32>
  return %3 : tensor<?x?xf32>
}
