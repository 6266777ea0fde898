// RUN: graphkiln-opt --round-fixed-result %s | %check-ops %s

!f = tensor<4xf32>
!q = tensor<4x!quant.uniform<i8:f32, 0.5>>
!wide = tensor<4x!quant.uniform<i16:f32, 0.5>>

// CHECK-LABEL: @softmax(
// CHECK: lite.softmax(%arg0){{.*}} -> tensor<4x!quant.uniform<i8:f32, 3.906250e-03:-128>>
// CHECK: lite.dequantize(
func.func @softmax(%x: !q) -> !f {
  %0 = lite.dequantize(%x) : (!q) -> !f
  %1 = lite.softmax(%0) : (!f) -> !f
  return %1 : !f
}

// CHECK-LABEL: @no_kernel_or_no_fixed_grid_or_no_range(
// CHECK: lite.dequantize(
// CHECK: lite.log_softmax({{.*}} -> tensor<4xf32>
// CHECK: lite.exp({{.*}} -> tensor<4xf32>
// CHECK: lite.softmax({{.*}} -> tensor<4xf32>
func.func @no_kernel_or_no_fixed_grid_or_no_range(%x: !wide) -> (!f, !f) {
  %0 = lite.dequantize(%x) : (!wide) -> !f
  %1 = lite.log_softmax(%0) : (!f) -> !f
  %2 = lite.exp(%0) : (!f) -> !f
  %3 = lite.softmax(%2) : (!f) -> !f
  return %1, %3 : !f, !f
}
