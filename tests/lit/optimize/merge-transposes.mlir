// RUN: graphkiln-opt --merge-transposes %s | %check-ops %s

!q = !quant.uniform<i8:f32, 0.25:3>
!r = !quant.uniform<i8:f32, 0.5>

// CHECK-LABEL: @cancel(
// CHECK: return %arg0
func.func @cancel(%x: tensor<2x2x2xf32>) -> tensor<2x2x2xf32> {
  %perm = lite.const dense<[1, 2, 0]> : tensor<3xi32>
  %inner = lite.transpose(%x, %perm) : (tensor<2x2x2xf32>, tensor<3xi32>) -> tensor<2x2x2xf32>
  %perm2 = lite.const dense<[2, 0, 1]> : tensor<3xi32>
  %y = lite.transpose(%inner, %perm2) : (tensor<2x2x2xf32>, tensor<3xi32>) -> tensor<2x2x2xf32>
  return %y : tensor<2x2x2xf32>
}

// CHECK-LABEL: @compose(
// CHECK: lite.transpose(%arg0, {{.*}})
func.func @compose(%x: tensor<2x2x2xf32>) -> tensor<2x2x2xf32> {
  %perm = lite.const dense<[1, 2, 0]> : tensor<3xi32>
  %inner = lite.transpose(%x, %perm) : (tensor<2x2x2xf32>, tensor<3xi32>) -> tensor<2x2x2xf32>
  %perm2 = lite.const dense<[1, 0, 2]> : tensor<3xi32>
  %y = lite.transpose(%inner, %perm2) : (tensor<2x2x2xf32>, tensor<3xi32>) -> tensor<2x2x2xf32>
  return %y : tensor<2x2x2xf32>
}

// CHECK-LABEL: @across_a_reshape(
// CHECK: lite.reshape(%arg0, {{.*}})
func.func @across_a_reshape(%x: tensor<1x2x2x3xf32>) -> tensor<1x4x3xf32> {
  %perm = lite.const dense<[0, 3, 1, 2]> : tensor<4xi32>
  %planes = lite.transpose(%x, %perm) : (tensor<1x2x2x3xf32>, tensor<4xi32>) -> tensor<1x3x2x2xf32>
  %shape = lite.const dense<[1, 3, 4]> : tensor<3xi32>
  %rows = lite.reshape(%planes, %shape) : (tensor<1x3x2x2xf32>, tensor<3xi32>) -> tensor<1x3x4xf32>
  %perm2 = lite.const dense<[0, 2, 1]> : tensor<3xi32>
  %y = lite.transpose(%rows, %perm2) : (tensor<1x3x4xf32>, tensor<3xi32>) -> tensor<1x4x3xf32>
  return %y : tensor<1x4x3xf32>
}

// CHECK-LABEL: @reshape_mixes_axes(
// CHECK: lite.transpose(%arg0, {{.*}})
// CHECK: lite.reshape({{.*}})
// CHECK: lite.transpose({{.*}})
func.func @reshape_mixes_axes(%x: tensor<2x3xf32>) -> tensor<3x2xf32> {
  %perm = lite.const dense<[1, 0]> : tensor<2xi32>
  %inner = lite.transpose(%x, %perm) : (tensor<2x3xf32>, tensor<2xi32>) -> tensor<3x2xf32>
  %shape = lite.const dense<[2, 3]> : tensor<2xi32>
  %other = lite.reshape(%inner, %shape) : (tensor<3x2xf32>, tensor<2xi32>) -> tensor<2x3xf32>
  %y = lite.transpose(%other, %perm) : (tensor<2x3xf32>, tensor<2xi32>) -> tensor<3x2xf32>
  return %y : tensor<3x2xf32>
}

// CHECK-LABEL: @shared_before_the_reshape(
// CHECK: lite.transpose(%arg0, {{.*}})
// CHECK: lite.reshape({{.*}})
// CHECK: lite.transpose({{.*}})
func.func @shared_before_the_reshape(%x: tensor<1x2x2x3xf32>) -> (tensor<1x4x3xf32>, tensor<1x3x2x2xf32>) {
  %perm = lite.const dense<[0, 3, 1, 2]> : tensor<4xi32>
  %planes = lite.transpose(%x, %perm) : (tensor<1x2x2x3xf32>, tensor<4xi32>) -> tensor<1x3x2x2xf32>
  %shape = lite.const dense<[1, 3, 4]> : tensor<3xi32>
  %rows = lite.reshape(%planes, %shape) : (tensor<1x3x2x2xf32>, tensor<3xi32>) -> tensor<1x3x4xf32>
  %perm2 = lite.const dense<[0, 2, 1]> : tensor<3xi32>
  %y = lite.transpose(%rows, %perm2) : (tensor<1x3x4xf32>, tensor<3xi32>) -> tensor<1x4x3xf32>
  return %y, %planes : tensor<1x4x3xf32>, tensor<1x3x2x2xf32>
}

// CHECK-LABEL: @relabels(
// CHECK: lite.transpose(%arg0, {{.*}})
// CHECK: lite.transpose({{.*}})
func.func @relabels(%x: tensor<2x2x!q>) -> tensor<2x2x!r> {
  %perm = lite.const dense<[1, 0]> : tensor<2xi32>
  %inner = lite.transpose(%x, %perm) : (tensor<2x2x!q>, tensor<2xi32>) -> tensor<2x2x!r>
  %y = lite.transpose(%inner, %perm) : (tensor<2x2x!r>, tensor<2xi32>) -> tensor<2x2x!r>
  return %y : tensor<2x2x!r>
}

// CHECK-LABEL: @between_reshapes(
// CHECK: lite.transpose(%arg0, {{.*}})
func.func @between_reshapes(%x: tensor<2x2x2x3xf32>) -> tensor<2x2x3x2xf32> {
  %shape = lite.const dense<[4, 2, 3]> : tensor<3xi32>
  %batches = lite.reshape(%x, %shape) : (tensor<2x2x2x3xf32>, tensor<3xi32>) -> tensor<4x2x3xf32>
  %perm = lite.const dense<[0, 2, 1]> : tensor<3xi32>
  %turned = lite.transpose(%batches, %perm) : (tensor<4x2x3xf32>, tensor<3xi32>) -> tensor<4x3x2xf32>
  %shape2 = lite.const dense<[2, 2, 3, 2]> : tensor<4xi32>
  %y = lite.reshape(%turned, %shape2) : (tensor<4x3x2xf32>, tensor<4xi32>) -> tensor<2x2x3x2xf32>
  return %y : tensor<2x2x3x2xf32>
}

// CHECK-LABEL: @shuffles_the_channels(
// CHECK: lite.reshape(%arg0, {{.*}})
// CHECK: lite.transpose({{.*}})
// CHECK: lite.reshape({{.*}})
func.func @shuffles_the_channels(%x: tensor<2x6xf32>) -> tensor<2x6xf32> {
  %shape = lite.const dense<[2, 2, 3]> : tensor<3xi32>
  %groups = lite.reshape(%x, %shape) : (tensor<2x6xf32>, tensor<3xi32>) -> tensor<2x2x3xf32>
  %perm = lite.const dense<[0, 2, 1]> : tensor<3xi32>
  %turned = lite.transpose(%groups, %perm) : (tensor<2x2x3xf32>, tensor<3xi32>) -> tensor<2x3x2xf32>
  %shape2 = lite.const dense<[2, 6]> : tensor<2xi32>
  %y = lite.reshape(%turned, %shape2) : (tensor<2x3x2xf32>, tensor<2xi32>) -> tensor<2x6xf32>
  return %y : tensor<2x6xf32>
}

// CHECK-LABEL: @rank_would_grow(
// CHECK: lite.reshape(%arg0, {{.*}})
// CHECK: lite.transpose({{.*}})
// CHECK: lite.reshape({{.*}})
func.func @rank_would_grow(%x: tensor<2x2x2x2x3xf32>) -> tensor<2x2x2x3x2xf32> {
  %shape = lite.const dense<[8, 2, 3]> : tensor<3xi32>
  %batches = lite.reshape(%x, %shape) : (tensor<2x2x2x2x3xf32>, tensor<3xi32>) -> tensor<8x2x3xf32>
  %perm = lite.const dense<[0, 2, 1]> : tensor<3xi32>
  %turned = lite.transpose(%batches, %perm) : (tensor<8x2x3xf32>, tensor<3xi32>) -> tensor<8x3x2xf32>
  %shape2 = lite.const dense<[2, 2, 2, 3, 2]> : tensor<5xi32>
  %y = lite.reshape(%turned, %shape2) : (tensor<8x3x2xf32>, tensor<5xi32>) -> tensor<2x2x2x3x2xf32>
  return %y : tensor<2x2x2x3x2xf32>
}
