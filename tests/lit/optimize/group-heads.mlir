// RUN: graphkiln-opt --group-heads %s | %check-ops %s

// CHECK-LABEL: @gathered(
// CHECK: lite.reshape(%arg0, {{.*}})
// CHECK: lite.batch_matmul({{.*}}, %arg1)
// CHECK: lite.reshape({{.*}})
func.func @gathered(%q: tensor<1x4x2x5xf32>, %k: tensor<1x2x5x3xf32>) -> tensor<1x4x2x3xf32> {
  %i = lite.const dense<[0, 0, 1, 1]> : tensor<4xi32>
  %r = lite.gather(%k, %i) [axis = 1] : (tensor<1x2x5x3xf32>, tensor<4xi32>) -> tensor<1x4x5x3xf32>
  %y = lite.batch_matmul(%q, %r) : (tensor<1x4x2x5xf32>, tensor<1x4x5x3xf32>) -> tensor<1x4x2x3xf32>
  return %y : tensor<1x4x2x3xf32>
}

// CHECK-LABEL: @scaled_and_transposed(
// CHECK: lite.mul(%arg0, {{.*}})
// CHECK: lite.reshape({{.*}})
// CHECK: lite.batch_matmul({{.*}}, %arg1) [adj_y = true]
// CHECK: lite.reshape({{.*}})
func.func @scaled_and_transposed(%q: tensor<1x4x2x3xf32>, %k: tensor<1x2x5x3xf32>) -> tensor<1x4x2x5xf32> {
  %i = lite.const dense<[0, 0, 1, 1]> : tensor<4xi32>
  %g = lite.gather(%k, %i) [axis = 1] : (tensor<1x2x5x3xf32>, tensor<4xi32>) -> tensor<1x4x5x3xf32>
  %p = lite.const dense<[0, 1, 3, 2]> : tensor<4xi32>
  %t = lite.transpose(%g, %p) : (tensor<1x4x5x3xf32>, tensor<4xi32>) -> tensor<1x4x3x5xf32>
  %c = lite.const dense<0.5> : tensor<f32>
  %r = lite.mul(%t, %c) : (tensor<1x4x3x5xf32>, tensor<f32>) -> tensor<1x4x3x5xf32>
  %y = lite.batch_matmul(%q, %r) : (tensor<1x4x2x3xf32>, tensor<1x4x3x5xf32>) -> tensor<1x4x2x5xf32>
  return %y : tensor<1x4x2x5xf32>
}

// CHECK-LABEL: @broadcast(
// CHECK: lite.{{squeeze|reshape}}(%arg1{{.*}})
// CHECK: lite.reshape(%arg0, {{.*}})
// CHECK: lite.batch_matmul({{.*}})
// CHECK: lite.reshape({{.*}})
func.func @broadcast(%q: tensor<1x4x2x5xf32>, %k: tensor<1x2x1x5x3xf32>) -> tensor<1x4x2x3xf32> {
  %s = lite.const dense<[1, 2, 2, 5, 3]> : tensor<5xi32>
  %b = lite.broadcast_to(%k, %s) : (tensor<1x2x1x5x3xf32>, tensor<5xi32>) -> tensor<1x2x2x5x3xf32>
  %t = lite.const dense<[1, 4, 5, 3]> : tensor<4xi32>
  %r = lite.reshape(%b, %t) : (tensor<1x2x2x5x3xf32>, tensor<4xi32>) -> tensor<1x4x5x3xf32>
  %y = lite.batch_matmul(%q, %r) : (tensor<1x4x2x5xf32>, tensor<1x4x5x3xf32>) -> tensor<1x4x2x3xf32>
  return %y : tensor<1x4x2x3xf32>
}

// CHECK-LABEL: @resized(
// CHECK: lite.reshape(%arg0, {{.*}})
// CHECK: lite.batch_matmul({{.*}}, %arg1)
// CHECK: lite.reshape({{.*}})
func.func @resized(%q: tensor<1x4x2x5xf32>, %k: tensor<1x2x5x3xf32>) -> tensor<1x4x2x3xf32> {
  %s = lite.const dense<[4, 5]> : tensor<2xi32>
  %r = lite.resize_nearest_neighbor(%k, %s) [half_pixel_centers = true] : (tensor<1x2x5x3xf32>, tensor<2xi32>) -> tensor<1x4x5x3xf32>
  %y = lite.batch_matmul(%q, %r) : (tensor<1x4x2x5xf32>, tensor<1x4x5x3xf32>) -> tensor<1x4x2x3xf32>
  return %y : tensor<1x4x2x3xf32>
}

// CHECK-LABEL: @heads_in_turn(
// CHECK: lite.gather(%arg1, {{.*}})
// CHECK: lite.batch_matmul({{.*}})
func.func @heads_in_turn(%q: tensor<1x4x2x5xf32>, %k: tensor<1x2x5x3xf32>) -> tensor<1x4x2x3xf32> {
  %i = lite.const dense<[0, 1, 0, 1]> : tensor<4xi32>
  %r = lite.gather(%k, %i) [axis = 1] : (tensor<1x2x5x3xf32>, tensor<4xi32>) -> tensor<1x4x5x3xf32>
  %y = lite.batch_matmul(%q, %r) : (tensor<1x4x2x5xf32>, tensor<1x4x5x3xf32>) -> tensor<1x4x2x3xf32>
  return %y : tensor<1x4x2x3xf32>
}

// CHECK-LABEL: @one_head_on_the_left(
// CHECK: lite.gather(%arg1, {{.*}})
// CHECK: lite.batch_matmul({{.*}})
func.func @one_head_on_the_left(%q: tensor<1x1x2x5xf32>, %k: tensor<1x2x5x3xf32>) -> tensor<1x4x2x3xf32> {
  %i = lite.const dense<[0, 0, 1, 1]> : tensor<4xi32>
  %r = lite.gather(%k, %i) [axis = 1] : (tensor<1x2x5x3xf32>, tensor<4xi32>) -> tensor<1x4x5x3xf32>
  %y = lite.batch_matmul(%q, %r) : (tensor<1x1x2x5xf32>, tensor<1x4x5x3xf32>) -> tensor<1x4x2x3xf32>
  return %y : tensor<1x4x2x3xf32>
}

// CHECK-LABEL: @transposed_left(
// CHECK: lite.gather(%arg1, {{.*}})
// CHECK: lite.batch_matmul({{.*}}) [adj_x = true]
func.func @transposed_left(%q: tensor<1x4x5x2xf32>, %k: tensor<1x2x5x3xf32>) -> tensor<1x4x2x3xf32> {
  %i = lite.const dense<[0, 0, 1, 1]> : tensor<4xi32>
  %r = lite.gather(%k, %i) [axis = 1] : (tensor<1x2x5x3xf32>, tensor<4xi32>) -> tensor<1x4x5x3xf32>
  %y = lite.batch_matmul(%q, %r) [adj_x = true] : (tensor<1x4x5x2xf32>, tensor<1x4x5x3xf32>) -> tensor<1x4x2x3xf32>
  return %y : tensor<1x4x2x3xf32>
}

// CHECK-LABEL: @rows_repeated_too(
// CHECK: lite.broadcast_to({{.*}})
// CHECK: lite.reshape({{.*}})
// CHECK: lite.batch_matmul({{.*}})
func.func @rows_repeated_too(%q: tensor<1x4x2x5xf32>, %k: tensor<1x2x1x1x3xf32>) -> tensor<1x4x2x3xf32> {
  %s = lite.const dense<[1, 2, 2, 5, 3]> : tensor<5xi32>
  %b = lite.broadcast_to(%k, %s) : (tensor<1x2x1x1x3xf32>, tensor<5xi32>) -> tensor<1x2x2x5x3xf32>
  %t = lite.const dense<[1, 4, 5, 3]> : tensor<4xi32>
  %r = lite.reshape(%b, %t) : (tensor<1x2x2x5x3xf32>, tensor<4xi32>) -> tensor<1x4x5x3xf32>
  %y = lite.batch_matmul(%q, %r) : (tensor<1x4x2x5xf32>, tensor<1x4x5x3xf32>) -> tensor<1x4x2x3xf32>
  return %y : tensor<1x4x2x3xf32>
}

// CHECK-LABEL: @other_rows(
// CHECK: lite.broadcast_to({{.*}})
// CHECK: lite.reshape({{.*}})
// CHECK: lite.batch_matmul({{.*}})
func.func @other_rows(%q: tensor<1x4x2x3xf32>, %k: tensor<1x2x1x5x3xf32>) -> tensor<1x4x2x5xf32> {
  %s = lite.const dense<[1, 2, 2, 5, 3]> : tensor<5xi32>
  %b = lite.broadcast_to(%k, %s) : (tensor<1x2x1x5x3xf32>, tensor<5xi32>) -> tensor<1x2x2x5x3xf32>
  %t = lite.const dense<[1, 4, 3, 5]> : tensor<4xi32>
  %r = lite.reshape(%b, %t) : (tensor<1x2x2x5x3xf32>, tensor<4xi32>) -> tensor<1x4x3x5xf32>
  %y = lite.batch_matmul(%q, %r) : (tensor<1x4x2x3xf32>, tensor<1x4x3x5xf32>) -> tensor<1x4x2x5xf32>
  return %y : tensor<1x4x2x5xf32>
}
