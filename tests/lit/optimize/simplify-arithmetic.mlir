// RUN: graphkiln-opt --simplify-arithmetic %s | %check-ops %s

!q = !quant.uniform<i8:f32, 0.25:3>
!r = !quant.uniform<i8:f32, 0.5>
#n = #lite.dims<[1, 1, 1]>

// CHECK-LABEL: @neutral(
// CHECK: return %arg0
func.func @neutral(%x: tensor<4xf32>) -> tensor<4xf32> {
  %c = lite.const dense<1.0> : tensor<4xf32>
  %same = lite.mul(%c, %x) : (tensor<4xf32>, tensor<4xf32>) -> tensor<4xf32>
  %c2 = lite.const dense<0.0> : tensor<f32>
  %still = lite.sub(%same, %c2) : (tensor<4xf32>, tensor<f32>) -> tensor<4xf32>
  %y = lite.maximum(%still, %still) : (tensor<4xf32>, tensor<4xf32>) -> tensor<4xf32>
  return %y : tensor<4xf32>
}

// CHECK-LABEL: @zero_minus(
// CHECK: lite.sub({{.*}}, %arg0)
func.func @zero_minus(%x: tensor<4xf32>) -> tensor<4xf32> {
  %c = lite.const dense<0.0> : tensor<f32>
  %y = lite.sub(%c, %x) : (tensor<f32>, tensor<4xf32>) -> tensor<4xf32>
  return %y : tensor<4xf32>
}

// An infinity or a NaN would give NaN.
// CHECK-LABEL: @times_zero(
// CHECK: lite.mul(%arg0, {{.*}})
func.func @times_zero(%x: tensor<4xf32>) -> tensor<4xf32> {
  %c = lite.const dense<0.0> : tensor<f32>
  %y = lite.mul(%x, %c) : (tensor<4xf32>, tensor<f32>) -> tensor<4xf32>
  return %y : tensor<4xf32>
}

// CHECK-LABEL: @neutral_with_an_activation(
// CHECK: lite.add(%arg0, {{.*}}) [activation = relu]
func.func @neutral_with_an_activation(%x: tensor<4xf32>) -> tensor<4xf32> {
  %c = lite.const dense<0.0> : tensor<f32>
  %y = lite.add(%x, %c) [activation = relu] : (tensor<4xf32>, tensor<f32>) -> tensor<4xf32>
  return %y : tensor<4xf32>
}

// CHECK-LABEL: @neutral_grows_the_shape(
// CHECK: lite.add(%arg0, {{.*}})
func.func @neutral_grows_the_shape(%x: tensor<1xf32>) -> tensor<4xf32> {
  %c = lite.const dense<0.0> : tensor<4xf32>
  %y = lite.add(%x, %c) : (tensor<1xf32>, tensor<4xf32>) -> tensor<4xf32>
  return %y : tensor<4xf32>
}

// CHECK-LABEL: @neutral_may_grow_the_shape(
// CHECK: lite.add(%arg0, {{.*}})
func.func @neutral_may_grow_the_shape(%x: tensor<?xf32, #n>) -> tensor<3xf32> {
  %c = lite.const dense<0.0> : tensor<3xf32>
  %y = lite.add(%x, %c) : (tensor<?xf32, #n>, tensor<3xf32>) -> tensor<3xf32>
  return %y : tensor<3xf32>
}

// CHECK-LABEL: @neutral_rescales(
// CHECK: lite.add(%arg0, {{.*}})
func.func @neutral_rescales(%x: tensor<4x!q>) -> tensor<4x!r> {
  %c = lite.const dense<0> : tensor<i8> as tensor<!r>
  %y = lite.add(%x, %c) : (tensor<4x!q>, tensor<!r>) -> tensor<4x!r>
  return %y : tensor<4x!r>
}

// CHECK-LABEL: @twice_negated(
// CHECK: return %arg0
func.func @twice_negated(%x: tensor<4xf32>) -> tensor<4xf32> {
  %opposite = lite.neg(%x) : (tensor<4xf32>) -> tensor<4xf32>
  %y = lite.neg(%opposite) : (tensor<4xf32>) -> tensor<4xf32>
  return %y : tensor<4xf32>
}

// CHECK-LABEL: @twice_denied(
// CHECK: return %arg0
func.func @twice_denied(%x: tensor<4xi1>) -> tensor<4xi1> {
  %opposite = lite.logical_not(%x) : (tensor<4xi1>) -> tensor<4xi1>
  %y = lite.logical_not(%opposite) : (tensor<4xi1>) -> tensor<4xi1>
  return %y : tensor<4xi1>
}

// CHECK-LABEL: @adds_a_negation(
// CHECK: lite.sub(%arg1, %arg0)
func.func @adds_a_negation(%a: tensor<4xf32>, %b: tensor<4xf32>) -> tensor<4xf32> {
  %opposite = lite.neg(%a) : (tensor<4xf32>) -> tensor<4xf32>
  %y = lite.add(%opposite, %b) : (tensor<4xf32>, tensor<4xf32>) -> tensor<4xf32>
  return %y : tensor<4xf32>
}

// CHECK-LABEL: @shared_negation(
// CHECK: lite.neg(%arg0)
// CHECK: lite.add({{.*}}, %arg1)
func.func @shared_negation(%a: tensor<4xf32>, %b: tensor<4xf32>) -> (tensor<4xf32>, tensor<4xf32>) {
  %opposite = lite.neg(%a) : (tensor<4xf32>) -> tensor<4xf32>
  %y = lite.add(%opposite, %b) : (tensor<4xf32>, tensor<4xf32>) -> tensor<4xf32>
  return %y, %opposite : tensor<4xf32>, tensor<4xf32>
}

// CHECK-LABEL: @power_of_two(
// CHECK: lite.mul(%arg0, %arg0)
func.func @power_of_two(%x: tensor<4xf32>) -> tensor<4xf32> {
  %c = lite.const dense<2.0> : tensor<f32>
  %y = lite.pow(%x, %c) : (tensor<4xf32>, tensor<f32>) -> tensor<4xf32>
  return %y : tensor<4xf32>
}

// CHECK-LABEL: @power_of_three(
// CHECK: lite.pow(%arg0, {{.*}})
func.func @power_of_three(%x: tensor<4xf32>) -> tensor<4xf32> {
  %c = lite.const dense<3.0> : tensor<f32>
  %y = lite.pow(%x, %c) : (tensor<4xf32>, tensor<f32>) -> tensor<4xf32>
  return %y : tensor<4xf32>
}

// CHECK-LABEL: @squared_difference(
// CHECK: lite.squared_difference(%arg0, %arg1)
func.func @squared_difference(%a: tensor<2x4xf32>, %b: tensor<4xf32>) -> tensor<2x4xf32> {
  %difference = lite.sub(%a, %b) : (tensor<2x4xf32>, tensor<4xf32>) -> tensor<2x4xf32>
  %y = lite.square(%difference) : (tensor<2x4xf32>) -> tensor<2x4xf32>
  return %y : tensor<2x4xf32>
}

// CHECK-LABEL: @shared_difference(
// CHECK: lite.sub(%arg0, %arg1)
// CHECK: lite.square({{.*}})
func.func @shared_difference(%a: tensor<4xf32>, %b: tensor<4xf32>) -> (tensor<4xf32>, tensor<4xf32>) {
  %difference = lite.sub(%a, %b) : (tensor<4xf32>, tensor<4xf32>) -> tensor<4xf32>
  %y = lite.square(%difference) : (tensor<4xf32>) -> tensor<4xf32>
  return %y, %difference : tensor<4xf32>, tensor<4xf32>
}

// CHECK-LABEL: @difference_broadcasts_at_rank_five(
// CHECK: lite.sub(%arg0, %arg1)
// CHECK: lite.square({{.*}})
func.func @difference_broadcasts_at_rank_five(%a: tensor<2x1x1x1x4xf32>, %b: tensor<4xf32>) -> tensor<2x1x1x1x4xf32> {
  %difference = lite.sub(%a, %b) : (tensor<2x1x1x1x4xf32>, tensor<4xf32>) -> tensor<2x1x1x1x4xf32>
  %y = lite.square(%difference) : (tensor<2x1x1x1x4xf32>) -> tensor<2x1x1x1x4xf32>
  return %y : tensor<2x1x1x1x4xf32>
}

// CHECK-LABEL: @inverse_root(
// CHECK: lite.exp(%arg0)
// CHECK: lite.rsqrt({{.*}})
func.func @inverse_root(%x: tensor<8xf32>) -> tensor<8xf32> {
  %positive = lite.exp(%x) : (tensor<8xf32>) -> tensor<8xf32>
  %root = lite.sqrt(%positive) : (tensor<8xf32>) -> tensor<8xf32>
  %c = lite.const dense<1.0> : tensor<f32>
  %y = lite.div(%c, %root) : (tensor<f32>, tensor<8xf32>) -> tensor<8xf32>
  return %y : tensor<8xf32>
}

// CHECK-LABEL: @divided_by_a_root(
// CHECK: lite.abs(%arg1)
// CHECK: lite.rsqrt({{.*}})
// CHECK: lite.mul(%arg0, {{.*}})
func.func @divided_by_a_root(%a: tensor<8xf32>, %b: tensor<8xf32>) -> tensor<8xf32> {
  %size = lite.abs(%b) : (tensor<8xf32>) -> tensor<8xf32>
  %root = lite.sqrt(%size) : (tensor<8xf32>) -> tensor<8xf32>
  %y = lite.div(%a, %root) : (tensor<8xf32>, tensor<8xf32>) -> tensor<8xf32>
  return %y : tensor<8xf32>
}

// CHECK-LABEL: @shared_root(
// CHECK: lite.abs(%arg1)
// CHECK: lite.sqrt({{.*}})
// CHECK: lite.div(%arg0, {{.*}})
func.func @shared_root(%a: tensor<8xf32>, %b: tensor<8xf32>) -> (tensor<8xf32>, tensor<8xf32>) {
  %size = lite.abs(%b) : (tensor<8xf32>) -> tensor<8xf32>
  %root = lite.sqrt(%size) : (tensor<8xf32>) -> tensor<8xf32>
  %y = lite.div(%a, %root) : (tensor<8xf32>, tensor<8xf32>) -> tensor<8xf32>
  return %y, %root : tensor<8xf32>, tensor<8xf32>
}

// CHECK-LABEL: @rounded_quotient(
// CHECK: lite.abs(%arg1)
// CHECK: lite.sqrt({{.*}})
// CHECK: lite.div(%arg0, {{.*}})
// CHECK: lite.cast({{.*}})
func.func @rounded_quotient(%a: tensor<8xf32>, %b: tensor<8xf32>) -> tensor<8xi32> {
  %size = lite.abs(%b) : (tensor<8xf32>) -> tensor<8xf32>
  %root = lite.sqrt(%size) : (tensor<8xf32>) -> tensor<8xf32>
  %quotient = lite.div(%a, %root) : (tensor<8xf32>, tensor<8xf32>) -> tensor<8xf32>
  %y = lite.cast(%quotient) : (tensor<8xf32>) -> tensor<8xi32>
  return %y : tensor<8xi32>
}

// CHECK-LABEL: @not_equal(
// CHECK: lite.not_equal(%arg0, %arg1)
func.func @not_equal(%a: tensor<4xi32>, %b: tensor<4xi32>) -> tensor<4xi1> {
  %same = lite.equal(%a, %b) : (tensor<4xi32>, tensor<4xi32>) -> tensor<4xi1>
  %y = lite.logical_not(%same) : (tensor<4xi1>) -> tensor<4xi1>
  return %y : tensor<4xi1>
}

// CHECK-LABEL: @not_less(
// CHECK: lite.less(%arg0, %arg1)
// CHECK: lite.logical_not({{.*}})
func.func @not_less(%a: tensor<4xf32>, %b: tensor<4xf32>) -> tensor<4xi1> {
  %below = lite.less(%a, %b) : (tensor<4xf32>, tensor<4xf32>) -> tensor<4xi1>
  %y = lite.logical_not(%below) : (tensor<4xi1>) -> tensor<4xi1>
  return %y : tensor<4xi1>
}

// CHECK-LABEL: @negated_condition(
// CHECK: lite.select_v2(%arg0, %arg2, %arg1)
func.func @negated_condition(%c: tensor<4xi1>, %a: tensor<4xf32>, %b: tensor<4xf32>) -> tensor<4xf32> {
  %opposite = lite.logical_not(%c) : (tensor<4xi1>) -> tensor<4xi1>
  %y = lite.select_v2(%opposite, %a, %b) : (tensor<4xi1>, tensor<4xf32>, tensor<4xf32>) -> tensor<4xf32>
  return %y : tensor<4xf32>
}

// CHECK-LABEL: @one_answer(
// CHECK: return %arg1
func.func @one_answer(%a: tensor<4xf32>, %b: tensor<4xf32>) -> tensor<4xf32> {
  %c = lite.const dense<false> : tensor<i1>
  %y = lite.select_v2(%c, %a, %b) : (tensor<i1>, tensor<4xf32>, tensor<4xf32>) -> tensor<4xf32>
  return %y : tensor<4xf32>
}

// CHECK-LABEL: @one_answer_repeated(
// CHECK: lite.broadcast_to(%arg0, {{.*}})
func.func @one_answer_repeated(%a: tensor<1xf32>, %b: tensor<4xf32>) -> tensor<4xf32> {
  %c = lite.const dense<true> : tensor<i1>
  %y = lite.select_v2(%c, %a, %b) : (tensor<i1>, tensor<1xf32>, tensor<4xf32>) -> tensor<4xf32>
  return %y : tensor<4xf32>
}

// CHECK-LABEL: @one_answer_of_unknown_shape(
// CHECK: lite.select_v2({{.*}}, %arg0, %arg1)
func.func @one_answer_of_unknown_shape(%a: tensor<1xf32>, %b: tensor<?xf32, #n>) -> tensor<?xf32, #n> {
  %c = lite.const dense<true> : tensor<i1>
  %y = lite.select_v2(%c, %a, %b) : (tensor<i1>, tensor<1xf32>, tensor<?xf32, #n>) -> tensor<?xf32, #n>
  return %y : tensor<?xf32, #n>
}

// CHECK-LABEL: @two_answers(
// CHECK: lite.select_v2({{.*}}, %arg0, %arg1)
func.func @two_answers(%a: tensor<2xf32>, %b: tensor<2xf32>) -> tensor<2xf32> {
  %c = lite.const dense<[true, false]> : tensor<2xi1>
  %y = lite.select_v2(%c, %a, %b) : (tensor<2xi1>, tensor<2xf32>, tensor<2xf32>) -> tensor<2xf32>
  return %y : tensor<2xf32>
}
