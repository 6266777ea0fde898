// RUN: graphkiln-opt --avoid-row-sums %s | FileCheck %s

!w = !quant.uniform<i8:f32, 0.5>

// CHECK-LABEL: @long_rows(
// CHECK: lite.fully_connected
// CHECK-NOT: asymmetric_quantize_inputs
func.func @long_rows(%x: tensor<1x4096xf32>) -> tensor<1x1xf32> {
  %w = lite.const dense<127> : tensor<1x4096xi8> as tensor<1x4096x!w>
  %none = lite.none() : () -> none
  %y = lite.fully_connected(%x, %w, %none) [asymmetric_quantize_inputs = true] : (tensor<1x4096xf32>, tensor<1x4096x!w>, none) -> tensor<1x1xf32>
  return %y : tensor<1x1xf32>
}

// CHECK-LABEL: @small_sums(
// CHECK: lite.fully_connected{{.*}}asymmetric_quantize_inputs
func.func @small_sums(%x: tensor<1x4096xf32>) -> tensor<1x1xf32> {
  %w = lite.const dense<60> : tensor<1x4096xi8> as tensor<1x4096x!w>
  %none = lite.none() : () -> none
  %y = lite.fully_connected(%x, %w, %none) [asymmetric_quantize_inputs = true] : (tensor<1x4096xf32>, tensor<1x4096x!w>, none) -> tensor<1x1xf32>
  return %y : tensor<1x1xf32>
}
