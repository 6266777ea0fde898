// RUN: graphkiln-opt --update-in-place %s | %check-ops %s

// CHECK-LABEL: @there_and_back(
// CHECK: lite.transpose(%arg1, {{.*}})
// CHECK: lite.gather(%arg2, {{.*}})
// CHECK: lite.dynamic_update_slice(%arg0, {{.*}})
func.func @there_and_back(%x: tensor<2x3x4xf32>, %new: tensor<2x2x2xf32>, %at: tensor<3xi32>) -> tensor<2x3x4xf32> {
  %p = lite.const dense<[2, 0, 1]> : tensor<3xi32>
  %t = lite.transpose(%x, %p) : (tensor<2x3x4xf32>, tensor<3xi32>) -> tensor<4x2x3xf32>
  %u = lite.dynamic_update_slice(%t, %new, %at) : (tensor<4x2x3xf32>, tensor<2x2x2xf32>, tensor<3xi32>) -> tensor<4x2x3xf32>
  %q = lite.const dense<[1, 2, 0]> : tensor<3xi32>
  %y = lite.transpose(%u, %q) : (tensor<4x2x3xf32>, tensor<3xi32>) -> tensor<2x3x4xf32>
  return %y : tensor<2x3x4xf32>
}

// CHECK-LABEL: @another_order(
// CHECK: lite.transpose(%arg0, {{.*}})
// CHECK: lite.dynamic_update_slice({{.*}})
// CHECK: lite.transpose({{.*}})
func.func @another_order(%x: tensor<2x3x4xf32>, %new: tensor<2x2x2xf32>, %at: tensor<3xi32>) -> tensor<3x2x4xf32> {
  %p = lite.const dense<[2, 0, 1]> : tensor<3xi32>
  %t = lite.transpose(%x, %p) : (tensor<2x3x4xf32>, tensor<3xi32>) -> tensor<4x2x3xf32>
  %u = lite.dynamic_update_slice(%t, %new, %at) : (tensor<4x2x3xf32>, tensor<2x2x2xf32>, tensor<3xi32>) -> tensor<4x2x3xf32>
  %q = lite.const dense<[2, 1, 0]> : tensor<3xi32>
  %y = lite.transpose(%u, %q) : (tensor<4x2x3xf32>, tensor<3xi32>) -> tensor<3x2x4xf32>
  return %y : tensor<3x2x4xf32>
}

// CHECK-LABEL: @another_reader(
// CHECK: lite.transpose(%arg0, {{.*}})
// CHECK: lite.dynamic_update_slice({{.*}})
// CHECK: lite.transpose({{.*}})
func.func @another_reader(%x: tensor<2x3x4xf32>, %new: tensor<2x2x2xf32>, %at: tensor<3xi32>) -> (tensor<2x3x4xf32>, tensor<4x2x3xf32>) {
  %p = lite.const dense<[2, 0, 1]> : tensor<3xi32>
  %t = lite.transpose(%x, %p) : (tensor<2x3x4xf32>, tensor<3xi32>) -> tensor<4x2x3xf32>
  %u = lite.dynamic_update_slice(%t, %new, %at) : (tensor<4x2x3xf32>, tensor<2x2x2xf32>, tensor<3xi32>) -> tensor<4x2x3xf32>
  %q = lite.const dense<[1, 2, 0]> : tensor<3xi32>
  %y = lite.transpose(%u, %q) : (tensor<4x2x3xf32>, tensor<3xi32>) -> tensor<2x3x4xf32>
  return %y, %u : tensor<2x3x4xf32>, tensor<4x2x3xf32>
}
