// RUN: graphkiln-opt --unpack-weights %s | FileCheck %s --check-prefix=UNPACK
// RUN: graphkiln-opt --widen-type %s | FileCheck %s --check-prefix=WIDEN
// RUN: graphkiln-opt --repeat-sparse-value %s | FileCheck %s --check-prefix=REPEAT
// RUN: graphkiln-opt --lower-rank %s | FileCheck %s --check-prefix=LOWER
// RUN: graphkiln-opt --compute-in-float %s | FileCheck %s --check-prefix=FLOAT

!row = tensor<1x2xf32>
!half = tensor<1x2xf16>
!w4 = tensor<2x2x!quant.uniform<i4:f32, 0.5>>
!q = tensor<2x!quant.uniform<i8:f32, 0.5>>

// UNPACK-LABEL: @packed
// UNPACK: lite.fully_connected(%arg0, {{.*}}uniform<i8:f32, 5
// UNPACK-NEXT: lite.fully_connected(%arg0, %arg1,
func.func @packed(%x: !row, %computed: !w4) -> (!row, !row) {
  %none = lite.none() : () -> none
  %w = lite.const dense<[[1, 2], [3, -4]]> : tensor<2x2xi4> as !w4
  %0 = lite.fully_connected(%x, %w, %none) : (!row, !w4, none) -> !row
  %1 = lite.fully_connected(%x, %computed, %none) : (!row, !w4, none) -> !row
  return %0, %1 : !row, !row
}

// WIDEN-LABEL: @halves
// WIDEN: %[[Y:.*]] = lite.fully_connected({{.*}}) : (tensor<1x2xf32>, tensor<2x2xf32>, none)
// WIDEN-NEXT: lite.cast(%[[Y]]) {{.*}} -> tensor<1x2xf16>
func.func @halves(%x: !half, %w: tensor<2x2xf16>) -> !half {
  %none = lite.none() : () -> none
  %0 = lite.fully_connected(%x, %w, %none) : (!half, tensor<2x2xf16>, none) -> !half
  return %0 : !half
}

// REPEAT-LABEL: @one_value
// REPEAT: %[[EACH:.*]] = lite.broadcast_to(%arg2
// REPEAT-NEXT: lite.sparse_to_dense(%arg0, %{{.*}}, %[[EACH]],
// REPEAT-NEXT: lite.sparse_to_dense(%arg1, %{{.*}}, %arg2,
func.func @one_value(%rows: tensor<2x1xi32>, %list: tensor<2xi32>, %v: tensor<f32>) -> (tensor<4xf32>, tensor<4xf32>) {
  %shape = lite.const dense<4> : tensor<1xi32>
  %0 = lite.sparse_to_dense(%rows, %shape, %v, %v) : (tensor<2x1xi32>, tensor<1xi32>, tensor<f32>, tensor<f32>) -> tensor<4xf32>
  %1 = lite.sparse_to_dense(%list, %shape, %v, %v) : (tensor<2xi32>, tensor<1xi32>, tensor<f32>, tensor<f32>) -> tensor<4xf32>
  return %0, %1 : tensor<4xf32>, tensor<4xf32>
}

// LOWER-LABEL: @ranks
// LOWER: lite.add({{.*}} -> tensor<16x2xf32>
// LOWER: lite.add(%arg1, %arg2)
func.func @ranks(%five: tensor<2x2x2x2x2xf32>, %four: tensor<2x2x2x2xf32>, %row: !row) -> (tensor<2x2x2x2x2xf32>, tensor<2x2x2x2xf32>) {
  %0 = lite.add(%five, %row) : (tensor<2x2x2x2x2xf32>, !row) -> tensor<2x2x2x2x2xf32>
  %1 = lite.add(%four, %row) : (tensor<2x2x2x2xf32>, !row) -> tensor<2x2x2x2xf32>
  return %0, %1 : tensor<2x2x2x2x2xf32>, tensor<2x2x2x2xf32>
}

// FLOAT-LABEL: @stored_integers
// FLOAT-NEXT: lite.floor_div(%arg0, %arg0)
func.func @stored_integers(%x: !q) -> !q {
  %0 = lite.floor_div(%x, %x) : (!q, !q) -> !q
  return %0 : !q
}
