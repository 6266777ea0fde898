// RUN: graphkiln-opt --prune-subgraphs %s | %check-ops %s

// Nothing reads `unused`, but the result depends on `feeds` and the condition on `i`.
// CHECK-LABEL: @loop(
// CHECK: lite.while({{.*}}, %arg0, %arg0) [cond = @is_early, body = @step]
func.func @loop(%x: tensor<2xf32>) -> tensor<2xf32> {
  %c = lite.const dense<0> : tensor<i32>
  %i, %unused, %feeds, %y = lite.while(%c, %x, %x, %x) [cond = @is_early, body = @step] : (tensor<i32>, tensor<2xf32>, tensor<2xf32>, tensor<2xf32>) -> (tensor<i32>, tensor<2xf32>, tensor<2xf32>, tensor<2xf32>)
  return %y : tensor<2xf32>
}

// CHECK-LABEL: @is_early(
// CHECK: lite.less(%arg0, {{.*}})
func.func private @is_early(%i: tensor<i32>, %unused: tensor<2xf32>, %feeds: tensor<2xf32>, %x: tensor<2xf32>) -> tensor<i1> {
  %c = lite.const dense<3> : tensor<i32>
  %more = lite.less(%i, %c) : (tensor<i32>, tensor<i32>) -> tensor<i1>
  return %more : tensor<i1>
}

// CHECK-LABEL: @step(
// CHECK: lite.add(%arg0, {{.*}})
// CHECK: lite.neg(%arg1)
// CHECK: lite.add(%arg2, %arg1)
func.func private @step(%i: tensor<i32>, %unused: tensor<2xf32>, %feeds: tensor<2xf32>, %x: tensor<2xf32>) -> (tensor<i32>, tensor<2xf32>, tensor<2xf32>, tensor<2xf32>) {
  %c = lite.const dense<1> : tensor<i32>
  %next = lite.add(%i, %c) : (tensor<i32>, tensor<i32>) -> tensor<i32>
  %a = lite.tanh(%unused) : (tensor<2xf32>) -> tensor<2xf32>
  %b = lite.neg(%feeds) : (tensor<2xf32>) -> tensor<2xf32>
  %y = lite.add(%x, %feeds) : (tensor<2xf32>, tensor<2xf32>) -> tensor<2xf32>
  return %next, %a, %b, %y : tensor<i32>, tensor<2xf32>, tensor<2xf32>, tensor<2xf32>
}

// CHECK-LABEL: @branches(
// CHECK: lite.if(%arg0, %arg1) [then_branch = @negate, else_branch = @bend]
func.func @branches(%c: tensor<i1>, %a: tensor<2xf32>, %b: tensor<2xf32>) -> tensor<2xf32> {
  %y, %unused = lite.if(%c, %a, %b) [then_branch = @negate, else_branch = @bend] : (tensor<i1>, tensor<2xf32>, tensor<2xf32>) -> (tensor<2xf32>, tensor<2xf32>)
  return %y : tensor<2xf32>
}

// CHECK-LABEL: @negate(
// CHECK: lite.neg(%arg0)
func.func private @negate(%a: tensor<2xf32>, %b: tensor<2xf32>) -> (tensor<2xf32>, tensor<2xf32>) {
  %y = lite.neg(%a) : (tensor<2xf32>) -> tensor<2xf32>
  %z = lite.neg(%b) : (tensor<2xf32>) -> tensor<2xf32>
  return %y, %z : tensor<2xf32>, tensor<2xf32>
}

// CHECK-LABEL: @bend(
// CHECK: lite.tanh(%arg0)
func.func private @bend(%a: tensor<2xf32>, %b: tensor<2xf32>) -> (tensor<2xf32>, tensor<2xf32>) {
  %y = lite.tanh(%a) : (tensor<2xf32>) -> tensor<2xf32>
  %z = lite.tanh(%b) : (tensor<2xf32>) -> tensor<2xf32>
  return %y, %z : tensor<2xf32>, tensor<2xf32>
}

// CHECK-LABEL: @shared_branches(
// CHECK: lite.if(%arg0, %arg1, %arg2) [then_branch = @first, else_branch = @first]
func.func @shared_branches(%c: tensor<i1>, %a: tensor<2xf32>, %b: tensor<2xf32>) -> tensor<2xf32> {
  %y = lite.if(%c, %a, %b) [then_branch = @first, else_branch = @first] : (tensor<i1>, tensor<2xf32>, tensor<2xf32>) -> tensor<2xf32>
  return %y : tensor<2xf32>
}

// CHECK-LABEL: @first(
// CHECK: lite.neg(%arg0)
func.func private @first(%a: tensor<2xf32>, %b: tensor<2xf32>) -> tensor<2xf32> {
  %y = lite.neg(%a) : (tensor<2xf32>) -> tensor<2xf32>
  return %y : tensor<2xf32>
}

// CHECK-LABEL: @needed_for_an_effect(
// CHECK: lite.while({{.*}}, %arg0) [cond = @is_small, body = @store]
func.func @needed_for_an_effect(%x: tensor<2xf32>) -> tensor<i32> {
  %c = lite.const dense<0> : tensor<i32>
  %i, %kept = lite.while(%c, %x) [cond = @is_small, body = @store] : (tensor<i32>, tensor<2xf32>) -> (tensor<i32>, tensor<2xf32>)
  return %i : tensor<i32>
}

// CHECK-LABEL: @is_small(
// CHECK: lite.less(%arg0, {{.*}})
func.func private @is_small(%i: tensor<i32>, %x: tensor<2xf32>) -> tensor<i1> {
  %c = lite.const dense<3> : tensor<i32>
  %more = lite.less(%i, %c) : (tensor<i32>, tensor<i32>) -> tensor<i1>
  return %more : tensor<i1>
}

// CHECK-LABEL: @store(
// CHECK: lite.add(%arg0, {{.*}})
// CHECK: lite.assign_variable({{.*}}, %arg1)
// CHECK: lite.neg(%arg1)
func.func private @store(%i: tensor<i32>, %x: tensor<2xf32>) -> (tensor<i32>, tensor<2xf32>) {
  %c = lite.const dense<1> : tensor<i32>
  %next = lite.add(%i, %c) : (tensor<i32>, tensor<i32>) -> tensor<i32>
  %handle = lite.var_handle() [shared_name = "v"] : () -> tensor<!lite.resource>
  lite.assign_variable(%handle, %x) : (tensor<!lite.resource>, tensor<2xf32>) -> ()
  %y = lite.neg(%x) : (tensor<2xf32>) -> tensor<2xf32>
  return %next, %y : tensor<i32>, tensor<2xf32>
}
