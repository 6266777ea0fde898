// RUN: graphkiln-opt --optimize %s | %check-ops %s

!q = !quant.uniform<i8:f32, 0.25:3>
!r = !quant.uniform<i8:f32, 0.5>

// CHECK-LABEL: @float(
// CHECK: lite.fully_connected(%arg0, {{.*}}) [activation = relu]
func.func @float(%x: tensor<3x2xf32>) -> tensor<3x2xf32> {
  %w = lite.const dense<[[-2.0, 1.0], [4.0, 0.0]]> : tensor<2x2xf32>
  %none = lite.none() : () -> none
  %dense = lite.fully_connected(%x, %w, %none) : (tensor<3x2xf32>, tensor<2x2xf32>, none) -> tensor<3x2xf32>
  %shape = lite.const dense<[3, 1, 2]> : tensor<3xi32>
  %flat = lite.reshape(%dense, %shape) : (tensor<3x2xf32>, tensor<3xi32>) -> tensor<3x1x2xf32>
  %c = lite.const dense<2.0> : tensor<f32>
  %scaled = lite.mul(%flat, %c) : (tensor<3x1x2xf32>, tensor<f32>) -> tensor<3x1x2xf32>
  %positive = lite.relu(%scaled) : (tensor<3x1x2xf32>) -> tensor<3x1x2xf32>
  %shape2 = lite.const dense<[3, 2]> : tensor<2xi32>
  %y = lite.reshape(%positive, %shape2) : (tensor<3x1x2xf32>, tensor<2xi32>) -> tensor<3x2xf32>
  return %y : tensor<3x2xf32>
}

// CHECK-LABEL: @state_between_reads(
// CHECK: lite.assign_variable({{.*}}, %arg0)
// CHECK: lite.read_variable({{.*}})
// CHECK: lite.neg(%arg0)
// CHECK: lite.assign_variable({{.*}})
// CHECK: lite.read_variable({{.*}})
// CHECK: lite.sub({{.*}})
func.func @state_between_reads(%x: tensor<2xf32>) -> tensor<2xf32> {
  %handle = lite.var_handle() [shared_name = "v"] : () -> tensor<!lite.resource>
  lite.assign_variable(%handle, %x) : (tensor<!lite.resource>, tensor<2xf32>) -> ()
  %before = lite.read_variable(%handle) : (tensor<!lite.resource>) -> tensor<2xf32>
  %opposite = lite.neg(%x) : (tensor<2xf32>) -> tensor<2xf32>
  lite.assign_variable(%handle, %opposite) : (tensor<!lite.resource>, tensor<2xf32>) -> ()
  %after = lite.read_variable(%handle) : (tensor<!lite.resource>) -> tensor<2xf32>
  %y = lite.sub(%before, %after) : (tensor<2xf32>, tensor<2xf32>) -> tensor<2xf32>
  return %y : tensor<2xf32>
}

// CHECK-LABEL: @trained_ranges(
// CHECK: lite.quantize(%arg0)
// CHECK: lite.dequantize({{.*}})
// CHECK: lite.quantize({{.*}})
// CHECK: lite.dequantize({{.*}})
// CHECK: lite.fake_quant({{.*}}) [min = -1.000000e+00, max = 1.000000e+00]
func.func @trained_ranges(%x: tensor<3x2xf32>) -> tensor<3x2xf32> {
  %coarse = lite.quantize(%x) : (tensor<3x2xf32>) -> tensor<3x2x!r>
  %once = lite.dequantize(%coarse) : (tensor<3x2x!r>) -> tensor<3x2xf32>
  %fine = lite.quantize(%once) : (tensor<3x2xf32>) -> tensor<3x2x!q>
  %twice = lite.dequantize(%fine) : (tensor<3x2x!q>) -> tensor<3x2xf32>
  %y = lite.fake_quant(%twice) [min = -1.0, max = 1.0] : (tensor<3x2xf32>) -> tensor<3x2xf32>
  return %y : tensor<3x2xf32>
}
