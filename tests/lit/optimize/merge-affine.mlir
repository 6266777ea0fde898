// RUN: graphkiln-opt --merge-affine %s | %check-ops %s

// CHECK-LABEL: @two_scales(
// CHECK: lite.mul(%arg0, {{.*}}) [activation = relu]
func.func @two_scales(%x: tensor<3x2xf32>) -> tensor<3x2xf32> {
  %c = lite.const dense<[2.0, 3.0]> : tensor<2xf32>
  %scaled = lite.mul(%x, %c) : (tensor<3x2xf32>, tensor<2xf32>) -> tensor<3x2xf32>
  %c2 = lite.const dense<4.0> : tensor<f32>
  %y = lite.div(%scaled, %c2) [activation = relu] : (tensor<3x2xf32>, tensor<f32>) -> tensor<3x2xf32>
  return %y : tensor<3x2xf32>
}

// CHECK-LABEL: @normalization(
// CHECK: lite.mul(%arg0, {{.*}})
// CHECK: lite.add({{.*}})
func.func @normalization(%x: tensor<3x2xf32>) -> tensor<3x2xf32> {
  %c = lite.const dense<255.0> : tensor<f32>
  %unit = lite.div(%x, %c) : (tensor<3x2xf32>, tensor<f32>) -> tensor<3x2xf32>
  %c2 = lite.const dense<[0.25, 0.5]> : tensor<2xf32>
  %centered = lite.sub(%unit, %c2) : (tensor<3x2xf32>, tensor<2xf32>) -> tensor<3x2xf32>
  %c3 = lite.const dense<[2.0, 4.0]> : tensor<2xf32>
  %y = lite.mul(%centered, %c3) : (tensor<3x2xf32>, tensor<2xf32>) -> tensor<3x2xf32>
  return %y : tensor<3x2xf32>
}

// CHECK-LABEL: @negation(
// CHECK: lite.sub({{.*}}, %arg0)
func.func @negation(%x: tensor<3x2xf32>) -> tensor<3x2xf32> {
  %c = lite.const dense<1.0> : tensor<f32>
  %shifted = lite.add(%x, %c) : (tensor<3x2xf32>, tensor<f32>) -> tensor<3x2xf32>
  %y = lite.neg(%shifted) : (tensor<3x2xf32>) -> tensor<3x2xf32>
  return %y : tensor<3x2xf32>
}

// CHECK-LABEL: @nothing_left(
// CHECK: return %arg0
func.func @nothing_left(%x: tensor<3x2xf32>) -> tensor<3x2xf32> {
  %c = lite.const dense<2.0> : tensor<f32>
  %twice = lite.mul(%x, %c) : (tensor<3x2xf32>, tensor<f32>) -> tensor<3x2xf32>
  %c2 = lite.const dense<0.5> : tensor<f32>
  %y = lite.mul(%twice, %c2) : (tensor<3x2xf32>, tensor<f32>) -> tensor<3x2xf32>
  return %y : tensor<3x2xf32>
}

// CHECK-LABEL: @number_before_a_table(
// CHECK: lite.mul(%arg0, {{.*}})
func.func @number_before_a_table(%x: tensor<2x2xf32>) -> tensor<2x2xf32> {
  %c = lite.const dense<0.1> : tensor<f32>
  %scaled = lite.mul(%x, %c) : (tensor<2x2xf32>, tensor<f32>) -> tensor<2x2xf32>
  %c2 = lite.const dense<[[-2.0, 1.0], [4.0, 0.0]]> : tensor<2x2xf32>
  %y = lite.mul(%scaled, %c2) : (tensor<2x2xf32>, tensor<2x2xf32>) -> tensor<2x2xf32>
  return %y : tensor<2x2xf32>
}

// CHECK-LABEL: @number_after_a_table(
// CHECK: lite.mul(%arg0, {{.*}})
func.func @number_after_a_table(%x: tensor<2x2xf32>) -> tensor<2x2xf32> {
  %c = lite.const dense<[[-2.0, 1.0], [4.0, 0.0]]> : tensor<2x2xf32>
  %scaled = lite.mul(%c, %x) : (tensor<2x2xf32>, tensor<2x2xf32>) -> tensor<2x2xf32>
  %c2 = lite.const dense<2.0> : tensor<f32>
  %y = lite.div(%scaled, %c2) : (tensor<2x2xf32>, tensor<f32>) -> tensor<2x2xf32>
  return %y : tensor<2x2xf32>
}

// CHECK-LABEL: @activation_after_a_table(
// CHECK: lite.mul({{.*}}, %arg0) [activation = relu]
// CHECK: lite.div({{.*}})
func.func @activation_after_a_table(%x: tensor<2x2xf32>) -> tensor<2x2xf32> {
  %c = lite.const dense<[[-2.0, 1.0], [4.0, 0.0]]> : tensor<2x2xf32>
  %scaled = lite.mul(%c, %x) [activation = relu] : (tensor<2x2xf32>, tensor<2x2xf32>) -> tensor<2x2xf32>
  %c2 = lite.const dense<-2.0> : tensor<f32>
  %y = lite.div(%scaled, %c2) : (tensor<2x2xf32>, tensor<f32>) -> tensor<2x2xf32>
  return %y : tensor<2x2xf32>
}

// CHECK-LABEL: @shift_after_a_table(
// CHECK: lite.mul({{.*}}, %arg0)
// CHECK: lite.add({{.*}})
func.func @shift_after_a_table(%x: tensor<2x2xf32>) -> tensor<2x2xf32> {
  %c = lite.const dense<[[-2.0, 1.0], [4.0, 0.0]]> : tensor<2x2xf32>
  %scaled = lite.mul(%c, %x) : (tensor<2x2xf32>, tensor<2x2xf32>) -> tensor<2x2xf32>
  %c2 = lite.const dense<2.0> : tensor<f32>
  %y = lite.add(%scaled, %c2) : (tensor<2x2xf32>, tensor<f32>) -> tensor<2x2xf32>
  return %y : tensor<2x2xf32>
}

// CHECK-LABEL: @as_short_as_it_gets(
// CHECK: lite.add(%arg0, {{.*}})
// CHECK: lite.mul({{.*}})
func.func @as_short_as_it_gets(%x: tensor<3x2xf32>) -> tensor<3x2xf32> {
  %c = lite.const dense<1.0> : tensor<f32>
  %shifted = lite.add(%x, %c) : (tensor<3x2xf32>, tensor<f32>) -> tensor<3x2xf32>
  %c2 = lite.const dense<2.0> : tensor<f32>
  %y = lite.mul(%shifted, %c2) : (tensor<3x2xf32>, tensor<f32>) -> tensor<3x2xf32>
  return %y : tensor<3x2xf32>
}

// CHECK-LABEL: @shared_multiplier(
// CHECK: lite.mul(%arg0, {{.*}})
// CHECK: lite.mul({{.*}})
func.func @shared_multiplier(%x: tensor<3x2xf32>) -> (tensor<3x2xf32>, tensor<3x2xf32>) {
  %c = lite.const dense<2.0> : tensor<f32>
  %twice = lite.mul(%x, %c) : (tensor<3x2xf32>, tensor<f32>) -> tensor<3x2xf32>
  %c2 = lite.const dense<3.0> : tensor<f32>
  %y = lite.mul(%twice, %c2) : (tensor<3x2xf32>, tensor<f32>) -> tensor<3x2xf32>
  return %y, %twice : tensor<3x2xf32>, tensor<3x2xf32>
}

// CHECK-LABEL: @activation_between(
// CHECK: lite.mul(%arg0, {{.*}}) [activation = relu6]
// CHECK: lite.mul({{.*}})
func.func @activation_between(%x: tensor<3x2xf32>) -> tensor<3x2xf32> {
  %c = lite.const dense<2.0> : tensor<f32>
  %twice = lite.mul(%x, %c) [activation = relu6] : (tensor<3x2xf32>, tensor<f32>) -> tensor<3x2xf32>
  %c2 = lite.const dense<3.0> : tensor<f32>
  %y = lite.mul(%twice, %c2) : (tensor<3x2xf32>, tensor<f32>) -> tensor<3x2xf32>
  return %y : tensor<3x2xf32>
}

// CHECK-LABEL: @two_axes(
// CHECK: lite.mul(%arg0, {{.*}})
// CHECK: lite.mul({{.*}})
func.func @two_axes(%x: tensor<2x2xf32>) -> tensor<2x2xf32> {
  %c = lite.const dense<[2.0, 3.0]> : tensor<2xf32>
  %scaled = lite.mul(%x, %c) : (tensor<2x2xf32>, tensor<2xf32>) -> tensor<2x2xf32>
  %c2 = lite.const dense<[[4.0], [5.0]]> : tensor<2x1xf32>
  %y = lite.mul(%scaled, %c2) : (tensor<2x2xf32>, tensor<2x1xf32>) -> tensor<2x2xf32>
  return %y : tensor<2x2xf32>
}

// CHECK-LABEL: @grows_the_shape(
// CHECK: lite.mul(%arg0, {{.*}})
// CHECK: lite.add({{.*}})
func.func @grows_the_shape(%x: tensor<2xf32>) -> tensor<3x2xf32> {
  %c = lite.const dense<2.0> : tensor<3x2xf32>
  %scaled = lite.mul(%x, %c) : (tensor<2xf32>, tensor<3x2xf32>) -> tensor<3x2xf32>
  %c2 = lite.const dense<1.0> : tensor<f32>
  %y = lite.add(%scaled, %c2) : (tensor<3x2xf32>, tensor<f32>) -> tensor<3x2xf32>
  return %y : tensor<3x2xf32>
}

// CHECK-LABEL: @overflow(
// CHECK: lite.mul(%arg0, {{.*}})
// CHECK: lite.mul({{.*}})
func.func @overflow(%x: tensor<2xf32>) -> tensor<2xf32> {
  %c = lite.const dense<1.0e30> : tensor<f32>
  %large = lite.mul(%x, %c) : (tensor<2xf32>, tensor<f32>) -> tensor<2xf32>
  %y = lite.mul(%large, %c) : (tensor<2xf32>, tensor<f32>) -> tensor<2xf32>
  return %y : tensor<2xf32>
}

// CHECK-LABEL: @underflow(
// CHECK: lite.mul(%arg0, {{.*}})
// CHECK: lite.mul({{.*}})
func.func @underflow(%x: tensor<2xf32>) -> tensor<2xf32> {
  %c = lite.const dense<1.0e-30> : tensor<f32>
  %small = lite.mul(%x, %c) : (tensor<2xf32>, tensor<f32>) -> tensor<2xf32>
  %y = lite.mul(%small, %c) : (tensor<2xf32>, tensor<f32>) -> tensor<2xf32>
  return %y : tensor<2xf32>
}

// CHECK-LABEL: @rounds_on_purpose(
// CHECK: lite.add(%arg0, {{.*}})
// CHECK: lite.sub({{.*}})
func.func @rounds_on_purpose(%x: tensor<4xf32>) -> tensor<4xf32> {
  %c = lite.const dense<12582912.0> : tensor<f32>
  %large = lite.add(%x, %c) : (tensor<4xf32>, tensor<f32>) -> tensor<4xf32>
  %y = lite.sub(%large, %c) : (tensor<4xf32>, tensor<f32>) -> tensor<4xf32>
  return %y : tensor<4xf32>
}

// CHECK-LABEL: @would_cancel(
// CHECK: lite.sub(%arg0, {{.*}})
// CHECK: lite.mul({{.*}})
// CHECK: lite.add({{.*}})
func.func @would_cancel(%x: tensor<4xf32>) -> tensor<4xf32> {
  %c = lite.const dense<37.75> : tensor<f32>
  %centered = lite.sub(%x, %c) : (tensor<4xf32>, tensor<f32>) -> tensor<4xf32>
  %c2 = lite.const dense<50.0> : tensor<f32>
  %scaled = lite.mul(%centered, %c2) : (tensor<4xf32>, tensor<f32>) -> tensor<4xf32>
  %c3 = lite.const dense<1.0> : tensor<f32>
  %y = lite.add(%scaled, %c3) : (tensor<4xf32>, tensor<f32>) -> tensor<4xf32>
  return %y : tensor<4xf32>
}

// CHECK-LABEL: @size_arithmetic(
// CHECK: lite.sub(%arg0, {{.*}})
// CHECK: lite.div({{.*}})
// CHECK: lite.add({{.*}})
// CHECK: lite.floor({{.*}})
func.func @size_arithmetic(%n: tensor<1xf32>) -> tensor<1xf32> {
  %c = lite.const dense<1.0> : tensor<f32>
  %rest = lite.sub(%n, %c) : (tensor<1xf32>, tensor<f32>) -> tensor<1xf32>
  %c2 = lite.const dense<49.0> : tensor<f32>
  %steps = lite.div(%rest, %c2) : (tensor<1xf32>, tensor<f32>) -> tensor<1xf32>
  %count = lite.add(%steps, %c) : (tensor<1xf32>, tensor<f32>) -> tensor<1xf32>
  %y = lite.floor(%count) : (tensor<1xf32>) -> tensor<1xf32>
  return %y : tensor<1xf32>
}

// CHECK-LABEL: @integers(
// CHECK: lite.div(%arg0, {{.*}})
// CHECK: lite.mul({{.*}})
func.func @integers(%x: tensor<4xi32>) -> tensor<4xi32> {
  %c = lite.const dense<2> : tensor<i32>
  %half = lite.div(%x, %c) : (tensor<4xi32>, tensor<i32>) -> tensor<4xi32>
  %y = lite.mul(%half, %c) : (tensor<4xi32>, tensor<i32>) -> tensor<4xi32>
  return %y : tensor<4xi32>
}
