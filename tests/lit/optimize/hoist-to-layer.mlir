// RUN: graphkiln-opt --hoist-to-layer %s | %check-ops %s

// CHECK-LABEL: @activation(
// CHECK: lite.fully_connected(%arg0, {{.*}})
// CHECK: lite.relu({{.*}})
// CHECK: lite.transpose({{.*}})
func.func @activation(%x: tensor<2x2xf32>) -> tensor<2x2xf32> {
  %w = lite.const dense<[[-2.0, 1.0], [4.0, 0.0]]> : tensor<2x2xf32>
  %none = lite.none() : () -> none
  %dense = lite.fully_connected(%x, %w, %none) : (tensor<2x2xf32>, tensor<2x2xf32>, none) -> tensor<2x2xf32>
  %perm = lite.const dense<[1, 0]> : tensor<2xi32>
  %turned = lite.transpose(%dense, %perm) : (tensor<2x2xf32>, tensor<2xi32>) -> tensor<2x2xf32>
  %y = lite.relu(%turned) : (tensor<2x2xf32>) -> tensor<2x2xf32>
  return %y : tensor<2x2xf32>
}

// CHECK-LABEL: @scale_of_attention(
// CHECK: lite.fully_connected(%arg0, {{.*}})
// CHECK: lite.mul({{.*}})
// CHECK: lite.batch_matmul({{.*}}, %arg1)
func.func @scale_of_attention(%x: tensor<2x2xf32>, %keys: tensor<2x3xf32>) -> tensor<2x3xf32> {
  %w = lite.const dense<[[-2.0, 1.0], [4.0, 0.0]]> : tensor<2x2xf32>
  %none = lite.none() : () -> none
  %dense = lite.fully_connected(%x, %w, %none) : (tensor<2x2xf32>, tensor<2x2xf32>, none) -> tensor<2x2xf32>
  %scores = lite.batch_matmul(%dense, %keys) : (tensor<2x2xf32>, tensor<2x3xf32>) -> tensor<2x3xf32>
  %c = lite.const dense<8.0> : tensor<f32>
  %y = lite.div(%scores, %c) : (tensor<2x3xf32>, tensor<f32>) -> tensor<2x3xf32>
  return %y : tensor<2x3xf32>
}

// CHECK-LABEL: @bias_for_each_head(
// CHECK: lite.fully_connected(%arg0, {{.*}})
// CHECK: lite.add({{.*}})
// CHECK: lite.reshape({{.*}})
func.func @bias_for_each_head(%x: tensor<3x2xf32>) -> tensor<3x2x2xf32> {
  %w = lite.const dense<[[-2.0, 1.0], [4.0, 0.0], [3.0, -1.0], [2.0, -2.0]]> : tensor<4x2xf32>
  %none = lite.none() : () -> none
  %dense = lite.fully_connected(%x, %w, %none) : (tensor<3x2xf32>, tensor<4x2xf32>, none) -> tensor<3x4xf32>
  %shape = lite.const dense<[3, 2, 2]> : tensor<3xi32>
  %heads = lite.reshape(%dense, %shape) : (tensor<3x4xf32>, tensor<3xi32>) -> tensor<3x2x2xf32>
  %c = lite.const dense<[[1.0], [2.0]]> : tensor<2x1xf32>
  %y = lite.add(%heads, %c) : (tensor<3x2x2xf32>, tensor<2x1xf32>) -> tensor<3x2x2xf32>
  return %y : tensor<3x2x2xf32>
}

// CHECK-LABEL: @bias_after_a_sum(
// CHECK: lite.fully_connected(%arg0, {{.*}})
// CHECK: lite.add({{.*}})
// CHECK: lite.add({{.*}}, %arg1) [activation = relu]
func.func @bias_after_a_sum(%x: tensor<3x2xf32>, %h: tensor<3x2xf32>) -> tensor<3x2xf32> {
  %w = lite.const dense<[[-2.0, 1.0], [4.0, 0.0]]> : tensor<2x2xf32>
  %none = lite.none() : () -> none
  %dense = lite.fully_connected(%x, %w, %none) : (tensor<3x2xf32>, tensor<2x2xf32>, none) -> tensor<3x2xf32>
  %sum = lite.add(%h, %dense) : (tensor<3x2xf32>, tensor<3x2xf32>) -> tensor<3x2xf32>
  %c = lite.const dense<[1.0, 2.0]> : tensor<2xf32>
  %y = lite.add(%sum, %c) [activation = relu] : (tensor<3x2xf32>, tensor<2xf32>) -> tensor<3x2xf32>
  return %y : tensor<3x2xf32>
}

// CHECK-LABEL: @bias_after_an_activation(
// CHECK: lite.fully_connected(%arg0, {{.*}})
// CHECK: lite.add(%arg1, {{.*}}) [activation = relu]
// CHECK: lite.add({{.*}})
func.func @bias_after_an_activation(%x: tensor<3x2xf32>, %h: tensor<3x2xf32>) -> tensor<3x2xf32> {
  %w = lite.const dense<[[-2.0, 1.0], [4.0, 0.0]]> : tensor<2x2xf32>
  %none = lite.none() : () -> none
  %dense = lite.fully_connected(%x, %w, %none) : (tensor<3x2xf32>, tensor<2x2xf32>, none) -> tensor<3x2xf32>
  %sum = lite.add(%h, %dense) [activation = relu] : (tensor<3x2xf32>, tensor<3x2xf32>) -> tensor<3x2xf32>
  %c = lite.const dense<[1.0, 2.0]> : tensor<2xf32>
  %y = lite.add(%sum, %c) : (tensor<3x2xf32>, tensor<2xf32>) -> tensor<3x2xf32>
  return %y : tensor<3x2xf32>
}

// CHECK-LABEL: @bias_after_a_shared_sum(
// CHECK: lite.fully_connected(%arg0, {{.*}})
// CHECK: lite.add(%arg1, {{.*}})
// CHECK: lite.add({{.*}})
func.func @bias_after_a_shared_sum(%x: tensor<3x2xf32>, %h: tensor<3x2xf32>) -> (tensor<3x2xf32>, tensor<3x2xf32>) {
  %w = lite.const dense<[[-2.0, 1.0], [4.0, 0.0]]> : tensor<2x2xf32>
  %none = lite.none() : () -> none
  %dense = lite.fully_connected(%x, %w, %none) : (tensor<3x2xf32>, tensor<2x2xf32>, none) -> tensor<3x2xf32>
  %sum = lite.add(%h, %dense) : (tensor<3x2xf32>, tensor<3x2xf32>) -> tensor<3x2xf32>
  %c = lite.const dense<[1.0, 2.0]> : tensor<2xf32>
  %y = lite.add(%sum, %c) : (tensor<3x2xf32>, tensor<2xf32>) -> tensor<3x2xf32>
  return %y, %sum : tensor<3x2xf32>, tensor<3x2xf32>
}

// CHECK-LABEL: @bias_wider_than_the_layer(
// CHECK: lite.fully_connected(%arg0, {{.*}})
// CHECK: lite.add(%arg1, {{.*}})
// CHECK: lite.add({{.*}})
func.func @bias_wider_than_the_layer(%x: tensor<3x2xf32>, %h: tensor<3x2xf32>) -> tensor<3x2xf32> {
  %w = lite.const dense<[[-2.0, 1.0]]> : tensor<1x2xf32>
  %none = lite.none() : () -> none
  %dense = lite.fully_connected(%x, %w, %none) : (tensor<3x2xf32>, tensor<1x2xf32>, none) -> tensor<3x1xf32>
  %sum = lite.add(%h, %dense) : (tensor<3x2xf32>, tensor<3x1xf32>) -> tensor<3x2xf32>
  %c = lite.const dense<[1.0, 2.0]> : tensor<2xf32>
  %y = lite.add(%sum, %c) : (tensor<3x2xf32>, tensor<2xf32>) -> tensor<3x2xf32>
  return %y : tensor<3x2xf32>
}

// CHECK-LABEL: @bias_that_rounds(
// CHECK: lite.fully_connected(%arg0, {{.*}})
// CHECK: lite.add(%arg1, {{.*}})
// CHECK: lite.add({{.*}})
func.func @bias_that_rounds(%x: tensor<3x2xf32>, %h: tensor<3x2xf32>) -> tensor<3x2xf32> {
  %w = lite.const dense<[[-2.0, 1.0], [4.0, 0.0]]> : tensor<2x2xf32>
  %none = lite.none() : () -> none
  %dense = lite.fully_connected(%x, %w, %none) : (tensor<3x2xf32>, tensor<2x2xf32>, none) -> tensor<3x2xf32>
  %sum = lite.add(%h, %dense) : (tensor<3x2xf32>, tensor<3x2xf32>) -> tensor<3x2xf32>
  %c = lite.const dense<12582912.0> : tensor<f32>
  %y = lite.add(%sum, %c) : (tensor<3x2xf32>, tensor<f32>) -> tensor<3x2xf32>
  return %y : tensor<3x2xf32>
}

// CHECK-LABEL: @bias_for_each_row(
// CHECK: lite.fully_connected(%arg0, {{.*}})
// CHECK: lite.reshape({{.*}})
// CHECK: lite.add({{.*}})
func.func @bias_for_each_row(%x: tensor<2x2xf32>) -> tensor<4xf32> {
  %w = lite.const dense<[[-2.0, 1.0], [4.0, 0.0]]> : tensor<2x2xf32>
  %none = lite.none() : () -> none
  %dense = lite.fully_connected(%x, %w, %none) : (tensor<2x2xf32>, tensor<2x2xf32>, none) -> tensor<2x2xf32>
  %shape = lite.const dense<[4]> : tensor<1xi32>
  %flat = lite.reshape(%dense, %shape) : (tensor<2x2xf32>, tensor<1xi32>) -> tensor<4xf32>
  %c = lite.const dense<[-2.0, 1.0, 4.0, 0.0]> : tensor<4xf32>
  %y = lite.add(%flat, %c) : (tensor<4xf32>, tensor<4xf32>) -> tensor<4xf32>
  return %y : tensor<4xf32>
}

// CHECK-LABEL: @bias_after_a_transpose(
// CHECK: lite.fully_connected(%arg0, {{.*}})
// CHECK: lite.transpose({{.*}})
// CHECK: lite.add({{.*}})
func.func @bias_after_a_transpose(%x: tensor<2x2xf32>) -> tensor<2x2xf32> {
  %w = lite.const dense<[[-2.0, 1.0], [4.0, 0.0]]> : tensor<2x2xf32>
  %none = lite.none() : () -> none
  %dense = lite.fully_connected(%x, %w, %none) : (tensor<2x2xf32>, tensor<2x2xf32>, none) -> tensor<2x2xf32>
  %perm = lite.const dense<[1, 0]> : tensor<2xi32>
  %turned = lite.transpose(%dense, %perm) : (tensor<2x2xf32>, tensor<2xi32>) -> tensor<2x2xf32>
  %c = lite.const dense<[1.0, 2.0]> : tensor<2xf32>
  %y = lite.add(%turned, %c) : (tensor<2x2xf32>, tensor<2xf32>) -> tensor<2x2xf32>
  return %y : tensor<2x2xf32>
}

// CHECK-LABEL: @bias_that_broadcasts(
// CHECK: lite.fully_connected(%arg0, {{.*}})
// CHECK: lite.reshape({{.*}})
// CHECK: lite.add({{.*}})
func.func @bias_that_broadcasts(%x: tensor<1x2xf32>) -> tensor<3x2xf32> {
  %w = lite.const dense<[[-2.0, 1.0], [4.0, 0.0]]> : tensor<2x2xf32>
  %none = lite.none() : () -> none
  %dense = lite.fully_connected(%x, %w, %none) : (tensor<1x2xf32>, tensor<2x2xf32>, none) -> tensor<1x2xf32>
  %shape = lite.const dense<[2]> : tensor<1xi32>
  %flat = lite.reshape(%dense, %shape) : (tensor<1x2xf32>, tensor<1xi32>) -> tensor<2xf32>
  %c = lite.const dense<[[-2.0, 1.0], [4.0, 0.0], [3.0, -1.0]]> : tensor<3x2xf32>
  %y = lite.add(%flat, %c) : (tensor<2xf32>, tensor<3x2xf32>) -> tensor<3x2xf32>
  return %y : tensor<3x2xf32>
}

// CHECK-LABEL: @shift_after_a_product(
// CHECK: lite.fully_connected(%arg0, {{.*}})
// CHECK: lite.batch_matmul({{.*}}, %arg1)
// CHECK: lite.add({{.*}})
func.func @shift_after_a_product(%x: tensor<2x2xf32>, %keys: tensor<2x3xf32>) -> tensor<2x3xf32> {
  %w = lite.const dense<[[-2.0, 1.0], [4.0, 0.0]]> : tensor<2x2xf32>
  %none = lite.none() : () -> none
  %dense = lite.fully_connected(%x, %w, %none) : (tensor<2x2xf32>, tensor<2x2xf32>, none) -> tensor<2x2xf32>
  %scores = lite.batch_matmul(%dense, %keys) : (tensor<2x2xf32>, tensor<2x3xf32>) -> tensor<2x3xf32>
  %c = lite.const dense<8.0> : tensor<f32>
  %y = lite.add(%scores, %c) : (tensor<2x3xf32>, tensor<f32>) -> tensor<2x3xf32>
  return %y : tensor<2x3xf32>
}

// CHECK-LABEL: @activation_after_a_product(
// CHECK: lite.fully_connected(%arg0, {{.*}})
// CHECK: lite.batch_matmul({{.*}}, %arg1)
// CHECK: lite.relu({{.*}})
func.func @activation_after_a_product(%x: tensor<2x2xf32>, %keys: tensor<2x3xf32>) -> tensor<2x3xf32> {
  %w = lite.const dense<[[-2.0, 1.0], [4.0, 0.0]]> : tensor<2x2xf32>
  %none = lite.none() : () -> none
  %dense = lite.fully_connected(%x, %w, %none) : (tensor<2x2xf32>, tensor<2x2xf32>, none) -> tensor<2x2xf32>
  %scores = lite.batch_matmul(%dense, %keys) : (tensor<2x2xf32>, tensor<2x3xf32>) -> tensor<2x3xf32>
  %y = lite.relu(%scores) : (tensor<2x3xf32>) -> tensor<2x3xf32>
  return %y : tensor<2x3xf32>
}

// CHECK-LABEL: @shared_on_the_way(
// CHECK: lite.fully_connected(%arg0, {{.*}})
// CHECK: lite.reshape({{.*}})
// CHECK: lite.relu({{.*}})
func.func @shared_on_the_way(%x: tensor<2x2xf32>) -> (tensor<4xf32>, tensor<4xf32>) {
  %w = lite.const dense<[[-2.0, 1.0], [4.0, 0.0]]> : tensor<2x2xf32>
  %none = lite.none() : () -> none
  %dense = lite.fully_connected(%x, %w, %none) : (tensor<2x2xf32>, tensor<2x2xf32>, none) -> tensor<2x2xf32>
  %shape = lite.const dense<[4]> : tensor<1xi32>
  %flat = lite.reshape(%dense, %shape) : (tensor<2x2xf32>, tensor<1xi32>) -> tensor<4xf32>
  %y = lite.relu(%flat) : (tensor<4xf32>) -> tensor<4xf32>
  return %y, %flat : tensor<4xf32>, tensor<4xf32>
}

// CHECK-LABEL: @layer_with_an_activation(
// CHECK: lite.fully_connected(%arg0, {{.*}}) [activation = relu]
// CHECK: lite.reshape({{.*}})
// CHECK: lite.mul({{.*}})
func.func @layer_with_an_activation(%x: tensor<2x2xf32>) -> tensor<4xf32> {
  %w = lite.const dense<[[-2.0, 1.0], [4.0, 0.0]]> : tensor<2x2xf32>
  %none = lite.none() : () -> none
  %dense = lite.fully_connected(%x, %w, %none) [activation = relu] : (tensor<2x2xf32>, tensor<2x2xf32>, none) -> tensor<2x2xf32>
  %shape = lite.const dense<[4]> : tensor<1xi32>
  %flat = lite.reshape(%dense, %shape) : (tensor<2x2xf32>, tensor<1xi32>) -> tensor<4xf32>
  %c = lite.const dense<2.0> : tensor<f32>
  %y = lite.mul(%flat, %c) : (tensor<4xf32>, tensor<f32>) -> tensor<4xf32>
  return %y : tensor<4xf32>
}

// CHECK-LABEL: @computed_weights(
// CHECK: lite.fully_connected(%arg0, %arg1, {{.*}})
// CHECK: lite.transpose({{.*}})
// CHECK: lite.mul({{.*}})
func.func @computed_weights(%x: tensor<2x2xf32>, %w: tensor<2x2xf32>) -> tensor<2x2xf32> {
  %none = lite.none() : () -> none
  %dense = lite.fully_connected(%x, %w, %none) : (tensor<2x2xf32>, tensor<2x2xf32>, none) -> tensor<2x2xf32>
  %perm = lite.const dense<[1, 0]> : tensor<2xi32>
  %turned = lite.transpose(%dense, %perm) : (tensor<2x2xf32>, tensor<2xi32>) -> tensor<2x2xf32>
  %c = lite.const dense<2.0> : tensor<f32>
  %y = lite.mul(%turned, %c) : (tensor<2x2xf32>, tensor<f32>) -> tensor<2x2xf32>
  return %y : tensor<2x2xf32>
}
