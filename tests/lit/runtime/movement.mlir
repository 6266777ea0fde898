// RUN: graphkiln-opt --spell-out-shape --spell-out-bounds --spell-out-permutation --split-as-slices \
// RUN:   --pack-as-concatenation --nest-concatenation --reverse-axis-by-axis --reshape-indices \
// RUN:   --pad-before-blocks %s | FileCheck %s
// RUN: graphkiln-opt --gather-as-slice %s | FileCheck %s --check-prefix=SLICE
// RUN: graphkiln-opt --broadcast-as-tile %s | FileCheck %s --check-prefix=TILE
// RUN: graphkiln-opt --tile-as-broadcasts %s | FileCheck %s --check-prefix=BROADCAST

!v = tensor<2xf32>
!m = tensor<2x2xf32>
!open = tensor<?x2xf32>
!one = tensor<1xi32>
!two = tensor<2xi32>

// CHECK-LABEL: @shapes
// CHECK: %[[SIZES:.*]] = lite.const dense<4>
// CHECK-NEXT: lite.reshape(%arg0, %[[SIZES]])
// CHECK-NEXT: lite.reshape(%arg1,
func.func @shapes(%x: !m, %open: !open) -> (tensor<4xf32>, tensor<?xf32>) {
  %flat = lite.const dense<-1> : !one
  %0 = lite.reshape(%x, %flat) : (!m, !one) -> tensor<4xf32>
  %1 = lite.reshape(%open, %flat) : (!open, !one) -> tensor<?xf32>
  return %0, %1 : tensor<4xf32>, tensor<?xf32>
}

// CHECK-LABEL: @bounds
// CHECK: lite.slice(%arg0, {{.*}} -> tensor<1x2xf32>
// CHECK: lite.reshape
// CHECK-NEXT: lite.strided_slice(%arg0, {{.*}} [end_mask = 1]
// CHECK-NEXT: lite.strided_slice(%arg0, %arg2,
// CHECK-NEXT: lite.strided_slice(%arg1,
func.func @bounds(%x: !m, %open: !open, %computed: !one) -> (!v, !m, !v, !v) {
  %1 = lite.const dense<1> : !one
  %back = lite.const dense<-1> : !one
  %a = lite.strided_slice(%x, %1, %1, %1) [shrink_axis_mask = 1] : (!m, !one, !one, !one) -> !v
  %b = lite.strided_slice(%x, %1, %1, %back) [end_mask = 1] : (!m, !one, !one, !one) -> !m
  %c = lite.strided_slice(%x, %computed, %1, %1) [shrink_axis_mask = 1] : (!m, !one, !one, !one) -> !v
  %d = lite.strided_slice(%open, %1, %1, %1) [shrink_axis_mask = 1] : (!open, !one, !one, !one) -> !v
  return %a, %b, %c, %d : !v, !m, !v, !v
}

// CHECK-LABEL: @axes
// CHECK: %[[ORDER:.*]] = lite.const dense<[1, 0]>
// CHECK-NEXT: lite.transpose(%arg0, %[[ORDER]])
// CHECK-COUNT-2: lite.reverse_v2({{.*}} tensor<1xi32>)
// CHECK-NEXT: lite.transpose(%arg0, %arg1)
// CHECK-NEXT: lite.reverse_v2(%arg0, %arg1)
func.func @axes(%x: !m, %computed: !two) -> (!m, !m, !m, !m) {
  %order = lite.const dense<[-1, 0]> : !two
  %both = lite.const dense<[0, 1]> : !two
  %0 = lite.transpose(%x, %order) : (!m, !two) -> !m
  %1 = lite.reverse_v2(%x, %both) : (!m, !two) -> !m
  %2 = lite.transpose(%x, %computed) : (!m, !two) -> !m
  %3 = lite.reverse_v2(%x, %computed) : (!m, !two) -> !m
  return %0, %1, %2, %3 : !m, !m, !m, !m
}

// CHECK-LABEL: @splits
// CHECK-COUNT-2: lite.slice(%arg0,
// CHECK: lite.unpack(%arg1)
// CHECK-NEXT: lite.split(%arg2, %arg0)
func.func @splits(%x: !m, %open: !open, %axis: tensor<i32>) -> (!v, !v, tensor<?xf32>, tensor<1x2xf32>) {
  %0:2 = lite.unpack(%x) [num = 2] : (!m) -> (!v, !v)
  %1:2 = lite.unpack(%open) [num = 2, axis = 1] : (!open) -> (tensor<?xf32>, tensor<?xf32>)
  %2:2 = lite.split(%axis, %x) [num_splits = 2] : (tensor<i32>, !m) -> (tensor<1x2xf32>, tensor<1x2xf32>)
  return %0#0, %0#1, %1#0, %2#0 : !v, !v, tensor<?xf32>, tensor<1x2xf32>
}

// CHECK-LABEL: @joins
// CHECK: lite.concatenation(%arg0, %arg0) {{.*}} -> tensor<4xf32>
// CHECK: lite.concatenation({{.*}} : (tensor<2x1xf32>, tensor<2x1xf32>)
// CHECK: lite.pack(%arg1, %arg1)
// CHECK-NEXT: %[[FIVE:.*]] = lite.concatenation({{.*}} -> tensor<10xf32>
// CHECK-NEXT: lite.concatenation(%[[FIVE]], %arg0)
func.func @joins(%x: !v, %open: tensor<?xf32>) -> (!m, !m, !open, tensor<12xf32>) {
  %0 = lite.pack(%x, %x) [values_count = 2] : (!v, !v) -> !m
  %1 = lite.pack(%x, %x) [values_count = 2, axis = 1] : (!v, !v) -> !m
  %2 = lite.pack(%open, %open) [values_count = 2, axis = 1] : (tensor<?xf32>, tensor<?xf32>) -> !open
  %3 = lite.concatenation(%x, %x, %x, %x, %x, %x) : (!v, !v, !v, !v, !v, !v) -> tensor<12xf32>
  return %0, %1, %2, %3 : !m, !m, !open, tensor<12xf32>
}

// TILE-LABEL: @repeats
// TILE: lite.tile({{.*}} : (tensor<1x2xf32>,
// TILE-NEXT: lite.broadcast_to(%arg0, %arg2)
// BROADCAST-LABEL: @repeats
// BROADCAST: lite.broadcast_to({{.*}} -> tensor<1x2x4xf32>
// BROADCAST: lite.broadcast_to({{.*}} -> tensor<4x2x2xf32>
// BROADCAST: lite.tile(%arg1, %arg2)
func.func @repeats(%x: !v, %m: !m, %computed: !two) -> (!m, !open, tensor<4x4xf32>, tensor<?x?xf32>) {
  %twice = lite.const dense<2> : !two
  %0 = lite.broadcast_to(%x, %twice) : (!v, !two) -> !m
  %1 = lite.broadcast_to(%x, %computed) : (!v, !two) -> !open
  %2 = lite.tile(%m, %twice) : (!m, !two) -> tensor<4x4xf32>
  %3 = lite.tile(%m, %computed) : (!m, !two) -> tensor<?x?xf32>
  return %0, %1, %2, %3 : !m, !open, tensor<4x4xf32>, tensor<?x?xf32>
}

// CHECK-LABEL: @gathers
// CHECK: lite.gather(%arg0, {{.*}} tensor<4xi32>)
// CHECK: lite.gather({{.*}} tensor<1x2xi32>)
// CHECK: lite.gather(%arg1, %arg2) [axis = 1, batch_dims = 1]
func.func @gathers(%x: !v, %m: !m, %matrix: tensor<2x2xi32>, %vector: !two) -> (!m, !v, !m) {
  %table = lite.const dense<[1.0, 2.0]> : !v
  %0 = lite.gather(%x, %matrix) : (!v, tensor<2x2xi32>) -> !m
  %1 = lite.gather(%table, %vector) : (!v, !two) -> !v
  %2 = lite.gather(%m, %matrix) [axis = 1, batch_dims = 1] : (!m, tensor<2x2xi32>) -> !m
  return %0, %1, %2 : !m, !v, !m
}

// CHECK-LABEL: @blocks
// CHECK: %[[PADDED:.*]] = lite.pad(%arg0, {{.*}} -> tensor<1x4x1xf32>
// CHECK: lite.space_to_batch_nd(%[[PADDED]],
// CHECK-NEXT: lite.space_to_batch_nd(%arg0, {{.*}}, %arg1)
func.func @blocks(%x: tensor<1x2x1xf32>, %computed: tensor<1x2xi32>) -> (tensor<2x2x1xf32>, tensor<2x2x1xf32>) {
  %block = lite.const dense<2> : !one
  %amounts = lite.const dense<1> : tensor<1x2xi32>
  %0 = lite.space_to_batch_nd(%x, %block, %amounts) : (tensor<1x2x1xf32>, !one, tensor<1x2xi32>) -> tensor<2x2x1xf32>
  %1 = lite.space_to_batch_nd(%x, %block, %computed) : (tensor<1x2x1xf32>, !one, tensor<1x2xi32>) -> tensor<2x2x1xf32>
  return %0, %1 : tensor<2x2x1xf32>, tensor<2x2x1xf32>
}

// SLICE-LABEL: @one_index
// SLICE: lite.slice(%arg0, {{.*}} -> tensor<1xi32>
// SLICE: lite.gather(%arg0, %arg0)
// SLICE-NEXT: lite.gather(%arg1, %arg2)
func.func @one_index(%x: !two, %reals: !v, %i: tensor<i32>) -> (tensor<i32>, !two, tensor<f32>) {
  %0 = lite.gather(%x, %i) : (!two, tensor<i32>) -> tensor<i32>
  %1 = lite.gather(%x, %x) : (!two, !two) -> !two
  %2 = lite.gather(%reals, %i) : (!v, tensor<i32>) -> tensor<f32>
  return %0, %1, %2 : tensor<i32>, !two, tensor<f32>
}
