// RUN: graphkiln-opt --widen-stored-weights --widen-hybrid-weights %s | %check-ops %s

!q = !quant.uniform<i8:f32, 0.5>

// CHECK-LABEL: @stored(
// CHECK: lite.const dense<[1.000000e+00, -2.000000e+00]>
// CHECK: lite.dequantize(%arg0)
func.func @stored(%x: tensor<2x!q>) -> (tensor<2xf32>, tensor<2xf32>) {
  %stored = lite.const dense<[2, -4]> : tensor<2xi8> as tensor<2x!q>
  %weights = lite.dequantize(%stored) : (tensor<2x!q>) -> tensor<2xf32>
  %computed = lite.dequantize(%x) : (tensor<2x!q>) -> tensor<2xf32>
  return %weights, %computed : tensor<2xf32>, tensor<2xf32>
}

// CHECK-LABEL: @hybrid(
// CHECK: lite.fully_connected({{.*}} (tensor<1x2xf32>, tensor<1x2xf32>, none)
// CHECK: lite.fully_connected(%arg1{{.*}}, tensor<1x2x!quant
func.func @hybrid(%x: tensor<1x2xf32>, %q: tensor<1x2x!q>) -> (tensor<1x1xf32>, tensor<1x1x!q>) {
  %w = lite.const dense<[[2, -4]]> : tensor<1x2xi8> as tensor<1x2x!q>
  %none = lite.none() : () -> none
  %hybrid = lite.fully_connected(%x, %w, %none) : (tensor<1x2xf32>, tensor<1x2x!q>, none) -> tensor<1x1xf32>
  %integer = lite.fully_connected(%q, %w, %none) : (tensor<1x2x!q>, tensor<1x2x!q>, none) -> tensor<1x1x!q>
  return %hybrid, %integer : tensor<1x1xf32>, tensor<1x1x!q>
}
