// RUN: graphkiln-opt --simplify-reshapes %s | %check-ops %s

!q = !quant.uniform<i8:f32, 0.25:3>
!r = !quant.uniform<i8:f32, 0.5>
#n = #lite.dims<[1, 1, 1]>
#nm = #lite.dims<[1, 1, 1, 1, 1, 2]>
#mn = #lite.dims<[1, 1, 2, 1, 1, 1]>

// CHECK-LABEL: @idle(
// CHECK: return %arg0
func.func @idle(%x: tensor<?x3xf32>) -> tensor<?x3xf32> {
  %shape = lite.const dense<[-1, 3]> : tensor<2xi32>
  %y = lite.reshape(%x, %shape) : (tensor<?x3xf32>, tensor<2xi32>) -> tensor<?x3xf32>
  return %y : tensor<?x3xf32>
}

// CHECK-LABEL: @two_in_a_row(
// CHECK: lite.reshape(%arg0, {{.*}})
func.func @two_in_a_row(%x: tensor<2x3xf32>) -> tensor<3x2xf32> {
  %shape = lite.const dense<[6]> : tensor<1xi32>
  %flat = lite.reshape(%x, %shape) : (tensor<2x3xf32>, tensor<1xi32>) -> tensor<6xf32>
  %shape2 = lite.const dense<[3, 2]> : tensor<2xi32>
  %y = lite.reshape(%flat, %shape2) : (tensor<6xf32>, tensor<2xi32>) -> tensor<3x2xf32>
  return %y : tensor<3x2xf32>
}

// With no rows, the flat tensor no longer tells how long a row is.
// CHECK-LABEL: @the_rest_beside_an_open_size(
// CHECK: lite.shape(%arg2)
// CHECK: %[[MIDDLE:.*]] = lite.reshape(%arg0, {{.*}})
// CHECK: lite.shape(%arg1)
// CHECK: lite.strided_slice(
// CHECK: lite.pack(
// CHECK: lite.reshape(%[[MIDDLE]], {{.*}})
func.func @the_rest_beside_an_open_size(%x: tensor<?x9xf32>, %like: tensor<?x?xf32, #nm>, %cube: tensor<?x?x?xf32>) -> tensor<?x?xf32> {
  %size = lite.shape(%cube) : (tensor<?x?x?xf32>) -> tensor<3xi32>
  %middle = lite.reshape(%x, %size) : (tensor<?x9xf32>, tensor<3xi32>) -> tensor<?x?x?xf32>
  %sizes = lite.shape(%like) : (tensor<?x?xf32, #nm>) -> tensor<2xi32>
  %zero = lite.const dense<0> : tensor<1xi32>
  %one = lite.const dense<1> : tensor<1xi32>
  %rows = lite.strided_slice(%sizes, %zero, %one, %one) [shrink_axis_mask = 1] : (tensor<2xi32>, tensor<1xi32>, tensor<1xi32>, tensor<1xi32>) -> tensor<i32>
  %rest = lite.const dense<-1> : tensor<i32>
  %shape = lite.pack(%rows, %rest) [values_count = 2] : (tensor<i32>, tensor<i32>) -> tensor<2xi32>
  %y = lite.reshape(%middle, %shape) : (tensor<?x?x?xf32>, tensor<2xi32>) -> tensor<?x?xf32>
  return %y : tensor<?x?xf32>
}

// CHECK-LABEL: @there_and_back(
// CHECK: return %arg0
func.func @there_and_back(%x: tensor<?x?xf32, #nm>) -> tensor<?x?xf32, #nm> {
  %axis = lite.const dense<0> : tensor<i32>
  %wide = lite.expand_dims(%x, %axis) : (tensor<?x?xf32, #nm>, tensor<i32>) -> tensor<1x?x?xf32, #nm>
  %y = lite.squeeze(%wide) [squeeze_dims = array<i64: 0>] : (tensor<1x?x?xf32, #nm>) -> tensor<?x?xf32, #nm>
  return %y : tensor<?x?xf32, #nm>
}

// CHECK-LABEL: @computed_shape(
// CHECK: lite.reshape(%arg0, {{.*}})
func.func @computed_shape(%x: tensor<?x2x2xf32, #n>, %like: tensor<?x4xf32, #n>) -> tensor<?x4xf32, #n> {
  %size = lite.shape(%like) : (tensor<?x4xf32, #n>) -> tensor<2xi32>
  %y = lite.reshape(%x, %size) : (tensor<?x2x2xf32, #n>, tensor<2xi32>) -> tensor<?x4xf32, #n>
  return %y : tensor<?x4xf32, #n>
}

// CHECK-LABEL: @two_dynamic_sizes(
// CHECK: lite.shape(%arg1)
// CHECK: lite.reshape(%arg0, {{.*}})
func.func @two_dynamic_sizes(%x: tensor<?x?xf32, #nm>, %like: tensor<?x?xf32, #mn>) -> tensor<?x?xf32, #mn> {
  %size = lite.shape(%like) : (tensor<?x?xf32, #mn>) -> tensor<2xi32>
  %y = lite.reshape(%x, %size) : (tensor<?x?xf32, #nm>, tensor<2xi32>) -> tensor<?x?xf32, #mn>
  return %y : tensor<?x?xf32, #mn>
}

// CHECK-LABEL: @empty(
// CHECK: lite.expand_dims(%arg0, {{.*}})
func.func @empty(%x: tensor<0x2xf32>) -> tensor<1x0x2xf32> {
  %axis = lite.const dense<0> : tensor<i32>
  %y = lite.expand_dims(%x, %axis) : (tensor<0x2xf32>, tensor<i32>) -> tensor<1x0x2xf32>
  return %y : tensor<1x0x2xf32>
}

// CHECK-LABEL: @relabels(
// CHECK: lite.reshape(%arg0, {{.*}})
func.func @relabels(%x: tensor<4x!q>) -> tensor<4x!r> {
  %shape = lite.const dense<[4]> : tensor<1xi32>
  %y = lite.reshape(%x, %shape) : (tensor<4x!q>, tensor<1xi32>) -> tensor<4x!r>
  return %y : tensor<4x!r>
}
