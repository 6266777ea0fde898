// RUN: graphkiln-opt --absorb-matmul-transpose %s | %check-ops %s

!r = !quant.uniform<i8:f32, 0.5>

// CHECK-LABEL: @right_side(
// CHECK: lite.batch_matmul(%arg0, %arg1) [adj_y = true]
func.func @right_side(%a: tensor<2x2x2xf32>, %b: tensor<2x2x2xf32>) -> tensor<2x2x2xf32> {
  %perm = lite.const dense<[0, 2, 1]> : tensor<3xi32>
  %turned = lite.transpose(%b, %perm) : (tensor<2x2x2xf32>, tensor<3xi32>) -> tensor<2x2x2xf32>
  %y = lite.batch_matmul(%a, %turned) : (tensor<2x2x2xf32>, tensor<2x2x2xf32>) -> tensor<2x2x2xf32>
  return %y : tensor<2x2x2xf32>
}

// CHECK-LABEL: @twice(
// CHECK: lite.batch_matmul(%arg0, %arg1)
func.func @twice(%a: tensor<2x2xf32>, %b: tensor<2x2xf32>) -> tensor<2x2xf32> {
  %perm = lite.const dense<[1, 0]> : tensor<2xi32>
  %turned = lite.transpose(%b, %perm) : (tensor<2x2xf32>, tensor<2xi32>) -> tensor<2x2xf32>
  %y = lite.batch_matmul(%a, %turned) [adj_y = true] : (tensor<2x2xf32>, tensor<2x2xf32>) -> tensor<2x2xf32>
  return %y : tensor<2x2xf32>
}

// CHECK-LABEL: @left_side(
// CHECK: lite.transpose(%arg0, {{.*}})
// CHECK: lite.batch_matmul({{.*}}, %arg1)
func.func @left_side(%a: tensor<2x2xf32>, %b: tensor<2x2xf32>) -> tensor<2x2xf32> {
  %perm = lite.const dense<[1, 0]> : tensor<2xi32>
  %turned = lite.transpose(%a, %perm) : (tensor<2x2xf32>, tensor<2xi32>) -> tensor<2x2xf32>
  %y = lite.batch_matmul(%turned, %b) : (tensor<2x2xf32>, tensor<2x2xf32>) -> tensor<2x2xf32>
  return %y : tensor<2x2xf32>
}

// CHECK-LABEL: @moves_the_batch(
// CHECK: lite.transpose(%arg1, {{.*}})
// CHECK: lite.batch_matmul(%arg0, {{.*}})
func.func @moves_the_batch(%a: tensor<2x2x2xf32>, %b: tensor<2x2x2xf32>) -> tensor<2x2x2xf32> {
  %perm = lite.const dense<[1, 2, 0]> : tensor<3xi32>
  %turned = lite.transpose(%b, %perm) : (tensor<2x2x2xf32>, tensor<3xi32>) -> tensor<2x2x2xf32>
  %y = lite.batch_matmul(%a, %turned) : (tensor<2x2x2xf32>, tensor<2x2x2xf32>) -> tensor<2x2x2xf32>
  return %y : tensor<2x2x2xf32>
}

// CHECK-LABEL: @quantized(
// CHECK: lite.transpose(%arg1, {{.*}})
// CHECK: lite.batch_matmul(%arg0, {{.*}})
func.func @quantized(%a: tensor<2x2x!r>, %b: tensor<2x2x!r>) -> tensor<2x2x!r> {
  %perm = lite.const dense<[1, 0]> : tensor<2xi32>
  %turned = lite.transpose(%b, %perm) : (tensor<2x2x!r>, tensor<2xi32>) -> tensor<2x2x!r>
  %y = lite.batch_matmul(%a, %turned) : (tensor<2x2x!r>, tensor<2x2x!r>) -> tensor<2x2x!r>
  return %y : tensor<2x2x!r>
}
