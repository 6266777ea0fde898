// RUN: graphkiln-opt --guard-empty-tensors %s | FileCheck %s --implicit-check-not=lite.if

// The forms that need no branch. Those that do are in empty-guards.mlir.

#n = #lite.dims<[1, 1, 1]>
!v = tensor<?xf32, #n>
!m = tensor<?x3xf32, #n>
!axis = tensor<1xi32>
!amounts = tensor<2x2xi32>

// CHECK-LABEL: @few_parts(
// CHECK: %[[FIRST:.*]] = lite.gather(%arg0, {{.*}}) [axis = 1]
// CHECK: %[[SECOND:.*]] = lite.gather(%arg0, {{.*}}) [axis = 1]
// CHECK-NEXT: return %[[FIRST]], %[[SECOND]]
func.func @few_parts(%x: tensor<?x2xf32, #n>) -> (!v, !v) {
  %y:2 = lite.unpack(%x) [num = 2, axis = 1] : (tensor<?x2xf32, #n>) -> (!v, !v)
  return %y#0, %y#1 : !v, !v
}

// CHECK-LABEL: @many_parts(
// CHECK: %[[MERGED:.*]] = lite.reshape(%arg0, {{.*}} -> tensor<?x15xf32
// CHECK: lite.split(%{{.*}}, %[[MERGED]]) [num_splits = 5]
func.func @many_parts(%x: tensor<?x5x3xf32, #n>) -> !m {
  %y:5 = lite.unpack(%x) [num = 5, axis = 1] : (tensor<?x5x3xf32, #n>) -> (!m, !m, !m, !m, !m)
  return %y#4 : !m
}

// CHECK-LABEL: @many_parts_that_cannot_split(
// CHECK: lite.gather(%arg0,
// CHECK: lite.gather(%arg1,
func.func @many_parts_that_cannot_split(%x: tensor<?x5xf32, #n>, %flags: tensor<5x?xi1, #n>) -> (!v, tensor<?xi1, #n>) {
  %last_axis:5 = lite.unpack(%x) [num = 5, axis = 1] : (tensor<?x5xf32, #n>) -> (!v, !v, !v, !v, !v)
  %bools:5 = lite.unpack(%flags) [num = 5] : (tensor<5x?xi1, #n>) -> (tensor<?xi1, #n>, tensor<?xi1, #n>, tensor<?xi1, #n>, tensor<?xi1, #n>, tensor<?xi1, #n>)
  return %last_axis#4, %bools#4 : !v, tensor<?xi1, #n>
}

// CHECK-LABEL: @unpacks_that_stay(
// CHECK-NEXT: lite.unpack(%arg0)
// CHECK-NEXT: lite.unpack(%arg1)
// CHECK-NEXT: lite.unpack(%arg2)
func.func @unpacks_that_stay(%x: tensor<1x3xf32>, %any: tensor<*xf32>, %q: tensor<1x?x!quant.uniform<i8:f32, 0.5>, #n>) -> (tensor<3xf32>, tensor<*xf32>, tensor<?x!quant.uniform<i8:f32, 0.25>, #n>) {
  %never_empty = lite.unpack(%x) [num = 1] : (tensor<1x3xf32>) -> tensor<3xf32>
  %unknown_rank = lite.unpack(%any) [num = 1] : (tensor<*xf32>) -> tensor<*xf32>
  %other_grid = lite.unpack(%q) [num = 1] : (tensor<1x?x!quant.uniform<i8:f32, 0.5>, #n>) -> tensor<?x!quant.uniform<i8:f32, 0.25>, #n>
  return %never_empty, %unknown_rank, %other_grid : tensor<3xf32>, tensor<*xf32>, tensor<?x!quant.uniform<i8:f32, 0.25>, #n>
}

// CHECK-LABEL: @reflection(
// CHECK: %[[POSITIONS:.*]] = lite.const dense<[2, 1, 0, 1, 2, 1]>
// CHECK-NEXT: lite.gather(%arg0, %[[POSITIONS]]) [axis = 1]
func.func @reflection(%x: !m) -> tensor<?x6xf32, #n> {
  %amounts = lite.const dense<[[0, 0], [2, 1]]> : !amounts
  %y = lite.mirror_pad(%x, %amounts) [mode = reflect] : (!m, !amounts) -> tensor<?x6xf32, #n>
  return %y : tensor<?x6xf32, #n>
}

// CHECK-LABEL: @mirrors_that_stay(
// CHECK: lite.mirror_pad(%arg0, %{{.*}}) [mode = symmetric]
// CHECK-NEXT: lite.mirror_pad(%arg0, %arg1)
// CHECK: lite.mirror_pad(%arg0,
func.func @mirrors_that_stay(%x: !m, %fed: !amounts) -> (tensor<?x6xf32, #n>, tensor<?x?xf32>, tensor<?x3xf32>) {
  %columns = lite.const dense<[[0, 0], [2, 1]]> : !amounts
  %symmetric = lite.mirror_pad(%x, %columns) [mode = symmetric] : (!m, !amounts) -> tensor<?x6xf32, #n>
  %computed = lite.mirror_pad(%x, %fed) [mode = reflect] : (!m, !amounts) -> tensor<?x?xf32>
  %rows = lite.const dense<[[1, 1], [0, 0]]> : !amounts
  %open_axis = lite.mirror_pad(%x, %rows) [mode = reflect] : (!m, !amounts) -> tensor<?x3xf32>
  return %symmetric, %computed, %open_axis : tensor<?x6xf32, #n>, tensor<?x?xf32>, tensor<?x3xf32>
}

// CHECK-LABEL: @largest(
// CHECK: %[[SOME:.*]] = lite.greater(
// CHECK-DAG: %[[HIGH:.*]] = lite.const dense<0x7F800000>
// CHECK-DAG: %[[LOW:.*]] = lite.const dense<0xFF800000>
// CHECK: %[[BOUND:.*]] = lite.select{{(_v2)?}}(%[[SOME]], %[[HIGH]], %[[LOW]])
// CHECK-NEXT: %[[FINITE:.*]] = lite.reduce_max(%arg0,
// CHECK-NEXT: lite.minimum(%[[BOUND]], %[[FINITE]])
func.func @largest(%x: !m) -> tensor<3xf32> {
  %axis = lite.const dense<0> : !axis
  %y = lite.reduce_max(%x, %axis) : (!m, !axis) -> tensor<3xf32>
  return %y : tensor<3xf32>
}

// CHECK-LABEL: @least(
// CHECK: %[[SOME:.*]] = lite.greater(
// CHECK-DAG: %[[HIGH:.*]] = lite.const dense<0x7F800000>
// CHECK-DAG: %[[LOW:.*]] = lite.const dense<0xFF800000>
// CHECK: %[[BOUND:.*]] = lite.select{{(_v2)?}}(%[[SOME]], %[[LOW]], %[[HIGH]])
// CHECK-NEXT: %[[FINITE:.*]] = lite.reduce_min(%arg0,
// CHECK-NEXT: lite.maximum(%[[BOUND]], %[[FINITE]])
func.func @least(%x: !m) -> tensor<3xf32> {
  %axis = lite.const dense<0> : !axis
  %y = lite.reduce_min(%x, %axis) : (!m, !axis) -> tensor<3xf32>
  return %y : tensor<3xf32>
}

// CHECK-LABEL: @reductions_that_stay(
// CHECK-NOT: lite.minimum
// CHECK: return
func.func @reductions_that_stay(%x: !m, %i: tensor<?xi32, #n>, %nameless: tensor<?xf32>, %fed: !axis) -> (!v, tensor<?xf32>, tensor<i32>, tensor<f32>, !m) {
  %first = lite.const dense<0> : !axis
  %last = lite.const dense<1> : !axis
  %fixed_axis = lite.reduce_max(%x, %last) : (!m, !axis) -> !v
  %computed_axis = lite.reduce_max(%x, %fed) : (!m, !axis) -> tensor<?xf32>
  %integers = lite.reduce_max(%i, %first) : (tensor<?xi32, #n>, !axis) -> tensor<i32>
  %unknown_size = lite.reduce_max(%nameless, %first) : (tensor<?xf32>, !axis) -> tensor<f32>
  %top = lite.reduce_max(%x, %first) : (!m, !axis) -> tensor<3xf32>
  %spread_again = lite.sub(%x, %top) : (!m, tensor<3xf32>) -> !m
  return %fixed_axis, %computed_axis, %integers, %unknown_size, %spread_again : !v, tensor<?xf32>, tensor<i32>, tensor<f32>, !m
}

// CHECK-LABEL: @late_outputs(
// CHECK-NEXT: %[[LATE:.*]] = lite.fill(%arg1,
// CHECK-NEXT: %[[PLANNED:.*]] = lite.tanh(%arg0)
// CHECK-NEXT: %[[NEVER_EMPTY:.*]] = lite.fill(%arg1,
// CHECK-NEXT: %[[COPY:.*]] = lite.maximum(%[[LATE]], %[[LATE]])
// CHECK-NEXT: return %[[COPY]], %[[PLANNED]], %[[NEVER_EMPTY]]
func.func @late_outputs(%x: !v, %size: tensor<1xi32>, %value: tensor<f32>) -> (tensor<?xf32>, !v, tensor<2xf32>) {
  %late = lite.fill(%size, %value) : (tensor<1xi32>, tensor<f32>) -> tensor<?xf32>
  %planned = lite.tanh(%x) : (!v) -> !v
  %never_empty = lite.fill(%size, %value) : (tensor<1xi32>, tensor<f32>) -> tensor<2xf32>
  return %late, %planned, %never_empty : tensor<?xf32>, !v, tensor<2xf32>
}
