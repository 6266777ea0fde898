// RUN: graphkiln-opt --fold-constants %s | %check-ops %s

!q = !quant.uniform<i8:f32, 0.25:3>
#n = #lite.dims<[1, 1, 1]>

// CHECK-LABEL: @arithmetic(
// CHECK: lite.mul(%arg0, {{.*}})
func.func @arithmetic(%x: tensor<2xf32>) -> tensor<2xf32> {
  %c = lite.const dense<1.0> : tensor<f32>
  %c2 = lite.const dense<[2.0, 2.0]> : tensor<2xf32>
  %three = lite.add(%c, %c2) : (tensor<f32>, tensor<2xf32>) -> tensor<2xf32>
  %y = lite.mul(%x, %three) : (tensor<2xf32>, tensor<2xf32>) -> tensor<2xf32>
  return %y : tensor<2xf32>
}

// CHECK-LABEL: @static_size(
func.func @static_size(%x: tensor<?x3xf32, #n>) -> tensor<i32> {
  %size = lite.shape(%x) : (tensor<?x3xf32, #n>) -> tensor<2xi32>
  %index = lite.const dense<1> : tensor<i32>
  %y = lite.gather(%size, %index) : (tensor<2xi32>, tensor<i32>) -> tensor<i32>
  return %y : tensor<i32>
}

// CHECK-LABEL: @dynamic_size(
// CHECK: lite.shape(%arg0)
// CHECK: lite.gather({{.*}})
func.func @dynamic_size(%x: tensor<?x3xf32, #n>) -> tensor<i32> {
  %size = lite.shape(%x) : (tensor<?x3xf32, #n>) -> tensor<2xi32>
  %index = lite.const dense<0> : tensor<i32>
  %y = lite.gather(%size, %index) : (tensor<2xi32>, tensor<i32>) -> tensor<i32>
  return %y : tensor<i32>
}

// CHECK-LABEL: @large_broadcast(
// CHECK: lite.broadcast_to({{.*}})
func.func @large_broadcast() -> tensor<2000x2xf32> {
  %c = lite.const dense<[1.0, 2.0]> : tensor<2xf32>
  %shape = lite.const dense<[2000, 2]> : tensor<2xi32>
  %y = lite.broadcast_to(%c, %shape) : (tensor<2xf32>, tensor<2xi32>) -> tensor<2000x2xf32>
  return %y : tensor<2000x2xf32>
}

// CHECK-LABEL: @large_fill(
// CHECK: lite.fill({{.*}})
func.func @large_fill() -> tensor<100x100xf32> {
  %shape = lite.const dense<[100, 100]> : tensor<2xi32>
  %value = lite.const dense<1.0> : tensor<f32>
  %y = lite.fill(%shape, %value) : (tensor<2xi32>, tensor<f32>) -> tensor<100x100xf32>
  return %y : tensor<100x100xf32>
}

// CHECK-LABEL: @large_outer_product(
// CHECK: lite.mul({{.*}})
func.func @large_outer_product() -> tensor<200x200xf32> {
  %c = lite.const dense<2.0> : tensor<200x1xf32>
  %c2 = lite.const dense<3.0> : tensor<1x200xf32>
  %y = lite.mul(%c, %c2) : (tensor<200x1xf32>, tensor<1x200xf32>) -> tensor<200x200xf32>
  return %y : tensor<200x200xf32>
}

// CHECK-LABEL: @stored_weights(
// CHECK: lite.dequantize({{.*}})
func.func @stored_weights() -> tensor<2xf32> {
  %stored = lite.const dense<[1, 2]> : tensor<2xi8> as tensor<2x!q>
  %y = lite.dequantize(%stored) : (tensor<2x!q>) -> tensor<2xf32>
  return %y : tensor<2xf32>
}

// CHECK-LABEL: @random(
// CHECK: lite.random_uniform({{.*}}) [seed = 1, seed2 = 2]
func.func @random() -> tensor<2xf32> {
  %c = lite.const dense<[2]> : tensor<1xi32>
  %y = lite.random_uniform(%c) [seed = 1, seed2 = 2] : (tensor<1xi32>) -> tensor<2xf32>
  return %y : tensor<2xf32>
}
