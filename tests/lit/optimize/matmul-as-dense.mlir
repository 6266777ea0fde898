// RUN: graphkiln-opt --matmul-as-dense %s | %check-ops %s

// CHECK-LABEL: @square(
// CHECK: lite.fully_connected(%arg0, {{.*}}) [keep_num_dims = true]
func.func @square(%x: tensor<3x2x2xf32>) -> tensor<3x2x2xf32> {
  %w = lite.const dense<[[[-2.0, 1.0], [4.0, 0.0]]]> : tensor<1x2x2xf32>
  %y = lite.batch_matmul(%x, %w) : (tensor<3x2x2xf32>, tensor<1x2x2xf32>) -> tensor<3x2x2xf32>
  return %y : tensor<3x2x2xf32>
}

// CHECK-LABEL: @transposed(
// CHECK: lite.fully_connected(%arg0, {{.*}})
func.func @transposed(%x: tensor<3x2xf32>) -> tensor<3x2xf32> {
  %w = lite.const dense<[[-2.0, 1.0], [4.0, 0.0]]> : tensor<2x2xf32>
  %y = lite.batch_matmul(%x, %w) [adj_y = true] : (tensor<3x2xf32>, tensor<2x2xf32>) -> tensor<3x2xf32>
  return %y : tensor<3x2xf32>
}

// CHECK-LABEL: @unrolled_loop(
// CHECK: lite.fully_connected(%arg0, {{.*}})
// CHECK: lite.fully_connected({{.*}})
func.func @unrolled_loop(%x: tensor<1x9xf32>) -> tensor<1x9xf32> {
  %w = lite.const dense<0.5> : tensor<9x9xf32>
  %first = lite.batch_matmul(%x, %w) : (tensor<1x9xf32>, tensor<9x9xf32>) -> tensor<1x9xf32>
  %y = lite.batch_matmul(%first, %w) : (tensor<1x9xf32>, tensor<9x9xf32>) -> tensor<1x9xf32>
  return %y : tensor<1x9xf32>
}

// CHECK-LABEL: @also_needed_as_it_is(
// CHECK: lite.batch_matmul(%arg0, {{.*}})
// CHECK: lite.add({{.*}})
func.func @also_needed_as_it_is(%x: tensor<1x9xf32>) -> tensor<9x9xf32> {
  %w = lite.const dense<0.5> : tensor<9x9xf32>
  %first = lite.batch_matmul(%x, %w) : (tensor<1x9xf32>, tensor<9x9xf32>) -> tensor<1x9xf32>
  %y = lite.add(%first, %w) : (tensor<1x9xf32>, tensor<9x9xf32>) -> tensor<9x9xf32>
  return %y : tensor<9x9xf32>
}

// CHECK-LABEL: @batch_of_matrices(
// CHECK: lite.batch_matmul(%arg0, {{.*}})
func.func @batch_of_matrices(%x: tensor<2x2x2xf32>) -> tensor<2x2x2xf32> {
  %w = lite.const dense<[[[-2.0, 1.0], [4.0, 0.0]], [[3.0, -1.0], [2.0, -2.0]]]> : tensor<2x2x2xf32>
  %y = lite.batch_matmul(%x, %w) : (tensor<2x2x2xf32>, tensor<2x2x2xf32>) -> tensor<2x2x2xf32>
  return %y : tensor<2x2x2xf32>
}

// CHECK-LABEL: @grows_the_rank(
// CHECK: lite.batch_matmul(%arg0, {{.*}})
func.func @grows_the_rank(%x: tensor<2x2xf32>) -> tensor<1x2x2xf32> {
  %w = lite.const dense<[[[-2.0, 1.0], [4.0, 0.0]]]> : tensor<1x2x2xf32>
  %y = lite.batch_matmul(%x, %w) : (tensor<2x2xf32>, tensor<1x2x2xf32>) -> tensor<1x2x2xf32>
  return %y : tensor<1x2x2xf32>
}

// CHECK-LABEL: @transposed_input(
// CHECK: lite.batch_matmul(%arg0, {{.*}}) [adj_x = true]
func.func @transposed_input(%x: tensor<2x2xf32>) -> tensor<2x2xf32> {
  %w = lite.const dense<[[-2.0, 1.0], [4.0, 0.0]]> : tensor<2x2xf32>
  %y = lite.batch_matmul(%x, %w) [adj_x = true] : (tensor<2x2xf32>, tensor<2x2xf32>) -> tensor<2x2xf32>
  return %y : tensor<2x2xf32>
}

// CHECK-LABEL: @computed_matrix(
// CHECK: lite.batch_matmul(%arg0, %arg1)
func.func @computed_matrix(%x: tensor<2x2xf32>, %w: tensor<2x2xf32>) -> tensor<2x2xf32> {
  %y = lite.batch_matmul(%x, %w) : (tensor<2x2xf32>, tensor<2x2xf32>) -> tensor<2x2xf32>
  return %y : tensor<2x2xf32>
}
