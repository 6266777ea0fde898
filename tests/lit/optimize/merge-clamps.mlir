// RUN: graphkiln-opt --merge-clamps %s | %check-ops %s

// CHECK-LABEL: @relu6(
// CHECK: lite.relu6(%arg0)
func.func @relu6(%x: tensor<4xf32>) -> tensor<4xf32> {
  %c = lite.const dense<0.0> : tensor<f32>
  %low = lite.maximum(%x, %c) : (tensor<4xf32>, tensor<f32>) -> tensor<4xf32>
  %c2 = lite.const dense<6.0> : tensor<f32>
  %y = lite.minimum(%low, %c2) : (tensor<4xf32>, tensor<f32>) -> tensor<4xf32>
  return %y : tensor<4xf32>
}

// CHECK-LABEL: @relu(
// CHECK: lite.relu(%arg0)
func.func @relu(%x: tensor<4xf32>) -> tensor<4xf32> {
  %c = lite.const dense<0.0> : tensor<f32>
  %y = lite.maximum(%c, %x) : (tensor<f32>, tensor<4xf32>) -> tensor<4xf32>
  return %y : tensor<4xf32>
}

// CHECK-LABEL: @unit_range(
// CHECK: lite.relu_n1_to_1(%arg0)
func.func @unit_range(%x: tensor<4xf32>) -> tensor<4xf32> {
  %c = lite.const dense<1.0> : tensor<f32>
  %high = lite.minimum(%x, %c) : (tensor<4xf32>, tensor<f32>) -> tensor<4xf32>
  %c2 = lite.const dense<-1.0> : tensor<f32>
  %y = lite.maximum(%high, %c2) : (tensor<4xf32>, tensor<f32>) -> tensor<4xf32>
  return %y : tensor<4xf32>
}

// CHECK-LABEL: @no_bound(
// CHECK: return %arg0
func.func @no_bound(%x: tensor<4xf32>) -> tensor<4xf32> {
  %c = lite.const dense<0x7F800000> : tensor<f32>
  %y = lite.minimum(%x, %c) : (tensor<4xf32>, tensor<f32>) -> tensor<4xf32>
  return %y : tensor<4xf32>
}

// CHECK-LABEL: @other_bounds(
// CHECK: lite.maximum(%arg0, {{.*}})
// CHECK: lite.minimum({{.*}})
func.func @other_bounds(%x: tensor<4xf32>) -> tensor<4xf32> {
  %c = lite.const dense<-2.0> : tensor<f32>
  %low = lite.maximum(%x, %c) : (tensor<4xf32>, tensor<f32>) -> tensor<4xf32>
  %c2 = lite.const dense<6.0> : tensor<f32>
  %y = lite.minimum(%low, %c2) : (tensor<4xf32>, tensor<f32>) -> tensor<4xf32>
  return %y : tensor<4xf32>
}

// CHECK-LABEL: @bounds_that_cross(
// CHECK: lite.maximum(%arg0, {{.*}})
// CHECK: lite.minimum({{.*}})
func.func @bounds_that_cross(%x: tensor<4xf32>) -> tensor<4xf32> {
  %c = lite.const dense<1.0> : tensor<f32>
  %low = lite.maximum(%x, %c) : (tensor<4xf32>, tensor<f32>) -> tensor<4xf32>
  %c2 = lite.const dense<-1.0> : tensor<f32>
  %y = lite.minimum(%low, %c2) : (tensor<4xf32>, tensor<f32>) -> tensor<4xf32>
  return %y : tensor<4xf32>
}

// CHECK-LABEL: @bound_is_nan(
// CHECK: lite.maximum(%arg0, {{.*}})
func.func @bound_is_nan(%x: tensor<4xf32>) -> tensor<4xf32> {
  %c = lite.const dense<0x7FC00000> : tensor<f32>
  %y = lite.maximum(%x, %c) : (tensor<4xf32>, tensor<f32>) -> tensor<4xf32>
  return %y : tensor<4xf32>
}

// CHECK-LABEL: @several_bounds(
// CHECK: lite.maximum(%arg0, {{.*}})
func.func @several_bounds(%x: tensor<2xf32>) -> tensor<2xf32> {
  %c = lite.const dense<[0.0, 1.0]> : tensor<2xf32>
  %y = lite.maximum(%x, %c) : (tensor<2xf32>, tensor<2xf32>) -> tensor<2xf32>
  return %y : tensor<2xf32>
}

// CHECK-LABEL: @grows_the_shape(
// CHECK: lite.maximum(%arg0, {{.*}})
func.func @grows_the_shape(%x: tensor<2xf32>) -> tensor<3x2xf32> {
  %c = lite.const dense<0.0> : tensor<3x2xf32>
  %y = lite.maximum(%x, %c) : (tensor<2xf32>, tensor<3x2xf32>) -> tensor<3x2xf32>
  return %y : tensor<3x2xf32>
}

// CHECK-LABEL: @integers(
// CHECK: lite.maximum(%arg0, {{.*}})
func.func @integers(%x: tensor<4xi32>) -> tensor<4xi32> {
  %c = lite.const dense<0> : tensor<i32>
  %y = lite.maximum(%x, %c) : (tensor<4xi32>, tensor<i32>) -> tensor<4xi32>
  return %y : tensor<4xi32>
}
