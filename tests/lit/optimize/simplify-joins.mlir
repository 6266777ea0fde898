// RUN: graphkiln-opt --simplify-joins %s | %check-ops %s

!fine = !quant.uniform<u8:f32, 0.25>
!coarse = !quant.uniform<u8:f32, 0.5>

// CHECK-LABEL: @nested(
// CHECK: lite.concatenation(%arg0, %arg1, %arg2)
func.func @nested(%a: tensor<2xf32>, %b: tensor<2xf32>, %c: tensor<2xf32>) -> tensor<6xf32> {
  %inner = lite.concatenation(%b, %c) : (tensor<2xf32>, tensor<2xf32>) -> tensor<4xf32>
  %y = lite.concatenation(%a, %inner) : (tensor<2xf32>, tensor<4xf32>) -> tensor<6xf32>
  return %y : tensor<6xf32>
}

// CHECK-LABEL: @empty_part(
// CHECK: lite.concatenation(%arg0, %arg2)
func.func @empty_part(%a: tensor<2xf32>, %b: tensor<0xf32>, %c: tensor<2xf32>) -> tensor<4xf32> {
  %y = lite.concatenation(%a, %b, %c) : (tensor<2xf32>, tensor<0xf32>, tensor<2xf32>) -> tensor<4xf32>
  return %y : tensor<4xf32>
}

// CHECK-LABEL: @nested_across(
// CHECK: lite.concatenation(%arg1, %arg2) [axis = 1]
// CHECK: lite.concatenation(%arg0, {{.*}})
func.func @nested_across(%a: tensor<2x2xf32>, %b: tensor<2x1xf32>, %c: tensor<2x1xf32>) -> tensor<4x2xf32> {
  %inner = lite.concatenation(%b, %c) [axis = 1] : (tensor<2x1xf32>, tensor<2x1xf32>) -> tensor<2x2xf32>
  %y = lite.concatenation(%a, %inner) : (tensor<2x2xf32>, tensor<2x2xf32>) -> tensor<4x2xf32>
  return %y : tensor<4x2xf32>
}

// CHECK-LABEL: @nested_and_shared(
// CHECK: lite.concatenation(%arg1, %arg2)
// CHECK: lite.concatenation(%arg0, {{.*}})
func.func @nested_and_shared(%a: tensor<2xf32>, %b: tensor<2xf32>, %c: tensor<2xf32>) -> (tensor<6xf32>, tensor<4xf32>) {
  %inner = lite.concatenation(%b, %c) : (tensor<2xf32>, tensor<2xf32>) -> tensor<4xf32>
  %y = lite.concatenation(%a, %inner) : (tensor<2xf32>, tensor<4xf32>) -> tensor<6xf32>
  return %y, %inner : tensor<6xf32>, tensor<4xf32>
}

// CHECK-LABEL: @too_long_for_xnnpack(
// CHECK: lite.concatenation(%arg0, %arg1, %arg0)
// CHECK: lite.concatenation(%arg1, {{.*}}, %arg1)
func.func @too_long_for_xnnpack(%a: tensor<2xf32>, %b: tensor<2xf32>) -> tensor<10xf32> {
  %inner = lite.concatenation(%a, %b, %a) : (tensor<2xf32>, tensor<2xf32>, tensor<2xf32>) -> tensor<6xf32>
  %y = lite.concatenation(%b, %inner, %b) : (tensor<2xf32>, tensor<6xf32>, tensor<2xf32>) -> tensor<10xf32>
  return %y : tensor<10xf32>
}

// CHECK-LABEL: @split_and_joined(
// CHECK: return %arg0
func.func @split_and_joined(%x: tensor<4x4xf32>) -> tensor<4x4xf32> {
  %axis = lite.const dense<-1> : tensor<i32>
  %a, %b = lite.split(%axis, %x) [num_splits = 2] : (tensor<i32>, tensor<4x4xf32>) -> (tensor<4x2xf32>, tensor<4x2xf32>)
  %y = lite.concatenation(%a, %b) [axis = 1] : (tensor<4x2xf32>, tensor<4x2xf32>) -> tensor<4x4xf32>
  return %y : tensor<4x4xf32>
}

// CHECK-LABEL: @joined_in_another_order(
// CHECK: lite.split({{.*}}, %arg0) [num_splits = 2]
// CHECK: lite.concatenation({{.*}}) [axis = 1]
func.func @joined_in_another_order(%x: tensor<4x4xf32>) -> tensor<4x4xf32> {
  %axis = lite.const dense<1> : tensor<i32>
  %a, %b = lite.split(%axis, %x) [num_splits = 2] : (tensor<i32>, tensor<4x4xf32>) -> (tensor<4x2xf32>, tensor<4x2xf32>)
  %y = lite.concatenation(%b, %a) [axis = 1] : (tensor<4x2xf32>, tensor<4x2xf32>) -> tensor<4x4xf32>
  return %y : tensor<4x4xf32>
}

// CHECK-LABEL: @joined_across(
// CHECK: lite.split({{.*}}, %arg0) [num_splits = 2]
// CHECK: lite.concatenation({{.*}})
func.func @joined_across(%x: tensor<4x4xf32>) -> tensor<8x2xf32> {
  %axis = lite.const dense<1> : tensor<i32>
  %a, %b = lite.split(%axis, %x) [num_splits = 2] : (tensor<i32>, tensor<4x4xf32>) -> (tensor<4x2xf32>, tensor<4x2xf32>)
  %y = lite.concatenation(%a, %b) : (tensor<4x2xf32>, tensor<4x2xf32>) -> tensor<8x2xf32>
  return %y : tensor<8x2xf32>
}

// CHECK-LABEL: @repacked_along_another_axis(
// CHECK: lite.transpose(%arg0, {{.*}})
func.func @repacked_along_another_axis(%x: tensor<2x2x2xf32>) -> tensor<2x2x2xf32> {
  %a, %b = lite.unpack(%x) [num = 2] : (tensor<2x2x2xf32>) -> (tensor<2x2xf32>, tensor<2x2xf32>)
  %y = lite.pack(%a, %b) [values_count = 2, axis = 2] : (tensor<2x2xf32>, tensor<2x2xf32>) -> tensor<2x2x2xf32>
  return %y : tensor<2x2x2xf32>
}

// CHECK-LABEL: @repacked_in_part(
// CHECK: lite.unpack(%arg0) [num = 3]
// CHECK: lite.pack({{.*}}) [values_count = 2]
func.func @repacked_in_part(%x: tensor<3x2xf32>) -> tensor<2x2xf32> {
  %a, %b, %c = lite.unpack(%x) [num = 3] : (tensor<3x2xf32>) -> (tensor<2xf32>, tensor<2xf32>, tensor<2xf32>)
  %y = lite.pack(%a, %b) [values_count = 2] : (tensor<2xf32>, tensor<2xf32>) -> tensor<2x2xf32>
  return %y : tensor<2x2xf32>
}

// CHECK-LABEL: @repacked_in_another_order(
// CHECK: lite.unpack(%arg0) [num = 2]
// CHECK: lite.pack({{.*}}) [values_count = 2]
func.func @repacked_in_another_order(%x: tensor<2x2xf32>) -> tensor<2x2xf32> {
  %a, %b = lite.unpack(%x) [num = 2] : (tensor<2x2xf32>) -> (tensor<2xf32>, tensor<2xf32>)
  %y = lite.pack(%b, %a) [values_count = 2] : (tensor<2xf32>, tensor<2xf32>) -> tensor<2x2xf32>
  return %y : tensor<2x2xf32>
}

// CHECK-LABEL: @unpacked_again(
// CHECK: return %arg0, %arg1
func.func @unpacked_again(%a: tensor<2xf32>, %b: tensor<2xf32>) -> (tensor<2xf32>, tensor<2xf32>) {
  %both = lite.pack(%a, %b) [values_count = 2] : (tensor<2xf32>, tensor<2xf32>) -> tensor<2x2xf32>
  %y, %z = lite.unpack(%both) [num = 2] : (tensor<2x2xf32>) -> (tensor<2xf32>, tensor<2xf32>)
  return %y, %z : tensor<2xf32>, tensor<2xf32>
}

// CHECK-LABEL: @unpacked_across(
// CHECK: lite.pack(%arg0, %arg1) [values_count = 2]
// CHECK: lite.unpack({{.*}}) [num = 2, axis = 1]
func.func @unpacked_across(%a: tensor<2xf32>, %b: tensor<2xf32>) -> (tensor<2xf32>, tensor<2xf32>) {
  %both = lite.pack(%a, %b) [values_count = 2] : (tensor<2xf32>, tensor<2xf32>) -> tensor<2x2xf32>
  %y, %z = lite.unpack(%both) [num = 2, axis = 1] : (tensor<2x2xf32>) -> (tensor<2xf32>, tensor<2xf32>)
  return %y, %z : tensor<2xf32>, tensor<2xf32>
}

// CHECK-LABEL: @cut_elsewhere(
// CHECK: lite.concatenation(%arg0, %arg1)
// CHECK: lite.split({{.*}}) [num_splits = 2]
func.func @cut_elsewhere(%a: tensor<1xf32>, %b: tensor<3xf32>) -> (tensor<2xf32>, tensor<2xf32>) {
  %both = lite.concatenation(%a, %b) : (tensor<1xf32>, tensor<3xf32>) -> tensor<4xf32>
  %axis = lite.const dense<0> : tensor<i32>
  %y, %z = lite.split(%axis, %both) [num_splits = 2] : (tensor<i32>, tensor<4xf32>) -> (tensor<2xf32>, tensor<2xf32>)
  return %y, %z : tensor<2xf32>, tensor<2xf32>
}

// CHECK-LABEL: @reshaped_pack(
// CHECK: lite.concatenation(%arg0, %arg1) [axis = 1]
// CHECK: lite.reshape({{.*}})
func.func @reshaped_pack(%a: tensor<2x2xf32>, %b: tensor<2x2xf32>) -> tensor<8xf32> {
  %both = lite.pack(%a, %b) [values_count = 2, axis = 1] : (tensor<2x2xf32>, tensor<2x2xf32>) -> tensor<2x2x2xf32>
  %shape = lite.const dense<[8]> : tensor<1xi32>
  %y = lite.reshape(%both, %shape) : (tensor<2x2x2xf32>, tensor<1xi32>) -> tensor<8xf32>
  return %y : tensor<8xf32>
}

// CHECK-LABEL: @reshaped_pack_that_interleaves(
// CHECK: lite.pack(%arg0, %arg1) [values_count = 2, axis = 2]
// CHECK: lite.reshape({{.*}})
func.func @reshaped_pack_that_interleaves(%a: tensor<2x2xf32>, %b: tensor<2x2xf32>) -> tensor<8xf32> {
  %both = lite.pack(%a, %b) [values_count = 2, axis = 2] : (tensor<2x2xf32>, tensor<2x2xf32>) -> tensor<2x2x2xf32>
  %shape = lite.const dense<[8]> : tensor<1xi32>
  %y = lite.reshape(%both, %shape) : (tensor<2x2x2xf32>, tensor<1xi32>) -> tensor<8xf32>
  return %y : tensor<8xf32>
}

// CHECK-LABEL: @expanded_parts(
// CHECK: lite.concatenation(%arg0, %arg1) [axis = 1]
// CHECK: lite.reshape({{.*}})
func.func @expanded_parts(%a: tensor<2x2xf32>, %b: tensor<2x2xf32>) -> tensor<2x2x2xf32> {
  %shape = lite.const dense<[2, 1, 2]> : tensor<3xi32>
  %first = lite.reshape(%a, %shape) : (tensor<2x2xf32>, tensor<3xi32>) -> tensor<2x1x2xf32>
  %second = lite.reshape(%b, %shape) : (tensor<2x2xf32>, tensor<3xi32>) -> tensor<2x1x2xf32>
  %y = lite.concatenation(%first, %second) [axis = 1] : (tensor<2x1x2xf32>, tensor<2x1x2xf32>) -> tensor<2x2x2xf32>
  return %y : tensor<2x2x2xf32>
}

// CHECK-LABEL: @expanded_at_the_end(
// CHECK: lite.pack(%arg0, %arg1) [values_count = 2, axis = 1]
func.func @expanded_at_the_end(%a: tensor<2xf32>, %b: tensor<2xf32>) -> tensor<2x2xf32> {
  %shape = lite.const dense<[2, 1]> : tensor<2xi32>
  %first = lite.reshape(%a, %shape) : (tensor<2xf32>, tensor<2xi32>) -> tensor<2x1xf32>
  %second = lite.reshape(%b, %shape) : (tensor<2xf32>, tensor<2xi32>) -> tensor<2x1xf32>
  %y = lite.concatenation(%first, %second) [axis = 1] : (tensor<2x1xf32>, tensor<2x1xf32>) -> tensor<2x2xf32>
  return %y : tensor<2x2xf32>
}

// CHECK-LABEL: @reshaped_parts(
// CHECK: lite.reshape(%arg0, {{.*}})
// CHECK: lite.reshape(%arg1, {{.*}})
// CHECK: lite.concatenation({{.*}}) [axis = 1]
func.func @reshaped_parts(%a: tensor<4xf32>, %b: tensor<4xf32>) -> tensor<2x2x2xf32> {
  %shape = lite.const dense<[2, 1, 2]> : tensor<3xi32>
  %first = lite.reshape(%a, %shape) : (tensor<4xf32>, tensor<3xi32>) -> tensor<2x1x2xf32>
  %second = lite.reshape(%b, %shape) : (tensor<4xf32>, tensor<3xi32>) -> tensor<2x1x2xf32>
  %y = lite.concatenation(%first, %second) [axis = 1] : (tensor<2x1x2xf32>, tensor<2x1x2xf32>) -> tensor<2x2x2xf32>
  return %y : tensor<2x2x2xf32>
}

// CHECK-LABEL: @unstacked_and_joined(
// CHECK: lite.reshape(%arg0, {{.*}})
func.func @unstacked_and_joined(%x: tensor<2x2x2xf32>) -> tensor<2x4xf32> {
  %a, %b = lite.unpack(%x) [num = 2, axis = 1] : (tensor<2x2x2xf32>) -> (tensor<2x2xf32>, tensor<2x2xf32>)
  %y = lite.concatenation(%a, %b) [axis = 1] : (tensor<2x2xf32>, tensor<2x2xf32>) -> tensor<2x4xf32>
  return %y : tensor<2x4xf32>
}

// The result has the shape of a reshape, but another order.
// CHECK-LABEL: @reshape_unstack_concat(
// CHECK: lite.reshape(%arg0, {{.*}})
// CHECK: lite.unpack({{.*}}) [num = 2, axis = 1]
// CHECK: lite.concatenation({{.*}})
func.func @reshape_unstack_concat(%x: tensor<8xf32>) -> tensor<4x2xf32> {
  %shape = lite.const dense<[2, 2, 2]> : tensor<3xi32>
  %cube = lite.reshape(%x, %shape) : (tensor<8xf32>, tensor<3xi32>) -> tensor<2x2x2xf32>
  %a, %b = lite.unpack(%cube) [num = 2, axis = 1] : (tensor<2x2x2xf32>) -> (tensor<2x2xf32>, tensor<2x2xf32>)
  %y = lite.concatenation(%a, %b) : (tensor<2x2xf32>, tensor<2x2xf32>) -> tensor<4x2xf32>
  return %y : tensor<4x2xf32>
}

// CHECK-LABEL: @rescales(
// CHECK: lite.split({{.*}}, %arg0) [num_splits = 2]
// CHECK: lite.concatenation({{.*}})
func.func @rescales(%x: tensor<4x!fine>) -> tensor<4x!coarse> {
  %axis = lite.const dense<0> : tensor<i32>
  %a, %b = lite.split(%axis, %x) [num_splits = 2] : (tensor<i32>, tensor<4x!fine>) -> (tensor<2x!fine>, tensor<2x!fine>)
  %y = lite.concatenation(%a, %b) : (tensor<2x!fine>, tensor<2x!fine>) -> tensor<4x!coarse>
  return %y : tensor<4x!coarse>
}
