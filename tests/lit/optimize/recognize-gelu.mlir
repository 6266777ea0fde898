// RUN: graphkiln-opt --recognize-gelu %s | %check-ops %s

// The forms with erf are in test_tensorflow_idioms.py.
// CHECK-LABEL: @tanh_form(
// CHECK: lite.gelu(%arg0) [approximate = true]
func.func @tanh_form(%x: tensor<8xf32>) -> tensor<8xf32> {
  %c = lite.const dense<3.0> : tensor<f32>
  %cube = lite.pow(%x, %c) : (tensor<8xf32>, tensor<f32>) -> tensor<8xf32>
  %c2 = lite.const dense<0.044715> : tensor<f32>
  %small = lite.mul(%cube, %c2) : (tensor<8xf32>, tensor<f32>) -> tensor<8xf32>
  %sum = lite.add(%x, %small) : (tensor<8xf32>, tensor<8xf32>) -> tensor<8xf32>
  %c3 = lite.const dense<0.7978846> : tensor<f32>
  %inner = lite.mul(%sum, %c3) : (tensor<8xf32>, tensor<f32>) -> tensor<8xf32>
  %bent = lite.tanh(%inner) : (tensor<8xf32>) -> tensor<8xf32>
  %c4 = lite.const dense<1.0> : tensor<f32>
  %gate = lite.add(%bent, %c4) : (tensor<8xf32>, tensor<f32>) -> tensor<8xf32>
  %c5 = lite.const dense<0.5> : tensor<f32>
  %half = lite.mul(%x, %c5) : (tensor<8xf32>, tensor<f32>) -> tensor<8xf32>
  %y = lite.mul(%half, %gate) : (tensor<8xf32>, tensor<8xf32>) -> tensor<8xf32>
  return %y : tensor<8xf32>
}

// CHECK-LABEL: @factored(
// CHECK: lite.gelu(%arg0) [approximate = true]
// CHECK: lite.mul({{.*}})
func.func @factored(%x: tensor<8xf32>) -> tensor<8xf32> {
  %square = lite.mul(%x, %x) : (tensor<8xf32>, tensor<8xf32>) -> tensor<8xf32>
  %c = lite.const dense<0.0356774> : tensor<f32>
  %small = lite.mul(%square, %c) : (tensor<8xf32>, tensor<f32>) -> tensor<8xf32>
  %c2 = lite.const dense<0.7978846> : tensor<f32>
  %sum = lite.add(%small, %c2) : (tensor<8xf32>, tensor<f32>) -> tensor<8xf32>
  %inner = lite.mul(%x, %sum) : (tensor<8xf32>, tensor<8xf32>) -> tensor<8xf32>
  %bent = lite.tanh(%inner) : (tensor<8xf32>) -> tensor<8xf32>
  %c3 = lite.const dense<1.0> : tensor<f32>
  %gate = lite.add(%bent, %c3) : (tensor<8xf32>, tensor<f32>) -> tensor<8xf32>
  %y = lite.mul(%gate, %x) : (tensor<8xf32>, tensor<8xf32>) -> tensor<8xf32>
  return %y : tensor<8xf32>
}

// CHECK-LABEL: @other_constant(
// CHECK: lite.mul(%arg0, %arg0)
// CHECK: lite.mul({{.*}})
// CHECK: lite.add({{.*}})
// CHECK: lite.mul(%arg0, {{.*}})
// CHECK: lite.tanh({{.*}})
// CHECK: lite.add({{.*}})
// CHECK: lite.mul({{.*}}, %arg0)
func.func @other_constant(%x: tensor<8xf32>) -> tensor<8xf32> {
  %square = lite.mul(%x, %x) : (tensor<8xf32>, tensor<8xf32>) -> tensor<8xf32>
  %c = lite.const dense<0.0357> : tensor<f32>
  %small = lite.mul(%square, %c) : (tensor<8xf32>, tensor<f32>) -> tensor<8xf32>
  %c2 = lite.const dense<0.7978846> : tensor<f32>
  %sum = lite.add(%small, %c2) : (tensor<8xf32>, tensor<f32>) -> tensor<8xf32>
  %inner = lite.mul(%x, %sum) : (tensor<8xf32>, tensor<8xf32>) -> tensor<8xf32>
  %bent = lite.tanh(%inner) : (tensor<8xf32>) -> tensor<8xf32>
  %c3 = lite.const dense<1.0> : tensor<f32>
  %gate = lite.add(%bent, %c3) : (tensor<8xf32>, tensor<f32>) -> tensor<8xf32>
  %y = lite.mul(%gate, %x) : (tensor<8xf32>, tensor<8xf32>) -> tensor<8xf32>
  return %y : tensor<8xf32>
}

// CHECK-LABEL: @other_shift(
// CHECK: lite.mul(%arg0, %arg0)
// CHECK: lite.mul({{.*}})
// CHECK: lite.add({{.*}})
// CHECK: lite.mul(%arg0, {{.*}})
// CHECK: lite.tanh({{.*}})
// CHECK: lite.add({{.*}})
// CHECK: lite.mul({{.*}}, %arg0)
func.func @other_shift(%x: tensor<8xf32>) -> tensor<8xf32> {
  %square = lite.mul(%x, %x) : (tensor<8xf32>, tensor<8xf32>) -> tensor<8xf32>
  %c = lite.const dense<0.0356774> : tensor<f32>
  %small = lite.mul(%square, %c) : (tensor<8xf32>, tensor<f32>) -> tensor<8xf32>
  %c2 = lite.const dense<0.7978846> : tensor<f32>
  %sum = lite.add(%small, %c2) : (tensor<8xf32>, tensor<f32>) -> tensor<8xf32>
  %inner = lite.mul(%x, %sum) : (tensor<8xf32>, tensor<8xf32>) -> tensor<8xf32>
  %bent = lite.tanh(%inner) : (tensor<8xf32>) -> tensor<8xf32>
  %c3 = lite.const dense<2.0> : tensor<f32>
  %gate = lite.add(%bent, %c3) : (tensor<8xf32>, tensor<f32>) -> tensor<8xf32>
  %y = lite.mul(%gate, %x) : (tensor<8xf32>, tensor<8xf32>) -> tensor<8xf32>
  return %y : tensor<8xf32>
}

// CHECK-LABEL: @gates_another_value(
// CHECK: lite.mul(%arg0, %arg0)
// CHECK: lite.mul({{.*}})
// CHECK: lite.add({{.*}})
// CHECK: lite.mul(%arg0, {{.*}})
// CHECK: lite.tanh({{.*}})
// CHECK: lite.add({{.*}})
// CHECK: lite.mul({{.*}}, %arg1)
func.func @gates_another_value(%x: tensor<8xf32>, %z: tensor<8xf32>) -> tensor<8xf32> {
  %square = lite.mul(%x, %x) : (tensor<8xf32>, tensor<8xf32>) -> tensor<8xf32>
  %c = lite.const dense<0.0356774> : tensor<f32>
  %small = lite.mul(%square, %c) : (tensor<8xf32>, tensor<f32>) -> tensor<8xf32>
  %c2 = lite.const dense<0.7978846> : tensor<f32>
  %sum = lite.add(%small, %c2) : (tensor<8xf32>, tensor<f32>) -> tensor<8xf32>
  %inner = lite.mul(%x, %sum) : (tensor<8xf32>, tensor<8xf32>) -> tensor<8xf32>
  %bent = lite.tanh(%inner) : (tensor<8xf32>) -> tensor<8xf32>
  %c3 = lite.const dense<1.0> : tensor<f32>
  %gate = lite.add(%bent, %c3) : (tensor<8xf32>, tensor<f32>) -> tensor<8xf32>
  %y = lite.mul(%gate, %z) : (tensor<8xf32>, tensor<8xf32>) -> tensor<8xf32>
  return %y : tensor<8xf32>
}
