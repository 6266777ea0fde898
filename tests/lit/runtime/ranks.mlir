// RUN: graphkiln-opt --align-ranks %s | FileCheck %s --check-prefix=ALIGN
// RUN: graphkiln-opt --raise-rank %s | FileCheck %s --check-prefix=RAISE
// RUN: graphkiln-opt --merge-idle-axes %s | FileCheck %s --check-prefix=MERGE

!v = tensor<2xf32>
!m = tensor<2x2xf32>
!open = tensor<?x2xf32>
!one = tensor<1xi32>
!rank5 = tensor<2x2x2x2x2xf32>

// ALIGN-LABEL: @arithmetic
// ALIGN: lite.add({{.*}} : (tensor<2x2xf32>, tensor<1x2xf32>)
// ALIGN-NEXT: lite.add({{.*}} : (tensor<2x2xf32>, tensor<f32>)
// ALIGN-NEXT: lite.add(%arg2, %arg1)
// RAISE-LABEL: @arithmetic
// RAISE: lite.add({{.*}} : (tensor<1x1x2x2xf32>, tensor<1x1x1x2xf32>)
// RAISE: lite.add({{.*}} : (tensor<1x1x2x2xf32>, tensor<f32>)
// RAISE: lite.add(%arg2, %arg1)
func.func @arithmetic(%x: !m, %y: !v, %open: !open) -> (!m, !m, !open) {
  %number = lite.const dense<1.0> : tensor<f32>
  %0 = lite.add(%x, %y) : (!m, !v) -> !m
  %1 = lite.add(%x, %number) : (!m, tensor<f32>) -> !m
  %2 = lite.add(%open, %y) : (!open, !v) -> !open
  return %0, %1, %2 : !m, !m, !open
}

// RAISE-LABEL: @bounds
// RAISE: lite.concatenation({{.*}} [axis = 3]
// RAISE: lite.pad({{.*}} -> tensor<1x1x1x4xf32>
// RAISE: lite.slice({{.*}} -> tensor<1x1x1x1xf32>
// RAISE: lite.slice(%arg0, %arg1,
// RAISE-NEXT: lite.strided_slice(%arg0,
func.func @bounds(%x: !v, %computed: !one) -> (tensor<4xf32>, tensor<4xf32>, tensor<1xf32>, tensor<1xf32>, tensor<1xf32>) {
  %1 = lite.const dense<1> : !one
  %amounts = lite.const dense<1> : tensor<1x2xi32>
  %a = lite.concatenation(%x, %x) : (!v, !v) -> tensor<4xf32>
  %b = lite.pad(%x, %amounts) : (!v, tensor<1x2xi32>) -> tensor<4xf32>
  %c = lite.slice(%x, %1, %1) : (!v, !one, !one) -> tensor<1xf32>
  %d = lite.slice(%x, %computed, %1) : (!v, !one, !one) -> tensor<1xf32>
  %e = lite.strided_slice(%x, %1, %1, %1) [end_mask = 1] : (!v, !one, !one, !one) -> tensor<1xf32>
  return %a, %b, %c, %d, %e : tensor<4xf32>, tensor<4xf32>, tensor<1xf32>, tensor<1xf32>, tensor<1xf32>
}

// MERGE-LABEL: @high
// MERGE: lite.softmax({{.*}} -> tensor<1x16x2xf32>
// MERGE: lite.concatenation({{.*}} -> tensor<4x4x4xf32>
// MERGE: lite.sum({{.*}} -> tensor<2x1x4xf32>
// MERGE: lite.sum(%arg0,
// MERGE-NEXT: lite.add(%arg0, %arg1)
func.func @high(%x: !rank5, %y: !v) -> (!rank5, tensor<2x2x4x2x2xf32>, tensor<2x2x2xf32>, tensor<2x2x2xf32>, !rank5) {
  %adjacent = lite.const dense<[2, 1]> : tensor<2xi32>
  %apart = lite.const dense<[0, 2]> : tensor<2xi32>
  %0 = lite.softmax(%x) : (!rank5) -> !rank5
  %1 = lite.concatenation(%x, %x) [axis = 2] : (!rank5, !rank5) -> tensor<2x2x4x2x2xf32>
  %2 = lite.sum(%x, %adjacent) : (!rank5, tensor<2xi32>) -> tensor<2x2x2xf32>
  %3 = lite.sum(%x, %apart) : (!rank5, tensor<2xi32>) -> tensor<2x2x2xf32>
  %4 = lite.add(%x, %y) : (!rank5, !v) -> !rank5
  return %0, %1, %2, %3, %4 : !rank5, tensor<2x2x4x2x2xf32>, tensor<2x2x2xf32>, tensor<2x2x2xf32>, !rank5
}
