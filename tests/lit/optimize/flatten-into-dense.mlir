// RUN: graphkiln-opt --flatten-into-dense %s | %check-ops %s

!q = !quant.uniform<i8:f32, 0.25:3>
!rows = !quant.uniform<i8:f32:0, {0.25, 0.5}>

// CHECK-LABEL: @channels_first(
// CHECK: lite.reshape(%arg0, {{.*}})
// CHECK: lite.fully_connected({{.*}})
func.func @channels_first(%x: tensor<1x2x1x2xf32>) -> tensor<1x2xf32> {
  %perm = lite.const dense<[0, 3, 1, 2]> : tensor<4xi32>
  %planes = lite.transpose(%x, %perm) : (tensor<1x2x1x2xf32>, tensor<4xi32>) -> tensor<1x2x2x1xf32>
  %shape = lite.const dense<[1, 4]> : tensor<2xi32>
  %flat = lite.reshape(%planes, %shape) : (tensor<1x2x2x1xf32>, tensor<2xi32>) -> tensor<1x4xf32>
  %w = lite.const dense<[[-2.0, 1.0, 4.0, 0.0], [3.0, -1.0, 2.0, -2.0]]> : tensor<2x4xf32>
  %none = lite.none() : () -> none
  %y = lite.fully_connected(%flat, %w, %none) : (tensor<1x4xf32>, tensor<2x4xf32>, none) -> tensor<1x2xf32>
  return %y : tensor<1x2xf32>
}

// CHECK-LABEL: @trained_ranges(
// CHECK: lite.reshape(%arg0, {{.*}})
// CHECK: lite.quantize({{.*}})
// CHECK: lite.dequantize({{.*}})
// CHECK: lite.dequantize({{.*}})
// CHECK: lite.reshape({{.*}})
// CHECK: lite.transpose({{.*}})
// CHECK: lite.reshape({{.*}})
// CHECK: lite.fully_connected({{.*}})
func.func @trained_ranges(%x: tensor<1x2x1x2xf32>) -> tensor<1x2xf32> {
  %perm = lite.const dense<[0, 3, 1, 2]> : tensor<4xi32>
  %planes = lite.transpose(%x, %perm) : (tensor<1x2x1x2xf32>, tensor<4xi32>) -> tensor<1x2x2x1xf32>
  %shape = lite.const dense<[1, 4]> : tensor<2xi32>
  %flat = lite.reshape(%planes, %shape) : (tensor<1x2x2x1xf32>, tensor<2xi32>) -> tensor<1x4xf32>
  %q = lite.quantize(%flat) : (tensor<1x4xf32>) -> tensor<1x4x!q>
  %rounded = lite.dequantize(%q) : (tensor<1x4x!q>) -> tensor<1x4xf32>
  %stored = lite.const dense<[[-2, 1, 4, 0], [3, -1, 2, -2]]> : tensor<2x4xi8> as tensor<2x4x!rows>
  %w = lite.dequantize(%stored) : (tensor<2x4x!rows>) -> tensor<2x4xf32>
  %none = lite.none() : () -> none
  %y = lite.fully_connected(%rounded, %w, %none) : (tensor<1x4xf32>, tensor<2x4xf32>, none) -> tensor<1x2xf32>
  return %y : tensor<1x2xf32>
}

// CHECK-LABEL: @moves_the_batch(
// CHECK: lite.transpose(%arg0, {{.*}})
// CHECK: lite.reshape({{.*}})
// CHECK: lite.fully_connected({{.*}})
func.func @moves_the_batch(%x: tensor<2x2x2xf32>) -> tensor<2x2xf32> {
  %perm = lite.const dense<[1, 0, 2]> : tensor<3xi32>
  %turned = lite.transpose(%x, %perm) : (tensor<2x2x2xf32>, tensor<3xi32>) -> tensor<2x2x2xf32>
  %shape = lite.const dense<[2, 4]> : tensor<2xi32>
  %flat = lite.reshape(%turned, %shape) : (tensor<2x2x2xf32>, tensor<2xi32>) -> tensor<2x4xf32>
  %w = lite.const dense<[[-2.0, 1.0, 4.0, 0.0], [3.0, -1.0, 2.0, -2.0]]> : tensor<2x4xf32>
  %none = lite.none() : () -> none
  %y = lite.fully_connected(%flat, %w, %none) : (tensor<2x4xf32>, tensor<2x4xf32>, none) -> tensor<2x2xf32>
  return %y : tensor<2x2xf32>
}

// CHECK-LABEL: @other_reader(
// CHECK: lite.transpose(%arg0, {{.*}})
// CHECK: lite.reshape({{.*}})
// CHECK: lite.fully_connected({{.*}})
func.func @other_reader(%x: tensor<1x2x2xf32>) -> (tensor<1x2xf32>, tensor<1x4xf32>) {
  %perm = lite.const dense<[0, 2, 1]> : tensor<3xi32>
  %turned = lite.transpose(%x, %perm) : (tensor<1x2x2xf32>, tensor<3xi32>) -> tensor<1x2x2xf32>
  %shape = lite.const dense<[1, 4]> : tensor<2xi32>
  %flat = lite.reshape(%turned, %shape) : (tensor<1x2x2xf32>, tensor<2xi32>) -> tensor<1x4xf32>
  %w = lite.const dense<[[-2.0, 1.0, 4.0, 0.0], [3.0, -1.0, 2.0, -2.0]]> : tensor<2x4xf32>
  %none = lite.none() : () -> none
  %y = lite.fully_connected(%flat, %w, %none) : (tensor<1x4xf32>, tensor<2x4xf32>, none) -> tensor<1x2xf32>
  return %y, %flat : tensor<1x2xf32>, tensor<1x4xf32>
}

// CHECK-LABEL: @computed_weights(
// CHECK: lite.transpose(%arg0, {{.*}})
// CHECK: lite.reshape({{.*}})
// CHECK: lite.fully_connected({{.*}}, %arg1, {{.*}})
func.func @computed_weights(%x: tensor<1x2x2xf32>, %w: tensor<2x4xf32>) -> tensor<1x2xf32> {
  %perm = lite.const dense<[0, 2, 1]> : tensor<3xi32>
  %turned = lite.transpose(%x, %perm) : (tensor<1x2x2xf32>, tensor<3xi32>) -> tensor<1x2x2xf32>
  %shape = lite.const dense<[1, 4]> : tensor<2xi32>
  %flat = lite.reshape(%turned, %shape) : (tensor<1x2x2xf32>, tensor<2xi32>) -> tensor<1x4xf32>
  %none = lite.none() : () -> none
  %y = lite.fully_connected(%flat, %w, %none) : (tensor<1x4xf32>, tensor<2x4xf32>, none) -> tensor<1x2xf32>
  return %y : tensor<1x2xf32>
}

// CHECK-LABEL: @shorter_rows(
// CHECK: lite.transpose(%arg0, {{.*}})
// CHECK: lite.reshape({{.*}})
// CHECK: lite.fully_connected({{.*}})
func.func @shorter_rows(%x: tensor<1x2x2xf32>) -> tensor<2x2xf32> {
  %perm = lite.const dense<[0, 2, 1]> : tensor<3xi32>
  %turned = lite.transpose(%x, %perm) : (tensor<1x2x2xf32>, tensor<3xi32>) -> tensor<1x2x2xf32>
  %shape = lite.const dense<[1, 4]> : tensor<2xi32>
  %flat = lite.reshape(%turned, %shape) : (tensor<1x2x2xf32>, tensor<2xi32>) -> tensor<1x4xf32>
  %w = lite.const dense<[[-2.0, 1.0], [4.0, 0.0]]> : tensor<2x2xf32>
  %none = lite.none() : () -> none
  %y = lite.fully_connected(%flat, %w, %none) : (tensor<1x4xf32>, tensor<2x2xf32>, none) -> tensor<2x2xf32>
  return %y : tensor<2x2xf32>
}
