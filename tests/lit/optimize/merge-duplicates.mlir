// RUN: graphkiln-opt --merge-duplicates %s | %check-ops %s

!q = !quant.uniform<i8:f32, 0.25:3>
!r = !quant.uniform<i8:f32, 0.5>

// CHECK-LABEL: @equal_ops(
// CHECK: lite.add(%arg0, {{.*}})
// CHECK: lite.mul({{.*}})
func.func @equal_ops(%x: tensor<2xf32>) -> tensor<2xf32> {
  %one = lite.const dense<1.0> : tensor<f32>
  %unit = lite.const dense<1.0> : tensor<f32>
  %a = lite.add(%x, %one) : (tensor<2xf32>, tensor<f32>) -> tensor<2xf32>
  %b = lite.add(%x, %unit) : (tensor<2xf32>, tensor<f32>) -> tensor<2xf32>
  %y = lite.mul(%a, %b) : (tensor<2xf32>, tensor<2xf32>) -> tensor<2xf32>
  return %y : tensor<2xf32>
}

// CHECK-LABEL: @other_options(
// CHECK: lite.add(%arg0, %arg0)
// CHECK: lite.add(%arg0, %arg0) [activation = relu]
// CHECK: lite.mul({{.*}})
func.func @other_options(%x: tensor<2xf32>) -> tensor<2xf32> {
  %a = lite.add(%x, %x) : (tensor<2xf32>, tensor<2xf32>) -> tensor<2xf32>
  %b = lite.add(%x, %x) [activation = relu] : (tensor<2xf32>, tensor<2xf32>) -> tensor<2xf32>
  %y = lite.mul(%a, %b) : (tensor<2xf32>, tensor<2xf32>) -> tensor<2xf32>
  return %y : tensor<2xf32>
}

// CHECK-LABEL: @other_result_types(
// CHECK: lite.quantize(%arg0)
// CHECK: lite.quantize(%arg0)
func.func @other_result_types(%x: tensor<2xf32>) -> (tensor<2x!q>, tensor<2x!r>) {
  %a = lite.quantize(%x) : (tensor<2xf32>) -> tensor<2x!q>
  %b = lite.quantize(%x) : (tensor<2xf32>) -> tensor<2x!r>
  return %a, %b : tensor<2x!q>, tensor<2x!r>
}

// CHECK-LABEL: @zeros_of_both_signs(
// CHECK: lite.mul(%arg0, {{.*}})
// CHECK: lite.mul(%arg0, {{.*}})
func.func @zeros_of_both_signs(%x: tensor<2xf32>) -> (tensor<2xf32>, tensor<2xf32>) {
  %c = lite.const dense<0.0> : tensor<f32>
  %a = lite.mul(%x, %c) : (tensor<2xf32>, tensor<f32>) -> tensor<2xf32>
  %c2 = lite.const dense<-0.0> : tensor<f32>
  %b = lite.mul(%x, %c2) : (tensor<2xf32>, tensor<f32>) -> tensor<2xf32>
  return %a, %b : tensor<2xf32>, tensor<2xf32>
}

// CHECK-LABEL: @random(
// CHECK: lite.random_uniform({{.*}}) [seed = 1, seed2 = 2]
// CHECK: lite.random_uniform({{.*}}) [seed = 1, seed2 = 2]
func.func @random() -> (tensor<2xf32>, tensor<2xf32>) {
  %c = lite.const dense<[2]> : tensor<1xi32>
  %a = lite.random_uniform(%c) [seed = 1, seed2 = 2] : (tensor<1xi32>) -> tensor<2xf32>
  %b = lite.random_uniform(%c) [seed = 1, seed2 = 2] : (tensor<1xi32>) -> tensor<2xf32>
  return %a, %b : tensor<2xf32>, tensor<2xf32>
}
