// RUN: graphkiln-opt --split-input-file --fence-off-gpu %s 2>%t | FileCheck %s \
// RUN:   --implicit-check-not=lite.if --implicit-check-not=VALIDATION
// RUN: FileCheck %s --input-file=%t --check-prefix=WARNS --implicit-check-not=warning

!i = tensor<2xi32>

// Neighbours share a fence, and take their constants along.
// CHECK-LABEL: @declined(
// CHECK: lite.if(%{{[0-9]+}}, %arg0) [then_branch = @[[PART:.*]], else_branch = @[[PART]]]
// CHECK: func private @[[PART]]({{.*}}lite.subgraph_name = "VALIDATION:[[PART]]"
// CHECK-NEXT: lite.const dense<3>
// CHECK-NEXT: lite.add(
// CHECK-NEXT: lite.mul(
func.func @declined(%x: !i) -> !i {
  %c = lite.const dense<3> : !i
  %sum = lite.add(%x, %c) : (!i, !i) -> !i
  %y = lite.mul(%sum, %x) : (!i, !i) -> !i
  return %y : !i
}

// -----

!v = tensor<1x2xf32>
!deep = tensor<1x1x1x1x2xi32>

// CHECK-LABEL: @needs_no_fence(
// CHECK-NEXT: lite.tanh(%arg0)
// CHECK-NEXT: lite.add(%arg1, %arg1)
// CHECK-NEXT: lite.var_handle
// CHECK-NEXT: lite.assign_variable(%{{.*}}, %arg0)
func.func @needs_no_fence(%x: !v, %deep: !deep) -> (!v, !deep) {
  %taken = lite.tanh(%x) : (!v) -> !v
  %out_of_reach = lite.add(%deep, %deep) : (!deep, !deep) -> !deep
  %handle = lite.var_handle() [shared_name = "v"] : () -> tensor<!lite.resource>
  lite.assign_variable(%handle, %x) : (tensor<!lite.resource>, !v) -> ()
  return %taken, %out_of_reach : !v, !deep
}

// -----

!v = tensor<1x2xf32>

// CHECK-LABEL: @leaving_step(
// CHECK-NEXT: %[[STEP:.*]] = lite.tanh(%arg0)
// CHECK: %[[COPY:.*]] = lite.add(%[[STEP]],
// CHECK-NEXT: %[[LAST:.*]] = lite.logistic(%[[STEP]])
// CHECK-NEXT: return %[[COPY]], %[[LAST]]
func.func @leaving_step(%x: !v) -> (!v, !v) {
  %step = lite.tanh(%x) : (!v) -> !v
  %last = lite.logistic(%step) : (!v) -> !v
  return %step, %last : !v, !v
}

// -----

!handle = tensor<!lite.resource>

// The reshapes to and from a scalar stay off the GPU.
// CHECK-LABEL: @scalar_variable(
// CHECK: lite.read_variable({{.*}} -> tensor<1xf32>
// CHECK: lite.if(
// CHECK-NEXT: lite.assign_variable({{.*}}, tensor<1xf32>)
// CHECK: VALIDATION
// CHECK-COUNT-2: lite.reshape(
func.func @scalar_variable(%x: tensor<f32>) -> tensor<f32> {
  %handle = lite.var_handle() [shared_name = "v"] : () -> !handle
  %old = lite.read_variable(%handle) : (!handle) -> tensor<f32>
  lite.assign_variable(%handle, %x) : (!handle, tensor<f32>) -> ()
  return %old : tensor<f32>
}

// -----

!handle = tensor<!lite.resource>

// WARNS: warning: the GPU cannot prepare a graph with {{.*}}READ_VARIABLE
// CHECK-LABEL: @variable_of_unknown_rank(
// CHECK-SAME: "VALIDATION:variable_of_unknown_rank"
// CHECK: lite.assign_variable(%{{.*}}, %arg0)
func.func @variable_of_unknown_rank(%x: tensor<f32>) -> tensor<*xf32> {
  %handle = lite.var_handle() [shared_name = "v"] : () -> !handle
  %old = lite.read_variable(%handle) : (!handle) -> tensor<*xf32>
  lite.assign_variable(%handle, %x) : (!handle, tensor<f32>) -> ()
  return %old : tensor<*xf32>
}

// -----

!x = tensor<1x2x2x1xf32>
!w = tensor<1x1x1x1xf32>

// Only the run with a layer is worth a visit to the GPU.
// WARNS: warning: the GPU cannot prepare a graph with {{.*}}FILL
// CHECK-LABEL: @allocates_as_it_runs(
// CHECK-SAME: "VALIDATION:allocates_as_it_runs"
// CHECK: lite.if(%{{[0-9]+}}, %arg0) [then_branch = @[[PART:.*]], else_branch = @[[PART]]]
// CHECK-NEXT: lite.fill(
// CHECK-NEXT: lite.tanh(%arg0)
// CHECK: func private @[[PART]](
// CHECK: lite.conv_2d(
func.func @allocates_as_it_runs(%x: !x, %size: tensor<1xi32>, %value: tensor<f32>) -> (!x, tensor<?xf32>, !x) {
  %w = lite.const dense<2.0> : !w
  %b = lite.const dense<1.0> : tensor<1xf32>
  %0 = lite.conv_2d(%x, %w, %b) : (!x, !w, tensor<1xf32>) -> !x
  %1 = lite.fill(%size, %value) : (tensor<1xi32>, tensor<f32>) -> tensor<?xf32>
  %2 = lite.tanh(%x) : (!x) -> !x
  return %0, %1, %2 : !x, tensor<?xf32>, !x
}

// -----

!x = tensor<1x2x2x1xf32>
!w = tensor<1x1x1x1xf32>

// CHECK-LABEL: @callees(
// CHECK-NEXT: lite.if(%arg0, %arg1) [then_branch = @layer, else_branch = @cheap]
func.func @callees(%c: tensor<i1>, %x: !x) -> !x {
  %y = lite.if(%c, %x) [then_branch = @layer, else_branch = @cheap] : (tensor<i1>, !x) -> !x
  return %y : !x
}

// CHECK-LABEL: func private @layer(
// CHECK: lite.conv_2d(
func.func private @layer(%x: !x) -> !x {
  %w = lite.const dense<2.0> : !w
  %b = lite.const dense<1.0> : tensor<1xf32>
  %y = lite.conv_2d(%x, %w, %b) : (!x, !w, tensor<1xf32>) -> !x
  return %y : !x
}

// CHECK-LABEL: func private @cheap(
// CHECK-SAME: "VALIDATION:cheap"
// CHECK-NEXT: lite.tanh(
func.func private @cheap(%x: !x) -> !x {
  %y = lite.tanh(%x) : (!x) -> !x
  return %y : !x
}

// -----

!i = tensor<2xi32>

// CHECK-LABEL: @hidden_already(
// CHECK-SAME: "VALIDATION:mine"
// CHECK-NEXT: lite.add(
func.func @hidden_already(%x: !i) -> !i attributes {lite.subgraph_name = "VALIDATION:mine"} {
  %y = lite.add(%x, %x) : (!i, !i) -> !i
  return %y : !i
}
