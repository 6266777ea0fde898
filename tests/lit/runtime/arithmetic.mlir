// RUN: graphkiln-opt --separate-activation --rescale-before-clamp --spell-out-function --add-in-pairs \
// RUN:   --put-larger-first --any-as-all --cast-as-comparison --broadcast-select \
// RUN:   --one-hot-as-comparison --select-as-sum --keep-reduced-axes %s | FileCheck %s

!v = tensor<2xf32>
!m = tensor<2x2xf32>
!open = tensor<?x2xf32>
!coarse = tensor<2x!quant.uniform<i8:f32, 0.5>>
!fine = tensor<2x!quant.uniform<i8:f32, 0.01>>

// CHECK-LABEL: @activations
// CHECK: %[[SUM:.*]] = lite.add(%arg0, %arg0) :
// CHECK-NEXT: lite.relu6(%[[SUM]])
// CHECK-NEXT: lite.add(%arg0, %arg0) [activation = tanh]
func.func @activations(%x: !v) -> (!v, !v) {
  %0 = lite.add(%x, %x) [activation = relu6] : (!v, !v) -> !v
  %1 = lite.add(%x, %x) [activation = tanh] : (!v, !v) -> !v
  return %0, %1 : !v, !v
}

// CHECK-LABEL: @clamps
// CHECK-NEXT: lite.relu(%arg0)
// CHECK-NEXT: %[[WIDE:.*]] = lite.relu(%arg1)
// CHECK-NEXT: lite.relu6(%[[WIDE]])
// CHECK-NEXT: lite.relu6(%arg0)
func.func @clamps(%x: !coarse, %y: !fine) -> (!fine, !coarse, !coarse) {
  %0 = lite.relu6(%x) : (!coarse) -> !fine
  %1 = lite.relu6(%y) : (!fine) -> !coarse
  %2 = lite.relu6(%x) : (!coarse) -> !coarse
  return %0, %1, %2 : !fine, !coarse, !coarse
}

// CHECK-LABEL: @functions
// CHECK: lite.tanh
// CHECK: lite.rsqrt(%arg0)
// CHECK-NEXT: lite.pow(%arg0,
// CHECK-NEXT: lite.pow(%arg0, %arg0)
// CHECK-NEXT: lite.gelu(%arg1)
func.func @functions(%x: !v, %q: !fine) -> (!v, !v, !v, !v, !fine) {
  %root = lite.const dense<-0.5> : tensor<f32>
  %odd = lite.const dense<1.3> : tensor<f32>
  %0 = lite.gelu(%x) : (!v) -> !v
  %1 = lite.pow(%x, %root) : (!v, tensor<f32>) -> !v
  %2 = lite.pow(%x, %odd) : (!v, tensor<f32>) -> !v
  %3 = lite.pow(%x, %x) : (!v, !v) -> !v
  %4 = lite.gelu(%q) : (!fine) -> !fine
  return %0, %1, %2, %3, %4 : !v, !v, !v, !v, !fine
}

// CHECK-LABEL: @sums
// CHECK-COUNT-2: lite.add(
// CHECK-NEXT: lite.add(%arg1, %arg0)
// CHECK-NEXT: lite.add(%arg0, %arg2)
func.func @sums(%x: !v, %m: !m, %column: tensor<2x1xf32>) -> (!v, !m, !m) {
  %0 = lite.add_n(%x, %x, %x) : (!v, !v, !v) -> !v
  %1 = lite.add(%x, %m) : (!v, !m) -> !m
  %2 = lite.add(%x, %column) : (!v, tensor<2x1xf32>) -> !m
  return %0, %1, %2 : !v, !m, !m
}

// CHECK-LABEL: @logic
// CHECK: lite.not_equal(%arg0,
// CHECK: lite.logical_not
// CHECK-NEXT: lite.reduce_all
// CHECK-NEXT: lite.logical_not
// CHECK-NEXT: lite.cast(%arg0)
// CHECK-NEXT: lite.cast(%arg1)
func.func @logic(%x: !v, %narrow: tensor<2xi8>) -> (tensor<i1>, tensor<2xi32>, tensor<2xi1>) {
  %axis = lite.const dense<0> : tensor<1xi32>
  %0 = lite.cast(%x) : (!v) -> tensor<2xi1>
  %1 = lite.reduce_any(%0, %axis) : (tensor<2xi1>, tensor<1xi32>) -> tensor<i1>
  %2 = lite.cast(%x) : (!v) -> tensor<2xi32>
  %3 = lite.cast(%narrow) : (tensor<2xi8>) -> tensor<2xi1>
  return %1, %2, %3 : tensor<i1>, tensor<2xi32>, tensor<2xi1>
}

// CHECK-LABEL: @selections
// CHECK: lite.select_v2({{.*}} : (tensor<2x1xi1>,
// CHECK-NEXT: lite.select(
func.func @selections(%rows: tensor<2xi1>, %x: !m, %open: !open) -> (!m, !open) {
  %0 = lite.select(%rows, %x, %x) : (tensor<2xi1>, !m, !m) -> !m
  %1 = lite.select(%rows, %open, %open) : (tensor<2xi1>, !open, !open) -> !open
  return %0, %1 : !m, !open
}

// CHECK-LABEL: @one_hot
// CHECK: lite.equal({{.*}} : (tensor<2x1xi32>, tensor<1x2xi32>)
// CHECK: lite.select_v2
// CHECK-NEXT: lite.one_hot(%arg1,
// CHECK-NEXT: lite.one_hot(%arg2,
func.func @one_hot(%i: tensor<2xi32>, %wide: tensor<2xi64>, %open: tensor<?xi32>, %v: tensor<f32>) -> (!m, !m, !open) {
  %depth = lite.const dense<2> : tensor<i32>
  %0 = lite.one_hot(%i, %depth, %v, %v) : (tensor<2xi32>, tensor<i32>, tensor<f32>, tensor<f32>) -> !m
  %1 = lite.one_hot(%wide, %depth, %v, %v) : (tensor<2xi64>, tensor<i32>, tensor<f32>, tensor<f32>) -> !m
  %2 = lite.one_hot(%open, %depth, %v, %v) : (tensor<?xi32>, tensor<i32>, tensor<f32>, tensor<f32>) -> !open
  return %0, %1, %2 : !m, !m, !open
}

// CHECK-LABEL: @many_classes
// CHECK: lite.one_hot(%arg0,
func.func @many_classes(%i: tensor<i32>, %v: tensor<f32>) -> tensor<2000000000xf32> {
  %depth = lite.const dense<2000000000> : tensor<i32>
  %0 = lite.one_hot(%i, %depth, %v, %v) : (tensor<i32>, tensor<i32>, tensor<f32>, tensor<f32>) -> tensor<2000000000xf32>
  return %0 : tensor<2000000000xf32>
}

// CHECK-LABEL: @means
// CHECK: lite.mean(%arg0, {{.*}} [keep_dims = true]
// CHECK: lite.reshape
// CHECK-NEXT: lite.mean(%arg1, %{{[0-9]+}}) :
func.func @means(%x: !m, %open: !open) -> (!v, !v) {
  %axis = lite.const dense<0> : tensor<1xi32>
  %0 = lite.mean(%x, %axis) : (!m, tensor<1xi32>) -> !v
  %1 = lite.mean(%open, %axis) : (!open, tensor<1xi32>) -> !v
  return %0, %1 : !v, !v
}

// CHECK-LABEL: @integer_selection
// CHECK: lite.cast(%arg0)
// CHECK: lite.add
// CHECK-NEXT: lite.select_v2(%arg0, %arg2, %arg2)
func.func @integer_selection(%c: tensor<2xi1>, %i: tensor<2xi32>, %x: !v) -> (tensor<2xi32>, !v) {
  %0 = lite.select_v2(%c, %i, %i) : (tensor<2xi1>, tensor<2xi32>, tensor<2xi32>) -> tensor<2xi32>
  %1 = lite.select_v2(%c, %x, %x) : (tensor<2xi1>, !v, !v) -> !v
  return %0, %1 : tensor<2xi32>, !v
}
