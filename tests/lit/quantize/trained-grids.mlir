// RUN: graphkiln-opt --prefer-signed-grids --drop-quantized-round-trip --pick-before-dequantize --pick-after-quantize %s | %check-ops %s

!f = tensor<4xf32>
!a = tensor<4x!quant.uniform<i8:f32, 0.5>>
!b = tensor<4x!quant.uniform<i8:f32, 0.75>>
!unsigned = tensor<4x!quant.uniform<u8:f32, 0.5:128>>
!wide = tensor<4x!quant.uniform<i16:f32, 0.5>>

// CHECK-LABEL: @unsigned_pair(
// CHECK: lite.quantize({{.*}} -> tensor<4x!quant.uniform<i8:f32, 5.000000e-01>>
// CHECK: lite.dequantize(
func.func @unsigned_pair(%x: !f) -> !f {
  %0 = lite.quantize(%x) : (!f) -> !unsigned
  %1 = lite.dequantize(%0) : (!unsigned) -> !f
  return %1 : !f
}

// CHECK-LABEL: @unsigned_integers_that_are_read(
// CHECK: lite.quantize({{.*}} -> tensor<4x!quant.uniform<u8
// CHECK: lite.dequantize(
func.func @unsigned_integers_that_are_read(%x: !f) -> (!f, !unsigned) {
  %0 = lite.quantize(%x) : (!f) -> !unsigned
  %1 = lite.dequantize(%0) : (!unsigned) -> !f
  return %1, %0 : !f, !unsigned
}

// CHECK-LABEL: @round_trips(
// CHECK: %[[OTHER:.*]] = lite.quantize(%arg0)
// CHECK: return %arg0, %[[OTHER]]
func.func @round_trips(%x: !a) -> (!a, !b) {
  %0 = lite.dequantize(%x) : (!a) -> !f
  %same = lite.quantize(%0) : (!f) -> !a
  %other = lite.quantize(%0) : (!f) -> !b
  return %same, %other : !a, !b
}

// CHECK-LABEL: @rounded_twice(
// CHECK-COUNT-2: lite.quantize(
func.func @rounded_twice(%x: !f) -> !b {
  %0 = lite.quantize(%x) : (!f) -> !a
  %1 = lite.quantize(%0) : (!a) -> !b
  return %1 : !b
}

// CHECK-LABEL: @int16_to_uint8(
// CHECK: lite.dequantize(
// CHECK: lite.quantize(
func.func @int16_to_uint8(%x: !wide) -> !unsigned {
  %0 = lite.dequantize(%x) : (!wide) -> !f
  %1 = lite.quantize(%0) : (!f) -> !unsigned
  return %1 : !unsigned
}

// CHECK-LABEL: @picks_on_one_grid(
// CHECK: lite.maximum(%arg0, %arg1)
// CHECK: lite.dequantize(
func.func @picks_on_one_grid(%x: !a, %y: !a) -> !f {
  %0 = lite.dequantize(%x) : (!a) -> !f
  %1 = lite.dequantize(%y) : (!a) -> !f
  %2 = lite.maximum(%0, %1) : (!f, !f) -> !f
  return %2 : !f
}

// CHECK-LABEL: @picks_from_two_grids(
// CHECK-COUNT-2: lite.dequantize(
// CHECK: lite.maximum(
func.func @picks_from_two_grids(%x: !a, %y: !b) -> !f {
  %0 = lite.dequantize(%x) : (!a) -> !f
  %1 = lite.dequantize(%y) : (!b) -> !f
  %2 = lite.maximum(%0, %1) : (!f, !f) -> !f
  return %2 : !f
}

// CHECK-LABEL: @picks_what_is_then_rounded(
// CHECK-COUNT-2: lite.quantize(%arg
// CHECK: lite.maximum(
func.func @picks_what_is_then_rounded(%x: !f, %y: !f) -> !a {
  %0 = lite.maximum(%x, %y) : (!f, !f) -> !f
  %1 = lite.quantize(%0) : (!f) -> !a
  return %1 : !a
}

// CHECK-LABEL: @picks_what_is_also_read_unrounded(
// CHECK: lite.maximum(%arg0, %arg1)
// CHECK: lite.quantize(
func.func @picks_what_is_also_read_unrounded(%x: !f, %y: !f) -> (!a, !f) {
  %0 = lite.maximum(%x, %y) : (!f, !f) -> !f
  %1 = lite.quantize(%0) : (!f) -> !a
  return %1, %0 : !a, !f
}
