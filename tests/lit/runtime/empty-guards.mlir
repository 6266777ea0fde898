// RUN: graphkiln-opt --split-input-file --guard-empty-tensors %s | FileCheck %s --implicit-check-not=lite.if

#n = #lite.dims<[1, 1, 1]>
!v = tensor<?xf32, #n>

// One branch holds the ops up to the last that needs it. The sum is needed even of nothing.
// CHECK-LABEL: @one_run(
// CHECK: %[[SOME:.*]] = lite.greater(
// CHECK: %[[RESULTS:.*]]:2 = lite.if(%[[SOME]], {{.*}}) [then_branch = @[[WORK:.*]], else_branch = @[[IDLE:.*]]] :
// CHECK-NEXT: lite.sum(%[[RESULTS]]#0,
// CHECK-NEXT: lite.neg(%[[RESULTS]]#1)
// CHECK: func private @[[WORK]](
// CHECK-NEXT: lite.softmax(
// CHECK-NEXT: lite.tanh(
// CHECK-NEXT: lite.log_softmax(
// CHECK: func private @[[IDLE]](
// CHECK-COUNT-2: lite.fill(
func.func @one_run(%x: !v) -> (!v, tensor<f32>) {
  %axis = lite.const dense<0> : tensor<1xi32>
  %0 = lite.softmax(%x) : (!v) -> !v
  %total = lite.sum(%0, %axis) : (!v, tensor<1xi32>) -> tensor<f32>
  %1 = lite.tanh(%0) : (!v) -> !v
  %2 = lite.log_softmax(%1) : (!v) -> !v
  %3 = lite.neg(%2) : (!v) -> !v
  return %3, %total : !v, tensor<f32>
}

// -----

#nm = #lite.dims<[1, 1, 1, 1, 1, 2]>
!both = tensor<?x?xf32, #nm>

// The second op fails on a size that the first one takes.
// CHECK-LABEL: @another_size(
// CHECK: %[[FIRST:.*]] = lite.if(
// CHECK: lite.if(%{{.*}}, %[[FIRST]]
func.func @another_size(%x: !both, %lengths: tensor<?xi32>) -> !both {
  %0 = lite.softmax(%x) : (!both) -> !both
  %1 = lite.reverse_sequence(%0, %lengths) [seq_dim = 1] : (!both, tensor<?xi32>) -> !both
  return %1 : !both
}

// -----

#n = #lite.dims<[1, 1, 1]>
!v = tensor<?xf32, #n>
!rows = tensor<?x2xf32, #n>
!columns = tensor<2x?xf32, #n>
!one = tensor<1xi32>

// CHECK-LABEL: @effect_between(
// CHECK: lite.if(
// CHECK: lite.assign_variable(
// CHECK: lite.if(
func.func @effect_between(%x: !v) -> !v {
  %handle = lite.var_handle() [shared_name = "v"] : () -> tensor<!lite.resource>
  %0 = lite.softmax(%x) : (!v) -> !v
  lite.assign_variable(%handle, %x) : (tensor<!lite.resource>, !v) -> ()
  %1 = lite.softmax(%0) : (!v) -> !v
  return %1 : !v
}

// CHECK-LABEL: @sum_of_nothing(
// CHECK: lite.if({{.*}} -> tensor<2x2xf32>
func.func @sum_of_nothing(%a: !columns, %b: !rows) -> tensor<2x2xf32> {
  %y = lite.batch_matmul(%a, %b) : (!columns, !rows) -> tensor<2x2xf32>
  return %y : tensor<2x2xf32>
}

// CHECK-LABEL: @top_k(
// CHECK: %[[SOME:.*]] = lite.greater(%arg1,
// CHECK: lite.if(%[[SOME]],
func.func @top_k(%x: tensor<4xf32>, %k: tensor<i32>) -> !v {
  %y:2 = lite.topk_v2(%x, %k) : (tensor<4xf32>, tensor<i32>) -> (!v, tensor<?xi32, #n>)
  return %y#0 : !v
}

// CHECK-LABEL: @reversals(
// CHECK: lite.if(%{{.*}}, %arg0
// CHECK: lite.if(%{{.*}}, %arg1, %arg2
func.func @reversals(%columns: !columns, %rows: !rows, %lengths: tensor<?xi32, #n>) -> (!columns, !rows) {
  %axis = lite.const dense<0> : !one
  %0 = lite.reverse_v2(%columns, %axis) : (!columns, !one) -> !columns
  %1 = lite.reverse_sequence(%rows, %lengths) [seq_dim = 1] : (!rows, tensor<?xi32, #n>) -> !rows
  return %0, %1 : !columns, !rows
}

// CHECK-LABEL: @indexed_slices(
// CHECK: lite.if(%{{.*}}, %arg0, %arg1
// CHECK: lite.if(%{{.*}}, %arg1, %arg0, %arg2
func.func @indexed_slices(%x: !columns, %at: tensor<2x1xi32>, %shape: tensor<2xi32>) -> (!columns, !columns) {
  %0 = lite.gather_nd(%x, %at) : (!columns, tensor<2x1xi32>) -> !columns
  %1 = lite.scatter_nd(%at, %x, %shape) : (tensor<2x1xi32>, !columns, tensor<2xi32>) -> !columns
  return %0, %1 : !columns, !columns
}

// CHECK-LABEL: @too_long_to_gather(
// CHECK: lite.if({{.*}} -> tensor<?x4099xf32
func.func @too_long_to_gather(%x: tensor<?x4097xf32, #n>) -> tensor<?x4099xf32, #n> {
  %amounts = lite.const dense<[[0, 0], [1, 1]]> : tensor<2x2xi32>
  %y = lite.mirror_pad(%x, %amounts) [mode = reflect] : (tensor<?x4097xf32, #n>, tensor<2x2xi32>) -> tensor<?x4099xf32, #n>
  return %y : tensor<?x4099xf32, #n>
}

// CHECK-LABEL: @harmless_sizes(
// CHECK: lite.softmax(%arg0)
// CHECK-NEXT: lite.reverse_v2(%arg0,
// CHECK-NEXT: lite.gather_nd(%arg0,
// CHECK-NEXT: lite.batch_matmul(%arg2, %arg2)
// CHECK-NEXT: lite.transpose(%arg2,
func.func @harmless_sizes(%x: !rows, %at: tensor<1x1xi32>, %batch: tensor<?x2x2xf32, #n>) -> (!rows, !rows, tensor<1x2xf32>, tensor<?x2x2xf32, #n>, tensor<?x2x2xf32, #n>) {
  %axis = lite.const dense<0> : !one
  %order = lite.const dense<[0, 2, 1]> : tensor<3xi32>
  %0 = lite.softmax(%x) : (!rows) -> !rows
  %1 = lite.reverse_v2(%x, %axis) : (!rows, !one) -> !rows
  %2 = lite.gather_nd(%x, %at) : (!rows, tensor<1x1xi32>) -> tensor<1x2xf32>
  %3 = lite.batch_matmul(%batch, %batch) : (tensor<?x2x2xf32, #n>, tensor<?x2x2xf32, #n>) -> tensor<?x2x2xf32, #n>
  %4 = lite.transpose(%batch, %order) : (tensor<?x2x2xf32, #n>, tensor<3xi32>) -> tensor<?x2x2xf32, #n>
  return %0, %1, %2, %3, %4 : !rows, !rows, tensor<1x2xf32>, tensor<?x2x2xf32, #n>, tensor<?x2x2xf32, #n>
}

// CHECK-LABEL: @sizes_that_cannot_be_told(
// CHECK-NEXT: lite.softmax(%arg0)
// CHECK-NEXT: lite.softmax(%arg1)
func.func @sizes_that_cannot_be_told(%nameless: tensor<?xf32>, %any: tensor<*xf32>) -> (tensor<?xf32>, tensor<*xf32>) {
  %0 = lite.softmax(%nameless) : (tensor<?xf32>) -> tensor<?xf32>
  %1 = lite.softmax(%any) : (tensor<*xf32>) -> tensor<*xf32>
  return %0, %1 : tensor<?xf32>, tensor<*xf32>
}

// -----

!q = tensor<?x!quant.uniform<i8:f32, 3.906250e-03:-128>, #lite.dims<[1, 1, 1]>>

// CHECK-LABEL: @quantised(
// CHECK: lite.if(
// CHECK: lite.softmax(
// CHECK: %[[ZERO:.*]] = lite.const dense<-128>
// CHECK: lite.{{fill|broadcast_to}}({{.*}}%[[ZERO]]
func.func @quantised(%x: !q) -> !q {
  %y = lite.softmax(%x) : (!q) -> !q
  return %y : !q
}

// -----

#n = #lite.dims<[1, 1, 1]>
!crops = tensor<?x2x2x1xf32, #n>
!w = tensor<1x1x1x1xf32>

// The branch has its own copy of the packed weights.
// CHECK-LABEL: @sized_by_data(
// CHECK: lite.if({{.*}}) [then_branch = @[[WORK:.*]], else_branch
// CHECK: func private @[[WORK]](
// CHECK: %[[W:.*]] = lite.dequantize(
// CHECK: lite.conv_2d(%{{.*}}, %[[W]],
func.func @sized_by_data(%shape: tensor<4xi32>, %value: tensor<f32>, %b: tensor<1xf32>) -> !crops {
  %half = lite.const dense<2.0> : tensor<1x1x1x1xf16>
  %w = lite.dequantize(%half) : (tensor<1x1x1x1xf16>) -> !w
  %crops = lite.fill(%shape, %value) : (tensor<4xi32>, tensor<f32>) -> !crops
  %y = lite.conv_2d(%crops, %w, %b) : (!crops, !w, tensor<1xf32>) -> !crops
  return %y : !crops
}

// -----

!crops = tensor<?x2x2x1xf32, #lite.dims<[1, 1, 1]>>

// CHECK-LABEL: @transpose_sized_by_data(
// CHECK: lite.if(
func.func @transpose_sized_by_data(%shape: tensor<4xi32>, %value: tensor<f32>) -> !crops {
  %order = lite.const dense<[0, 2, 1, 3]> : tensor<4xi32>
  %crops = lite.fill(%shape, %value) : (tensor<4xi32>, tensor<f32>) -> !crops
  %y = lite.transpose(%crops, %order) : (!crops, tensor<4xi32>) -> !crops
  return %y : !crops
}

// -----

#n = #lite.dims<[1, 1, 1]>
!images = tensor<?x2x2x1xf32, #n>
!v = tensor<?xf32, #n>

// A network is not made to take empty inputs.
// CHECK-LABEL: @convolutional(
// CHECK-NEXT: lite.max_pool_2d(%arg0)
// CHECK-NEXT: lite.softmax(%arg1)
func.func @convolutional(%x: !images, %v: !v) -> (!images, !v) {
  %0 = lite.max_pool_2d(%x) [padding = same, filter_width = 2] : (!images) -> !images
  %1 = lite.softmax(%v) : (!v) -> !v
  return %0, %1 : !images, !v
}

// -----

!tokens = tensor<?x2xf32, #lite.dims<[1, 1, 1]>>
!scores = tensor<?x?xf32, #lite.dims<[1, 1, 1, 1, 1, 1]>>

// CHECK-LABEL: @attention(
// CHECK-NEXT: lite.batch_matmul(
// CHECK-NEXT: lite.softmax(
// CHECK-NEXT: lite.batch_matmul(
func.func @attention(%x: !tokens) -> !tokens {
  %scores = lite.batch_matmul(%x, %x) [adj_y = true] : (!tokens, !tokens) -> !scores
  %weights = lite.softmax(%scores) : (!scores) -> !scores
  %y = lite.batch_matmul(%weights, %x) : (!scores, !tokens) -> !tokens
  return %y : !tokens
}
