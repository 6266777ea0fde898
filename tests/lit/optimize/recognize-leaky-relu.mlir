// RUN: graphkiln-opt --recognize-leaky-relu %s | %check-ops %s

// CHECK-LABEL: @larger_of_two(
// CHECK: lite.leaky_relu(%arg0) [alpha = 2.500000e-01]
func.func @larger_of_two(%x: tensor<8xf32>) -> tensor<8xf32> {
  %c = lite.const dense<0.25> : tensor<f32>
  %small = lite.mul(%x, %c) : (tensor<8xf32>, tensor<f32>) -> tensor<8xf32>
  %y = lite.maximum(%small, %x) : (tensor<8xf32>, tensor<8xf32>) -> tensor<8xf32>
  return %y : tensor<8xf32>
}

// CHECK-LABEL: @two_relus(
// CHECK: lite.prelu(%arg0, {{.*}})
func.func @two_relus(%x: tensor<4x2xf32>) -> tensor<4x2xf32> {
  %positive = lite.relu(%x) : (tensor<4x2xf32>) -> tensor<4x2xf32>
  %opposite = lite.neg(%x) : (tensor<4x2xf32>) -> tensor<4x2xf32>
  %negative = lite.relu(%opposite) : (tensor<4x2xf32>) -> tensor<4x2xf32>
  %c = lite.const dense<[0.25, -2.0]> : tensor<2xf32>
  %scaled = lite.mul(%c, %negative) : (tensor<2xf32>, tensor<4x2xf32>) -> tensor<4x2xf32>
  %y = lite.add(%positive, %scaled) : (tensor<4x2xf32>, tensor<4x2xf32>) -> tensor<4x2xf32>
  return %y : tensor<4x2xf32>
}

// CHECK-LABEL: @with_abs(
// CHECK: lite.prelu(%arg0, {{.*}})
func.func @with_abs(%x: tensor<4x2xf32>) -> tensor<4x2xf32> {
  %positive = lite.relu(%x) : (tensor<4x2xf32>) -> tensor<4x2xf32>
  %size = lite.abs(%x) : (tensor<4x2xf32>) -> tensor<4x2xf32>
  %twice = lite.sub(%x, %size) : (tensor<4x2xf32>, tensor<4x2xf32>) -> tensor<4x2xf32>
  %c = lite.const dense<[0.25, -2.0]> : tensor<2xf32>
  %scaled = lite.mul(%twice, %c) : (tensor<4x2xf32>, tensor<2xf32>) -> tensor<4x2xf32>
  %c2 = lite.const dense<0.5> : tensor<f32>
  %half = lite.mul(%scaled, %c2) : (tensor<4x2xf32>, tensor<f32>) -> tensor<4x2xf32>
  %y = lite.add(%positive, %half) : (tensor<4x2xf32>, tensor<4x2xf32>) -> tensor<4x2xf32>
  return %y : tensor<4x2xf32>
}

// CHECK-LABEL: @two_clamps(
// CHECK: lite.leaky_relu(%arg0) [alpha = 2.500000e-01]
func.func @two_clamps(%x: tensor<8xf32>) -> tensor<8xf32> {
  %c = lite.const dense<0.0> : tensor<f32>
  %positive = lite.maximum(%x, %c) : (tensor<8xf32>, tensor<f32>) -> tensor<8xf32>
  %negative = lite.minimum(%x, %c) : (tensor<8xf32>, tensor<f32>) -> tensor<8xf32>
  %c2 = lite.const dense<0.25> : tensor<f32>
  %scaled = lite.mul(%negative, %c2) : (tensor<8xf32>, tensor<f32>) -> tensor<8xf32>
  %y = lite.add(%positive, %scaled) : (tensor<8xf32>, tensor<8xf32>) -> tensor<8xf32>
  return %y : tensor<8xf32>
}

// CHECK-LABEL: @one_slope(
// CHECK: lite.leaky_relu(%arg0) [alpha = 2.500000e-01]
func.func @one_slope(%x: tensor<4x2xf32>) -> tensor<4x2xf32> {
  %c = lite.const dense<0.25> : tensor<2xf32>
  %y = lite.prelu(%x, %c) : (tensor<4x2xf32>, tensor<2xf32>) -> tensor<4x2xf32>
  return %y : tensor<4x2xf32>
}

// CHECK-LABEL: @slope_above_one(
// CHECK: lite.mul(%arg0, {{.*}})
// CHECK: lite.maximum({{.*}}, %arg0)
func.func @slope_above_one(%x: tensor<8xf32>) -> tensor<8xf32> {
  %c = lite.const dense<2.0> : tensor<f32>
  %large = lite.mul(%x, %c) : (tensor<8xf32>, tensor<f32>) -> tensor<8xf32>
  %y = lite.maximum(%large, %x) : (tensor<8xf32>, tensor<8xf32>) -> tensor<8xf32>
  return %y : tensor<8xf32>
}

// CHECK-LABEL: @fraction_of_another_value(
// CHECK: lite.mul(%arg1, {{.*}})
// CHECK: lite.maximum({{.*}}, %arg0)
func.func @fraction_of_another_value(%x: tensor<8xf32>, %z: tensor<8xf32>) -> tensor<8xf32> {
  %c = lite.const dense<0.25> : tensor<f32>
  %small = lite.mul(%z, %c) : (tensor<8xf32>, tensor<f32>) -> tensor<8xf32>
  %y = lite.maximum(%small, %x) : (tensor<8xf32>, tensor<8xf32>) -> tensor<8xf32>
  return %y : tensor<8xf32>
}

// CHECK-LABEL: @steeper_above_zero(
// CHECK: lite.relu(%arg0)
// CHECK: lite.add({{.*}}, %arg0)
func.func @steeper_above_zero(%x: tensor<8xf32>) -> tensor<8xf32> {
  %positive = lite.relu(%x) : (tensor<8xf32>) -> tensor<8xf32>
  %y = lite.add(%positive, %x) : (tensor<8xf32>, tensor<8xf32>) -> tensor<8xf32>
  return %y : tensor<8xf32>
}

// CHECK-LABEL: @bends_elsewhere(
// CHECK: lite.relu(%arg0)
// CHECK: lite.minimum(%arg0, {{.*}})
// CHECK: lite.add({{.*}})
func.func @bends_elsewhere(%x: tensor<8xf32>) -> tensor<8xf32> {
  %positive = lite.relu(%x) : (tensor<8xf32>) -> tensor<8xf32>
  %c = lite.const dense<1.0> : tensor<f32>
  %negative = lite.minimum(%x, %c) : (tensor<8xf32>, tensor<f32>) -> tensor<8xf32>
  %y = lite.add(%positive, %negative) : (tensor<8xf32>, tensor<8xf32>) -> tensor<8xf32>
  return %y : tensor<8xf32>
}

// CHECK-LABEL: @slopes_grow_the_shape(
// CHECK: lite.relu(%arg0)
// CHECK: lite.minimum(%arg0, {{.*}})
// CHECK: lite.mul({{.*}})
// CHECK: lite.add({{.*}})
func.func @slopes_grow_the_shape(%x: tensor<2xf32>) -> tensor<2x2xf32> {
  %positive = lite.relu(%x) : (tensor<2xf32>) -> tensor<2xf32>
  %c = lite.const dense<0.0> : tensor<f32>
  %negative = lite.minimum(%x, %c) : (tensor<2xf32>, tensor<f32>) -> tensor<2xf32>
  %c2 = lite.const dense<[[-2.0, 1.0], [4.0, 0.0]]> : tensor<2x2xf32>
  %scaled = lite.mul(%negative, %c2) : (tensor<2xf32>, tensor<2x2xf32>) -> tensor<2x2xf32>
  %y = lite.add(%positive, %scaled) : (tensor<2xf32>, tensor<2x2xf32>) -> tensor<2x2xf32>
  return %y : tensor<2x2xf32>
}

// CHECK-LABEL: @rank_five(
// CHECK: lite.relu(%arg0)
// CHECK: lite.minimum(%arg0, {{.*}})
// CHECK: lite.mul({{.*}})
// CHECK: lite.add({{.*}})
func.func @rank_five(%x: tensor<1x1x1x4x2xf32>) -> tensor<1x1x1x4x2xf32> {
  %positive = lite.relu(%x) : (tensor<1x1x1x4x2xf32>) -> tensor<1x1x1x4x2xf32>
  %c = lite.const dense<0.0> : tensor<f32>
  %negative = lite.minimum(%x, %c) : (tensor<1x1x1x4x2xf32>, tensor<f32>) -> tensor<1x1x1x4x2xf32>
  %c2 = lite.const dense<[0.25, -2.0]> : tensor<2xf32>
  %scaled = lite.mul(%negative, %c2) : (tensor<1x1x1x4x2xf32>, tensor<2xf32>) -> tensor<1x1x1x4x2xf32>
  %y = lite.add(%positive, %scaled) : (tensor<1x1x1x4x2xf32>, tensor<1x1x1x4x2xf32>) -> tensor<1x1x1x4x2xf32>
  return %y : tensor<1x1x1x4x2xf32>
}

// CHECK-LABEL: @slope_of_zero(
// CHECK: lite.prelu(%arg0, {{.*}})
func.func @slope_of_zero(%x: tensor<4x2xf32>) -> tensor<4x2xf32> {
  %c = lite.const dense<0.0> : tensor<2xf32>
  %y = lite.prelu(%x, %c) : (tensor<4x2xf32>, tensor<2xf32>) -> tensor<4x2xf32>
  return %y : tensor<4x2xf32>
}
