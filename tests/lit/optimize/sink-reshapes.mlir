// RUN: graphkiln-opt --sink-reshapes %s | %check-ops %s

!q = !quant.uniform<i8:f32, 0.25:3>
#n = #lite.dims<[1, 1, 1]>
#nm = #lite.dims<[1, 1, 1, 1, 1, 2]>

// CHECK-LABEL: @through_elementwise_ops(
// CHECK: lite.tanh(%arg0)
// CHECK: lite.mul({{.*}})
func.func @through_elementwise_ops(%x: tensor<2x3xf32>) -> tensor<2x3xf32> {
  %shape = lite.const dense<[6]> : tensor<1xi32>
  %flat = lite.reshape(%x, %shape) : (tensor<2x3xf32>, tensor<1xi32>) -> tensor<6xf32>
  %bent = lite.tanh(%flat) : (tensor<6xf32>) -> tensor<6xf32>
  %c = lite.const dense<2.0> : tensor<f32>
  %scaled = lite.mul(%bent, %c) : (tensor<6xf32>, tensor<f32>) -> tensor<6xf32>
  %shape2 = lite.const dense<[2, 3]> : tensor<2xi32>
  %y = lite.reshape(%scaled, %shape2) : (tensor<6xf32>, tensor<2xi32>) -> tensor<2x3xf32>
  return %y : tensor<2x3xf32>
}

// CHECK-LABEL: @operand_with_a_shape(
// CHECK: lite.reshape(%arg0, {{.*}})
// CHECK: lite.mul({{.*}})
// CHECK: lite.reshape({{.*}})
func.func @operand_with_a_shape(%x: tensor<2x3xf32>) -> tensor<2x3xf32> {
  %shape = lite.const dense<[6]> : tensor<1xi32>
  %flat = lite.reshape(%x, %shape) : (tensor<2x3xf32>, tensor<1xi32>) -> tensor<6xf32>
  %c = lite.const dense<[-2.0, 1.0, 4.0, 0.0, 3.0, -1.0]> : tensor<6xf32>
  %scaled = lite.mul(%flat, %c) : (tensor<6xf32>, tensor<6xf32>) -> tensor<6xf32>
  %shape2 = lite.const dense<[2, 3]> : tensor<2xi32>
  %y = lite.reshape(%scaled, %shape2) : (tensor<6xf32>, tensor<2xi32>) -> tensor<2x3xf32>
  return %y : tensor<2x3xf32>
}

// CHECK-LABEL: @softmax(
// CHECK: lite.reshape(%arg0, {{.*}})
// CHECK: lite.softmax({{.*}})
// CHECK: lite.reshape({{.*}})
func.func @softmax(%x: tensor<2x3xf32>) -> tensor<2x3xf32> {
  %shape = lite.const dense<[6]> : tensor<1xi32>
  %flat = lite.reshape(%x, %shape) : (tensor<2x3xf32>, tensor<1xi32>) -> tensor<6xf32>
  %p = lite.softmax(%flat) : (tensor<6xf32>) -> tensor<6xf32>
  %shape2 = lite.const dense<[2, 3]> : tensor<2xi32>
  %y = lite.reshape(%p, %shape2) : (tensor<6xf32>, tensor<2xi32>) -> tensor<2x3xf32>
  return %y : tensor<2x3xf32>
}

// CHECK-LABEL: @shared(
// CHECK: lite.reshape(%arg0, {{.*}})
// CHECK: lite.tanh({{.*}})
// CHECK: lite.reshape({{.*}})
func.func @shared(%x: tensor<2x3xf32>) -> (tensor<2x3xf32>, tensor<6xf32>) {
  %shape = lite.const dense<[6]> : tensor<1xi32>
  %flat = lite.reshape(%x, %shape) : (tensor<2x3xf32>, tensor<1xi32>) -> tensor<6xf32>
  %bent = lite.tanh(%flat) : (tensor<6xf32>) -> tensor<6xf32>
  %shape2 = lite.const dense<[2, 3]> : tensor<2xi32>
  %y = lite.reshape(%bent, %shape2) : (tensor<6xf32>, tensor<2xi32>) -> tensor<2x3xf32>
  return %y, %bent : tensor<2x3xf32>, tensor<6xf32>
}

// CHECK-LABEL: @rank_five(
// CHECK: lite.reshape(%arg0, {{.*}})
// CHECK: lite.less({{.*}})
// CHECK: lite.reshape({{.*}})
func.func @rank_five(%x: tensor<1x1x1x2x3xf32>) -> tensor<2x3xi1> {
  %shape = lite.const dense<[6]> : tensor<1xi32>
  %flat = lite.reshape(%x, %shape) : (tensor<1x1x1x2x3xf32>, tensor<1xi32>) -> tensor<6xf32>
  %c = lite.const dense<0.0> : tensor<f32>
  %below = lite.less(%flat, %c) : (tensor<6xf32>, tensor<f32>) -> tensor<6xi1>
  %shape2 = lite.const dense<[2, 3]> : tensor<2xi32>
  %y = lite.reshape(%below, %shape2) : (tensor<6xi1>, tensor<2xi32>) -> tensor<2x3xi1>
  return %y : tensor<2x3xi1>
}

// CHECK-LABEL: @through_a_sum(
// CHECK: lite.add(%arg0, %arg1)
func.func @through_a_sum(%a: tensor<2x3xf32>, %b: tensor<2x3xf32>) -> tensor<2x3xf32> {
  %shape = lite.const dense<[6]> : tensor<1xi32>
  %first = lite.reshape(%a, %shape) : (tensor<2x3xf32>, tensor<1xi32>) -> tensor<6xf32>
  %second = lite.reshape(%b, %shape) : (tensor<2x3xf32>, tensor<1xi32>) -> tensor<6xf32>
  %sum = lite.add(%first, %second) : (tensor<6xf32>, tensor<6xf32>) -> tensor<6xf32>
  %shape2 = lite.const dense<[2, 3]> : tensor<2xi32>
  %y = lite.reshape(%sum, %shape2) : (tensor<6xf32>, tensor<2xi32>) -> tensor<2x3xf32>
  return %y : tensor<2x3xf32>
}

// CHECK-LABEL: @operands_of_two_shapes(
// CHECK: lite.reshape(%arg0, {{.*}})
// CHECK: lite.reshape(%arg1, {{.*}})
// CHECK: lite.add({{.*}})
// CHECK: lite.reshape({{.*}})
func.func @operands_of_two_shapes(%a: tensor<2x3xf32>, %b: tensor<3x2xf32>) -> tensor<2x3xf32> {
  %shape = lite.const dense<[6]> : tensor<1xi32>
  %first = lite.reshape(%a, %shape) : (tensor<2x3xf32>, tensor<1xi32>) -> tensor<6xf32>
  %second = lite.reshape(%b, %shape) : (tensor<3x2xf32>, tensor<1xi32>) -> tensor<6xf32>
  %sum = lite.add(%first, %second) : (tensor<6xf32>, tensor<6xf32>) -> tensor<6xf32>
  %shape2 = lite.const dense<[2, 3]> : tensor<2xi32>
  %y = lite.reshape(%sum, %shape2) : (tensor<6xf32>, tensor<2xi32>) -> tensor<2x3xf32>
  return %y : tensor<2x3xf32>
}

// CHECK-LABEL: @outer_sum(
// CHECK: lite.reshape(%arg0, {{.*}})
// CHECK: lite.reshape(%arg1, {{.*}})
// CHECK: lite.add({{.*}})
// CHECK: lite.reshape({{.*}})
func.func @outer_sum(%a: tensor<2xf32>, %b: tensor<2xf32>) -> tensor<4xf32> {
  %shape = lite.const dense<[2, 1]> : tensor<2xi32>
  %first = lite.reshape(%a, %shape) : (tensor<2xf32>, tensor<2xi32>) -> tensor<2x1xf32>
  %shape2 = lite.const dense<[1, 2]> : tensor<2xi32>
  %second = lite.reshape(%b, %shape2) : (tensor<2xf32>, tensor<2xi32>) -> tensor<1x2xf32>
  %sum = lite.add(%first, %second) : (tensor<2x1xf32>, tensor<1x2xf32>) -> tensor<2x2xf32>
  %shape3 = lite.const dense<[4]> : tensor<1xi32>
  %y = lite.reshape(%sum, %shape3) : (tensor<2x2xf32>, tensor<1xi32>) -> tensor<4xf32>
  return %y : tensor<4xf32>
}

// CHECK-LABEL: @into_a_reduction(
// CHECK: lite.mean(%arg0, {{.*}}) [keep_dims = true]
func.func @into_a_reduction(%x: tensor<?x2x3xf32, #n>) -> tensor<?x1x3xf32, #n> {
  %axes = lite.const dense<[-2]> : tensor<1xi32>
  %mean = lite.mean(%x, %axes) : (tensor<?x2x3xf32, #n>, tensor<1xi32>) -> tensor<?x3xf32, #n>
  %shape = lite.const dense<[-1, 1, 3]> : tensor<3xi32>
  %y = lite.reshape(%mean, %shape) : (tensor<?x3xf32, #n>, tensor<3xi32>) -> tensor<?x1x3xf32, #n>
  return %y : tensor<?x1x3xf32, #n>
}

// CHECK-LABEL: @unit_axis_elsewhere(
// CHECK: lite.mean(%arg0, {{.*}})
// CHECK: lite.reshape({{.*}})
func.func @unit_axis_elsewhere(%x: tensor<2x2x3xf32>) -> tensor<1x2x3xf32> {
  %axes = lite.const dense<[1]> : tensor<1xi32>
  %mean = lite.mean(%x, %axes) : (tensor<2x2x3xf32>, tensor<1xi32>) -> tensor<2x3xf32>
  %shape = lite.const dense<[1, 2, 3]> : tensor<3xi32>
  %y = lite.reshape(%mean, %shape) : (tensor<2x3xf32>, tensor<3xi32>) -> tensor<1x2x3xf32>
  return %y : tensor<1x2x3xf32>
}

// CHECK-LABEL: @quantized_reduction(
// CHECK: lite.mean(%arg0, {{.*}})
// CHECK: lite.reshape({{.*}})
func.func @quantized_reduction(%x: tensor<2x2x3x!q>) -> tensor<2x1x3x!q> {
  %axes = lite.const dense<[1]> : tensor<1xi32>
  %mean = lite.mean(%x, %axes) : (tensor<2x2x3x!q>, tensor<1xi32>) -> tensor<2x3x!q>
  %shape = lite.const dense<[2, 1, 3]> : tensor<3xi32>
  %y = lite.reshape(%mean, %shape) : (tensor<2x3x!q>, tensor<3xi32>) -> tensor<2x1x3x!q>
  return %y : tensor<2x1x3x!q>
}

// CHECK-LABEL: @two_dynamic_sizes(
// CHECK: lite.tanh(%arg0)
func.func @two_dynamic_sizes(%x: tensor<?x1x?xf32, #nm>) -> tensor<?x1x?xf32, #nm> {
  %rows = lite.squeeze(%x) [squeeze_dims = array<i64: 1>] : (tensor<?x1x?xf32, #nm>) -> tensor<?x?xf32, #nm>
  %bent = lite.tanh(%rows) : (tensor<?x?xf32, #nm>) -> tensor<?x?xf32, #nm>
  %axis = lite.const dense<1> : tensor<i32>
  %y = lite.expand_dims(%bent, %axis) : (tensor<?x?xf32, #nm>, tensor<i32>) -> tensor<?x1x?xf32, #nm>
  return %y : tensor<?x1x?xf32, #nm>
}

// CHECK-LABEL: @unit_axis_moves(
// CHECK: lite.squeeze(%arg0) [squeeze_dims = array<i64: 1>]
// CHECK: lite.tanh({{.*}})
// CHECK: lite.expand_dims({{.*}})
func.func @unit_axis_moves(%x: tensor<?x1x?xf32, #nm>) -> tensor<?x?x1xf32, #nm> {
  %rows = lite.squeeze(%x) [squeeze_dims = array<i64: 1>] : (tensor<?x1x?xf32, #nm>) -> tensor<?x?xf32, #nm>
  %bent = lite.tanh(%rows) : (tensor<?x?xf32, #nm>) -> tensor<?x?xf32, #nm>
  %axis = lite.const dense<2> : tensor<i32>
  %y = lite.expand_dims(%bent, %axis) : (tensor<?x?xf32, #nm>, tensor<i32>) -> tensor<?x?x1xf32, #nm>
  return %y : tensor<?x?x1xf32, #nm>
}
