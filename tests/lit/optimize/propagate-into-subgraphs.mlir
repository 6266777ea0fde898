// RUN: graphkiln-opt --propagate-into-subgraphs %s | %check-ops %s

// The factor moves into the body, and the second counter becomes the first.
// CHECK-LABEL: @loop(
// CHECK: lite.while({{.*}}, %arg0) [cond = @is_early, body = @step]
func.func @loop(%x: tensor<2xf32>) -> (tensor<i32>, tensor<2xf32>) {
  %c = lite.const dense<0> : tensor<i32>
  %c2 = lite.const dense<3.0> : tensor<f32>
  %i, %j, %factor, %y = lite.while(%c, %c, %c2, %x) [cond = @is_early, body = @step] : (tensor<i32>, tensor<i32>, tensor<f32>, tensor<2xf32>) -> (tensor<i32>, tensor<i32>, tensor<f32>, tensor<2xf32>)
  return %j, %y : tensor<i32>, tensor<2xf32>
}

// CHECK-LABEL: @is_early(
// CHECK: lite.less(%arg0, {{.*}})
func.func private @is_early(%i: tensor<i32>, %j: tensor<i32>, %factor: tensor<f32>, %x: tensor<2xf32>) -> tensor<i1> {
  %c = lite.const dense<2> : tensor<i32>
  %more = lite.less(%j, %c) : (tensor<i32>, tensor<i32>) -> tensor<i1>
  return %more : tensor<i1>
}

// CHECK-LABEL: @step(
// CHECK: lite.add(%arg0, {{.*}})
// CHECK: lite.add(%arg0, {{.*}})
// CHECK: lite.mul(%arg3, {{.*}})
func.func private @step(%i: tensor<i32>, %j: tensor<i32>, %factor: tensor<f32>, %x: tensor<2xf32>) -> (tensor<i32>, tensor<i32>, tensor<f32>, tensor<2xf32>) {
  %c = lite.const dense<1> : tensor<i32>
  %next = lite.add(%i, %c) : (tensor<i32>, tensor<i32>) -> tensor<i32>
  %again = lite.add(%j, %c) : (tensor<i32>, tensor<i32>) -> tensor<i32>
  %y = lite.mul(%x, %factor) : (tensor<2xf32>, tensor<f32>) -> tensor<2xf32>
  return %next, %again, %factor, %y : tensor<i32>, tensor<i32>, tensor<f32>, tensor<2xf32>
}

// CHECK-LABEL: @values_that_change(
// CHECK: lite.while({{.*}}) [cond = @is_small, body = @count]
func.func @values_that_change() -> (tensor<i32>, tensor<i32>, tensor<i32>) {
  %c = lite.const dense<0> : tensor<i32>
  %c2 = lite.const dense<1> : tensor<i32>
  %i, %j, %k = lite.while(%c, %c, %c2) [cond = @is_small, body = @count] : (tensor<i32>, tensor<i32>, tensor<i32>) -> (tensor<i32>, tensor<i32>, tensor<i32>)
  return %i, %j, %k : tensor<i32>, tensor<i32>, tensor<i32>
}

// CHECK-LABEL: @is_small(
// CHECK: lite.less(%arg1, {{.*}})
func.func private @is_small(%i: tensor<i32>, %j: tensor<i32>, %k: tensor<i32>) -> tensor<i1> {
  %c = lite.const dense<4> : tensor<i32>
  %more = lite.less(%j, %c) : (tensor<i32>, tensor<i32>) -> tensor<i1>
  return %more : tensor<i1>
}

// CHECK-LABEL: @count(
// CHECK: lite.add(%arg0, {{.*}})
// CHECK: lite.add(%arg1, {{.*}})
// CHECK: lite.add(%arg2, {{.*}})
func.func private @count(%i: tensor<i32>, %j: tensor<i32>, %k: tensor<i32>) -> (tensor<i32>, tensor<i32>, tensor<i32>) {
  %c = lite.const dense<1> : tensor<i32>
  %by_one = lite.add(%i, %c) : (tensor<i32>, tensor<i32>) -> tensor<i32>
  %c2 = lite.const dense<2> : tensor<i32>
  %by_two = lite.add(%j, %c2) : (tensor<i32>, tensor<i32>) -> tensor<i32>
  %from_one = lite.add(%k, %c) : (tensor<i32>, tensor<i32>) -> tensor<i32>
  return %by_one, %by_two, %from_one : tensor<i32>, tensor<i32>, tensor<i32>
}

// CHECK-LABEL: @branches(
// CHECK: lite.if(%arg0, %arg1, %arg1, {{.*}}) [then_branch = @scale, else_branch = @shift]
func.func @branches(%c: tensor<i1>, %x: tensor<2xf32>) -> tensor<2xf32> {
  %c2 = lite.const dense<3.0> : tensor<f32>
  %y = lite.if(%c, %x, %x, %c2) [then_branch = @scale, else_branch = @shift] : (tensor<i1>, tensor<2xf32>, tensor<2xf32>, tensor<f32>) -> tensor<2xf32>
  return %y : tensor<2xf32>
}

// CHECK-LABEL: @scale(
// CHECK: lite.mul(%arg0, {{.*}})
func.func private @scale(%a: tensor<2xf32>, %b: tensor<2xf32>, %factor: tensor<f32>) -> tensor<2xf32> {
  %y = lite.mul(%b, %factor) : (tensor<2xf32>, tensor<f32>) -> tensor<2xf32>
  return %y : tensor<2xf32>
}

// CHECK-LABEL: @shift(
// CHECK: lite.add(%arg0, %arg0)
func.func private @shift(%a: tensor<2xf32>, %b: tensor<2xf32>, %factor: tensor<f32>) -> tensor<2xf32> {
  %y = lite.add(%a, %b) : (tensor<2xf32>, tensor<2xf32>) -> tensor<2xf32>
  return %y : tensor<2xf32>
}

// CHECK-LABEL: @shared_branches(
// CHECK: lite.if(%arg0, %arg1, {{.*}}) [then_branch = @times, else_branch = @times]
// CHECK: lite.if(%arg0, {{.*}}) [then_branch = @times, else_branch = @times]
func.func @shared_branches(%c: tensor<i1>, %x: tensor<2xf32>) -> tensor<2xf32> {
  %c2 = lite.const dense<3.0> : tensor<f32>
  %first = lite.if(%c, %x, %c2) [then_branch = @times, else_branch = @times] : (tensor<i1>, tensor<2xf32>, tensor<f32>) -> tensor<2xf32>
  %c3 = lite.const dense<4.0> : tensor<f32>
  %y = lite.if(%c, %first, %c3) [then_branch = @times, else_branch = @times] : (tensor<i1>, tensor<2xf32>, tensor<f32>) -> tensor<2xf32>
  return %y : tensor<2xf32>
}

// CHECK-LABEL: @times(
// CHECK: lite.mul(%arg0, %arg1)
func.func private @times(%x: tensor<2xf32>, %factor: tensor<f32>) -> tensor<2xf32> {
  %y = lite.mul(%x, %factor) : (tensor<2xf32>, tensor<f32>) -> tensor<2xf32>
  return %y : tensor<2xf32>
}
