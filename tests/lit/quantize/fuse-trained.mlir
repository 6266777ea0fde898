// RUN: graphkiln-opt --fuse-trained-arithmetic --fuse-trained-layer %s | %check-ops %s

!f = tensor<2x2xf32>
!q = tensor<2x2x!quant.uniform<i8:f32, 0.5>>
!fine = tensor<2x2x!quant.uniform<i8:f32, 1.0e-4>>
!columns = tensor<2x2x!quant.uniform<i8:f32:1, {0.5, 0.25}>>

// CHECK-LABEL: @sum(
// CHECK: lite.add(%arg0, %arg0)
func.func @sum(%x: !q) -> !q {
  %0 = lite.dequantize(%x) : (!q) -> !f
  %1 = lite.add(%0, %0) : (!f, !f) -> !f
  %y = lite.quantize(%1) : (!f) -> !q
  return %y : !q
}

// CHECK-LABEL: @operand_without_a_range(
// CHECK: lite.dequantize(
// CHECK: lite.add(
// CHECK: lite.quantize(
func.func @operand_without_a_range(%x: !q, %other: !f) -> !q {
  %0 = lite.dequantize(%x) : (!q) -> !f
  %1 = lite.add(%0, %other) : (!f, !f) -> !f
  %y = lite.quantize(%1) : (!f) -> !q
  return %y : !q
}

// CHECK-LABEL: @no_integer_kernel(
// CHECK: lite.dequantize(
// CHECK: lite.sin(
// CHECK: lite.quantize(
func.func @no_integer_kernel(%x: !q) -> !q {
  %0 = lite.dequantize(%x) : (!q) -> !f
  %1 = lite.sin(%0) : (!f) -> !f
  %y = lite.quantize(%1) : (!f) -> !q
  return %y : !q
}

// CHECK-LABEL: @result_finer_than_the_kernel_reaches(
// CHECK: lite.dequantize(
// CHECK: lite.add(
// CHECK: lite.quantize(
func.func @result_finer_than_the_kernel_reaches(%x: !q) -> !fine {
  %0 = lite.dequantize(%x) : (!q) -> !f
  %1 = lite.add(%0, %0) : (!f, !f) -> !f
  %y = lite.quantize(%1) : (!f) -> !fine
  return %y : !fine
}

// CHECK-LABEL: @fixed_grid(
// CHECK: lite.logistic(%arg0)
// CHECK: lite.quantize(
func.func @fixed_grid(%x: !q) -> !q {
  %0 = lite.dequantize(%x) : (!q) -> !f
  %1 = lite.logistic(%0) : (!f) -> !f
  %y = lite.quantize(%1) : (!f) -> !q
  return %y : !q
}

// CHECK-LABEL: @fixed_grid_that_is_too_coarse(
// CHECK: lite.dequantize(
// CHECK: lite.logistic(
// CHECK: lite.quantize(
func.func @fixed_grid_that_is_too_coarse(%x: !q) -> !fine {
  %0 = lite.dequantize(%x) : (!q) -> !f
  %1 = lite.logistic(%0) : (!f) -> !f
  %y = lite.quantize(%1) : (!f) -> !fine
  return %y : !fine
}

// CHECK-LABEL: @layer(
// CHECK: lite.fully_connected(%arg0
func.func @layer(%x: !q) -> !q {
  %0 = lite.dequantize(%x) : (!q) -> !f
  %stored = lite.const dense<[[1, 2], [3, 4]]> : tensor<2x2xi8> as !q
  %w = lite.dequantize(%stored) : (!q) -> !f
  %b = lite.const dense<1.0> : tensor<2xf32>
  %1 = lite.fully_connected(%0, %w, %b) : (!f, !f, tensor<2xf32>) -> !f
  %y = lite.quantize(%1) : (!f) -> !q
  return %y : !q
}

// CHECK-LABEL: @weights_without_a_range(
// CHECK: lite.dequantize(
// CHECK: lite.fully_connected(
// CHECK: lite.quantize(
func.func @weights_without_a_range(%x: !q, %w: !f) -> !q {
  %0 = lite.dequantize(%x) : (!q) -> !f
  %b = lite.none() : () -> none
  %1 = lite.fully_connected(%0, %w, %b) : (!f, !f, none) -> !f
  %y = lite.quantize(%1) : (!f) -> !q
  return %y : !q
}

// CHECK-LABEL: @scales_along_the_inputs(
// CHECK: lite.dequantize(
// CHECK: lite.dequantize(
// CHECK: lite.fully_connected(
// CHECK: lite.quantize(
func.func @scales_along_the_inputs(%x: !q) -> !q {
  %0 = lite.dequantize(%x) : (!q) -> !f
  %stored = lite.const dense<[[1, 2], [3, 4]]> : tensor<2x2xi8> as !columns
  %w = lite.dequantize(%stored) : (!columns) -> !f
  %b = lite.const dense<1.0> : tensor<2xf32>
  %1 = lite.fully_connected(%0, %w, %b) : (!f, !f, tensor<2xf32>) -> !f
  %y = lite.quantize(%1) : (!f) -> !q
  return %y : !q
}

// CHECK-LABEL: @bias_that_overflows(
// CHECK: lite.dequantize(
// CHECK: lite.dequantize(
// CHECK: lite.fully_connected(
// CHECK: lite.quantize(
func.func @bias_that_overflows(%x: !q) -> !q {
  %0 = lite.dequantize(%x) : (!q) -> !f
  %stored = lite.const dense<[[1, 2], [3, 4]]> : tensor<2x2xi8> as !q
  %w = lite.dequantize(%stored) : (!q) -> !f
  %b = lite.const dense<1.0e9> : tensor<2xf32>
  %1 = lite.fully_connected(%0, %w, %b) : (!f, !f, tensor<2xf32>) -> !f
  %y = lite.quantize(%1) : (!f) -> !q
  return %y : !q
}

// CHECK-LABEL: @multiplier_that_overflows(
// CHECK: lite.dequantize(
// CHECK: lite.dequantize(
// CHECK: lite.fully_connected(
// CHECK: lite.quantize(
func.func @multiplier_that_overflows(%x: !q) -> !fine {
  %0 = lite.dequantize(%x) : (!q) -> !f
  %stored = lite.const dense<[[1, 2], [3, 4]]> : tensor<2x2xi8> as !q
  %w = lite.dequantize(%stored) : (!q) -> !f
  %b = lite.const dense<1.0> : tensor<2xf32>
  %1 = lite.fully_connected(%0, %w, %b) : (!f, !f, tensor<2xf32>) -> !f
  %y = lite.quantize(%1) : (!f) -> !fine
  return %y : !fine
}

// CHECK-LABEL: @fused_tanh(
// CHECK: lite.dequantize(
// CHECK: lite.dequantize(
// CHECK: lite.fully_connected(
// CHECK: lite.quantize(
func.func @fused_tanh(%x: !q) -> !q {
  %0 = lite.dequantize(%x) : (!q) -> !f
  %stored = lite.const dense<[[1, 2], [3, 4]]> : tensor<2x2xi8> as !q
  %w = lite.dequantize(%stored) : (!q) -> !f
  %b = lite.const dense<1.0> : tensor<2xf32>
  %1 = lite.fully_connected(%0, %w, %b) [activation = tanh] : (!f, !f, tensor<2xf32>) -> !f
  %y = lite.quantize(%1) : (!f) -> !q
  return %y : !q
}
