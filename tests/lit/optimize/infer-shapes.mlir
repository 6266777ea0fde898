// RUN: graphkiln-opt --infer-shapes %s | %check-ops %s

// CHECK-LABEL: @constant_shape(
// CHECK: lite.reshape(%arg0, {{.*}}) : {{.*}} -> tensor<2x3xf32>
// CHECK: lite.abs({{.*}}) : {{.*}} -> tensor<2x3xf32>
func.func @constant_shape(%x: tensor<6xf32>) -> tensor<?x?xf32> {
  %shape = lite.const dense<[2, 3]> : tensor<2xi32>
  %rows = lite.reshape(%x, %shape) : (tensor<6xf32>, tensor<2xi32>) -> tensor<?x?xf32>
  %y = lite.abs(%rows) : (tensor<?x?xf32>) -> tensor<?x?xf32>
  return %y : tensor<?x?xf32>
}

// CHECK-LABEL: @loop_keeps_one_size(
// CHECK: lite.while({{.*}}, %arg0) [cond = @is_early, body = @append] : {{.*}} -> (tensor<i32>, tensor<?x3xf32{{.*}}>)
func.func @loop_keeps_one_size(%x: tensor<2x3xf32>) -> (tensor<i32>, tensor<?x?xf32>) {
  %c = lite.const dense<0> : tensor<i32>
  %count, %y = lite.while(%c, %x) [cond = @is_early, body = @append] : (tensor<i32>, tensor<2x3xf32>) -> (tensor<i32>, tensor<?x?xf32>)
  return %count, %y : tensor<i32>, tensor<?x?xf32>
}

// CHECK-LABEL: @is_early(
// CHECK: lite.less(%arg0, {{.*}}) : {{.*}} -> tensor<i1>
func.func private @is_early(%i: tensor<i32>, %x: tensor<?x?xf32>) -> tensor<i1> {
  %c = lite.const dense<2> : tensor<i32>
  %more = lite.less(%i, %c) : (tensor<i32>, tensor<i32>) -> tensor<i1>
  return %more : tensor<i1>
}

// CHECK-LABEL: @append(
// CHECK: lite.add(%arg0, {{.*}}) : {{.*}} -> tensor<i32>
// CHECK: lite.concatenation(%arg1, %arg1) : {{.*}} -> tensor<?x3xf32{{.*}}>
func.func private @append(%i: tensor<i32>, %x: tensor<?x?xf32>) -> (tensor<i32>, tensor<?x?xf32>) {
  %c = lite.const dense<1> : tensor<i32>
  %next = lite.add(%i, %c) : (tensor<i32>, tensor<i32>) -> tensor<i32>
  %longer = lite.concatenation(%x, %x) : (tensor<?x?xf32>, tensor<?x?xf32>) -> tensor<?x?xf32>
  return %next, %longer : tensor<i32>, tensor<?x?xf32>
}

// CHECK-LABEL: @branches_agree_on_one_size(
// CHECK: lite.if(%arg0, %arg1) [then_branch = @double, else_branch = @negate] : {{.*}} -> tensor<?x3xf32{{.*}}>
func.func @branches_agree_on_one_size(%c: tensor<i1>, %x: tensor<2x3xf32>) -> tensor<?x?xf32> {
  %y = lite.if(%c, %x) [then_branch = @double, else_branch = @negate] : (tensor<i1>, tensor<2x3xf32>) -> tensor<?x?xf32>
  return %y : tensor<?x?xf32>
}

// CHECK-LABEL: @double(
// CHECK: lite.concatenation(%arg0, %arg0) : {{.*}} -> tensor<4x3xf32>
func.func private @double(%x: tensor<?x?xf32>) -> tensor<?x?xf32> {
  %y = lite.concatenation(%x, %x) : (tensor<?x?xf32>, tensor<?x?xf32>) -> tensor<?x?xf32>
  return %y : tensor<?x?xf32>
}

// CHECK-LABEL: @negate(
// CHECK: lite.neg(%arg0) : {{.*}} -> tensor<2x3xf32>
func.func private @negate(%x: tensor<?x?xf32>) -> tensor<?x?xf32> {
  %y = lite.neg(%x) : (tensor<?x?xf32>) -> tensor<?x?xf32>
  return %y : tensor<?x?xf32>
}
