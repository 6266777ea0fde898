// RUN: graphkiln-opt --simplify-slices %s | %check-ops %s

#n = #lite.dims<[1, 1, 1]>
#m = #lite.dims<[1, 1, 2]>

// CHECK-LABEL: @two_in_a_row(
// CHECK: lite.slice(%arg0, {{.*}})
func.func @two_in_a_row(%x: tensor<4x4xf32>) -> tensor<2x2xf32> {
  %begin = lite.const dense<[1, 0]> : tensor<2xi32>
  %size = lite.const dense<[3, 4]> : tensor<2xi32>
  %inner = lite.slice(%x, %begin, %size) : (tensor<4x4xf32>, tensor<2xi32>, tensor<2xi32>) -> tensor<3x4xf32>
  %begin2 = lite.const dense<[1, -2]> : tensor<2xi32>
  %step = lite.const dense<[1, 1]> : tensor<2xi32>
  %y = lite.strided_slice(%inner, %begin2, %size, %step) : (tensor<3x4xf32>, tensor<2xi32>, tensor<2xi32>, tensor<2xi32>) -> tensor<2x2xf32>
  return %y : tensor<2x2xf32>
}

// CHECK-LABEL: @with_a_step(
// CHECK: lite.strided_slice(%arg0, {{.*}})
// CHECK: lite.slice({{.*}})
func.func @with_a_step(%x: tensor<6xf32>) -> tensor<2xf32> {
  %begin = lite.const dense<[0]> : tensor<1xi32>
  %end = lite.const dense<[6]> : tensor<1xi32>
  %step = lite.const dense<[2]> : tensor<1xi32>
  %inner = lite.strided_slice(%x, %begin, %end, %step) : (tensor<6xf32>, tensor<1xi32>, tensor<1xi32>, tensor<1xi32>) -> tensor<3xf32>
  %begin2 = lite.const dense<[1]> : tensor<1xi32>
  %y = lite.slice(%inner, %begin2, %step) : (tensor<3xf32>, tensor<1xi32>, tensor<1xi32>) -> tensor<2xf32>
  return %y : tensor<2xf32>
}

// CHECK-LABEL: @drops_an_axis(
// CHECK: lite.strided_slice(%arg0, {{.*}}) [shrink_axis_mask = 1]
// CHECK: lite.slice({{.*}})
func.func @drops_an_axis(%x: tensor<4x4xf32>) -> tensor<2xf32> {
  %begin = lite.const dense<[1]> : tensor<1xi32>
  %end = lite.const dense<[2]> : tensor<1xi32>
  %row = lite.strided_slice(%x, %begin, %end, %begin) [shrink_axis_mask = 1] : (tensor<4x4xf32>, tensor<1xi32>, tensor<1xi32>, tensor<1xi32>) -> tensor<4xf32>
  %y = lite.slice(%row, %begin, %end) : (tensor<4xf32>, tensor<1xi32>, tensor<1xi32>) -> tensor<2xf32>
  return %y : tensor<2xf32>
}

// CHECK-LABEL: @dynamic(
// CHECK: lite.slice(%arg0, {{.*}})
// CHECK: lite.slice({{.*}})
func.func @dynamic(%x: tensor<?xf32, #n>) -> tensor<?xf32> {
  %begin = lite.const dense<[1]> : tensor<1xi32>
  %size = lite.const dense<[-1]> : tensor<1xi32>
  %inner = lite.slice(%x, %begin, %size) : (tensor<?xf32, #n>, tensor<1xi32>, tensor<1xi32>) -> tensor<?xf32>
  %y = lite.slice(%inner, %begin, %size) : (tensor<?xf32>, tensor<1xi32>, tensor<1xi32>) -> tensor<?xf32>
  return %y : tensor<?xf32>
}

// CHECK-LABEL: @part_of_a_concatenation(
// CHECK: return %arg1
func.func @part_of_a_concatenation(%a: tensor<2xf32>, %b: tensor<3xf32>) -> tensor<3xf32> {
  %both = lite.concatenation(%a, %b) : (tensor<2xf32>, tensor<3xf32>) -> tensor<5xf32>
  %begin = lite.const dense<[2]> : tensor<1xi32>
  %size = lite.const dense<[3]> : tensor<1xi32>
  %y = lite.slice(%both, %begin, %size) : (tensor<5xf32>, tensor<1xi32>, tensor<1xi32>) -> tensor<3xf32>
  return %y : tensor<3xf32>
}

// CHECK-LABEL: @part_of_a_pack(
// CHECK: return %arg1
func.func @part_of_a_pack(%a: tensor<2xf32>, %b: tensor<2xf32>) -> tensor<2xf32> {
  %both = lite.pack(%a, %b) [values_count = 2] : (tensor<2xf32>, tensor<2xf32>) -> tensor<2x2xf32>
  %begin = lite.const dense<[1]> : tensor<1xi32>
  %end = lite.const dense<[2]> : tensor<1xi32>
  %y = lite.strided_slice(%both, %begin, %end, %begin) [shrink_axis_mask = 1] : (tensor<2x2xf32>, tensor<1xi32>, tensor<1xi32>, tensor<1xi32>) -> tensor<2xf32>
  return %y : tensor<2xf32>
}

// CHECK-LABEL: @size_of_a_permuted_shape(
// CHECK: lite.gather(%arg0, {{.*}})
func.func @size_of_a_permuted_shape(%sizes: tensor<4xi32>) -> tensor<i32> {
  %index = lite.const dense<[0, 3, 1, 2]> : tensor<4xi32>
  %permuted = lite.gather(%sizes, %index) : (tensor<4xi32>, tensor<4xi32>) -> tensor<4xi32>
  %begin = lite.const dense<[1]> : tensor<1xi32>
  %end = lite.const dense<[2]> : tensor<1xi32>
  %y = lite.strided_slice(%permuted, %begin, %end, %begin) [shrink_axis_mask = 1] : (tensor<4xi32>, tensor<1xi32>, tensor<1xi32>, tensor<1xi32>) -> tensor<i32>
  return %y : tensor<i32>
}

// CHECK-LABEL: @part_of_gathered_rows(
// CHECK: lite.gather(%arg0, {{.*}})
// CHECK: lite.gather({{.*}}) [axis = 1]
func.func @part_of_gathered_rows(%x: tensor<2x2xf32>) -> tensor<2xf32> {
  %index = lite.const dense<[1, 0]> : tensor<2xi32>
  %rows = lite.gather(%x, %index) : (tensor<2x2xf32>, tensor<2xi32>) -> tensor<2x2xf32>
  %index2 = lite.const dense<0> : tensor<i32>
  %y = lite.gather(%rows, %index2) [axis = 1] : (tensor<2x2xf32>, tensor<i32>) -> tensor<2xf32>
  return %y : tensor<2xf32>
}

// CHECK-LABEL: @computed_index(
// CHECK: lite.gather(%arg0, {{.*}})
// CHECK: lite.gather({{.*}}, %arg1)
func.func @computed_index(%x: tensor<4xf32>, %i: tensor<1xi32>) -> tensor<1xf32> {
  %index = lite.const dense<[0, 3, 1, 2]> : tensor<4xi32>
  %permuted = lite.gather(%x, %index) : (tensor<4xf32>, tensor<4xi32>) -> tensor<4xf32>
  %y = lite.gather(%permuted, %i) : (tensor<4xf32>, tensor<1xi32>) -> tensor<1xf32>
  return %y : tensor<1xf32>
}

// CHECK-LABEL: @all_overwritten(
// CHECK: return %arg1
func.func @all_overwritten(%x: tensor<?x2xf32, #n>, %update: tensor<?x2xf32, #n>, %begin: tensor<2xi32>) -> tensor<?x2xf32, #n> {
  %y = lite.dynamic_update_slice(%x, %update, %begin) : (tensor<?x2xf32, #n>, tensor<?x2xf32, #n>, tensor<2xi32>) -> tensor<?x2xf32, #n>
  return %y : tensor<?x2xf32, #n>
}

// CHECK-LABEL: @some_may_stay(
// CHECK: lite.dynamic_update_slice(%arg0, %arg1, %arg2)
func.func @some_may_stay(%x: tensor<?x2xf32, #n>, %update: tensor<?x2xf32, #m>, %begin: tensor<2xi32>) -> tensor<?x2xf32, #n> {
  %y = lite.dynamic_update_slice(%x, %update, %begin) : (tensor<?x2xf32, #n>, tensor<?x2xf32, #m>, tensor<2xi32>) -> tensor<?x2xf32, #n>
  return %y : tensor<?x2xf32, #n>
}

// CHECK-LABEL: @across_two_parts(
// CHECK: lite.concatenation(%arg0, %arg1)
// CHECK: lite.slice({{.*}})
func.func @across_two_parts(%a: tensor<2xf32>, %b: tensor<2xf32>) -> tensor<2xf32> {
  %both = lite.concatenation(%a, %b) : (tensor<2xf32>, tensor<2xf32>) -> tensor<4xf32>
  %begin = lite.const dense<[1]> : tensor<1xi32>
  %size = lite.const dense<[2]> : tensor<1xi32>
  %y = lite.slice(%both, %begin, %size) : (tensor<4xf32>, tensor<1xi32>, tensor<1xi32>) -> tensor<2xf32>
  return %y : tensor<2xf32>
}

// CHECK-LABEL: @across_a_pack(
// CHECK: lite.pack(%arg0, %arg1) [values_count = 2]
// CHECK: lite.slice({{.*}})
func.func @across_a_pack(%a: tensor<2xf32>, %b: tensor<2xf32>) -> tensor<2x1xf32> {
  %both = lite.pack(%a, %b) [values_count = 2] : (tensor<2xf32>, tensor<2xf32>) -> tensor<2x2xf32>
  %begin = lite.const dense<[0, 1]> : tensor<2xi32>
  %size = lite.const dense<[2, 1]> : tensor<2xi32>
  %y = lite.slice(%both, %begin, %size) : (tensor<2x2xf32>, tensor<2xi32>, tensor<2xi32>) -> tensor<2x1xf32>
  return %y : tensor<2x1xf32>
}
