// RUN: graphkiln-opt --drop-broadcast %s | %check-ops %s

#n = #lite.dims<[1, 1, 1]>
#m = #lite.dims<[1, 1, 2]>

// CHECK-LABEL: @broadcast(
// CHECK: lite.add(%arg0, %arg1)
func.func @broadcast(%x: tensor<2x3xf32>, %row: tensor<3xf32>) -> tensor<2x3xf32> {
  %shape = lite.const dense<[2, 3]> : tensor<2xi32>
  %rows = lite.broadcast_to(%row, %shape) : (tensor<3xf32>, tensor<2xi32>) -> tensor<2x3xf32>
  %y = lite.add(%x, %rows) : (tensor<2x3xf32>, tensor<2x3xf32>) -> tensor<2x3xf32>
  return %y : tensor<2x3xf32>
}

// CHECK-LABEL: @tile(
// CHECK: lite.less(%arg1, %arg0)
func.func @tile(%x: tensor<2x3xf32>, %column: tensor<2x1xf32>) -> tensor<2x3xi1> {
  %counts = lite.const dense<[1, 3]> : tensor<2xi32>
  %columns = lite.tile(%column, %counts) : (tensor<2x1xf32>, tensor<2xi32>) -> tensor<2x3xf32>
  %y = lite.less(%columns, %x) : (tensor<2x3xf32>, tensor<2x3xf32>) -> tensor<2x3xi1>
  return %y : tensor<2x3xi1>
}

// CHECK-LABEL: @fill(
// CHECK: lite.mul(%arg0, {{.*}})
func.func @fill(%x: tensor<?x3xf32, #n>) -> tensor<?x3xf32, #n> {
  %size = lite.shape(%x) : (tensor<?x3xf32, #n>) -> tensor<2xi32>
  %value = lite.const dense<2.0> : tensor<f32>
  %twos = lite.fill(%size, %value) : (tensor<2xi32>, tensor<f32>) -> tensor<?x3xf32, #n>
  %y = lite.mul(%x, %twos) : (tensor<?x3xf32, #n>, tensor<?x3xf32, #n>) -> tensor<?x3xf32, #n>
  return %y : tensor<?x3xf32, #n>
}

// CHECK-LABEL: @squeezed(
// CHECK: lite.add(%arg0, %arg1)
func.func @squeezed(%x: tensor<1x3xf32>, %row: tensor<1x3xf32>) -> tensor<1x3xf32> {
  %shape = lite.const dense<[3]> : tensor<1xi32>
  %flat = lite.reshape(%row, %shape) : (tensor<1x3xf32>, tensor<1xi32>) -> tensor<3xf32>
  %y = lite.add(%x, %flat) : (tensor<1x3xf32>, tensor<3xf32>) -> tensor<1x3xf32>
  return %y : tensor<1x3xf32>
}

// CHECK-LABEL: @squeezed_for_the_result(
// CHECK: lite.reshape(%arg1, {{.*}})
// CHECK: lite.add(%arg0, {{.*}})
func.func @squeezed_for_the_result(%x: tensor<3xf32>, %row: tensor<1x3xf32>) -> tensor<3xf32> {
  %shape = lite.const dense<[3]> : tensor<1xi32>
  %flat = lite.reshape(%row, %shape) : (tensor<1x3xf32>, tensor<1xi32>) -> tensor<3xf32>
  %y = lite.add(%x, %flat) : (tensor<3xf32>, tensor<3xf32>) -> tensor<3xf32>
  return %y : tensor<3xf32>
}

// CHECK-LABEL: @row_as_a_column(
// CHECK: lite.reshape(%arg1, {{.*}})
// CHECK: lite.add(%arg0, {{.*}})
func.func @row_as_a_column(%x: tensor<3x3xf32>, %row: tensor<3xf32>) -> tensor<3x3xf32> {
  %shape = lite.const dense<[3, 1]> : tensor<2xi32>
  %column = lite.reshape(%row, %shape) : (tensor<3xf32>, tensor<2xi32>) -> tensor<3x1xf32>
  %y = lite.add(%x, %column) : (tensor<3x3xf32>, tensor<3x1xf32>) -> tensor<3x3xf32>
  return %y : tensor<3x3xf32>
}

// CHECK-LABEL: @gives_the_shape(
// CHECK: lite.broadcast_to(%arg1, {{.*}})
// CHECK: lite.add(%arg0, {{.*}})
func.func @gives_the_shape(%x: tensor<3xf32>, %row: tensor<3xf32>) -> tensor<2x3xf32> {
  %shape = lite.const dense<[2, 3]> : tensor<2xi32>
  %rows = lite.broadcast_to(%row, %shape) : (tensor<3xf32>, tensor<2xi32>) -> tensor<2x3xf32>
  %y = lite.add(%x, %rows) : (tensor<3xf32>, tensor<2x3xf32>) -> tensor<2x3xf32>
  return %y : tensor<2x3xf32>
}

// CHECK-LABEL: @may_give_the_shape(
// CHECK: lite.shape(%arg1)
// CHECK: lite.fill({{.*}})
// CHECK: lite.mul(%arg0, {{.*}})
func.func @may_give_the_shape(%x: tensor<?x3xf32, #n>, %like: tensor<?x3xf32, #m>) -> tensor<?x3xf32> {
  %size = lite.shape(%like) : (tensor<?x3xf32, #m>) -> tensor<2xi32>
  %value = lite.const dense<2.0> : tensor<f32>
  %twos = lite.fill(%size, %value) : (tensor<2xi32>, tensor<f32>) -> tensor<?x3xf32, #m>
  %y = lite.mul(%x, %twos) : (tensor<?x3xf32, #n>, tensor<?x3xf32, #m>) -> tensor<?x3xf32>
  return %y : tensor<?x3xf32>
}

// CHECK-LABEL: @tile_of_a_long_axis(
// CHECK: lite.tile(%arg1, {{.*}})
// CHECK: lite.add(%arg0, {{.*}})
func.func @tile_of_a_long_axis(%x: tensor<4xf32>, %half: tensor<2xf32>) -> tensor<4xf32> {
  %counts = lite.const dense<[2]> : tensor<1xi32>
  %both = lite.tile(%half, %counts) : (tensor<2xf32>, tensor<1xi32>) -> tensor<4xf32>
  %y = lite.add(%x, %both) : (tensor<4xf32>, tensor<4xf32>) -> tensor<4xf32>
  return %y : tensor<4xf32>
}

// CHECK-LABEL: @rank_beyond_the_kernel(
// CHECK: lite.broadcast_to(%arg1, {{.*}})
// CHECK: lite.less(%arg0, {{.*}})
func.func @rank_beyond_the_kernel(%x: tensor<2x1x1x1x2xf32>, %row: tensor<2xf32>) -> tensor<2x1x1x1x2xi1> {
  %shape = lite.const dense<[2, 1, 1, 1, 2]> : tensor<5xi32>
  %rows = lite.broadcast_to(%row, %shape) : (tensor<2xf32>, tensor<5xi32>) -> tensor<2x1x1x1x2xf32>
  %y = lite.less(%x, %rows) : (tensor<2x1x1x1x2xf32>, tensor<2x1x1x1x2xf32>) -> tensor<2x1x1x1x2xi1>
  return %y : tensor<2x1x1x1x2xi1>
}

// CHECK-LABEL: @input_of_prelu(
// CHECK: lite.broadcast_to(%arg0, {{.*}})
// CHECK: lite.prelu({{.*}}, %arg1)
func.func @input_of_prelu(%row: tensor<3xf32>, %slopes: tensor<2x3xf32>) -> tensor<2x3xf32> {
  %shape = lite.const dense<[2, 3]> : tensor<2xi32>
  %rows = lite.broadcast_to(%row, %shape) : (tensor<3xf32>, tensor<2xi32>) -> tensor<2x3xf32>
  %y = lite.prelu(%rows, %slopes) : (tensor<2x3xf32>, tensor<2x3xf32>) -> tensor<2x3xf32>
  return %y : tensor<2x3xf32>
}
