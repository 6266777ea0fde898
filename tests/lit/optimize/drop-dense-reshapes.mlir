// RUN: graphkiln-opt --drop-dense-reshapes %s | %check-ops %s

#n = #lite.dims<[1, 1, 1]>

// CHECK-LABEL: @around(
// CHECK: lite.fully_connected(%arg0, {{.*}}) [keep_num_dims = true]
func.func @around(%x: tensor<?x3x2xf32, #n>) -> tensor<?x3x4xf32, #n> {
  %shape = lite.const dense<[-1, 2]> : tensor<2xi32>
  %rows = lite.reshape(%x, %shape) : (tensor<?x3x2xf32, #n>, tensor<2xi32>) -> tensor<?x2xf32>
  %w = lite.const dense<[[-2.0, 1.0], [4.0, 0.0], [3.0, -1.0], [2.0, -2.0]]> : tensor<4x2xf32>
  %none = lite.none() : () -> none
  %dense = lite.fully_connected(%rows, %w, %none) : (tensor<?x2xf32>, tensor<4x2xf32>, none) -> tensor<?x4xf32>
  %shape2 = lite.const dense<[-1, 3, 4]> : tensor<3xi32>
  %y = lite.reshape(%dense, %shape2) : (tensor<?x4xf32>, tensor<3xi32>) -> tensor<?x3x4xf32, #n>
  return %y : tensor<?x3x4xf32, #n>
}

// CHECK-LABEL: @joined_heads(
// CHECK: lite.reshape(%arg0, {{.*}})
// CHECK: lite.fully_connected({{.*}}) [keep_num_dims = true]
func.func @joined_heads(%x: tensor<1x3x2x2xf32>) -> tensor<1x3x2xf32> {
  %shape = lite.const dense<[3, 4]> : tensor<2xi32>
  %rows = lite.reshape(%x, %shape) : (tensor<1x3x2x2xf32>, tensor<2xi32>) -> tensor<3x4xf32>
  %w = lite.const dense<[[-2.0, 1.0, 4.0, 0.0], [3.0, -1.0, 2.0, -2.0]]> : tensor<2x4xf32>
  %none = lite.none() : () -> none
  %dense = lite.fully_connected(%rows, %w, %none) : (tensor<3x4xf32>, tensor<2x4xf32>, none) -> tensor<3x2xf32>
  %shape2 = lite.const dense<[1, 3, 2]> : tensor<3xi32>
  %y = lite.reshape(%dense, %shape2) : (tensor<3x2xf32>, tensor<3xi32>) -> tensor<1x3x2xf32>
  return %y : tensor<1x3x2xf32>
}

// CHECK-LABEL: @after(
// CHECK: lite.fully_connected(%arg0, {{.*}})
func.func @after(%x: tensor<2x3x2xf32>) -> tensor<6x4xf32> {
  %w = lite.const dense<[[-2.0, 1.0], [4.0, 0.0], [3.0, -1.0], [2.0, -2.0]]> : tensor<4x2xf32>
  %none = lite.none() : () -> none
  %dense = lite.fully_connected(%x, %w, %none) [keep_num_dims = true] : (tensor<2x3x2xf32>, tensor<4x2xf32>, none) -> tensor<2x3x4xf32>
  %shape = lite.const dense<[6, 4]> : tensor<2xi32>
  %y = lite.reshape(%dense, %shape) : (tensor<2x3x4xf32>, tensor<2xi32>) -> tensor<6x4xf32>
  return %y : tensor<6x4xf32>
}

// CHECK-LABEL: @before(
// CHECK: lite.fully_connected(%arg0, {{.*}})
func.func @before(%x: tensor<2x3x2xf32>) -> tensor<6x4xf32> {
  %shape = lite.const dense<[6, 2]> : tensor<2xi32>
  %rows = lite.reshape(%x, %shape) : (tensor<2x3x2xf32>, tensor<2xi32>) -> tensor<6x2xf32>
  %w = lite.const dense<[[-2.0, 1.0], [4.0, 0.0], [3.0, -1.0], [2.0, -2.0]]> : tensor<4x2xf32>
  %none = lite.none() : () -> none
  %y = lite.fully_connected(%rows, %w, %none) : (tensor<6x2xf32>, tensor<4x2xf32>, none) -> tensor<6x4xf32>
  return %y : tensor<6x4xf32>
}

// CHECK-LABEL: @makes_the_rows(
// CHECK: lite.reshape(%arg0, {{.*}})
// CHECK: lite.fully_connected({{.*}})
func.func @makes_the_rows(%x: tensor<2x2x2xf32>) -> tensor<2x2xf32> {
  %shape = lite.const dense<[2, 4]> : tensor<2xi32>
  %rows = lite.reshape(%x, %shape) : (tensor<2x2x2xf32>, tensor<2xi32>) -> tensor<2x4xf32>
  %w = lite.const dense<[[-2.0, 1.0, 4.0, 0.0], [3.0, -1.0, 2.0, -2.0]]> : tensor<2x4xf32>
  %none = lite.none() : () -> none
  %y = lite.fully_connected(%rows, %w, %none) : (tensor<2x4xf32>, tensor<2x4xf32>, none) -> tensor<2x2xf32>
  return %y : tensor<2x2xf32>
}

// CHECK-LABEL: @splits_the_units(
// CHECK: lite.fully_connected(%arg0, {{.*}})
// CHECK: lite.reshape({{.*}})
func.func @splits_the_units(%x: tensor<3x2xf32>) -> tensor<3x2x2xf32> {
  %w = lite.const dense<[[-2.0, 1.0], [4.0, 0.0], [3.0, -1.0], [2.0, -2.0]]> : tensor<4x2xf32>
  %none = lite.none() : () -> none
  %dense = lite.fully_connected(%x, %w, %none) : (tensor<3x2xf32>, tensor<4x2xf32>, none) -> tensor<3x4xf32>
  %shape = lite.const dense<[3, 2, 2]> : tensor<3xi32>
  %y = lite.reshape(%dense, %shape) : (tensor<3x4xf32>, tensor<3xi32>) -> tensor<3x2x2xf32>
  return %y : tensor<3x2x2xf32>
}

// CHECK-LABEL: @only_moves_the_reshape(
// CHECK: lite.fully_connected(%arg0, {{.*}})
// CHECK: lite.reshape({{.*}})
func.func @only_moves_the_reshape(%x: tensor<6x2xf32>) -> tensor<2x3x4xf32> {
  %w = lite.const dense<[[-2.0, 1.0], [4.0, 0.0], [3.0, -1.0], [2.0, -2.0]]> : tensor<4x2xf32>
  %none = lite.none() : () -> none
  %dense = lite.fully_connected(%x, %w, %none) : (tensor<6x2xf32>, tensor<4x2xf32>, none) -> tensor<6x4xf32>
  %shape = lite.const dense<[2, 3, 4]> : tensor<3xi32>
  %y = lite.reshape(%dense, %shape) : (tensor<6x4xf32>, tensor<3xi32>) -> tensor<2x3x4xf32>
  return %y : tensor<2x3x4xf32>
}

// CHECK-LABEL: @shared_layer(
// CHECK: lite.fully_connected(%arg0, {{.*}}) [keep_num_dims = true]
// CHECK: lite.reshape({{.*}})
func.func @shared_layer(%x: tensor<2x3x2xf32>) -> (tensor<6x4xf32>, tensor<2x3x4xf32>) {
  %w = lite.const dense<[[-2.0, 1.0], [4.0, 0.0], [3.0, -1.0], [2.0, -2.0]]> : tensor<4x2xf32>
  %none = lite.none() : () -> none
  %dense = lite.fully_connected(%x, %w, %none) [keep_num_dims = true] : (tensor<2x3x2xf32>, tensor<4x2xf32>, none) -> tensor<2x3x4xf32>
  %shape = lite.const dense<[6, 4]> : tensor<2xi32>
  %y = lite.reshape(%dense, %shape) : (tensor<2x3x4xf32>, tensor<2xi32>) -> tensor<6x4xf32>
  return %y, %dense : tensor<6x4xf32>, tensor<2x3x4xf32>
}

// CHECK-LABEL: @layer_would_have_rank_five(
// CHECK: lite.reshape(%arg0, {{.*}})
// CHECK: lite.fully_connected({{.*}})
// CHECK: lite.reshape({{.*}})
func.func @layer_would_have_rank_five(%x: tensor<16xf32>) -> tensor<2x2x2x1x2xf32> {
  %shape = lite.const dense<[8, 2]> : tensor<2xi32>
  %rows = lite.reshape(%x, %shape) : (tensor<16xf32>, tensor<2xi32>) -> tensor<8x2xf32>
  %w = lite.const dense<[[-2.0, 1.0], [4.0, 0.0]]> : tensor<2x2xf32>
  %none = lite.none() : () -> none
  %dense = lite.fully_connected(%rows, %w, %none) : (tensor<8x2xf32>, tensor<2x2xf32>, none) -> tensor<8x2xf32>
  %shape2 = lite.const dense<[2, 2, 2, 1, 2]> : tensor<5xi32>
  %y = lite.reshape(%dense, %shape2) : (tensor<8x2xf32>, tensor<5xi32>) -> tensor<2x2x2x1x2xf32>
  return %y : tensor<2x2x2x1x2xf32>
}
