// RUN: not graphkiln-opt --check-kernels %s 2>&1 | FileCheck %s

// CHECK-DAG: LESS{{.*}}broadcasts at most 4 axes
// CHECK-DAG: SIN{{.*}}no kernel for int32
// CHECK-DAG: TRANSPOSE{{.*}}takes at most 6 axes
func.func @main(%i: tensor<3xi32>, %x: tensor<2x2x2x2x2x2x2xf32>, %s: tensor<f32>, %order: tensor<7xi32>) {
  %0 = lite.sin(%i) : (tensor<3xi32>) -> tensor<3xi32>
  %1 = lite.transpose(%x, %order) : (tensor<2x2x2x2x2x2x2xf32>, tensor<7xi32>) -> tensor<2x2x2x2x2x2x2xf32>
  %2 = lite.less(%x, %s) : (tensor<2x2x2x2x2x2x2xf32>, tensor<f32>) -> tensor<2x2x2x2x2x2x2xi1>
  return
}
