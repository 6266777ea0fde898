// RUN: graphkiln-opt --densify-operands %s | %check-ops %s

#diagonal = {traversal_order = array<i32: 0, 1>, levels = [{dense_size = 2}, {segments = array<i32: 0, 1, 2>, indices = array<i32: 0, 1>}]}
!m = tensor<2x2xf32>
!q = tensor<2x2x!quant.uniform<i8:f32, 0.5>>

// CHECK-LABEL: @floats(
// CHECK: %[[DENSE:.*]] = lite.densify(%
// CHECK-NEXT: lite.add(%arg0, %[[DENSE]])
func.func @floats(%x: !m) -> !m {
  %w = "lite.stored"() <{bytes = dense<[0, 0, 128, 63, 0, 0, 0, 64]> : tensor<8xui8>}> {sparsity = #diagonal} : () -> !m
  %y = lite.add(%x, %w) : (!m, !m) -> !m
  return %y : !m
}

// CHECK-LABEL: @quantised(
// CHECK: %[[DENSE:.*]] = lite.const dense<{{\[}}[3, 0], [0, 4]]> {{.*}}uniform<i8:f32, 5
// CHECK-NEXT: lite.add(%arg0, %[[DENSE]])
func.func @quantised(%x: !q) -> !q {
  %w = "lite.stored"() <{bytes = dense<[3, 4]> : tensor<2xui8>}> {sparsity = #diagonal} : () -> !q
  %y = lite.add(%x, %w) : (!q, !q) -> !q
  return %y : !q
}

// CHECK-LABEL: @densified_already(
// CHECK: %[[DENSE:.*]] = lite.densify(%
// CHECK-NEXT: lite.add(%arg0, %[[DENSE]])
func.func @densified_already(%x: !m) -> !m {
  %w = "lite.stored"() <{bytes = dense<[0, 0, 128, 63, 0, 0, 0, 64]> : tensor<8xui8>}> {sparsity = #diagonal} : () -> !m
  %dense = lite.densify(%w) : (!m) -> !m
  %y = lite.add(%x, %dense) : (!m, !m) -> !m
  return %y : !m
}

// CHECK-LABEL: @other_encoding(
// CHECK-NEXT: %[[STORED:.*]] = "lite.stored"
// CHECK-NEXT: lite.add(%arg0, %[[STORED]])
func.func @other_encoding(%x: !q) -> !q {
  %w = "lite.stored"() <{bytes = dense<[3, 4]> : tensor<2xui8>}> : () -> !q
  %y = lite.add(%x, %w) : (!q, !q) -> !q
  return %y : !q
}
